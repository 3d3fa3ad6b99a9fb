//! `call`, `invoke` and `callbr`: the callee, the arguments and their attributes.

use ir_core::{
    Align, AttrKind, AttrList, AttrSlot, Attribute, Call, CallingConv, Constant, FunctionType, Global, GlobalId, Inst,
    Intrinsic, Module, Op, TailCallKind, Type, Value,
};

use super::attributes::{self, CalleeKind};
use super::body::FunctionVerifier;
use super::bundles::ATTACHED_CALL;
use super::display::{display_convention, display_integer, display_type};
use super::inline_asm::check_inline_asm;
use super::structure::symbols::check_convention_number;
use super::values::{as_global, is_token_like, strip_offsets};
use super::{CheckResult, constants};
use ir_core::attribute_mask as mask;

/// The properties shared by all calls with the same callee, function type and attribute list.
#[derive(Clone, Copy)]
pub(super) struct CallSummary {
    callee: CalleeKind,
    intrinsic: Option<Intrinsic>,
    /// Whether some parameter has an attribute that constrains its argument.
    constrains_arguments: bool,
}

impl<'a> FunctionVerifier<'a> {
    /// Whether `operand`, at `index` in `user`, may be an intrinsic or inline assembly. [`Self::check_call`] checks it.
    #[inline]
    pub(super) fn is_callable_operand(&self, operand: Value, user: Inst, index: usize) -> bool {
        let is_attached = || {
            let call = self.function.call(user).filter(|call| index > call.args.len());
            let mut bundles = call.into_iter().flat_map(|call| call.bundles());
            bundles.any(|(tag, operands)| operands == [operand] && self.module.bytes(tag) == ATTACHED_CALL)
        };
        let is_reserved = |id: GlobalId| self.context.is_addressable.get(id.as_u32() as usize) == Some(&false);
        index == 0 && self.function.op(user).call_site().is_some()
            || operand.as_global().is_some_and(is_reserved) && is_attached()
    }

    pub(super) fn check_call(&mut self, inst: Inst) -> CheckResult {
        let Some(call) = self.function.call(inst) else {
            bail!("operand bundles have more operands than the call, which has {}", self.function.operands(inst).len());
        };
        let signature = self.module.as_function(call.site.ty).unwrap_or_else(|| {
            panic!(
                "Module::result_type accepted a call with the non-function type {}",
                display_type(self.module, call.site.ty)
            )
        });
        let (argument_count, parameter_count) = (call.args.len(), signature.params.len());
        ensure!(
            argument_count == parameter_count || signature.variadic && argument_count > parameter_count,
            "argument count is {argument_count}, expected {parameter_count} for type {}",
            display_type(self.module, call.site.ty)
        );
        for (index, (&argument, &ty)) in call.args.iter().zip(signature.params).enumerate() {
            ensure!(
                self.type_of(argument) == ty,
                "argument {} has type {}, expected {}",
                index + 1,
                display_type(self.module, self.type_of(argument)),
                display_type(self.module, ty)
            );
        }
        let key = (Some(call.callee).filter(|callee| callee.is_constant()), call.site.ty, call.site.attributes);
        let summary = match self.cache.calls.get(&key) {
            Some(&summary) => summary,
            None => {
                let summary = self.summarize_call(&call, signature)?;
                *self.cache.calls.entry(key).or_insert(summary)
            }
        };
        ensure!(
            self.module.attr_sets(call.site.attributes).len() <= 2 + argument_count,
            "attributes are on argument {}, but the argument count is {argument_count}",
            self.module.attr_sets(call.site.attributes).len() - 2
        );
        if call.site.conv != CallingConv::C {
            check_convention(call.site.conv)?;
        }
        if summary.constrains_arguments {
            (0..argument_count).try_for_each(|index| self.check_argument(&call, index))?;
        }
        if argument_count > parameter_count {
            self.record_text_only_operands(&call.args[parameter_count..]);
            self.check_variadic_arguments(&call, signature, summary.intrinsic)?;
        }
        if !call.bundle_shapes.is_empty() {
            self.record_text_only_operands(
                call.bundle_operands.iter().filter(|operand| operand.as_wrapped().is_none()),
            );
            self.check_bundles(&call)?;
        }
        if call.site.tail == Some(TailCallKind::MustTail) {
            self.check_must_tail(&call, signature, summary.callee)?;
        }
        if summary.callee != CalleeKind::Ordinary || !call.targets.is_empty() {
            self.check_targets(&call, summary)?;
        }
        summary.intrinsic.map_or(Ok(()), |intrinsic| self.check_intrinsic_call(intrinsic, &call))
    }

    /// Checks the rules that depend only on the callee, the `signature` and the attributes of `call`.
    fn summarize_call(&mut self, call: &Call<'_>, signature: FunctionType<'_>) -> CheckResult<CallSummary> {
        use AttrKind::*;
        let (module, list) = (self.module, call.site.attributes);
        let function = as_global(module, call.callee).filter(|callee| callee.is_function());
        let callee = match (module.constant(call.callee), function.map(CalleeKind::of)) {
            (Some(Constant::InlineAsm(asm)), _) => {
                let ty = self.type_of(call.callee);
                ensure!(ty == Type::PTR, "inline assembly has type {}, expected ptr", display_type(module, ty));
                check_inline_asm(module, asm, call, signature)?;
                CalleeKind::Assembly
            }
            (_, Some(CalleeKind::Intrinsic)) => {
                let expected = function.map_or(call.site.ty, |function| function.value_type);
                ensure!(
                    call.direct_callee(module).is_some(),
                    "call has type {}, expected the declared type of the intrinsic, {}",
                    display_type(module, call.site.ty),
                    display_type(module, expected)
                );
                CalleeKind::Intrinsic
            }
            _ => {
                constants::check_constant_use(self.context, call.callee, self.cache)?;
                CalleeKind::Ordinary
            }
        };
        let intrinsic = function.and_then(Global::intrinsic);
        match intrinsic {
            Some(intrinsic) => {
                ensure!(
                    intrinsic.overloads_of(module, call.site.ty).is_some(),
                    "type {} does not match the signature of {intrinsic:?}",
                    display_type(module, call.site.ty)
                );
            }
            None => check_call_signature(module, signature, callee, call.direct_callee(module).is_some())?,
        }
        attributes::check_list(module, list, signature, callee, self.cache)?;
        let callee_attributes = function.map_or(AttrList::EMPTY, |function| function.attributes);
        let has_attribute = |list, slot, kind| module.attributes_at(list, slot).has(kind);
        let can_speculate = !has_attribute(list, AttrSlot::Function, Speculatable)
            || has_attribute(callee_attributes, AttrSlot::Function, Speculatable);
        ensure!(can_speculate, "call is speculatable, but its callee is not");
        ensure!(
            !has_attribute(list, AttrSlot::Function, DenormalFpEnv),
            "denormal_fpenv is on a call, expected a function"
        );
        ensure!(!has_attribute(list, AttrSlot::Function, JumpTable), "jumptable is on a call, expected a function");
        let can_preallocate = !has_attribute(list, AttrSlot::Function, Preallocated)
            || intrinsic == Some(Intrinsic::CALL_PREALLOCATED_ARG);
        ensure!(
            can_preallocate,
            "preallocated is a function attribute of this call, expected it only on llvm.call.preallocated.arg"
        );
        for index in 0..signature.params.len() {
            let slot = AttrSlot::Param(index);
            ensure!(
                !has_attribute(list, slot, ImmArg) || has_attribute(callee_attributes, slot, ImmArg),
                "argument {} has immarg, but the parameter of the callee does not",
                index + 1
            );
        }
        let sets = module.attr_sets(list).iter().skip(2).chain(module.attr_sets(callee_attributes));
        let present = sets.fold(0, |all, &set| all | module.attributes(set).kind_mask());
        let constrains_arguments = present & mask(&[ImmArg, SwiftError, InAlloca, Preallocated]) != 0;
        Ok(CallSummary { callee, intrinsic, constrains_arguments })
    }

    /// Checks the argument at `index` of `call` against the attributes that constrain it.
    fn check_argument(&self, call: &Call<'_>, index: usize) -> CheckResult {
        let (module, argument, slot) = (self.module, call.args[index], AttrSlot::Param(index));
        let callee_attributes = call.direct_callee(module).map_or(AttrList::EMPTY, |callee| callee.attributes);
        let present = module.attributes_at(call.site.attributes, slot).kind_mask()
            | module.attributes_at(callee_attributes, slot).kind_mask();
        let has_attribute = |kind: AttrKind| present >> kind as u32 & 1 == 1;
        let get_base_op = || self.get_defining_op(strip_offsets(module, self.function, argument));
        if has_attribute(AttrKind::ImmArg) {
            let is_number = matches!(module.constant(argument), Some(Constant::Int(_) | Constant::Float(_)));
            ensure!(
                is_number,
                "immarg argument {} is {}, expected an integer or floating-point constant",
                index + 1,
                self.display_value(argument)
            );
            if let Some(Attribute::Range(low, high)) = call.attribute(module, slot, AttrKind::Range)
                && let [Some(value), Some(low), Some(high)] = [argument, low, high].map(|value| module.as_int(value))
                && value.bits() == low.bits()
                && value.bits() == high.bits()
            {
                ensure!(
                    (&value - &low).ucmp(&(&high - &low)).is_lt(),
                    "immarg argument {} is {}, expected a value in the range [{}, {})",
                    index + 1,
                    display_integer(&value),
                    display_integer(&low),
                    display_integer(&high)
                );
            }
        }
        if has_attribute(AttrKind::InAlloca) && index + 1 == call.args.len() {
            let lacks_inalloca = matches!(get_base_op(), Some(Op::Alloca(alloca)) if !alloca.inalloca);
            ensure!(
                !lacks_inalloca,
                "inalloca argument {} is {}, whose alloca is not inalloca",
                index + 1,
                self.display_value(argument)
            );
        }
        if has_attribute(AttrKind::SwiftError) {
            let is_swift_error_param =
                |index| module.attributes_at(self.global.attributes, AttrSlot::Param(index)).has(AttrKind::SwiftError);
            let is_slot = matches!(get_base_op(), Some(Op::Alloca(alloca)) if alloca.swifterror)
                || argument.as_arg().is_some_and(|arg| is_swift_error_param(arg.as_u32() as usize));
            ensure!(
                is_slot,
                "swifterror argument {} is {}, expected a swifterror alloca or parameter",
                index + 1,
                self.display_value(argument)
            );
        }
        if has_attribute(AttrKind::Preallocated) {
            let has_bundle = self.find_bundle(call, b"preallocated").is_some();
            if call.site.tail == Some(TailCallKind::MustTail) {
                ensure!(
                    !has_bundle,
                    "musttail call with the preallocated argument {} cannot have a \"preallocated\" bundle",
                    index + 1
                );
            } else {
                ensure!(
                    has_bundle,
                    "preallocated argument {} requires a \"preallocated\" bundle or musttail",
                    index + 1
                );
            }
        }
        Ok(())
    }

    fn check_variadic_arguments(
        &mut self,
        call: &Call<'_>,
        signature: FunctionType<'_>,
        intrinsic: Option<Intrinsic>,
    ) -> CheckResult {
        let (module, mut seen) = (self.module, 0);
        let sets = module.attr_sets(call.site.attributes).iter().skip(2).map(|&set| module.attributes(set));
        for (index, (attributes, &argument)) in sets.zip(call.args).enumerate() {
            seen &= const { mask(&[AttrKind::Nest, AttrKind::Returned]) };
            if index < signature.params.len() {
                seen |= attributes.kind_mask();
                continue;
            }
            attributes::check_param(
                module,
                attributes,
                index,
                self.type_of(argument),
                signature.result,
                &mut seen,
                self.cache,
            )?;
            let is_statepoint = intrinsic == Some(Intrinsic::EXPERIMENTAL_GC_STATEPOINT);
            ensure!(
                is_statepoint || !attributes.has(AttrKind::SRet),
                "variadic argument {} has sret, which is valid only on a fixed parameter",
                index + 1
            );
            ensure!(
                !attributes.has(AttrKind::InAlloca) || index + 1 == call.args.len(),
                "inalloca is on argument {}, expected the last argument, {}",
                index + 1,
                call.args.len()
            );
        }
        Ok(())
    }

    /// Returns the operands of the first bundle of `call` with this `tag`.
    pub(super) fn find_bundle<'c>(&self, call: &Call<'c>, tag: &[u8]) -> Option<&'c [Value]> {
        call.bundles().find(|&(found, _)| self.module.bytes(found) == tag).map(|(_, operands)| operands)
    }

    /// Returns the intrinsic call that defines `value`.
    pub(super) fn find_intrinsic_call(&self, value: Value) -> Option<(Intrinsic, Call<'a>)> {
        let call = self.function.call(value.as_inst()?)?;
        Some((call.intrinsic(self.module)?, call))
    }

    /// Checks that the callee of `call` is valid for an `invoke` or `callbr`, and the labels of inline assembly.
    fn check_targets(&self, call: &Call<'_>, summary: CallSummary) -> CheckResult {
        const KILL: Intrinsic = Intrinsic::named("amdgcn.kill");
        const UNREACHABLE: Intrinsic = Intrinsic::named("amdgcn.unreachable");
        let (module, op) = (self.module, self.function.op(call.inst));
        let label_count = if let Op::CallBr(_, label_count) = op { label_count.into() } else { 0 };
        match (op, module.constant(call.callee)) {
            (_, Some(Constant::InlineAsm(asm))) => {
                let constraints = module.bytes(asm.constraints).split(|&byte| byte == b',');
                let count = constraints.filter(|constraint| constraint.starts_with(b"!")).count();
                ensure!(
                    count == label_count,
                    "inline assembly has a label constraint count of {count}, expected {label_count}, one for each indirect target"
                );
                ensure!(
                    !asm.unwind || !matches!(op, Op::CallBr(..)),
                    "inline assembly has unwind, which is not valid in a callbr"
                );
            }
            (Op::CallBr(..), _) => {
                ensure!(
                    summary.intrinsic == Some(KILL),
                    "callee is {}, expected inline assembly or {KILL:?}",
                    self.display_value(call.callee)
                );
                let first = call.targets.last().and_then(|target| self.function.first_inst(target.as_block()?));
                let is_unreachable = |first: Inst| {
                    self.function.op(first) == Op::Unreachable
                        || matches!(self.find_intrinsic_call(first.into()), Some((UNREACHABLE, _)))
                };
                ensure!(label_count == 1, "indirect target count is {label_count}, expected 1");
                ensure!(
                    first.is_some_and(is_unreachable),
                    "indirect target {} does not start with unreachable",
                    self.display_value(call.targets[1])
                );
                ensure!(
                    call.bundle_shapes.is_empty(),
                    "operand bundle count is {}, expected 0",
                    call.bundle_shapes.len()
                );
            }
            (Op::Invoke(_), _) if summary.callee == CalleeKind::Intrinsic => {
                let name = summary.intrinsic.map_or("", Intrinsic::name);
                let can_unwind =
                    matches!(name, "donothing" | "coro.resume" | "coro.destroy" | "wasm.throw" | "wasm.rethrow")
                        || ["seh.", "coro.await.suspend.", "experimental.patchpoint", "experimental.gc.statepoint"]
                            .iter()
                            .any(|family| name.starts_with(family));
                ensure!(
                    can_unwind,
                    "the intrinsic {} cannot be invoked, expected a call",
                    self.display_value(call.callee)
                );
            }
            _ => {}
        }
        Ok(())
    }
}

fn check_convention(conv: CallingConv) -> CheckResult {
    use CallingConv as Conv;
    check_convention_number(conv)?;
    let is_shader = matches!(conv, Conv::AMDGPU_CS | Conv::AMDGPU_ES | Conv::AMDGPU_GS | Conv::AMDGPU_HS)
        || matches!(conv, Conv::AMDGPU_LS | Conv::AMDGPU_PS | Conv::AMDGPU_VS | Conv::AMDGPU_GFX_WHOLE_WAVE)
        || matches!(conv, Conv::AMDGPU_CS_CHAIN | Conv::AMDGPU_CS_CHAIN_PRESERVE);
    let is_entry = is_shader || matches!(conv, Conv::AMDGPU_KERNEL | Conv::SPIR_KERNEL);
    ensure!(
        !is_entry,
        "calling convention {} is for entry points, and is not valid on a call",
        display_convention(conv)
    );
    Ok(())
}

/// Checks the `signature` of a call whose callee is not a known intrinsic.
fn check_call_signature(
    module: &Module,
    signature: FunctionType<'_>,
    callee: CalleeKind,
    is_direct: bool,
) -> CheckResult {
    for &ty in signature.params.iter().chain([&signature.result]) {
        let is_huge = ty.is_vector() && module.store_size(ty) > Align::MAX.bytes();
        ensure!(
            !is_huge,
            "type {} requires an alignment above 2^32 bytes, the maximum for an argument or result",
            display_type(module, ty)
        );
    }
    if callee != CalleeKind::Intrinsic {
        for (index, &ty) in signature.params.iter().enumerate() {
            ensure!(
                ty != Type::METADATA && !is_token_like(module, ty),
                "argument {} has type {}, which only an intrinsic can take",
                index + 1,
                display_type(module, ty)
            );
        }
    }
    let returns_intrinsic_type = signature.result == Type::X86_AMX || is_token_like(module, signature.result);
    ensure!(
        is_direct || !returns_intrinsic_type,
        "indirect call returns {}, which only an intrinsic can return",
        display_type(module, signature.result)
    );
    Ok(())
}
