//! Determines which memory an instruction may write.

use ir_core::{Call, Editor, Inst, Intrinsic, MemoryEffects, MemoryLocation, Op, TailCallKind};

use super::alias::DecomposedPointerId;
use super::objects::{Object, ObjectKind};
use super::{AaMetadata, AliasAnalysis, AliasResult, Flow, Location, LocationSize};
use crate::Query;

/// Returns the destination of a `memset`, `memcpy` or `memmove`, if the call writes nothing else.
pub(super) fn get_written_location(
    editor: &Editor<'_>,
    call: &Call<'_>,
    intrinsic: Option<Intrinsic>,
) -> Option<Location> {
    use Intrinsic as I;
    let (I::MEMSET | I::MEMSET_INLINE | I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE) = intrinsic? else { return None };
    if Query::of(editor).get_bundle_effects(call).writes() {
        return None;
    }
    let size = editor.module.as_u64(call.args[2]).map_or(LocationSize::Onward, LocationSize::Bytes);
    Some(Location { tags: AaMetadata::of(editor, call.inst), ..Location::new(call.args[0], size) })
}

impl AliasAnalysis {
    /// Returns whether `inst` may write bytes of `location`. Writes of other threads that its ordering makes visible do
    /// not count.
    pub fn may_write(&mut self, editor: &Editor<'_>, flow: &Flow, inst: Inst, location: &Location) -> bool {
        let pointer_id = self.get_or_decompose(editor, location);
        !self.is_constant(editor, location, pointer_id)
            && self.may_write_decomposed(editor, flow, inst, location, pointer_id)
    }

    /// Returns whether the memory at `location` remains allocated until the function returns.
    pub fn is_never_freed(&mut self, editor: &Editor<'_>, location: &Location) -> bool {
        let pointer_id = self.get_or_decompose(editor, location);
        let can_be_freed =
            |object: &Object| object.origin == ObjectKind::Unknown || Query::of(editor).can_be_freed(object.value);
        !self.objects(pointer_id).iter().any(can_be_freed)
    }

    /// Returns whether `location` is in an `alloca` that no callee and no other thread can access through a captured
    /// pointer.
    pub fn is_uncaptured_alloca(&mut self, editor: &Editor<'_>, flow: &Flow, location: &Location) -> bool {
        let pointer_id = self.get_or_decompose(editor, location);
        let &[object] = self.objects(pointer_id) else { return false };
        object.origin == ObjectKind::Stack && self.escape(editor, flow, object.value).for_reading.is_never()
    }

    pub(super) fn is_constant(
        &self,
        editor: &Editor<'_>,
        location: &Location,
        pointer_id: DecomposedPointerId,
    ) -> bool {
        self.objects(pointer_id).iter().all(|object| object.is_constant)
            || self.uses_types && !location.tags.tbaa.is_null() && location.tags.is_immutable(editor.module)
    }

    pub(super) fn may_write_decomposed(
        &mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        inst: Inst,
        location: &Location,
        pointer_id: DecomposedPointerId,
    ) -> bool {
        let written = match (editor.op(inst), editor.call(inst)) {
            (Op::Load(_), _) => None,
            (Op::CatchPad | Op::CatchRet, _) => return true,
            (Op::VaArg, _) => Some(Location::new(editor.operand(inst, 0), LocationSize::Anywhere)),
            (_, None) => Location::of(editor, inst),
            (_, Some(call)) => {
                let intrinsic = call.intrinsic(editor.module);
                match get_written_location(editor, &call, intrinsic) {
                    None => return self.call_may_write(editor, flow, &call, intrinsic, location, pointer_id),
                    range => range,
                }
            }
        };
        written.is_some_and(|written| {
            self.alias_decomposed(editor, flow, &written, location, pointer_id) != AliasResult::No
        })
    }

    fn call_may_write(
        &mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        call: &Call<'_>,
        intrinsic: Option<Intrinsic>,
        location: &Location,
        pointer_id: DecomposedPointerId,
    ) -> bool {
        let (module, query) = (editor.module, Query::of(editor));
        match intrinsic {
            _ if query.get_bundle_effects(call).writes() => {}
            // These are declared as writing memory only to prevent their reordering.
            Some(Intrinsic::ASSUME | Intrinsic::INVARIANT_START | Intrinsic::EXPERIMENTAL_GUARD) => return false,
            Some(Intrinsic::STACKRESTORE)
                if self.objects(pointer_id).iter().any(|object| may_be_popped(editor, object)) =>
            {
                return true;
            }
            _ => {}
        }
        let effects = query.call_effects(call);
        let writes_others =
            [MemoryLocation::Other, MemoryLocation::Errno].iter().any(|&class| effects.at(class).writes());
        if !writes_others && !effects.at(MemoryLocation::Arg).writes() {
            return false;
        }
        let tags = AaMetadata::of(editor, call.inst);
        if self.tags_exclude(module, tags, location.tags) && !query.may_return_twice(call) {
            return false;
        }
        for index in 0..if writes_others { self.objects(pointer_id).len() } else { 0 } {
            let object = self.objects(pointer_id)[index];
            if !object.is_constant && !self.is_invisible_to_call(editor, flow, call, object, effects) {
                return true;
            }
        }
        call.args.iter().chain(call.bundle_operands).enumerate().any(|(index, &argument)| {
            let ty = editor.ty(argument);
            let passed = Location::new(argument, LocationSize::Anywhere);
            let may_reach = match ty.is_ptr() {
                true => self.alias_decomposed(editor, flow, &passed, location, pointer_id) != AliasResult::No,
                false => module.scalar_type(ty).is_ptr(),
            };
            may_reach && !query.is_read_only_argument(call, index)
        })
    }

    /// Returns whether the call can write `object` only through its arguments.
    fn is_invisible_to_call(
        &mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        call: &Call<'_>,
        object: Object,
        effects: MemoryEffects,
    ) -> bool {
        let is_stack = object.origin == ObjectKind::Stack;
        if !object.is_local() || object.value == call.inst.into() {
            false
        } else if is_stack && !effects.at(MemoryLocation::Other).writes() {
            true
        } else if Query::of(editor).may_return_twice(call) {
            // Its second return may follow any later instruction of the function.
            is_stack && self.escape(editor, flow, object.value).for_writing.is_never()
        } else {
            is_stack && matches!(call.site.tail, Some(TailCallKind::Tail | TailCallKind::MustTail))
                || !self.escape(editor, flow, object.value).for_writing.may_precede(editor, flow, call.inst)
        }
    }
}

/// Returns whether `llvm.stackrestore` may free `object`.
fn may_be_popped(editor: &Editor<'_>, object: &Object) -> bool {
    match object.origin {
        ObjectKind::Stack => Query::of(editor).can_be_freed(object.value),
        origin => matches!(origin, ObjectKind::Read(_) | ObjectKind::UnknownProvenance | ObjectKind::Unknown),
    }
}
