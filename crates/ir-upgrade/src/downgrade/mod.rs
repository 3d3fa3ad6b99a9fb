//! The conversion from LLVM 23 to 22. A hint is dropped, a construct is rewritten, and anything else is rejected.
//!
//! All checks come before the first change, so a rejected module is unchanged.

mod atomics;
mod attributes;
mod intrinsics;
mod metadata;
mod new_cpus;
mod types;
mod x86_processors;

use std::fmt::Display;

use ir_core::{
    AttrSlot, Attribute, CastOp, Editor, EntityRef, GlobalKind, Inst, InstFlags, LlvmVersion, Module, Op, PassError,
    Place, Threads, Triple,
};

use self::attributes::CallAttributeCache;
use crate::{flags, layout};

/// Creates the error for a `construct` at `place` that has no equivalent in LLVM 22.
fn create_unsupported_error(place: Place, construct: impl Display) -> PassError {
    PassError::new(place, format!("LLVM 22 cannot express {construct}: write for LLVM 23, with -llvm-version=23"))
}

pub(crate) fn downgrade_to_22(module: &mut Module, threads: Threads) -> Result<Vec<String>, PassError> {
    check_target(module)?;
    types::check_types(module)?;
    metadata::check_metadata(module)?;
    let plans = intrinsics::plan_declarations(module)?;

    // The rewrites declare intrinsics of LLVM 22.
    module.set_llvm_version(LlvmVersion::V22);
    intrinsics::redeclare(module, &plans);
    let dropped_kinds = metadata::get_dropped_kinds(module);
    module.edit_all(threads, |cache: &mut CallAttributeCache, editor| {
        metadata::drop_attachments(editor, &dropped_kinds);
        downgrade_instructions(editor, &plans, cache);
    });
    intrinsics::remove_expanded(module, &plans);
    let warnings = attributes::downgrade_functions(module);
    metadata::downgrade_metadata(module, &dropped_kinds);
    for id in module.globals().map(|(id, _)| id).collect::<Vec<_>>() {
        if let GlobalKind::Function(header) = &mut module.global_mut(id).kind {
            header.preferred_align = None;
        }
    }
    module.inline_asm_properties.clear();
    layout::downgrade_to_22(module);
    replace_amdgpu_triple(module);
    Ok(warnings)
}

fn check_target(module: &Module) -> Result<(), PassError> {
    let (layout, triple) = (module.layout(), Triple::new(&module.triple));
    let construct: String = if layout.has_element_aligned_vectors() {
        "'ve' in the data layout".into()
    } else if layout.has_nonzero_null() {
        "the pointer flag 'o' in the data layout".into()
    } else if triple.get_first_version() > LlvmVersion::V22 && !triple.arch.is_amdgpu() {
        format!("the triple '{}'", module.triple.escape_debug())
    } else if module.flag(flags::PTRAUTH_INIT_FINI).is_some_and(|value| module.md_as_u64(value) != Some(0)) {
        format!("the module flag \"{}\"", flags::PTRAUTH_INIT_FINI)
    } else {
        return check_cpus(module, &triple);
    };
    Err(create_unsupported_error(Place::Module, construct))
}

/// Rejects the CPUs that are new in LLVM 23. LLVM 22 would ignore them and generate code for its default CPU.
fn check_cpus(module: &Module, triple: &Triple) -> Result<(), PassError> {
    let is_new = |cpu: &[u8]| new_cpus::NEW_CPUS.iter().any(|new| new.as_bytes() == cpu);
    if let Some(cpu) = triple.get_implied_cpu().filter(|cpu| is_new(cpu.as_bytes())) {
        return Err(create_unsupported_error(
            Place::Module,
            format_args!("the CPU '{cpu}' of the triple '{}'", module.triple.escape_debug()),
        ));
    }
    if !module.has_attribute_anywhere(
        |attribute| matches!(attribute, Attribute::String(_, value) if is_new(module.bytes(value))),
    ) {
        return Ok(());
    }
    for (id, global) in module.globals().filter(|(_, global)| !global.is_declaration()) {
        let set = module.attr_set_at(global.attributes, AttrSlot::Function);
        if let Some(cpu) = module.string_attribute(set, "target-cpu").filter(|cpu| is_new(cpu)) {
            return Err(create_unsupported_error(
                Place::Global(id),
                format_args!("the CPU '{}' of '@{}'", cpu.escape_ascii(), global.name().escape_ascii()),
            ));
        }
    }
    Ok(())
}

fn downgrade_instructions(editor: &mut Editor<'_>, plans: &intrinsics::IntrinsicPlans, cache: &mut CallAttributeCache) {
    let mut worklist: Vec<Inst> = Vec::new();
    for inst in (0..editor.inst_id_bound()).map(Inst::new) {
        match editor.op(inst) {
            op @ (Op::Call(_) | Op::Invoke(_) | Op::CallBr(..)) if !editor.is_erased(inst) => {
                attributes::downgrade_call(editor, inst, op, cache);
                worklist.extend(plans.find_expansion(editor.operand(inst, 0)).and(Some(inst)));
            }
            Op::Cast(CastOp::UiToFp | CastOp::SiToFp) => {
                let flags = editor.flags(inst) - InstFlags::FAST;
                editor.set_flags(inst, flags);
            }
            Op::AtomicRmw(..) if !editor.is_erased(inst) => worklist.push(inst),
            Op::Load(access)
                if access.is_atomic() && !editor.is_erased(inst) && editor.result_type(inst).is_vector() =>
            {
                worklist.push(inst)
            }
            Op::Store(access)
                if access.is_atomic() && !editor.is_erased(inst) && editor.ty(editor.operand(inst, 0)).is_vector() =>
            {
                worklist.push(inst)
            }
            _ => {}
        }
    }
    // Splitting a block moves its tail, so reverse order keeps the total cost linear.
    for inst in worklist.into_iter().rev() {
        match plans.find_expansion(editor.operand(inst, 0)).filter(|_| editor.op(inst).call_site().is_some()) {
            Some(expansion) => intrinsics::expand_call(editor, inst, expansion, plans),
            None => atomics::downgrade_atomic(editor, inst),
        }
    }
}

pub(crate) fn has_new_amdgpu_triple(module: &Module) -> bool {
    module.triple.starts_with("amdgpu") && Triple::new(&module.triple).get_first_version() > LlvmVersion::V22
}

/// Converts only an `amdgpu` triple, for a `module` that is otherwise LLVM 22. Fails on a CPU that LLVM 22 lacks.
pub(crate) fn downgrade_amdgpu_triple(module: &mut Module) -> Result<(), PassError> {
    if has_new_amdgpu_triple(module) {
        check_cpus(module, &Triple::new(&module.triple))?;
        replace_amdgpu_triple(module);
    }
    Ok(())
}

/// Replaces the architecture `amdgpu` with `amdgcn`, and sets the CPU that its subarchitecture implies on each
/// function without a `"target-cpu"`.
fn replace_amdgpu_triple(module: &mut Module) {
    if !has_new_amdgpu_triple(module) {
        return;
    }
    let triple = Triple::new(&module.triple);
    module.triple.replace_range(..triple.arch_name().len(), "amdgcn");
    if let Some(cpu) = triple.get_implied_cpu() {
        let attribute = Attribute::String(module.string("target-cpu"), module.string(cpu));
        crate::attributes::map_function_lists(module, |module, list| {
            match module.string_attribute(module.attr_set_at(list, AttrSlot::Function), "target-cpu") {
                None | Some(b"") => module.with_attribute(list, AttrSlot::Function, attribute),
                Some(_) => list,
            }
        });
    }
}
