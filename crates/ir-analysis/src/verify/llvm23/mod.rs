//! The rules that LLVM 23 adds. Callers apply them only to modules of that release.

mod attachments;
pub(super) mod globals;
pub(super) mod module_flags;

use ir_core::{MdKind, Module, Type, Value};

use super::CheckResult;
use super::body::FunctionVerifier;
use super::display::display_type;

/// The module flags and metadata kinds that the rules use, looked up once.
pub(super) struct Llvm23Context {
    /// The module flag `require-logical-pointer`.
    requires_logical_pointers: bool,
    no_fp_class: MdKind,
    inline_history: MdKind,
    cache_hint: MdKind,
    expected_active_lanes: MdKind,
    section_properties: MdKind,
    work_group_size: MdKind,
}

impl Llvm23Context {
    pub(super) fn new(module: &Module) -> Llvm23Context {
        Llvm23Context {
            requires_logical_pointers: module_flags::is_flag_set(module, "require-logical-pointer"),
            no_fp_class: module.md_kind("nofpclass"),
            inline_history: module.md_kind("inline_history"),
            cache_hint: module.md_kind("mem.cache_hint"),
            expected_active_lanes: module.md_kind("amdgpu.expected.active.lanes"),
            section_properties: module.md_kind("elf_section_properties"),
            work_group_size: module.md_kind("reqd_work_group_size"),
        }
    }

    /// Checks that the module allows `opcode`, which is `alloca` or `getelementptr`.
    #[inline]
    pub(super) fn check_physical_pointer(&self, opcode: &str) -> CheckResult {
        ensure!(
            !self.requires_logical_pointers,
            "{opcode} is not valid with the module flag \"require-logical-pointer\""
        );
        Ok(())
    }
}

impl FunctionVerifier<'_> {
    /// Checks that the well-typed `indices` of a `getelementptr` into `source` address whole bytes.
    pub(super) fn check_vector_indices(&self, source: Type, indices: &[Value]) -> CheckResult {
        let (module, mut indexed) = (self.module, source);
        for &index in indices.iter().skip(1) {
            let field = if indexed.is_struct() {
                module.splat_value(index).and_then(|index| module.as_u64(index))
            } else {
                None
            };
            let Some(element) = module.element_type(indexed, field.unwrap_or(0)) else { break };
            if indexed.is_vector() {
                let bits = module.size_in_bits(element);
                ensure!(
                    bits % 8 == 0,
                    "indexes the vector {} with elements of {bits} bits, expected a multiple of 8",
                    display_type(module, indexed)
                );
            }
            indexed = element;
        }
        Ok(())
    }
}
