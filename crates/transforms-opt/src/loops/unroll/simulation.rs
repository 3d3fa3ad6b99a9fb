//! Executes a loop on the values that are known at compile time, to find its trip count and its unrolled size.

use cranelift_entity::SecondaryMap;
use ir_analysis::{Cfg, Query};
use ir_core::{ApInt, AttrKind, Block, Editor, Inst, IntPredicate, Op, Value};
use smallvec::SmallVec;

use crate::loops::canonical_form::{CanonicalLoop, get_terminator};
use crate::loops::cloning::get_clone_cost;

/// The limits of an unrolled loop.
#[derive(Clone, Copy)]
struct Budget {
    /// The cost of the instructions that do not fold.
    cost: u32,
    trip_count: u32,
    /// The number of cloned instructions, including those that fold.
    clone_count: u32,
}

const DEFAULT_BUDGET: Budget = Budget { cost: 150, trip_count: 64, clone_count: 2048 };
/// The budget under `llvm.loop.unroll.full` and `llvm.loop.unroll.enable`.
const REQUESTED_BUDGET: Budget = Budget { cost: 16384, trip_count: 1024, clone_count: 32768 };

/// A branch whose target is known in one iteration.
pub(super) struct Decision {
    pub(super) iteration: u32,
    pub(super) block: Block,
    /// The index of the target among the operands of the terminator.
    pub(super) operand_index: usize,
}

/// The result of a simulation that ended within its budget.
pub(super) struct UnrollPlan {
    /// The blocks of the loop, in reverse postorder.
    pub(super) blocks: Vec<Block>,
    /// The maximum number of times that the header executes.
    pub(super) trip_count: u32,
    /// The decisions, ordered by iteration.
    pub(super) decisions: Vec<Decision>,
}

/// An invariant value, or an invariant pointer plus `offset` bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct KnownValue {
    base: Value,
    offset: i64,
}

/// The edges that a block may take in the current iteration.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum LiveEdges {
    #[default]
    None,
    Only(Block),
    All,
}

/// The state of the current iteration. Each entry is written before it is read, so the tables are never cleared.
#[derive(Default)]
pub(super) struct Simulator {
    values: SecondaryMap<Inst, Option<KnownValue>>,
    live_edges: SecondaryMap<Block, LiveEdges>,
}

impl Simulator {
    /// The plan for `current`, if it is an innermost loop that is worth unrolling.
    pub(super) fn plan_unrolling(
        &mut self,
        editor: &Editor<'_>,
        cfg: &Cfg,
        current: &CanonicalLoop<'_>,
    ) -> Option<UnrollPlan> {
        let budget: Budget = compute_budget(editor, cfg, current)?;
        let mut plan = UnrollPlan { blocks: current.sort_blocks(cfg), trip_count: 0, decisions: Vec::new() };
        let (mut source, mut cost) = (current.preheader, 0u32);
        while plan.trip_count < budget.trip_count {
            let evaluate_input = |phi: Inst| self.get_value(editor, current, editor.incoming_from(phi, source)?);
            let inputs: SmallVec<Option<KnownValue>, 8> = editor.phis(current.header).map(evaluate_input).collect();
            editor.phis(current.header).zip(inputs).for_each(|(phi, input)| self.values[phi] = input);
            let mut has_decided_exit: bool = false;
            for &block in &plan.blocks {
                if block != current.header && !cfg.predecessors(block).iter().any(|&source| self.is_live(source, block))
                {
                    self.live_edges[block] = LiveEdges::None;
                    continue;
                }
                cost += self.execute_block(editor, current, block)?;
                let terminator: Inst = get_terminator(editor, block);
                self.live_edges[block] = LiveEdges::All;
                if let Some(operand_index) = self.decide_branch(editor, current, terminator) {
                    self.live_edges[block] = LiveEdges::Only(editor.operand(terminator, operand_index).as_block()?);
                    plan.decisions.push(Decision { iteration: plan.trip_count, block, operand_index });
                    has_decided_exit |= cfg.successors(block).iter().any(|&target| !current.contains(target));
                } else {
                    cost += get_clone_cost(editor, terminator)?;
                }
            }
            plan.trip_count += 1;
            if cost > budget.cost || !has_decided_exit {
                return None;
            } else if !self.is_live(current.latch, current.header) {
                return Some(plan);
            }
            source = current.latch;
        }
        None
    }

    fn is_live(&self, source: Block, target: Block) -> bool {
        [LiveEdges::All, LiveEdges::Only(target)].contains(&self.live_edges[source])
    }

    fn get_value(&self, editor: &Editor<'_>, current: &CanonicalLoop<'_>, value: Value) -> Option<KnownValue> {
        if !current.is_invariant(editor, value) {
            return self.values[value.as_inst()?];
        }
        let (base, offset) =
            if editor.ty(value).is_ptr() { Query::of(editor).strip_offsets(value) } else { (value, 0) };
        (!editor.module.is_undef_or_poison(base)).then_some(KnownValue { base, offset })
    }

    /// Evaluates the instructions of `block` before its terminator, and returns the cost of those that remain.
    fn execute_block(&mut self, editor: &Editor<'_>, current: &CanonicalLoop<'_>, block: Block) -> Option<u32> {
        let mut cost: u32 = 0;
        for inst in editor.insts(block).filter(|&inst| !editor.op(inst).is_terminator()) {
            if editor.op(inst) == Op::Phi && block == current.header {
                continue;
            }
            self.values[inst] = self.evaluate(editor, current, inst);
            if self.values[inst].is_none() && !self.is_removable_access(editor, current, inst) {
                cost += get_clone_cost(editor, inst)?;
            }
        }
        Some(cost)
    }

    /// Whether `inst` accesses an `alloca` at an offset that unrolling makes constant, so that it may be promoted.
    fn is_removable_access(&self, editor: &Editor<'_>, current: &CanonicalLoop<'_>, inst: Inst) -> bool {
        let address: Option<Value> = editor.address(inst).filter(|&address| !current.is_invariant(editor, address));
        let known: Option<KnownValue> = address.and_then(|address| self.get_value(editor, current, address));
        known.is_some_and(|known| matches!(editor.defining_op(known.base), Some((Op::Alloca(_), _))))
    }

    fn evaluate(&self, editor: &Editor<'_>, current: &CanonicalLoop<'_>, inst: Inst) -> Option<KnownValue> {
        let (module, op, ty) = (editor.module, editor.op(inst), editor.ty(inst));
        let get_value = |value: Value| self.get_value(editor, current, value);
        let get_integer =
            |value: Value| get_value(value).map(|known| known.base).filter(|&base| module.as_int(base).is_some());
        match (op, editor.operands(inst)) {
            (Op::Phi, _) => {
                let entries = editor.incoming(inst).filter(|entry| self.is_live(entry.1, editor.block_of(inst)));
                entries.map(|entry| get_value(entry.0)).reduce(|first, second| first.filter(|_| first == second))?
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                get_value(if get_integer(condition)? == Value::TRUE { if_true } else { if_false })
            }
            (Op::Gep(source), [base, indices @ ..]) if ty.is_ptr() => {
                module.gep_terms(source, indices).try_fold(get_value(*base)?, |known, term| {
                    let (index, stride) = term?;
                    let offset: i64 = module.as_i64(get_integer(index)?)?.checked_mul(stride.try_into().ok()?)?;
                    Some(KnownValue { offset: known.offset.checked_add(offset)?, ..known })
                })
            }
            (Op::ICmp(predicate), &[left, right]) if predicate.is_equality() && editor.ty(left).is_ptr() => {
                let (first, second) = (get_value(left)?, get_value(right)?);
                let bits: u32 = module.layout().index_bits(editor.ty(left).address_space()?);
                let is_equal: bool = ApInt::from_i64(bits, first.offset.checked_sub(second.offset)?).is_zero();
                let base: Value = if is_equal == (predicate == IntPredicate::Eq) { Value::TRUE } else { Value::FALSE };
                (first.base == second.base).then_some(KnownValue { base, offset: 0 })
            }
            (Op::Binary(_) | Op::Cast(_) | Op::ICmp(_), operands) if ty.is_int() => {
                let operands: SmallVec<Value, 2> =
                    operands.iter().map(|&operand| get_integer(operand)).collect::<Option<_>>()?;
                let base: Value = Query::of(editor).simplify_operation(op, editor.flags(inst), ty, &operands)?;
                module.as_int(base).map(|_| KnownValue { base, offset: 0 })
            }
            _ => None,
        }
    }

    /// The operand index of the target that the conditional `terminator` takes, if it is known.
    fn decide_branch(&self, editor: &Editor<'_>, current: &CanonicalLoop<'_>, terminator: Inst) -> Option<usize> {
        let &[condition, _, ref cases @ ..] = editor.operands(terminator) else { return None };
        let condition: Value = self.get_value(editor, current, condition)?.base;
        editor.module.as_int(condition)?;
        if editor.op(terminator) == Op::Br {
            return Some(if condition == Value::TRUE { 1 } else { 2 });
        }
        Some(cases.iter().step_by(2).position(|&case| case == condition).map_or(1, |index| 2 * index + 3))
    }
}

/// The budget of `current`, or `None` if it must not be unrolled or contains another cycle.
fn compute_budget(editor: &Editor<'_>, cfg: &Cfg, current: &CanonicalLoop<'_>) -> Option<Budget> {
    let has_property = |name: &[u8]| current.has_property(editor, name);
    let is_requested: bool = has_property(b"llvm.loop.unroll.full") || has_property(b"llvm.loop.unroll.enable");
    let closes_inner_cycle = |&source: &Block| {
        cfg.successors(source).iter().any(|&target| {
            target != current.header
                && current.contains(target)
                && cfg.reverse_postorder_number(target) <= cfg.reverse_postorder_number(source)
        })
    };
    if has_property(b"llvm.loop.unroll.disable")
        || !is_requested && has_property(b"llvm.loop.disable_nonforced")
        || current.blocks().iter().any(|&block| closes_inner_cycle(&block) || editor.has_address_taken(block))
    {
        return None;
    }
    let (mut rolled_cost, mut inst_count) = (0u32, 0u32);
    for inst in current.iter_insts(editor) {
        rolled_cost += get_clone_cost(editor, inst)?;
        inst_count += 1;
    }
    let attributes = editor.function_attributes();
    let budget: Budget = match attributes.has(AttrKind::OptSize) || attributes.has(AttrKind::MinSize) {
        _ if is_requested => REQUESTED_BUDGET,
        true => Budget { cost: rolled_cost, ..DEFAULT_BUDGET },
        false => Budget { cost: rolled_cost.max(DEFAULT_BUDGET.cost), ..DEFAULT_BUDGET },
    };
    Some(Budget { trip_count: budget.trip_count.min(budget.clone_count / inst_count), ..budget })
}
