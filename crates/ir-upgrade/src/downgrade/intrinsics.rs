//! Downgrades the intrinsics that LLVM 22 lacks, or has under another name or signature.
//!
//! LLVM 22 accepts a call of an unknown intrinsic and emits a call of a symbol with that name, so each declaration is
//! checked against its intrinsic table.

use hashbrown::HashMap;
use ir_core::{
    AttrKind, AttrSlot, BinaryOp, Builder, Call, Editor, Function, GlobalId, Inst, InstFlags, IntPredicate, Intrinsic,
    LlvmVersion, Module, Op, PassError, Place, Subtarget, Triple, Type, Value,
};

use super::create_unsupported_error;
use super::x86_processors::{BMI2, PROCESSORS};
use crate::intrinsics::{canonicalize_declaration, has_wmma_modifiers_in_22};

/// How the calls of an intrinsic are replaced.
#[derive(Clone, Copy)]
pub(super) enum Expansion {
    /// `llvm.pdep`
    Deposit,
    /// `llvm.pext`
    Extract,
    /// `llvm.masked.sdiv`, `udiv`, `srem` or `urem`.
    MaskedDivision(BinaryOp),
    /// A matrix multiplication that has two more arguments in LLVM 22.
    AddModifiers(Intrinsic),
}

/// The conversion of each intrinsic declaration.
#[derive(Default)]
pub(super) struct IntrinsicPlans {
    /// The declarations that get the name and attributes of an LLVM 22 intrinsic, in module order.
    redeclared: Vec<(GlobalId, Intrinsic)>,
    /// The declarations that are removed after their calls are expanded. `None` means that there are no calls.
    expanded: HashMap<GlobalId, Option<Expansion>>,
    /// The module's default subtarget, if its architecture is x86 and it declares `llvm.pdep` or `llvm.pext`.
    x86_subtarget: Option<Subtarget>,
}

impl IntrinsicPlans {
    /// Returns the expansion of the calls of `callee`, if they have one.
    #[inline]
    pub fn find_expansion(&self, callee: Value) -> Option<Expansion> {
        *self.expanded.get(&callee.as_global().filter(|_| !self.expanded.is_empty())?)?
    }
}

/// Plans the conversion of the LLVM 23 `module`. Fails on the first call that cannot be converted.
pub(super) fn plan_declarations(module: &Module) -> Result<IntrinsicPlans, PassError> {
    let (mut plans, mut has_splice) = (IntrinsicPlans::default(), false);
    for (id, global) in
        module.globals().filter(|(_, global)| global.is_function() && global.name().starts_with(b"llvm."))
    {
        let Some(intrinsic) = global.intrinsic().or_else(|| Intrinsic::from_function_name(global.name())) else {
            continue;
        };
        let has_bfloat_argument =
            || module.contained_types(global.value_type).any(|ty| module.scalar_type(ty) == Type::BFLOAT);
        let older = match intrinsic.name() {
            "aarch64.sve.fmmla" if has_bfloat_argument() => const { Intrinsic::named("aarch64.sve.bfmmla") },
            _ => intrinsic,
        };
        has_splice |= is_splice(intrinsic);
        if older.overloads_in(module, global.value_type, LlvmVersion::V22).is_some() {
            plans.redeclared.push((id, older));
        } else {
            plans.expanded.insert(id, get_expansion(intrinsic));
        }
    }
    if has_splice || !plans.expanded.is_empty() {
        module
            .bodies()
            .try_for_each(|body| body.all_insts().try_for_each(|inst| check_instruction(module, &plans, body, inst)))?;
    }
    if plans.expanded.values().any(|expansion| matches!(expansion, Some(Expansion::Deposit | Expansion::Extract))) {
        plans.x86_subtarget =
            Some(Triple::new(&module.triple)).filter(|triple| triple.arch.is_x86()).map(Subtarget::new);
    }
    Ok(plans)
}

fn get_expansion(intrinsic: Intrinsic) -> Option<Expansion> {
    Some(match intrinsic {
        Intrinsic::PDEP => Expansion::Deposit,
        Intrinsic::PEXT => Expansion::Extract,
        Intrinsic::MASKED_SDIV => Expansion::MaskedDivision(BinaryOp::SDiv),
        Intrinsic::MASKED_UDIV => Expansion::MaskedDivision(BinaryOp::UDiv),
        Intrinsic::MASKED_SREM => Expansion::MaskedDivision(BinaryOp::SRem),
        Intrinsic::MASKED_UREM => Expansion::MaskedDivision(BinaryOp::URem),
        _ if has_wmma_modifiers_in_22(intrinsic) => Expansion::AddModifiers(intrinsic),
        _ => return None,
    })
}

fn is_splice(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::VECTOR_SPLICE_LEFT | Intrinsic::VECTOR_SPLICE_RIGHT)
}

fn check_instruction(module: &Module, plans: &IntrinsicPlans, body: &Function, inst: Inst) -> Result<(), PassError> {
    let place = Place::Inst(body.id(), inst);
    for (index, id) in
        body.operands(inst).iter().enumerate().filter_map(|(index, value)| Some((index, value.as_global()?)))
    {
        let is_expandable =
            |expansion: &Option<Expansion>| expansion.is_some() && index == 0 && matches!(body.op(inst), Op::Call(_));
        if plans.expanded.get(&id).is_some_and(|expansion| !is_expandable(expansion)) {
            return Err(create_unsupported_error(
                place,
                format_args!("the intrinsic '@{}'", module.global(id).name().escape_ascii()),
            ));
        }
    }
    match body
        .call(inst)
        .and_then(|call| Some((call, call.intrinsic(module).filter(|&intrinsic| is_splice(intrinsic))?)))
    {
        Some((call, splice)) if !has_static_offset(module, body, call, splice) => {
            Err(create_unsupported_error(place, format_args!("'@{splice:?}' with a variable or out-of-range offset")))
        }
        _ => Ok(()),
    }
}

/// Whether the offset of a `call` of `splice` is a constant in the range that LLVM 22 allows.
fn has_static_offset(module: &Module, body: &Function, call: Call<'_>, splice: Intrinsic) -> bool {
    let Some(vector) = module.as_vector(body.result_type(call.inst)) else { return false };
    let vscale_range =
        module.attributes_at(module.global(body.id()).attributes, AttrSlot::Function).int(AttrKind::VScaleRange);
    let min_length = u64::from(vector.len) * vscale_range.filter(|_| vector.scalable).map_or(1, |range| range >> 32);
    let limit = min_length + u64::from(splice == Intrinsic::VECTOR_SPLICE_RIGHT);
    module.as_u64(call.args[2]).is_some_and(|offset| offset < limit)
}

/// Applies the LLVM 22 names and attributes in `plans` to the declarations of `module`, whose release must be 22.
pub(super) fn redeclare(module: &mut Module, plans: &IntrinsicPlans) {
    // Free the name for the LLVM 22 signature.
    for (&id, _) in plans.expanded.iter().filter(|(_, expansion)| matches!(expansion, Some(Expansion::AddModifiers(_))))
    {
        module.remove_global(id);
    }
    let mut merged: HashMap<Value, Value> = HashMap::new();
    for &(id, intrinsic) in &plans.redeclared {
        canonicalize_declaration(module, id, intrinsic, &mut merged);
    }
    if !merged.is_empty() {
        module.replace_constants(merged);
    }
}

pub(super) fn remove_expanded(module: &mut Module, plans: &IntrinsicPlans) {
    plans.expanded.keys().for_each(|&id| module.remove_global(id));
}

/// Replaces the call `inst` with the LLVM 22 instructions of `expansion`, which is from `plans`.
pub(super) fn expand_call(editor: &mut Editor<'_>, inst: Inst, expansion: Expansion, plans: &IntrinsicPlans) {
    let Some(args) = editor.call(inst).map(|call| call.args.to_vec()) else { return };
    let (module, ty) = (editor.module, editor.result_type(inst));
    let builder = &mut editor.builder_before(inst);
    let result: Value = match expansion {
        Expansion::Deposit | Expansion::Extract => {
            let (is_deposit, operands) = (matches!(expansion, Expansion::Deposit), [args[0], args[1]]);
            plans
                .x86_subtarget
                .as_ref()
                .and_then(|subtarget| emit_bmi2_call(builder, subtarget, is_deposit, operands))
                .unwrap_or_else(|| emit_bit_loop(builder, inst, is_deposit, operands))
        }
        Expansion::MaskedDivision(op) => {
            let divisor = builder.select(args[2], args[1], module.const_int(ty, 1));
            builder.create_inst(Op::Binary(op), InstFlags::empty(), ty, &[args[0], divisor]).into()
        }
        Expansion::AddModifiers(intrinsic) => {
            let args: Vec<Value> = [&[Value::FALSE, args[0], Value::FALSE], &args[1..]].concat();
            let params: Vec<Type> = args.iter().map(|&arg| builder.ty(arg)).collect();
            let overloads = intrinsic.overloads_of(module, module.function_type(ty, &params));
            let overloads =
                overloads.unwrap_or_else(|| panic!("{intrinsic:?} must have the same overloads in LLVM 22 and 23"));
            let call = builder.call_intrinsic(intrinsic, &overloads, &args);
            copy_bundles(builder, inst, call);
            call.into()
        }
    };
    editor.take_name(result, inst);
    editor.replace_and_erase(inst, result);
}

/// Copies the operand bundles of the call `from`, such as its convergence token, to the call `to`, which has none.
fn copy_bundles(editor: &mut Editor<'_>, from: Inst, to: Inst) {
    let Some(call) = editor.call(from) else { return };
    let (shapes, operands) = (
        call.bundle_shapes.to_vec(),
        call.bundles().flat_map(|(_, operands)| operands).copied().collect::<Vec<Value>>(),
    );
    editor.push_operands(to, &operands);
    editor.set_bundles(to, &shapes);
}

/// Emits the BMI2 `pdep` if `is_deposit`, or else `pext`. Returns `None` if the function, whose default subtarget is
/// `x86_subtarget`, has no such instruction for the type of `operands`.
fn emit_bmi2_call(
    builder: &mut Builder<'_>,
    x86_subtarget: &Subtarget,
    is_deposit: bool,
    operands: [Value; 2],
) -> Option<Value> {
    let ty = builder.ty(operands[0]);
    let (register, deposit, extract) = match ty.int_bits()? {
        ..=32 => const { (Type::I32, Intrinsic::named("x86.bmi.pdep.32"), Intrinsic::named("x86.bmi.pext.32")) },
        33..=64 if x86_subtarget.triple.arch.is_64_bit() => {
            const { (Type::I64, Intrinsic::named("x86.bmi.pdep.64"), Intrinsic::named("x86.bmi.pext.64")) }
        }
        _ => return None,
    };
    (PROCESSORS.resolve(&x86_subtarget.of_function(builder), "") & BMI2 != 0).then_some(())?;
    let args = operands.map(|operand| builder.resize(operand, register, false));
    let call = builder.call_intrinsic(if is_deposit { deposit } else { extract }, &[], &args);
    Some(builder.resize(call.into(), ty, false))
}

/// Emits `pdep` if `is_deposit`, or else `pext`, before `inst` as a loop over the set bits of `mask`.
fn emit_bit_loop(builder: &mut Builder<'_>, inst: Inst, is_deposit: bool, [source, mask]: [Value; 2]) -> Value {
    let (module, ty) = (builder.module, builder.ty(source));
    // The loop branches on `mask`, so it must not be `poison`.
    let mask = builder.freeze(mask);
    let exit = builder.split_at(inst, "bits.end");
    let preheader = builder.block();
    let body = builder.insert_block_after(preheader, "bits.loop");
    builder.jump(body);

    builder.switch_to(body);
    let zero = module.zero(ty);
    let phis = [zero, mask, module.const_int(ty, 1)].map(|initial| builder.phi(ty, &[(initial, preheader)]));
    let [result, remaining_mask, packed_bit] = phis.map(Value::from);
    let negated = builder.binary(BinaryOp::Sub, zero, remaining_mask);
    let mask_bit = builder.binary(BinaryOp::And, remaining_mask, negated);
    let (source_bit, result_bit) = if is_deposit { (packed_bit, mask_bit) } else { (mask_bit, packed_bit) };
    let selected = builder.binary(BinaryOp::And, source, source_bit);
    let is_set = builder.icmp(IntPredicate::Ne, selected, zero);
    let added = builder.select(is_set, result_bit, zero);
    let next_result = builder.binary(BinaryOp::Or, result, added);
    let next_mask = builder.binary(BinaryOp::Xor, remaining_mask, mask_bit);
    let next_bit = builder.binary(BinaryOp::Add, packed_bit, packed_bit);
    for (phi, next) in phis.into_iter().zip([next_result, next_mask, next_bit]) {
        builder.add_incoming(phi, next, body);
    }
    let any_lane: Value = match ty.is_vector() {
        true => builder.call_intrinsic(Intrinsic::VECTOR_REDUCE_OR, &[ty], &[next_mask]).into(),
        false => next_mask,
    };
    let has_more = builder.icmp(IntPredicate::Ne, any_lane, module.zero(module.scalar_type(ty)));
    builder.branch(has_more, body, exit);
    next_result
}
