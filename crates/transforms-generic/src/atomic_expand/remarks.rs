//! Remarks and statistics: what each atomic became, and why.

use ir_core::{Atomic, AtomicKind, EntityRef, RemarkKind};

use super::Expander;

macro_rules! outcomes {
    ($($outcome:ident $description:literal, $counter:literal;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Outcome { $($outcome),* }

        impl Outcome {
            /// Returns the remark name, the predicate of the remark's message, and the counter name.
            fn get_texts(self) -> [&'static str; 3] {
                match self { $(Outcome::$outcome => [stringify!($outcome), $description, $counter]),* }
            }
        }
    };
}

outcomes! {
    Kept "remains one instruction", "atomics left to the code generator";
    LibraryCall "became a library call", "atomics turned into library calls";
    LibraryLoop "became a loop around a library call", "atomics turned into loops around library calls";
    CastToInteger "was cast to an integer", "atomics cast to integers";
    Barriers "became monotonic, with barriers around it", "atomics surrounded with barriers";
    FullFence "is now followed by a full fence", "full fences added";
    Load "became a load", "read-modify-writes turned into loads";
    Widened "was widened to the word that contains it", "atomics widened to a word";
    PartWordLoop "became a compare-exchange of the word that contains it", "compare-exchanges widened to a word";
    Swap "became an exchange", "stores turned into exchanges";
    Cas "became a compare-exchange", "loads turned into compare-exchanges";
    CasLoop "became a compare-exchange loop", "compare-exchange loops made";
    LoadLinked "became a load-linked", "loads turned into load-linked";
    LlScLoop "became load-linked and store-conditional", "load-linked/store-conditional sequences made";
    Plain "is no longer atomic", "atomics turned into plain accesses";
    Intrinsic "became an intrinsic of the target", "atomics turned into intrinsics";
    Custom "became a target-specific sequence", "atomics expanded by the target";
}

impl Expander<'_> {
    /// Records the `outcome` of `atomic` with its `reason`. Every outcome except [`Outcome::Kept`] marks the function
    /// as changed.
    pub(super) fn report_outcome(&mut self, atomic: &Atomic, outcome: Outcome, reason: &str) {
        self.changed |= outcome != Outcome::Kept;
        let kind = if outcome == Outcome::Kept { RemarkKind::Missed } else { RemarkKind::Passed };
        if self.is_silent || !self.report.is_remark_enabled(kind) && !self.report.options.statistics {
            return;
        }
        if outcome == Outcome::Kept {
            self.is_reported_as_kept.resize(self.editor.inst_id_bound(), false);
            if std::mem::replace(&mut self.is_reported_as_kept[atomic.inst.index()], true) {
                return;
            }
        }
        let [name, description, counter] = outcome.get_texts();
        self.report.count(counter);
        self.report.remark(kind, name, &self.editor, atomic.inst, || {
            format!("{}-bit {} {description}, because {reason}", atomic.bits, format_kind(atomic.kind))
        });
    }
}

pub(super) fn format_kind(kind: AtomicKind) -> String {
    match kind {
        AtomicKind::Load => "atomic load".into(),
        AtomicKind::Store => "atomic store".into(),
        AtomicKind::Rmw(op) => format!("atomicrmw {}", op.keyword()),
        AtomicKind::CmpXchg { .. } => "cmpxchg".into(),
    }
}
