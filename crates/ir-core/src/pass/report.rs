//! The remarks, statistics and other output of a pass.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Function, GlobalId, Inst, Md};

/// Whether a remark reports an applied or a missed transformation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkKind {
    /// A transformation was applied.
    Passed,
    /// A transformation was not applied.
    Missed,
}

/// An explanation of what a pass did with one instruction.
#[derive(Clone, Debug)]
pub struct Remark {
    /// Whether the transformation was applied or missed.
    pub kind: RemarkKind,
    /// A short identifier in camel case, such as `CasLoop`.
    pub name: &'static str,
    /// The function.
    pub function: GlobalId,
    /// The instruction's `DILocation`, or null.
    pub location: Md,
    /// The outcome and its reason.
    pub message: String,
}

/// The kinds of output that a pass records.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReportOptions {
    /// Whether to record remarks on applied transformations.
    pub passed: bool,
    /// Whether to record remarks on missed transformations.
    pub missed: bool,
    /// Whether to record statistics.
    pub statistics: bool,
}

/// The output of a pass. Disabled output costs one test of a flag.
#[derive(Clone, Debug, Default)]
#[doc(alias = "OptimizationRemarkEmitter")]
pub struct Report {
    /// The kinds of output to record.
    pub options: ReportOptions,
    /// The remarks, in the order of functions and then of events.
    pub remarks: Vec<Remark>,
    /// The counters, by name.
    pub statistics: BTreeMap<&'static str, u64>,
    /// The warnings, which are recorded regardless of `options`.
    pub warnings: BTreeSet<String>,
    /// The output of a printing pass.
    pub text: Vec<u8>,
    /// The name and the contents of each file that the pass requests to be written.
    pub files: Vec<(String, Vec<u8>)>,
    /// The functions that a function pass has changed, in order.
    pub changed: Vec<GlobalId>,
}

impl Report {
    /// Creates an empty report that records what `options` enables.
    pub fn new(options: ReportOptions) -> Report {
        Report { options, ..Report::default() }
    }

    /// Returns whether remarks of `kind` are recorded.
    #[inline]
    pub fn is_remark_enabled(&self, kind: RemarkKind) -> bool {
        if kind == RemarkKind::Passed { self.options.passed } else { self.options.missed }
    }

    /// Records a remark on `inst`, which may already be erased. `message` is called only if `kind` is enabled.
    #[inline]
    pub fn remark(
        &mut self,
        kind: RemarkKind,
        name: &'static str,
        function: &Function,
        inst: Inst,
        message: impl FnOnce() -> String,
    ) {
        if self.is_remark_enabled(kind) {
            let (location, function) = (function.location(inst), function.id());
            self.remarks.push(Remark { kind, name, function, location, message: message() });
        }
    }

    /// Increments the counter `name`, such as "loads removed".
    #[inline]
    pub fn count(&mut self, name: &'static str) {
        if self.options.statistics {
            *self.statistics.entry(name).or_default() += 1;
        }
    }

    /// Adds the output of `other`, except for [`Report::changed`].
    pub fn append(&mut self, other: Report) {
        self.remarks.extend(other.remarks);
        self.warnings.extend(other.warnings);
        self.text.extend(other.text);
        self.files.extend(other.files);
        other.statistics.into_iter().for_each(|(name, count)| *self.statistics.entry(name).or_default() += count);
    }

    /// Returns whether there is no output.
    pub fn is_empty(&self) -> bool {
        self.remarks.is_empty()
            && self.warnings.is_empty()
            && self.text.is_empty()
            && self.files.is_empty()
            && self.statistics.is_empty()
    }
}
