//! Lists the instructions that may access an `alloca` whose address does not escape.

use ir_analysis::Query;
use ir_core::{AttrKind, AttrSlot, Attribute, CaptureParts, Captures, CastOp, Editor, Inst, Intrinsic, Op, Use, Value};
use smallvec::SmallVec;

/// The most uses that are followed from one `alloca`.
const MAX_USES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AccessKind {
    Read,
    Write,
    ReadWrite,
    LifetimeMarker,
}

impl AccessKind {
    pub(super) fn reads(self) -> bool {
        matches!(self, AccessKind::Read | AccessKind::ReadWrite)
    }

    pub(super) fn writes(self) -> bool {
        matches!(self, AccessKind::Write | AccessKind::ReadWrite)
    }
}

/// All accesses of one `alloca`.
pub(super) struct AllocaAccesses {
    /// One entry for each operand that is an address in the `alloca`.
    pub(super) list: SmallVec<(Use, AccessKind), 16>,
    /// Whether the numeric address may be observed. Nothing can access the memory through it.
    pub(super) is_address_observed: bool,
    /// Whether an address passes through a PHI or a select, so that an access may be of another object instead.
    pub(super) has_merges: bool,
}

impl AllocaAccesses {
    /// Returns `None` if the address of `alloca` escapes, or an access is volatile, or there are too many uses.
    pub(super) fn collect(editor: &Editor<'_>, alloca: Inst) -> Option<AllocaAccesses> {
        let mut accesses = AllocaAccesses { list: SmallVec::new(), is_address_observed: false, has_merges: false };
        let mut addresses: SmallVec<Value, 16> = SmallVec::from([alloca.into()]);
        let (mut next, mut use_count): (usize, usize) = (0, 0);
        while let Some(&address) = addresses.get(next) {
            next += 1;
            for used in editor.uses(address) {
                use_count += 1;
                if use_count > MAX_USES || Query::of(editor).is_volatile(used.user) {
                    return None;
                }
                match editor.op(used.user) {
                    Op::Gep(_) | Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) => addresses.push(used.user.into()),
                    Op::Phi | Op::Select if addresses.contains(&used.user.into()) => {}
                    Op::Phi | Op::Select => {
                        accesses.has_merges = true;
                        addresses.push(used.user.into());
                    }
                    Op::ICmp(_) => accesses.is_address_observed = true,
                    Op::Load(_) => accesses.list.push((used, AccessKind::Read)),
                    Op::Store(_) if used.index == 1 => accesses.list.push((used, AccessKind::Write)),
                    _ => accesses.add_argument(editor, used)?,
                }
            }
        }
        Some(accesses)
    }

    fn add_argument(&mut self, editor: &Editor<'_>, used: Use) -> Option<()> {
        let (module, call) = (editor.module, editor.call(used.user)?);
        let index: usize = used.index.checked_sub(1).filter(|&index| index < call.args.len())?;
        let has = |kind: AttrKind| call.has_attribute(module, AttrSlot::Param(index), kind);
        let kind: AccessKind = match call.intrinsic(module) {
            _ if !editor.ty(call.args[index]).is_ptr() => return None,
            Some(Intrinsic::INVARIANT_START | Intrinsic::INVARIANT_END) => return None,
            Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END) => AccessKind::LifetimeMarker,
            _ if has(AttrKind::ByVal) => AccessKind::Read,
            _ => {
                let Attribute::Int(_, bits) = call.attribute(module, AttrSlot::Param(index), AttrKind::Captures)?
                else {
                    return None;
                };
                let captured: CaptureParts = Captures::from_bits(bits).other | Captures::from_bits(bits).result;
                if captured.intersects(CaptureParts::PROVENANCE) {
                    return None;
                }
                self.is_address_observed |= captured.contains(CaptureParts::ADDRESS);
                let has_bundles: bool = !call.bundle_shapes.is_empty();
                if Query::of(editor).is_read_only_argument(&call, index) && !has(AttrKind::DeadOnReturn) {
                    AccessKind::Read
                } else if has(AttrKind::WriteOnly) && !has_bundles {
                    AccessKind::Write
                } else {
                    AccessKind::ReadWrite
                }
            }
        };
        self.list.push((used, kind));
        Some(())
    }
}
