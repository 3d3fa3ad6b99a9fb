//! The atomics of the GPUs before GCN.

mod processors;

use ir_core::{Atomic, AtomicKind, Decision, Editor, RmwOp, TargetLowering};
pub(crate) use processors::PROCESSORS;

use crate::lowering::{INHERITED_METADATA_KINDS, NATIVE, NOT_NATIVE};

pub(crate) struct Lowering;

impl TargetLowering for Lowering {
    fn max_atomic_bits(&self) -> u64 {
        64
    }

    fn min_cas_bits(&self) -> u64 {
        32
    }

    fn library_prefix(&self) -> Option<&str> {
        None
    }

    fn should_cast_to_integer(&self, _: &Atomic) -> bool {
        false
    }

    fn has_atomic_initial_load(&self) -> bool {
        false
    }

    fn get_inherited_metadata_kinds(&self) -> &[&str] {
        INHERITED_METADATA_KINDS
    }

    fn decide(&self, _: &Editor<'_>, atomic: &Atomic) -> Decision {
        use RmwOp::*;
        let is_native = match atomic.kind {
            AtomicKind::Rmw(Xchg | Add | Sub | And | Or | Xor | Max | Min | UMax | UMin) => atomic.bits >= 32,
            kind => !matches!(kind, AtomicKind::Rmw(_)),
        };
        if is_native { NATIVE } else { NOT_NATIVE }
    }
}
