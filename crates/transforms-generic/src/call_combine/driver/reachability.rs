//! The blocks that can execute, in the order in which the driver visits them.

use cranelift_entity::EntitySet;
use ir_core::{Block, Editor, Inst, Op, Type};
use ir_transform_utils::find_constant_successor;

#[derive(Default)]
pub(super) struct ReachableBlocks {
    members: EntitySet<Block>,
    /// Each block follows its successors, except along back edges.
    pub(super) postorder: Vec<Block>,
    /// Each block, with whether its successors have been pushed.
    stack: Vec<(Block, bool)>,
}

impl ReachableBlocks {
    #[inline]
    pub(super) fn contains(&self, block: Block) -> bool {
        self.members.contains(block)
    }

    /// With `follows_constants`, a branch on a constant has only one successor.
    pub(super) fn compute(&mut self, editor: &Editor<'_>, follows_constants: bool) {
        self.postorder.drain(..).for_each(|block| _ = self.members.remove(block));
        self.stack.extend(editor.entry().map(|entry| (entry, false)));
        while let Some((block, is_expanded)) = self.stack.pop() {
            if is_expanded {
                self.postorder.push(block);
            } else if self.members.insert(block) {
                self.stack.push((block, true));
                let terminator: Option<Inst> = editor.terminator(block).filter(|_| follows_constants);
                match terminator.and_then(|inst| find_constant_successor(editor.module, editor, inst)) {
                    Some(target) => self.stack.push((target, false)),
                    None => {
                        let unvisited = editor.successors(block).filter(|&target| !self.members.contains(target));
                        self.stack.extend(unvisited.map(|target| (target, false)));
                    }
                }
            }
        }
    }

    /// The instructions of the other blocks that can be erased without changing the control-flow graph.
    pub(super) fn find_unreachable_insts(&self, editor: &Editor<'_>) -> Vec<Inst> {
        let is_structural = |inst: Inst| match editor.op(inst) {
            Op::Alloca(alloca) => alloca.inalloca || alloca.swifterror,
            op => op.is_terminator() || op.is_exception_pad() || editor.ty(inst) == Type::TOKEN,
        };
        let blocks = editor.blocks().filter(|&block| !self.contains(block));
        blocks.flat_map(|block| editor.insts(block)).filter(|&inst| !is_structural(inst)).collect()
    }
}
