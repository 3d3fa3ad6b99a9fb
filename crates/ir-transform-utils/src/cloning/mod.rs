//! Clones blocks, functions and globals through a [`ValueMapper`](crate::ValueMapper).

mod blocks;
mod globals;
mod instructions;

pub use blocks::{clone_blocks, clone_body};
pub use globals::{CloneError, clone_function, clone_globals};
pub use instructions::InstCloner;
