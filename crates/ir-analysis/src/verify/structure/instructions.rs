//! The flags and debug records of instructions.

use ir_core::{DebugRecord, InstFlags, Op, RecordKind};

use crate::verify::CheckResult;

#[inline]
pub(in crate::verify) fn check_flags(op: Op, flags: InstFlags) -> CheckResult {
    let invalid = flags.difference(op.possible_flags_in_any_version());
    ensure!(invalid.is_empty(), "flags {:#x} are not valid for {}", invalid.bits(), op.keyword());
    ensure!(
        !flags.contains(InstFlags::INBOUNDS) || flags.contains(InstFlags::NUSW),
        "flags have inbounds without nusw, expected InstFlags::GEP_INBOUNDS"
    );
    Ok(())
}

/// Checks that `record` has exactly the operands of its kind.
#[inline]
pub(in crate::verify) fn check_record(record: &DebugRecord) -> CheckResult {
    let name = record.kind.keyword();
    if record.kind == RecordKind::Assign {
        ensure!(record.assign.is_some(), "#{name} lacks its ID, address and address expression");
    } else {
        ensure!(record.assign.is_none(), "#{name} has an assignment ID and address, expected them only in #dbg_assign");
    }
    let has_only_label = record.value.is_none() && record.expression.is_null();
    ensure!(
        record.kind != RecordKind::Label || has_only_label,
        "#{name} has a value or an expression, expected only a label and a location"
    );
    Ok(())
}
