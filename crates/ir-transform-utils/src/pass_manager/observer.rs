//! The callbacks of a run.

use ir_core::{Module, Report, ReportOptions};

/// Receives the remarks, statistics and intermediate modules of a run. It is called on the caller's thread.
///
/// In a bottom-up sequence, a pass is reported once for each level of the call graph.
///
/// ```
/// use ir_core::{Module, Report, ReportOptions};
///
/// struct Remarks(Vec<String>);
///
/// impl preisel_ir_transform_utils::Observer for Remarks {
///     fn before_pass(&mut self, _: &str, _: &Module) -> ReportOptions {
///         ReportOptions { passed: true, ..ReportOptions::default() }
///     }
///
///     fn after_pass(&mut self, _: &str, _: &Module, _changed: bool, report: Report) {
///         self.0.extend(report.remarks.into_iter().map(|remark| remark.message));
///     }
/// }
/// ```
#[doc(alias = "PassInstrumentationCallbacks")]
pub trait Observer {
    /// Whether each pass must run between its two callbacks, as timing and dumps require. Otherwise the run is faster:
    /// [`Observer::before_pass`] is called for all passes of a sequence before it starts, and
    /// [`Observer::after_pass`] gets the module after the whole sequence. The result is the same.
    fn requires_single_steps(&self) -> bool {
        true
    }

    /// Returns what `pass` should record.
    fn before_pass(&mut self, _pass: &str, _module: &Module) -> ReportOptions {
        ReportOptions::default()
    }

    /// Receives the `report` of `pass`, and whether it `changed` the module.
    fn after_pass(&mut self, _pass: &str, _module: &Module, _changed: bool, _report: Report) {}

    /// Called after each run of the verifier.
    fn after_verifying(&mut self) {}
}

/// Ignores everything.
impl Observer for () {
    fn requires_single_steps(&self) -> bool {
        false
    }
}
