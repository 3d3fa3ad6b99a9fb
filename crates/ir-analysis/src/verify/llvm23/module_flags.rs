//! Module flags that LLVM 23 checks.

use ir_core::{Md, Module};

use crate::verify::CheckResult;
use crate::verify::display::{display_metadata, escape_name};
use crate::verify::flag_behavior::MAX;
use crate::verify::values::md_as_int;

const SIGNS_STRUCTORS: &str = "ptrauth-init-fini";
const DISCRIMINATES_STRUCTORS: &str = "ptrauth-init-fini-address-discrimination";

/// Whether the module flag `name` is a nonzero integer.
pub(super) fn is_flag_set(module: &Module, name: &str) -> bool {
    module.flag(name).and_then(|value| md_as_int(module, value)).is_some_and(|value| !value.is_zero())
}

pub(in crate::verify) fn check_flag(module: &Module, behavior: u64, name: &[u8], value: Md) -> CheckResult {
    let maximum: u64 = match str::from_utf8(name) {
        Ok(SIGNS_STRUCTORS | DISCRIMINATES_STRUCTORS) => 1,
        Ok(name @ ("amdgpu.buffer.oob.mode" | "amdgpu.tbuffer.oob.mode")) => {
            ensure!(behavior == MAX, "module flag \"{name}\" has the behavior {behavior}, expected {MAX} (max)");
            2
        }
        _ => return Ok(()),
    };
    let Some(actual) = module.md_as_u64(value) else {
        bail!(
            "module flag \"{}\" is {}, expected an integer from 0 to {maximum}",
            escape_name(name),
            display_metadata(module, value)
        );
    };
    ensure!(actual <= maximum, "module flag \"{}\" is {actual}, expected 0 to {maximum}", escape_name(name));
    ensure!(
        name != DISCRIMINATES_STRUCTORS.as_bytes() || actual == 0 || is_flag_set(module, SIGNS_STRUCTORS),
        "module flag \"{DISCRIMINATES_STRUCTORS}\" requires \"{SIGNS_STRUCTORS}\" to be 1"
    );
    Ok(())
}
