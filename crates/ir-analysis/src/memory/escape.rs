//! Capture tracking: finds the earliest point at which the address of a local object escapes.

use ir_core::{AttrKind, AttrSlot, Attribute, CaptureParts, Captures, CastOp, Editor, Inst, Intrinsic, Op, Use, Value};
use smallvec::SmallVec;

use super::{Dominance, Flow};
use crate::Query;

/// How many uses are followed beyond PHIs and selects, which several objects may share.
const MAX_SHARED_USES: usize = 512;
const MAX_MERGES: usize = 32;

/// A point in the reverse postorder that no capture precedes in any execution.
#[derive(Clone, Copy, Debug)]
pub(super) struct EarliestCapture {
    order: u32,
    /// The escape in that block, unless it is the start of a cycle.
    inst: Option<Inst>,
}

/// The earliest points from which other code may read an object, and write it.
#[derive(Clone, Copy, Debug)]
pub(super) struct CaptureInfo {
    pub(super) for_reading: EarliestCapture,
    pub(super) for_writing: EarliestCapture,
}

impl EarliestCapture {
    const START: EarliestCapture = EarliestCapture { order: 0, inst: None };
    const NEVER: EarliestCapture = EarliestCapture { order: u32::MAX, inst: None };

    pub(super) fn is_never(self) -> bool {
        self.order == u32::MAX
    }

    /// Returns whether an escape may have run before `inst`. One at `inst` itself does not count.
    pub(super) fn may_precede(self, editor: &Editor<'_>, flow: &Flow, inst: Inst) -> bool {
        let block = editor.block_of(inst);
        let is_later = |capture: Inst| {
            !editor.is_erased(capture) && editor.block_of(capture) == block && !editor.comes_before(capture, inst)
        };
        self.order < flow.order(block) || self.order == flow.order(block) && !self.inst.is_some_and(is_later)
    }

    /// Returns whether `inst` is an escape.
    pub(super) fn is_at(self, inst: Inst) -> bool {
        self.inst == Some(inst)
    }

    /// Returns the first point at which a call may return a second time.
    pub(super) fn find_second_return(editor: &Editor<'_>, flow: &Flow) -> EarliestCapture {
        let mut first = EarliestCapture::NEVER;
        for call in editor.insts_since(0).filter_map(|inst| editor.call(inst)) {
            if Query::of(editor).may_return_twice(&call) && flow.is_reachable(editor.block_of(call.inst)) {
                first.include(editor, flow, call.inst);
            }
        }
        first
    }

    /// Hoists the capture to `second_return`, because `longjmp` reaches it from any later point without a CFG edge.
    fn hoist_to(&mut self, editor: &Editor<'_>, flow: &Flow, second_return: EarliestCapture) {
        match second_return.inst {
            _ if self.is_never() => {}
            Some(call) => self.include(editor, flow, call),
            None if second_return.order <= self.order => *self = second_return,
            None => {}
        }
    }

    fn include(&mut self, editor: &Editor<'_>, flow: &Flow, inst: Inst) {
        if !self.may_precede(editor, flow, inst) || flow.may_repeat(editor.block_of(inst)) {
            let block = editor.block_of(inst);
            let capture = flow.cycle_start(block).map(|order| EarliestCapture { order, inst: None });
            let capture = capture.unwrap_or(EarliestCapture { order: flow.order(block), inst: Some(inst) });
            if capture.order <= self.order {
                *self = capture;
            }
        }
    }
}

impl CaptureInfo {
    /// Returns the same escapes in a function whose calls may return again from `second_return` on.
    pub(super) fn with_second_return(
        mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        second_return: EarliestCapture,
    ) -> CaptureInfo {
        self.for_reading.hoist_to(editor, flow, second_return);
        self.for_writing.hoist_to(editor, flow, second_return);
        self
    }

    pub(super) fn of(editor: &Editor<'_>, flow: &Flow, object: Value) -> CaptureInfo {
        let mut escape = CaptureInfo { for_reading: EarliestCapture::NEVER, for_writing: EarliestCapture::NEVER };
        let mut pending: SmallVec<(Value, bool), 16> = SmallVec::from([(object, false)]);
        let (mut merges, mut shared_uses) = (SmallVec::<Inst, 8>::new(), 0);
        debug_assert!(!object.is_constant(), "the captures of the constant {object:?} are not tracked");
        while let Some((pointer, is_shared)) = pending.pop() {
            for used in editor.uses(pointer).filter(|used| flow.is_reachable(editor.block_of(used.user))) {
                shared_uses += usize::from(is_shared);
                if shared_uses > MAX_SHARED_USES || merges.len() > MAX_MERGES {
                    return CaptureInfo { for_reading: EarliestCapture::START, for_writing: EarliestCapture::START };
                }
                match editor.op(used.user) {
                    Op::Gep(_) | Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) if editor.ty(used.user).is_ptr() => {
                        pending.push((used.user.into(), is_shared));
                    }
                    Op::Phi | Op::Select if merges.contains(&used.user) => {}
                    Op::Phi | Op::Select => {
                        merges.push(used.user);
                        pending.push((used.user.into(), true));
                    }
                    _ => {
                        let captured = captured(editor, used);
                        if captured.contains(CaptureParts::READ_PROVENANCE) {
                            escape.for_reading.include(editor, flow, used.user);
                        }
                        if captured.contains(CaptureParts::PROVENANCE) {
                            escape.for_writing.include(editor, flow, used.user);
                        }
                    }
                }
            }
        }
        escape
    }
}

/// Returns the components of a pointer that `used` captures.
fn captured(editor: &Editor<'_>, used: Use) -> CaptureParts {
    let module = editor.module;
    match (editor.op(used.user), used.index) {
        // The address of a volatile access is observable.
        _ if Query::of(editor).is_volatile(used.user) => return CaptureParts::all(),
        (Op::Load(_) | Op::ICmp(_) | Op::Ret, _) | (Op::Store(_), 1) | (Op::CmpXchg { .. } | Op::AtomicRmw(..), 0) => {
            return CaptureParts::empty();
        }
        _ => {}
    }
    let Some(call) = editor.call(used.user) else { return CaptureParts::all() };
    let Some(index) = used.index.checked_sub(1).filter(|&index| index < call.args.len()) else {
        let is_hint = call.intrinsic(module) == Some(Intrinsic::ASSUME);
        return if is_hint { CaptureParts::empty() } else { CaptureParts::all() };
    };
    match call.attribute(module, AttrSlot::Param(index), AttrKind::Captures) {
        _ if call.has_attribute(module, AttrSlot::Param(index), AttrKind::ByVal) => CaptureParts::empty(),
        Some(Attribute::Int(_, bits)) => Captures::from_bits(bits).other | Captures::from_bits(bits).result,
        _ => CaptureParts::all(),
    }
}
