//! Converts calls of `llvm.dbg.*` to debug records, which replace them since LLVM 19.

use ir_core::{
    Assignment, DebugRecord, DwarfSet, Editor, EntityRef, GlobalId, Inst, Md, MetadataOperand, Module, NodeBuf,
    NodeKind, RecordKind, Threads,
};

use super::Plan;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Direct(RecordKind),
    /// `llvm.dbg.addr`: a value that is read through a pointer.
    Address,
}

impl Kind {
    pub fn from_name(name: &str) -> Option<Kind> {
        Some(match name {
            "addr" => Kind::Address,
            "assign" => Kind::Direct(RecordKind::Assign),
            "declare" => Kind::Direct(RecordKind::Declare),
            "label" => Kind::Direct(RecordKind::Label),
            "value" => Kind::Direct(RecordKind::Value),
            _ => return None,
        })
    }
}

/// Converts the calls of each [`Plan::Record`] in `plans`. They can be half of a module and need no new declaration, so
/// functions are converted in parallel.
pub(super) fn convert_calls(module: &mut Module, plans: &[(GlobalId, Option<Plan>)], threads: Threads) {
    let kinds: Vec<(GlobalId, Kind)> = plans
        .iter()
        .filter_map(|&(id, plan)| if let Plan::Record(kind) = plan? { Some((id, kind)) } else { None })
        .collect();
    if kinds.is_empty() {
        return;
    }
    module.edit_all(threads, |(), editor| {
        for inst in (0..editor.inst_id_bound()).map(Inst::new) {
            if editor.is_erased(inst) || !matches!(editor.op(inst), ir_core::Op::Call(_)) {
                continue;
            }
            let callee = editor.operand(inst, 0).as_global();
            let Some(&(_, kind)) = kinds.iter().find(|&&(id, _)| Some(id) == callee) else { continue };
            // Erasing a call moves its records to the next instruction, so their order is independent of the visit
            // order.
            if let Some(record) = create_record(editor, inst, kind) {
                editor.add_record(inst, record);
            }
            editor.erase(inst);
        }
    });
}

/// Returns the record for the call `inst`, or `None` if it has no current equivalent. A missing or invalid operand
/// becomes null, which the verifier reports.
fn create_record(editor: &mut Editor<'_>, inst: Inst, kind: Kind) -> Option<DebugRecord> {
    let (module, location) = (editor.module, editor.location(inst));
    let mut args = [None; 6];
    let call_args = editor.call(inst)?.args;
    args.iter_mut().zip(call_args).for_each(|(arg, value)| *arg = value.as_wrapped());
    // Until LLVM 6, `llvm.dbg.value` had an offset after the value.
    if let (Kind::Direct(RecordKind::Value), &[_, offset, _, _]) = (kind, call_args) {
        module.is_zero(offset).then_some(())?;
        args.copy_within(2..4, 1);
    }
    let nodes = args.map(|arg| match arg.map(|wrapped| editor.get_metadata_operand(wrapped)) {
        Some(MetadataOperand::Md(md)) if md.is_node() => md,
        _ => Md::NULL,
    });
    let mut operand =
        |index: usize| args[index].unwrap_or_else(|| editor.create_metadata_operand(MetadataOperand::Md(Md::NULL)));
    let (kind, expression) = match kind {
        Kind::Direct(kind @ RecordKind::Label) => {
            return Some(DebugRecord {
                kind,
                value: None,
                variable: nodes[0],
                expression: Md::NULL,
                assign: None,
                location,
            });
        }
        Kind::Direct(kind) => (kind, nodes[2]),
        Kind::Address => (RecordKind::Value, append_deref(module, nodes[2]).unwrap_or(nodes[2])),
    };
    let assign =
        (kind == RecordKind::Assign).then(|| Assignment { id: nodes[3], address: operand(4), expression: nodes[5] });
    Some(DebugRecord { kind, value: Some(operand(0)), variable: nodes[1], expression, assign, location })
}

/// Returns `expression` with `DW_OP_deref` inserted before any trailing stack value or fragment operation.
fn append_deref(module: &Module, expression: Md) -> Option<Md> {
    const DEREF: u64 = DwarfSet::Operation.named("DW_OP_deref");
    const STACK_VALUE: u64 = DwarfSet::Operation.named("DW_OP_stack_value");
    const FRAGMENT: u64 = DwarfSet::Operation.named("DW_OP_LLVM_fragment");
    let node = module.node_of(NodeKind::Expression, expression)?;
    let before = node.operations().take_while(|operation| !matches!(operation.code, STACK_VALUE | FRAGMENT));
    let mut elements: Vec<u64> = node.expression().collect();
    elements.insert(before.map(|operation| 1 + operation.arguments().len()).sum(), DEREF);
    Some(module.make_node(&NodeBuf::expression(&elements)))
}
