//! Estimates how much code inlining one call adds.
//!
//! The walk follows only the blocks that the constant arguments leave reachable, and stops at the threshold. Accesses
//! to an `alloca` of the caller are free as long as `sroa` could still promote it.

use cranelift_entity::{EntitySet, SecondaryMap};
use ir_analysis::Query;
use ir_core::{Block, CastOp, EntityRef, Inst, IntPredicate, Intrinsic, Op, Value, ValueKind};
use smallvec::SmallVec;

/// The unit of costs and thresholds, as for `-inline-threshold` of `opt`.
pub(super) const INSTRUCTION_COST: i64 = 5;
/// The additional cost of a call, for the registers that it clobbers.
pub(super) const CALL_COST: i64 = 25;
/// The most instructions that the estimate for one call site visits.
const MAX_VISITED_INSTS: usize = 4096;

/// The cost of `inst` if its operands are `operands`.
pub(super) fn estimate_inst_cost(query: Query<'_>, inst: Inst, operands: &[Value]) -> i64 {
    use Intrinsic as I;
    match query.function.op(inst) {
        Op::Phi | Op::Ret | Op::Unreachable | Op::Alloca(_) | Op::Freeze | Op::ExtractValue | Op::Resume => 0,
        Op::Cast(CastOp::Bitcast | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::PtrToAddr | CastOp::Trunc) => 0,
        Op::Br if operands.len() == 1 => 0,
        Op::Gep(_) if operands[1..].iter().all(|index| index.is_constant()) => 0,
        Op::Switch => INSTRUCTION_COST * operands.len().min(4 + operands.len() / 2) as i64,
        _ if let Some(call) = query.function.call(inst) => match call.intrinsic(query.module) {
            Some(I::ASSUME | I::LIFETIME_START | I::LIFETIME_END | I::EXPERIMENTAL_NOALIAS_SCOPE_DECL)
            | Some(I::INVARIANT_START | I::INVARIANT_END | I::IS_CONSTANT | I::OBJECTSIZE | I::EXPECT) => 0,
            Some(I::MEMCPY | I::MEMMOVE | I::MEMSET) if !operands[3].is_constant() => 4 * INSTRUCTION_COST,
            Some(_) => INSTRUCTION_COST,
            None if call.is_inline_asm(query.module) => INSTRUCTION_COST,
            None => CALL_COST + INSTRUCTION_COST * (1 + call.args.len() as i64),
        },
        _ => INSTRUCTION_COST,
    }
}

/// What the call site implies for a value of the callee.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum ValueFact {
    #[default]
    Unknown,
    Constant(Value),
    /// A constant offset into the `alloca` that the argument with this index points to.
    StackAddress(u32),
    NonNull,
}

#[derive(Default)]
pub(super) struct CostEstimator {
    facts: SecondaryMap<Inst, ValueFact>,
    insts_with_facts: Vec<Inst>,
    /// The reachable blocks, in the order in which they are visited.
    blocks: Vec<Block>,
    is_reachable: EntitySet<Block>,
    /// For each argument, the cost of the accesses through it that were free; `None` once its `alloca` has escaped.
    stack_savings: SmallVec<Option<i64>, 8>,
    cost: i64,
}

impl CostEstimator {
    /// The cost of the callee of `query` for `args`, or `None` if it exceeds `threshold`.
    pub(super) fn estimate_cost(&mut self, query: Query<'_>, args: &[ValueFact], threshold: i64) -> Option<i64> {
        self.insts_with_facts.drain(..).for_each(|inst| self.facts[inst] = ValueFact::Unknown);
        self.blocks.drain(..).for_each(|block| _ = self.is_reachable.remove(block));
        (self.stack_savings, self.cost) = (args.iter().map(|_| Some(0)).collect(), 0);
        self.add_block(query.function.entry()?);
        let (mut next_block, mut visited_count) = (0, 0);
        while let Some(&block) = self.blocks.get(next_block) {
            next_block += 1;
            for inst in query.function.insts(block) {
                self.visit_inst(query, args, inst);
                visited_count += 1;
                if self.cost > threshold || visited_count > MAX_VISITED_INSTS {
                    return None;
                }
            }
        }
        Some(self.cost)
    }

    fn add_block(&mut self, block: Block) {
        if self.is_reachable.insert(block) {
            self.blocks.push(block);
        }
    }

    fn get_fact(&self, args: &[ValueFact], value: Value) -> ValueFact {
        match value.kind() {
            ValueKind::Inst(inst) => self.facts[inst],
            ValueKind::Arg(arg) => args[arg.index()],
            _ => ValueFact::Unknown,
        }
    }

    fn visit_inst(&mut self, query: Query<'_>, args: &[ValueFact], inst: Inst) {
        let (function, op) = (query.function, query.function.op(inst));
        let facts: SmallVec<ValueFact, 8> =
            function.operands(inst).iter().map(|&operand| self.get_fact(args, operand)).collect();
        let substitute = |(&operand, &fact): (&Value, &ValueFact)| match fact {
            ValueFact::Constant(constant) => constant,
            _ => operand,
        };
        let operands: SmallVec<Value, 8> = function.operands(inst).iter().zip(&facts).map(substitute).collect();
        let has_facts: bool = facts.iter().any(|&fact| fact != ValueFact::Unknown);
        if op.is_terminator() {
            if let Some(target) = ir_transform_utils::select_successor(query.module, op, &operands) {
                return self.add_block(target);
            }
            function.successors(function.block_of(inst)).for_each(|target| self.add_block(target));
        }
        let cost: i64 = estimate_inst_cost(query, inst, &operands);
        if !has_facts {
            self.cost += cost;
        } else if let Some(fact) = self.fold_inst(query, args, inst, &operands, &facts) {
            self.facts[inst] = fact;
            self.insts_with_facts.push(inst);
        } else {
            self.add_memory_cost(query, inst, &facts, cost);
        }
    }

    /// The fact for the result of `inst`, if the instruction is free with these `operands` and their `facts`.
    fn fold_inst(
        &self,
        query: Query<'_>,
        args: &[ValueFact],
        inst: Inst,
        operands: &[Value],
        facts: &[ValueFact],
    ) -> Option<ValueFact> {
        let (op, flags, ty) = (query.function.op(inst), query.function.flags(inst), query.ty(inst));
        let folded: Value = match (op, facts.first()?) {
            (Op::Gep(_), ValueFact::StackAddress(_)) if operands[1..].iter().all(|index| index.is_constant()) => {
                return Some(facts[0]);
            }
            (Op::ICmp(predicate), ValueFact::StackAddress(_) | ValueFact::NonNull)
                if predicate.is_equality() && query.is_zero(operands[1]) =>
            {
                (predicate == IntPredicate::Ne).into()
            }
            (Op::Phi, _) => return None,
            (Op::Call(_), _) => {
                let (intrinsic, original_args) = query.match_intrinsic_call(inst.into())?;
                query.simplify_intrinsic(intrinsic, flags, ty, &operands[1..][..original_args.len()])?
            }
            _ => query.simplify_operation(op, flags, ty, operands)?,
        };
        Some(if folded.is_constant() { ValueFact::Constant(folded) } else { self.get_fact(args, folded) })
    }

    /// Adds `cost` unless `inst` is an access that `sroa` can remove, and accounts for the addresses that escape.
    fn add_memory_cost(&mut self, query: Query<'_>, inst: Inst, facts: &[ValueFact], mut cost: i64) {
        use Intrinsic as I;
        let promotable_operands: std::ops::Range<usize> = match query.function.op(inst) {
            Op::Load(access) if access.is_unordered() => 0..1,
            Op::Store(access) if access.is_unordered() => 1..2,
            _ => match query.match_intrinsic_call(inst.into()) {
                Some((I::MEMCPY | I::MEMMOVE | I::MEMSET, args)) if args[2].is_constant() => 1..3,
                Some((I::ASSUME, _)) => 0..facts.len(),
                _ => 0..0,
            },
        };
        for (index, &fact) in facts.iter().enumerate() {
            let ValueFact::StackAddress(argument) = fact else { continue };
            match &mut self.stack_savings[argument as usize] {
                Some(savings) if promotable_operands.contains(&index) => *savings += std::mem::take(&mut cost),
                savings => self.cost += savings.take().unwrap_or(0),
            }
        }
        self.cost += cost;
    }
}
