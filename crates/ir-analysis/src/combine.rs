//! The context and the result of a fold, and the trait through which a target adds folds.
//!
//! A fold inspects one instruction, and returns a [`Fold`] or `None`. The driver performs the replacement, and rolls
//! back the edits of a fold that returns `None`.

use std::ops::{Deref, DerefMut};

use ir_core::{
    Align, Alloca, AttrKind, AttrList, AttrSlot, Attribute, Attributes, Builder, Call, CallSite, Editor, GlobalId,
    InsertPoint, Inst, InstFlags, Intrinsic, Linkage, Op, OperandBundles, TailCallKind, Type, Value, attribute_mask,
};
use smallvec::SmallVec;

use crate::{ALL_LANES, FunctionAnalyses, Lanes, Query};

/// The folds of one target's intrinsics.
pub trait TargetCombine: Send + Sync {
    /// Folds a `call` of a function whose name starts with `llvm.`, and to which no generic fold applies.
    fn fold_call(&self, cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold>;

    /// Returns the lanes of the vector argument `index` of an intrinsic that the lanes `result` of its result depend
    /// on. The driver simplifies the argument for them, and [`FoldCx::demanded_lanes`] looks through the call with
    /// them.
    fn get_demanded_lanes(&self, query: Query<'_>, call: &Call<'_>, index: usize, result: Lanes) -> Lanes {
        let _ = (query, call, index, result);
        ALL_LANES
    }

    /// Returns whether the code generator accepts `nonnull` and `!nonnull` on a pointer in `address_space`.
    fn allows_nonnull(&self, _address_space: u32) -> bool {
        true
    }
}

/// The result of a successful fold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The name of the fold in remarks, in camel case.
    pub rule: &'static str,
    /// The action that the driver performs.
    pub action: Action,
}

/// The action that the driver performs on a folded instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Replace its uses by this value, and erase it.
    Replace(Value),
    /// Erase it. It has no users.
    Erase,
    /// Revisit it, because the fold has modified it in place.
    Changed,
    /// Executing it is undefined behaviour.
    Undefined,
}

impl Fold {
    /// [`Action::Replace`]
    pub fn replace(rule: &'static str, value: impl Into<Value>) -> Option<Fold> {
        Some(Fold { rule, action: Action::Replace(value.into()) })
    }

    /// [`Action::Erase`]
    pub fn erase(rule: &'static str) -> Option<Fold> {
        Some(Fold { rule, action: Action::Erase })
    }

    /// [`Action::Changed`]
    pub fn changed(rule: &'static str) -> Option<Fold> {
        Some(Fold { rule, action: Action::Changed })
    }

    /// [`Action::Undefined`]
    pub fn undefined(rule: &'static str) -> Option<Fold> {
        Some(Fold { rule, action: Action::Undefined })
    }
}

/// A copy of the parts of the call that is being folded, so that a fold can edit the function while it reads them.
#[derive(Clone, Debug)]
#[doc(alias = "CallInst")]
pub struct Candidate {
    /// The instruction.
    pub inst: Inst,
    /// The function type, attributes, calling convention and tail-call marker.
    pub site: CallSite,
    /// The callee.
    pub callee: Value,
    /// The intrinsic that is called.
    pub intrinsic: Option<Intrinsic>,
    /// The arguments.
    pub args: SmallVec<Value, 8>,
    /// The type of the result.
    pub ty: Type,
    /// The fast-math flags.
    pub flags: InstFlags,
}

impl Candidate {
    /// Copies the parts of `inst`, if it is a `call`, `invoke` or `callbr`.
    pub fn new(query: Query<'_>, inst: Inst) -> Option<Candidate> {
        let call = query.function.call(inst)?;
        Some(Candidate {
            inst,
            site: call.site,
            callee: call.callee,
            intrinsic: call.intrinsic(query.module),
            args: SmallVec::from(call.args),
            ty: query.ty(inst),
            flags: query.function.flags(inst),
        })
    }
}

/// Inserts instructions before the one that is being folded, with its debug location and fast-math flags. It has all
/// the methods of [`Builder`], and simplifies each new instruction before it is inserted.
pub struct FoldCx<'a> {
    builder: Builder<'a>,
    analyses: &'a FunctionAnalyses,
    target: Option<&'a dyn TargetCombine>,
    inst: Inst,
    operands_to_revisit: Vec<Inst>,
}

impl<'a> Deref for FoldCx<'a> {
    type Target = Builder<'a>;
    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for FoldCx<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl<'a> FoldCx<'a> {
    /// Creates the context for folding `inst`.
    pub fn new(
        editor: Editor<'a>,
        analyses: &'a FunctionAnalyses,
        target: Option<&'a dyn TargetCombine>,
        inst: Inst,
    ) -> FoldCx<'a> {
        let (location, flags) = (editor.location(inst), editor.flags(inst));
        let mut builder = Builder::new(editor, InsertPoint::Before(inst), location);
        builder.fast_math = flags & InstFlags::FAST;
        builder.folder =
            |editor, op, flags, ty, operands| Query::of(editor).simplify_operation(op, flags, ty, operands);
        FoldCx { builder, analyses, target, inst, operands_to_revisit: Vec::new() }
    }

    /// Runs `fold`, and rolls its edits back if it returns `None`.
    #[inline]
    pub fn try_fold(&mut self, fold: impl FnOnce(&mut Self) -> Option<Fold>) -> Option<Fold> {
        let (mark, position, fast_math) = (self.mark(), self.position, self.fast_math);
        let found = fold(self);
        if found.is_some() {
            self.keep(mark)
        } else {
            self.roll_back(mark)
        }
        (self.position, self.fast_math) = (position, fast_math);
        found
    }

    /// Returns a query that uses the conditions which hold at the folded instruction.
    pub fn query(&self) -> Query<'_> {
        Query::of(self).at(self.analyses, self.inst)
    }

    /// Returns the cached analyses of the function.
    pub fn analyses(&self) -> &'a FunctionAnalyses {
        self.analyses
    }

    /// Sets the operand at `index` of `inst` to `value`, and queues the old operand because it may now be dead.
    pub fn replace_operand(&mut self, inst: Inst, index: usize, value: Value) {
        self.operands_to_revisit.extend(self.builder.operand(inst, index).as_inst());
        self.set_operand(inst, index, value);
    }

    /// Replaces `inst`, which is not the instruction that is being folded, by `value`, and queues its users and
    /// operands.
    pub fn replace_and_requeue_users(&mut self, inst: Inst, value: Value) {
        self.operands_to_revisit.extend(self.builder.users(inst));
        self.replace_all_uses_with(inst, value);
        self.erase_and_requeue_operands(inst);
    }

    /// Returns the arguments of the folded call.
    pub fn folded_arguments(&self) -> &[Value] {
        self.call(self.inst).map_or(&[], |call| call.args)
    }

    /// Computes the demanded lanes of the folded call. The others may have any value.
    pub fn demanded_lanes(&self) -> Lanes {
        self.query().demanded_lanes(self.inst, self.target)
    }

    /// Returns whether a fold may mark a value of type `ty` as `nonnull`.
    pub fn allows_nonnull(&self, ty: Type) -> bool {
        ty.address_space().is_some_and(|space| self.target.is_none_or(|target| target.allows_nonnull(space)))
    }

    /// Returns whether the call or its function is `strictfp`.
    pub fn is_strict_fp(&self) -> bool {
        self.function_attributes().has(AttrKind::StrictFp)
            || self.op(self.inst).call_site().is_some_and(|site| {
                self.module.attributes_at(site.attributes, AttrSlot::Function).has(AttrKind::StrictFp)
            })
    }

    /// Creates a call of `intrinsic` with the types `overloads` and with `args`, unless it simplifies.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[Type], args: &[Value]) -> Value {
        let ty = intrinsic
            .function_type(self.module, overloads)
            .and_then(|ty| self.module.as_function(ty))
            .map_or(Type::VOID, |ty| ty.result);
        let simplified =
            (!self.is_strict_fp()).then(|| self.query().simplify_intrinsic(intrinsic, self.fast_math, ty, args));
        simplified.flatten().unwrap_or_else(|| {
            let callee = self.declare_intrinsic(intrinsic, overloads);
            self.call_in_place(callee, args).into()
        })
    }

    /// Creates a call of `callee` that replaces the folded call, and so has its `tail` marker and its bundles.
    pub fn call_in_place(&mut self, callee: GlobalId, args: &[Value]) -> Inst {
        self.call_in_place_with(callee, AttrList::EMPTY, args)
    }

    /// [`FoldCx::call_in_place`], with `attributes` on the call site.
    pub fn call_in_place_with(&mut self, callee: GlobalId, mut attributes: AttrList, args: &[Value]) -> Inst {
        let (module, old) = (self.module, self.call(self.inst));
        if self.function_attributes().has(AttrKind::StrictFp) {
            attributes = module.with_attribute(attributes, AttrSlot::Function, AttrKind::StrictFp);
        }
        let site = CallSite {
            tail: old.and_then(|call| call.site.tail).filter(|&tail| tail == TailCallKind::Tail),
            ..CallSite::for_callee(module, callee, module.global(callee).value_type, attributes)
        };
        let bundles = old.map_or_default(|call| OperandBundles::from_call(&call));
        self.create_call(Op::Call(site), callee.into(), args, bundles, &[])
    }

    /// Erases `inst`, which is not the folded instruction, and queues its operands.
    pub fn erase_and_requeue_operands(&mut self, inst: Inst) {
        self.operands_to_revisit.extend(self.builder.operands(inst).iter().filter_map(|operand| operand.as_inst()));
        self.erase(inst);
    }

    /// Returns the instructions that the fold has queued.
    pub fn into_operands_to_revisit(self) -> Vec<Inst> {
        self.operands_to_revisit
    }

    /// Applies `edit` to the call-site attributes of `call`.
    pub fn edit_attributes(&mut self, call: Inst, edit: impl FnOnce(AttrList) -> AttrList) {
        let op = self.op(call);
        if let Some(site) = op.call_site() {
            self.set_op(call, op.with_call_site(CallSite { attributes: edit(site.attributes), ..site }));
        }
    }

    /// Adds `attribute` to `call` at `slot`.
    pub fn add_attribute(&mut self, call: Inst, slot: AttrSlot, attribute: impl Into<Attribute>) {
        let module = self.module;
        self.edit_attributes(call, |list| module.with_attribute(list, slot, attribute));
    }

    /// Replaces the argument at `index` by `value`, and drops the call site's attributes that described the old one.
    /// The result may now be `poison` in other cases, or differ in lanes that are not read, so the attributes that
    /// would make that undefined behaviour are dropped too.
    pub fn set_argument(&mut self, index: usize, value: Value) {
        use AttrKind::*;
        /// These describe how an argument is passed, or what the callee does with it.
        const VALUE_INDEPENDENT: u128 = attribute_mask(&[SignExt, ZeroExt, NoExt, InReg, ImmArg, AlignStack, Nest])
            | attribute_mask(&[ByVal, ByRef, SRet, InAlloca, Preallocated, ElementType, SwiftSelf, SwiftAsync])
            | attribute_mask(&[SwiftError, AllocPtr, AllocAlign, Captures, NoFree, ReadNone, ReadOnly, WriteOnly]);
        /// With these, `align` is part of the ABI.
        const IN_MEMORY: u128 = attribute_mask(&[ByVal, ByRef, InAlloca, Preallocated]);
        let (module, inst) = (self.module, self.inst);
        let drop_kinds = |list, slot, mask: u128| match module.attributes_at(list, slot).kind_mask() & mask {
            0 => list,
            _ => module
                .without_attributes(list, slot, |found| found.kind().is_some_and(|kind| mask >> kind as u32 & 1 == 1)),
        };
        let argument_count = self.folded_arguments().len();
        self.set_operand(inst, index + 1, value);
        self.edit_attributes(inst, |list| {
            let is_in_memory = module.attributes_at(list, AttrSlot::Param(index)).kind_mask() & IN_MEMORY != 0;
            let kept = VALUE_INDEPENDENT | if is_in_memory { attribute_mask(&[Align]) } else { 0 };
            let list = drop_kinds(list, AttrSlot::Param(index), !kept);
            let list =
                drop_kinds(list, AttrSlot::Result, attribute_mask(&[NoUndef, Dereferenceable, DereferenceableOrNull]));
            (0..argument_count)
                .fold(list, |list, other| drop_kinds(list, AttrSlot::Param(other), attribute_mask(&[Returned])))
        });
    }

    /// Returns the attributes of the parameter at `index` in the declaration of the direct callee.
    /// [`FoldCx::set_argument`] cannot drop these, so they must hold for the new argument.
    pub fn get_declared_attributes(&self, index: usize) -> Attributes<'a> {
        let callee = self.call(self.inst).and_then(|call| call.direct_callee(self.module));
        self.module.attributes_at(callee.map_or(AttrList::EMPTY, |callee| callee.attributes), AttrSlot::Param(index))
    }

    /// Returns whether `pointer` has the alignment `required_align`, after raising that of the `alloca` or the variable
    /// that it is, if that is allowed. If `is_elf`, a definition that is not `dso_local` is interposable.
    pub fn ensure_alignment(&mut self, pointer: Value, required_align: Align, is_elf: bool) -> bool {
        let (module, (object, offset)) = (self.module, self.query().strip_offsets(pointer));
        if self.query().known_alignment(pointer) >= required_align {
            return true;
        } else if offset != 0 {
            return false;
        }
        if let Some(inst) = object.as_inst()
            && let Op::Alloca(alloca) = self.op(inst)
            && module.layout().stack_align().is_none_or(|limit| required_align <= limit)
        {
            self.set_op(inst, Op::Alloca(Alloca { align: required_align.max(alloca.align), ..alloca }));
            return true;
        }
        let Some((id, global)) = object.as_global().map(|id| (id, module.global(id))) else { return false };
        let can_raise = global.as_variable().is_some_and(|variable| variable.initializer.is_some())
            && matches!(global.linkage, Linkage::External | Linkage::Internal | Linkage::Private)
            && (global.section.is_empty() || global.align.is_none())
            && (global.dso_local || !is_elf);
        if can_raise {
            self.raise_alignment(
                id,
                required_align.max(global.align.unwrap_or_else(|| module.preferred_align(global.value_type))),
            );
        }
        can_raise
    }

    /// Returns a simpler value that equals `vector` in the lanes `demanded`. No existing instruction is changed.
    pub fn simplify_for_lanes(&mut self, vector: Value, demanded: Lanes) -> Option<Value> {
        /// Enough for a chain that fills the longest hardware vector.
        const MAX_STEPS: u32 = 64;
        self.simplify_lanes_within(vector, demanded, MAX_STEPS)
    }

    fn simplify_lanes_within(&mut self, vector: Value, demanded: Lanes, remaining_steps: u32) -> Option<Value> {
        let (q, module, ty) = (self.query(), self.module, self.ty(vector));
        let all = q.get_all_lanes(vector)?;
        let (demanded, len, remaining_steps) = (demanded & all, all.count_ones(), remaining_steps.checked_sub(1)?);
        let is_demanded = |lane: usize| demanded >> lane & 1 == 1;
        let simpler = match q.function.defining_op(vector) {
            _ if demanded == all => None,
            _ if demanded == 0 => Some(module.poison(ty)),
            None if module.splat_value(vector).is_some() => None,
            None => {
                let poison = module.poison(module.scalar_type(ty));
                let mut lanes = q.constant_lanes(vector)?;
                lanes.iter_mut().enumerate().filter(|lane| !is_demanded(lane.0)).for_each(|lane| *lane.1 = poison);
                Some(module.const_aggregate(ty, &lanes))
            }
            Some((Op::InsertElement, &[rest, lane, index])) => {
                let lane_index = q.uint(index).filter(|&lane_index| lane_index < len.into())? as usize;
                if !is_demanded(lane_index) {
                    Some(self.simplify_lanes_within(rest, demanded, remaining_steps).unwrap_or(rest))
                } else if q.has_one_use(vector) && !rest.is_constant() {
                    let rest = self.simplify_lanes_within(rest, demanded & !(1 << lane_index), remaining_steps)?;
                    Some(self.fold_or_create_inst(Op::InsertElement, InstFlags::empty(), ty, &[rest, lane, index]))
                } else {
                    None
                }
            }
            Some((Op::ShuffleVector, &[first, second, mask])) if q.ty(first) == ty => {
                let mask = q.shuffle_mask(mask)?;
                let is_identity_from = |from: u32| {
                    mask.iter().enumerate().all(|(lane_index, source)| {
                        !is_demanded(lane_index) || source.is_none_or(|source| source == from + lane_index as u32)
                    })
                };
                let source = [(first, 0), (second, len)].into_iter().find(|&(_, from)| is_identity_from(from))?.0;
                Some(self.simplify_lanes_within(source, demanded, remaining_steps).unwrap_or(source))
            }
            Some(_) => None,
        };
        simpler.filter(|&simpler| simpler != vector)
    }
}
