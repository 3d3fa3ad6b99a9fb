//! Reads, builds, verifies, optimises, lowers and writes LLVM IR, in pure Rust.
//!
//! ```
//! # fn main() -> Result<(), preisel::Error> {
//! # if !cfg!(feature = "x86") { return Ok(()); }
//! let text = r#"
//!     target triple = "x86_64-unknown-linux-gnu"
//!     define float @add(ptr %sum, float %x) {
//!       %old = atomicrmw fadd ptr %sum, float %x seq_cst
//!       ret float %old
//!     }"#;
//! let mut module = preisel::read("sum.ll", text)?;
//! preisel::Pipeline::new("atomic-expand")?.run(&mut module)?;
//! assert!(preisel::to_text(&module).contains("cmpxchg"));
//! # Ok(()) }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | read text or bitcode | [`read`], or a [`Reader`] for more control |
//! | inspect, build and edit | [`new_module`], [`Module`], [`ir::Function`], [`ir::Editor`] and [`ir::Builder`] |
//! | check a module | [`verify`] |
//! | optimise | [`Pipeline::add_optimizer`] |
//! | run passes, custom ones too | [`Pipeline`], [`ir::FunctionPass`] |
//! | use `targets.toml` | [`Profiles`] |
//! | add a target | [`Registry`], [`ir::Target`] |
//! | write | [`write_text`], [`write_bitcode`], [`to_text`]; a [`Printer`] for parts |
//! | write for another release of LLVM | a [`Writer`], [`convert`] |
//!
//! The Cargo features `x86`, `arm`, `ppc`, `amdgpu` and `xcore` each compile in a backend, and `opt` the optimiser.
//! `threads` lets large modules use all cores. All are on by default. Reading, verifying and writing need none of them.

mod backends;
mod config;
mod error;
mod escape;
mod passes;
mod pipeline;
mod profile;
mod read;
mod target_setup;
mod write;

/// Control flow, dominators, cycles, known bits, aliasing, and the interface of a target's folds.
pub use ir_analysis as analysis;
/// The IR itself: types, constants, instructions, metadata, the editor, and the traits of passes and targets.
pub use ir_core as ir;
/// The pass manager, cloning, SSA construction, edits of the control-flow graph, and other utilities for passes.
pub use ir_transform_utils as transform_utils;
/// The passes that serve every target, and the parts of them that a target can reuse.
pub use transforms_generic as transforms;
/// The passes of the optimiser.
#[cfg(feature = "opt")]
pub use transforms_opt as opt;

pub use crate::backends::Registry;
pub use crate::config::Profiles;
pub use crate::error::{Error, Location};
pub use crate::escape::escape_control_characters;
#[doc(no_inline)]
pub use crate::ir::{LlvmVersion, Module, OptLevel, Threads};
pub use crate::passes::RegisteredPass;
pub use crate::pipeline::Pipeline;
pub use crate::profile::Profile;
pub use crate::read::{Reader, read, verify};
pub use crate::target_setup::new_module;
pub use crate::write::{Writer, convert, to_text, write_bitcode, write_text};
pub use ir_text::{FunctionPrinter, Printer, type_to_string};
pub use ir_transform_utils::{Backend, Observer, Verify};

const _: () = {
    const fn moves_between_threads<T: Send + Sync>() {}
    moves_between_threads::<(Module, Pipeline, Profiles, Error)>();
};

/// Runs the code of the manual as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/extending.md")]
struct Extending;
