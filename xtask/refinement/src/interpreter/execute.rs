//! The control flow of a function body, and the instructions with effects.

use ir_core::{Alloca, Block, EntityRef, Function, Inst, Intrinsic, Op, Value};

use super::machine::{Frame, Machine};
use crate::memory::Lifetime;
use crate::value::{Limit, RuntimeValue, Stop};

impl Machine<'_> {
    /// Runs `function` and returns its result, which is poison for `void`.
    pub(super) fn execute_body(&mut self, function: &Function, args: Vec<RuntimeValue>) -> Result<RuntimeValue, Stop> {
        let mut frame = Frame { function, args, results: vec![RuntimeValue::Poison; function.inst_id_bound()] };
        let mut next: Option<Inst> = function.entry().and_then(|entry| function.first_inst(entry));
        loop {
            let inst: Inst = next.expect("a block ends with a terminator");
            self.remaining_steps = self.remaining_steps.checked_sub(1).ok_or(Limit::Steps)?;
            let target: Value = match (function.op(inst), function.operands(inst)) {
                (Op::Ret, []) => return Ok(RuntimeValue::Poison),
                (Op::Ret, &[value]) => return self.get_value(&frame, value),
                (Op::Unreachable, _) => return Err(Stop::Undefined("unreachable")),
                (Op::Br, &[target]) => target,
                (Op::Br, &[condition, if_true, if_false]) => {
                    [if_false, if_true][self.get_condition(&frame, condition)? as usize]
                }
                (Op::Switch, &[condition, default, ref cases @ ..]) => {
                    let value: Option<u64> = Some(self.get_condition(&frame, condition)?);
                    cases
                        .as_chunks()
                        .0
                        .iter()
                        .find(|&&[case, _]| self.module.as_u64(case) == value)
                        .map_or(default, |case| case[1])
                }
                (op, operands) => {
                    frame.results[inst.index()] = self.execute_inst(&frame, inst)?;
                    // No external function unwinds.
                    let (Op::Invoke(_), &[.., normal, _]) = (op, operands) else {
                        next = function.next_inst(inst);
                        continue;
                    };
                    normal
                }
            };
            let target: Block = target.as_block().expect("the target of a branch is a block");
            self.assign_phis(&mut frame, function.block_of(inst), target)?;
            next = function.first_non_phi(target);
        }
    }

    fn get_condition(&self, frame: &Frame<'_>, condition: Value) -> Result<u64, Stop> {
        self.get_value(frame, condition)?.as_integer().ok_or(Stop::Undefined("branch on undef or poison"))
    }

    fn assign_phis(&self, frame: &mut Frame<'_>, from: Block, to: Block) -> Result<(), Stop> {
        let function: &Function = frame.function;
        let get_input =
            |phi: Inst| self.get_value(frame, function.incoming_from(phi, from).expect("a PHI has each edge"));
        let inputs: Vec<RuntimeValue> = function.phis(to).map(get_input).collect::<Result<_, _>>()?;
        function.phis(to).zip(inputs).for_each(|(phi, input)| frame.results[phi.index()] = input);
        Ok(())
    }

    fn execute_inst(&mut self, frame: &Frame<'_>, inst: Inst) -> Result<RuntimeValue, Stop> {
        let (module, function) = (self.module, frame.function);
        let (operands, ty) = (function.operands(inst), function.result_type(inst));
        match function.op(inst) {
            Op::Alloca(alloca) => self.execute_alloca(frame, inst, alloca),
            Op::Load(access) => {
                let pointer: RuntimeValue = self.get_value(frame, operands[0])?;
                let value: RuntimeValue = self.load_value(&pointer, ty, access.align.bytes())?;
                if access.volatile {
                    self.record_volatile_access(&pointer, None);
                }
                self.apply_metadata(value, function, inst)
            }
            Op::Store(access) => {
                let (value, pointer) = (self.get_value(frame, operands[0])?, self.get_value(frame, operands[1])?);
                self.store_value(&value, &pointer, function.type_of(module, operands[0]), access.align.bytes())?;
                if access.volatile {
                    self.record_volatile_access(&pointer, Some(&value));
                }
                Ok(RuntimeValue::Poison)
            }
            Op::Freeze => Ok(self.freeze_value(self.get_value(frame, operands[0])?, ty)?),
            Op::Call(_) | Op::Invoke(_) => self.execute_call(frame, function.call(inst).expect("it has a call site")),
            op => {
                let get_operand = |value: Value| Ok((self.get_value(frame, value)?, function.type_of(module, value)));
                self.evaluate_operation(op, function.flags(inst), ty, operands, &get_operand)
            }
        }
    }

    fn execute_alloca(&mut self, frame: &Frame<'_>, inst: Inst, alloca: Alloca) -> Result<RuntimeValue, Stop> {
        let (module, function) = (self.module, frame.function);
        let count: Option<u64> = self.get_value(frame, function.operand(inst, 0))?.as_integer();
        let size: u64 =
            count.ok_or(Stop::Undefined("size is undef or poison"))?.saturating_mul(module.alloc_size(alloca.ty));
        let object: u64 = self.memory.allocate(size, alloca.align.bytes())?;
        // Use lists are avoided, because building them is observable by later passes.
        let is_start_marker = |user: Inst| {
            function.operands(user).get(1) == Some(&inst.into())
                && function.call(user).and_then(|call| call.intrinsic(module)) == Some(Intrinsic::LIFETIME_START)
        };
        if function.insts_since(0).any(is_start_marker) {
            self.memory.set_lifetime(object as usize, Lifetime::Ended);
        }
        Ok(RuntimeValue::Pointer { object, offset: 0 })
    }
}
