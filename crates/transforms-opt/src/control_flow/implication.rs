//! Finds the successor that a block takes when it is entered through one edge.
//!
//! The block's condition is translated into values that are available at the end of the predecessor, and compared with
//! the conditions of the edges that lead there. Every translated value refers to that one point of execution, so the
//! result also holds for a back edge.

use ir_analysis::{FunctionAnalyses, IntRange, Query};
use ir_core::{ApInt, BinaryOp, Block, Function, Inst, IntPredicate, Op, Type, Value};
use smallvec::SmallVec;

/// How many instructions deep a condition is evaluated.
const MAX_DEPTH: u32 = 4;
/// How many edges are followed backwards through single predecessors.
const MAX_CHAIN_LENGTH: usize = 4;
/// How many dominators are examined.
const MAX_DOMINATORS: usize = 12;
/// The most operands of a `switch` whose cases are searched for a fact.
const MAX_SWITCH_OPERANDS: usize = 128;

/// How much work an evaluation may do.
#[derive(Clone, Copy)]
pub(super) enum Precision<'a> {
    /// Constants, and the conditions of nearby edges.
    Local,
    /// Also known bits, ranges and non-null pointers.
    Ranges,
    /// Also dominating branches and assumptions. The CFG must not change between evaluations.
    Dominators(&'a FunctionAnalyses),
}

/// The result of [`find_edge_target`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EdgeTarget {
    /// The block takes this successor.
    Known(Block),
    /// The block branches on `undef` or `poison`.
    Undefined,
    /// The successor is not known.
    Unknown,
}

#[derive(Clone, Copy)]
enum Fact {
    /// The value equals the integer constant.
    Equal(Value, Value),
    /// The comparison is true.
    Comparison(IntPredicate, Value, Value),
    /// The `switch` took its default edge.
    Default(Inst),
}

/// The only edge into `block`.
pub(super) fn get_single_predecessor(function: &Function, block: Block) -> Option<Block> {
    let mut predecessors = function.predecessors(block);
    predecessors.next().filter(|_| predecessors.next().is_none())
}

/// The successor that `terminator`, a conditional `br` or a `switch`, takes if its condition is `value`.
pub(super) fn find_value_target(query: Query<'_>, terminator: Inst, value: Value) -> EdgeTarget {
    let target: Value = match (query.function.op(terminator), query.function.operands(terminator)) {
        _ if !value.is_constant() => return EdgeTarget::Unknown,
        _ if query.module.is_undef_or_poison(value) => return EdgeTarget::Undefined,
        (Op::Br, &[_, target, _]) if value == Value::TRUE => target,
        (Op::Br, &[_, _, target]) if value == Value::FALSE => target,
        (Op::Switch, [_, default, cases @ ..]) if query.module.as_int(value).is_some() => {
            cases.as_chunks::<2>().0.iter().find(|case| case[0] == value).map_or(*default, |case| case[1])
        }
        _ => return EdgeTarget::Unknown,
    };
    target.as_block().map_or(EdgeTarget::Unknown, EdgeTarget::Known)
}

/// The successor that `terminator`, a conditional `br` or a `switch`, takes after the edge from `predecessor`.
pub(super) fn find_edge_target(
    query: Query<'_>,
    precision: Precision<'_>,
    predecessor: Block,
    terminator: Inst,
) -> EdgeTarget {
    let (function, block) = (query.function, query.function.block_of(terminator));
    let mut evaluator = Evaluator { query, precision, predecessor, block, facts: SmallVec::new() };
    evaluator.collect_facts();
    let value: Option<Value> = evaluator.translate(function.operand(terminator, 0), MAX_DEPTH);
    value.map_or(EdgeTarget::Unknown, |value| find_value_target(query, terminator, value))
}

/// Whether [`find_edge_target`] can succeed for `terminator`. Most conditions depend on a load or a call in their block.
pub(super) fn may_depend_on_edge(function: &Function, terminator: Inst) -> bool {
    is_translatable(function, function.block_of(terminator), function.operand(terminator, 0), MAX_DEPTH)
}

fn is_translatable(function: &Function, block: Block, value: Value, depth: u32) -> bool {
    let Some(inst) = value.as_inst().filter(|&inst| function.block_of(inst) == block) else { return true };
    let mut operands = function
        .operands(inst)
        .iter()
        .map(|&operand| depth > 0 && is_translatable(function, block, operand, depth - 1));
    match function.op(inst) {
        Op::Phi => true,
        Op::Select => operands.any(|is_known| is_known),
        Op::Binary(BinaryOp::And | BinaryOp::Or) if function.result_type(inst) == Type::I1 => {
            operands.any(|is_known| is_known)
        }
        Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::ExtractValue | Op::Freeze => {
            operands.all(|is_known| is_known)
        }
        _ => false,
    }
}

struct Evaluator<'a> {
    query: Query<'a>,
    precision: Precision<'a>,
    predecessor: Block,
    block: Block,
    facts: SmallVec<Fact, 16>,
}

impl Evaluator<'_> {
    fn collect_facts(&mut self) {
        let function: &Function = self.query.function;
        let mut block: Block = self.predecessor;
        self.add_edge(block, self.block);
        if let Precision::Dominators(analyses) = self.precision {
            let (cfg, dominators) = (analyses.cfg(function), analyses.dominators(function));
            for _ in 0..MAX_DOMINATORS {
                let Some(parent) = dominators.immediate_dominator(block) else { break };
                if dominators.edge_dominates(&cfg, parent, block, block) {
                    self.add_edge(parent, block);
                }
                block = parent;
            }
        } else {
            for _ in 1..MAX_CHAIN_LENGTH {
                let Some(parent) = get_single_predecessor(function, block) else { break };
                self.add_edge(parent, block);
                block = parent;
            }
        }
    }

    fn add_edge(&mut self, from: Block, to: Block) {
        let (function, to): (&Function, Value) = (self.query.function, to.into());
        let Some(terminator) = function.last_inst(from) else { return };
        match (function.op(terminator), function.operands(terminator)) {
            (Op::Br, &[condition, if_true, if_false]) if if_true != if_false && [if_true, if_false].contains(&to) => {
                self.add_condition(condition, if_true == to, MAX_DEPTH / 2);
            }
            (Op::Switch, [value, default, cases @ ..]) if cases.len() <= MAX_SWITCH_OPERANDS => {
                let mut matches = cases.as_chunks::<2>().0.iter().filter(|case| case[1] == to);
                match (matches.next(), matches.next(), *default == to) {
                    (Some(case), None, false) => self.facts.push(Fact::Equal(*value, case[0])),
                    (None, _, true) => self.facts.push(Fact::Default(terminator)),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn add_condition(&mut self, condition: Value, is_true: bool, depth: u32) {
        self.facts.push(Fact::Equal(condition, is_true.into()));
        if let Some((predicate, left, right)) = self.query.icmp(condition) {
            let predicate: IntPredicate = if is_true { predicate } else { predicate.inverse() };
            self.facts.push(if predicate == IntPredicate::Eq && right.as_small_int().is_some() {
                Fact::Equal(left, right)
            } else {
                Fact::Comparison(predicate, left, right)
            });
        } else if depth == 0 {
        } else if let Some(inner) = self.query.match_not(condition) {
            self.add_condition(inner, !is_true, depth - 1);
        } else if let Some(parts) = self.query.logical(is_true, condition) {
            parts.into_iter().for_each(|part| self.add_condition(part, is_true, depth - 1));
        }
    }

    /// A value at the end of the predecessor that equals `value`, which is used in the block.
    fn translate(&self, value: Value, depth: u32) -> Option<Value> {
        let function: &Function = self.query.function;
        let Some(inst) = value.as_inst().filter(|&inst| function.block_of(inst) == self.block) else {
            return Some(self.refine(value));
        };
        let (op, ty, operands) = (function.op(inst), function.result_type(inst), function.operands(inst));
        if op == Op::Phi {
            return function.incoming_from(inst, self.predecessor).map(|input| self.refine(input));
        }
        let depth: u32 = depth.checked_sub(1)?;
        let translate = |index: usize| self.translate(operands[index], depth);
        let translated: SmallVec<Value, 4> = match op {
            Op::Select => {
                return match translate(0) {
                    Some(Value::TRUE) => translate(1),
                    Some(Value::FALSE) => translate(2),
                    _ => translate(1).filter(|&arm| arm.is_constant() && Some(arm) == translate(2)),
                };
            }
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)) if ty == Type::I1 => {
                let (absorbing, parts) = (Value::from(op == BinaryOp::Or), [translate(0), translate(1)]);
                if parts.contains(&Some(absorbing)) {
                    return Some(absorbing);
                }
                SmallVec::from([parts[0]?, parts[1]?])
            }
            // A derived constant may stand for poison, which `freeze` turns into any value.
            Op::Freeze => {
                let phi = operands[0].as_inst().filter(|&phi| function.op(phi) == Op::Phi)?;
                let input = function.incoming_from(phi, self.predecessor)?;
                return (function.block_of(phi) == self.block && input.as_small_int().is_some()).then_some(input);
            }
            Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::ExtractValue => {
                (0..operands.len()).map(translate).collect::<Option<_>>()?
            }
            _ => return None,
        };
        let is_changed: bool = translated[..] != *operands;
        let simplified = is_changed.then(|| self.query.simplify_operation(op, function.flags(inst), ty, &translated));
        match (simplified.flatten(), op) {
            (Some(value), _) => Some(self.refine(value)),
            (None, Op::ICmp(predicate)) if ty == Type::I1 => {
                self.compare(predicate, translated[0], translated[1], is_changed).map(Value::from)
            }
            _ => None,
        }
    }

    /// The constant that `value` equals at the end of the predecessor, or else `value`.
    fn refine(&self, value: Value) -> Value {
        if value.is_constant() {
            return value;
        }
        let known = self.facts.iter().find_map(|fact| match *fact {
            Fact::Equal(subject, constant) if subject == value => Some(constant),
            _ => None,
        });
        let evaluate = || {
            let (predicate, left, right) = self.query.icmp(value).filter(|_| self.query.ty(value) == Type::I1)?;
            self.compare(predicate, left, right, false).map(Value::from)
        };
        known.or_else(evaluate).unwrap_or(value)
    }

    /// Evaluates `left predicate right`. `is_new` is true if the function has no such instruction, so that other
    /// passes cannot have folded it.
    fn compare(&self, predicate: IntPredicate, left: Value, right: Value, is_new: bool) -> Option<bool> {
        if left.is_constant() && !right.is_constant() {
            return self.compare(predicate.swapped(), right, left, is_new);
        }
        let (function, module) = (self.query.function, self.query.module);
        let mut range: Option<IntRange> = None;
        let mut add_bound = |known: IntPredicate, bound: Value| {
            if let Some(new) = module.as_int(bound).and_then(|bound| IntRange::satisfying(known, &bound)) {
                range = Some(range.take().into_iter().fold(new, IntRange::intersect_with));
            }
        };
        for &fact in &self.facts {
            let (known, bound): (IntPredicate, Value) = match fact {
                Fact::Equal(subject, constant) if subject == left => (IntPredicate::Eq, constant),
                Fact::Comparison(known, a, b) if a == left => (known, b),
                Fact::Comparison(known, a, b) if b == left => (known.swapped(), a),
                Fact::Default(switch)
                    if function.operand(switch, 0) == left && function.operands(switch)[2..].contains(&right) =>
                {
                    (IntPredicate::Ne, right)
                }
                _ => continue,
            };
            if bound == right
                && let Some(result) = find_implied_result(known, predicate)
            {
                return Some(result);
            }
            add_bound(known, bound);
        }
        if let Some(mut range) = range
            && let Some(constant) = module.as_int(right)
        {
            if !matches!(self.precision, Precision::Local) {
                range = range.intersect_with(self.query.bounds(left));
            }
            if let Some(result) = compare_range(&range, predicate, &constant) {
                return Some(result);
            }
        }
        let query: Query<'_> = match self.precision {
            Precision::Ranges if is_new => self.query,
            Precision::Dominators(analyses) if is_new => self.query.at(analyses, function.last_inst(self.predecessor)?),
            _ => return None,
        };
        query.evaluate_icmp(predicate, left, right)
    }
}

fn compare_range(range: &IntRange, predicate: IntPredicate, constant: &ApInt) -> Option<bool> {
    let is_empty: bool = range.umin.ucmp(&range.umax).is_gt() || range.smin.scmp(&range.smax).is_gt();
    range.compare(predicate, &IntRange::inclusive(constant, constant)).filter(|_| !is_empty)
}

/// The result of `predicate` for two operands for which `known` is true.
fn find_implied_result(known: IntPredicate, predicate: IntPredicate) -> Option<bool> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    if !known.is_equality() && !predicate.is_equality() && known.is_signed() != predicate.is_signed() {
        return None;
    }
    let orders = [Less, Equal, Greater].into_iter().filter(|&order| known.holds(order));
    let mut results = orders.map(|order| predicate.holds(order));
    results.next().filter(|&first| results.all(|result| result == first))
}
