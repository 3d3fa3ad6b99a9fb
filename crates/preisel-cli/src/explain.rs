//! Watches the passes for the flags that explain them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use preisel::ir::{RemarkKind, Report, ReportOptions};
use preisel::{Error, Module, Observer, Registry};
use regex_lite::Regex;

use crate::args::{Args, ChangeFormat};
use crate::output::{Role, UsedFiles};
use crate::remarks::RemarkFormatter;
use crate::timing::Timer;
use crate::{changes, diagnostics, output};

pub struct StandardInstrumentation<'a> {
    pub timer: &'a mut Timer,
    args: &'a Args,
    passed: Option<Regex>,
    missed: Option<Regex>,
    yaml_filter: Option<Regex>,
    yaml: String,
    statistics: BTreeMap<(String, &'static str), u64>,
    /// The module's text before the current pass, for `-print-changed`.
    text_before: Option<String>,
    files: Vec<(String, Vec<u8>)>,
}

fn regex(flag: &str, pattern: &Option<String>) -> Result<Option<Regex>, Error> {
    let compile = |pattern: &String| {
        Regex::new(pattern).map_err(|cause| Error::new(format!("invalid pattern '{pattern}' for -{flag}: {cause}")))
    };
    pattern.as_ref().map(compile).transpose()
}

impl<'a> StandardInstrumentation<'a> {
    pub fn new(
        registry: &Registry,
        args: &'a Args,
        timer: &'a mut Timer,
    ) -> Result<StandardInstrumentation<'a>, Error> {
        for name in &args.print_after {
            if name == "default" {
                return Err(Error::new(
                    "-print-after takes single passes; for those of 'default' give -print-after-all",
                ));
            }
            registry.pass(name)?;
        }
        Ok(StandardInstrumentation {
            timer,
            args,
            passed: regex("pass-remarks", &args.pass_remarks)?,
            missed: regex("pass-remarks-missed", &args.pass_remarks_missed)?,
            yaml_filter: regex("pass-remarks-filter", &args.pass_remarks_filter)?,
            yaml: String::new(),
            statistics: BTreeMap::new(),
            text_before: None,
            files: Vec::new(),
        })
    }

    fn shows(&self, pass: &str, kind: RemarkKind) -> bool {
        let pattern = if kind == RemarkKind::Passed { &self.passed } else { &self.missed };
        pattern.as_ref().is_some_and(|pattern| pattern.is_match(pass))
    }

    fn saves(&self, pass: &str) -> bool {
        self.args.pass_remarks_output.is_some() && self.yaml_filter.as_ref().is_none_or(|filter| filter.is_match(pass))
    }

    fn tell_remarks(&mut self, pass: &str, module: &Module, report: &Report) {
        let formatter = RemarkFormatter::new(module, pass);
        let shown = report.remarks.iter().filter(|remark| self.shows(pass, remark.kind));
        diagnostics::print(shown.map(|remark| formatter.format_line(remark)).collect::<String>());
        if self.saves(pass) {
            self.yaml.extend(report.remarks.iter().map(|remark| formatter.format_yaml(remark)));
        }
    }

    fn print_module(&mut self, pass: &str, module: &Module, changed: bool) {
        let always = self.args.print_after_all || self.args.print_after.iter().any(|name| name == pass);
        if !(always || changed && self.text_before.is_some()) {
            return;
        }
        let text = preisel::to_text(module);
        let before = self.text_before.as_ref().filter(|before| **before != text);
        if always || before.is_some() && self.args.print_changed == Some(ChangeFormat::Quiet) {
            diagnostics::print_escaped(format!("; *** IR after {pass} ***\n{text}"));
        }
        if let Some(before) = before {
            if self.args.print_changed == Some(ChangeFormat::Diff) {
                diagnostics::print(format!("--- before {pass}\n+++ after {pass}\n{}", changes::diff(before, &text)));
            }
            self.text_before = Some(text);
        }
        self.timer.lap("explain");
    }

    /// Writes what was gathered over all passes.
    pub fn finish(self, used_files: &mut UsedFiles) -> Result<(), Error> {
        let get_graph_path = |name: &str| {
            let mut path = self.args.cfg_dot_filename_prefix.clone().unwrap_or_default();
            path.push(name);
            PathBuf::from(path)
        };
        // `dot-cfg` may run twice, and then writes each name twice.
        let graph_names: BTreeSet<&str> = self.files.iter().map(|(name, _)| name.as_str()).collect();
        graph_names.into_iter().try_for_each(|name| used_files.add_output(Role::Graph, &get_graph_path(name)))?;
        if let Some(path) = &self.args.pass_remarks_output {
            output::write(path, |out| out.write_all(self.yaml.as_bytes()))?;
        }
        for (name, contents) in &self.files {
            let path = get_graph_path(name);
            output::write(&path, |out| out.write_all(contents))?;
            diagnostics::print(format!(
                "wrote '{}'\n",
                preisel::escape_control_characters(path.as_os_str().as_encoded_bytes())
            ));
        }
        if self.args.stats {
            let row = |((pass, what), count)| format!("{count:8} {pass} - {what}\n");
            diagnostics::print(format!("Statistics:\n{}", self.statistics.into_iter().map(row).collect::<String>()));
        }
        Ok(())
    }
}

impl Observer for StandardInstrumentation<'_> {
    fn requires_single_steps(&self) -> bool {
        let args: &Args = self.args;
        args.time_passes || args.print_after_all || !args.print_after.is_empty() || args.print_changed.is_some()
    }

    fn before_pass(&mut self, pass: &str, module: &Module) -> ReportOptions {
        if self.args.print_changed.is_some() && self.text_before.is_none() {
            self.text_before = Some(preisel::to_text(module));
            self.timer.lap("explain");
        }
        let is_requested = |kind| self.saves(pass) || self.shows(pass, kind);
        ReportOptions {
            passed: is_requested(RemarkKind::Passed),
            missed: is_requested(RemarkKind::Missed),
            statistics: self.args.stats,
        }
    }

    fn after_pass(&mut self, pass: &str, module: &Module, changed: bool, report: Report) {
        self.timer.lap(pass);
        report.warnings.iter().for_each(|warning| diagnostics::print_warning(&module.identifier, warning));
        diagnostics::print_escaped(&report.text);
        self.tell_remarks(pass, module, &report);
        for (what, count) in report.statistics {
            *self.statistics.entry((pass.to_owned(), what)).or_default() += count;
        }
        self.files.extend(report.files);
        self.print_module(pass, module, changed);
    }

    fn after_verifying(&mut self) {
        self.timer.lap("verify");
    }
}
