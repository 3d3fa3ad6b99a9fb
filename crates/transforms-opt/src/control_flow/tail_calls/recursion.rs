//! Turns the `tail` calls of a function to itself into back edges.
//!
//! If the function returns `call op value` for an associative and commutative `op`, the values are collected in an
//! accumulator, which every remaining `ret` combines with its own result.

use ir_analysis::Query;
use ir_core::{
    AttrKind, BinaryOp, Block, Editor, InsertPoint, Inst, InstFlags, Intrinsic, Op, RemarkKind, Report, TailCallKind,
    Type, Value,
};
use ir_transform_utils::{is_safe_to_speculate, remove_phi_entries};

use super::is_stack_argument;
use crate::control_flow::simplifier::get_jump_target;

/// The most instructions between a call and the end of its block, and in a separate return block.
const MAX_TRAILING_INSTS: usize = 16;

/// A recursive call whose result is returned.
struct TailCall {
    call: Inst,
    /// The instruction that combines the result with another value before it is returned.
    accumulation: Option<(BinaryOp, Inst)>,
}

fn get_identity(op: BinaryOp) -> Option<i64> {
    match op {
        BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor => Some(0),
        BinaryOp::Mul => Some(1),
        BinaryOp::And => Some(-1),
        _ => None,
    }
}

fn is_lifetime_end(query: Query<'_>, inst: Inst) -> bool {
    query.match_intrinsic(Intrinsic::LIFETIME_END, inst.into()).is_some()
}

/// Whether the frame of one call of the function can serve the next.
fn can_reuse_frame(editor: &Editor<'_>) -> bool {
    let (query, module) = (Query::of(editor), editor.module);
    let is_supported = |inst: Inst| match editor.op(inst) {
        Op::Alloca(alloca) => {
            Some(editor.block_of(inst)) == editor.entry() && editor.operand(inst, 0).is_constant() && !alloca.inalloca
        }
        Op::Call(site) => {
            site.tail != Some(TailCallKind::MustTail)
                && editor.call(inst).and_then(|call| call.intrinsic(module)) != Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE)
        }
        _ => true,
    };
    let is_special = |argument: Value| {
        is_stack_argument(query, argument) || query.attribute_of(argument, AttrKind::SwiftError).is_some()
    };
    // A function of one block, such as a `fabs` that calls `fabs`, relies on the code generator to expand the call.
    editor.entry() != editor.last_block()
        && !module.is_interposable(editor.global())
        && !editor.function_attributes().has(AttrKind::Convergent)
        && module.as_function(editor.global().value_type).is_some_and(|ty| !ty.variadic)
        && !editor.args().map(Value::from).any(is_special)
        && editor.insts_since(0).all(is_supported)
}

/// The `ret` that follows the end of `block` without any effect in between.
fn find_return(editor: &Editor<'_>, block: Block) -> Option<Inst> {
    let end: Option<Inst> = match get_jump_target(editor, block) {
        None => editor.last_inst(block),
        Some(target) => editor
            .insts(target)
            .take(MAX_TRAILING_INSTS)
            .find(|&inst| editor.op(inst) != Op::Phi && !is_lifetime_end(Query::of(editor), inst)),
    };
    end.filter(|&inst| editor.op(inst) == Op::Ret)
}

fn find_tail_call(editor: &Editor<'_>, block: Block) -> Option<TailCall> {
    let (query, ret) = (Query::of(editor), find_return(editor, block)?);
    let trailing = std::iter::successors(editor.last_inst(block), |&inst| editor.previous_inst(inst)).skip(1);
    let can_precede_call = |&inst: &Inst| {
        is_lifetime_end(query, inst) || !query.may_read_memory(inst) && is_safe_to_speculate(query, inst, inst)
    };
    let call = editor.call(trailing.take(MAX_TRAILING_INSTS).find(|inst| !can_precede_call(inst))?)?;
    if call.callee != editor.id().into()
        || call.direct_callee(editor.module)?.as_function()?.conv != call.site.conv
        || call.site.tail != Some(TailCallKind::Tail)
        || !call.bundle_shapes.is_empty()
    {
        return None;
    }
    let Some(&returned) = editor.operands(ret).first() else {
        return Some(TailCall { call: call.inst, accumulation: None });
    };
    let is_return_phi = |&inst: &Inst| {
        editor.op(inst) == Op::Phi && editor.block_of(inst) == editor.block_of(ret) && editor.block_of(inst) != block
    };
    let result: Inst = match returned.as_inst().filter(is_return_phi) {
        Some(phi) => editor.incoming_from(phi, block)?.as_inst()?,
        None => returned.as_inst()?,
    };
    let user: Inst = editor.only_use(call.inst)?.user;
    match editor.op(result) {
        _ if result == call.inst => Some(TailCall { call: call.inst, accumulation: None }),
        Op::Binary(op) if result == user && get_identity(op).is_some() && editor.ty(result).is_int() => {
            editor.only_use(result).map(|_| TailCall { call: call.inst, accumulation: Some((op, result)) })
        }
        _ => None,
    }
}

/// Creates a new entry block with the `alloca`s, which branches to `header`, the old one.
fn create_entry_block(editor: &mut Editor<'_>, header: Block) -> Block {
    let entry: Block = editor.create_block();
    editor.move_block_after(entry, None);
    let name: Vec<u8> = editor.name(header).to_vec();
    if !name.is_empty() {
        editor.set_name(header, "recursion");
        editor.set_name(entry, name);
    }
    let allocas: Vec<Inst> = editor.insts(header).filter(|&inst| matches!(editor.op(inst), Op::Alloca(_))).collect();
    allocas.into_iter().for_each(|alloca| editor.move_inst(alloca, InsertPoint::End(entry)));
    editor.builder_at_end(entry).jump(header);
    entry
}

/// Replaces the recursive tail calls by branches, and returns whether there were any. It may leave unreachable blocks.
pub(super) fn eliminate_recursion(editor: &mut Editor<'_>, report: &mut Report) -> bool {
    let mut tail_calls: Vec<TailCall> = editor.blocks().filter_map(|block| find_tail_call(editor, block)).collect();
    let Some(header) = editor.entry().filter(|_| !tail_calls.is_empty() && can_reuse_frame(editor)) else {
        return false;
    };
    let first_accumulation: Option<(BinaryOp, Inst)> = tail_calls.iter().find_map(|tail_call| tail_call.accumulation);
    tail_calls.retain(|tail_call| tail_call.accumulation.zip(first_accumulation).is_none_or(|(a, b)| a.0 == b.0));

    let entry: Block = create_entry_block(editor, header);
    let position: InsertPoint = editor.start_of(header);
    let mut parameter_phis: Vec<(usize, Inst)> = Vec::new();
    for (index, argument) in editor.args().map(Value::from).enumerate() {
        if tail_calls.iter().any(|tail_call| editor.operand(tail_call.call, 1 + index) != argument) {
            let ty: Type = editor.ty(argument);
            let phi: Inst = editor.insert(position, Op::Phi, InstFlags::empty(), ty, &[]);
            editor.replace_all_uses_with(argument, phi);
            editor.add_incoming(phi, argument, entry);
            parameter_phis.push((index, phi));
        }
    }
    let accumulator: Option<(BinaryOp, Inst)> = first_accumulation.and_then(|(op, inst)| {
        let ty: Type = editor.ty(inst);
        let operands: [Value; 2] = [editor.module.const_int(ty, get_identity(op)?), entry.into()];
        Some((op, editor.insert(position, Op::Phi, InstFlags::empty(), ty, &operands)))
    });

    for TailCall { call, accumulation } in tail_calls {
        report.remark(RemarkKind::Passed, "TailRecursion", editor, call, || {
            "replaced the recursive call by a loop".into()
        });
        report.count("recursive calls eliminated");
        let block: Block = editor.block_of(call);
        for &(index, phi) in &parameter_phis {
            let argument: Value = editor.operand(call, 1 + index);
            editor.add_incoming(phi, argument, block);
        }
        if let Some(target) = get_jump_target(editor, block) {
            remove_phi_entries(editor, block, target);
        }
        let terminator: Inst = editor.last_inst(block).expect("a block has a terminator");
        if let Some((op, phi)) = accumulator {
            let mut next: Value = phi.into();
            if let Some((_, inst)) = accumulation {
                let operand: Value = editor.operand(inst, usize::from(editor.operand(inst, 0) == call.into()));
                next = editor.builder_before(inst).binary(op, next, operand);
                editor.erase(inst);
            }
            editor.add_incoming(phi, next, block);
        }
        let jump: Inst = editor.builder_before(terminator).jump(header);
        editor.copy_attachments(call, jump, &[ir_core::MdKind::DBG]);
        editor.erase(terminator);
        editor.erase(call);
    }
    if let Some((op, phi)) = accumulator {
        let terminators = editor.blocks().filter_map(|block| editor.last_inst(block));
        for ret in terminators.filter(|&inst| editor.op(inst) == Op::Ret).collect::<Vec<Inst>>() {
            let result: Value = editor.operand(ret, 0);
            let combined: Value = editor.builder_before(ret).binary(op, phi.into(), result);
            editor.set_operand(ret, 0, combined);
        }
    }
    true
}
