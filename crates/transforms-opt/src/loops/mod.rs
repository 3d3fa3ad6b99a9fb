//! The passes over natural loops.

mod canonical_form;
mod cloning;
mod debug_uses;
mod deletion;
mod idiom;
mod induction;
mod indvars;
mod licm;
mod memory_summary;
mod rotate;
mod unroll;
mod unswitch;

use ir_core::Pass;

use crate::OptPassInfo;

pub(crate) const PASSES: &[OptPassInfo] = &[
    OptPassInfo {
        name: "loop-rotate",
        summary: "move the exit test of a loop from its header to its latch",
        options: &[],
        create: |_| Pass::Function(Box::new(rotate::LoopRotate)),
    },
    OptPassInfo {
        name: "licm",
        summary: "move invariant instructions and memory accesses out of loops",
        options: &[],
        create: |_| Pass::Function(Box::new(licm::Licm)),
    },
    OptPassInfo {
        name: "simple-loop-unswitch",
        summary: "move invariant exit tests out of loops",
        options: &[],
        create: |_| Pass::Function(Box::new(unswitch::LoopUnswitch)),
    },
    OptPassInfo {
        name: "loop-idiom",
        summary: "replace loops that fill or copy memory by memset and memcpy",
        options: &[],
        create: |_| Pass::Function(Box::new(idiom::LoopIdiom)),
    },
    OptPassInfo {
        name: "indvars",
        summary: "widen induction variables, and fold their comparisons and exit values",
        options: &[],
        create: |settings| Pass::Function(Box::new(indvars::IndVars(settings.clone()))),
    },
    OptPassInfo {
        name: "loop-deletion",
        summary: "remove finite loops without effects",
        options: &[],
        create: |_| Pass::Function(Box::new(deletion::LoopDeletion)),
    },
    OptPassInfo {
        name: "loop-unroll",
        summary: "fully unroll loops with a small constant trip count",
        options: &[],
        create: |_| Pass::Function(Box::new(unroll::LoopUnroll)),
    },
    OptPassInfo {
        name: "loop-unroll<runtime>",
        summary: "unroll small counted loops by 2 or 4",
        options: &[],
        create: |settings| Pass::Function(Box::new(unroll::RuntimeUnroll(settings.clone()))),
    },
];
