//! Merges the blocks that only return, so that the branches to them can become `select`s.

use ir_core::{Block, Inst, Md, Op, Value};
use smallvec::SmallVec;

use crate::control_flow::simplifier::Simplifier;

impl Simplifier<'_, '_> {
    pub(super) fn merge_returns(&mut self) {
        let editor = &mut *self.editor;
        let is_return = |&inst: &Inst| matches!(editor.op(inst), Op::Ret);
        let returns: SmallVec<Inst, 4> =
            editor.blocks().skip(1).filter_map(|block| editor.first_non_phi(block).filter(is_return)).collect();
        let [first, .., last] = returns[..] else { return };
        let get_entry = |&inst: &Inst| Some((*editor.operands(inst).first()?, editor.block_of(inst)));
        let entries: Vec<(Value, Block)> = returns.iter().filter_map(get_entry).collect();
        if entries.iter().any(|&(value, _)| editor.ty(value) == ir_core::Type::TOKEN) {
            return;
        }
        let location: Md = editor.location(first);
        let has_common_location: bool = returns.iter().all(|&inst| editor.location(inst) == location);
        let (previous, name) =
            (editor.block_of(last), if editor.name(editor.block_of(last)).is_empty() { "" } else { "return" });
        let common: Block = editor.insert_block_after(previous, name);
        let mut builder = editor.builder_at_end(common);
        let result: Option<Value> = entries.first().map(|&(value, _)| builder.phi(builder.ty(value), &entries).into());
        builder.location = if has_common_location { location } else { Md::NULL };
        builder.ret(result);
        for inst in returns {
            editor.builder_before(inst).jump(common);
            editor.erase(inst);
        }
        self.is_changed = true;
        self.report.count("returns merged");
    }
}
