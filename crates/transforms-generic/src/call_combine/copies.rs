//! Elimination of local copies of constant memory.

use ir_analysis::{Candidate, Fold, FoldCx, Query};
use ir_core::{AttrKind, AttrSlot, Attribute, Captures, Constant, Inst, Intrinsic, Op, Use, Value};

/// The maximum number of uses of a copy that is analysed.
const MAX_USES: usize = 256;
/// An initializer with more operands is assumed to contain poison. An array of numbers is one operand.
const MAX_INITIALIZER_OPERANDS: usize = 1024;

/// Returns whether `pointer` points into a constant global.
pub(super) fn points_to_constant(q: Query<'_>, pointer: Value) -> bool {
    let variable = q.underlying_object(pointer).as_global().and_then(|id| q.module.global(id).as_variable());
    variable.is_some_and(|variable| variable.is_constant)
}

/// Replaces an `alloca` by the constant global that the transfer `call` copies into it, if it is otherwise only read.
pub(super) fn fold_copy_of_constant(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, &[copy, source]) = (cx.query(), call.args.first_chunk()?);
    let (Op::Alloca(alloca), _) = cx.defining_op(copy)? else { return None };
    let can_replace = source.is_constant()
        && cx.ty(source) == cx.ty(copy)
        && points_to_constant(q, source)
        && q.dereferenceable_bytes(source) >= q.object_size(copy, true)?
        && q.known_alignment(source) >= alloca.align;
    if !can_replace || alloca.inalloca {
        return None;
    }
    let (mut pointers, mut markers, mut readers, mut uses) = (vec![copy], Vec::new(), Vec::new(), 0..MAX_USES);
    while let Some(pointer) = pointers.pop() {
        for used in cx.uses(pointer).filter(|used| used.user != call.inst) {
            uses.next()?;
            match (cx.op(used.user), q.match_intrinsic_call(used.user.into())) {
                (Op::Gep(_), _) => pointers.push(used.user.into()),
                (_, Some((Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END, _))) => markers.push(used.user),
                _ => readers.push(is_read_only_use(q, used).then_some(used.user)?),
            }
        }
    }
    // A byte that the transfer has not written is `undef`, which must not become poison.
    if may_contain_poison(q, source) && !initializes_all_reads(q, call, &markers, &readers) {
        return None;
    }
    markers.into_iter().for_each(|marker| cx.erase(marker));
    cx.replace_all_uses_with(copy, source);
    Fold::erase("ReadInPlace")
}

/// Returns whether the transfer `call` fills its whole destination after each `llvm.lifetime.start` among `markers`,
/// and before each of `readers`.
fn initializes_all_reads(q: Query<'_>, call: &Candidate, markers: &[Inst], readers: &[Inst]) -> bool {
    let dominates = |first: Inst, second| q.is_available_at(first.into(), second);
    let mut starts =
        markers.iter().filter(|&&marker| q.match_intrinsic(Intrinsic::LIFETIME_START, marker.into()).is_some());
    q.uint(call.args[2]) >= q.object_size(call.args[0], true)
        && starts.all(|&start| dominates(start, call.inst))
        && readers.iter().all(|&reader| dominates(call.inst, reader))
}

/// Returns whether the constant global that `pointer` points into may have a poison byte.
fn may_contain_poison(q: Query<'_>, pointer: Value) -> bool {
    let initializer = q.underlying_object(pointer).as_global().and_then(|id| q.definitive_initializer(id));
    let Some(initializer) = initializer else { return true };
    let (mut worklist, mut operand_count) = (vec![initializer], 0);
    while let Some(constant) = worklist.pop() {
        match q.module.constant(constant) {
            Some(Constant::Aggregate(elements)) if operand_count + elements.len() <= MAX_INITIALIZER_OPERANDS => {
                operand_count += elements.len();
                worklist.extend(elements);
            }
            Some(Constant::Splat(lane)) => worklist.push(lane),
            Some(Constant::Poison | Constant::Expr(_) | Constant::Aggregate(_)) => return true,
            _ => {}
        }
    }
    false
}

/// Returns whether `used` only reads through the pointer, and does not capture it.
fn is_read_only_use(q: Query<'_>, used: Use) -> bool {
    let Some(call) = q.function.call(used.user) else {
        return matches!(q.function.op(used.user), Op::Load(access) if !access.volatile && !access.is_atomic());
    };
    let Some(index) = used.index.checked_sub(1).filter(|&index| index < call.args.len()) else { return false };
    let attribute = |kind| call.attribute(q.module, AttrSlot::Param(index), kind);
    let is_read = q.is_read_only_argument(&call, index) || !q.call_effects(&call).writes();
    let is_not_captured =
        attribute(AttrKind::Captures) == Some(Attribute::Int(AttrKind::Captures, Captures::NONE.bits()));
    is_read
        && (attribute(AttrKind::ByVal).is_some()
            || is_not_captured && !q.is_volatile(used.user) && attribute(AttrKind::Writable).is_none())
}
