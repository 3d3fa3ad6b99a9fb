//! The rules of LLVM 23 for the attachments of instructions.

use hashbrown::HashSet;
use ir_core::{Attachment, FpClasses, Inst, Md, MdKind, MemoryEffects, Module, Op};

use super::Llvm23Context;
use crate::verify::CheckResult;
use crate::verify::attributes::CalleeKind;
use crate::verify::body::FunctionVerifier;
use crate::verify::display::{display_metadata, display_type, escape_name};
use crate::verify::values::{as_global, is_function, is_md_int, is_md_string, md_as_int, strip_aliases};

impl FunctionVerifier<'_> {
    /// Checks the rules for `attachment` that depend on `inst`.
    #[inline]
    pub(in crate::verify) fn check_attachment_in_23(
        &self,
        llvm23: &Llvm23Context,
        inst: Inst,
        attachment: Attachment,
    ) -> CheckResult {
        let (module, function, Attachment { kind, node }) = (self.module, self.function, attachment);
        let op = function.op(inst);
        let is_load = matches!(op, Op::Load(_));
        let (is_valid, expected) = match kind {
            MdKind::NOUNDEF => (is_load, "a load"),
            MdKind::INVARIANT_LOAD => {
                (is_load || self.is_read_only_intrinsic_call(inst), "a load or a call of a read-only intrinsic")
            }
            MdKind::MEMPROF => (function.attachment(inst, MdKind::CALLSITE).is_some(), "a call that has !callsite"),
            _ if kind.fixed_number().is_some() => return Ok(()),
            _ if kind == llvm23.no_fp_class => {
                (is_load && module.supports_fast_math(function.result_type(inst)), "a load of floating-point values")
            }
            _ if kind == llvm23.inline_history => (op.call_site().is_some(), "a call"),
            _ if kind == llvm23.cache_hint => return self.check_hinted_operands(inst, node),
            _ => return Ok(()),
        };
        ensure!(
            is_valid,
            "!{} is not valid on this {} of type {}, expected {expected}",
            escape_name(module.md_kind_name(kind)),
            op.keyword(),
            display_type(module, function.result_type(inst))
        );
        Ok(())
    }

    fn is_read_only_intrinsic_call(&self, inst: Inst) -> bool {
        self.function.call(inst).is_some_and(|call| {
            as_global(self.module, call.callee).is_some_and(|callee| CalleeKind::of(callee) == CalleeKind::Intrinsic)
                && !self.get_memory_effects(&call).writes()
        })
    }

    /// Checks the operand indices in `node`, the `!mem.cache_hint` of `inst`.
    fn check_hinted_operands(&self, inst: Inst, node: Md) -> CheckResult {
        let (module, op, call) = (self.module, self.function.op(inst), self.function.call(inst));
        let accesses_memory = match &call {
            Some(call) => call.intrinsic(module).is_some() && self.get_memory_effects(call) != MemoryEffects::NONE,
            None => op.access().is_some() || matches!(op, Op::Fence(..) | Op::VaArg | Op::CatchPad | Op::CatchRet),
        };
        ensure!(
            accesses_memory,
            "!mem.cache_hint is not valid on this {}, expected a memory instruction or intrinsic",
            op.keyword()
        );
        let (operands, mut previous) = (call.map_or(self.function.operands(inst), |call| call.args), None);
        for &operand in module.md_operands(node).iter().step_by(2) {
            let index =
                md_as_int(module, operand).filter(|index| !index.is_negative()).and_then(|index| index.to_u64());
            let Some(index) = index else {
                bail!(
                    "!mem.cache_hint has the operand index {}, expected a non-negative integer",
                    display_metadata(module, operand)
                )
            };
            let Some(&pointer) = operands.get(index as usize) else {
                bail!("!mem.cache_hint has the operand index {index}, expected less than {}", operands.len())
            };
            ensure!(
                module.scalar_type(self.type_of(pointer)).is_ptr(),
                "!mem.cache_hint refers to operand {index} of type {}, expected a pointer",
                display_type(module, self.type_of(pointer))
            );
            if let Some(previous) = previous.replace(index) {
                ensure!(
                    previous < index,
                    "!mem.cache_hint lists operand {index} after {previous}, expected increasing indices"
                );
            }
        }
        Ok(())
    }
}

impl Llvm23Context {
    /// Checks the rules that depend only on the `kind` and the `node` of an attachment.
    pub(in crate::verify) fn check_attachment_content(&self, module: &Module, kind: MdKind, node: Md) -> CheckResult {
        let operands = module.md_operands(node);
        let get_only_i32 = || match *operands {
            [only] => md_as_int(module, only).filter(|value| value.bits() == 32).map(|value| value.low_u64()),
            _ => None,
        };
        let (is_valid, expected) = match kind {
            MdKind::NOUNDEF => (operands.is_empty(), "an empty node"),
            MdKind::PROF => return check_profiled_values(module, operands),
            _ if kind == self.no_fp_class => {
                let is_mask = |mask| (1..=FpClasses::ALL.bits().into()).contains(&mask);
                (get_only_i32().is_some_and(is_mask), "one i32 from 1 to 1023")
            }
            _ if kind == self.expected_active_lanes => (get_only_i32().is_some(), "one i32"),
            _ if kind == self.inline_history => {
                let is_inlined_callee = |&md: &Md| {
                    md.is_null()
                        || module
                            .md_as_constant(md)
                            .is_some_and(|value| is_function(module, strip_aliases(module, value)))
                };
                (operands.iter().all(is_inlined_callee), "functions or null")
            }
            _ if kind == self.cache_hint => {
                let (pairs, remainder) = operands.as_chunks::<2>();
                (
                    remainder.is_empty() && pairs.iter().all(|&[_, hints]| is_hint_list(module, hints)),
                    "pairs of an operand index and a node that maps unique string keys to strings or integers",
                )
            }
            _ => return Ok(()),
        };
        ensure!(
            is_valid,
            "!{} is {}, expected {expected}",
            escape_name(module.md_kind_name(kind)),
            display_metadata(module, node)
        );
        Ok(())
    }
}

fn is_hint_list(module: &Module, list: Md) -> bool {
    let ((pairs, remainder), mut keys) = (module.md_operands(list).as_chunks::<2>(), HashSet::new());
    let is_hint = |&[key, value]: &[Md; 2]| {
        is_md_string(key) && keys.insert(key) && (is_md_string(value) || is_md_int(module, value))
    };
    list.is_node() && remainder.is_empty() && pairs.iter().all(is_hint)
}

fn check_profiled_values(module: &Module, operands: &[Md]) -> CheckResult {
    if let [name, _kind, _total, ref pairs @ ..] = *operands
        && module.md_as_bytes(name) == Some(b"VP")
    {
        let mut values = HashSet::new();
        for &value in pairs.iter().step_by(2) {
            let Some(value) = md_as_int(module, value) else {
                bail!("!prof has the profiled value {}, expected an integer", display_metadata(module, value))
            };
            let value = value.low_u64();
            ensure!(values.insert(value), "!prof repeats the profiled value {value}, expected unique values");
        }
    }
    Ok(())
}
