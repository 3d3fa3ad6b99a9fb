//! The passes that change the control-flow graph.

mod adce;
mod branch_weights;
mod debug_values;
mod implication;
mod jump_threading;
mod loop_ids;
mod simplifier;
mod simplify_cfg;
mod tail_calls;

use ir_core::Pass;

use crate::OptPassInfo;

pub(crate) const PASSES: &[OptPassInfo] = &[
    OptPassInfo {
        name: "simplifycfg",
        summary: "remove and merge blocks, and turn branches into selects and switches",
        options: &[],
        create: |settings| Pass::Function(Box::new(simplify_cfg::SimplifyCfg::<false>(settings.clone()))),
    },
    OptPassInfo {
        name: "simplifycfg<switch-to-lookup>",
        summary: "simplifycfg, which also turns switches into arithmetic and constant tables",
        options: &[],
        create: |settings| Pass::Function(Box::new(simplify_cfg::SimplifyCfg::<true>(settings.clone()))),
    },
    OptPassInfo {
        name: "jump-threading",
        summary: "thread edges over blocks whose branch is known on them",
        options: &[],
        create: |settings| Pass::Function(Box::new(jump_threading::JumpThreading(settings.clone()))),
    },
    OptPassInfo {
        name: "adce",
        summary: "remove the instructions and branches on which no side effect depends",
        options: &[],
        create: |_| Pass::Function(Box::new(adce::Adce)),
    },
    OptPassInfo {
        name: "tailcallelim",
        summary: "mark tail calls, and turn tail recursion into loops",
        options: &[],
        create: |_| Pass::Function(Box::new(tail_calls::TailCallElim)),
    },
];
