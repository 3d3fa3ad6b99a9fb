//! The header of a function: its signature, calling convention and attachments.

use ir_core::{
    AttrKind, AttrSlot, CallingConv, FunctionHeader, FunctionType, Global, Intrinsic, Md, MdKind, Module, Type,
    UnnamedAddr,
};

use super::attributes::{self, CalleeKind};
use super::display::{display_convention, display_metadata, display_type};
use super::values::{is_md_string, is_opaque_struct, is_token_like, md_as_int};
use super::{CheckResult, VerifierCache, VerifierContext};

pub(super) fn check_header(
    context: &VerifierContext<'_>,
    global: &Global,
    header: &FunctionHeader,
    cache: &mut VerifierCache,
) -> CheckResult {
    let module = context.module;
    let signature = module.as_function(global.value_type).ok_or_else(|| {
        error_message!("type is {}, expected a function type", display_type(module, global.value_type))
    })?;
    let callee = CalleeKind::of(global);
    if !cache.signatures.contains(&(global.attributes, global.value_type, callee)) {
        check_signature(module, global, signature, cache)?;
        cache.signatures.insert((global.attributes, global.value_type, callee));
    }
    let function_attributes = module.attributes_at(global.attributes, AttrSlot::Function);
    let is_valid = !function_attributes.has(AttrKind::JumpTable) || global.unnamed_addr == Some(UnnamedAddr::Global);
    ensure!(is_valid, "jumptable requires unnamed_addr");
    check_convention(module, global, header.conv, signature)?;
    ensure!(
        callee != CalleeKind::Intrinsic || global.is_declaration(),
        "has a body, but a function named llvm.* must be a declaration"
    );
    ensure!(
        header.personality.is_none() || !global.is_declaration(),
        "declaration has a personality, which is valid only on a definition"
    );
    if let Some(intrinsic) = global.intrinsic() {
        check_intrinsic(context, intrinsic, global, header, signature)?;
    }
    check_attachments(module, global)
}

fn check_signature(
    module: &Module,
    global: &Global,
    signature: FunctionType<'_>,
    cache: &mut VerifierCache,
) -> CheckResult {
    let (list, callee) = (global.attributes, CalleeKind::of(global));
    for (index, &ty) in signature.params.iter().enumerate() {
        ensure!(
            !is_opaque_struct(module, ty),
            "parameter {} has the opaque struct type {}",
            index + 1,
            display_type(module, ty)
        );
    }
    ensure!(
        module.attr_sets(list).len() <= 2 + signature.params.len(),
        "attributes are on parameter {}, but the parameter count is {}",
        module.attr_sets(list).len() - 2,
        signature.params.len()
    );
    attributes::check_list(module, list, signature, callee, cache)?;
    let function_attributes = module.attributes_at(list, AttrSlot::Function);
    ensure!(!function_attributes.has(AttrKind::Builtin), "builtin is on a function, expected a call");
    let zt0_undef = module.string_attribute(module.attr_set_at(list, AttrSlot::Function), "aarch64_zt0_undef");
    ensure!(zt0_undef.is_none(), "\"aarch64_zt0_undef\" is on a function, expected a call");
    let has_in_any_slot = |kind| module.attr_sets(list).iter().any(|&set| module.attributes(set).has(kind));
    ensure!(!has_in_any_slot(AttrKind::ElementType), "elementtype is on a function, expected a call");
    ensure!(
        !has_in_any_slot(AttrKind::SRet) || signature.result == Type::VOID,
        "has an sret parameter and returns {}, expected void",
        display_type(module, signature.result)
    );
    if callee != CalleeKind::Intrinsic {
        let is_intrinsic_only = |&ty: &Type| matches!(ty, Type::METADATA | Type::X86_AMX) || is_token_like(module, ty);
        if let Some(&ty) = signature.params.iter().chain([&signature.result]).find(|ty| is_intrinsic_only(ty)) {
            bail!(
                "signature contains the type {}, which only an intrinsic can take or return",
                display_type(module, ty)
            );
        }
    }
    Ok(())
}

fn check_convention(module: &Module, global: &Global, conv: CallingConv, signature: FunctionType<'_>) -> CheckResult {
    use CallingConv as Conv;
    if conv == Conv::C {
        return Ok(());
    }
    let name = conv.keyword().unwrap_or_default();
    let get_param_attributes = |index| module.attributes_at(global.attributes, AttrSlot::Param(index));
    let is_chain = matches!(conv, Conv::AMDGPU_CS_CHAIN | Conv::AMDGPU_CS_CHAIN_PRESERVE);
    let is_kernel = is_chain || matches!(conv, Conv::AMDGPU_KERNEL | Conv::SPIR_KERNEL);
    let is_entry = is_kernel
        || matches!(conv, Conv::AMDGPU_VS | Conv::AMDGPU_HS | Conv::AMDGPU_GS | Conv::AMDGPU_PS | Conv::AMDGPU_CS);
    ensure!(
        !is_kernel || signature.result == Type::VOID,
        "{name} function returns {}, expected void",
        display_type(module, signature.result)
    );
    for (index, &ty) in signature.params.iter().enumerate().filter(|_| is_entry) {
        let has = |kind| get_param_attributes(index).has(kind);
        ensure!(!has(AttrKind::SRet), "parameter {} has sret, which is not valid with {name}", index + 1);
        let on_stack = [AttrKind::ByVal, AttrKind::Preallocated, AttrKind::InAlloca].into_iter().any(has)
            || has(AttrKind::ByRef) && ty == Type::ptr(module.layout().alloca_address_space());
        ensure!(
            !on_stack || conv == Conv::SPIR_KERNEL,
            "parameter {} is passed on the stack, which is not valid with {name}",
            index + 1
        );
    }
    let forbids_varargs = is_entry
        || matches!(conv, Conv::FAST | Conv::COLD | Conv::INTEL_OCL_BI | Conv::PTX_KERNEL | Conv::PTX_DEVICE)
        || conv == Conv::AMDGPU_GFX_WHOLE_WAVE;
    ensure!(
        !forbids_varargs || !signature.variadic,
        "{name} function has the variadic type {}, expected fixed parameters",
        display_type(module, global.value_type)
    );
    if conv == Conv::X86_INTR {
        let has_frame = signature.params.is_empty() || get_param_attributes(0).has(AttrKind::ByVal);
        ensure!(has_frame, "parameter 1 lacks byval, which {name} requires");
    } else if conv == Conv::AMDGPU_GFX_WHOLE_WAVE {
        ensure!(
            signature.params.first() == Some(&Type::I1),
            "{name} function has type {}, expected i1 as parameter 1",
            display_type(module, global.value_type)
        );
        ensure!(!get_param_attributes(0).has(AttrKind::InReg), "parameter 1 has inreg, which is not valid with {name}");
    }
    Ok(())
}

/// Checks the rules for the declaration `global` of `intrinsic` that apply even if it is never called.
fn check_intrinsic(
    context: &VerifierContext<'_>,
    intrinsic: Intrinsic,
    global: &Global,
    header: &FunctionHeader,
    signature: FunctionType<'_>,
) -> CheckResult {
    let is_valid = match (intrinsic, signature.params) {
        (Intrinsic::EXPERIMENTAL_GC_GET_POINTER_BASE, &[pointer]) => pointer.is_ptr() && signature.result == pointer,
        (Intrinsic::EXPERIMENTAL_GC_GET_POINTER_OFFSET, &[pointer]) => pointer.is_ptr() && signature.result.is_int(),
        (Intrinsic::EXPERIMENTAL_GC_GET_POINTER_BASE | Intrinsic::EXPERIMENTAL_GC_GET_POINTER_OFFSET, _) => false,
        (Intrinsic::EXPERIMENTAL_DEOPTIMIZE, _) => {
            let expected = context.deoptimize_convention.get_or_init(|| {
                let (_, first) = context.module.globals().find(|(_, other)| other.intrinsic() == Some(intrinsic))?;
                Some(first.as_function()?.conv)
            });
            let expected = expected.unwrap_or(header.conv);
            ensure!(
                header.conv == expected,
                "calling convention is {}, expected {} as in the first declaration of {intrinsic:?}",
                display_convention(header.conv),
                display_convention(expected)
            );
            true
        }
        _ => true,
    };
    ensure!(
        is_valid,
        "type {} does not match the signature of {intrinsic:?}",
        display_type(context.module, global.value_type)
    );
    Ok(())
}

fn check_attachments(module: &Module, global: &Global) -> CheckResult {
    let (mut profile_count, mut type_id_count) = (0, 0);
    for attachment in &global.attachments {
        let operands = module.md_operands(attachment.node);
        if attachment.kind == MdKind::PROF {
            profile_count += 1;
            ensure!(!global.is_declaration(), "!prof is on a declaration, expected a definition");
            ensure!(profile_count == 1, "has {profile_count} !prof attachments, expected at most 1");
            check_entry_count(module, attachment.node)?;
        } else if attachment.kind == MdKind::KCFI_TYPE {
            type_id_count += 1;
            ensure!(
                global.is_declaration() || type_id_count == 1,
                "has {type_id_count} !kcfi_type attachments, expected at most 1"
            );
            let is_valid = matches!(*operands, [id] if md_as_int(module, id).is_some_and(|id| id.bits() == 32));
            ensure!(is_valid, "!kcfi_type is {}, expected exactly one i32", display_metadata(module, attachment.node));
        }
    }
    Ok(())
}

/// Checks `node`, the `!prof` of a function.
fn check_entry_count(module: &Module, node: Md) -> CheckResult {
    let operands = module.md_operands(node);
    match (operands.first().and_then(|&name| module.md_as_bytes(name)), operands) {
        (Some(b"unknown"), _) => check_unknown_profile(module, node),
        (Some(b"function_entry_count" | b"synthetic_function_entry_count"), [_, count, ..]) if count.is_constant() => {
            Ok(())
        }
        _ => bail!(
            "!prof is {}, expected \"function_entry_count\" or \"synthetic_function_entry_count\", and a count",
            display_metadata(module, node)
        ),
    }
}

/// Checks `node`, a `!prof` that starts with `"unknown"`.
pub(super) fn check_unknown_profile(module: &Module, node: Md) -> CheckResult {
    let operands = module.md_operands(node);
    let is_valid = matches!(*operands, [_, pass] if is_md_string(pass) && module.md_as_bytes(pass) != Some(b""));
    ensure!(is_valid, "!prof is {}, expected \"unknown\" and a nonempty pass name", display_metadata(module, node));
    Ok(())
}
