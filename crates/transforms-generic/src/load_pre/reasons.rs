//! The reasons why a load is not eliminated, and their remark texts.

use ir_core::{Editor, Inst, NodeKind, Value, di};

/// Why a dependency search found no value, or why a load cannot be moved.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MissedReason {
    Clobber(Inst),
    Entry,
    Limit,
    Address,
    TwoAddresses,
    Sanitized,
    /// No load can be inserted on the edge where the value is unavailable.
    Edge,
    /// The load would be hoisted above this instruction, which may not transfer execution to its successor.
    Speculation(Inst),
}

/// Formats `inst` as its callee, or as its opcode and name, with its source line if it has one.
pub(super) fn describe_inst(editor: &Editor<'_>, inst: Inst) -> String {
    let module = editor.module;
    let callee = editor.call(inst).and_then(|call| call.callee.as_global()).map(|id| module.global(id).name());
    let description = match (callee, editor.name(Value::from(inst))) {
        (Some(callee), _) => format!("the call to @{}", callee.escape_ascii()),
        (None, []) => format!("the {}", editor.op(inst).keyword()),
        (None, name) => format!("the {} %{}", editor.op(inst).keyword(), name.escape_ascii()),
    };
    match module.node_of(NodeKind::Location, editor.location(inst)).map(|location| location.int(di::location::LINE)) {
        Some(line @ 1..) => format!("{description} at line {line}"),
        _ => description,
    }
}

impl MissedReason {
    pub(super) fn name(self) -> &'static str {
        match self {
            MissedReason::Clobber(_) => "LoadClobbered",
            MissedReason::Entry | MissedReason::Address | MissedReason::TwoAddresses | MissedReason::Sanitized => {
                "LoadUnavailable"
            }
            MissedReason::Limit => "SearchLimit",
            MissedReason::Edge | MissedReason::Speculation(_) => "LoadNotMoved",
        }
    }

    pub(super) fn format_message(self, editor: &Editor<'_>) -> String {
        match self {
            MissedReason::Clobber(inst) => format!("{} may clobber the loaded memory", describe_inst(editor, inst)),
            MissedReason::Entry => "its value is unavailable on a path from the entry block".to_owned(),
            MissedReason::Limit => "the dependency search reached a limit".to_owned(),
            MissedReason::Address => "its address cannot be translated into a predecessor block".to_owned(),
            MissedReason::TwoAddresses => {
                "its address translates to two different addresses in one predecessor block".to_owned()
            }
            MissedReason::Sanitized => {
                "the function is sanitized, and the value is unavailable in the load's block".to_owned()
            }
            MissedReason::Edge => "no load can be inserted on the edge where its value is unavailable".to_owned(),
            MissedReason::Speculation(inst) => {
                format!(
                    "cannot hoist the load above {}: it may not transfer execution to its successor, and the load \
                     is not safe to speculate",
                    describe_inst(editor, inst)
                )
            }
        }
    }
}
