//! Detects the LLVM release of an input. Bitcode written by LLVM records it. Other input is treated as LLVM 23 if it
//! has a construct or a producer string that only that release has.

use std::cell::LazyCell;

use ir_core::di::{compile_unit, subprogram};
use ir_core::{Global, GlobalId, Intrinsic, LlvmVersion, MdKind, Module, Node, NodeKind, Triple};

use crate::debug_info::is_untyped_subprogram;
use crate::{Origin, flags, local_entities};

/// The input format of a module, with the properties that only its reader can determine.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// A `.ll` file.
    Text {
        /// The oldest release that supports all literals, attribute spellings and instructions of the input.
        syntax_version: LlvmVersion,
        /// Whether the input specifies a data layout.
        has_layout: bool,
    },
    /// A `.bc` file.
    Bitcode {
        /// The major version of the producer, if that is LLVM.
        release: Option<u32>,
    },
}

/// The properties of an input that select its upgrades.
#[derive(Clone, Copy)]
pub(crate) struct Input {
    pub origin: Origin,
    /// The oldest supported release that the input can be from.
    pub version: LlvmVersion,
    /// Whether a compiler is known to have produced the input. If not, it may be handwritten for the requested release.
    pub is_generated: bool,
    /// Whether the data layout is to be kept as written.
    pub keeps_layout: bool,
}

impl Input {
    pub const MODULE_OF_22: Input =
        Input { origin: Origin::Bitcode, version: LlvmVersion::V22, is_generated: true, keeps_layout: false };
}

/// Classifies `module`, whose release must still be the default. `undeclared` lists the intrinsics that it calls
/// without a declaration.
pub(crate) fn detect_input(module: &Module, source: Source, undeclared: &[GlobalId]) -> Input {
    let (origin, keeps_layout, is_23) = match source {
        Source::Text { syntax_version, has_layout } => {
            (Origin::Text, has_layout, syntax_version >= LlvmVersion::V23 || has_evidence_of_23(module, undeclared))
        }
        Source::Bitcode { release: Some(release) } => (Origin::Bitcode, false, release >= LlvmVersion::V23.number()),
        Source::Bitcode { release: None } => {
            (Origin::Bitcode, false, has_evidence_of_23(module, undeclared) || has_instruction_of_23(module))
        }
    };
    let is_generated = origin == Origin::Bitcode || list_producers(module).next().is_some();
    Input { origin, version: if is_23 { LlvmVersion::V23 } else { LlvmVersion::V22 }, is_generated, keeps_layout }
}

fn has_evidence_of_23(module: &Module, undeclared: &[GlobalId]) -> bool {
    let is_new = |version: LlvmVersion| version >= LlvmVersion::V23;
    let mut globals = module.globals().map(|(id, _)| id).chain(undeclared.iter().copied());
    list_producers(module).any(is_producer_of_23)
        || is_new(module.layout().first_version())
        || is_new(Triple::new(&module.triple).get_first_version())
        || !module.inline_asm_properties.is_empty()
        || MdKind::FIXED_SINCE_23.iter().any(|name| module.is_md_kind_declared(name))
        || module.flag(flags::PTRAUTH_INIT_FINI).is_some()
        || module.named_nodes("cfi.functions").iter().any(|&entry| flags::has_cfi_guid(module, entry))
        || module.has_attribute_anywhere(|attribute| is_new(attribute.first_version()))
        || module.derived_type_kinds().any(|kind| is_new(module.get_first_version(kind)))
        || globals.any(|id| is_function_of_23(module, id))
        || !module.named_nodes("llvm.dbg.cu").is_empty() && has_debug_info_of_23(module)
}

/// Returns the strings of `!llvm.ident`, and the producers of the compile units.
fn list_producers(module: &Module) -> impl Iterator<Item = &[u8]> {
    let identifications = module.named_nodes("llvm.ident").iter().flat_map(|&node| module.md_operands(node)).copied();
    let units =
        module.named_nodes("llvm.dbg.cu").iter().filter_map(|&unit| module.node_of(NodeKind::CompileUnit, unit));
    identifications.chain(units.map(|unit| unit.get(compile_unit::PRODUCER))).filter_map(|md| module.md_as_bytes(md))
}

fn is_producer_of_23(identification: &[u8]) -> bool {
    /// The text before a version number, and the first major and minor version that emits LLVM 23.
    const PRODUCERS: &[(&str, [u32; 2])] = &[
        ("rustc version ", [1, 100]),
        ("clang version ", [23, 0]),
        ("flang version ", [23, 0]),
        ("LLVM version ", [23, 0]),
    ];
    let text = String::from_utf8_lossy(identification);
    let is_new = |&(prefix, first): &(&str, [u32; 2])| {
        let version: &str = text.split_once(prefix).map_or("", |(_, rest)| rest);
        let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(|digits| digits.parse().unwrap_or(0));
        [(); 2].map(|()| numbers.next().unwrap_or(0)) >= first
    };
    // Apple's version numbers are independent of LLVM's.
    !text.starts_with("Apple ") && PRODUCERS.iter().any(is_new)
}

fn is_function_of_23(module: &Module, id: GlobalId) -> bool {
    let global: &Global = module.global(id);
    let Some(header) = global.as_function() else { return false };
    let Some(intrinsic) = Intrinsic::from_function_name_in(global.name(), LlvmVersion::V23) else {
        return header.preferred_align.is_some();
    };
    if global.intrinsic() != Some(intrinsic) {
        return true;
    } else if matches!(intrinsic, Intrinsic::VECTOR_SPLICE_LEFT | Intrinsic::VECTOR_SPLICE_RIGHT) {
        return has_variable_splice(module, id);
    } else if intrinsic.has_same_signature(LlvmVersion::V22, LlvmVersion::V23) {
        return false;
    }
    let [old, new] =
        [LlvmVersion::V22, LlvmVersion::V23].map(|version| intrinsic.overloads_in(module, global.value_type, version));
    new.is_some_and(|new| old.is_none_or(|old| old != new && intrinsic.mangled_name(module, &new) == global.name()))
}

/// Whether a call of the splice intrinsic `id` has a non-constant offset.
fn has_variable_splice(module: &Module, id: GlobalId) -> bool {
    let mut calls = module.bodies().flat_map(|body| body.all_insts().filter_map(|inst| body.call(inst)));
    calls
        .any(|call| call.callee == id.into() && call.args.get(2).is_some_and(|&offset| module.as_int(offset).is_none()))
}

fn has_debug_info_of_23(module: &Module) -> bool {
    // LLVM 23 rejects an untyped subprogram. If there is one, a retained type or variable is invalid LLVM 22 debug info
    // rather than evidence of 23.
    let has_untyped_subprogram = LazyCell::new(|| module.nodes().any(|(_, node)| is_untyped_subprogram(node)));
    module.nodes().any(|(_, node)| {
        is_node_of_23(module, node) && (node.kind() != NodeKind::Subprogram || !*has_untyped_subprogram)
    })
}

fn is_node_of_23(module: &Module, node: Node<'_>) -> bool {
    match node.kind() {
        NodeKind::Subprogram => {
            let retained = module.md_operands(node.get(subprogram::RETAINED_NODES));
            retained.iter().any(|&entity| local_entities::is_retained_since_23(module, entity))
        }
        NodeKind::CompileUnit
            if ir_core::DwarfSet::LanguageName.get_first_version(node.int(compile_unit::SOURCE_LANGUAGE_NAME))
                > LlvmVersion::V22 =>
        {
            true
        }
        _ => node.get_fields_newer_than(LlvmVersion::V22).next().is_some(),
    }
}

fn has_instruction_of_23(module: &Module) -> bool {
    module.bodies().any(|body| {
        let get_version =
            |inst| module.get_first_version_of_op(body.op(inst), body.flags(inst), body.result_type(inst));
        body.all_insts().any(|inst| get_version(inst) >= LlvmVersion::V23)
    })
}

#[cfg(test)]
mod tests {
    use super::is_producer_of_23;

    #[test]
    fn producers_are_compared_by_version_number() {
        for (identification, expected) in [
            ("rustc version 1.100.1 (20ddd0171 2026-11-25)", true),
            ("clang LLVM (rustc version 1.101.0-nightly (0 2026-11-01))", true),
            ("rustc version 1.95.0 (59807616e 2026-04-14)", false),
            ("Debian clang version 22.1.8 (1~deb12u1)", false),
            ("clang version 23.0.0git", true),
            ("clang version 3.9.0", false),
            ("Apple clang version 23.0.0", false),
            ("zig 0.17.1", false),
        ] {
            assert_eq!(is_producer_of_23(identification.as_bytes()), expected, "{identification}");
        }
    }
}
