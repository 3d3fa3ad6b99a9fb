//! Maps each block to its funclet.
//!
//! Blocks are coloured on demand, forwards from the entry. The colours are cached with the use lists: splitting a
//! block or an edge moves no block to another funclet, so only the new blocks are coloured later.

use super::side_table::SideTable;
use super::{Editor, Function};
use crate::{Block, Inst, Op};

/// The funclet that a block executes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Funclet {
    /// No funclet: the block executes in the frame of the function.
    Parent,
    /// The funclet of this `catchpad` or `cleanuppad`.
    Pad(Inst),
    /// More than one of the above, so that no `"funclet"` bundle is valid in the block.
    Ambiguous,
    /// The block is not reachable from the entry.
    Unreachable,
}

pub(super) type FuncletColors = SideTable<Block, Option<Funclet>>;

impl Editor<'_> {
    /// Returns whether the function has a personality, without which it has no exception pads.
    pub fn has_personality(&self) -> bool {
        self.get_personality(self.module).is_some()
    }

    /// Returns the funclet of `block`, in amortized constant time. An edit that moves an existing block to another
    /// funclet must be followed by [`Function::drop_use_lists`].
    pub fn find_funclet(&mut self, block: Block) -> Funclet {
        if !self.has_personality() {
            return Funclet::Parent;
        }
        let mut colors = std::mem::take(&mut self.caches().funclet_colors);
        if matches!(colors[block], Some(Funclet::Pad(pad)) if self.is_erased(pad)) {
            colors.clear();
        }
        if colors[block].is_none() {
            self.color_blocks(&mut colors, block);
        }
        let funclet = colors[block].unwrap_or(Funclet::Unreachable);
        self.caches().funclet_colors = colors;
        funclet
    }
}

impl Function {
    /// Colours `block` and its uncoloured ancestors, and propagates their colours to all that they reach.
    fn color_blocks(&self, colors: &mut FuncletColors, block: Block) {
        let (mut ancestors, mut worklist) = (vec![block], Vec::new());
        while let Some(ancestor) = ancestors.pop() {
            match colors[ancestor] {
                Some(Funclet::Unreachable) => {}
                Some(_) => worklist.push(ancestor),
                None if Some(ancestor) == self.entry() => {
                    colors[ancestor] = Some(Funclet::Parent);
                    worklist.push(ancestor);
                }
                None => {
                    colors[ancestor] = Some(Funclet::Unreachable);
                    ancestors.extend(self.predecessors(ancestor));
                }
            }
        }
        // A block that ends in a `switch` occurs once for each of its edges.
        worklist.sort_unstable_by_key(|source| source.as_u32());
        worklist.dedup();
        while let Some(source) = worklist.pop() {
            let outgoing = self.find_catchret_parent(source).or(colors[source]);
            for successor in self.successors(source) {
                let incoming = self.find_leading_pad(successor).map(Funclet::Pad).or(outgoing);
                let merged = match colors[successor] {
                    None | Some(Funclet::Unreachable) => incoming,
                    existing if existing == incoming => existing,
                    _ => Some(Funclet::Ambiguous),
                };
                if std::mem::replace(&mut colors[successor], merged) != merged {
                    worklist.push(successor);
                }
            }
        }
    }

    /// Returns the pad that starts `block`. A `catchswitch` counts, since edges from several funclets may enter it.
    fn find_leading_pad(&self, block: Block) -> Option<Inst> {
        self.first_non_phi(block)
            .filter(|&inst| matches!(self.op(inst), Op::CatchPad | Op::CleanupPad | Op::CatchSwitch { .. }))
    }

    /// Returns the funclet that `block` returns to, if it ends in a `catchret`: the parent of its `catchswitch`.
    fn find_catchret_parent(&self, block: Block) -> Option<Funclet> {
        let catchret = self.terminator(block).filter(|&inst| self.op(inst) == Op::CatchRet)?;
        let get_token = |inst: Inst| self.operands(inst).first()?.as_inst();
        Some(get_token(get_token(get_token(catchret)?)?).map_or(Funclet::Parent, Funclet::Pad))
    }
}
