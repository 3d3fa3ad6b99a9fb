//! External functions. Each does all that its declaration permits, as a function of the seed and of the event index.
//!
//! An object that they can access has a label: an external global from the start, any other from when it escapes.

use std::rc::Rc;

use fastrand::Rng;
use ir_core::{AttrKind, AttrSlot, Attributes, Captures, Global, MemoryEffects, MemoryLocation, ModRef, Type};

use super::accesses::{compute_hash, create_random_byte};
use super::machine::Machine;
use super::values::get_width;
use crate::behavior::{Event, Snapshot};
use crate::memory::{Byte, Lifetime, Object};
use crate::value::{Limit, RuntimeValue, Stop, get_mask, map_integers};

/// From this event on, a function that need not return exits. That ends each loop with such a call.
const FIRST_EXITING_EVENT: usize = 40;

/// How many bytes an external function writes through a pointer argument.
const ARGUMENT_WRITE_SIZE: u64 = 2;

/// The label of an object that the argument 0 points to and does not capture.
const FIRST_ARGUMENT_LABEL: u64 = 1 << 16;

impl Machine<'_> {
    /// `value` with labels for object indices. Its objects escape.
    fn label_value(&mut self, value: &RuntimeValue) -> RuntimeValue {
        match *value {
            RuntimeValue::Pointer { object, offset } => {
                let label: u64 = *self.memory.objects[object as usize].label.get_or_insert_with(|| {
                    self.escaped_count += 1;
                    self.escaped_count
                });
                RuntimeValue::Pointer { object: label, offset }
            }
            RuntimeValue::Aggregate(ref fields) => {
                RuntimeValue::Aggregate(fields.iter().map(|field| self.label_value(field)).collect())
            }
            _ => value.clone(),
        }
    }

    fn find_labeled_objects(&self) -> Vec<usize> {
        (0..self.memory.objects.len()).filter(|&index| self.memory.objects[index].label.is_some()).collect()
    }

    /// The contents of `objects`. The objects that they point to escape.
    fn take_snapshot(&mut self, mut objects: Vec<usize>) -> Snapshot {
        objects.sort_by_key(|&index| self.memory.objects[index].label);
        let mut snapshot: Snapshot = Vec::new();
        for index in objects {
            let Object { ref bytes, label, may_hold_pointers, .. } = self.memory.objects[index];
            let mut bytes: Rc<Vec<Byte>> = bytes.clone();
            if may_hold_pointers {
                for byte in Rc::make_mut(&mut bytes).iter_mut().filter(|byte| byte.is_pointer()) {
                    byte.value = self.label_value(&byte.value);
                }
            }
            snapshot.extend(label.map(|label| (label, bytes)));
        }
        snapshot
    }

    fn take_full_snapshot(&mut self) -> Snapshot {
        loop {
            let escaped_count: u64 = self.escaped_count;
            let snapshot: Snapshot = self.take_snapshot(self.find_labeled_objects());
            if self.escaped_count == escaped_count {
                return snapshot;
            }
        }
    }

    pub(super) fn record_return(&mut self, result: RuntimeValue) {
        let (values, memory) = (vec![self.label_value(&result)], self.take_full_snapshot());
        self.events.push(Event { name: "ret".to_owned(), values, memory, may_exit: false });
    }

    /// Records a volatile access at `pointer`, with the value that it stores.
    pub(super) fn record_volatile_access(&mut self, pointer: &RuntimeValue, stored: Option<&RuntimeValue>) {
        // A local object may be split or merged, so only an external address is compared.
        let address: RuntimeValue = self.get_address(pointer).unwrap_or(RuntimeValue::Poison);
        let values: Vec<RuntimeValue> =
            [address].into_iter().chain(stored.map(|value| self.label_value(value))).collect();
        self.events.push(Event { name: "volatile".to_owned(), values, memory: Vec::new(), may_exit: false });
    }

    pub(super) fn call_external(&mut self, callee: &Global, args: &[RuntimeValue]) -> Result<RuntimeValue, Stop> {
        let attributes: Attributes<'_> = self.module.attributes_at(callee.attributes, AttrSlot::Function);
        let effects: MemoryEffects = attributes.memory();
        let may_exit: bool = !attributes.has(AttrKind::WillReturn) || !attributes.has(AttrKind::NoUnwind);
        let result_type: Type = self.module.as_function(callee.value_type).map_or(Type::VOID, |ty| ty.result);
        let result_mask: u64 = match result_type {
            Type::VOID | Type::PTR => 0,
            ty => get_mask(get_width(ty)?),
        };
        let pointers: Vec<&RuntimeValue> = self.find_accessed_pointers(callee, args, effects)?;
        if !may_exit && effects.with(MemoryLocation::Arg, ModRef::None) == MemoryEffects::NONE {
            return self.call_unobservable(callee, args, &pointers, effects, result_mask);
        }
        (may_exit || effects.writes()).ok_or(Limit::Unsupported("read-only external function"))?;
        if self.contracts.iter().any(|contract| !contract.effects.at(MemoryLocation::Inaccessible).writes())
            && effects.at(MemoryLocation::Inaccessible).writes()
        {
            return Err(Stop::Undefined("call that a memory attribute excludes"));
        }
        let mut rng = Rng::with_seed(compute_hash((self.seed, self.events.len())));
        self.record_call(callee, args, effects, may_exit);
        if attributes.has(AttrKind::NoReturn) || may_exit && self.events.len() > FIRST_EXITING_EVENT {
            let must_return: bool = self.contracts.iter().any(|contract| contract.will_return);
            return Err(if must_return { Stop::Undefined("exit from a willreturn function") } else { Stop::Exit });
        }
        if effects.at(MemoryLocation::Arg).writes() {
            for pointer in pointers {
                let bytes: Vec<Byte> = (0..ARGUMENT_WRITE_SIZE).map(|_| create_random_byte(&mut rng)).collect();
                self.write_bytes(pointer, &bytes, 1)?;
            }
        }
        if effects.at(MemoryLocation::Other).writes() {
            self.overwrite_labeled_objects(rng.u64(..));
        }
        Ok(RuntimeValue::from_integer(rng.u64(..) & result_mask))
    }

    /// Calls a function that returns and accesses only `pointers`. It may be removed, so it is no event, and its
    /// result and its writes depend only on what it reads.
    fn call_unobservable(
        &mut self,
        callee: &Global,
        args: &[RuntimeValue],
        pointers: &[&RuntimeValue],
        effects: MemoryEffects,
        result_mask: u64,
    ) -> Result<RuntimeValue, Stop> {
        let key: u64 = compute_hash((self.seed, callee.name()));
        for pointer in pointers.iter().filter(|_| effects.writes()) {
            let mut bytes: Vec<Byte> = match effects.reads() {
                true => self.read_bytes(pointer, ARGUMENT_WRITE_SIZE, 1)?,
                false => vec![Byte::new(RuntimeValue::from_integer(0)); ARGUMENT_WRITE_SIZE as usize],
            };
            for (byte, key) in bytes.iter_mut().zip(key.to_le_bytes()) {
                *byte = Byte::new(map_integers([&byte.value], |[old]| Some(old ^ u64::from(key)))?);
            }
            self.write_bytes(pointer, &bytes, 1)?;
        }
        let mut integers = args.iter().filter(|arg| !matches!(arg, RuntimeValue::Pointer { .. }));
        Ok(integers.try_fold(RuntimeValue::from_integer(key & result_mask), |result, arg| {
            map_integers([&result, arg], |pair| Some(compute_hash((key, pair)) & result_mask))
        })?)
    }

    /// The arguments that `callee` dereferences, which must be valid.
    fn find_accessed_pointers<'v>(
        &self,
        callee: &Global,
        args: &'v [RuntimeValue],
        effects: MemoryEffects,
    ) -> Result<Vec<&'v RuntimeValue>, Stop> {
        let access = effects.at(MemoryLocation::Arg);
        let params: &[Type] = self.module.as_function(callee.value_type).map_or(&[], |ty| ty.params);
        let pointers = args.iter().zip(params).filter(|(_, ty)| ty.is_ptr() && (access.reads() || access.writes()));
        pointers.map(|(pointer, _)| self.memory.locate(pointer, ARGUMENT_WRITE_SIZE, 1).map(|_| pointer)).collect()
    }

    fn record_call(&mut self, callee: &Global, args: &[RuntimeValue], effects: MemoryEffects, may_exit: bool) {
        let (mut argument_objects, mut uncaptured_objects) = (Vec::<usize>::new(), Vec::<usize>::new());
        for (index, arg) in args.iter().enumerate() {
            let &RuntimeValue::Pointer { object, .. } = arg else { continue };
            let label: &mut Option<u64> = &mut self.memory.objects[object as usize].label;
            let captures: Captures = self.module.attributes_at(callee.attributes, AttrSlot::Param(index)).captures();
            if label.is_none() && captures == Captures::NONE {
                *label = Some(FIRST_ARGUMENT_LABEL + index as u64);
                uncaptured_objects.push(object as usize);
            }
            argument_objects.push(object as usize);
        }
        let values: Vec<RuntimeValue> = args.iter().map(|arg| self.label_value(arg)).collect();
        let memory: Snapshot =
            match [MemoryLocation::Other, MemoryLocation::Arg].map(|location| effects.at(location).reads()) {
                [true, _] => self.take_full_snapshot(),
                [false, true] => self.take_snapshot(argument_objects),
                [false, false] => Vec::new(),
            };
        uncaptured_objects.into_iter().for_each(|object| self.memory.objects[object].label = None);
        self.events.push(Event { name: callee.display_name().into_owned(), values, memory, may_exit });
    }

    /// Overwrites about half of the objects. Pointers are kept, so that the accesses through them are defined.
    fn overwrite_labeled_objects(&mut self, seed: u64) {
        for object in self.memory.objects.iter_mut().filter(|object| object.lifetime == Lifetime::Alive) {
            let Some(label) = object.label.filter(|_| !object.is_constant) else { continue };
            let mut rng = Rng::with_seed(compute_hash((seed, label)));
            if rng.bool() {
                let bytes = Rc::make_mut(&mut object.bytes).iter_mut();
                bytes.filter(|byte| !byte.is_pointer()).for_each(|byte| *byte = create_random_byte(&mut rng));
            }
        }
    }
}
