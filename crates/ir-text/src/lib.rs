//! Reads and prints the text format of LLVM IR. The output is byte-identical to that of `opt -S`.

mod print;
mod read;

pub use print::{FunctionPrinter, Printer, print, type_to_string};
pub use read::{locate, read};
