//! The passes that remove stack slots, copies and stores.

mod alloca_accesses;
mod dse;
mod intrinsics;
mod mem2reg;
mod memcpyopt;
mod search;
mod sroa;

use ir_core::Pass;

use crate::OptPassInfo;

pub(crate) const PASSES: &[OptPassInfo] = &[
    OptPassInfo {
        name: "mem2reg",
        summary: "promote stack slots to SSA values",
        options: &[],
        create: |_| Pass::Function(Box::new(mem2reg::Mem2Reg)),
    },
    OptPassInfo {
        name: "sroa",
        summary: "split stack slots into scalars and promote them",
        options: &[],
        create: |_| Pass::Function(Box::new(sroa::Sroa)),
    },
    OptPassInfo {
        name: "memcpyopt",
        summary: "forward and remove copies of memory",
        options: &[],
        create: |_| Pass::Function(Box::new(memcpyopt::MemCpyOpt)),
    },
    OptPassInfo {
        name: "dse",
        summary: "remove stores that are never read",
        options: &[],
        create: |_| Pass::Function(Box::new(dse::DeadStoreElimination)),
    },
];
