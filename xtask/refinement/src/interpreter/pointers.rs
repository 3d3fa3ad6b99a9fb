//! Address arithmetic and comparisons. A result that depends on where a local object is allocated is undecided.

use ir_core::{InstFlags, IntPredicate};

use super::machine::Machine;
use crate::integer::evaluate_comparison;
use crate::memory::{Lifetime, OBJECT_SPACING, Object};
use crate::value::RuntimeValue::{Pointer, Poison};
use crate::value::{Limit, RuntimeValue, map_integers};

impl Machine<'_> {
    /// The address of `pointer` in this run.
    pub(super) fn get_raw_address(&self, pointer: &RuntimeValue) -> RuntimeValue {
        let &Pointer { object, offset } = pointer else { return pointer.clone() };
        RuntimeValue::from_integer(self.memory.objects[object as usize].address.wrapping_add(offset))
    }

    /// The address of `pointer`, if it is the same in the source and the target.
    pub(super) fn get_address(&self, pointer: &RuntimeValue) -> Result<RuntimeValue, Limit> {
        match *pointer {
            Pointer { object, .. } if !self.memory.objects[object as usize].is_external => Err(Limit::Address),
            _ => Ok(self.get_raw_address(pointer)),
        }
    }

    /// `address` with the provenance of the external object that is allocated there, if there is one.
    pub(super) fn find_provenance(&self, address: RuntimeValue) -> RuntimeValue {
        let find_in_object = |(index, object): (u64, &Object)| {
            let offset: u64 = address.as_integer()?.checked_sub(object.address)?;
            (object.is_external && offset < OBJECT_SPACING).then_some(Pointer { object: index, offset })
        };
        (0..).zip(&self.memory.objects).find_map(find_in_object).unwrap_or(address)
    }

    pub(super) fn compare_pointers(
        &self,
        predicate: IntPredicate,
        flags: InstFlags,
        [left, right]: [&RuntimeValue; 2],
    ) -> Result<RuntimeValue, Limit> {
        // The number of bytes from the pointer to the end of its object, if that is alive.
        let get_extent = |pointer: &RuntimeValue| match *pointer {
            Pointer { object, offset } => Some(&self.memory.objects[object as usize])
                .filter(|object| object.lifetime == Lifetime::Alive)
                .and_then(|object| (object.bytes.len() as u64).checked_sub(offset)),
            _ => pointer.as_integer().filter(|&address| address == 0).map(|_| 1),
        };
        let extents: Option<u64> = get_extent(left).min(get_extent(right));
        let is_independent_of_layout: bool = match (left, right) {
            (Poison, _) | (_, Poison) => true,
            (Pointer { object, .. }, Pointer { object: other, .. }) if object == other => {
                predicate.is_equality() || extents.is_some() && !predicate.is_signed()
            }
            _ => predicate.is_equality() && extents > Some(0),
        };
        let addresses: [RuntimeValue; 2] = match is_independent_of_layout {
            true => [self.get_raw_address(left), self.get_raw_address(right)],
            false => [self.get_address(left)?, self.get_address(right)?],
        };
        evaluate_comparison(predicate, flags, 64, addresses.each_ref())
    }

    /// Applies one index of a `getelementptr` with `flags` to `base`.
    pub(super) fn offset_pointer(
        &self,
        base: RuntimeValue,
        index: &RuntimeValue,
        stride: u64,
        flags: InstFlags,
    ) -> Result<RuntimeValue, Limit> {
        let object: Option<&Object> =
            if let Pointer { object, .. } = base { Some(&self.memory.objects[object as usize]) } else { None };
        let address: RuntimeValue = map_integers([&self.get_raw_address(&base), index], |[address, index]| {
            let offset: u64 = index.wrapping_mul(stride);
            let result: u64 = address.wrapping_add(offset);
            let signed_offset: Option<i64> = (index as i64).checked_mul(stride as i64);
            let contains_both = |object: &Object| {
                [address, result].iter().all(|end| end.wrapping_sub(object.address) <= object.bytes.len() as u64)
            };
            let is_poison: bool = flags.contains(InstFlags::NUSW)
                && signed_offset.and_then(|offset| address.checked_add_signed(offset)).is_none()
                || flags.contains(InstFlags::NUW)
                    && index.checked_mul(stride).and_then(|offset| address.checked_add(offset)).is_none()
                || flags.contains(InstFlags::INBOUNDS) && offset != 0 && !object.is_some_and(contains_both);
            (!is_poison).then_some(result)
        })?;
        match (base, object) {
            (Pointer { object: index, .. }, Some(object)) if address != Poison => {
                let offset: u64 = address.as_integer().ok_or(Limit::UndefValues)?.wrapping_sub(object.address);
                Ok(Pointer { object: index, offset })
            }
            _ => Ok(address),
        }
    }
}
