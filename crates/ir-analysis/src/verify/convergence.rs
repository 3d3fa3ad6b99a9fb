//! Convergence control tokens, in a function that has them.

use hashbrown::HashMap;
use ir_core::{AttrKind, AttrSlot, Block, Call, Inst, Intrinsic, Place};

use super::body::FunctionVerifier;
use super::display::display_list;
use super::token_stacks::{TokenStack, TokenStacks};
use super::{CheckResult, VerifyResult, locate_error};
use crate::{Cycle, CycleInfo};

const ENTRY: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_ENTRY;
const ANCHOR: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_ANCHOR;
const LOOP: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_LOOP;

impl FunctionVerifier<'_> {
    pub(super) fn check_convergence(&self) -> VerifyResult {
        let function = self.function;
        for block in function.blocks() {
            let mut is_first = true;
            for call in function.insts(block).filter_map(|inst| function.call(inst)) {
                self.check_convergent_call(&call, block, &mut is_first).map_err(self.locate_error(call.inst))?;
            }
        }
        let Some((cycles, _)) = CycleInfo::with_walk(function) else {
            return Err(locate_error(Place::Global(function.id()))(error_message!(
                "irreducible cycles among {} blocks exceed the size limit for verifying convergence tokens",
                function.blocks().count()
            )));
        };
        let mut hearts = HashMap::new();
        let (mut stacks, mut stack_by_top, mut live_on_entry) = (TokenStacks::new(), HashMap::new(), HashMap::new());
        for &block in self.cfg.reverse_postorder() {
            // The live tokens, with the innermost on top.
            let mut live: TokenStack = live_on_entry.remove(&block).unwrap_or_default();
            for call in function.insts(block).filter_map(|inst| function.call(inst)) {
                if let Some(token) = self.get_control_token(&call) {
                    let rest = stack_by_top.get(&token).copied().filter(|&rest| stacks.starts_with(live, rest));
                    live = rest
                        .ok_or_else(|| {
                            error_message!(
                                "convergence token {} is used after the use of an outer token, expected nested regions",
                                self.display_value(token)
                            )
                        })
                        .map_err(self.locate_error(call.inst))?;
                    self.check_use_in_cycle(&call, token, &cycles, &mut hearts)
                        .map_err(self.locate_error(call.inst))?;
                }
                if self.get_control_intrinsic(call.inst).is_some() {
                    live = stacks.push(live, call.inst);
                    stack_by_top.insert(call.inst, live);
                }
            }
            for &next in self.cfg.successors(block) {
                let dominates_successor = |token| self.dominators.dominates(function.block_of(token), next);
                let entry =
                    live_on_entry.entry(next).and_modify(|known| *known = stacks.find_common_prefix(*known, live));
                entry.or_insert_with(|| stacks.get_prefix(live, dominates_successor));
            }
        }
        Ok(())
    }

    fn get_control_intrinsic(&self, inst: Inst) -> Option<Intrinsic> {
        self.find_intrinsic_call(inst.into())
            .map(|(intrinsic, _)| intrinsic)
            .filter(|&found| matches!(found, ENTRY | ANCHOR | LOOP))
    }

    fn get_control_token(&self, call: &Call<'_>) -> Option<Inst> {
        self.find_bundle(call, b"convergencectrl")?
            .first()?
            .as_inst()
            .filter(|&token| self.get_control_intrinsic(token).is_some())
    }

    fn check_convergent_call(&self, call: &Call<'_>, block: Block, is_first: &mut bool) -> CheckResult {
        let (has_token, control) = (self.get_control_token(call).is_some(), self.get_control_intrinsic(call.inst));
        if let Some(operands) = self.find_bundle(call, b"convergencectrl") {
            ensure!(
                has_token,
                "\"convergencectrl\" operand is {}, expected the result of a convergence control intrinsic",
                self.display_value(operands[0])
            );
        }
        if let Some(control) = control {
            ensure!(has_token || control != LOOP, "{LOOP:?} requires a \"convergencectrl\" bundle");
            ensure!(!has_token || control == LOOP, "{control:?} cannot have a \"convergencectrl\" bundle");
            ensure!(
                *is_first || control == ANCHOR,
                "{control:?} follows another convergent call, expected it first in its block"
            );
            let is_convergent =
                self.module.attributes_at(self.global.attributes, AttrSlot::Function).has(AttrKind::Convergent);
            ensure!(is_convergent || control != ENTRY, "{ENTRY:?} requires a convergent function");
            ensure!(
                Some(block) == self.function.entry() || control != ENTRY,
                "{ENTRY:?} is in {}, expected the entry block",
                self.display_value(block)
            );
        }
        let is_controlled = has_token || control.is_some();
        // The callee's attributes apply even if the call has a different function type.
        let callee = call.callee.as_global().map(|id| self.module.global(id)).filter(|callee| callee.is_function());
        let mut lists = [call.site.attributes].into_iter().chain(callee.map(|callee| callee.attributes));
        let is_convergent =
            lists.any(|list| self.module.attributes_at(list, AttrSlot::Function).has(AttrKind::Convergent));
        ensure!(
            is_controlled || !is_convergent,
            "convergent call has no \"convergencectrl\" bundle, but the function uses convergence tokens"
        );
        *is_first &= !is_convergent;
        Ok(())
    }

    /// Checks the use of `token` by `call` in a cycle that does not define it. `hearts` maps each cycle to such a use.
    fn check_use_in_cycle(
        &self,
        call: &Call<'_>,
        token: Inst,
        cycles: &CycleInfo,
        hearts: &mut HashMap<Cycle, Inst>,
    ) -> CheckResult {
        let (block, definition_block) = (self.function.block_of(call.inst), self.function.block_of(token));
        let Some(cycle) =
            cycles.iter_enclosing(block).take_while(|&cycle| !cycles.contains(cycle, definition_block)).last()
        else {
            return Ok(());
        };
        ensure!(
            self.get_control_intrinsic(call.inst) == Some(LOOP),
            "convergence token {} is defined outside the cycle, where only {LOOP:?} can use it",
            self.display_value(token)
        );
        ensure!(
            cycles.entries(cycle) == [block],
            "cycle that uses the convergence token {} has the entries {}, expected only {}",
            self.display_value(token),
            display_list(cycles.entries(cycle).iter().map(|&entry| self.display_value(entry))),
            self.display_value(block)
        );
        if let Some(other) = hearts.insert(cycle, call.inst) {
            bail!(
                "cycle already uses an outer convergence token in {}, expected at most one such use",
                self.display_value(other)
            );
        }
        Ok(())
    }
}
