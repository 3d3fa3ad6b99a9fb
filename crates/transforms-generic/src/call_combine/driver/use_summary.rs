//! Classifies the users of each instruction in one scan, which is cheaper than building use lists.

use ir_core::{EntityRef, Function, Inst, Module, Op, Type};

/// The kinds of user that an instruction has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct UseKinds(u8);

const USED: u8 = 1;
/// A user, possibly through `getelementptr`s, does more than write through the value.
const READ: u8 = 2;

impl UseKinds {
    pub(super) fn is_used(self) -> bool {
        self.0 & USED != 0
    }

    /// Whether there are users, and all of them may be writes.
    pub(super) fn is_write_only(self) -> bool {
        self.0 == USED
    }
}

/// The [`UseKinds`] of the instructions that existed at the last [`UseSummary::compute`].
#[derive(Default)]
pub(super) struct UseSummary {
    kinds: Vec<u8>,
}

impl UseSummary {
    #[inline]
    pub(super) fn get(&self, inst: Inst) -> Option<UseKinds> {
        self.kinds.get(inst.index()).copied().map(UseKinds)
    }

    pub(super) fn compute(&mut self, module: &Module, function: &Function) {
        // Other operands than instructions go to a sentinel entry, which avoids an unpredictable branch.
        let sentinel_index: usize = function.inst_id_bound();
        self.kinds.clear();
        self.kinds.resize(sentinel_index + 1, 0);
        let kinds: &mut [u8] = &mut self.kinds;
        // Most users follow their operands. Missing a read only costs a fold attempt that fails.
        for inst in function.insts_since(0).rev() {
            let operands = function.operands(inst);
            let unread_index: usize = match function.op(inst) {
                Op::Store(_) => 1,
                Op::Call(_) if operands[0].as_global().is_some_and(|id| module.global(id).intrinsic().is_some()) => 1,
                Op::Gep(_) | Op::Cast(_) | Op::ICmp(_)
                    if kinds[inst.index()] & READ == 0 || function.result_type(inst) == Type::I1 =>
                {
                    0
                }
                _ => usize::MAX,
            };
            for (index, operand) in operands.iter().enumerate() {
                let kind: u8 = if index == unread_index { USED } else { USED | READ };
                kinds[operand.as_inst().map_or(sentinel_index, Inst::index)] |= kind;
            }
        }
        self.kinds.pop();
    }
}
