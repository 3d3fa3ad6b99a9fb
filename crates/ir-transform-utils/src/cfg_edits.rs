//! Edits of the control-flow graph that keep PHIs consistent with the edges.

use cranelift_entity::EntitySet;
use ir_analysis::Cfg;
use ir_core::{Block, Editor, Function, InsertPoint, Inst, InstFlags, Md, MdKind, Module, Op, Type, Value};
use smallvec::SmallVec;

/// Removes from each PHI of `to` one entry for `from`, because one edge between them is removed. A PHI without
/// entries is replaced by poison.
#[doc(alias = "removePredecessor")]
pub fn remove_phi_entries(editor: &mut Editor<'_>, from: Block, to: Block) {
    for phi in editor.phis(to).collect::<SmallVec<Inst, 8>>() {
        editor.remove_incoming(phi, from);
        if editor.operands(phi).is_empty() {
            editor.erase(phi);
        }
    }
}

/// Gives each PHI of `to` exactly `edge_count` entries for `from`, by removing or repeating those that it has. A PHI
/// without entries is replaced by poison.
pub fn set_phi_entry_count(editor: &mut Editor<'_>, from: Block, to: Block, edge_count: usize) {
    for phi in editor.phis(to).collect::<SmallVec<Inst, 8>>() {
        let mut entries = editor.incoming(phi).filter(|&(_, source)| source == from);
        let Some((value, _)) = entries.next() else { continue };
        let entry_count: usize = 1 + entries.count();
        (entry_count..edge_count).for_each(|_| editor.add_incoming(phi, value, from));
        if entry_count == edge_count + 1 {
            editor.remove_incoming(phi, from);
        } else if entry_count > edge_count {
            let mut kept_indices = 0..edge_count;
            editor.retain_incoming(phi, |_, source| source != from || kept_indices.next().is_some());
        }
        if editor.operands(phi).is_empty() {
            editor.erase(phi);
        }
    }
}

/// The only successor that `terminator` can take, if it is a `br` or `switch` on a constant.
pub fn find_constant_successor(module: &Module, function: &Function, terminator: Inst) -> Option<Block> {
    select_successor(module, function.op(terminator), function.operands(terminator))
}

/// Like [`find_constant_successor`], for a terminator that has `op` and `operands`.
pub fn select_successor(module: &Module, op: Op, operands: &[Value]) -> Option<Block> {
    match (op, operands) {
        (Op::Br, &[Value::TRUE, target, _] | &[Value::FALSE, _, target]) => target.as_block(),
        (Op::Switch, [value, default, cases @ ..]) if module.as_int(*value).is_some() => {
            cases.as_chunks().0.iter().find(|[case, _]| case == value).map_or(default, |[_, target]| target).as_block()
        }
        _ => None,
    }
}

/// Replaces `terminator` by a branch to `target`, which is one of its successors, and returns that branch.
pub fn replace_terminator_with_branch(editor: &mut Editor<'_>, terminator: Inst, target: Block) -> Inst {
    let block: Block = editor.block_of(terminator);
    let mut removed_targets: SmallVec<Block, 4> = editor.successors(block).collect();
    let Some(kept_index) = removed_targets.iter().position(|&successor| successor == target) else {
        panic!("{target} is not a successor of {block}")
    };
    removed_targets.remove(kept_index);
    removed_targets.into_iter().for_each(|removed| remove_phi_entries(editor, block, removed));
    let branch: Inst = editor.builder_before(terminator).jump(target);
    editor.copy_attachments(terminator, branch, &[MdKind::LOOP]);
    editor.erase(terminator);
    branch
}

/// Replaces `first` and the rest of its block by `unreachable`. `first` must be no PHI and no exception pad.
#[doc(alias = "changeToUnreachable")]
pub fn replace_with_unreachable(editor: &mut Editor<'_>, first: Inst) {
    let (block, location) = (editor.block_of(first), editor.location(first));
    for successor in editor.successors(block).collect::<SmallVec<Block, 4>>() {
        remove_phi_entries(editor, block, successor);
    }
    while let Some(last) = editor.last_inst(block).filter(|_| !editor.is_erased(first)) {
        editor.erase(last);
    }
    let end: Inst = editor.insert(InsertPoint::End(block), Op::Unreachable, InstFlags::empty(), Type::VOID, &[]);
    editor.set_location(end, location);
}

/// Replaces `invoke`, which never unwinds, by a `call` and a branch. Returns the call.
#[doc(alias = "changeToCall")]
pub fn convert_invoke_to_call(editor: &mut Editor<'_>, invoke: Inst) -> Inst {
    let (Op::Invoke(site), &[ref operands @ .., normal, _]) = (editor.op(invoke), editor.operands(invoke)) else {
        panic!("{invoke} is a {}, not an invoke", editor.op(invoke).keyword())
    };
    let operands: SmallVec<Value, 8> = operands.into();
    let call: Inst = editor.insert_copy(InsertPoint::Before(invoke), invoke);
    editor.set_operands(call, &operands);
    editor.set_op(call, Op::Call(site));
    // The weights of the two edges are no call count, and a loop ID belongs on the branch.
    editor.set_attachment(call, MdKind::PROF, Md::NULL);
    editor.set_attachment(call, MdKind::LOOP, Md::NULL);
    editor.take_name(call.into(), invoke);
    editor.replace_all_uses_with(invoke, call);
    replace_terminator_with_branch(editor, invoke, normal.as_block().expect("the target of an invoke is a block"));
    call
}

/// Removes the edges from `from` to `to`, which are never taken. Returns false, with no change, if there are none, if
/// the terminator is no `br` or `switch`, or if one is the default edge of a `switch` with other successors.
pub fn remove_edge(editor: &mut Editor<'_>, from: Block, to: Block) -> bool {
    let Some(terminator) = editor.terminator(from).filter(|_| editor.successors(from).any(|target| target == to))
    else {
        return false;
    };
    let other_target: Option<Block> = editor.successors(from).find(|&target| target != to);
    match (editor.op(terminator), other_target) {
        (Op::Br | Op::Switch, None) => replace_with_unreachable(editor, terminator),
        (Op::Br, Some(target)) => _ = replace_terminator_with_branch(editor, terminator, target),
        (Op::Switch, _) if editor.operand(terminator, 1) != to.into() => {
            retain_switch_cases(editor, terminator, |_, target| target != to);
        }
        _ => return false,
    }
    true
}

/// Calls `keep` with the value and target of each case of `switch`, in order, and removes the cases that it rejects,
/// with their weights and PHI entries.
pub fn retain_switch_cases(editor: &mut Editor<'_>, switch: Inst, mut keep: impl FnMut(Value, Block) -> bool) {
    // The first pair is the condition and the default edge.
    let pairs: Vec<[Value; 2]> = editor.operands(switch).as_chunks().0.to_vec();
    let get_target = |pair: &[Value; 2]| pair[1].as_block().expect("the target of a switch is a block");
    let is_kept: Vec<bool> =
        pairs.iter().enumerate().map(|(index, pair)| index == 0 || keep(pair[0], get_target(pair))).collect();
    let operands: Vec<Value> = pairs.iter().zip(&is_kept).filter(|entry| *entry.1).flat_map(|entry| *entry.0).collect();
    editor.set_operands(switch, &operands);
    if let Some(profile) = editor.attachment(switch, MdKind::PROF) {
        let module: &Module = editor.module;
        let entries: &[Md] = module.md_operands(profile);
        let (header, weights) = entries.split_at(entries.len().saturating_sub(pairs.len()));
        let kept_weights = weights.iter().zip(&is_kept).filter(|entry| *entry.1).map(|(weight, _)| weight);
        let entries: Vec<Md> = header.iter().chain(kept_weights).copied().collect();
        editor.set_attachment(switch, MdKind::PROF, module.md_tuple(&entries));
    }
    let block: Block = editor.block_of(switch);
    for (pair, _) in pairs.iter().zip(&is_kept).filter(|entry| !*entry.1) {
        remove_phi_entries(editor, block, get_target(pair));
    }
}

/// Appends `block` to its only predecessor, if that ends in an unconditional branch, and returns the predecessor.
/// A block whose address is taken is not merged.
#[doc(alias = "MergeBlockIntoPredecessor")]
pub fn merge_into_predecessor(editor: &mut Editor<'_>, block: Block) -> Option<Block> {
    let [Some(predecessor), None] = ({
        let mut predecessors = editor.predecessors(block);
        [predecessors.next(), predecessors.next()]
    }) else {
        return None;
    };
    let branch: Inst = editor.terminator(predecessor)?;
    let is_unconditional: bool = editor.op(branch) == Op::Br && editor.operands(branch).len() == 1;
    if !is_unconditional || predecessor == block || editor.has_address_taken(block) {
        return None;
    }
    while let Some(phi) = editor.first_inst(block).filter(|&inst| editor.op(inst) == Op::Phi) {
        // Only in unreachable code can the input be defined by the PHI itself, and `erase` then leaves poison.
        let input: Value = editor.operand(phi, 0);
        editor.replace_and_erase(phi, input);
    }
    editor.erase(branch);
    editor.splice_block(block, predecessor);
    Some(predecessor)
}

/// Erases the blocks that `cfg`, the current graph, does not reach, and returns whether the function changed. A block
/// whose address is taken is reduced to `unreachable`, because a `blockaddress` outside the function may refer to it.
pub fn remove_unreachable_blocks(editor: &mut Editor<'_>, cfg: &Cfg) -> bool {
    let is_reduced = |block: Block| {
        editor.has_address_taken(block) && editor.first_inst(block).map(|inst| editor.op(inst)) == Some(Op::Unreachable)
    };
    let dead_blocks: Vec<Block> =
        editor.blocks().filter(|&block| !cfg.is_reachable(block) && !is_reduced(block)).collect();
    // Each PHI is rewritten once, however many of its predecessors are erased.
    let mut visited_targets: EntitySet<Block> = EntitySet::new();
    for &target in dead_blocks.iter().flat_map(|&block| cfg.successors(block)) {
        if cfg.is_reachable(target) && visited_targets.insert(target) {
            for phi in editor.phis(target).collect::<SmallVec<Inst, 8>>() {
                editor.retain_incoming(phi, |_, predecessor| cfg.is_reachable(predecessor));
            }
        }
    }
    for &block in &dead_blocks {
        while let Some(inst) = editor.last_inst(block) {
            editor.clear_records(inst);
            editor.erase(inst);
        }
    }
    for &block in &dead_blocks {
        if editor.has_address_taken(block) {
            editor.builder_at_end(block).unreachable();
        } else {
            editor.erase_block(block);
        }
    }
    !dead_blocks.is_empty()
}
