//! Upgrades legacy RISC-V and WebAssembly intrinsics.

use ir_core::{Intrinsic, Type};

use super::legacy_call::LegacyCall;
use super::{LegacyDeclaration, Plan};

pub(super) fn find_riscv_plan(old: LegacyDeclaration<'_>, name: &str) -> Option<Plan> {
    let stem = name.split('.').next()?;
    match stem {
        // The legacy forms had register-sized operands and an `i8` byte selector.
        "aes32dsi" | "aes32dsmi" | "aes32esi" | "aes32esmi" | "sm4ks" | "sm4ed" | "sm3p0" | "sm3p1" | "sha256sig0"
        | "sha256sig1" | "sha256sum0" | "sha256sum1" => {
            let intrinsic = Intrinsic::find(&old.name.as_bytes()[.."riscv.".len() + stem.len()])?;
            let is_current = old.result == Type::I32 && old.params.iter().all(|&param| param == Type::I32);
            old.retype_if_changed(intrinsic, LegacyCall::convert_call).filter(|_| !is_current)
        }
        _ => None,
    }
}

pub(super) fn find_wasm_plan(name: &str) -> Option<Plan> {
    Some(Plan::Rename(match name.split_once('.')? {
        ("fma", _) => intrinsic!("wasm.relaxed.madd"),
        ("fms", _) => intrinsic!("wasm.relaxed.nmadd"),
        ("laneselect", _) => intrinsic!("wasm.relaxed.laneselect"),
        ("dot", "i8x16.i7x16.signed") => intrinsic!("wasm.relaxed.dot.i8x16.i7x16.signed"),
        ("dot", "i8x16.i7x16.add.signed") => intrinsic!("wasm.relaxed.dot.i8x16.i7x16.add.signed"),
        _ => return None,
    }))
}
