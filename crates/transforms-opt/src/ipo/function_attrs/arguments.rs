//! Infers `captures(none)` and `readonly` for pointer arguments, from the uses of the pointers that derive from them.

use ir_analysis::Query;
use ir_core::{AttrKind, AttrSlot, Attribute, Captures, CastOp, Inst, Op, Use, Value};
use smallvec::SmallVec;

use super::effects::is_self_call;

/// The most uses that are visited for one argument.
const MAX_USES: usize = 256;

pub(super) fn infer_argument_attributes(query: Query<'_>) -> SmallVec<(AttrSlot, Attribute), 8> {
    let mut attributes: SmallVec<(AttrSlot, Attribute), 8> = SmallVec::new();
    for (index, arg) in query.function.args().enumerate().filter(|&(_, arg)| query.ty(arg).is_ptr()) {
        let Some(is_written) = check_uses(query, arg.into(), index) else { continue };
        attributes.push((AttrSlot::Param(index), Attribute::Int(AttrKind::Captures, Captures::NONE.bits())));
        attributes.extend((!is_written).then_some((AttrSlot::Param(index), AttrKind::ReadOnly.into())));
    }
    attributes
}

/// Whether the function may write through `argument`, which has `argument_index`. `None` if it may be captured.
fn check_uses(query: Query<'_>, argument: Value, argument_index: usize) -> Option<bool> {
    let (module, function) = (query.module, query.function);
    let (mut pointers, mut merges) = (SmallVec::<Value, 8>::from([argument]), SmallVec::<Inst, 8>::new());
    let (mut is_written, mut budget) = (false, 0..MAX_USES);
    while let Some(pointer) = pointers.pop() {
        for Use { user, index } in function.uses(pointer) {
            budget.next()?;
            match function.op(user) {
                Op::Gep(_) | Op::Cast(CastOp::Bitcast) if query.ty(user).is_ptr() => pointers.push(user.into()),
                Op::Phi | Op::Select if merges.contains(&user) => {}
                Op::Phi | Op::Select => {
                    merges.push(user);
                    pointers.push(user.into());
                }
                op if let Some(access) = op.access() => {
                    let is_address: bool = index == usize::from(matches!(op, Op::Store(_)));
                    (is_address && !access.volatile).then_some(())?;
                    is_written |= query.may_write_memory(user);
                }
                _ => {
                    let call = function.call(user)?;
                    let position: usize = index.checked_sub(1).filter(|&position| position < call.args.len())?;
                    if is_self_call(query, &call) && position == argument_index {
                        continue;
                    }
                    let has = |kind: AttrKind| call.attribute(module, AttrSlot::Param(position), kind);
                    let is_uncaptured: bool = has(AttrKind::ByVal).is_some()
                        || has(AttrKind::Captures) == Some(Attribute::Int(AttrKind::Captures, Captures::NONE.bits()));
                    (is_uncaptured && !query.is_volatile(user)).then_some(())?;
                    is_written |= query.call_effects(&call).writes() && !query.is_read_only_argument(&call, position);
                }
            }
        }
    }
    Some(is_written)
}
