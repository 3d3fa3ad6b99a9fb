//! The properties of a subtarget that decide whether a transformation is profitable.

/// The costs that differ between subtargets. The native integer widths are in the data layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "TargetTransformInfo")]
#[non_exhaustive]
pub struct TargetCosts {
    /// The factor for the inlining threshold, which is high where calls are expensive.
    pub inline_threshold_multiplier: u32,
    /// Whether the threads of a wave execute both sides of a divergent branch, so that duplicating blocks to remove a
    /// branch is unprofitable.
    pub has_branch_divergence: bool,
    /// Whether a `switch` may become a load from a constant table.
    pub allows_lookup_tables: bool,
}

/// The costs of a typical CPU.
impl Default for TargetCosts {
    fn default() -> TargetCosts {
        TargetCosts { inline_threshold_multiplier: 1, has_branch_divergence: false, allows_lookup_tables: true }
    }
}
