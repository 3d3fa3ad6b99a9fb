//! The constraints that assumptions and dominating branches put on a value.
//!
//! An index maps each value to the instructions that may constrain it. Each query reads their conditions again, so a
//! stale entry cannot cause a wrong result.

use std::cell::{Cell, RefCell};

use hashbrown::HashMap;
use ir_core::{Align, CastOp, CfgVersion, Inst, IntPredicate, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::Query;
use crate::FunctionAnalyses;

/// The maximum number of indexed instructions for one value, which bounds the time of a query.
const MAX_SOURCES: usize = 32;
/// The maximum number of bundles of one assumption that are used.
pub(super) const MAX_BUNDLES: usize = 64;
/// The maximum distance from an instruction to a later assumption in its block that applies to it.
const MAX_LOOKAHEAD: usize = 15;
/// The depth to which a condition is decomposed.
const MAX_NESTING: u32 = 4;

type Sources = SmallVec<Inst, 4>;

#[derive(Default)]
pub(crate) struct ConditionIndex {
    version: Cell<Option<CfgVersion>>,
    sources: RefCell<HashMap<Value, Sources>>,
    /// Whether non-pointer values, and pointer values, are indexed. Most functions only need the latter.
    indexed: [Cell<bool>; 2],
}

impl FunctionAnalyses {
    /// Indexes `inst`, an assumption or a branch that is new, or whose condition has changed.
    pub fn index_condition(&self, query: Query<'_>, inst: Inst) {
        for is_pointer in
            [false, true].into_iter().filter(|&is_pointer| self.conditions.indexed[usize::from(is_pointer)].get())
        {
            self.conditions.add_source(query, inst, is_pointer);
        }
    }
}

impl ConditionIndex {
    pub(crate) fn clear(&self) {
        self.indexed.iter().for_each(|is_indexed| is_indexed.set(false));
        self.sources.borrow_mut().clear();
    }

    #[inline]
    fn get_sources(&self, query: Query<'_>, value: Value) -> Sources {
        let version: Option<CfgVersion> = Some(query.function.cfg_version());
        if self.version.replace(version) != version {
            self.clear();
        }
        let is_pointer = query.ty(value).is_ptr();
        if !self.indexed[usize::from(is_pointer)].replace(true) {
            self.build_index(query, is_pointer);
        }
        self.sources.borrow().get(&value).cloned().unwrap_or_default()
    }

    fn build_index(&self, query: Query<'_>, is_pointer: bool) {
        let function = query.function;
        function
            .blocks()
            .filter_map(|block| function.last_inst(block))
            .for_each(|inst| self.add_source(query, inst, is_pointer));
        if let Some(assume) = query.module.find_global("llvm.assume").map(Value::from)
            && function.operand_pool().contains(&assume)
        {
            let is_assumption = |&inst: &Inst| function.operands(inst).first() == Some(&assume);
            function.all_insts().filter(is_assumption).for_each(|inst| self.add_source(query, inst, is_pointer));
        }
    }

    fn add_source(&self, query: Query<'_>, inst: Inst, is_pointer: bool) {
        let Some(condition) = query.get_condition(inst) else { return };
        let mut record = |value: Value| {
            if (!value.is_constant() || value.as_global().is_some()) && query.ty(value).is_ptr() == is_pointer {
                let mut index = self.sources.borrow_mut();
                let sources = index.entry(value).or_default();
                if sources.len() < MAX_SOURCES && !sources.contains(&inst) {
                    sources.push(inst);
                }
            }
        };
        let call = query.function.call(inst);
        query.visit_affected_values(condition, MAX_NESTING, call.is_some(), &mut record);
        let bundles = call.into_iter().flat_map(|call| call.bundles().take(MAX_BUNDLES));
        bundles.filter_map(|(_, operands)| operands.first()).for_each(|&affected| record(affected));
    }
}

impl<'a> Query<'a> {
    /// Returns the condition of `inst`, if it is an assumption or a conditional branch.
    fn get_condition(self, inst: Inst) -> Option<Value> {
        match (self.function.op(inst), self.function.operands(inst)) {
            (Op::Br, &[condition, _, _]) => Some(condition),
            (Op::Call(_), &[callee, condition, ..]) => {
                (self.module.global(callee.as_global()?).intrinsic()? == Intrinsic::ASSUME).then_some(condition)
            }
            _ => None,
        }
    }

    /// Visits `condition`, which has the value `holds`, and each operand whose value that implies.
    fn split_condition(self, condition: Value, holds: bool, depth: u32, visit: &mut impl FnMut(Value, bool)) {
        visit(condition, holds);
        if depth == 0 || matches!(self.function.defining_op(condition), None | Some((Op::ICmp(_), _))) {
        } else if let Some(inner) = self.match_not(condition) {
            self.split_condition(inner, !holds, depth - 1, visit);
        } else if let Some(parts) = self.logical(holds, condition) {
            parts.into_iter().for_each(|part| self.split_condition(part, holds, depth - 1, visit));
        }
    }

    /// Visits the values that the condition `value` may constrain. Branches are frequent, so only their comparisons
    /// with constants are indexed.
    fn visit_affected_values(self, value: Value, depth: u32, is_assumed: bool, record: &mut impl FnMut(Value)) {
        let definition = self.function.defining_op(value).filter(|_| depth > 0);
        let operands = match definition {
            Some((Op::ICmp(_), operands)) if is_assumed => operands,
            Some((Op::Binary(_) | Op::Select, operands)) if self.ty(value) == Type::I1 => operands,
            Some((Op::ICmp(_) | Op::Binary(_), operands)) if operands.iter().any(|operand| operand.is_constant()) => {
                operands
            }
            Some((Op::Cast(CastOp::PtrToInt), operands)) => operands,
            _ => &[],
        };
        if is_assumed || !matches!(definition, Some((Op::ICmp(_), _))) {
            record(value);
        }
        operands.iter().for_each(|&operand| self.visit_affected_values(operand, depth - 1, is_assumed, record));
    }

    /// Returns whether any condition may constrain `value`.
    #[inline]
    pub(super) fn has_conditions(self, value: Value) -> bool {
        self.context.is_some_and(|(analyses, _)| !analyses.conditions.get_sources(self, value).is_empty())
    }

    /// Returns the instructions that may constrain `value`, other than the context instruction.
    fn iter_sources(self, value: Value) -> impl Iterator<Item = Inst> {
        let sources =
            self.context.map(|(analyses, _)| analyses.conditions.get_sources(self, value)).unwrap_or_default();
        sources.into_iter().filter(move |&inst| {
            !self.function.is_erased(inst) && self.context.is_some_and(|context| context.1 != inst)
        })
    }

    /// Visits the `i1` values that may constrain `value` and are known at the context instruction; each comes with its
    /// value.
    pub(super) fn for_each_condition(self, value: Value, mut visit: impl FnMut(Value, bool)) {
        let (Some((analyses, context_inst)), function) = (self.context, self.function) else { return };
        for source in self.iter_sources(value) {
            let Some(condition) = self.get_condition(source) else { continue };
            let holds = if function.op(source) == Op::Br {
                let (from, block) = (function.block_of(source), function.block_of(context_inst));
                let taken = function.successors(from).position(|to| {
                    from != block
                        && analyses.dominators(function).edge_dominates(&analyses.cfg(function), from, to, block)
                });
                taken.map(|position| position == 0)
            } else {
                self.is_valid_assumption(source).then_some(true)
            };
            holds.into_iter().for_each(|holds| self.split_condition(condition, holds, MAX_NESTING, &mut visit));
        }
    }

    /// Returns the comparison that is true if `condition` has the value `holds`.
    pub(super) fn comparison(self, condition: Value, holds: bool) -> Option<(IntPredicate, Value, Value)> {
        let (predicate, left, right) = self.icmp(condition)?;
        Some((if holds { predicate } else { predicate.inverse() }, left, right))
    }

    fn is_valid_assumption(self, assume: Inst) -> bool {
        let Some((analyses, context_inst)) = self.context else { return false };
        let (function, from, block) =
            (self.function, self.function.block_of(assume), self.function.block_of(context_inst));
        if from != block {
            return analyses.dominators(function).dominates(from, block);
        }
        function.comes_before(assume, context_inst)
            || self.is_guaranteed_to_reach(context_inst, assume) && !self.is_transitive_operand(context_inst, assume)
    }

    /// Returns whether `to` is within a bounded distance after `from` in its block, and executes whenever `from` does.
    pub fn is_guaranteed_to_reach(self, from: Inst, to: Inst) -> bool {
        let following = std::iter::successors(Some(from), |&inst| {
            self.function.next_inst(inst).filter(|_| self.is_guaranteed_to_transfer_execution(inst))
        });
        following.take(MAX_LOOKAHEAD + 1).any(|inst| inst == to)
    }

    /// Returns whether `to`, which follows `from` in its block, is computed from it. An assumption must not prove its
    /// own condition.
    fn is_transitive_operand(self, from: Inst, to: Inst) -> bool {
        let mut dependents: SmallVec<Value, 16> = SmallVec::from([from.into()]);
        let mut inst = from;
        while let Some(next) = self.function.next_inst(inst).filter(|_| inst != to) {
            inst = next;
            if self.function.operands(inst).iter().any(|operand| dependents.contains(operand)) {
                dependents.push(inst.into());
            }
        }
        dependents.contains(&to.into())
    }

    /// Returns the operands after `pointer` of each bundle with `tag` in the valid assumptions.
    pub(super) fn assumed_bundles(self, pointer: Value, tag: &'static str) -> impl Iterator<Item = &'a [Value]> {
        let calls = self.iter_sources(pointer).filter_map(move |inst| self.function.call(inst));
        let bundles = calls
            .filter(move |call| !call.bundle_shapes.is_empty() && self.is_valid_assumption(call.inst))
            .flat_map(|call| call.bundles().take(MAX_BUNDLES));
        bundles.filter_map(move |(found, operands)| {
            operands.strip_prefix(&[pointer]).filter(|_| self.module.bytes(found) == tag.as_bytes())
        })
    }

    /// Returns whether a known condition implies that the integer or pointer `value` is nonzero.
    pub(super) fn is_tested_non_zero(self, value: Value) -> bool {
        let mut non_zero = false;
        self.for_each_condition(value, |condition, holds| {
            non_zero |= self.comparison(condition, holds).is_some_and(|(predicate, left, right)| {
                left == value
                    && (predicate == IntPredicate::Ugt || predicate == IntPredicate::Ne && self.is_zero(right))
            });
        });
        non_zero
    }

    /// Returns the alignment of `pointer` that `align` bundles and tests of its low bits imply.
    pub(super) fn assumed_alignment(self, pointer: Value) -> Align {
        if !self.has_conditions(pointer) {
            return Align::ONE;
        }
        let get_bundle_alignment = |operands: &[Value]| {
            let align = Align::new(self.uint(*operands.first()?)?)?;
            operands.get(1).map_or(Some(align), |&offset| Some(align.at_offset(self.int(offset)?.low_u64())))
        };
        let mut align =
            self.assumed_bundles(pointer, "align").filter_map(get_bundle_alignment).max().unwrap_or_default();
        self.for_each_condition(pointer, |condition, holds| {
            if let Some((IntPredicate::Eq, masked, zero)) = self.comparison(condition, holds)
                && let Some((address, mask)) = self.match_binary_with_int(ir_core::BinaryOp::And, masked)
                && self.is_zero(zero)
                && self.cast(CastOp::PtrToInt, address) == Some(pointer)
            {
                align = align.max(Align::from_log2((!&mask).trailing_zeros()).unwrap_or(Align::MAX));
            }
        });
        align
    }
}
