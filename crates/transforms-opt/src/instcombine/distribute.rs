//! Distributes an operation with one variable operand over the `select` or the PHI that defines that operand.

use ir_analysis::{Fold, FoldCx, Query};
use ir_core::{Block, CastOp, InsertPoint, Inst, InstFlags, Op, Type, Value};
use smallvec::SmallVec;

use super::emit::Emit;
use super::patterns::{Patterns, is_division};
use super::phi::{MAX_PHI_ENTRIES, is_forward_edge};

/// A cast, a comparison or a binary operation, as a function of its only variable operand.
struct UnaryFunction {
    op: Op,
    flags: InstFlags,
    ty: Type,
    operands: SmallVec<Value, 2>,
    variable_index: usize,
}

impl UnaryFunction {
    fn substitute(&self, argument: Value) -> SmallVec<Value, 2> {
        let mut operands: SmallVec<Value, 2> = self.operands.clone();
        operands[self.variable_index] = argument;
        operands
    }

    /// Returns an existing value for the result at `argument`. `q` may use the conditions that hold there.
    fn simplify(&self, q: Query<'_>, argument: Value) -> Option<Value> {
        let operands: SmallVec<Value, 2> = self.substitute(argument);
        q.simplify_operation(self.op, self.flags, self.ty, &operands).or_else(|| match self.op {
            Op::ICmp(predicate) if self.ty == Type::I1 && q.is_zero(operands[1]) => {
                q.evaluate_icmp(predicate, operands[0], operands[1]).map(Value::from)
            }
            _ => None,
        })
    }

    fn emit(&self, cx: &mut FoldCx<'_>, argument: Value) -> Value {
        cx.fold_or_create_inst(self.op, self.flags, self.ty, &self.substitute(argument))
    }

    fn is_speculatable(&self) -> bool {
        !matches!(self.op, Op::Binary(op) if is_division(op))
    }
}

/// f(c ? a : b) -> c ? f(a) : f(b), and f(phi(a, b)) -> phi(f(a), f(b)), if at most one `f` remains
pub(super) fn fold_into_operand(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let (variable_index, variable) = match *cx.operands(inst) {
        [variable] => (0, variable),
        [variable, constant] if constant.is_constant() => (0, variable),
        [constant, variable] if constant.is_constant() => (1, variable),
        _ => return None,
    };
    let (op, (inner, _)) = (cx.op(inst), cx.defining_op(variable)?);
    matches!(inner, Op::Select | Op::Phi | Op::Cast(CastOp::ZExt | CastOp::SExt)).then_some(())?;
    let function = UnaryFunction {
        op,
        flags: cx.flags(inst),
        ty: cx.ty(inst),
        operands: cx.operands(inst).into(),
        variable_index,
    };
    match inner {
        Op::Select => fold_into_select(cx, &function, variable),
        Op::Phi => fold_into_phi(cx, inst, &function, variable.as_inst()?),
        _ => fold_into_extended_flag(cx, &function, variable),
    }
}

/// f(zext c) -> c ? f(1) : f(0), and likewise for `sext`
fn fold_into_extended_flag(cx: &mut FoldCx<'_>, function: &UnaryFunction, extension: Value) -> Option<Fold> {
    let (q, ty) = (cx.query(), cx.ty(extension));
    let (flag, signed) = q.match_extension(extension).filter(|found| q.ty(found.0) == Type::I1)?;
    matches!(function.op, Op::Binary(_) | Op::ICmp(_)).then_some(())?;
    let if_true: Value = function.simplify(q, q.module.const_int(ty, if signed { -1 } else { 1 }))?;
    let if_false: Value = function.simplify(q, q.module.zero(ty))?;
    Fold::replace("IntoSelect", cx.select(flag, if_true, if_false))
}

fn fold_into_select(cx: &mut FoldCx<'_>, function: &UnaryFunction, select: Value) -> Option<Fold> {
    let q = cx.query();
    let [condition, a, b] = q.select(select)?;
    let has_one_use: bool = q.has_one_use(select);
    // A `select` of `i1` is a logical operation, which has its own canonical form.
    (q.ty(condition) == Type::I1 && q.ty(select) != Type::I1).then_some(())?;
    let [if_true, if_false] = match [a, b].map(|arm| function.simplify(q, arm)) {
        [Some(x), Some(y)] if has_one_use || x.is_constant() && y.is_constant() => [x, y],
        _ if !has_one_use || !function.is_speculatable() => return None,
        [Some(x), None] if x.is_constant() => [x, function.emit(cx, b)],
        [None, Some(y)] if y.is_constant() => [function.emit(cx, a), y],
        _ => return None,
    };
    Fold::replace("IntoSelect", cx.emit_select_like(select, false, [condition, if_true, if_false]))
}

fn fold_into_phi(cx: &mut FoldCx<'_>, inst: Inst, function: &UnaryFunction, phi: Inst) -> Option<Fold> {
    let (q, block) = (cx.query(), cx.block_of(phi));
    (q.has_one_use(phi.into()) && (4..=2 * MAX_PHI_ENTRIES).contains(&cx.operands(phi).len())).then_some(())?;
    (!matches!(function.op, Op::Cast(_)) || q.is_profitable_type_change(q.ty(phi), function.ty)).then_some(())?;
    let mut entries: SmallVec<(Value, Block), 8> = SmallVec::new();
    let mut remaining_index: Option<usize> = None;
    for (value, predecessor) in cx.incoming(phi) {
        let simplified: Option<Value> = function.simplify(q.at(cx.analyses(), cx.terminator(predecessor)?), value);
        if value == inst.into() || simplified.is_none() && remaining_index.replace(entries.len()).is_some() {
            return None;
        }
        entries.push((simplified.unwrap_or(value), predecessor));
    }
    if let Some(index) = remaining_index {
        // The operation only moves against forward edges, so it cannot circle a loop.
        let (value, predecessor) = entries[index];
        let branch: Inst =
            cx.terminator(predecessor).filter(|&branch| cx.op(branch) == Op::Br && cx.operands(branch).len() == 1)?;
        (function.is_speculatable() && cx.block_of(inst) == block && is_forward_edge(cx, predecessor, block))
            .then_some(())?;
        (cx.position, cx.location) = (InsertPoint::Before(branch), ir_core::Md::NULL);
        entries[index].0 = function.emit(cx, value);
    }
    (cx.position, cx.location) = (InsertPoint::Before(phi), cx.location(phi));
    Fold::replace("IntoPhi", cx.phi(function.ty, &entries))
}
