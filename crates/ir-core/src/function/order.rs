//! The linked lists of blocks and of instructions.

use cranelift_entity::EntityRef;

use super::undo::Undo;
use super::{Function, InstNode};
use crate::{Block, Inst};

const SEQUENCE_STRIDE: u32 = 64;

impl Function {
    /// Links `inst` into `block` before `next`, or at the end.
    #[inline]
    pub(super) fn link(&mut self, inst: Inst, block: Block, next: Option<Inst>) {
        self.log(Undo::Linked(inst));
        let previous = next.map_or(self.last_inst(block), |next| self.previous_inst(next));
        let low = previous.map_or(0, |previous| self.inst_nodes[previous.index()].sequence_number);
        let number = match next {
            Some(next) => low.midpoint(self.inst_nodes[next.index()].sequence_number),
            None => low.saturating_add(SEQUENCE_STRIDE),
        };
        self.inst_nodes[inst.index()] =
            InstNode { block: block.into(), previous: previous.into(), next: next.into(), sequence_number: number };
        self.link_adjacent_insts(block, previous, Some(inst));
        self.link_adjacent_insts(block, Some(inst), next);
        if next.is_none() {
            self.record_last_inst_change(previous, Some(inst));
        }
        if number == low {
            self.renumber_run(block, inst, low);
        }
    }

    /// Links `inst`, the newest instruction, at the end of `block`, without logging it.
    #[inline(always)]
    pub(super) fn link_new_last(&mut self, inst: Inst, block: Block) {
        self.record_cfg_change();
        let data = &mut self.blocks[block];
        let previous = std::mem::replace(&mut data.last, inst.into());
        let (link, low) = match previous.expand().map(|previous| &mut self.inst_nodes[previous.index()]) {
            Some(node) => (&mut node.next, node.sequence_number),
            None => (&mut data.first, 0),
        };
        *link = inst.into();
        let number = low.saturating_add(SEQUENCE_STRIDE);
        self.inst_nodes.push(InstNode { block: block.into(), previous, next: None.into(), sequence_number: number });
        if number == low {
            self.renumber_run(block, inst, low);
        }
    }

    pub(super) fn unlink(&mut self, inst: Inst) {
        let (block, previous, next) = (self.block_of(inst), self.previous_inst(inst), self.next_inst(inst));
        self.log(Undo::Unlinked(inst, block, next));
        self.link_adjacent_insts(block, previous, next);
        if next.is_none() {
            self.record_last_inst_change(Some(inst), previous);
        }
        self.inst_nodes[inst.index()] = InstNode::default();
    }

    #[inline]
    fn link_adjacent_insts(&mut self, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        *previous.map_or(&mut self.blocks[block].first, |inst| &mut self.inst_nodes[inst.index()].next) = next.into();
        *next.map_or(&mut self.blocks[block].last, |inst| &mut self.inst_nodes[inst.index()].previous) =
            previous.into();
    }

    /// Renumbers the shortest run from `first` that has enough unused sequence numbers above `low`. A longer run
    /// requires more of them per instruction, which bounds the amortized cost of repeated insertion at one point.
    #[cold]
    fn renumber_run(&mut self, block: Block, first: Inst, low: u32) {
        let (mut count, mut end) = (1u64, self.next_inst(first));
        let get_capacity = |end: Inst| u64::from(self.inst_nodes[end.index()].sequence_number - low);
        while let Some(inst) = end.filter(|&inst| get_capacity(inst) < (count + 1) * (count + 1)) {
            (count, end) = (count + 1, self.next_inst(inst));
        }
        let stride = match end {
            Some(end) => get_capacity(end) / (count + 1),
            None => (u64::from(u32::MAX - low) / (2 * count)).min(4 * count + u64::from(SEQUENCE_STRIDE)),
        };
        if stride < 2 {
            let all = self.insts(block).count() as u32;
            return self.assign_sequence_numbers(self.first_inst(block), None, 0, (u32::MAX / 2 / all).max(1));
        }
        self.assign_sequence_numbers(Some(first), end, low, stride as u32);
    }

    fn assign_sequence_numbers(&mut self, mut next: Option<Inst>, end: Option<Inst>, mut number: u32, stride: u32) {
        while let Some(inst) = next.filter(|_| next != end) {
            number += stride;
            self.inst_nodes[inst.index()].sequence_number = number;
            next = self.next_inst(inst);
        }
    }

    /// Links `block` after `previous`, or at the start.
    pub(super) fn link_block(&mut self, block: Block, previous: Option<Block>) {
        self.log(Undo::BlockLinked(block));
        let next = previous.map_or(self.entry(), |previous| self.next_block(previous));
        self.link_adjacent_blocks(previous, Some(block));
        self.link_adjacent_blocks(Some(block), next);
        self.blocks[block].is_in_layout = true;
    }

    pub(super) fn unlink_block(&mut self, block: Block) {
        let previous = self.previous_block(block);
        self.log(Undo::BlockUnlinked(block, previous));
        self.link_adjacent_blocks(previous, self.next_block(block));
        self.blocks[block].is_in_layout = false;
    }

    fn link_adjacent_blocks(&mut self, previous: Option<Block>, next: Option<Block>) {
        self.record_cfg_change();
        *previous.map_or(&mut self.first_block, |block| &mut self.blocks[block].next) = next.into();
        *next.map_or(&mut self.last_block, |block| &mut self.blocks[block].previous) = previous.into();
    }
}
