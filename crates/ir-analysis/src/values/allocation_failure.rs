//! Allocation requests that must fail. An optimiser may assume that any other allocation succeeds.

use ir_core::{AllocKind, ApInt, Inst, Op, Value};

use super::{Allocation, MAX_PHI_ENTRIES, Query};

/// The size of the largest default user address space of any target.
const MAX_OBJECT_BYTES: u64 = 1 << 47;

/// Whether the arguments of an allocation force the allocator to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AllocationValidity {
    /// It may be assumed to succeed.
    Valid,
    /// The alignment may be invalid, or the product of the sizes may overflow, so a null check must be kept.
    Unknown,
    /// It must fail, at least for one constant input of a `select` or PHI. It returns null, sets `errno` or throws.
    Invalid,
}

impl Query<'_> {
    /// Checks the size and the alignment of the call `inst`, which `allocation` describes.
    pub fn check_allocation(self, inst: Inst, allocation: &Allocation<'_>) -> AllocationValidity {
        let index_bits = self.module.layout().index_bits(self.ty(inst).address_space().unwrap_or(0));
        let max_bytes = MAX_OBJECT_BYTES.min(ApInt::signed_max(index_bits.min(u64::BITS)).low_u64());
        self.check_size(inst, max_bytes).max(self.check_alignment(inst, allocation, max_bytes))
    }

    fn check_size(self, inst: Inst, max_bytes: u64) -> AllocationValidity {
        let Some((size, factor)) = self.allocated_size(inst) else { return AllocationValidity::Valid };
        let saturate = |int: ApInt| int.to_u64().unwrap_or(u64::MAX);
        // Front ends select -1 as the size if computing it overflows, so that the allocation fails.
        let compute_minimum = |value: Value| {
            let choices = match self.function.defining_op(value) {
                Some((Op::Select, [_, arms @ ..])) => arms,
                Some((Op::Phi, entries)) if entries.len() <= 2 * MAX_PHI_ENTRIES => entries,
                _ => &[],
            };
            let constants = choices.iter().filter_map(|&choice| self.module.as_int(choice));
            constants.map(saturate).fold(saturate(self.bounds(value).umin), u64::max)
        };
        if compute_minimum(size).saturating_mul(factor.map_or(1, compute_minimum)) > max_bytes {
            return AllocationValidity::Invalid;
        }
        let may_overflow = factor.is_some_and(|factor| {
            let product = saturate(self.bounds(size).umax).checked_mul(saturate(self.bounds(factor).umax));
            product.is_none_or(|product| product.bit_width() > self.width(size).max(self.width(factor)))
        });
        if may_overflow { AllocationValidity::Unknown } else { AllocationValidity::Valid }
    }

    fn check_alignment(self, inst: Inst, allocation: &Allocation<'_>, max_bytes: u64) -> AllocationValidity {
        let by_name = || {
            let call = self.function.call(inst)?;
            let takes_alignment_first =
                matches!(call.direct_callee(self.module)?.name(), b"aligned_alloc" | b"memalign");
            call.args.first().copied().filter(|_| takes_alignment_first)
        };
        let Some(alignment) = allocation.alignment.or_else(by_name) else {
            let has_alignment = allocation.kind.contains(AllocKind::ALIGNED);
            return if has_alignment { AllocationValidity::Unknown } else { AllocationValidity::Valid };
        };
        let size = self.allocated_size(inst).and_then(|(size, _)| self.uint(size));
        match (self.uint(alignment), size) {
            (Some(alignment), _) if !alignment.is_power_of_two() || alignment > max_bytes => {
                AllocationValidity::Invalid
            }
            // C11 requires a size that is a multiple of the alignment, and later versions do not.
            (Some(alignment), Some(size)) if size.is_multiple_of(alignment) => AllocationValidity::Valid,
            _ => AllocationValidity::Unknown,
        }
    }
}
