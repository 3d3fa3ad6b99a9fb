//! The interprocedural passes.

mod callee_attributes;
mod dead_arguments;
mod function_attrs;
mod global_dce;
mod global_opt;
mod global_uses;
mod infer_attrs;
mod inline;
mod ipsccp;
mod local_functions;

use ir_core::Pass;

use crate::OptPassInfo;

pub(crate) const PASSES: &[OptPassInfo] = &[
    OptPassInfo {
        name: "inline",
        summary: "inline the calls that are profitable",
        options: &[inline::THRESHOLD],
        create: |settings| Pass::Function(Box::new(inline::Inliner::<false>(settings.clone()))),
    },
    OptPassInfo {
        name: "always-inline",
        summary: "inline the alwaysinline functions",
        options: &[],
        create: |settings| Pass::Function(Box::new(inline::Inliner::<true>(settings.clone()))),
    },
    OptPassInfo {
        name: "function-attrs",
        summary: "infer the attributes of functions from their bodies",
        options: &[],
        create: |_| Pass::Function(Box::new(function_attrs::FunctionAttrs)),
    },
    OptPassInfo {
        name: "inferattrs",
        summary: "give the declarations of C library functions their attributes",
        options: &[],
        create: |_| Pass::Module(Box::new(infer_attrs::InferAttrs)),
    },
    OptPassInfo {
        name: "ipsccp",
        summary: "propagate constant arguments and results of local functions",
        options: &[],
        create: |settings| Pass::Module(Box::new(ipsccp::Ipsccp(settings.threads))),
    },
    OptPassInfo {
        name: "deadargelim",
        summary: "remove unused parameters and results of local functions",
        options: &[],
        create: |settings| Pass::Module(Box::new(dead_arguments::DeadArgumentElimination(settings.threads))),
    },
    OptPassInfo {
        name: "globalopt",
        summary: "find constant and write-only local variables, and use fastcc",
        options: &[],
        create: |settings| Pass::Module(Box::new(global_opt::GlobalOpt(settings.threads))),
    },
    OptPassInfo {
        name: "globaldce",
        summary: "remove unreachable globals",
        options: &[],
        create: |settings| {
            Pass::Module(Box::new(global_dce::GlobalDce { threads: settings.threads, is_always_inline_only: false }))
        },
    },
    OptPassInfo {
        name: "globaldce<always-inline>",
        summary: "remove unreachable alwaysinline functions",
        options: &[],
        create: |settings| {
            Pass::Module(Box::new(global_dce::GlobalDce { threads: settings.threads, is_always_inline_only: true }))
        },
    },
    OptPassInfo {
        name: "elim-avail-extern",
        summary: "turn available_externally definitions into declarations",
        options: &[],
        create: |_| Pass::Module(Box::new(global_dce::EliminateAvailableExternally)),
    },
];
