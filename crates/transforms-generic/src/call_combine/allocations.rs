//! Removal of unread allocations and redundant frees.

use ir_analysis::{AllocationValidity, Candidate, Fold, FoldCx, LibFunc, Precision, Query};
use ir_core::{
    AllocKind, AttrKind, Call, CallSite, CastOp, Inst, IntPredicate, Intrinsic, Op, OperandBundles, TailCallKind, Type,
    Use, Value,
};

use super::memory::classify_memory_intrinsic;

/// The maximum number of uses of an object that is analysed from the worklist, where each erased use requeues it. An
/// object with more uses is deferred to the next iteration.
const MAX_WORKLIST_USES: usize = 32;

/// Folds `call` if it frees or reallocates.
pub(super) fn fold(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, module) = (cx.query(), cx.module);
    let allocation = q.allocation(call.inst).filter(|_| matches!(cx.op(call.inst), Op::Call(_)))?;
    let pointer = allocation.released?;
    if allocation.kind.contains(AllocKind::REALLOC) {
        return module.is_zero(pointer).then(|| fold_realloc_of_null(cx, call))?;
    } else if !allocation.kind.contains(AllocKind::FREE) || call.ty != Type::VOID {
        return None;
    } else if module.is_zero(pointer) {
        return Fold::erase("FreeOfNull");
    } else if module.is_undef_or_poison(pointer) {
        return Fold::undefined("FreeOfUndef");
    }
    // A sized deallocator would receive the wrong size.
    let reallocation = pointer.as_inst().filter(|&inst| call.args.len() == 1 && matches!(cx.op(inst), Op::Call(_)))?;
    let old = q
        .allocation(reallocation)
        .filter(|inner| inner.kind.contains(AllocKind::REALLOC) && inner.family == allocation.family)
        // A reallocation that fails leaves the old object allocated.
        .filter(|inner| q.check_allocation(reallocation, inner) == AllocationValidity::Valid)?
        .released?;
    let is_restricted =
        [AttrKind::NonNull, AttrKind::Align, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull]
            .into_iter()
            .any(|kind| cx.get_declared_attributes(0).has(kind));
    if is_restricted || !q.has_one_use(pointer) || cx.ty(old) != cx.ty(pointer) {
        return None;
    }
    cx.set_argument(0, old);
    cx.erase_and_requeue_operands(reallocation);
    Fold::changed("FreeOfRealloc")
}

/// realloc(null, n) -> malloc(n)
fn fold_realloc_of_null(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let call_view = cx.call(call.inst)?;
    let &[_, size] = call_view.args else { return None };
    let is_realloc = call_view.direct_callee(cx.module)?.name() == b"realloc" && cx.query().may_be_builtin(&call_view);
    (is_realloc && call.ty == Type::PTR).then_some(())?;
    Fold::replace("ReallocOfNull", super::library::emit_library_call(cx, LibFunc::Malloc, Precision::Plain, &[size])?)
}

/// How an instruction uses a pointer into an allocation.
enum UseKind {
    /// It derives another pointer into the object.
    DerivedPointer,
    /// It writes the object, frees it or marks its lifetime, and is erased with it.
    Erasable,
    /// It is replaced by this value when the object is removed.
    Replaceable(Value),
}

/// Erases the allocation or `alloca` `object` and its users, if it is only written, compared with null and freed.
/// `is_full_iteration` lifts the limit on the number of uses.
pub(super) fn remove_unread_allocation(cx: &mut FoldCx<'_>, object: Inst, is_full_iteration: bool) -> Option<Fold> {
    let (q, op) = (cx.query(), cx.op(object));
    let (family, may_fail) = match op {
        Op::Alloca(alloca) if alloca.inalloca || alloca.swifterror => return None,
        Op::Alloca(_) => (None, q.is_null_valid(cx.ty(object))),
        Op::Call(CallSite { tail: Some(TailCallKind::MustTail), .. }) | Op::CallBr(..) => return None,
        _ => {
            let allocation = q.allocation(object).filter(|allocation| allocation.kind.contains(AllocKind::ALLOC))?;
            match q.check_allocation(object, &allocation) {
                AllocationValidity::Invalid => return None,
                validity => (allocation.family, validity == AllocationValidity::Unknown),
            }
        }
    };
    let (mut pointers, mut dead_users) = (vec![object], Vec::new());
    while let Some(pointer) = pointers.pop() {
        for used in cx.uses(pointer) {
            let kind = classify_use(q, used, family, may_fail)
                .filter(|_| is_full_iteration || dead_users.len() < MAX_WORKLIST_USES)?;
            pointers.extend(matches!(kind, UseKind::DerivedPointer).then_some(used.user));
            dead_users.push((used.user, kind));
        }
    }
    if matches!(op, Op::Alloca(_)) {
        // An `alloca` that no call uses is outside the scope of this pass.
        dead_users.iter().find(|&&(user, _)| cx.call(user).is_some())?;
        let is_write = |&user: &Inst| {
            matches!(cx.op(user), Op::Store(_))
                || q.match_intrinsic_call(user.into())
                    .is_some_and(|(intrinsic, _)| classify_memory_intrinsic(intrinsic).is_some())
        };
        let writes: Vec<Inst> = dead_users.iter().map(|&(user, _)| user).filter(is_write).collect();
        ir_transform_utils::convert_declares_to_values(cx, object, &writes);
    }
    for (user, kind) in dead_users.into_iter().rev() {
        match kind {
            _ if cx.is_erased(user) => {}
            UseKind::Replaceable(value) => cx.replace_and_erase(user, value),
            UseKind::DerivedPointer | UseKind::Erasable => cx.erase_and_requeue_operands(user),
        }
    }
    if let Some(invoke @ Call { targets: &[normal, unwind], .. }) = cx.call(object) {
        let mut bundles = OperandBundles::default();
        for (tag, operands) in invoke.bundles().filter(|&(tag, _)| cx.module.bytes(tag) == b"funclet") {
            bundles.push(tag, operands);
        }
        let callee = cx.declare_intrinsic(Intrinsic::DONOTHING, &[]);
        let site = CallSite::new(cx.module.global(callee).value_type);
        cx.create_call(Op::Invoke(site), callee.into(), &[], bundles, &[normal, unwind]);
    }
    Fold::erase("UnreadAllocation")
}

fn classify_use(q: Query<'_>, used: Use, family: Option<&[u8]>, may_fail: bool) -> Option<UseKind> {
    let (user, operands) = (used.user, q.function.operands(used.user));
    match q.function.op(user) {
        Op::Gep(_) | Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) => {
            q.ty(user).is_ptr().then_some(UseKind::DerivedPointer)
        }
        Op::Store(access) => (used.index == 1 && !access.volatile).then_some(UseKind::Erasable),
        Op::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne))
            if !may_fail && q.is_zero(operands[1 - used.index]) =>
        {
            Some(UseKind::Replaceable((predicate == IntPredicate::Ne).into()))
        }
        Op::Call(site) if site.tail != Some(TailCallKind::MustTail) => match q.match_intrinsic_call(user.into()) {
            Some((intrinsic, args)) if classify_memory_intrinsic(intrinsic) == Some(false) => {
                (used.index == 1 && args[3] == Value::FALSE).then_some(UseKind::Erasable)
            }
            Some((Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END, _)) => Some(UseKind::Erasable),
            Some((Intrinsic::LAUNDER_INVARIANT_GROUP | Intrinsic::STRIP_INVARIANT_GROUP, _)) => {
                Some(UseKind::DerivedPointer)
            }
            Some((Intrinsic::OBJECTSIZE, args)) => {
                let unknown = || q.module.const_int(q.ty(user), if args[1] == Value::TRUE { 0 } else { -1 });
                Some(UseKind::Replaceable(q.simplify(user).unwrap_or_else(unknown)))
            }
            Some(_) => None,
            None => {
                let release = q.allocation(user).filter(|release| family.is_some() && release.family == family)?;
                match q.ty(user) {
                    _ if release.released != Some(operands[used.index]) => None,
                    Type::VOID => release.kind.contains(AllocKind::FREE).then_some(UseKind::Erasable),
                    _ => (release.kind.contains(AllocKind::REALLOC)
                        && q.check_allocation(user, &release) == AllocationValidity::Valid)
                        .then_some(UseKind::DerivedPointer),
                }
            }
        },
        _ => None,
    }
}
