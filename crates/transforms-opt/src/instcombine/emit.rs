//! Shorthands for the instructions that folds create.

use ir_analysis::FoldCx;
use ir_core::{ApInt, BinaryOp, CastOp, Editor, EntityRef, Inst, InstFlags, IntPredicate, Md, MdKind, Op, Type, Value};
use smallvec::SmallVec;

pub(super) const NO_FLAGS: InstFlags = InstFlags::empty();
pub(super) const NUW: InstFlags = InstFlags::NUW;
pub(super) const NSW: InstFlags = InstFlags::NSW;
pub(super) const NO_WRAP: InstFlags = NUW.union(NSW);
pub(super) const EXACT: InstFlags = InstFlags::EXACT;

/// Returns `flags` if `condition` is true, and otherwise no flag.
pub(super) fn select_flags(condition: bool, flags: InstFlags) -> InstFlags {
    if condition { flags } else { NO_FLAGS }
}

/// Extends [`FoldCx`]. Each method may return an existing value or a constant.
pub(super) trait Emit {
    /// Returns `value` as a constant of the integer or vector type `ty`.
    fn create_int(&self, ty: Type, value: ApInt) -> Value;
    /// Returns `value` as a constant of `ty`, which is `i1` or a vector of it.
    fn create_bool(&self, ty: Type, value: bool) -> Value;
    fn emit_binary_int(&mut self, op: BinaryOp, flags: InstFlags, left: Value, right: ApInt) -> Value;
    fn emit_shift(&mut self, op: BinaryOp, flags: InstFlags, left: Value, amount: u32) -> Value;
    fn emit_icmp_int(&mut self, predicate: IntPredicate, left: Value, right: ApInt) -> Value;
    fn emit_cast(&mut self, op: CastOp, flags: InstFlags, value: Value, ty: Type) -> Value;
    fn emit_neg(&mut self, flags: InstFlags, value: Value) -> Value;
    /// Creates a `select` with the branch weights of `original`, which are swapped if `is_swapped`.
    fn emit_select_like(&mut self, original: Value, is_swapped: bool, operands: [Value; 3]) -> Value;
}

impl Emit for FoldCx<'_> {
    fn create_int(&self, ty: Type, value: ApInt) -> Value {
        self.module.splat(ty, self.module.const_apint(value))
    }

    fn create_bool(&self, ty: Type, value: bool) -> Value {
        self.module.splat(ty, value.into())
    }

    fn emit_binary_int(&mut self, op: BinaryOp, flags: InstFlags, left: Value, right: ApInt) -> Value {
        let right: Value = self.create_int(self.ty(left), right);
        self.binary_with(op, flags, left, right)
    }

    fn emit_shift(&mut self, op: BinaryOp, flags: InstFlags, left: Value, amount: u32) -> Value {
        let bits: u32 = self.query().width(left);
        self.emit_binary_int(op, flags, left, ApInt::new(bits, amount.into()))
    }

    fn emit_icmp_int(&mut self, predicate: IntPredicate, left: Value, right: ApInt) -> Value {
        let right: Value = self.create_int(self.ty(left), right);
        self.icmp(predicate, left, right)
    }

    fn emit_cast(&mut self, op: CastOp, flags: InstFlags, value: Value, ty: Type) -> Value {
        self.fold_or_create_inst(Op::Cast(op), flags, ty, &[value])
    }

    fn emit_neg(&mut self, flags: InstFlags, value: Value) -> Value {
        let zero: Value = self.module.zero(self.ty(value));
        self.binary_with(BinaryOp::Sub, flags, zero, value)
    }

    fn emit_select_like(&mut self, original: Value, is_swapped: bool, operands: [Value; 3]) -> Value {
        let first_new_index: usize = self.inst_id_bound();
        let select: Value = self.select(operands[0], operands[1], operands[2]);
        if let Some((original, new)) = original.as_inst().zip(select.as_inst())
            && new.index() >= first_new_index
        {
            self.copy_attachments(original, new, &[MdKind::PROF, MdKind::UNPREDICTABLE]);
            if is_swapped {
                swap_branch_weights(self, new);
            }
        }
        select
    }
}

/// Swaps the two weights of the `br` or `select` `inst`, if it has any.
pub(super) fn swap_branch_weights(editor: &mut Editor<'_>, inst: Inst) {
    let Some(profile) = editor.attachment(inst, MdKind::PROF) else { return };
    let mut entries: SmallVec<Md, 4> = editor.module.md_operands(profile).into();
    if let [_, .., if_true, if_false] = &mut entries[..] {
        std::mem::swap(if_true, if_false);
        let swapped: Md = editor.module.md_tuple(&entries);
        editor.set_attachment(inst, MdKind::PROF, swapped);
    }
}
