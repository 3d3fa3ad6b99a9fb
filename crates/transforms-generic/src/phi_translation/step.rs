//! The translation of an expression across one edge.
//!
//! It reads the old inputs and collects the new ones separately, so that no value is translated twice.

use ir_analysis::Dominance;
use ir_core::{BinaryOp, Block, CastOp, Editor, InsertPoint, Inst, InstFlags, Op, Type, Value, fold};
use smallvec::SmallVec;

use super::{PhiTranslation, collect_expression, is_translatable};

/// The maximum number of instructions that one step visits. It also bounds the recursion.
const MAX_VISITS: u32 = 256;

/// The maximum number of candidates in the search for an instruction with given operands.
const MAX_CANDIDATES: usize = 1024;

type Operands = SmallVec<Value, 4>;

pub(super) struct Step<'s, D> {
    old: &'s PhiTranslation,
    tree: &'s D,
    block: Block,
    from: Block,
    /// The old inputs, and the operands of those that have become interior.
    inputs: SmallVec<Inst, 8>,
    /// The candidate inputs of the result.
    leaves: SmallVec<Inst, 8>,
    flag_restrictions: SmallVec<(Inst, InstFlags), 2>,
    visits: u32,
}

/// Returns whether `value` is available immediately before the terminator of `block`, which excludes that terminator's
/// result.
pub(super) fn is_usable(editor: &Editor<'_>, tree: &impl Dominance, value: Value, block: Block) -> bool {
    value
        .as_inst()
        .is_none_or(|inst| tree.dominates(editor.block_of(inst), block) && editor.terminator(block) != Some(inst))
}

impl<'s, D: Dominance> Step<'s, D> {
    pub(super) fn new(old: &'s PhiTranslation, tree: &'s D, block: Block, from: Block) -> Self {
        let (inputs, flag_restrictions) = (SmallVec::from(&old.inputs[..]), old.flag_restrictions.clone());
        Step { old, tree, block, from, inputs, leaves: SmallVec::new(), flag_restrictions, visits: 0 }
    }

    pub(super) fn finish(mut self, editor: &Editor<'_>, address: Option<Value>) -> PhiTranslation {
        let visited = address.map(|root| collect_expression(editor, root, &self.leaves)).unwrap_or_default();
        self.flag_restrictions.retain(|(found, _)| visited.contains(found));
        let inputs = visited.into_iter().filter(|inst| self.leaves.contains(inst)).collect();
        PhiTranslation { address, inputs, flag_restrictions: self.flag_restrictions, ..*self.old }
    }

    fn leaf(&mut self, value: Value) -> Value {
        self.leaves.extend(value.as_inst());
        value
    }

    /// Returns `inner`, an operand of `outer` that replaces it.
    fn descend(&mut self, outer: Value, inner: Value) -> Value {
        if outer.as_inst().is_some_and(|outer| self.leaves.contains(&outer)) { self.leaf(inner) } else { inner }
    }

    /// Returns the flags of the original that `inst` represents.
    fn flags(&self, editor: &Editor<'_>, inst: Inst) -> InstFlags {
        let limits = self.old.flag_restrictions.iter().filter(|(found, _)| *found == inst);
        limits.fold(editor.flags(inst), |flags, &(_, allowed)| flags & allowed)
    }

    pub(super) fn translate(&mut self, editor: &Editor<'_>, value: Value) -> Option<Value> {
        let Some(inst) = value.as_inst() else { return Some(value) };
        let is_input = self.inputs.contains(&inst);
        self.visits += 1;
        if is_input && editor.block_of(inst) != self.block {
            return Some(self.leaf(value));
        } else if is_input && matches!(editor.op(inst), Op::Phi) {
            return editor.incoming_from(inst, self.from).map(|incoming| self.leaf(incoming));
        } else if self.visits > MAX_VISITS || !is_translatable(editor, inst) || matches!(editor.op(inst), Op::Phi) {
            return None;
        } else if is_input {
            self.inputs.extend(editor.operands(inst).iter().filter_map(|operand| operand.as_inst()));
        }
        let operands = editor.operands(inst).iter().map(|&operand| self.translate(editor, operand));
        let operands: Operands = operands.collect::<Option<_>>()?;
        if *operands == *editor.operands(inst) { Some(value) } else { self.existing(editor, inst, &operands) }
    }

    /// Like [`Step::translate`], but inserts missing instructions so that the result is available in the predecessor.
    pub(super) fn build(&mut self, editor: &mut Editor<'_>, value: Value) -> Option<Value> {
        let (tree, from) = (self.tree, self.from);
        if let Some(ready) = self.translate(editor, value).filter(|&ready| is_usable(editor, tree, ready, from)) {
            return Some(ready);
        }
        let inst = value.as_inst().filter(|&inst| is_translatable(editor, inst) && self.visits <= MAX_VISITS)?;
        let (op, end) = (editor.op(inst), editor.terminator(from)?);
        if matches!(op, Op::Phi) {
            return None;
        }
        let mut operands = Operands::from(editor.operands(inst));
        for operand in &mut operands {
            *operand = self.build(editor, *operand)?;
        }
        if let Some(ready) = self.existing(editor, inst, &operands) {
            return Some(ready);
        } else if matches!(op, Op::Binary(_)) && !self.old.rebuilds_adds {
            return None;
        }
        let (flags, ty, location) = (self.flags(editor, inst), editor.result_type(inst), editor.location(inst));
        let copy = editor.insert(InsertPoint::Before(end), op, flags, ty, &operands);
        editor.set_location(copy, location);
        if !editor.name(inst).is_empty() {
            let name = [editor.name(inst), b".phi.trans.insert"].concat();
            editor.set_name(copy, name);
        }
        Some(copy.into())
    }

    /// Finds an existing value that equals `original` with `operands`.
    fn existing(&mut self, editor: &Editor<'_>, original: Inst, operands: &[Value]) -> Option<Value> {
        let (op, flags, ty) = (editor.op(original), self.flags(editor, original), editor.result_type(original));
        if let (Op::Binary(_), &[left, right]) = (op, operands)
            && let Some((Op::Binary(BinaryOp::Add), &[inner, constant])) = editor.defining_op(left)
            && let Some((first, second)) = editor.module.as_int(constant).zip(editor.module.as_int(right))
        {
            let combined = [self.descend(left, inner), editor.module.const_apint(&first + &second)];
            let found = self.simplify(editor, op, InstFlags::empty(), ty, &combined);
            if let Some(found) = found.or_else(|| self.find(editor, op, InstFlags::empty(), ty, &combined)) {
                return Some(found);
            }
        }
        self.simplify(editor, op, flags, ty, operands).or_else(|| self.find(editor, op, flags, ty, operands))
    }

    fn simplify(
        &mut self,
        editor: &Editor<'_>,
        op: Op,
        flags: InstFlags,
        ty: Type,
        operands: &[Value],
    ) -> Option<Value> {
        let (module, (&first, rest)) = (editor.module, operands.split_first()?);
        if editor.ty(first) == ty && rest.iter().all(|&operand| module.is_zero(operand)) {
            return Some(first);
        } else if operands.iter().all(|operand| operand.is_constant()) {
            return fold::fold_operation(module, op, flags, ty, operands);
        }
        let (Op::Cast(outer), (Op::Cast(inner), &[source])) = (op, editor.defining_op(first)?) else { return None };
        let undoes = match (inner, outer) {
            (CastOp::ZExt | CastOp::SExt, CastOp::Trunc) | (CastOp::Bitcast, CastOp::Bitcast) => true,
            (CastOp::IntToPtr, CastOp::PtrToInt) => module.size_in_bits(ty) <= module.size_in_bits(editor.ty(first)),
            _ => false,
        };
        (undoes && editor.ty(source) == ty).then(|| self.descend(first, source))
    }

    /// Finds an instruction with `op`, `ty` and `operands` that dominates the predecessor, preferably with no flags
    /// beyond `flags`.
    fn find(&mut self, editor: &Editor<'_>, op: Op, flags: InstFlags, ty: Type, operands: &[Value]) -> Option<Value> {
        let mut lists: SmallVec<_, 2> =
            operands.iter().filter(|operand| !operand.is_constant()).map(|&operand| editor.users(operand)).collect();
        // Constants have no use lists. Otherwise every list has all matches, so the shortest may end the search.
        let mut everything = lists.is_empty().then(|| editor.insts_since(0));
        let mut flag_restrictions = None;
        for turn in 0..MAX_CANDIDATES {
            let count = lists.len();
            let Some(candidate) = everything.as_mut().map_or_else(|| lists[turn % count].next(), Iterator::next) else {
                break;
            };
            if editor.operands(candidate) == operands
                && (editor.op(candidate), editor.result_type(candidate)) == (op, ty)
                && self.tree.dominates(editor.block_of(candidate), self.from)
            {
                if flags.contains(editor.flags(candidate)) {
                    return Some(candidate.into());
                }
                flag_restrictions = Some(candidate);
            }
        }
        self.flag_restrictions.push((flag_restrictions?, flags));
        flag_restrictions.map(Value::from)
    }
}
