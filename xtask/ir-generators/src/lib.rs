//! Generators of textual IR: random executable programs, and module shapes of any size.

pub mod gpu;
mod program;
pub mod shapes;

pub use program::generate_program;
