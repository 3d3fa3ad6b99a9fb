//! Parses the commands and backend requirements of a test file.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::filecheck::Kind;

/// The Cargo feature of each backend, with the prefixes of its triples.
pub const BACKENDS: &[(&str, &[&str])] = &[
    ("x86", &["x86", "amd64", "i386", "i486", "i586", "i686", "i786", "i886", "i986"]),
    ("arm", &["arm", "thumb", "xscale", "aarch64"]),
    ("ppc", &["powerpc", "ppc", "ppu"]),
    ("amdgpu", &["amdgcn", "amdgpu", "r600"]),
    ("xcore", &["xcore"]),
];

/// Returns the Cargo feature of the backend for `triple`.
pub fn find_backend(triple: &str) -> Option<&'static str> {
    let has_matching_prefix =
        |architectures: &[&str]| architectures.iter().any(|architecture| triple.starts_with(architecture));
    BACKENDS.iter().find(|(_, architectures)| has_matching_prefix(architectures)).map(|&(backend, _)| backend)
}

/// The labels that the runner ignores.
const COMMENT_LABELS: &[&str] = &["COM", "LLVM22"];

#[derive(Default)]
pub struct Script {
    /// Each command, with the number of its first line.
    pub commands: Vec<(usize, String)>,
    /// The backends that must be enabled (`true`) or disabled (`false`).
    requirements: Vec<(&'static str, bool)>,
}

impl Script {
    pub fn read(file: &Path) -> Result<Self> {
        Self::parse(&String::from_utf8_lossy(&fs::read(file)?))
    }

    fn parse(text: &str) -> Result<Self> {
        let mut script = Self::default();
        let mut checks = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            match parse_labelled_comment(line) {
                Some(("RUN", command)) => script.add_command(number, command),
                Some(("REQUIRES", list)) => list.split(',').try_for_each(|name| script.require(name.trim()))?,
                Some((label, _)) if !COMMENT_LABELS.contains(&label) => checks.push((number, label)),
                _ => {}
            }
        }
        ensure!(!script.commands.is_empty(), "the file has no RUN line");
        ensure!(
            script.commands.iter().all(|(_, command)| !command.ends_with('\\')),
            "the last RUN line ends with a line continuation"
        );
        let prefixes = script.collect_prefixes();
        for (number, label) in checks {
            let is_used = prefixes.iter().any(|prefix| label.strip_prefix(prefix).and_then(Kind::parse).is_some());
            ensure!(is_used, "line {number}: `{label}:` is not a directive of a prefix that a RUN line uses");
        }
        script.require_backends_of_triples(text);
        Ok(script)
    }

    pub fn can_run(&self, backends: &[&str]) -> bool {
        self.requirements.iter().all(|(backend, is_required)| backends.contains(backend) == *is_required)
    }

    fn add_command(&mut self, line: usize, text: &str) {
        match self.commands.last_mut() {
            Some((_, command)) if command.ends_with('\\') => command.replace_range(command.len() - 1.., text),
            _ => self.commands.push((line, text.to_owned())),
        }
    }

    fn require(&mut self, name: &str) -> Result<()> {
        let Some((backend, _)) = BACKENDS.iter().find(|(backend, _)| *backend == name.trim_start_matches('!')) else {
            bail!("REQUIRES names `{name}`, which is not a backend");
        };
        self.requirements.push((backend, !name.starts_with('!')));
        Ok(())
    }

    /// A file that runs passes requires the backend of each triple in `text`, unless `REQUIRES` names that backend.
    fn require_backends_of_triples(&mut self, text: &str) {
        if !self.commands.iter().any(|(_, command)| command.contains("-passes") || command.contains("-mcpu")) {
            return;
        }
        let triples =
            ["triple = \"", "-mtriple=", "-mtriple "].into_iter().flat_map(|prefix| text.split(prefix).skip(1));
        for backend in triples.filter_map(find_backend) {
            if self.requirements.iter().all(|&(named, _)| named != backend) {
                self.requirements.push((backend, true));
            }
        }
    }

    fn collect_prefixes(&self) -> Vec<&str> {
        let mut prefixes = Vec::new();
        for call in self.commands.iter().flat_map(|(_, command)| command.split("FileCheck").skip(1)) {
            let count = prefixes.len();
            for option in call.split("-check-prefix").skip(1) {
                prefixes.extend(option.split(['=', ' ']).nth(1).unwrap_or_default().split(','));
            }
            if prefixes.len() == count {
                prefixes.push("CHECK");
            }
        }
        prefixes
    }
}

/// Splits a `line` of the form `; LABEL: rest`, where the label is in upper case.
fn parse_labelled_comment(line: &str) -> Option<(&str, &str)> {
    let (label, rest) = line.trim_start().strip_prefix([';', '#'])?.trim_start().split_once(':')?;
    let is_label = label.starts_with(|first: char| first.is_ascii_uppercase())
        && label.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-'));
    is_label.then_some((label, rest.trim()))
}

#[cfg(test)]
mod tests {
    use super::Script;

    fn get_parse_error(text: &str) -> String {
        Script::parse(text).err().expect("the script must be rejected").to_string()
    }

    #[test]
    fn lines_that_would_check_nothing_are_rejected() {
        assert!(get_parse_error("; CHECK: a").contains("no RUN line"));
        assert!(get_parse_error("; RUN: FileCheck %s\n; CHECK-NXT: a").contains("`CHECK-NXT:`"));
        assert!(get_parse_error("; RUN: FileCheck %s --check-prefixes=A,B\n; B: a\n; CHECK: a").contains("line 3"));
        assert!(get_parse_error("; RUN: true\n; XFAIL: *").contains("`XFAIL:`"));
        assert!(get_parse_error("; RUN: true\n; REQUIRES: mips").contains("not a backend"));
    }

    #[test]
    fn backends_come_from_triples_and_from_requires() {
        let script = Script::parse("; RUN: preisel -passes=a \\\n; RUN: -mtriple=thumbv7\n; REQUIRES: !x86").unwrap();
        assert_eq!(script.commands, [(1, "preisel -passes=a -mtriple=thumbv7".to_owned())]);
        assert!(script.can_run(&["arm"]) && !script.can_run(&["ppc"]) && !script.can_run(&["arm", "x86"]));
        assert!(Script::parse("; RUN: preisel -S\ntarget triple = \"xcore\"").unwrap().can_run(&[]));
    }
}
