//! Skips the optional passes after a limit, so that a user can find the one that breaks a program.

use ir_core::Report;

/// Writes the line for the run `number`, counted from 1, to `report`, and returns whether it is within `limit`.
pub(super) fn check_bisection_limit(limit: u64, number: u64, pass: &str, unit: &[u8], report: &mut Report) -> bool {
    let action: &str = if number <= limit { "running" } else { "NOT running" };
    report.text.extend(format!("BISECT: {action} pass ({number}) {pass} on {}\n", unit.escape_ascii()).into_bytes());
    number <= limit
}
