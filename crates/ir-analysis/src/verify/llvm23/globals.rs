//! The rules of LLVM 23 for global variables and function headers.

use ir_core::{AttrSlot, Constant, Global, GlobalKind, Md, Module, Value};

use super::Llvm23Context;
use crate::verify::display::{display_convention, display_metadata, display_type, escape_name};
use crate::verify::values::is_md_int;
use crate::verify::values::is_reserved;
use crate::verify::{CheckResult, VerifierContext};

const FLAT_SIZE: &str = "amdgpu-flat-work-group-size";

/// Checks `global`, which already satisfies the rules that all releases share.
pub(in crate::verify) fn check_global(
    context: &VerifierContext<'_>,
    llvm23: &Llvm23Context,
    global: &Global,
) -> CheckResult {
    let module = context.module;
    if let Some(node) = global.attachment(llvm23.section_properties) {
        let is_valid =
            matches!(*module.md_operands(node), [kind, size] if is_md_int(module, kind) && is_md_int(module, size));
        ensure!(
            is_valid,
            "!elf_section_properties is {}, expected two integers: the section type and the entry size",
            display_metadata(module, node)
        );
    }
    match &global.kind {
        GlobalKind::Variable(variable) => {
            check_variable_size(module, global)?;
            let structors = variable.initializer.filter(|_| is_reserved(global) && global.name().ends_with(b"tors"));
            structors.map_or(Ok(()), |list| check_structors(module, list))
        }
        GlobalKind::Function(header) => {
            if let Some(intrinsic) = global.intrinsic() {
                let has_valid_type = intrinsic.overloads_of(module, global.value_type).is_some();
                ensure!(
                    has_valid_type,
                    "type {} does not match the signature of {intrinsic:?} in LLVM 23",
                    display_type(module, global.value_type)
                );
            }
            let set = module.attr_set_at(global.attributes, AttrSlot::Function);
            if let Some(name) = module.string_attribute(set, "alloc-variant-zeroed")
                && let Some(variant) = module.find_global(name).and_then(|id| module.global(id).as_function())
            {
                ensure!(
                    variant.conv == header.conv,
                    "\"alloc-variant-zeroed\" function @{} has the calling convention {}, expected {}",
                    escape_name(name),
                    display_convention(variant.conv),
                    display_convention(header.conv)
                );
            }
            global
                .attachment(llvm23.work_group_size)
                .map_or(Ok(()), |node| check_work_group_size(context, global, node))
        }
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => Ok(()),
    }
}

fn check_variable_size(module: &Module, global: &Global) -> CheckResult {
    let index_bits = module.layout().index_bits(global.address_space);
    if index_bits < 64 && module.is_sized(global.value_type) {
        let size = module.alloc_size(global.value_type);
        ensure!(
            size >> index_bits == 0,
            "size of {size} bytes exceeds address space {}, expected less than 2^{index_bits}",
            global.address_space
        );
    }
    Ok(())
}

/// Checks `list`, the initializer of `llvm.global_ctors` or `llvm.global_dtors`.
fn check_structors(module: &Module, list: Value) -> CheckResult {
    let Some(Constant::Aggregate(entries)) = module.constant(list) else { return Ok(()) };
    for (index, &entry) in entries.iter().enumerate() {
        let function = module.const_element(entry, 1).and_then(|function| module.constant(function));
        ensure!(
            !matches!(function, Some(Constant::PtrAuth(_))),
            "the function of element {index} is a ptrauth constant: use the module flag \"ptrauth-init-fini\""
        );
    }
    Ok(())
}

fn check_work_group_size(context: &VerifierContext<'_>, function: &Global, node: Md) -> CheckResult {
    let (module, dimensions) = (context.module, context.module.md_operands(node));
    ensure!(dimensions.len() == 3, "!reqd_work_group_size has {} operands, expected 3", dimensions.len());
    let product = dimensions.iter().try_fold(1u64, |product, &size| product.checked_mul(module.md_as_u64(size)?));
    let product = product.ok_or_else(|| {
        error_message!(
            "!reqd_work_group_size is {}, expected integers whose product is less than 2^64",
            display_metadata(module, node)
        )
    })?;
    if context.triple.arch.is_amdgpu() {
        let value = module.string_attribute(module.attr_set_at(function.attributes, AttrSlot::Function), FLAT_SIZE);
        let value = value
            .ok_or_else(|| error_message!("!reqd_work_group_size requires \"{FLAT_SIZE}\"=\"{product},{product}\""))?;
        let bounds = str::from_utf8(value).ok().and_then(|text| text.split_once(','));
        ensure!(
            bounds.is_some_and(|(minimum, maximum)| [minimum, maximum].map(parse_unsigned) == [Some(product); 2]),
            "\"{FLAT_SIZE}\" is \"{}\", expected \"{product},{product}\" from !reqd_work_group_size",
            escape_name(value)
        );
    }
    Ok(())
}

/// Parses an unsigned 32-bit integer with an optional radix prefix and surrounding whitespace.
fn parse_unsigned(text: &str) -> Option<u64> {
    let (radix, digits) = match text.trim().as_bytes() {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', b'o', digits @ ..] | digits @ [b'0', ..] => (8, digits),
        digits => (10, digits),
    };
    let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?;
    u32::from_str_radix(digits, radix).ok().map(u64::from)
}
