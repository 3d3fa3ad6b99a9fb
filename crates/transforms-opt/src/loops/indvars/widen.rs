//! Replaces a narrow induction variable whose extension is used by one of the extended type.
//!
//! An extension commutes with arithmetic that has the matching wrap flag: where the two differ, the narrow result is
//! poison. So each wide value is the extension of its narrow value, and the remaining users get a truncation.

use ir_core::{BinaryOp, CastOp, Editor, InsertPoint, Inst, InstFlags, IntPredicate, Op, RemarkKind, Type, Value};
use smallvec::SmallVec;

use super::Simplifier;
use crate::loops::induction::{InductionVariable, is_known_on_entry};

/// How many arithmetic instructions may lie between a variable and an extension.
const MAX_ARITHMETIC_DEPTH: u32 = 3;

/// How one variable is widened.
#[derive(Clone, Copy)]
struct Widening {
    variable: InductionVariable,
    is_signed: bool,
    /// Whether the variable is never negative, so that both extensions of it are equal.
    is_non_negative: bool,
}

impl Widening {
    fn get_wrap_flag(&self) -> InstFlags {
        if self.is_signed { InstFlags::NSW } else { InstFlags::NUW }
    }

    /// Whether `user` extends `narrow` as the widening does.
    fn is_matching_extension(&self, editor: &Editor<'_>, user: Inst, narrow: Inst) -> bool {
        match editor.op(user) {
            Op::Cast(CastOp::SExt) => self.is_signed,
            Op::Cast(CastOp::ZExt) => {
                !self.is_signed
                    || editor.flags(user).contains(InstFlags::NNEG)
                    || self.is_non_negative && [self.variable.phi, self.variable.increment].contains(&narrow)
            }
            _ => false,
        }
    }
}

impl Simplifier<'_> {
    pub(super) fn widen_variables(&mut self, editor: &mut Editor<'_>) -> bool {
        let mut is_changed: bool = false;
        for variable in InductionVariable::find_all(editor, &self.current) {
            let Some((widening, ty)) = self.plan_widening(editor, variable) else { continue };
            let message = || format!("widened the induction variable to i{}", ty.int_bits().unwrap_or(0));
            self.report.remark(RemarkKind::Passed, "Widened", editor, variable.increment, message);
            self.report.count("variables widened");
            self.widen_variable(editor, &widening, ty);
            is_changed = true;
        }
        is_changed
    }

    fn plan_widening(&self, editor: &Editor<'_>, variable: InductionVariable) -> Option<(Widening, Type)> {
        let ty: Type = editor.ty(variable.phi);
        if ty.int_bits()? >= *editor.module.layout().native_int_widths().iter().max()? {
            return None;
        }
        let is_non_negative: bool = variable.constant_step > Some(0)
            && is_known_on_entry(
                editor,
                self.analyses,
                &self.current,
                (IntPredicate::Sge, variable.start, editor.module.zero(ty)),
            );
        let widenings = [true, false].map(|is_signed| Widening { variable, is_signed, is_non_negative });
        widenings.into_iter().find_map(|widening| {
            editor.flags(variable.increment).contains(widening.get_wrap_flag()).then_some(())?;
            Some((widening, self.find_extended_type(editor, &widening, variable.phi, MAX_ARITHMETIC_DEPTH)?))
        })
    }

    /// The widest native type to which `narrow`, or arithmetic on it, is extended in the loop.
    fn find_extended_type(&self, editor: &Editor<'_>, widening: &Widening, narrow: Inst, depth: u32) -> Option<Type> {
        let native_widths: &[u32] = editor.module.layout().native_int_widths();
        let users = editor.users(narrow).filter(|&user| self.current.contains(editor.block_of(user)));
        let types = users.filter_map(|user| {
            if widening.is_matching_extension(editor, user, narrow) {
                Some(editor.ty(user)).filter(|ty| ty.int_bits().is_some_and(|bits| native_widths.contains(&bits)))
            } else if depth > 0 && self.is_extensible_arithmetic(editor, widening, user, narrow) {
                self.find_extended_type(editor, widening, user, depth - 1)
            } else {
                None
            }
        });
        types.max_by_key(|ty| ty.int_bits())
    }

    /// Whether `user` combines `narrow` with an invariant value, and commutes with the extension.
    fn is_extensible_arithmetic(&self, editor: &Editor<'_>, widening: &Widening, user: Inst, narrow: Inst) -> bool {
        let (Op::Binary(op), &[left, right]) = (editor.op(user), editor.operands(user)) else { return false };
        let flag: InstFlags = match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul => widening.get_wrap_flag(),
            BinaryOp::Shl if right.is_constant() => widening.get_wrap_flag(),
            BinaryOp::Or => InstFlags::DISJOINT,
            _ => return false,
        };
        editor.flags(user).contains(flag)
            && self.current.contains(editor.block_of(user))
            && self.current.is_invariant(editor, if left == narrow.into() { right } else { left })
    }

    fn extend_invariant(&self, editor: &mut Editor<'_>, widening: &Widening, value: Value, ty: Type) -> Value {
        let position = InsertPoint::Before(self.current.get_entry_branch(editor));
        editor.builder(position).resize(value, ty, widening.is_signed)
    }

    fn widen_variable(&mut self, editor: &mut Editor<'_>, widening: &Widening, ty: Type) {
        let InductionVariable { phi, increment, .. } = widening.variable;
        let start: Value = self.extend_invariant(editor, widening, self.current.get_phi_inputs(editor, phi)[0], ty);
        let wide_phi: Inst = editor.builder_before(phi).phi(ty, &[(start, self.current.preheader)]);
        // Each narrow instruction, with its wide form and its distance from the PHI.
        let mut widened: SmallVec<(Inst, Inst, u32), 8> = SmallVec::new();
        widened.push((phi, wide_phi, 0));
        let mut next: usize = 0;
        while let Some(&(narrow, wide, depth)) = widened.get(next) {
            next += 1;
            for user in editor.users(narrow).collect::<SmallVec<Inst, 8>>() {
                if widening.is_matching_extension(editor, user, narrow) && editor.ty(user) == ty {
                    editor.replace_and_erase(user, wide.into());
                } else if let Some((_, predicate, limit)) = self.match_comparison(editor, user, narrow) {
                    // A sign extension preserves both orders, and a zero extension only the unsigned one.
                    if widening.is_signed || !predicate.is_signed() {
                        let limit: Value = self.extend_invariant(editor, widening, limit, ty);
                        editor.set_op(user, Op::ICmp(predicate));
                        editor.set_flags(user, InstFlags::empty());
                        editor.set_operands(user, &[wide.into(), limit]);
                    }
                } else if user == increment
                    || depth < MAX_ARITHMETIC_DEPTH
                        && self.is_extensible_arithmetic(editor, widening, user, narrow)
                        && self.find_extended_type(editor, widening, user, MAX_ARITHMETIC_DEPTH - depth - 1) == Some(ty)
                {
                    let operands: [Value; 2] = [0, 1].map(|index| match editor.operand(user, index) {
                        operand if operand == narrow.into() => wide.into(),
                        operand => self.extend_invariant(editor, widening, operand, ty),
                    });
                    let (op, flags) =
                        (editor.op(user), editor.flags(user) & (widening.get_wrap_flag() | InstFlags::DISJOINT));
                    let wide_user: Inst = editor.builder_before(user).create_inst(op, flags, ty, &operands);
                    if user == increment {
                        editor.add_incoming(wide_phi, wide_user.into(), self.current.latch);
                    }
                    widened.push((user, wide_user, depth + 1));
                }
            }
        }
        for (narrow, wide, _) in widened {
            let position: InsertPoint = match editor.first_non_phi(self.current.header).filter(|_| narrow == phi) {
                Some(first) => InsertPoint::BeforeDebugRecords(first),
                None => InsertPoint::Before(narrow),
            };
            let (op, narrow_type) = (Op::Cast(CastOp::Trunc), editor.ty(narrow));
            let truncation: Inst = editor.insert(position, op, widening.get_wrap_flag(), narrow_type, &[wide.into()]);
            editor.take_name(wide.into(), narrow);
            editor.replace_and_erase(narrow, truncation.into());
            self.dead_candidates.push(truncation);
        }
    }
}
