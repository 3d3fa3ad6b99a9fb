//! Formats remarks as diagnostic lines or in LLVM's YAML format.

use std::cell::OnceCell;

use preisel::ir::{GlobalId, Remark, RemarkKind};
use preisel::{Module, Printer, escape_control_characters};

use crate::diagnostics::{self, Style};

/// Formats the remarks of one run of `pass`.
pub struct RemarkFormatter<'a> {
    module: &'a Module,
    pass: &'a str,
    /// Numbers the unnamed functions.
    printer: OnceCell<Printer<'a>>,
}

impl<'a> RemarkFormatter<'a> {
    pub fn new(module: &'a Module, pass: &'a str) -> RemarkFormatter<'a> {
        RemarkFormatter { module, pass, printer: OnceCell::new() }
    }

    pub fn format_line(&self, remark: &Remark) -> String {
        let missed = if remark.kind == RemarkKind::Missed { ", missed" } else { "" };
        let message = format!("{} [{}{missed}]", remark.message, self.pass);
        match self.module.source_position(remark.location) {
            Some(position) => diagnostics::format_line(position, Style::Note, "remark", &message),
            None => {
                let function = escape_control_characters(self.get_function_name(remark.function));
                let file = String::from_utf8_lossy(&self.module.identifier);
                diagnostics::format_line(file, Style::Note, "remark", &format!("in '{function}': {message}"))
            }
        }
    }

    pub fn format_yaml(&self, remark: &Remark) -> String {
        let kind = if remark.kind == RemarkKind::Missed { "Missed" } else { "Passed" };
        let mut text = format!("--- !{kind}\nPass:            {}\nName:            {}\n", self.pass, remark.name);
        if let Some(position) = self.module.source_position(remark.location) {
            text += &format!(
                "DebugLoc:        {{ File: {}, Line: {}, Column: {} }}\n",
                quote_yaml(position.file),
                position.line,
                position.column
            );
        }
        let function = quote_yaml(&self.get_function_name(remark.function));
        text + &format!(
            "Function:        {function}\nArgs:\n  - String:          {}\n...\n",
            quote_yaml(remark.message.as_bytes())
        )
    }

    /// Returns the symbol of `function`, or else its spelling in the IR, such as `@0`: LLVM rejects an empty name in a
    /// remark.
    fn get_function_name(&self, function: GlobalId) -> Vec<u8> {
        let name = self.module.global(function).name();
        let mut name = name.strip_prefix(b"\x01").unwrap_or(name).to_vec();
        if name.is_empty() {
            self.printer
                .get_or_init(|| Printer::new(self.module))
                .for_function(function)
                .print_operand(function, &mut name);
        }
        name
    }
}

/// Returns `text` in single quotes, the only kind that LLVM's remark parser removes.
fn quote_yaml(text: &[u8]) -> String {
    format!("'{}'", escape_control_characters(text).replace('\'', "''"))
}
