//! The passes that eliminate redundant computations and propagate constants, ranges and conditions.

mod cse;
mod dominator_walk;
mod propagation;

use ir_core::Pass;
use transforms_generic::LoadPre;

use crate::OptPassInfo;

pub(crate) const PASSES: &[OptPassInfo] = &[
    OptPassInfo {
        name: "early-cse",
        summary: "simplify instructions and eliminate common subexpressions",
        options: &[],
        create: |_| Pass::Function(Box::new(cse::EarlyCse)),
    },
    OptPassInfo {
        name: "gvn",
        summary: "eliminate redundant expressions and loads, and propagate equalities",
        options: &[],
        create: |settings| {
            Pass::Function(Box::new(cse::Gvn { load_pre: LoadPre::with_short_searches(&settings.options) }))
        },
    },
    OptPassInfo {
        name: "sccp",
        summary: "propagate constants and ranges optimistically over executable edges",
        options: &[],
        create: |_| Pass::Function(Box::new(propagation::Sccp)),
    },
    OptPassInfo {
        name: "correlated-propagation",
        summary: "simplify with the ranges and relations that dominating conditions imply",
        options: &[],
        create: |_| Pass::Function(Box::new(propagation::CorrelatedPropagation)),
    },
];
