//! `loop-unroll<runtime>`: unrolls a small loop of one block whose trip count is known on entry.
//!
//! A new loop executes whole groups of iterations without their exit tests. The original loop follows it and executes
//! the rest, which is at least one iteration. So the exit and the uses after the loop do not change.

use ir_analysis::Query;
use ir_core::{
    AttrKind, BinaryOp, Block, Builder, Editor, Inst, IntPredicate, Md, MdKind, NodeBuf, RemarkKind, Type, Value,
};
use ir_transform_utils::{
    Optimization, OptimizationContext, erase_and_queue_operands, erase_dead_recursively, impl_function_pass,
};
use smallvec::SmallVec;

use crate::OptSettings;
use crate::loops::canonical_form::{CanonicalLoop, canonicalize_loops, get_terminator};
use crate::loops::cloning::{IterationCloner, get_clone_cost};
use crate::loops::induction::BackEdgeCount;

/// The maximum cost of all iterations of one group.
const MAX_UNROLLED_COST: u32 = 40;
/// The numbers of iterations in a group, in order of preference. Each is a power of two.
const UNROLL_FACTORS: [u32; 2] = [4, 2];

/// The pass `loop-unroll<runtime>`.
#[derive(Clone, Debug)]
pub(crate) struct RuntimeUnroll(pub(crate) OptSettings);

impl_function_pass!(RuntimeUnroll);

impl Optimization for RuntimeUnroll {
    const NAME: &'static str = "loop-unroll<runtime>";
    type Scratch = ();

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, ()>) -> bool {
        let OptimizationContext { report, analyses, .. } = context;
        let attributes = editor.function_attributes();
        if attributes.has(AttrKind::OptSize) || attributes.has(AttrKind::MinSize) || attributes.has(AttrKind::Cold) {
            return false;
        }
        let mut is_changed: bool = false;
        let Some(loops) = canonicalize_loops(editor, analyses, &mut is_changed) else { return false };
        if self.0.get_costs(editor).has_branch_divergence {
            return is_changed;
        }
        // The counts are expanded first, while the analyses are current.
        let mut plans: Vec<(CanonicalLoop<'_>, u32, Value)> = Vec::new();
        for id in loops.iter() {
            if let Some(current) = CanonicalLoop::new(editor, &loops, id)
                && let Some(factor) = choose_factor(editor, &current)
                && let Some(count) = BackEdgeCount::find(editor, analyses, &current)
                && count.test.variable.get_step_type(editor).int_bits() >= Some(8)
            {
                plans.push((current, factor, count.expand(editor, analyses, &current)));
            }
        }
        let mut cloner: IterationCloner<'_> = IterationCloner::new(editor);
        for (current, factor, count) in plans {
            let branch: Inst = get_terminator(editor, current.latch);
            report.remark(RemarkKind::Passed, "Unrolled", editor, branch, || format!("unrolled the loop by {factor}"));
            report.count("loops unrolled");
            create_unrolled_loop(editor, &mut cloner, &current, factor, count);
            is_changed = true;
        }
        is_changed
    }
}

fn choose_factor(editor: &Editor<'_>, current: &CanonicalLoop<'_>) -> Option<u32> {
    let opt_outs: [&[u8]; 3] =
        [b"llvm.loop.unroll.disable", b"llvm.loop.unroll.runtime.disable", b"llvm.loop.disable_nonforced"];
    if current.blocks().len() != 1 || opt_outs.iter().any(|name| current.has_property(editor, name)) {
        return None;
    }
    let mut cost: u32 = 0;
    for inst in editor.insts(current.header) {
        // A call costs far more than the exit test that unrolling saves.
        let is_call: bool = editor.call(inst).is_some_and(|call| call.intrinsic(editor.module).is_none());
        if is_call || !Query::of(editor).is_guaranteed_to_transfer_execution(inst) {
            return None;
        }
        cost += get_clone_cost(editor, inst)?;
    }
    UNROLL_FACTORS.into_iter().find(|factor| factor * cost <= MAX_UNROLLED_COST)
}

/// Inserts a loop before `current` that executes `back_edge_count` iterations, rounded down to a multiple of `factor`.
fn create_unrolled_loop(
    editor: &mut Editor<'_>,
    cloner: &mut IterationCloner<'_>,
    current: &CanonicalLoop<'_>,
    factor: u32,
    mut back_edge_count: Value,
) {
    let (header, guard) = (current.header, current.preheader);
    let (ty, back_edge): (Type, Inst) = (editor.ty(back_edge_count), get_terminator(editor, header));
    let (zero, location): (Value, Md) = (editor.module.zero(ty), editor.location(back_edge));
    let phis: SmallVec<Inst, 8> = editor.phis(header).collect();
    let inputs: SmallVec<[Value; 2], 8> = phis.iter().map(|&phi| current.get_phi_inputs(editor, phi)).collect();
    let entry_branch: Inst = current.get_entry_branch(editor);
    let remainder_preheader: Block = editor.split_block(entry_branch, "");
    let body: Block = editor.insert_block_after(guard, "");

    let needs_freeze: bool = !Query::of(editor).is_guaranteed_not_undef_or_poison(back_edge_count);
    let mut builder: Builder<'_> = editor.builder_at_end(guard);
    if needs_freeze {
        back_edge_count = builder.freeze(back_edge_count);
    }
    let iteration_count: Value = builder.binary_imm(BinaryOp::And, back_edge_count, -i64::from(factor));
    let has_groups: Value = builder.icmp(IntPredicate::Ne, iteration_count, zero);
    builder.branch(has_groups, body, remainder_preheader);
    builder.switch_to(body);
    let counter: Inst = builder.phi(ty, &[(iteration_count, guard)]);
    let create_phi = |&[start, _]: &[Value; 2]| {
        let ty: Type = builder.ty(start);
        builder.phi(ty, &[(start, guard)])
    };
    let body_phis: SmallVec<Inst, 8> = inputs.iter().map(create_phi).collect();

    let mut values: SmallVec<Value, 8> = body_phis.iter().map(|&phi| phi.into()).collect();
    let mut dead_candidates: Vec<Inst> = Vec::new();
    for _ in 0..factor {
        let clone: Block = cloner.clone_iteration(editor, &[header], &values, body, true)[0];
        values = inputs.iter().map(|&[_, next]| cloner.get_clone(next)).collect();
        let exit_test: Inst = get_terminator(editor, clone);
        erase_and_queue_operands(editor, exit_test, &mut dead_candidates);
        editor.splice_block(clone, body);
    }
    let mut builder: Builder<'_> = editor.builder_at_end(body);
    let remaining: Value = builder.binary_imm(BinaryOp::Add, counter.into(), -i64::from(factor));
    let is_repeated: Value = builder.icmp(IntPredicate::Ne, remaining, zero);
    let body_back_edge: Inst = builder.branch(is_repeated, body, remainder_preheader);
    editor.set_location(body_back_edge, location);
    editor.add_incoming(counter, remaining, body);
    for (index, &phi) in phis.iter().enumerate() {
        editor.add_incoming(body_phis[index], values[index], body);
        let (ty, position) = (editor.ty(phi), editor.start_of(remainder_preheader));
        let start: Inst = editor.builder(position).phi(ty, &[(inputs[index][0], guard), (values[index], body)]);
        editor.remove_incoming(phi, remainder_preheader);
        editor.add_incoming(phi, start.into(), remainder_preheader);
    }
    let loop_id: Md = editor.attachment(back_edge, MdKind::LOOP).unwrap_or(Md::NULL);
    for branch in [body_back_edge, back_edge] {
        let loop_id: Md = create_unrolled_loop_id(editor, loop_id);
        editor.set_attachment(branch, MdKind::LOOP, loop_id);
    }
    // The weights describe the trip count of the whole loop.
    editor.set_attachment(back_edge, MdKind::PROF, Md::NULL);
    erase_dead_recursively(editor, &mut dead_candidates);
}

/// A new loop ID with the properties of `original`, which may be null, and `llvm.loop.unroll.disable`.
fn create_unrolled_loop_id(editor: &Editor<'_>, original: Md) -> Md {
    let module = editor.module;
    let loop_id: Md = module.reserve_node();
    let disable: Md = module.md_tuple(&[module.md_string("llvm.loop.unroll.disable")]);
    let properties = module.md_operands(original).iter().copied().skip(1);
    let operands: SmallVec<Md, 4> = [loop_id].into_iter().chain(properties).chain([disable]).collect();
    module.define_node(loop_id, NodeBuf::tuple(&operands).set_distinct(true));
    loop_id
}
