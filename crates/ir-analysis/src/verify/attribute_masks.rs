//! Bit masks of attribute kinds.

use ir_core::{AttrKind, Attributes};

use super::CheckResult;

/// Returns the keyword of the first attribute kind in the nonzero `mask`.
pub(super) fn get_first_keyword(mask: u128) -> &'static str {
    AttrKind::ALL[mask.trailing_zeros() as usize].keyword()
}

/// Checks that `attributes` has at most one kind from each mask in `groups`.
pub(super) fn check_exclusive(attributes: Attributes<'_>, groups: &[u128]) -> CheckResult {
    for present in groups.iter().map(|group| group & attributes.kind_mask()) {
        let others = present & present.wrapping_sub(1);
        ensure!(
            others == 0,
            "attributes {} and {} are mutually exclusive",
            get_first_keyword(present),
            get_first_keyword(others)
        );
    }
    Ok(())
}
