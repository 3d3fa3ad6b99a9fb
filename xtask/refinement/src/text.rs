//! Conversions between modules and text, for tests.

use ir_core::{Module, ReadOptions, Threads};

/// Parses `text`.
///
/// # Panics
/// If `text` has a syntax error.
pub fn parse_module(text: &str) -> Module {
    ir_text::read(text.as_bytes(), &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}\n{text}")).module
}

/// Returns the text of `module`.
pub fn print_module(module: &Module) -> String {
    let mut text: Vec<u8> = Vec::new();
    ir_text::print(module, Threads::ONE, &mut text).expect("writing to a vector succeeds");
    String::from_utf8_lossy(&text).into_owned()
}
