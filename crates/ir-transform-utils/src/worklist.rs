//! A stack of instructions without duplicates.

use cranelift_entity::EntitySet;
use ir_core::Inst;

/// The instructions that a pass has yet to visit. An entry may have been erased since it was pushed.
#[derive(Default)]
#[doc(alias = "InstructionWorklist")]
pub struct Worklist {
    stack: Vec<Inst>,
    members: EntitySet<Inst>,
}

impl Worklist {
    /// Adds `inst`, unless it is in the list.
    #[inline]
    pub fn push(&mut self, inst: Inst) {
        if self.members.insert(inst) {
            self.stack.push(inst);
        }
    }

    /// Removes and returns the instruction that was added last.
    #[inline]
    pub fn pop(&mut self) -> Option<Inst> {
        self.stack.pop().inspect(|&inst| _ = self.members.remove(inst))
    }
}

impl Extend<Inst> for Worklist {
    fn extend<I: IntoIterator<Item = Inst>>(&mut self, insts: I) {
        insts.into_iter().for_each(|inst| self.push(inst));
    }
}
