//! Lists of integer ranges in metadata: `!range`, `!noalias.addrspace` and `!absolute_symbol`.

use ir_core::{ApInt, Md, MdKind, Module, Type};

use super::CheckResult;
use super::display::{display_integer, display_metadata, display_type, escape_name};
use super::values::md_as_int;

/// Whether a range may contain every value of its type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RangeKind {
    Proper,
    MayBeFull,
}

/// Checks that `node`, an attachment of this `kind`, lists sorted and separate ranges of the integer type `ty`.
pub(super) fn check_ranges(module: &Module, kind: MdKind, node: Md, ty: Type, range_kind: RangeKind) -> CheckResult {
    let (pairs, remainder) = module.md_operands(node).as_chunks::<2>();
    ensure!(
        !pairs.is_empty() && remainder.is_empty(),
        "!{} is {}, expected one or more pairs of bounds",
        escape_name(module.md_kind_name(kind)),
        display_metadata(module, node)
    );
    let get_bounds = |pair: [Md; 2]| -> CheckResult<[ApInt; 2]> {
        match pair.map(|bound| md_as_int(module, bound).filter(|bound| Some(bound.bits()) == ty.int_bits())) {
            [Some(low), Some(high)] => Ok([low, high]),
            _ => bail!(
                "!{} has the bounds {} and {}, expected integers of type {}",
                escape_name(module.md_kind_name(kind)),
                display_metadata(module, pair[0]),
                display_metadata(module, pair[1]),
                display_type(module, ty)
            ),
        }
    };
    // The upper bound is included, because adjacent ranges must be merged.
    let contains = |[low, high]: &[ApInt; 2], point: &ApInt| low == high || (point - low).ucmp(&(high - low)).is_le();
    let are_separate = |a: &[ApInt; 2], b: &[ApInt; 2]| !contains(a, &b[0]) && !contains(b, &a[0]);
    let mut previous: Option<[ApInt; 2]> = None;
    for &pair in pairs {
        let range = get_bounds(pair)?;
        ensure!(
            range[0] != range[1] || range_kind == RangeKind::MayBeFull && range[0].is_all_ones(),
            "!{} has the empty or full range {}",
            escape_name(module.md_kind_name(kind)),
            display_range(&range)
        );
        if let Some(previous) = previous {
            ensure!(
                previous[0].scmp(&range[0]).is_lt(),
                "!{} lists {} after {}, expected increasing signed lower bounds",
                escape_name(module.md_kind_name(kind)),
                display_range(&range),
                display_range(&previous)
            );
            ensure!(
                are_separate(&previous, &range),
                "!{} has the overlapping or adjacent ranges {} and {}",
                escape_name(module.md_kind_name(kind)),
                display_range(&previous),
                display_range(&range)
            );
        }
        previous = Some(range);
    }
    if let [first, _, .., last] = *pairs {
        let (first, last) = (get_bounds(first)?, get_bounds(last)?);
        ensure!(
            are_separate(&first, &last),
            "!{} ends in {}, which wraps around and overlaps or is adjacent to {}",
            escape_name(module.md_kind_name(kind)),
            display_range(&last),
            display_range(&first)
        );
    }
    Ok(())
}

fn display_range([low, high]: &[ApInt; 2]) -> String {
    format!("[{}, {})", display_integer(low), display_integer(high))
}
