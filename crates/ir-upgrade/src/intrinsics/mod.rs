//! Canonicalizes intrinsic declarations, and upgrades the calls of legacy intrinsics.
//!
//! Each declaration gets a [`Plan`] from its name and type alone. Plans are applied in module order and append their
//! new declarations, which reproduces the declaration order of `opt`.

/// The intrinsic `llvm.NAME`, looked up at compile time.
macro_rules! intrinsic {
    ($name:literal) => {
        const { ir_core::Intrinsic::named($name) }
    };
}

mod amdgpu;
mod arm;
mod generic;
mod legacy_call;
mod nvvm;
mod other_targets;
mod records;
mod retired_in_23;
mod x86;

use hashbrown::HashMap;
use ir_core::{
    FunctionHeader, Global, GlobalId, GlobalKind, Inst, Intrinsic, LlvmVersion, Module, Op, PassError, Place, Threads,
    Type, Value,
};
use legacy_call::{LegacyCall, Rewrite, Rule};
pub(crate) use retired_in_23::has_wmma_modifiers_in_22;

use crate::Origin;

/// A declaration whose name starts with `llvm.`.
#[derive(Clone, Copy)]
struct LegacyDeclaration<'a> {
    module: &'a Module,
    /// The name without the prefix `llvm.`.
    name: &'a str,
    result: Type,
    params: &'a [Type],
}

impl LegacyDeclaration<'_> {
    /// Plans to rewrite each call with `rule`, as a call of `intrinsic` with the signature `result (params)`.
    fn retype(self, intrinsic: Intrinsic, result: Type, params: &[Type], rule: Rule) -> Option<Plan> {
        Some(Plan::Retype(intrinsic, self.module.function_type(result, params), rule))
    }

    /// Like [`Self::retype`], for a non-overloaded `intrinsic`. Returns `None` if the declaration is already current.
    fn retype_if_changed(self, intrinsic: Intrinsic, rule: Rule) -> Option<Plan> {
        let ty = intrinsic.function_type(self.module, &[])?;
        let is_current = self.name == intrinsic.name() && ty == self.module.function_type(self.result, self.params);
        (!is_current).then_some(Plan::Retype(intrinsic, ty, rule))
    }

    /// Plans to redirect calls to `intrinsic`, passing zero for each of `extra_params`.
    fn append_params(self, intrinsic: Intrinsic, extra_params: &[Type]) -> Option<Plan> {
        self.retype(intrinsic, self.result, &[self.params, extra_params].concat(), LegacyCall::convert_call)
    }
}

/// How a legacy declaration is upgraded.
#[derive(Clone, Copy)]
enum Plan {
    /// The declaration becomes this intrinsic, and its calls are unchanged.
    Rename(Intrinsic),
    /// The intrinsic is declared with this type. The rule builds each new call, which takes the name of the old one.
    Retype(Intrinsic, Type, Rule),
    /// The rule replaces each call with other instructions.
    Expand(Rule),
    /// A lifetime marker with a size argument of this type.
    SizedMarker(Intrinsic, Type),
    /// The calls become debug records.
    Record(records::Kind),
}

fn find_plan(module: &Module, global: &Global) -> Option<Plan> {
    let name = str::from_utf8(global.name()).ok()?.strip_prefix("llvm.")?;
    let signature = module.as_function(global.value_type)?;
    let old = LegacyDeclaration { module, name, result: signature.result, params: signature.params };
    let (family, rest) = name.split_once('.').unwrap_or((name, ""));
    let by_name = match family {
        _ if module.llvm_version() >= LlvmVersion::V23
            && let Some(plan) = retired_in_23::find_plan(old) =>
        {
            Some(plan)
        }
        "aarch64" => arm::find_aarch64_plan(old, rest),
        "amdgcn" => amdgpu::find_plan(old, rest),
        "arm" => arm::find_arm_plan(old, rest),
        "dbg" => records::Kind::from_name(rest).map(Plan::Record),
        "nvvm" => nvvm::find_plan(old, rest, global.intrinsic()),
        "riscv" => other_targets::find_riscv_plan(old, rest),
        "wasm" => other_targets::find_wasm_plan(rest),
        "x86" => x86::find_plan(old, rest, global.intrinsic()),
        _ => generic::find_plan(old, family, rest),
    };
    let renamed = match by_name {
        Some(Plan::Rename(intrinsic)) => Some(intrinsic).filter(|&intrinsic| rebuilds_calls(intrinsic)),
        Some(_) => None,
        None => global.intrinsic().filter(|&intrinsic| {
            rebuilds_calls(intrinsic)
                && compute_mangled_name(module, intrinsic, global.value_type).is_some_and(|name| name != global.name())
        }),
    };
    let rebuild_plan = renamed.map(|intrinsic| Plan::Retype(intrinsic, global.value_type, LegacyCall::convert_call));
    rebuild_plan.or(by_name).or_else(|| generic::plan_named_struct_result(old, global))
}

/// Whether `opt` rebuilds the calls, without tail markers and attributes, when it renames a declaration to `intrinsic`.
fn rebuilds_calls(intrinsic: Intrinsic) -> bool {
    let stores = intrinsic.name().strip_prefix("arm.neon.vst");
    stores.is_some_and(|form| !form.contains('x'))
        || matches!(intrinsic, Intrinsic::BITREVERSE | Intrinsic::CONVERT_FROM_FP16 | Intrinsic::CTPOP)
        || matches!(intrinsic, Intrinsic::OBJECTSIZE | Intrinsic::THREAD_POINTER)
}

/// Returns the name of `intrinsic` for the function type `ty`, or `None` if that type is invalid for it.
fn compute_mangled_name(module: &Module, intrinsic: Intrinsic, ty: Type) -> Option<Vec<u8>> {
    Some(intrinsic.mangled_name(module, &intrinsic.overloads_of(module, ty)?))
}

pub(crate) fn upgrade(module: &mut Module, origin: Origin, threads: Threads) -> Result<(), PassError> {
    let is_candidate = |global: &Global| global.name().starts_with(b"llvm.") && global.is_function();
    let declarations = module.globals().filter(|(_, global)| is_candidate(global) && global.is_declaration());
    let plans: Vec<(GlobalId, Option<Plan>)> =
        declarations.map(|(id, global)| (id, find_plan(module, global))).collect();
    apply_plans(module, &plans, origin, threads)
}

/// Declares, in order, the intrinsics `called` that a text module uses without a declaration, and upgrades the legacy
/// ones.
pub(crate) fn declare_intrinsics(module: &mut Module, called: &[GlobalId], threads: Threads) -> Result<(), PassError> {
    let plan_declaration = |&id: &GlobalId| {
        let global = module.global(id);
        let current =
            global.intrinsic().filter(|intrinsic| intrinsic.overloads_of(module, global.value_type).is_some());
        let plan = current.map(Plan::Rename).or_else(|| find_plan(module, global)).ok_or_else(|| {
            let cause = if global.intrinsic().is_some() {
                "the call's type is invalid for that intrinsic"
            } else {
                "is not a known intrinsic"
            };
            PassError::new(
                Place::Global(id),
                format!("'@{}' is not declared, and {cause}", global.name().escape_ascii()),
            )
        })?;
        Ok((id, Some(plan)))
    };
    let plans = called.iter().map(plan_declaration).collect::<Result<Vec<_>, PassError>>()?;
    apply_plans(module, &plans, Origin::Text, threads)
}

fn apply_plans(
    module: &mut Module,
    plans: &[(GlobalId, Option<Plan>)],
    origin: Origin,
    threads: Threads,
) -> Result<(), PassError> {
    records::convert_calls(module, plans, threads);
    let mut calls = find_calls(module, plans)?;
    for &(id, plan) in plans {
        let has_variable_control_operand = |&mut (function, inst): &mut (GlobalId, Inst)| {
            let call = module.body(function).and_then(|body| body.call(inst));
            call.is_some_and(|call| x86::has_variable_control(module, module.global(id).name(), call.args))
        };
        if calls.get_mut(&id).is_some_and(|calls| calls.extract_if(.., has_variable_control_operand).count() > 0) {
            if !module.contains_global(id) {
                module.move_to_end(id);
            }
        } else if !matches!(plan, None | Some(Plan::Rename(_))) {
            module.remove_global(id);
        }
    }
    let (mut merged, mut pending) = (HashMap::new(), Vec::new());
    for &(id, plan) in plans {
        let (rule, replacement) = match plan {
            None => {
                module
                    .global(id)
                    .intrinsic()
                    .and_then(|intrinsic| canonicalize_declaration(module, id, intrinsic, &mut merged));
                continue;
            }
            Some(Plan::Rename(intrinsic)) => {
                canonicalize_declaration(module, id, intrinsic, &mut merged)
                    .ok_or_else(|| create_signature_error(module, id))?;
                continue;
            }
            Some(Plan::Record(_)) => continue,
            Some(Plan::Expand(rule)) => (rule, None),
            Some(Plan::SizedMarker(marker, size)) => {
                match *module.as_function(module.global(id).value_type).map_or(&[][..], |signature| signature.params) {
                    [_, pointer] if module.llvm_version() >= LlvmVersion::V23 => {
                        declare(module, marker, module.function_type(Type::VOID, &[pointer]));
                    }
                    _ => declare_unused_marker(module, marker, size),
                }
                (generic::upgrade_lifetime_marker as Rule, None)
            }
            Some(Plan::Retype(intrinsic, ty, rule)) => {
                (rule, Some(declare(module, intrinsic, ty).ok_or_else(|| create_signature_error(module, id))?))
            }
        };
        let calls = calls.remove(&id).unwrap_or_default();
        // Renaming must not hide a mismatch between the types of a call and its callee.
        let declared = module.global(id).value_type;
        let has_mismatched_type = |&&(function, inst): &&(GlobalId, Inst)| {
            module.body(function).and_then(|body| body.call(inst)).is_some_and(|call| call.site.ty != declared)
        };
        if matches!(plan, Some(Plan::Retype(_, ty, _)) if ty == declared)
            && let Some(&(function, inst)) = calls.iter().find(has_mismatched_type)
        {
            return Err(create_upgrade_error(module, id, Place::Inst(function, inst), CALL_MISMATCH));
        }
        pending.extend(calls.into_iter().map(|(function, inst)| Rewrite {
            function,
            inst,
            old: id,
            rule,
            replacement,
        }));
        if origin == Origin::Text {
            pending.drain(..).try_for_each(|rewrite| rewrite.run(module))?;
        }
    }
    // For bitcode, `opt` upgrades all declarations first, and then the calls function by function.
    if !pending.is_empty() {
        let function_indices: HashMap<GlobalId, usize> = module.globals().map(|(id, _)| id).zip(0..).collect();
        pending.sort_by_key(|rewrite| function_indices[&rewrite.function]);
        pending.into_iter().try_for_each(|rewrite| rewrite.run(module))?;
    }
    if !merged.is_empty() {
        module.replace_constants(merged);
    }
    Ok(())
}

/// The cause of the error for a call that a rule cannot rewrite.
const CALL_MISMATCH: &str = "the arguments or the result type of this call do not match its signature";

fn create_upgrade_error(module: &Module, id: GlobalId, place: Place, cause: &str) -> PassError {
    let name = module.global(id).name().escape_ascii();
    PassError::new(place, format!("cannot upgrade the legacy intrinsic '@{name}': {cause}"))
}

fn create_signature_error(module: &Module, id: GlobalId) -> PassError {
    create_upgrade_error(module, id, Place::Global(id), "its declared type matches no signature of any LLVM release")
}

type CallsByCallee = HashMap<GlobalId, Vec<(GlobalId, Inst)>>;

/// Finds the calls that `plans` must rewrite, in LLVM's use-list order, which determines the suffixes of new names.
fn find_calls(module: &Module, plans: &[(GlobalId, Option<Plan>)]) -> Result<CallsByCallee, PassError> {
    let has_rule =
        |plan: &Option<Plan>| matches!(plan, Some(Plan::Retype(..) | Plan::Expand(_) | Plan::SizedMarker(..)));
    let mut calls: CallsByCallee =
        plans.iter().filter(|(_, plan)| has_rule(plan)).map(|&(id, _)| (id, Vec::new())).collect();
    if calls.is_empty() {
        return Ok(calls);
    }
    // The calls after the declaration come first, in reverse order, followed by those before it.
    let mut earlier_calls: CallsByCallee = HashMap::new();
    for (function, _) in module.globals() {
        if let Some(found) = calls.get_mut(&function) {
            earlier_calls.insert(function, std::mem::take(found));
        }
        let Some(body) = module.body(function) else { continue };
        for inst in body.insts_since(0) {
            for (index, id) in body.operands(inst).iter().enumerate().filter_map(|(i, v)| Some((i, v.as_global()?))) {
                let Some(found) = calls.get_mut(&id) else { continue };
                if index > 0 || !matches!(body.op(inst), Op::Call(_)) {
                    let cause = "it can only be the callee of a `call`";
                    return Err(create_upgrade_error(module, id, Place::Inst(function, inst), cause));
                }
                found.push((function, inst));
            }
        }
    }
    for (id, found) in &mut calls {
        found.reverse();
        found.extend(earlier_calls.remove(id).unwrap_or_default());
    }
    Ok(calls)
}

fn create_declaration(module: &Module, name: &[u8], intrinsic: Intrinsic, ty: Type) -> Global {
    let mut global = Global::new(name, ty, GlobalKind::Function(FunctionHeader::default()));
    global.attributes = intrinsic.attributes(module, ty);
    global.address_space = module.layout().program_address_space();
    global
}

/// Returns the existing function `name` if it has the type `ty`. Any other global with that name is renamed.
fn find_or_free_name(module: &mut Module, name: &[u8], ty: Type) -> Option<GlobalId> {
    let existing = module.find_global(name)?;
    if module.global(existing).is_function() && module.global(existing).value_type == ty {
        return Some(existing);
    }
    module.rename_global(existing, [name, b".renamed"].concat());
    None
}

/// Finds or adds the declaration of `intrinsic` with the type `ty`. Returns `None` if that type is invalid for it.
pub(crate) fn declare(module: &mut Module, intrinsic: Intrinsic, ty: Type) -> Option<GlobalId> {
    let name = compute_mangled_name(module, intrinsic, ty)?;
    Some(
        find_or_free_name(module, &name, ty)
            .unwrap_or_else(|| module.add_global(create_declaration(module, &name, intrinsic, ty))),
    )
}

/// Declares an unused `marker` whose only parameter has the type `size`, because `opt` leaves one in its output.
fn declare_unused_marker(module: &mut Module, marker: Intrinsic, size: Type) {
    let (name, ty) = (marker.mangled_name(module, &[size]), module.function_type(Type::VOID, &[size]));
    if module.find_global(&name).is_none() {
        let id = module.add_global(create_declaration(module, &name, marker, ty));
        module.global_mut(id).attributes = Default::default();
    }
}

/// Sets the name and attributes of the declaration `id` to those of `intrinsic`. If that declaration exists already,
/// records the replacement in `merged`. Returns `None`, without a change, if the type of `id` is invalid for
/// `intrinsic`.
pub(crate) fn canonicalize_declaration(
    module: &mut Module,
    id: GlobalId,
    intrinsic: Intrinsic,
    merged: &mut HashMap<Value, Value>,
) -> Option<()> {
    let (ty, conv) = (module.global(id).value_type, module.global(id).as_function()?.conv);
    let name = compute_mangled_name(module, intrinsic, ty)?;
    if name == module.global(id).name() && module.contains_global(id) {
        module.global_mut(id).attributes = intrinsic.attributes(module, ty);
        return Some(());
    }
    module.remove_global(id);
    if let Some(existing) = find_or_free_name(module, &name, ty) {
        merged.insert(id.into(), existing.into());
    } else {
        let mut global = create_declaration(module, &name, intrinsic, ty);
        global.kind = GlobalKind::Function(FunctionHeader { conv, ..FunctionHeader::default() });
        *module.global_mut(id) = global;
        module.move_to_end(id);
    }
    Some(())
}
