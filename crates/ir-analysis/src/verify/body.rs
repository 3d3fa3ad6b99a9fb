//! The body of a function: its blocks, operands, dominance and PHIs.
//!
//! A rule for one instruction may inspect instructions that are not yet verified, so it assumes nothing about their
//! operands. The function-wide rules run last, and only if the function has an instruction that they apply to.

use std::fmt::Display;

use ir_core::{
    AttrKind, AttrSlot, Block, EntityRef, Function, Global, Inst, MdKind, MetadataOperand, Module, Op, Place, Type,
    Use, Value, ValueKind,
};

use super::display::{display_list, display_metadata, display_type, display_value};
use super::structure::constants::{check_constant_tree, check_global_exists};
use super::structure::instructions::check_record;
use super::{
    CheckResult, ErrorMessage, LocatedError, VerifierCache, VerifierContext, VerifierDiagnostics, VerifyResult,
    constants, debug, locate_error, metadata,
};
use crate::{Cfg, DominatorTree};

/// The tables that one thread reuses from function to function.
#[derive(Default)]
pub(super) struct FunctionTables {
    cfg: Cfg,
    dominators: DominatorTree,
    predecessor_states: Vec<PredecessorState>,
    /// Distinguishes current entries of `predecessor_states` from stale ones.
    generation: u64,
}

/// The state of one predecessor of the block whose PHIs are being checked.
#[derive(Clone, Copy)]
struct PredecessorState {
    block_generation: u64,
    edge_count: u32,
    phi_generation: u64,
    entry_count: u32,
    value: Value,
}

/// The state of verifying one function.
pub(super) struct FunctionVerifier<'a> {
    pub(super) context: &'a VerifierContext<'a>,
    pub(super) module: &'a Module,
    pub(super) function: &'a Function,
    pub(super) global: &'a Global,
    pub(super) result: Type,
    pub(super) cfg: &'a Cfg,
    pub(super) dominators: &'a DominatorTree,
    pub(super) cache: &'a mut VerifierCache,
    pub(super) deferred_checks: DeferredChecks,
}

/// The function-wide checks that the instructions visited so far require.
#[derive(Default)]
pub(super) struct DeferredChecks {
    pub(super) exceptions: bool,
    pub(super) convergence: bool,
    pub(super) debug_info: bool,
    pub(super) suspect_metadata: bool,
    pub(super) local_escape: bool,
}

/// Checks the body `function`. Errors in its debug info are recorded in `diagnostics`; others are returned.
pub(super) fn check_body(
    context: &VerifierContext<'_>,
    function: &Function,
    cache: &mut VerifierCache,
    tables: &mut FunctionTables,
    diagnostics: &mut VerifierDiagnostics,
) -> VerifyResult {
    let (module, id) = (context.module, function.id());
    let global = module.global(id);
    let result = check_arguments(module, global, function).map_err(locate_error(Place::Global(id)))?;
    check_edges(module, function)?;
    let FunctionTables { cfg, dominators, predecessor_states, generation } = tables;
    cfg.compute(function);
    dominators.compute(cfg);
    let mut body = FunctionVerifier {
        context,
        module,
        function,
        global,
        result,
        cfg,
        dominators,
        cache,
        deferred_checks: DeferredChecks::default(),
    };
    for block in function.blocks() {
        let mut has_seen_non_phi = false;
        for inst in function.insts(block) {
            body.check_instruction(inst, &mut has_seen_non_phi).map_err(body.locate_error(inst))?;
        }
        body.check_phis(block, predecessor_states, generation)?;
    }
    for arg in function.args() {
        if module.attributes_at(global.attributes, AttrSlot::Param(arg.index())).has(AttrKind::SwiftError) {
            body.check_swift_error_uses(arg.into()).map_err(locate_error(Place::Global(id)))?;
        }
    }
    if body.deferred_checks.exceptions {
        body.check_exceptions()?;
    }
    if body.deferred_checks.convergence {
        body.check_convergence()?;
    }
    diagnostics.has_suspect_metadata |= body.deferred_checks.suspect_metadata;
    if body.deferred_checks.debug_info || function.has_records() || global.attachment(MdKind::DBG).is_some() {
        body.check_records()?;
        let result = debug::check_body(module, function, &mut body.cache.debug, &mut diagnostics.assignments);
        diagnostics.record(result);
    }
    Ok(())
}

/// Checks the arguments of `function` against the type of `global`, and returns the return type.
fn check_arguments(module: &Module, global: &Global, function: &Function) -> CheckResult<Type> {
    let signature = module.as_function(global.value_type).filter(|_| global.is_function());
    let signature = signature.ok_or_else(|| {
        error_message!(
            "has a body and type {}, expected a function with a function type",
            display_type(module, global.value_type)
        )
    })?;
    let get_types = || function.args().map(|arg| function.type_of(module, arg.into()));
    ensure!(
        get_types().eq(signature.params.iter().copied()),
        "body has the argument types ({}), expected those of {}",
        display_list(get_types().collect::<Vec<_>>().into_iter().map(|ty| display_type(module, ty))),
        display_type(module, global.value_type)
    );
    ensure!(function.entry().is_some(), "body has no blocks, expected at least 1");
    if module.attributes_at(global.attributes, AttrSlot::Function).has(AttrKind::Naked) {
        let mut operands = function.all_insts().flat_map(|inst| function.operands(inst));
        if let Some(&argument) = operands.find(|operand| operand.as_arg().is_some()) {
            bail!(
                "argument {} is used, but a naked function cannot use its arguments",
                display_value(module, function, argument)
            );
        }
    }
    Ok(signature.result)
}

fn is_placed(function: &Function, block: Block) -> bool {
    block.index() < function.block_id_bound() && function.is_in_layout(block)
}

/// Checks the terminators and edges of `function`, which computing its CFG requires.
fn check_edges(module: &Module, function: &Function) -> VerifyResult {
    for block in function.blocks() {
        let check = || -> CheckResult {
            ensure!(
                function.terminator(block).is_some(),
                "block {} does not end in a terminator",
                display_value(module, function, block)
            );
            for target in function.successors(block) {
                ensure!(
                    is_placed(function, target),
                    "successor {} is not a block of the function",
                    display_value(module, function, target)
                );
                ensure!(
                    Some(target) != function.entry(),
                    "successor {} is the entry block, which cannot have predecessors",
                    display_value(module, function, target)
                );
            }
            Ok(())
        };
        let get_place =
            |last: Option<Inst>| last.map_or(Place::Global(function.id()), |last| Place::Inst(function.id(), last));
        check().map_err(|message| locate_error(get_place(function.last_inst(block)))(message))?;
    }
    Ok(())
}

impl<'a> FunctionVerifier<'a> {
    /// Returns a function that locates a message at `inst`.
    pub(super) fn locate_error(&self, inst: Inst) -> impl Fn(ErrorMessage) -> Box<LocatedError> + use<> {
        locate_error(Place::Inst(self.function.id(), inst))
    }

    #[inline(always)]
    pub(super) fn type_of(&self, value: Value) -> Type {
        self.function.type_of(self.module, value)
    }

    /// Displays `value` as an operand of this function.
    pub(super) fn display_value<V: Into<Value>>(&self, value: V) -> impl Display + use<'a, V> {
        display_value(self.module, self.function, value)
    }

    /// Displays the types of `values` as a comma-separated list.
    pub(super) fn display_types(&self, values: &[Value]) -> impl Display {
        display_list(values.iter().map(|&value| display_type(self.module, self.type_of(value))))
    }

    /// Returns the operation of the instruction that defines `value`.
    pub(super) fn get_defining_op(&self, value: Value) -> Option<Op> {
        value.as_inst().map(|inst| self.function.op(inst))
    }

    /// Checks `inst`. The checks are specialized for each common operation, so that the compiler removes the others.
    #[inline(always)]
    fn check_instruction(&mut self, inst: Inst, has_seen_non_phi: &mut bool) -> CheckResult {
        match (self.function.op(inst), self.function.operands(inst)) {
            (Op::Load(access), &[address]) => {
                self.check_instruction_inline(inst, Op::Load(access), &[address], has_seen_non_phi)
            }
            (Op::Store(access), &[a, b]) => {
                self.check_instruction_inline(inst, Op::Store(access), &[a, b], has_seen_non_phi)
            }
            (Op::Binary(op), &[a, b]) => self.check_instruction_inline(inst, Op::Binary(op), &[a, b], has_seen_non_phi),
            (Op::ICmp(op), &[a, b]) => self.check_instruction_inline(inst, Op::ICmp(op), &[a, b], has_seen_non_phi),
            (Op::Cast(op), &[value]) => self.check_instruction_inline(inst, Op::Cast(op), &[value], has_seen_non_phi),
            (Op::Br, &[target]) => self.check_instruction_inline(inst, Op::Br, &[target], has_seen_non_phi),
            (Op::Br, &[a, b, c]) => self.check_instruction_inline(inst, Op::Br, &[a, b, c], has_seen_non_phi),
            (Op::Gep(source), operands) => {
                self.check_instruction_inline(inst, Op::Gep(source), operands, has_seen_non_phi)
            }
            (Op::Call(site), operands) => {
                self.check_instruction_inline(inst, Op::Call(site), operands, has_seen_non_phi)
            }
            (op, operands) => self.check_instruction_inline(inst, op, operands, has_seen_non_phi),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_instruction_inline(
        &mut self,
        inst: Inst,
        op: Op,
        operands: &[Value],
        has_seen_non_phi: &mut bool,
    ) -> CheckResult {
        let function = self.function;
        let is_phi = matches!(op, Op::Phi);
        ensure!(
            !is_phi || !*has_seen_non_phi,
            "phi follows a non-phi instruction, expected it at the start of the block"
        );
        ensure!(
            !op.is_exception_pad() || !*has_seen_non_phi,
            "{} follows a non-phi instruction, expected only phis before it",
            op.keyword()
        );
        *has_seen_non_phi |= !is_phi;
        ensure!(
            !op.is_terminator() || function.next_inst(inst).is_none(),
            "terminator is followed by another instruction, expected it at the end of the block"
        );
        for (index, &operand) in operands.iter().enumerate() {
            let is_trivially_valid = if let Some(definition) = operand.as_inst() {
                !is_phi
                    && function.precedes_in_block(definition, inst)
                    && function.result_type(definition) != Type::VOID
            } else {
                operand.as_block().map_or(operand.as_small_int().is_some(), |block| is_placed(function, block))
            };
            if !is_trivially_valid {
                self.check_operand(operand, Use { user: inst, index })?;
            }
        }
        let declared_type = function.result_type(inst);
        let ty = self
            .module
            .result_type(&op, declared_type, operands, |value| self.type_of(value))
            .map_err(|error| self.format_type_error(inst, error))?;
        ensure!(
            ty == declared_type,
            "result has type {}, expected {} from the operands",
            display_type(self.module, declared_type),
            display_type(self.module, ty)
        );
        self.check_operation(inst, &op, ty, operands)?;
        self.deferred_checks.debug_info |= !function.location(inst).is_null();
        function.attachments(inst).iter().try_for_each(|&attachment| self.check_attachment(inst, attachment))
    }

    /// Adds the operand types and the result type of `inst` to the typing `error`.
    #[cold]
    fn format_type_error(&self, inst: Inst, error: impl Display) -> ErrorMessage {
        let (operands, result) = (self.function.operands(inst), self.function.result_type(inst));
        error_message!(
            "{error}: found the operand types ({}) and the result type {}",
            self.display_types(operands),
            display_type(self.module, result)
        )
    }

    #[inline(never)]
    fn check_operand(&mut self, operand: Value, used: Use) -> CheckResult {
        match operand.as_inst() {
            Some(definition) => self.check_exists(definition).and_then(|()| self.check_dominance(operand, used)),
            None => self.check_other_operand(operand, used.user, used.index),
        }
    }

    #[inline]
    fn check_exists(&self, inst: Inst) -> CheckResult {
        let function = self.function;
        let exists = inst.index() < function.inst_id_bound() && !function.is_erased(inst);
        ensure!(
            exists && function.is_in_layout(function.block_of(inst)),
            "operand {} is an instruction outside the function",
            self.display_value(inst)
        );
        ensure!(
            function.result_type(inst) != Type::VOID,
            "operand is a {} of type void, expected an instruction with a result",
            function.op(inst).keyword()
        );
        Ok(())
    }

    #[inline]
    fn check_dominance(&self, operand: Value, used: Use) -> CheckResult {
        if self.dominators.dominates_use(self.function, self.cfg, operand, used) {
            return Ok(());
        }
        ensure!(
            operand != used.user.into(),
            "operand {} is the result of this instruction, which only a phi can use",
            self.display_value(operand)
        );
        bail!("the definition of {} does not dominate its use as operand {}", self.display_value(operand), used.index)
    }

    #[inline]
    fn check_other_operand(&mut self, operand: Value, user: Inst, index: usize) -> CheckResult {
        match operand.kind() {
            ValueKind::Global(_) | ValueKind::Constant if self.is_callable_operand(operand, user, index) => {
                operand.as_global().map_or(Ok(()), |id| check_global_exists(self.module, id))
            }
            ValueKind::MetadataAsValue(wrapped) => {
                let content = self.function.get_metadata_operand(wrapped);
                if let MetadataOperand::Md(md) = content {
                    self.deferred_checks.suspect_metadata |= metadata::may_reach_location(self.module, md, self.cache);
                }
                self.check_metadata_operand(content)
            }
            _ => self.check_value(operand),
        }
    }

    /// Checks that `value` exists, without checking dominance.
    #[inline]
    fn check_value(&mut self, value: Value) -> CheckResult {
        match value.kind() {
            ValueKind::Inst(inst) => return self.check_exists(inst),
            ValueKind::Arg(arg) => {
                ensure!(
                    arg.index() < self.function.args().len(),
                    "operand is the argument at index {}, expected an index less than {}",
                    arg.index(),
                    self.function.args().len()
                );
            }
            ValueKind::Block(block) => {
                ensure!(
                    is_placed(self.function, block),
                    "operand {} is a block outside the function",
                    self.display_value(block)
                );
            }
            ValueKind::MetadataAsValue(_) => bail!("metadata operand wraps another metadata operand, expected a value"),
            ValueKind::Global(_) | ValueKind::Constant => {
                return constants::check_constant_use(self.context, value, self.cache);
            }
        }
        Ok(())
    }

    /// Checks the `content` of a metadata operand. Nodes are checked separately.
    fn check_metadata_operand(&mut self, content: MetadataOperand<'_>) -> CheckResult {
        let values = match &content {
            MetadataOperand::Md(md) => {
                let (module, md) = (self.module, *md);
                ensure!(
                    md.as_string().is_some() || module.node(md).is_some(),
                    "MetadataOperand::Md is {}, expected a node or a string; a constant is a MetadataOperand::Value",
                    display_metadata(module, md)
                );
                &[]
            }
            MetadataOperand::Value(value) => std::slice::from_ref(value),
            MetadataOperand::ArgList(values) => *values,
        };
        self.record_text_only_operands(values.iter().filter(|value| value.as_block().is_some()));
        values.iter().try_for_each(|&value| match value.is_constant() {
            true => check_constant_tree(self.module, value, &mut self.cache.metadata_constants),
            false => self.check_value(value),
        })
    }

    /// Checks the rules for debug records whose violation is an error even if debug info is stripped.
    fn check_records(&mut self) -> VerifyResult {
        let function = self.function;
        for inst in function.insts_since(0).take_while(|_| function.has_records()) {
            for record in function.records(inst) {
                let mut check = || -> CheckResult {
                    ensure!(
                        !matches!(function.op(inst), Op::Phi),
                        "#{} precedes a phi, expected it after all phis",
                        record.kind.keyword()
                    );
                    check_record(record)?;
                    let mut operands = record.value.into_iter().chain(record.assign.map(|assign| assign.address));
                    operands.try_for_each(|wrapped| self.check_metadata_operand(function.get_metadata_operand(wrapped)))
                };
                check().map_err(self.locate_error(inst))?;
            }
        }
        Ok(())
    }

    /// Checks that each PHI of `block` has one incoming value for each edge into `block`.
    fn check_phis(
        &self,
        block: Block,
        predecessor_states: &mut Vec<PredecessorState>,
        generation: &mut u64,
    ) -> VerifyResult {
        let (function, predecessors) = (self.function, self.cfg.predecessors(block));
        if function.phis(block).next().is_none() {
            return Ok(());
        }
        let initial_state = PredecessorState {
            block_generation: 0,
            edge_count: 0,
            phi_generation: 0,
            entry_count: 0,
            value: Value::FALSE,
        };
        predecessor_states.resize(predecessor_states.len().max(function.block_id_bound()), initial_state);
        *generation += 1;
        let block_generation = *generation;
        predecessors.iter().for_each(|source| {
            predecessor_states[source.index()] = PredecessorState { block_generation, ..initial_state }
        });
        predecessors.iter().for_each(|source| predecessor_states[source.index()].edge_count += 1);
        function.phis(block).try_for_each(|phi| {
            *generation += 1;
            let mut check = || -> CheckResult {
                let (entry_count, edge_count) = (function.operands(phi).len() / 2, predecessors.len());
                ensure!(
                    entry_count == edge_count,
                    "incoming value count is {entry_count}, expected {edge_count}, one for each edge into the block"
                );
                for (value, predecessor) in function.incoming(phi) {
                    let state = &mut predecessor_states[predecessor.index()];
                    if state.phi_generation != *generation {
                        (state.phi_generation, state.entry_count, state.value) = (*generation, 0, value);
                    }
                    state.entry_count += 1;
                    let PredecessorState { entry_count, edge_count, value: first_value, .. } = *state;
                    ensure!(
                        state.block_generation == block_generation,
                        "incoming block {} is not a predecessor",
                        self.display_value(predecessor)
                    );
                    ensure!(
                        entry_count <= edge_count,
                        "incoming block {} is listed {entry_count} times, expected {edge_count}, once for each edge",
                        self.display_value(predecessor)
                    );
                    ensure!(
                        first_value == value,
                        "incoming block {} has the values {} and {}, expected one value",
                        self.display_value(predecessor),
                        self.display_value(first_value),
                        self.display_value(value)
                    );
                }
                Ok(())
            };
            check().map_err(self.locate_error(phi))
        })
    }
}
