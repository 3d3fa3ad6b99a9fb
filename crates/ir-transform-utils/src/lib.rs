//! The pass manager, and the utilities that passes share.

mod backend;
mod cfg_edits;
mod cloning;
mod dead_code;
mod debug_records;
mod merging;
mod optimization;
mod pass_manager;
mod speculation;
mod ssa_updater;
mod value_mapper;
mod worklist;

pub use backend::Backend;
pub use cfg_edits::{
    convert_invoke_to_call, find_constant_successor, merge_into_predecessor, remove_edge, remove_phi_entries,
    remove_unreachable_blocks, replace_terminator_with_branch, replace_with_unreachable, retain_switch_cases,
    select_successor, set_phi_entry_count,
};
pub use cloning::{CloneError, InstCloner, clone_blocks, clone_body, clone_function, clone_globals};
pub use dead_code::{erase_and_queue_operands, erase_dead_recursively, replace_and_queue_neighbors};
pub use debug_records::{DeclaredVariable, convert_declares_to_values, find_declared_variables};
/// For [`impl_function_pass!`], whose caller may know this crate under another name.
#[doc(hidden)]
pub use ir_core;
pub use merging::{merge_for_hoisting, merge_for_replacement};
pub use optimization::{Optimization, OptimizationContext, run_optimization};
pub use pass_manager::{Observer, PassManager, ScheduledPass, Verify};
pub use speculation::{
    drop_ub_implying_annotations, get_hoistable_metadata, is_safe_to_speculate, is_safe_to_speculate_load,
};
pub use ssa_updater::{IncomingValue, SsaUpdater};
pub use value_mapper::ValueMapper;
pub use worklist::Worklist;
