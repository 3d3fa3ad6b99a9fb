//! The passes that handle intrinsics which only the optimiser understands.

mod constant;
mod coroutines;
mod expect;

use ir_core::Pass;

use crate::OptPassInfo;

pub(crate) const PASSES: &[OptPassInfo] = &[
    OptPassInfo {
        name: "lower-expect",
        summary: "turn llvm.expect into branch weights",
        options: &[],
        create: |_| Pass::Function(Box::new(expect::LowerExpect)),
    },
    OptPassInfo {
        name: "lower-constant-intrinsics",
        summary: "give llvm.is.constant and llvm.objectsize their final values",
        options: &[],
        create: |_| Pass::Function(Box::new(constant::LowerConstantIntrinsics)),
    },
    OptPassInfo {
        name: "reject-coroutines",
        summary: "report an error for a coroutine that is not split",
        options: &[],
        create: |_| Pass::Module(Box::new(coroutines::RejectCoroutines)),
    },
];
