//! Counts the changes of a function's control-flow graph, so that a cached analysis detects that it is stale.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Function;
use crate::{Block, Inst};

/// Identifies one state of the control-flow graph of one [`Function`]. Equal versions imply equal graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CfgVersion {
    body_id: u64,
    change_count: u64,
}

impl CfgVersion {
    /// Returns whether both versions belong to the same body, with the same numbering of blocks and instructions.
    pub fn is_same_body(self, other: CfgVersion) -> bool {
        self.body_id == other.body_id
    }
}

/// The current version of a body. A clone can diverge from its original, so it gets a new `body_id`.
pub(super) struct CfgCounter(CfgVersion);

impl Default for CfgCounter {
    fn default() -> CfgCounter {
        static NEXT_BODY_ID: AtomicU64 = AtomicU64::new(0);
        CfgCounter(CfgVersion { body_id: NEXT_BODY_ID.fetch_add(1, Ordering::Relaxed), change_count: 0 })
    }
}

impl Clone for CfgCounter {
    fn clone(&self) -> CfgCounter {
        CfgCounter::default()
    }
}

impl Function {
    /// Returns the current version of the control-flow graph. Every edit of the block list or of an edge changes it.
    #[inline]
    pub fn cfg_version(&self) -> CfgVersion {
        self.cfg_counter.0
    }

    #[inline(always)]
    pub(super) fn record_cfg_change(&mut self) {
        self.cfg_counter.0.change_count += 1;
    }

    /// Records that the last instruction of a block was `old` and is `new`. Replacing an `invoke` by another with the
    /// same successors is no change; otherwise folding many of them would recompute the dominators for each.
    pub(super) fn record_last_inst_change(&mut self, old: Option<Inst>, new: Option<Inst>) {
        if !self.iter_targets(old).eq(self.iter_targets(new)) {
            self.record_cfg_change();
        }
    }

    /// Returns the successors of `inst`, if it is a terminator.
    #[inline]
    pub(super) fn iter_targets(&self, inst: Option<Inst>) -> impl DoubleEndedIterator<Item = Block> + Clone {
        let terminator = inst.filter(|&inst| self.op(inst).is_terminator());
        let operands = terminator.map_or(&[][..], |inst| &self.operands(inst)[self.get_first_target_index(inst)..]);
        operands.iter().filter_map(|operand| operand.as_block())
    }
}
