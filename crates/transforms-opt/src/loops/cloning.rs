//! Cloning the blocks of one iteration of a loop.

use ir_analysis::Query;
use ir_core::{
    AttrKind, AttrSlot, Block, Editor, Inst, Intrinsic, Md, MdKind, MetadataOperand, NodeBuf, Op, Type, Value,
};
use ir_transform_utils::{ValueMapper, clone_blocks};
use smallvec::SmallVec;

/// The size of a clone of `inst`, or `None` if it must not be cloned or its result cannot be the input of a PHI.
pub(super) fn get_clone_cost(editor: &Editor<'_>, inst: Inst) -> Option<u32> {
    let (module, ty) = (editor.module, editor.result_type(inst));
    match (editor.op(inst), editor.operands(inst)) {
        _ if ty == Type::TOKEN || ty.is_target() => None,
        (Op::Phi | Op::Freeze | Op::ExtractValue, _) | (Op::Br, [_]) => Some(0),
        (Op::Gep(_), [_, indices @ ..]) => Some(indices.iter().any(|index| !index.is_constant()).into()),
        (Op::Br, _) => Some(1),
        (Op::Switch, operands) => Some(operands.len() as u32 / 2),
        (Op::Call(_), _) => {
            let call = editor.call(inst)?;
            let has = |kind: AttrKind| call.has_attribute(module, AttrSlot::Function, kind);
            match call.intrinsic(module) {
                _ if has(AttrKind::Convergent) || has(AttrKind::NoDuplicate) || has(AttrKind::ReturnsTwice) => None,
                Some(Intrinsic::ASSUME | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL) => Some(0),
                Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END) => Some(0),
                Some(_) => Some(1),
                None => Some(2 + call.args.len() as u32),
            }
        }
        (Op::Alloca(_), _) => None,
        (op, _) => (!op.is_terminator() && !op.is_exception_pad()).then_some(1),
    }
}

/// The alias scope that `inst` declares, if it is a call of `llvm.experimental.noalias.scope.decl`.
pub(super) fn find_declared_scope(editor: &Editor<'_>, inst: Inst) -> Option<Md> {
    let arguments = Query::of(editor).match_intrinsic(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL, inst.into())?;
    let MetadataOperand::Md(list) = editor.get_metadata_operand(arguments.first()?.as_wrapped()?) else { return None };
    editor.module.md_operands(list).first().copied()
}

/// Clones one iteration after another. [`IterationCloner::get_clone`] answers for the latest.
pub(super) struct IterationCloner<'m> {
    mapper: ValueMapper<'m>,
}

impl<'m> IterationCloner<'m> {
    pub(super) fn new(editor: &Editor<'m>) -> IterationCloner<'m> {
        IterationCloner { mapper: ValueMapper::new(editor.module) }
    }

    /// Clones and simplifies `blocks`, which are in reverse postorder, and places them after `previous`. The PHIs of
    /// the first block become `phi_values`. If `renames_scopes`, the alias scopes that the blocks declare are fresh.
    pub(super) fn clone_iteration(
        &mut self,
        editor: &mut Editor<'_>,
        blocks: &[Block],
        phi_values: &[Value],
        previous: Block,
        renames_scopes: bool,
    ) -> Vec<Block> {
        self.mapper.start_clone();
        editor.phis(blocks[0]).zip(phi_values).for_each(|(phi, &value)| self.mapper.insert(phi, value));
        let originals: SmallVec<Inst, 32> =
            blocks.iter().flat_map(|&block| editor.insts(block)).skip(phi_values.len()).collect();
        self.map_scopes(editor, &originals, renames_scopes);
        let clones: Vec<Block> = clone_blocks(&mut self.mapper, None, editor, blocks, Some(previous));
        for original in originals {
            let clone: Inst = self.get_clone(original.into()).as_inst().expect("the instruction was cloned");
            let query: Query<'_> = Query::of(editor);
            if let Some(value) = query.simplify(clone).filter(|_| query.would_be_trivially_dead(clone)) {
                editor.replace_and_erase(clone, value);
                self.mapper.insert(original, value);
            }
        }
        clones
    }

    /// The value or block of the latest iteration that corresponds to `original`.
    pub(super) fn get_clone(&self, original: Value) -> Value {
        self.mapper.get_local(original).unwrap_or(original)
    }

    /// A scope that is declared elsewhere is shared: a copy would have no declaration, and so hold across all loops.
    fn map_scopes(&mut self, editor: &Editor<'_>, insts: &[Inst], renames_scopes: bool) {
        let module = editor.module;
        for attachment in insts.iter().flat_map(|&inst| editor.attachments(inst)) {
            if matches!(attachment.kind, MdKind::ALIAS_SCOPE | MdKind::NOALIAS) {
                module.md_operands(attachment.node).iter().for_each(|&scope| self.mapper.insert_metadata(scope, scope));
            }
        }
        for scope in insts.iter().filter_map(|&inst| find_declared_scope(editor, inst)) {
            let mut clone: Md = scope;
            if renames_scopes && let Some(&domain) = module.md_operands(scope).get(1) {
                clone = module.reserve_node();
                module.define_node(clone, NodeBuf::tuple(&[clone, domain]).set_distinct(true));
            }
            self.mapper.insert_metadata(scope, clone);
        }
    }
}
