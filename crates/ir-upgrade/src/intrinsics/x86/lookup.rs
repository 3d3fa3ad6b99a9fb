//! Finds a current x86 intrinsic by its stem, which is its name without ISA extension, masking and width.

use ir_core::{Intrinsic, Type, Value};

use super::IntrinsicName;
use crate::intrinsics::legacy_call::LegacyCall;

/// Returns the stem of the callee of `call`.
pub(super) fn get_stem<'a>(call: &LegacyCall<'a>) -> &'a str {
    let (full_name, name) = (call.callee_name, IntrinsicName::new(call.callee_name));
    let stem = &full_name[full_name.find(name.operation).unwrap_or(0)..];
    [".128", ".256", ".512"].iter().find_map(|width| stem.strip_suffix(width)).unwrap_or(stem)
}

/// Calls the intrinsic of any extension and width that has one of `stems` and matches the types of `result` and `args`.
pub(super) fn call_by_stem(call: &mut LegacyCall<'_>, stems: &[&str], result: Type, args: &[Value]) -> Option<Value> {
    for extension in ["avx512", "avx2", "avx", "fma", "sse41", "ssse3", "sse2", "sse"] {
        for (stem, width) in stems.iter().flat_map(|stem| [".512", ".256", ".128", ""].map(|width| (stem, width))) {
            let intrinsic = Intrinsic::find(["x86.", extension, ".", stem, width].concat().as_bytes());
            if let Some(value) = intrinsic.and_then(|intrinsic| call.call(intrinsic, result, args)) {
                return Some(value);
            }
        }
    }
    None
}
