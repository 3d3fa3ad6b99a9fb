//! Sinks an instruction into the exit block that dominates all its uses.
//!
//! Its definition dominates that block, so its operands still have the values of its last execution there.

use ir_analysis::Query;
use ir_core::{Block, Editor, InsertPoint, Inst, Use};
use smallvec::SmallVec;

use super::CodeMotion;
use super::hoist::{drop_location, is_movable};
use crate::loops::canonical_form::get_use_block;

/// Nothing is sunk out of a loop with more exit blocks.
const MAX_EXITS: usize = 16;

impl CodeMotion<'_> {
    /// Returns whether the function changed.
    pub(super) fn sink_to_exits(&mut self, editor: &mut Editor<'_>) -> bool {
        if self.exits.len() > MAX_EXITS {
            return false;
        }
        let mut is_changed: bool = false;
        for &exit in self.exits.iter().filter(|&&exit| self.cfg.predecessors(exit).len() == 1) {
            for phi in editor.phis(exit).collect::<SmallVec<Inst, 8>>() {
                let input = editor.operand(phi, 0);
                editor.replace_and_erase(phi, input);
                is_changed = true;
            }
        }
        for &block in self.blocks.iter().rev().filter(|&&block| self.current.contains_directly(block)) {
            let mut previous: Option<Inst> = editor.last_inst(block);
            while let Some(inst) = previous {
                previous = editor.previous_inst(inst);
                let Some(position) = self.find_sink_position(editor, inst) else { continue };
                // The debug records in the loop keep naming the original, and are salvaged when it is erased.
                let copy: Inst = editor.insert_copy(position, inst);
                for used in editor.uses(inst).collect::<SmallVec<Use, 4>>() {
                    editor.set_operand(used.user, used.index, copy);
                }
                editor.take_name(copy.into(), inst);
                drop_location(editor, copy);
                editor.erase(inst);
                self.report.count("instructions sunk");
                is_changed = true;
            }
        }
        is_changed
    }

    fn find_sink_position(&self, editor: &Editor<'_>, inst: Inst) -> Option<InsertPoint> {
        let mut use_blocks = editor.uses(inst).map(|used| get_use_block(editor, used));
        let first: Block = use_blocks.next().filter(|&block| !self.current.contains(block))?;
        let exit: Block = *self.exits.iter().find(|&&exit| self.dominators.dominates(exit, first))?;
        let is_sinkable: bool = use_blocks.all(|block| self.dominators.dominates(exit, block))
            && is_movable(editor, inst)
            && !Query::of(editor).may_read_memory(inst);
        self.find_exit_position(editor, exit).filter(|_| is_sinkable)
    }
}
