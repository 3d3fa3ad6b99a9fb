//! Canonicalizes `metadata` arguments: `!{null}` becomes `!{}`, and a tuple of one constant becomes that constant.

use ir_core::{Function, GlobalId, MetadataAsValue, MetadataOperand, Module, NodeKind, Type};

pub(crate) fn upgrade(module: &mut Module) {
    let takes_metadata = |id: GlobalId| {
        let global = module.global(id);
        global.name().starts_with(b"llvm.") && module.contained_types(global.value_type).any(|ty| ty == Type::METADATA)
    };
    if !module.globals().any(|(id, _)| takes_metadata(id)) {
        return;
    }
    let affected = module.bodies().filter(|body| {
        let mut operands = body.operand_pool().iter().filter_map(|operand| operand.as_wrapped());
        operands.any(|operand| canonicalize_operand(module, body, operand).is_some())
    });
    for id in affected.map(Function::id).collect::<Vec<_>>() {
        module.edit(id, |editor| {
            for inst in editor.insts_since(0).collect::<Vec<_>>() {
                for index in 0..editor.operands(inst).len() {
                    let operand = editor.operand(inst, index).as_wrapped();
                    if let Some(content) =
                        operand.and_then(|operand| canonicalize_operand(editor.module, editor, operand))
                    {
                        let operand = editor.create_metadata_operand(content);
                        editor.set_operand(inst, index, operand);
                    }
                }
            }
        });
    }
}

fn canonicalize_operand(
    module: &Module,
    body: &Function,
    operand: MetadataAsValue,
) -> Option<MetadataOperand<'static>> {
    let MetadataOperand::Md(md) = body.get_metadata_operand(operand) else { return None };
    match *module.node_of(NodeKind::Tuple, md)?.operands() {
        [only] if only.is_null() => Some(MetadataOperand::Md(module.md_tuple(&[]))),
        [only] => module.md_as_constant(only).map(MetadataOperand::Value),
        _ => None,
    }
}
