//! The metadata attachments of instructions.

use ir_core::{Align, Attachment, AttrSlot, Call, CastOp, Inst, Md, MdKind, MemoryEffects, Module, NodeKind, Op, Type};

use super::body::FunctionVerifier;
use super::display::{display_metadata, display_type, escape_name};
use super::headers::check_unknown_profile;
use super::ranges::{RangeKind, check_ranges};
use super::values::{is_md_int, is_md_string, md_as_int};
use super::versions::is_llvm_23_or_later;
use super::{CheckResult, VerifierCache, metadata, tbaa};

impl FunctionVerifier<'_> {
    pub(super) fn check_attachment(&mut self, inst: Inst, Attachment { kind, node }: Attachment) -> CheckResult {
        let (module, op, ty) = (self.module, self.function.op(inst), self.function.result_type(inst));
        if let Some(expected) = self.find_attachment_mismatch(inst, op, ty, kind) {
            bail!(
                "!{} is not valid on this {} of type {}, expected {expected}",
                escape_name(module.md_kind_name(kind)),
                op.keyword(),
                display_type(module, ty)
            );
        }
        if let Some(llvm23) = &self.context.llvm23 {
            self.check_attachment_in_23(llvm23, inst, Attachment { kind, node })?;
        }
        match kind {
            MdKind::RANGE => {
                let cache_key = (node, module.scalar_type(ty));
                if !self.cache.ranges.contains(&cache_key) {
                    check_ranges(module, kind, node, cache_key.1, RangeKind::Proper)?;
                    self.cache.ranges.insert(cache_key);
                }
            }
            MdKind::PROF => self.check_profile(inst, op, node)?,
            MdKind::DI_ASSIGN_ID => {
                self.deferred_checks.debug_info = true;
                return check_is_node(module, kind, node);
            }
            _ => {}
        }
        if !self.cache.attachments.contains(&(kind, node)) {
            check_is_node(module, kind, node)?;
            check_content(module, kind, node, self.cache)?;
            ensure!(
                !module.md_kind_name(kind).is_empty(),
                "attachment {} has an empty kind name",
                display_metadata(module, node)
            );
            if let Some(llvm23) = &self.context.llvm23 {
                llvm23.check_attachment_content(module, kind, node)?;
            }
            if kind != MdKind::LOOP && metadata::may_reach_location(module, node, self.cache) {
                self.deferred_checks.suspect_metadata = true;
            } else {
                self.cache.attachments.insert((kind, node));
            }
        }
        Ok(())
    }

    /// Returns the instructions that `kind` is valid on, if `inst`, with operation `op` and type `ty`, is not one of them.
    #[inline]
    fn find_attachment_mismatch(&self, inst: Inst, op: Op, ty: Type, kind: MdKind) -> Option<&'static str> {
        let (is_load, is_call) = (matches!(op, Op::Load(_)), op.call_site().is_some());
        let is_int_to_ptr = op == Op::Cast(CastOp::IntToPtr);
        let (is_valid, expected) = match kind {
            MdKind::DBG => (false, "a debug location instead of an attachment"),
            MdKind::TBAA => {
                (op.access().is_some() || matches!(op, Op::Call(_) | Op::VaArg), "a memory access, call or va_arg")
            }
            MdKind::FPMATH => (self.module.scalar_type(ty).is_float(), "a floating-point result"),
            MdKind::RANGE => (is_load || matches!(op, Op::Call(_) | Op::Invoke(_)), "a load, call or invoke"),
            MdKind::NOALIAS_ADDRSPACE => {
                (op.access().is_some() || matches!(op, Op::Call(_)), "a memory access or call")
            }
            MdKind::INVARIANT_GROUP => (is_load || matches!(op, Op::Store(_)), "a load or store"),
            MdKind::NONNULL | MdKind::ALIGN => (is_load && ty.is_ptr(), "a load of a pointer"),
            MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => {
                ((is_load || is_int_to_ptr) && ty.is_ptr(), "a load or inttoptr with a pointer result")
            }
            MdKind::NOFREE => (is_int_to_ptr && ty.is_ptr(), "an inttoptr with a pointer result"),
            MdKind::CAPTURES => (
                matches!(op, Op::Store(_)) && self.type_of(self.function.operand(inst, 0)).is_ptr(),
                "a store of a pointer",
            ),
            MdKind::MEMPROF | MdKind::CALLSITE | MdKind::CALLEE_TYPE | MdKind::ALLOC_TOKEN => (is_call, "a call"),
            MdKind::MMRA => {
                let accesses_memory = self.function.call(inst).is_some_and(|call| {
                    !call.bundle_shapes.is_empty() || self.get_memory_effects(&call) != MemoryEffects::NONE
                });
                (
                    accesses_memory || op.access().is_some() || matches!(op, Op::Fence(..)),
                    "a memory access, a fence, or a call that accesses memory",
                )
            }
            _ => return None,
        };
        (!is_valid).then_some(expected)
    }

    /// Returns the memory effects that the attributes of `call` and of its callee allow.
    pub(super) fn get_memory_effects(&self, call: &Call<'_>) -> MemoryEffects {
        let get_effects = |list| self.module.attributes_at(list, AttrSlot::Function).memory();
        let callee_effects =
            call.direct_callee(self.module).map_or(MemoryEffects::ANY, |callee| get_effects(callee.attributes));
        get_effects(call.site.attributes) & callee_effects
    }

    /// Checks `node`, the `!prof` of `inst`, whose operation is `op`.
    fn check_profile(&self, inst: Inst, op: Op, node: Md) -> CheckResult {
        let (module, operands) = (self.module, self.module.md_operands(node));
        let get_weight_count_range = || match op {
            Op::Br | Op::Switch | Op::IndirectBr | Op::CallBr(..) => {
                let successors = self.cfg.successors(self.function.block_of(inst)).len();
                Ok(successors..=successors)
            }
            Op::Invoke(_) => Ok(1..=2),
            Op::Call(_) => Ok(1..=1),
            Op::Select => Ok(2..=2),
            _ => {
                Err(error_message!("!prof has branch weights, expected them only on a branch, switch, call or select"))
            }
        };
        let (name, values) =
            operands.split_first().map_or((None, &[][..]), |(&name, rest)| (module.md_as_bytes(name), rest));
        match name {
            Some(b"unknown") => {
                get_weight_count_range()?;
                check_unknown_profile(module, node)?;
            }
            Some(b"branch_weights") if !values.is_empty() => {
                let values = &values[usize::from(values.len() > 1 && is_md_string(values[0]))..];
                let (count, expected) = (values.len(), get_weight_count_range()?);
                let (minimum, maximum) = expected.into_inner();
                ensure!(count >= minimum, "!prof has a branch weight count of {count}, expected at least {minimum}");
                ensure!(count <= maximum, "!prof has a branch weight count of {count}, expected at most {maximum}");
                for &weight in values {
                    ensure!(
                        is_md_int(module, weight),
                        "!prof has the branch weight {}, expected an integer",
                        display_metadata(module, weight)
                    );
                }
            }
            Some(b"VP") => {
                ensure!(
                    values.len() >= 4 && values.len() % 2 == 0,
                    "!prof is {}, expected \"VP\", a kind, a total count, and one or more pairs of value and count",
                    display_metadata(module, node)
                );
                let kind = module.md_as_u64(values[0]).filter(|&kind| kind <= 2).ok_or_else(|| {
                    error_message!(
                        "!prof has the value profile kind {}, expected 0 to 2",
                        display_metadata(module, values[0])
                    )
                })?;
                ensure!(
                    kind == 2 || op.call_site().is_some(),
                    "!prof has the value profile kind {kind}, which is valid only on a call"
                );
            }
            _ => bail!(
                "!prof is {}, expected \"branch_weights\", \"VP\" or \"unknown\", followed by values",
                display_metadata(module, node)
            ),
        }
        Ok(())
    }
}

/// Checks that `node`, an attachment of this `kind`, is a defined metadata node.
pub(super) fn check_is_node(module: &Module, kind: MdKind, node: Md) -> CheckResult {
    ensure!(
        module.node(node).is_some(),
        "!{} is {}, expected a metadata node",
        escape_name(module.md_kind_name(kind)),
        display_metadata(module, node)
    );
    Ok(())
}

/// Checks the rules for the attachment `node` of this `kind` that do not depend on the instruction.
fn check_content(module: &Module, kind: MdKind, node: Md, cache: &mut VerifierCache) -> CheckResult {
    let operands = module.md_operands(node);
    let is_tuple = |md| module.node_of(NodeKind::Tuple, md).is_some();
    let are_all_operands = |md: Md, predicate: &dyn Fn(Md) -> bool| {
        md.is_node() && module.md_operands(md).iter().all(|&operand| predicate(operand))
    };
    let get_only_i64 =
        || if let [only] = *operands { md_as_int(module, only).filter(|value| value.bits() == 64) } else { None };
    let is_stack = |md| !module.md_operands(md).is_empty() && are_all_operands(md, &|frame| is_md_int(module, frame));
    let (is_valid, expected) = match kind {
        MdKind::TBAA => return tbaa::check_tag(module, node, &mut cache.tbaa),
        MdKind::ALIAS_SCOPE | MdKind::NOALIAS => return check_scope_list(module, node),
        MdKind::NOALIAS_ADDRSPACE => return check_ranges(module, kind, node, Type::I32, RangeKind::Proper),
        MdKind::NONNULL | MdKind::NOFREE => (operands.is_empty(), "an empty node"),
        MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => (get_only_i64().is_some(), "one i64"),
        MdKind::ALIGN => (
            get_only_i64().and_then(|bytes| Align::new(bytes.low_u64())).is_some(),
            "one i64, a power of two up to 4 GiB",
        ),
        MdKind::FPMATH => {
            let is_accuracy = |value| {
                let number = module.as_float(value).map(|bits| f32::from_bits(bits as u32));
                module.type_of(value) == Type::FLOAT && number.is_some_and(|number| number.is_finite() && number > 0.0)
            };
            (matches!(*operands, [only] if module.md_as_constant(only).is_some_and(is_accuracy)), "one positive float")
        }
        MdKind::ACCESS_GROUP => {
            let is_group = |md| module.node(md).is_some_and(|group| group.is_distinct() && group.operands().is_empty());
            (is_group(node) || are_all_operands(node, &is_group), "a distinct empty node or a list of them")
        }
        MdKind::ANNOTATION => {
            let is_annotation = |md| is_md_string(md) || is_tuple(md) && are_all_operands(md, &is_md_string);
            (
                is_tuple(node) && !operands.is_empty() && are_all_operands(node, &is_annotation),
                "strings or tuples of strings",
            )
        }
        MdKind::MMRA => {
            let is_tag = |md| is_tuple(md) && module.md_operands(md).len() == 2 && are_all_operands(md, &is_md_string);
            (
                is_tag(node) || is_tuple(node) && are_all_operands(node, &is_tag),
                "a pair of strings or a list of such pairs",
            )
        }
        MdKind::CALLSITE => (is_stack(node), "a nonempty call stack of integers"),
        MdKind::MEMPROF => {
            let is_size = |&md: &Md| module.md_operands(md).len() == 2 && is_stack(md);
            let is_allocation_context = |md| match *module.md_operands(md) {
                [stack, tag, ref rest @ ..] => {
                    let mut sizes = rest.iter().skip_while(|&&md| is_md_string(md) && !is_llvm_23_or_later(module));
                    is_stack(stack) && is_md_string(tag) && sizes.all(is_size)
                }
                _ => false,
            };
            (
                !operands.is_empty() && are_all_operands(node, &is_allocation_context),
                "nodes of a call stack, strings, and pairs of integers",
            )
        }
        MdKind::CALLEE_TYPE => {
            let is_generalized = |name| module.md_as_bytes(name).is_some_and(|name| name.ends_with(b".generalized"));
            // LLVM 22 has an offset before the identifier.
            let name_index = usize::from(!is_llvm_23_or_later(module));
            let is_entry =
                |md| matches!(module.md_operands(md).get(name_index..), Some(&[name]) if is_generalized(name));
            (
                are_all_operands(node, &is_entry),
                ["nodes of one generalized type identifier", "nodes of an offset and a generalized type identifier"]
                    [name_index],
            )
        }
        MdKind::CAPTURES => {
            let is_component = |md| {
                ir_core::CaptureParts::KEYWORDS.iter().any(|(part, _)| module.md_as_bytes(md) == Some(part.as_bytes()))
            };
            (
                !operands.is_empty() && are_all_operands(node, &is_component),
                "one or more capture components, such as \"address\"",
            )
        }
        MdKind::ALLOC_TOKEN => (
            matches!(*operands, [name, flag] if is_md_string(name) && is_md_int(module, flag)),
            "a string and an integer",
        ),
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

/// Checks each alias scope in `list`, and its domain.
pub(super) fn check_scope_list(module: &Module, list: Md) -> CheckResult {
    let is_name = |node: Md, name: Md, description: &[Md]| {
        (name == node || is_md_string(name)) && description.len() <= 1 && description.iter().all(|&md| is_md_string(md))
    };
    for &scope in module.md_operands(list) {
        let domain = match *module.md_operands(scope) {
            [name, domain, ref description @ ..] if is_name(scope, name, description) => domain,
            _ => bail!(
                "alias scope is {}, expected a self-reference or name, a domain, and an optional description",
                display_metadata(module, scope)
            ),
        };
        let is_valid =
            matches!(*module.md_operands(domain), [name, ref description @ ..] if is_name(domain, name, description));
        ensure!(
            is_valid,
            "alias scope domain is {}, expected a self-reference or name, and an optional description",
            display_metadata(module, domain)
        );
    }
    Ok(())
}
