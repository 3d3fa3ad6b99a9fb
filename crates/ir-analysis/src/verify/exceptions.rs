//! Exception handling: landing pads, funclets, and the edges that unwind.

use std::fmt::Display;

use hashbrown::HashMap;
use ir_core::{AttrKind, AttrSlot, Block, Constant, EntityRef, Inst, Op, Type, Value};

use super::bit_set::BitSet;
use super::body::FunctionVerifier;
use super::display::display_type;
use super::values::{as_global, strip_casts};
use super::{CheckResult, VerifyResult};

/// The unwind destination of an exception: a pad, or `None` for the caller.
type Destination = Option<Inst>;

impl FunctionVerifier<'_> {
    /// Checks the function-wide rules of exception handling. Each instruction has already been verified.
    pub(super) fn check_exceptions(&self) -> VerifyResult {
        let (function, mut exception_type, mut has_funclets) = (self.function, None, false);
        for block in function.blocks() {
            if let Some(pad) = self.get_pad(block) {
                has_funclets |= !matches!(function.op(pad), Op::LandingPad { .. });
                self.check_pad(pad, block, &mut exception_type).map_err(self.locate_error(pad))?;
            }
            if let Some(last) = function.last_inst(block) {
                self.check_terminator(last, &mut exception_type).map_err(self.locate_error(last))?;
            }
        }
        if has_funclets { self.check_funclets() } else { Ok(()) }
    }

    fn get_pad(&self, block: Block) -> Option<Inst> {
        self.function.first_non_phi(block).filter(|&first| self.function.op(first).is_exception_pad())
    }

    /// Returns the block that `terminator` unwinds to.
    fn get_unwind_target(&self, terminator: Inst) -> Option<Block> {
        match (self.function.op(terminator), self.function.operands(terminator)) {
            (Op::Invoke(_), [.., target]) | (Op::CleanupRet, [_, target]) => target.as_block(),
            (Op::CatchSwitch { has_unwind: true }, [_, target, ..]) => target.as_block(),
            _ => None,
        }
    }

    /// Returns the parent of `pad`, which is a funclet pad or a `catchswitch`.
    fn get_parent_pad(&self, pad: Inst) -> Option<Inst> {
        self.function.operands(pad).first()?.as_inst().filter(|&parent| self.function.op(parent).is_exception_pad())
    }

    fn check_exception_type(&self, ty: Type, known: &mut Option<Type>) -> CheckResult {
        let expected = *known.get_or_insert(ty);
        ensure!(
            ty == expected,
            "exception has type {}, expected {} as in the preceding landingpads and resumes",
            display_type(self.module, ty),
            display_type(self.module, expected)
        );
        Ok(())
    }

    fn check_personality(&self, op: Op) -> CheckResult {
        let has_personality = self.global.as_function().is_some_and(|header| header.personality.is_some());
        ensure!(has_personality, "{} requires a function with a personality", op.keyword());
        Ok(())
    }

    fn check_pad(&self, pad: Inst, block: Block, exception_type: &mut Option<Type>) -> CheckResult {
        let (module, function) = (self.module, self.function);
        let (op, operands) = (function.op(pad), function.operands(pad));
        self.check_personality(op)?;
        ensure!(
            Some(block) != function.entry(),
            "{} is in the entry block, expected an unwind destination",
            op.keyword()
        );
        match op {
            Op::LandingPad { cleanup } => {
                ensure!(cleanup || !operands.is_empty(), "landingpad has no clauses, expected a clause or cleanup");
                self.check_exception_type(function.result_type(pad), exception_type)?;
                for &clause in operands {
                    let is_list = matches!(module.constant(clause), Some(Constant::Aggregate(_) | Constant::Zero));
                    let is_valid = if self.type_of(clause).is_array() {
                        is_list
                    } else {
                        clause.is_constant() && self.type_of(clause).is_ptr()
                    };
                    ensure!(
                        is_valid,
                        "clause is {}, expected a constant pointer to catch or a constant array to filter",
                        self.display_value(clause)
                    );
                }
            }
            Op::CatchPad => {
                let switch =
                    self.get_parent_pad(pad).filter(|&parent| matches!(function.op(parent), Op::CatchSwitch { .. }));
                let switch = switch.ok_or_else(|| {
                    error_message!("parent is {}, expected a catchswitch", self.display_value(operands[0]))
                })?;
                for &predecessor in self.cfg.predecessors(block) {
                    ensure!(
                        predecessor == function.block_of(switch),
                        "block has the predecessor {}, expected only the block of its catchswitch {}",
                        self.display_value(predecessor),
                        self.display_value(switch)
                    );
                }
                ensure!(
                    self.get_unwind_target(switch) != Some(block),
                    "block is the unwind destination of its catchswitch {}, expected only a handler",
                    self.display_value(switch)
                );
                return Ok(());
            }
            _ => {
                let in_funclet = matches!(self.get_defining_op(operands[0]), Some(Op::CatchPad | Op::CleanupPad));
                let is_valid = in_funclet || module.is_zero(operands[0]);
                ensure!(
                    is_valid,
                    "parent is {}, expected none, a catchpad or a cleanuppad",
                    self.display_value(operands[0])
                );
            }
        }
        for last in self.cfg.predecessors(block).iter().filter_map(|&predecessor| function.last_inst(predecessor)) {
            let is_unwind_edge = match (function.op(last), function.operands(last)) {
                (Op::Invoke(_), &[.., normal, _]) => normal != block.into(),
                (Op::CleanupRet | Op::CatchSwitch { .. }, _) => self.get_unwind_target(last) == Some(block),
                _ => false,
            };
            ensure!(
                is_unwind_edge,
                "block is a normal successor of {}, expected only unwind edges",
                self.display_value(function.block_of(last))
            );
        }
        Ok(())
    }

    fn check_terminator(&self, inst: Inst, exception_type: &mut Option<Type>) -> CheckResult {
        let (op, operands) = (self.function.op(inst), self.function.operands(inst));
        if let Some(target) = self.get_unwind_target(inst) {
            let pad = self.get_pad(target).ok_or_else(|| {
                error_message!("unwind destination {} does not start with an exception pad", self.display_value(target))
            })?;
            let is_landing_pad = matches!(self.function.op(pad), Op::LandingPad { .. });
            ensure!(
                !is_landing_pad || matches!(op, Op::Invoke(_)),
                "unwind destination {} starts with a landingpad, which only an invoke can unwind to",
                self.display_value(target)
            );
        }
        match op {
            Op::Resume => {
                self.check_personality(op)?;
                self.check_exception_type(self.type_of(operands[0]), exception_type)?;
            }
            Op::CatchRet => {
                ensure!(
                    self.get_defining_op(operands[0]) == Some(Op::CatchPad),
                    "operand is {}, expected a catchpad",
                    self.display_value(operands[0])
                );
            }
            Op::CleanupRet => {
                ensure!(
                    self.get_defining_op(operands[0]) == Some(Op::CleanupPad),
                    "operand is {}, expected a cleanuppad",
                    self.display_value(operands[0])
                );
            }
            Op::CatchSwitch { has_unwind } => {
                let handlers = &operands[1 + usize::from(has_unwind)..];
                let get_pad_op = |handler: &Value| Some(self.function.op(self.get_pad(handler.as_block()?)?));
                ensure!(!handlers.is_empty(), "handler count is 0, expected at least 1");
                for &handler in handlers {
                    ensure!(
                        get_pad_op(&handler) == Some(Op::CatchPad),
                        "handler {} does not start with a catchpad",
                        self.display_value(handler)
                    );
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn check_funclets(&self) -> VerifyResult {
        let function = self.function;
        let get_pads = || function.blocks().filter_map(|block| self.get_pad(block));
        if let Some(pad) = find_cycle(get_pads(), |pad| self.get_parent_pad(pad)) {
            return Err(self.locate_error(pad)(error_message!("pad {} is its own ancestor", self.display_value(pad))));
        }
        let mut exits = HashMap::new();
        for last in function.blocks().filter_map(|block| function.last_inst(block)) {
            self.check_unwind_edge(last, &mut exits).map_err(self.locate_error(last))?;
        }
        let get_sibling_destination = |pad: Inst| {
            let destination = match function.op(pad) {
                Op::CatchSwitch { .. } => self.get_pad(self.get_unwind_target(pad)?),
                _ => *exits.get(&pad)?,
            };
            destination.filter(|&other| self.get_parent_pad(other) == self.get_parent_pad(pad))
        };
        if let Some(pad) = find_cycle(get_pads(), get_sibling_destination) {
            return Err(self.locate_error(pad)(error_message!(
                "pad {} is in a cycle of sibling pads that unwind to each other",
                self.display_value(pad)
            )));
        }
        for pad in get_pads().filter(|&pad| matches!(function.op(pad), Op::CatchPad | Op::CleanupPad)) {
            let is_valid_user = |op: Op| {
                op.call_site().is_some() || op.is_exception_pad() || matches!(op, Op::CleanupRet | Op::CatchRet)
            };
            if let Some(user) = function.users(pad).find(|&user| !is_valid_user(function.op(user))) {
                return Err(self.locate_error(user)(error_message!(
                    "operand {} is a funclet token, which only a call, a pad, a catchret or a cleanupret can use",
                    self.display_value(pad)
                )));
            }
        }
        self.check_runtime_calls(get_pads())
    }

    /// Displays the block of `destination`, or "the caller".
    fn display_destination(&self, destination: Destination) -> impl Display {
        std::fmt::from_fn(move |f| match destination {
            Some(pad) => self.display_value(self.function.block_of(pad)).fmt(f),
            None => f.write_str("the caller"),
        })
    }

    /// Checks that the unwind edge of `terminator` exits any number of pads and enters one. `exits` maps each exited
    /// funclet to its unwind destination.
    fn check_unwind_edge(&self, terminator: Inst, exits: &mut HashMap<Inst, Destination>) -> CheckResult {
        let function = self.function;
        let destination = self.get_unwind_target(terminator).and_then(|target| self.get_pad(target));
        let (mut from, mut is_exempt) = (Some(terminator), false);
        match (function.op(terminator), function.call(terminator)) {
            (Op::CleanupRet, _) => from = function.operand(terminator, 0).as_inst(),
            (Op::CatchSwitch { has_unwind: true }, _) => {}
            (Op::Invoke(_), Some(call)) => {
                from = self.find_bundle(&call, b"funclet").and_then(|operands| operands.first()?.as_inst());
                is_exempt = call.intrinsic(self.module).is_some()
                    && call.has_attribute(self.module, AttrSlot::Function, AttrKind::NoUnwind);
            }
            _ => return Ok(()),
        }
        if destination.is_some_and(|pad| matches!(function.op(pad), Op::LandingPad { .. })) {
            return Ok(());
        }
        let destination_parent = destination.and_then(|pad| self.get_parent_pad(pad));
        ensure!(
            function.op(terminator) != Op::CleanupRet || from != destination_parent,
            "unwinds to {}, expected a destination outside the cleanuppad {}",
            self.display_destination(destination),
            self.display_value(function.operand(terminator, 0))
        );
        let mut is_recorded = true;
        while from != destination_parent {
            let Some(exited) = from.filter(|&exited| Some(exited) != destination) else {
                ensure!(
                    is_exempt,
                    "unwinds to {}, expected an edge that exits zero or more pads and enters exactly one other",
                    self.display_destination(destination)
                );
                return Ok(());
            };
            from = self.get_parent_pad(exited);
            if is_recorded && !matches!(function.op(exited), Op::CatchSwitch { .. }) {
                let expected = *exits.entry(exited).or_insert(destination);
                ensure!(
                    destination == expected,
                    "unwinds from the funclet {} to {}, expected {} like its other exits",
                    self.display_value(exited),
                    self.display_destination(destination),
                    self.display_destination(expected)
                );
                if let Some(switch) = from.filter(|_| function.op(exited) == Op::CatchPad) {
                    let expected = self.get_unwind_target(switch).and_then(|target| self.get_pad(target));
                    ensure!(
                        destination == expected,
                        "unwinds from the catchpad {} to {}, expected {} like its catchswitch {}",
                        self.display_value(exited),
                        self.display_destination(destination),
                        self.display_destination(expected),
                        self.display_value(switch)
                    );
                    is_recorded = false;
                }
            }
        }
        Ok(())
    }

    /// Checks that Objective-C intrinsics in the funclets of `pads` have a bundle, since they are lowered to calls.
    fn check_runtime_calls(&self, pads: impl Iterator<Item = Inst>) -> VerifyResult {
        let (module, function) = (self.module, self.function);
        let personality = self.global.as_function().and_then(|header| header.personality);
        let name =
            personality.and_then(|value| as_global(module, strip_casts(module, None, value))).map(|found| found.name());
        let is_scoped = matches!(name, Some(b"__CxxFrameHandler3" | b"_except_handler3" | b"_except_handler4"))
            || matches!(name, Some(b"__C_specific_handler" | b"ProcessCLRException" | b"__gxx_wasm_personality_v0"));
        let funclets = pads.filter(|&pad| is_scoped && matches!(function.op(pad), Op::CatchPad | Op::CleanupPad));
        let mut worklist: Vec<Block> =
            funclets.map(|pad| function.block_of(pad)).filter(|&block| self.cfg.is_reachable(block)).collect();
        let mut seen = BitSet::default();
        while let Some(block) = worklist.pop() {
            for inst in function.insts(block) {
                if let Some((intrinsic, call)) = self.find_intrinsic_call(inst.into())
                    && intrinsic.name().strip_prefix("objc.").is_some_and(|name| !name.contains("arc."))
                    && self.find_bundle(&call, b"funclet").is_none()
                {
                    return Err(self.locate_error(inst)(error_message!(
                        "{intrinsic:?} is in a funclet, which requires a \"funclet\" bundle"
                    )));
                }
            }
            if function.last_inst(block).is_some_and(|last| function.op(last) != Op::CatchRet) {
                let is_inside = |next: &&Block| self.get_pad(**next).is_none() && seen.insert(next.index());
                worklist.extend(self.cfg.successors(block).iter().filter(is_inside));
            }
        }
        Ok(())
    }
}

/// Returns a pad on a cycle of `get_next`, starting from each of `pads`.
fn find_cycle(pads: impl Iterator<Item = Inst>, get_next: impl Fn(Inst) -> Option<Inst>) -> Option<Inst> {
    let mut first_seen_from = HashMap::new();
    for start in pads {
        for pad in std::iter::successors(Some(start), |&pad| get_next(pad)) {
            match first_seen_from.get(&pad) {
                Some(&origin) if origin == start => return Some(pad),
                Some(_) => break,
                None => first_seen_from.insert(pad, start),
            };
        }
    }
    None
}
