//! The sparse conditional solver of `sccp`.
//!
//! Each value starts as unreached and only ever grows, and a PHI merges only executable edges. A result that depends on
//! a choice for `undef` or poison is valid only as a constant, because the caller then replaces the instruction by it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ir_analysis::{Cfg, Query};
use ir_core::{AttrKind, Block, EntityRef, Inst, InstFlags, Module, Op, Type, Value};
use ir_transform_utils::Worklist;
use smallvec::SmallVec;

use super::range::Range;
use super::transfer::{
    compute_binary_range, compute_range, get_constant_range, get_declared_range, get_range_bits, match_overflow_call,
};

/// A range that has grown this often is widened.
const MAX_EXACT_CHANGES: u8 = 4;
/// A value that has changed this often becomes overdefined.
const MAX_CHANGES: u8 = 10;
/// The fields of a larger struct are not tracked.
const MAX_FIELDS: usize = 4;
/// The PHIs of a block with more incoming edges are overdefined.
const MAX_PREDECESSORS: usize = u64::BITS as usize;
const NO_CELL: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lattice {
    Unreached,
    /// A constant that has no [`Range`].
    Constant(Value),
    Range(Range),
    Overdefined,
}

impl Lattice {
    fn from_constant(module: &Module, constant: Value) -> Lattice {
        match get_constant_range(module, constant) {
            Some(range) if range.as_constant().is_some() => Lattice::Range(range),
            None if !module.is_undef_or_poison(constant) => Lattice::Constant(constant),
            _ => Lattice::Overdefined,
        }
    }

    fn from_range(range: Option<Range>) -> Lattice {
        range.filter(|range| *range != Range::full(range.bits)).map_or(Lattice::Overdefined, Lattice::Range)
    }

    fn join(self, other: Lattice) -> Lattice {
        match (self, other) {
            (Lattice::Unreached, state) | (state, Lattice::Unreached) => state,
            _ if self == other => self,
            (Lattice::Range(first), Lattice::Range(second)) => Lattice::from_range(Some(first.union_with(second))),
            _ => Lattice::Overdefined,
        }
    }

    fn is_constant(self) -> bool {
        matches!(self, Lattice::Constant(_)) || matches!(self, Lattice::Range(range) if range.as_constant().is_some())
    }

    pub(super) fn to_constant(self, module: &Module) -> Option<Value> {
        match self {
            Lattice::Constant(constant) => Some(constant),
            Lattice::Range(range) => Some(module.const_int(Type::int(range.bits), range.as_constant()?)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    /// One bit for each of [`Cfg::predecessors`].
    executable_edges: u64,
    is_executable: bool,
    is_visited: bool,
}

#[derive(Default)]
#[doc(alias = "SCCPSolver")]
pub(super) struct Solver {
    /// The state and the change count of each visited instruction, or of each field of its struct.
    cells: Vec<(Lattice, u8)>,
    /// The index in `cells` for each instruction.
    first_cells: Vec<u32>,
    blocks: Vec<BlockState>,
    /// The reverse postorder numbers of the executable blocks that are not yet visited.
    block_queue: BinaryHeap<Reverse<usize>>,
    worklist: Worklist,
}

/// Returns the number of fields of `ty`, if it is a struct whose fields are tracked separately.
fn count_tracked_fields(module: &Module, ty: Type) -> Option<usize> {
    let count: usize = ty.is_struct().then(|| module.element_count(ty))?? as usize;
    (1..=MAX_FIELDS).contains(&count).then_some(count)
}

impl Solver {
    /// Computes the fixed point for the function of `query`.
    pub(super) fn solve(&mut self, query: Query<'_>, cfg: &Cfg) {
        self.cells.clear();
        self.first_cells.clear();
        self.first_cells.resize(query.function.inst_id_bound(), NO_CELL);
        self.blocks.clear();
        self.blocks.resize(cfg.block_count(), BlockState::default());
        self.block_queue.push(Reverse(0));
        while let Some(Reverse(number)) = self.block_queue.pop() {
            let block: Block = cfg.reverse_postorder()[number];
            for inst in query.function.insts(block) {
                self.blocks[block.index()].is_visited = query.function.op(inst).is_terminator();
                self.visit_inst(query, cfg, inst);
            }
            while let Some(inst) = self.worklist.pop() {
                self.visit_inst(query, cfg, inst);
            }
        }
    }

    /// Returns the state of `inst`, which existed when the solver ran.
    pub(super) fn get_result(&self, query: Query<'_>, inst: Inst) -> Lattice {
        self.get_state(query, inst.into())
    }

    fn get_cell(&self, inst: Inst, field: usize) -> Lattice {
        let first: u32 = self.first_cells[inst.index()];
        if first == NO_CELL { Lattice::Unreached } else { self.cells[first as usize + field].0 }
    }

    fn get_state(&self, query: Query<'_>, value: Value) -> Lattice {
        let ty: Type = query.ty(value);
        match value.as_inst() {
            _ if value.is_constant() => Lattice::from_constant(query.module, value),
            _ if ty.is_struct() => Lattice::Overdefined,
            Some(inst) => self.get_cell(inst, 0),
            None => Lattice::from_range(get_range_bits(ty).map(|bits| get_declared_range(query, value, bits))),
        }
    }

    /// Returns the state of `value`, or of one `field` if it is a tracked struct.
    fn get_part(&self, query: Query<'_>, value: Value, field: Option<usize>) -> Lattice {
        match (field, value.as_inst()) {
            (None, _) => self.get_state(query, value),
            (Some(field), Some(inst)) => self.get_cell(inst, field),
            (Some(field), None) => (value.is_constant().then(|| query.module.const_element(value, field as u64)))
                .flatten()
                .map_or(Lattice::Overdefined, |element| self.get_state(query, element)),
        }
    }

    fn get_range(&self, query: Query<'_>, value: Value) -> Option<Range> {
        let bits: u32 = get_range_bits(query.ty(value))?;
        Some(if let Lattice::Range(range) = self.get_state(query, value) { range } else { Range::full(bits) })
    }

    fn visit_inst(&mut self, query: Query<'_>, cfg: &Cfg, inst: Inst) {
        let ty: Type = query.function.result_type(inst);
        if ty != Type::VOID {
            let field_count: Option<usize> = count_tracked_fields(query.module, ty);
            let is_first_visit: bool = self.first_cells[inst.index()] == NO_CELL;
            if is_first_visit {
                self.first_cells[inst.index()] = self.cells.len() as u32;
                self.cells.resize(self.cells.len() + field_count.unwrap_or(1), (Lattice::Unreached, 0));
            }
            let mut is_changed: bool = false;
            for index in 0..field_count.unwrap_or(1) {
                is_changed |= self.update_cell(query, cfg, inst, field_count.map(|_| index));
            }
            // On the first visit, no user has been visited with an executable use.
            if is_changed && !is_first_visit {
                let is_visited = |user: &Inst| self.blocks[query.function.block_of(*user).index()].is_visited;
                self.worklist.extend(query.function.users(inst).filter(is_visited));
            }
        }
        if query.function.op(inst).is_terminator() {
            self.visit_terminator(query, cfg, inst);
        }
    }

    /// Evaluates `inst`, or one `field` of it, and returns whether its state has changed.
    fn update_cell(&mut self, query: Query<'_>, cfg: &Cfg, inst: Inst, field: Option<usize>) -> bool {
        let index: usize = self.first_cells[inst.index()] as usize + field.unwrap_or(0);
        let (previous, change_count) = self.cells[index];
        if previous == Lattice::Overdefined {
            return false;
        }
        let (result, must_be_constant) = self.evaluate_inst(query, cfg, inst, field);
        let state: Lattice = match (previous, previous.join(result)) {
            (_, joined) if must_be_constant && !joined.is_constant() => Lattice::Overdefined,
            (_, joined) if joined == previous => return false,
            (_, Lattice::Unreached) => Lattice::Overdefined,
            _ if change_count >= MAX_CHANGES => Lattice::Overdefined,
            (Lattice::Range(old), Lattice::Range(new))
                if change_count >= MAX_EXACT_CHANGES && query.function.op(inst) == Op::Phi =>
            {
                Lattice::from_range(Some(new.widen_from(old)))
            }
            (_, joined) => joined,
        };
        self.cells[index] = (state, change_count + 1);
        true
    }

    /// Returns the state of `inst` or its `field`, and whether that is valid only if `inst` is replaced by it.
    fn evaluate_inst(&self, query: Query<'_>, cfg: &Cfg, inst: Inst, field: Option<usize>) -> (Lattice, bool) {
        let (module, function) = (query.module, query.function);
        let get_field_index = |index: Value| module.as_u64(index).map(|index| index as usize);
        let state: Lattice = match (function.op(inst), function.operands(inst)) {
            (Op::Phi, _) => return self.evaluate_phi(query, cfg, inst, field),
            (Op::Select, &[condition, if_true, if_false]) => {
                match self.get_range(query, condition).and_then(Range::as_constant) {
                    Some(number) => self.get_part(query, if number == 0 { if_false } else { if_true }, field),
                    None => self.get_part(query, if_true, field).join(self.get_part(query, if_false, field)),
                }
            }
            (Op::InsertValue, &[aggregate, element, index]) if field.is_some() => match get_field_index(index) == field
            {
                true => self.get_state(query, element),
                false => self.get_part(query, aggregate, field),
            },
            (Op::ExtractValue, &[aggregate, index])
                if field.is_none() && count_tracked_fields(module, query.ty(aggregate)).is_some() =>
            {
                self.get_part(query, aggregate, get_field_index(index))
            }
            _ if field.is_some() => Lattice::from_range(self.evaluate_overflow_call(query, inst, field == Some(1))),
            _ => return self.evaluate_operation(query, inst),
        };
        (state, false)
    }

    fn evaluate_phi(&self, query: Query<'_>, cfg: &Cfg, phi: Inst, field: Option<usize>) -> (Lattice, bool) {
        let block: Block = query.function.block_of(phi);
        let (predecessors, edges) = (cfg.predecessors(block), self.blocks[block.index()].executable_edges);
        if predecessors.len() > MAX_PREDECESSORS {
            return (Lattice::Overdefined, false);
        }
        let (mut state, mut has_undef) = (Lattice::Unreached, false);
        for (value, source) in query.function.incoming(phi) {
            if predecessors.iter().position(|&other| other == source).is_some_and(|index| edges >> index & 1 == 0) {
                continue;
            } else if field.is_none() && query.module.is_undef_or_poison(value) {
                has_undef |= !query.module.is_poison(value);
            } else {
                state = state.join(self.get_part(query, value, field));
            }
        }
        (if state == Lattice::Unreached { Lattice::Overdefined } else { state }, has_undef)
    }

    fn evaluate_overflow_call(&self, query: Query<'_>, inst: Inst, is_overflow_bit: bool) -> Option<Range> {
        let (op, is_signed, [left, right]) = match_overflow_call(query, inst.into())?;
        let (left, right) = (self.get_range(query, left)?, self.get_range(query, right)?);
        match is_overflow_bit {
            true => left.compute_overflow(op, is_signed, right).map(|overflows| Range::constant(1, overflows.into())),
            false => compute_binary_range(op, InstFlags::empty(), left, right),
        }
    }

    fn evaluate_operation(&self, query: Query<'_>, inst: Inst) -> (Lattice, bool) {
        let range: Option<Range> = get_range_bits(query.ty(inst)).map(|bits| {
            let computed: Option<Range> = compute_range(query, inst, bits, |operand| self.get_range(query, operand));
            match query.function.op(inst) {
                Op::Load(_) | Op::Call(_) | Op::Invoke(_) => {
                    get_declared_range(query, inst.into(), bits).refine_with(computed)
                }
                _ => computed.unwrap_or(Range::full(bits)),
            }
        });
        let state: Lattice = Lattice::from_range(range);
        let Some(constant) = (!state.is_constant()).then(|| self.fold_inst(query, inst)).flatten() else {
            return (state, false);
        };
        // Arithmetic has one result. `freeze` may have a poison operand, and other constants `undef` parts.
        let is_number = |&operand: &Value| operand.as_global().is_some() || get_range_bits(query.ty(operand)).is_some();
        let is_deterministic: bool = matches!(query.function.op(inst), Op::Binary(_) | Op::Call(_))
            && query.function.operands(inst).iter().all(is_number);
        (Lattice::from_constant(query.module, constant), !is_deterministic)
    }

    /// Folds `inst`, if all its operands are constant.
    fn fold_inst(&self, query: Query<'_>, inst: Inst) -> Option<Value> {
        let (function, ty) = (query.function, query.ty(inst));
        let get_constants = |operands: &[Value]| {
            let states = || operands.iter().map(|&operand| self.get_state(query, operand));
            let constants = states().map(|state| state.to_constant(query.module));
            states().all(Lattice::is_constant).then(|| constants.collect::<Option<SmallVec<Value, 4>>>())?
        };
        match function.op(inst) {
            _ if ty.is_struct() || ty == Type::TOKEN => None,
            Op::Call(_) => {
                let (intrinsic, args) = query.match_intrinsic_call(inst.into())?;
                let constants: SmallVec<Value, 4> = get_constants(args)?;
                let is_foldable: bool =
                    query.would_be_trivially_dead(inst) && !query.function_attributes().has(AttrKind::StrictFp);
                is_foldable.then(|| query.fold_intrinsic(intrinsic, ty, &constants))?
            }
            op if op.is_terminator() || op.is_exception_pad() || matches!(op, Op::Alloca(_)) => None,
            op => query.fold_constants(op, function.flags(inst), ty, &get_constants(function.operands(inst))?),
        }
    }

    fn visit_terminator(&mut self, query: Query<'_>, cfg: &Cfg, terminator: Inst) {
        let block: Block = query.function.block_of(terminator);
        let operands: &[Value] = query.function.operands(terminator);
        let condition: Option<Range> = (matches!(query.function.op(terminator), Op::Br | Op::Switch)
            && operands.len() > 1)
            .then(|| self.get_range(query, operands[0]))
            .flatten();
        match (condition, query.function.op(terminator)) {
            (Some(range), Op::Br) => {
                let targets = [(range.umax == 1, operands[1]), (range.umin == 0, operands[2])];
                for target in targets.into_iter().filter(|entry| entry.0).filter_map(|entry| entry.1.as_block()) {
                    self.mark_edge_executable(query, cfg, block, target);
                }
            }
            (Some(range), _) => {
                let mut case_count: u128 = 0;
                for &[case, target] in &operands.as_chunks().0[1..] {
                    if get_constant_range(query.module, case).is_none_or(|case| range.intersect_with(case).is_some())
                        && let Some(target) = target.as_block()
                    {
                        case_count += 1;
                        self.mark_edge_executable(query, cfg, block, target);
                    }
                }
                if let Some(default) = operands[1].as_block().filter(|_| case_count < range.count_members()) {
                    self.mark_edge_executable(query, cfg, block, default);
                }
            }
            _ => cfg.successors(block).iter().for_each(|&target| self.mark_edge_executable(query, cfg, block, target)),
        }
    }

    fn mark_edge_executable(&mut self, query: Query<'_>, cfg: &Cfg, source: Block, target: Block) {
        let state: &mut BlockState = &mut self.blocks[target.index()];
        if !std::mem::replace(&mut state.is_executable, true) {
            self.block_queue.extend(cfg.reverse_postorder_number(target).map(Reverse));
        }
        if cfg.predecessors(target).len() <= MAX_PREDECESSORS
            && let Some(index) = cfg.predecessors(target).iter().position(|&other| other == source)
            && state.executable_edges >> index & 1 == 0
        {
            state.executable_edges |= 1 << index;
            if state.is_visited {
                self.worklist.extend(query.function.phis(target));
            }
        }
    }
}
