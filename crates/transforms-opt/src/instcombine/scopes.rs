//! Erases the declarations of alias scopes that no longer separate any accesses. Inlining leaves many of them.

use hashbrown::HashSet;
use ir_core::{Editor, Inst, Md, MdKind, MetadataOperand, Op, Report, Value, ValueKind};

/// Erases each `llvm.experimental.noalias.scope.decl` whose scope does not occur in both an `!alias.scope` and a
/// `!noalias` of the function. Returns whether the function changed.
pub(super) fn erase_unused_scope_declarations(editor: &mut Editor<'_>, report: &mut Report) -> bool {
    let module = editor.module;
    let callee: Option<Value> = module.find_global("llvm.experimental.noalias.scope.decl").map(Value::from);
    let Some(callee) = callee.filter(|callee| editor.operand_pool().contains(callee)) else { return false };
    let mut declarations: Vec<Inst> = Vec::new();
    // Holds both the lists and their scopes, so that each list is read once.
    let mut used: HashSet<(MdKind, Md)> = HashSet::new();
    for inst in editor.all_insts() {
        if matches!(editor.op(inst), Op::Call(_)) && editor.operand(inst, 0) == callee {
            declarations.push(inst);
            continue;
        }
        for attachment in editor.attachments(inst) {
            let kind: MdKind = attachment.kind;
            if matches!(kind, MdKind::ALIAS_SCOPE | MdKind::NOALIAS) && used.insert((kind, attachment.node)) {
                used.extend(module.md_operands(attachment.node).iter().map(|&scope| (kind, scope)));
            }
        }
    }
    let is_used =
        |&scope: &Md| used.contains(&(MdKind::ALIAS_SCOPE, scope)) && used.contains(&(MdKind::NOALIAS, scope));
    declarations.retain(|&inst| {
        get_declared_scopes(editor, inst).is_some_and(|list| !module.md_operands(list).iter().any(is_used))
    });
    for &declaration in &declarations {
        editor.erase(declaration);
        report.count("scope declarations erased");
    }
    !declarations.is_empty()
}

fn get_declared_scopes(editor: &Editor<'_>, declaration: Inst) -> Option<Md> {
    let ValueKind::MetadataAsValue(wrapped) = editor.operands(declaration).get(1)?.kind() else { return None };
    if let MetadataOperand::Md(list) = editor.get_metadata_operand(wrapped) { Some(list) } else { None }
}
