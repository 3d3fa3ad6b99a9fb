//! The invariants that the readers guarantee and the API of `ir-core` does not: every part of a module has a text
//! syntax and a bitcode encoding.

pub(super) mod attributes;
pub(super) mod constants;
pub(super) mod instructions;
pub(super) mod nodes;
pub(super) mod symbols;
pub(super) mod types;
