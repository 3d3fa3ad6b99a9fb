//! Tests of the utilities and the pass manager, through their public interfaces.

mod bottom_up;
mod cfg_edits;
mod clone_blocks;
mod clone_globals;
mod compact;
mod merging;
mod pass_manager;
mod speculation;
mod ssa_updater;
mod support;
mod tasks;
