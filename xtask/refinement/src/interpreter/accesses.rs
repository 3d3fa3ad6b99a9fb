//! Typed loads and stores, and the initial contents of globals.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::rc::Rc;

use fastrand::Rng;
use ir_core::{EntityRef, MemoryLocation, ModRef, Module, Type};

use super::machine::{Contract, Machine};
use super::values::get_width;
use crate::memory::{Byte, OBJECT_SPACING, Object, join_bytes, split_into_bytes};
use crate::value::{Limit, RuntimeValue, Stop};

pub(super) fn compute_hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

pub(super) fn create_random_byte(rng: &mut Rng) -> Byte {
    Byte::new(RuntimeValue::from_integer(rng.u8(..).into()))
}

/// The type and the offset of each field of the aggregate `ty`.
fn iter_fields(module: &Module, ty: Type) -> impl Iterator<Item = (Type, usize)> {
    (0..module.element_count(ty).unwrap_or(0)).filter_map(move |index| {
        let field: Type = module.element_type(ty, index)?;
        let offset: u64 = if ty.is_struct() {
            module.struct_layout(ty).offsets[index as usize]
        } else {
            index * module.alloc_size(field)
        };
        Some((field, offset as usize))
    })
}

impl Machine<'_> {
    pub(super) fn create_globals(&mut self) -> Result<(), Stop> {
        let module: &Module = self.module;
        if module.layout().pointer_bits(0) != 64 {
            return Err(Limit::Unsupported("pointer width").into());
        }
        for _ in 0..module.global_count() {
            self.memory.allocate(0, 1)?;
        }
        for (id, global) in module.globals() {
            let Some(variable) = global.as_variable() else { continue };
            let (is_external, name_hash) = (!global.linkage.is_local(), compute_hash(global.name()));
            let mut bytes: Vec<Byte> = vec![Byte::UNINITIALIZED; module.alloc_size(global.value_type) as usize];
            match variable.initializer.filter(|_| variable.is_constant || !is_external) {
                Some(value) => self.encode_value(&self.evaluate_constant(value)?, global.value_type, &mut bytes)?,
                None => {
                    let mut rng = Rng::with_seed(self.seed ^ name_hash);
                    bytes.fill_with(|| create_random_byte(&mut rng));
                }
            }
            let object: &mut Object = &mut self.memory.objects[id.index()];
            object.may_hold_pointers = bytes.iter().any(Byte::is_pointer);
            (object.bytes, object.is_external, object.is_constant) =
                (Rc::new(bytes), is_external, variable.is_constant);
            if is_external {
                object.address = (name_hash >> 32 | 1) * OBJECT_SPACING;
                object.label = Some(object.address);
            } else {
                object.address += global.align.unwrap_or(module.preferred_align(global.value_type)).bytes() - 1;
            }
        }
        Ok(())
    }

    /// Whether the `memory` attributes of all active calls permit an access to `object` for which `permits` holds.
    fn is_access_permitted(&self, object: usize, permits: fn(ModRef) -> bool) -> bool {
        self.contracts.iter().all(|contract: &Contract| {
            object >= contract.first_local_object
                || permits(contract.effects.at(MemoryLocation::Other))
                || permits(contract.effects.at(MemoryLocation::Arg)) && contract.argument_objects.contains(&object)
        })
    }

    pub(super) fn read_bytes(&self, pointer: &RuntimeValue, size: u64, align: u64) -> Result<Vec<Byte>, Stop> {
        let (object, offset) = self.memory.locate(pointer, size, align)?;
        let mut bytes: Vec<Byte> = self.memory.read((object, offset), size as usize);
        // A read that an attribute excludes may have been speculated, so only its result is invalid.
        if !self.memory.objects[object].is_constant && !self.is_access_permitted(object, ModRef::reads) {
            bytes.fill(Byte::new(RuntimeValue::Poison));
        }
        Ok(bytes)
    }

    pub(super) fn write_bytes(&mut self, pointer: &RuntimeValue, bytes: &[Byte], align: u64) -> Result<(), Stop> {
        let (object, offset) = self.memory.locate(pointer, bytes.len() as u64, align)?;
        if !self.is_access_permitted(object, ModRef::writes) {
            return Err(Stop::Undefined("write that a memory attribute excludes"));
        }
        self.memory.write((object, offset), bytes)
    }

    pub(super) fn load_value(&self, pointer: &RuntimeValue, ty: Type, align: u64) -> Result<RuntimeValue, Stop> {
        let size: u64 = self.module.store_size(ty);
        Ok(self.decode_value(ty, &mut self.read_bytes(pointer, size, align)?)?)
    }

    pub(super) fn store_value(
        &mut self,
        value: &RuntimeValue,
        pointer: &RuntimeValue,
        ty: Type,
        align: u64,
    ) -> Result<(), Stop> {
        let mut bytes: Vec<Byte> = vec![Byte::UNINITIALIZED; self.module.store_size(ty) as usize];
        self.encode_value(value, ty, &mut bytes)?;
        self.write_bytes(pointer, &bytes, align)
    }

    fn encode_value(&self, value: &RuntimeValue, ty: Type, bytes: &mut [Byte]) -> Result<(), Limit> {
        if let RuntimeValue::Aggregate(fields) = value {
            let mut fields = iter_fields(self.module, ty).zip(&**fields);
            return fields.try_for_each(|((ty, offset), field)| self.encode_value(field, ty, &mut bytes[offset..]));
        }
        let mut encoded: Vec<Byte> = split_into_bytes(value, get_width(ty)?)?;
        if self.module.layout().is_big_endian() {
            encoded.reverse();
        }
        bytes[..encoded.len()].clone_from_slice(&encoded);
        Ok(())
    }

    fn decode_value(&self, ty: Type, bytes: &mut [Byte]) -> Result<RuntimeValue, Limit> {
        if ty.is_aggregate() {
            let fields = iter_fields(self.module, ty).map(|(ty, offset)| self.decode_value(ty, &mut bytes[offset..]));
            return fields.collect::<Result<_, _>>().map(RuntimeValue::Aggregate);
        }
        let width: u32 = get_width(ty)?;
        let bytes: &mut [Byte] = &mut bytes[..width.div_ceil(8) as usize];
        if self.module.layout().is_big_endian() {
            bytes.reverse();
        }
        join_bytes(bytes, width, ty.is_ptr())
    }
}
