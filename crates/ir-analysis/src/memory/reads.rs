//! Determines which memory an instruction may read.

use ir_core::{Call, Editor, Inst, Intrinsic, MemoryLocation, Op};

use super::{AaMetadata, AliasAnalysis, AliasResult, Flow, Location, LocationSize};
use crate::Query;

impl AliasAnalysis {
    /// Returns whether `inst` may read bytes of `location`. Reads by other threads, by the caller after a return or an
    /// unwind, and after a `longjmp` do not count.
    pub fn may_read(&mut self, editor: &Editor<'_>, flow: &Flow, inst: Inst, location: &Location) -> bool {
        match (editor.op(inst), editor.call(inst)) {
            (Op::Store(_), _) => false,
            (Op::VaArg | Op::CatchPad | Op::CatchRet, _) => true,
            (_, Some(call)) => self.call_may_read(editor, flow, &call, location),
            (_, None) => Location::of(editor, inst)
                .is_some_and(|read| self.alias(editor, flow, &read, location) != AliasResult::No),
        }
    }

    fn call_may_read(&mut self, editor: &Editor<'_>, flow: &Flow, call: &Call<'_>, location: &Location) -> bool {
        use Intrinsic as I;
        let (module, query) = (editor.module, Query::of(editor));
        match call.intrinsic(module) {
            _ if query.get_bundle_effects(call).reads() => {}
            Some(I::ASSUME | I::LIFETIME_START | I::LIFETIME_END | I::MEMSET | I::MEMSET_INLINE) => return false,
            Some(I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE) => {
                let size = module.as_u64(call.args[2]).map_or(LocationSize::Onward, LocationSize::Bytes);
                let source = Location { tags: AaMetadata::of(editor, call.inst), ..Location::new(call.args[1], size) };
                return self.alias(editor, flow, &source, location) != AliasResult::No;
            }
            _ => {}
        }
        let effects = query.call_effects(call);
        if query.may_return_twice(call) {
            return true;
        }
        if [MemoryLocation::Other, MemoryLocation::Errno].iter().any(|&class| effects.at(class).reads()) {
            let pointer = self.get_or_decompose(editor, location);
            for index in 0..self.objects(pointer).len() {
                let object = self.objects(pointer)[index];
                if !object.is_local()
                    || object.value == call.inst.into()
                    || self.escape(editor, flow, object.value).for_reading.may_precede(editor, flow, call.inst)
                {
                    return true;
                }
            }
        }
        // The copy of a `byval` argument is a read, regardless of the effects of the callee.
        let is_by_value = |index: usize| {
            index < call.args.len()
                && call.has_attribute(module, ir_core::AttrSlot::Param(index), ir_core::AttrKind::ByVal)
        };
        call.args.iter().chain(call.bundle_operands).enumerate().any(|(index, &argument)| {
            let (ty, passed) = (editor.ty(argument), Location::new(argument, LocationSize::Anywhere));
            module.scalar_type(ty).is_ptr()
                && (effects.reads() || is_by_value(index))
                && (!ty.is_ptr() || self.alias(editor, flow, &passed, location) != AliasResult::No)
        })
    }
}
