//! Objects of bytes. A pointer can access only the object that it was derived from.

use std::rc::Rc;

use crate::value::{Limit, RuntimeValue, Stop, get_mask, map_monotonic};

/// The distance between the addresses of objects.
pub(crate) const OBJECT_SPACING: u64 = 1 << 24;

/// An 8-bit integer, or the byte `index` of a pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Byte {
    pub(crate) value: RuntimeValue,
    index: u8,
}

impl Byte {
    pub(crate) const UNINITIALIZED: Byte = Byte::new(RuntimeValue::Bits { ones: 0, undef: 0xff });

    pub(crate) const fn new(value: RuntimeValue) -> Byte {
        Byte { value, index: 0 }
    }

    pub(crate) fn is_pointer(&self) -> bool {
        matches!(self.value, RuntimeValue::Pointer { .. })
    }

    pub(crate) fn allows(&self, refined: &Byte) -> bool {
        match refined.is_pointer() {
            true => self == refined || *self == Byte::UNINITIALIZED || self.value == RuntimeValue::Poison,
            false => self.value.allows(&refined.value),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lifetime {
    Alive,
    /// Outside its lifetime markers: a load returns poison.
    Ended,
    Freed,
}

pub(crate) struct Object {
    pub(crate) bytes: Rc<Vec<Byte>>,
    pub(crate) address: u64,
    /// Whether other modules can name it. Only then is `address` the same in the source and the target.
    pub(crate) is_external: bool,
    pub(crate) is_constant: bool,
    pub(crate) lifetime: Lifetime,
    /// Its label in snapshots, if external functions can access it.
    pub(crate) label: Option<u64>,
    pub(crate) may_hold_pointers: bool,
}

/// Splits the scalar `value` of `width` bits into bytes, least significant first. The padding is `undef`.
pub(crate) fn split_into_bytes(value: &RuntimeValue, width: u32) -> Result<Vec<Byte>, Limit> {
    let get_byte = |index: u32| {
        if let RuntimeValue::Pointer { .. } = value {
            return Ok(Byte { value: value.clone(), index: index as u8 });
        }
        let padding = RuntimeValue::Bits { ones: 0, undef: !get_mask(width) >> (8 * index) & 0xff };
        map_monotonic([value, &padding], |[bits, padding]| Some(bits >> (8 * index) & 0xff | padding)).map(Byte::new)
    };
    let bytes: Vec<Byte> = (0..width.div_ceil(8)).map(get_byte).collect::<Result<_, _>>()?;
    // Bytes vary independently, which is not exact for every set.
    if matches!(value, RuntimeValue::Set(_)) && join_bytes(&bytes, width, false)? != *value {
        return Err(Limit::UndefValues);
    }
    Ok(bytes)
}

/// The inverse of [`split_into_bytes`].
pub(crate) fn join_bytes(bytes: &[Byte], width: u32, is_pointer: bool) -> Result<RuntimeValue, Limit> {
    if bytes.iter().any(|byte| byte.value == RuntimeValue::Poison) {
        return Ok(RuntimeValue::Poison);
    }
    if bytes.iter().any(Byte::is_pointer) {
        let is_whole: bool = (0..).zip(bytes).all(|(index, byte)| byte.index == index && byte.value == bytes[0].value);
        return if is_pointer && is_whole { Ok(bytes[0].value.clone()) } else { Err(Limit::Address) };
    }
    bytes.iter().rev().try_fold(RuntimeValue::from_integer(0), |high, byte| {
        map_monotonic([&high, &byte.value], |[high, low]| Some((high << 8 | low) & get_mask(width)))
    })
}

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) objects: Vec<Object>,
}

impl Memory {
    /// Adds a local object whose address has no more than the alignment `align`, and returns its index.
    pub(crate) fn allocate(&mut self, size: u64, align: u64) -> Result<u64, Limit> {
        if size > 1 << 16 {
            return Err(Limit::Unsupported("object larger than 64 KiB"));
        }
        let index: u64 = self.objects.len() as u64;
        self.objects.push(Object {
            bytes: Rc::new(vec![Byte::UNINITIALIZED; size as usize]),
            address: (1 << 60) + index * OBJECT_SPACING + align,
            is_external: false,
            is_constant: false,
            lifetime: Lifetime::Alive,
            label: None,
            may_hold_pointers: false,
        });
        Ok(index)
    }

    /// The object and the offset of an access of `size` bytes at `pointer`.
    pub(crate) fn locate(&self, pointer: &RuntimeValue, size: u64, align: u64) -> Result<(usize, usize), Stop> {
        let &RuntimeValue::Pointer { object: index, offset } = pointer else {
            return Err(Stop::Undefined("access through a pointer without provenance"));
        };
        let object: &Object = &self.objects[index as usize];
        if offset.saturating_add(size) > object.bytes.len() as u64 || object.lifetime == Lifetime::Freed {
            Err(Stop::Undefined("access outside an allocated object"))
        } else if !(object.address + offset).is_multiple_of(align) {
            Err(Stop::Undefined("misaligned access"))
        } else {
            Ok((index as usize, offset as usize))
        }
    }

    pub(crate) fn read(&self, (index, offset): (usize, usize), size: usize) -> Vec<Byte> {
        match self.objects[index].lifetime {
            Lifetime::Alive => self.objects[index].bytes[offset..offset + size].to_vec(),
            _ => vec![Byte::new(RuntimeValue::Poison); size],
        }
    }

    pub(crate) fn write(&mut self, (index, offset): (usize, usize), bytes: &[Byte]) -> Result<(), Stop> {
        let object: &mut Object = &mut self.objects[index];
        if object.is_constant || object.lifetime != Lifetime::Alive {
            return Err(Stop::Undefined("write to a constant or dead object"));
        }
        object.may_hold_pointers |= bytes.iter().any(Byte::is_pointer);
        Rc::make_mut(&mut object.bytes)[offset..offset + bytes.len()].clone_from_slice(bytes);
        Ok(())
    }

    /// Starts or ends the lifetime of the object `index`, which discards its contents.
    pub(crate) fn set_lifetime(&mut self, index: usize, lifetime: Lifetime) {
        let object: &mut Object = &mut self.objects[index];
        Rc::make_mut(&mut object.bytes).fill(Byte::UNINITIALIZED);
        (object.lifetime, object.label) = (lifetime, None);
    }
}
