//! Calls, their attributes, and the intrinsics with effects.

use ir_core::{AttrKind, AttrList, AttrSlot, Call, EntityRef, Global, GlobalId, Module, Type};

use super::machine::{Contract, Frame, Machine};
use super::values::get_width;
use crate::integer::evaluate_intrinsic;
use crate::memory::{Byte, Lifetime};
use crate::value::{Limit, RuntimeValue, Stop};

const MAX_CALL_DEPTH: usize = 48;

impl Machine<'_> {
    pub(super) fn execute_call(&mut self, frame: &Frame<'_>, call: Call<'_>) -> Result<RuntimeValue, Stop> {
        let module: &Module = self.module;
        let callee: Option<GlobalId> = match self.get_value(frame, call.callee)? {
            RuntimeValue::Pointer { object, offset: 0 } if (object as usize) < module.global_count() => {
                Some(GlobalId::new(object as usize))
            }
            _ => None,
        };
        let is_callable = |global: &Global| {
            global.value_type == call.site.ty
                && global.as_function().is_some_and(|header| header.conv == call.site.conv)
        };
        let id: GlobalId =
            callee.filter(|&id| is_callable(module.global(id))).ok_or(Stop::Undefined("invalid callee"))?;
        let args: Vec<RuntimeValue> =
            call.args.iter().map(|&arg| self.get_value(frame, arg)).collect::<Result<_, _>>()?;
        let result: RuntimeValue = self.call_global(id, call.site.attributes, args)?;
        self.apply_metadata(result, frame.function, call.inst)
    }

    /// Calls the function `id` with its own attributes and with `site_attributes`.
    pub(super) fn call_global(
        &mut self,
        id: GlobalId,
        site_attributes: AttrList,
        mut args: Vec<RuntimeValue>,
    ) -> Result<RuntimeValue, Stop> {
        let (module, callee) = (self.module, self.module.global(id));
        let get_attributes =
            |slot: AttrSlot| [site_attributes, callee.attributes].map(|list| module.attributes_at(list, slot));
        let apply_attributes = |machine: &Self, value: RuntimeValue, slot: AttrSlot| {
            // The repetition lets `noundef` in the first list see the poison from the second.
            let [site, declared] = get_attributes(slot);
            [site, declared, site].into_iter().try_fold(value, |value, set| machine.apply_attributes(value, set))
        };
        let mut returned_arg: Option<RuntimeValue> = None;
        for (index, arg) in args.iter_mut().enumerate() {
            *arg = apply_attributes(self, arg.clone(), AttrSlot::Param(index))?;
            if get_attributes(AttrSlot::Param(index)).iter().any(|set| set.has(AttrKind::Returned)) {
                returned_arg = Some(arg.clone());
            }
        }
        let [site, declared] = get_attributes(AttrSlot::Function);
        let result: RuntimeValue = if let Some(intrinsic) = callee.intrinsic() {
            self.call_intrinsic(intrinsic.name().trim_start_matches("llvm."), callee, &args)?
        } else if let Some(body) = module.body(id) {
            (self.contracts.len() < MAX_CALL_DEPTH).ok_or(Limit::Steps)?;
            let get_object = |arg: &RuntimeValue| match *arg {
                RuntimeValue::Pointer { object, .. } => Some(object as usize),
                _ => None,
            };
            self.contracts.push(Contract {
                effects: site.memory() & declared.memory(),
                will_return: [AttrKind::WillReturn, AttrKind::NoUnwind]
                    .iter()
                    .all(|&kind| site.has(kind) || declared.has(kind)),
                argument_objects: args.iter().filter_map(get_object).collect(),
                first_local_object: self.memory.objects.len(),
            });
            let result: RuntimeValue = self.execute_body(body, args)?;
            let first_local: usize = self.contracts.pop().map_or(0, |contract| contract.first_local_object);
            (first_local..self.memory.objects.len())
                .for_each(|object| self.memory.set_lifetime(object, Lifetime::Freed));
            result
        } else {
            self.call_external(callee, &args)?
        };
        if site.has(AttrKind::NoReturn) || declared.has(AttrKind::NoReturn) {
            return Err(Stop::Undefined("return from a noreturn function"));
        }
        if returned_arg.is_some_and(|arg| !result.allows(&arg) && !arg.allows(&result)) {
            return Err(Stop::Undefined("result differs from the returned argument"));
        }
        apply_attributes(self, result, AttrSlot::Result)
    }

    fn call_intrinsic(&mut self, name: &str, callee: &Global, args: &[RuntimeValue]) -> Result<RuntimeValue, Stop> {
        match (name, args) {
            ("assume", [condition]) => {
                (condition.as_integer() == Some(1)).ok_or(Stop::Undefined("false assumption"))?
            }
            ("lifetime.start", &[RuntimeValue::Pointer { object, .. }]) => {
                self.memory.set_lifetime(object as usize, Lifetime::Alive);
            }
            ("lifetime.end", &[RuntimeValue::Pointer { object, .. }]) => {
                self.memory.set_lifetime(object as usize, Lifetime::Ended);
            }
            ("lifetime.start" | "lifetime.end" | "experimental.noalias.scope.decl" | "donothing", _) => {}
            ("memcpy" | "memmove" | "memset", [destination, source, size, is_volatile]) => {
                (is_volatile.as_integer() == Some(0)).ok_or(Limit::Unsupported("volatile memory intrinsic"))?;
                let size: u64 = size.as_integer().ok_or(Stop::Undefined("size is undef or poison"))?;
                if size > 0 {
                    self.transfer_memory(name, [destination, source], size)?;
                }
            }
            _ => {
                let signature = self.module.as_function(callee.value_type).ok_or(Limit::Unsupported("intrinsic"))?;
                let width: u32 = get_width(signature.params.first().copied().unwrap_or(Type::VOID))?;
                return Ok(evaluate_intrinsic(name, [width, get_width(signature.result).unwrap_or(width)], args)?);
            }
        }
        Ok(RuntimeValue::Poison)
    }

    fn transfer_memory(
        &mut self,
        name: &str,
        [destination, source]: [&RuntimeValue; 2],
        size: u64,
    ) -> Result<(), Stop> {
        let (object, offset) = self.memory.locate(destination, size, 1)?;
        if name == "memset" {
            return self.write_bytes(destination, &vec![Byte::new(source.clone()); size as usize], 1);
        }
        let (source_object, source_offset) = self.memory.locate(source, size, 1)?;
        if name == "memcpy" && source_object == object && (1..size as usize).contains(&offset.abs_diff(source_offset)) {
            return Err(Stop::Undefined("memcpy of overlapping ranges"));
        }
        self.write_bytes(destination, &self.read_bytes(source, size, 1)?, 1)
    }
}
