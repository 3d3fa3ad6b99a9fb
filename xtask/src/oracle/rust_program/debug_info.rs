//! Extracts the DWARF entries of one source file from a linked program.

use std::collections::BTreeSet;
use std::fmt::{self, Debug};
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::llvm::DEBIAN;
use crate::process::{capture_stdout, capture_stdout_text};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Declaration {
    name: String,
    line: String,
}

pub struct DebugInfo {
    functions: BTreeSet<Declaration>,
    /// Parameters, local variables and statics.
    variables: BTreeSet<Declaration>,
    /// The lines that have a row in a line table.
    lines: BTreeSet<u32>,
}

impl DebugInfo {
    /// Verifies the DWARF of `program`, and collects the entries for the file `source`.
    pub fn read(sh: &Shell, program: &Path, source: &str) -> Result<DebugInfo> {
        capture_stdout(cmd!(sh, "llvm-dwarfdump-{DEBIAN} --verify {program}"))?;
        let entries = capture_stdout_text(cmd!(sh, "llvm-dwarfdump-{DEBIAN} --debug-info {program}"))?;
        let tables = capture_stdout_text(cmd!(sh, "llvm-dwarfdump-{DEBIAN} --debug-line {program}"))?;
        let info = DebugInfo {
            functions: parse_declarations(&entries, source, &["DW_TAG_subprogram"]),
            variables: parse_declarations(&entries, source, &["DW_TAG_variable", "DW_TAG_formal_parameter"]),
            lines: parse_lines(&tables, source),
        };
        let is_complete = !info.functions.is_empty() && !info.variables.is_empty() && !info.lines.is_empty();
        ensure!(is_complete, "{} has only {info} of {source}", program.display());
        Ok(info)
    }

    pub fn ensure_contains(&self, expected: &DebugInfo) -> Result<()> {
        ensure_subset("functions", &expected.functions, &self.functions)?;
        ensure_subset("variables", &expected.variables, &self.variables)?;
        ensure_subset("lines", &expected.lines, &self.lines)
    }
}

impl fmt::Display for DebugInfo {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DebugInfo { functions, variables, lines } = self;
        write!(out, "{} functions, {} variables and {} lines", functions.len(), variables.len(), lines.len())
    }
}

fn ensure_subset<T: Ord + Debug>(kind: &str, expected: &BTreeSet<T>, actual: &BTreeSet<T>) -> Result<()> {
    let missing: Vec<_> = expected.difference(actual).collect();
    ensure!(missing.is_empty(), "the debug info lacks the {kind} {missing:?}");
    Ok(())
}

fn parse_declarations(entries: &str, source: &str, tags: &[&str]) -> BTreeSet<Declaration> {
    let parse_entry = |entry: &str| {
        let header = entry.lines().next()?;
        let find_value = |attribute: &str| {
            let value = entry.lines().find_map(|line| line.trim_start().strip_prefix(attribute)?.strip_prefix('\t'))?;
            Some(value.trim_matches(['(', ')', '"']).to_owned())
        };
        if !tags.iter().any(|tag| header.ends_with(tag)) || !find_value("DW_AT_decl_file")?.ends_with(source) {
            return None;
        }
        Some(Declaration { name: find_value("DW_AT_name")?, line: find_value("DW_AT_decl_line")? })
    };
    entries.split("\n\n").filter_map(parse_entry).collect()
}

fn parse_lines(tables: &str, source: &str) -> BTreeSet<u32> {
    let file_name = format!("name: \"{}\"", source.rsplit('/').next().unwrap_or(source));
    let mut lines = BTreeSet::new();
    for table in tables.split("debug_line[") {
        // Each table numbers its files itself.
        let files = table.split("file_names[").skip(1).filter_map(|file| file.split_once("]:"));
        let indices: Vec<_> =
            files.filter(|(_, fields)| fields.trim_start().starts_with(&file_name)).map(|file| file.0.trim()).collect();
        for row in table.lines().filter(|row| row.starts_with("0x")) {
            if let [_address, line, _column, file, ..] = row.split_whitespace().collect::<Vec<_>>()[..]
                && indices.contains(&file)
            {
                lines.extend(line.parse::<u32>().ok().filter(|&line| line != 0));
            }
        }
    }
    lines
}
