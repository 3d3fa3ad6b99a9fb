//! Constructs that the module's release of LLVM does not have.

use std::fmt::Display;

use ir_core::{InstFlags, LlvmVersion, Module, Op, Type};

use super::CheckResult;

/// Whether the rules of LLVM 23 apply to `module`.
#[inline]
pub(super) fn is_llvm_23_or_later(module: &Module) -> bool {
    module.llvm_version() >= LlvmVersion::V23
}

/// Checks that the release of `module` has `construct`, which was added in `first_version`.
#[inline]
pub(super) fn require_version(module: &Module, first_version: LlvmVersion, construct: impl Display) -> CheckResult {
    let actual = module.llvm_version();
    ensure!(first_version <= actual, "{construct} requires LLVM {first_version}, but the module follows LLVM {actual}");
    Ok(())
}

/// Checks the operation `op` with `flags` and the result type `ty`.
pub(super) fn check_operation(module: &Module, op: Op, flags: InstFlags, ty: Type) -> CheckResult {
    let construct = std::fmt::from_fn(|f| match op {
        Op::AtomicRmw(..) if flags.contains(InstFlags::ELEMENTWISE) => write!(f, "atomicrmw elementwise"),
        Op::AtomicRmw(operation, _) if operation.is_float() => write!(f, "atomicrmw {}", operation.keyword()),
        Op::AtomicRmw(operation, _) => write!(f, "atomicrmw {} on a vector", operation.keyword()),
        _ => write!(f, "{} with fast-math flags", op.keyword()),
    });
    require_version(module, module.get_first_version_of_op(op, flags, ty), construct)
}
