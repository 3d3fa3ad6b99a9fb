//! Checks that a transformed function refines its original, by running both.
//!
//! The semantics share no code with the folders and the simplifier. A value that depends on `undef` is the set of
//! values that a use may see, so the only nondeterministic choices are those of `freeze`, and they are enumerated.

mod behavior;
mod check;
mod choices;
pub mod generate;
mod input;
mod integer;
mod interpreter;
mod memory;
mod text;
mod value;

pub use check::{Specification, Verdict};
pub use input::{Argument, Input, enumerate_inputs};
pub use text::{parse_module, print_module};
pub use value::Limit;
