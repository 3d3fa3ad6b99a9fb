//! `dot-cfg`: writes the control-flow graph of each function in Graphviz format.

use std::collections::HashSet;

use ir_core::{Block, Function, Module, ModulePass, Op, PassError, Report};
use ir_text::{FunctionPrinter, Printer};

/// Longer instructions are wrapped, so that one call does not make its block as wide as the page.
const LINE_WIDTH: usize = 100;
/// File names are limited to 255 bytes, and a prefix may be added.
const MAX_STEM_LENGTH: usize = 140;

pub(super) struct DotCfg;

impl ModulePass for DotCfg {
    fn name(&self) -> &str {
        "dot-cfg"
    }

    fn run(&self, module: &mut Module, report: &mut Report) -> Result<bool, PassError> {
        let (printer, mut used_stems) = (Printer::new(module), HashSet::new());
        for (index, body) in module.bodies().enumerate() {
            let name = module.global(body.id()).name();
            let mut stem: String =
                name.iter().take(MAX_STEM_LENGTH).map(|&byte| sanitize_file_name_byte(byte)).collect();
            // Some file systems ignore case. No other stem has a `+`.
            if stem.is_empty() || !used_stems.insert(stem.to_ascii_lowercase()) {
                stem += &format!("+{index}");
            }
            report.files.push((format!(".{stem}.dot"), format_graph(body, &mut printer.for_function(body.id()))));
        }
        Ok(false)
    }
}

fn sanitize_file_name_byte(byte: u8) -> char {
    if byte.is_ascii_alphanumeric() || b"._-$".contains(&byte) { byte.into() } else { '_' }
}

fn format_graph(body: &Function, printer: &mut FunctionPrinter<'_>) -> Vec<u8> {
    let mut text = Vec::new();
    printer.print_operand(body.id(), &mut text);
    let mut dot = format!("digraph cfg {{\n  label={};\n  labelloc=t;\n  fontname=monospace;\n", format_caption(&text));
    dot += "  node [shape=box, fontname=monospace, fontsize=10];\n  edge [fontname=monospace, fontsize=10];\n";
    for block in body.blocks() {
        text.clear();
        printer.print_label(block, &mut text);
        text.push(b':');
        for inst in body.insts(block) {
            text.push(b'\n');
            printer.print_instruction(inst, &mut text);
        }
        // Separate strings keep each one below Graphviz's length limit.
        let lines = text.split(|&byte| byte == b'\n').flat_map(|line| line.chunks(LINE_WIDTH).enumerate());
        let lines =
            lines.map(|(part, line)| format!("\"{}{}\\l\"", if part > 0 { "      " } else { "" }, escape(line)));
        dot += &format!("  b{} [label={}];\n", block.as_u32(), lines.collect::<Vec<_>>().join("\n    + "));
        for (index, successor) in body.successors(block).enumerate() {
            let label = format_caption(&[b" ", &format_edge_label(body, block, index, printer)[..]].concat());
            dot += &format!("  b{} -> b{} [label={label}];\n", block.as_u32(), successor.as_u32());
        }
    }
    (dot + "}\n").into_bytes()
}

/// Formats `text` as centred lines, each in a separate quoted string, since Graphviz limits the length of one.
fn format_caption(text: &[u8]) -> String {
    let lines: Vec<String> = text.chunks(LINE_WIDTH).map(escape).collect();
    format!("\"{}\"", lines.join("\\n\"\n    + \""))
}

fn format_edge_label(body: &Function, block: Block, index: usize, printer: &mut FunctionPrinter<'_>) -> Vec<u8> {
    let mut label = Vec::new();
    match body.terminator(block).map(|inst| (body.op(inst), body.operands(inst))) {
        Some((Op::Br, [_, _, _])) => label.extend(["true", "false"][index].bytes()),
        Some((Op::Invoke(_), _)) if index == 1 => label.extend(b"unwind"),
        Some((Op::Switch, _)) if index == 0 => label.extend(b"default"),
        Some((Op::Switch, operands)) => printer.print_operand(operands[2 * index], &mut label),
        _ => {}
    }
    label
}

/// Escapes `text` for a quoted string, in which Graphviz also interprets HTML entities.
fn escape(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, "?")
}
