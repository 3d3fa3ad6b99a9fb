//! Named metadata, including the module flags.

use hashbrown::HashMap;
use ir_core::{Md, Module, NodeKind, Place};

use super::display::{display_metadata, escape_name};
use super::values::{is_function, is_md_int, is_md_string, md_as_int, strip_casts};
use super::versions::is_llvm_23_or_later;
use super::{CheckResult, VerifierDiagnostics, VerifyResult, llvm23, locate_debug_info_error, locate_error, tbaa};

use super::flag_behavior::{APPEND, APPEND_UNIQUE, MAX, MIN, REQUIRE};

pub(super) fn check_named_metadata(module: &Module) -> VerifyResult {
    let mut diagnostics = VerifierDiagnostics::default();
    for named in &module.named_metadata {
        let name: &[u8] = &named.name;
        if name.starts_with(b"llvm.dbg.") && name != b"llvm.dbg.cu" {
            diagnostics.record(Err(locate_debug_info_error(Place::Module)(error_message!(
                "named metadata !{} has the reserved prefix llvm.dbg., expected only !llvm.dbg.cu",
                escape_name(name)
            ))));
        }
        if *named.name == *b"llvm.errno.tbaa" && named.nodes.is_empty() {
            return Err(locate_error(Place::Module)(error_message!(
                "!llvm.errno.tbaa has no operands, expected at least 1"
            )));
        }
        for &node in &named.nodes {
            check_operand(module, &named.name, node).map_err(locate_error(Place::Node(node)))?;
            if *named.name == *b"llvm.dbg.cu" && module.node_of(NodeKind::CompileUnit, node).is_none() {
                diagnostics.record(Err(locate_debug_info_error(Place::Node(node))(error_message!(
                    "is an operand of !llvm.dbg.cu, expected a DICompileUnit"
                ))));
            }
        }
    }
    check_flags(module)?;
    diagnostics.error.map_or(Ok(()), Err)
}

fn check_operand(module: &Module, name: &[u8], node: Md) -> CheckResult {
    ensure!(
        module.node(node).is_some() || name == b"llvm.dbg.cu",
        "is an operand of !{}, expected a metadata node",
        escape_name(name)
    );
    match name {
        b"llvm.ident" | b"llvm.commandline" => {
            let is_valid = matches!(*module.md_operands(node), [text] if is_md_string(text));
            ensure!(is_valid, "is an operand of !{}, expected a node with exactly one string", escape_name(name));
            Ok(())
        }
        b"llvm.errno.tbaa" => tbaa::check_tag(module, node, &mut tbaa::TbaaCache::default()),
        _ => Ok(()),
    }
}

fn check_flags(module: &Module) -> VerifyResult {
    let (flags, mut values) = (module.named_nodes("llvm.module.flags"), HashMap::new());
    flags
        .iter()
        .try_for_each(|&flag| check_flag(module, flag, &mut values).map_err(locate_error(Place::Node(flag))))?;
    for &flag in flags {
        if let [behavior, _, requirement] = *module.md_operands(flag)
            && module.md_as_u64(behavior) == Some(REQUIRE)
            && let [key, value] = *module.md_operands(requirement)
            && values.get(&key) != Some(&value)
        {
            let actual =
                values.get(&key).map_or("missing".into(), |&actual| display_metadata(module, actual).to_string());
            return Err(locate_error(Place::Node(flag))(error_message!(
                "required module flag {} is {actual}, expected {}",
                display_metadata(module, key),
                display_metadata(module, value)
            )));
        }
    }
    let [platform, version] = ["aarch64-elf-pauthabi-platform", "aarch64-elf-pauthabi-version"];
    let has_integer_flag = |key| module.flag(key).is_some_and(|value| is_md_int(module, value));
    if has_integer_flag(platform) != has_integer_flag(version) {
        let (present, missing) = if has_integer_flag(platform) { (platform, version) } else { (version, platform) };
        return Err(locate_error(Place::Module)(error_message!(
            "module flag \"{present}\" requires the integer module flag \"{missing}\""
        )));
    }
    Ok(())
}

/// Checks the module flag `flag`. `values` maps the names of the preceding flags to their values.
fn check_flag(module: &Module, flag: Md, values: &mut HashMap<Md, Md>) -> CheckResult {
    let [behavior, key, value] = *module.md_operands(flag) else {
        bail!(
            "module flag has {} operands, expected 3: a behavior, a name and a value",
            module.md_operands(flag).len()
        );
    };
    let Some(behavior) = module.md_as_u64(behavior).filter(|behavior| (1..=MIN).contains(behavior)) else {
        bail!("module flag behavior is {}, expected an integer from 1 to {MIN}", display_metadata(module, behavior));
    };
    let name = module
        .md_as_bytes(key)
        .ok_or_else(|| error_message!("module flag name is {}, expected a string", display_metadata(module, key)))?;
    let (is_valid, expected) = match behavior {
        MIN => (md_as_int(module, value).is_some_and(|value| !value.is_negative()), "a non-negative integer"),
        MAX => (is_md_int(module, value), "an integer"),
        REQUIRE => {
            (matches!(*module.md_operands(value), [key, _] if is_md_string(key)), "the name and value of a flag")
        }
        APPEND | APPEND_UNIQUE => (value.is_node(), "a node"),
        _ => (true, ""),
    };
    ensure!(
        is_valid,
        "module flag \"{}\" with behavior {behavior} is {}, expected {expected}",
        escape_name(name),
        display_metadata(module, value)
    );
    ensure!(
        behavior == REQUIRE || values.insert(key, value).is_none(),
        "module flag \"{}\" is repeated, expected a unique name",
        escape_name(name)
    );
    match name {
        b"wchar_size" | b"SemanticInterposition" => {
            ensure!(
                is_md_int(module, value),
                "module flag \"{}\" is {}, expected an integer",
                escape_name(name),
                display_metadata(module, value)
            );
        }
        b"Linker Options" => {
            let is_upgraded = module.named_metadata.iter().any(|named| *named.name == *b"llvm.linker.options");
            ensure!(
                is_upgraded,
                "module flag \"Linker Options\" is obsolete, expected the named metadata !llvm.linker.options"
            );
        }
        b"CG Profile" => {
            let is_endpoint = |md: Md| {
                md.is_null()
                    || module.md_as_constant(md).is_some_and(|f| is_function(module, strip_casts(module, None, f)))
            };
            let is_edge = |&edge: &Md| matches!(*module.md_operands(edge), [from, to, count] if is_endpoint(from) && is_endpoint(to) && is_md_int(module, count));
            for &edge in module.md_operands(value) {
                ensure!(
                    is_edge(&edge),
                    "module flag \"CG Profile\" has the entry {}, expected two functions or nulls, and a count",
                    display_metadata(module, edge)
                );
            }
        }
        _ if is_llvm_23_or_later(module) => llvm23::module_flags::check_flag(module, behavior, name, value)?,
        _ => {}
    }
    Ok(())
}
