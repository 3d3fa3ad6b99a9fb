//! The atomics of 32-bit ARM and Thumb.

pub(crate) mod isolate;
mod processors;

use ir_core::{
    Atomic, AtomicKind, Builder, Decision, Editor, Exclusives, Intrinsic, LlvmVersion, Ordering, Os, RmwOp, Strategy,
    SubArch, Subtarget, TargetLowering, Type,
};
pub(crate) use processors::PROCESSORS;
use processors::*;

use crate::exclusives::{Instructions, VECTOR_SPILLS, get_ordering_variants};

/// The domains of `dmb`.
const INNER_SHAREABLE_STORES: i64 = 10;
const INNER_SHAREABLE: i64 = 11;
const SYSTEM: i64 = 15;

/// Returns whether the feature `name` only adds integer instructions. An architecture feature can select the
/// instruction set, and a floating-point feature the calling convention.
pub(crate) fn is_extension(name: &str) -> bool {
    matches!(name, "crc" | "dsp" | "hwdiv" | "hwdiv-arm" | "mp" | "ras" | "sb")
}

pub(crate) struct Lowering {
    features: u64,
    is_linux: bool,
    is_optimised: bool,
    instructions: Instructions,
}

/// Returns the feature that enables the architecture `sub_arch`, such as `armv7e-m` for `v7em`.
fn get_architecture_feature(sub_arch: SubArch) -> String {
    let version = sub_arch.keyword();
    let profile = version.find(['a', 'r', 'm']).unwrap_or(version.len());
    let (number, profile) = version.split_at(profile);
    format!("+arm{number}{}{profile}", if profile.is_empty() { "" } else { "-" })
}

fn resolve_features(subtarget: &Subtarget) -> u64 {
    let triple = &subtarget.triple;
    let cpu = match (subtarget.cpu.as_str(), triple.sub_arch) {
        ("", SubArch::ArmV7s) if triple.os.is_darwin() => "swift",
        ("", _) => "generic",
        (cpu, _) => cpu,
    };
    let mut features = PROCESSORS.cpu(cpu).unwrap_or(0);
    if cpu == "generic" && triple.sub_arch.arm_version().is_some() {
        features = PROCESSORS.apply(features, &get_architecture_feature(triple.sub_arch));
    }
    PROCESSORS.apply(features | if triple.arch.is_thumb() { THUMB_MODE } else { 0 }, &subtarget.features)
}

impl Lowering {
    pub(crate) fn new(subtarget: &Subtarget) -> Lowering {
        let features = resolve_features(subtarget);
        let instructions = Instructions {
            register: Type::I32,
            load: const { get_ordering_variants("arm.ldrex", "arm.ldaex") },
            load_pair: const { get_ordering_variants("arm.ldrexd", "arm.ldaexd") },
            store: const { get_ordering_variants("arm.strex", "arm.stlex") },
            store_pair: const { get_ordering_variants("arm.strexd", "arm.stlexd") },
            clear: (features & V7 != 0).then_some(const { Intrinsic::named("arm.clrex") }),
            high_first: subtarget.triple.arch.is_big_endian(),
        };
        Lowering {
            features,
            is_linux: subtarget.triple.os == Os::Linux,
            is_optimised: subtarget.level > 0,
            instructions,
        }
    }

    fn has(&self, feature: u64) -> bool {
        self.features & feature != 0
    }

    /// Returns the maximum width of an exclusive access, in bits; zero if there is none.
    fn get_max_exclusive_bits(&self) -> u64 {
        match (self.has(MCLASS), self.has(THUMB_MODE)) {
            (true, _) if self.has(V8M) => 32,
            (false, true) if self.has(V7) => 64,
            (false, false) if self.has(V6) => 64,
            _ => 0,
        }
    }

    fn emit_barrier(&self, builder: &mut Builder<'_>, domain: i64) {
        let module = builder.module;
        let int = |value| module.const_int(Type::I32, value);
        if self.has(DB) {
            let domain = if self.has(MCLASS) { SYSTEM } else { domain };
            builder.call_intrinsic(const { Intrinsic::named("arm.dmb") }, &[], &[int(domain)]);
        } else {
            // Before `dmb`, the barrier was an operation of coprocessor 15.
            builder.call_intrinsic(const { Intrinsic::named("arm.mcr") }, &[], &[15, 0, 0, 7, 10, 5].map(int));
        }
    }
}

impl TargetLowering for Lowering {
    fn max_atomic_bits(&self) -> u64 {
        // Linux has helpers in the kernel for CPUs without exclusives.
        if self.is_linux || self.has(V6) && !self.has(MCLASS) {
            64
        } else if self.has(MCLASS) && self.has(V8M) || self.has(ATOMICS_32) {
            32
        } else {
            0
        }
    }

    fn should_cast_to_integer(&self, atomic: &Atomic) -> bool {
        let reaches_exclusives = atomic.kind == AtomicKind::Load || self.is_optimised;
        atomic.is_usually_cast()
            || atomic.ty.is_vector() && atomic.bits <= self.get_max_exclusive_bits() && reaches_exclusives
    }

    fn get_first_version_of_vector_load(&self, element_type: Type) -> Option<LlvmVersion> {
        ir_core::get_first_version_of_float_vector_load(element_type)
    }

    fn decide(&self, _: &Editor<'_>, atomic: &Atomic) -> Decision {
        use AtomicKind::*;
        const SPILLS: &str = "at level 0 a spill between the exclusive load and store could make the loop infinite";
        const ONLY_EXCLUSIVES: &str = "only an exclusive access of 64 bits is atomic";
        match atomic.kind {
            Rmw(op) if op.is_float() => Strategy::Cas.because("floating-point arithmetic may become a call"),
            Rmw(_) if atomic.is_integer_vector_arithmetic() => Strategy::Cas.because(VECTOR_SPILLS),
            Load | Store if atomic.bits < 64 => Strategy::Keep.because("an ordinary access of that size is atomic"),
            Rmw(RmwOp::UIncWrap | RmwOp::UDecWrap | RmwOp::USubCond | RmwOp::USubSat)
                if atomic.bits > self.get_max_exclusive_bits() =>
            {
                Strategy::Cas.because("the CPU has no exclusive access of that size, and there is no helper for it")
            }
            _ if atomic.bits > self.get_max_exclusive_bits() => Strategy::Keep
                .because("the CPU has no exclusive access of that size, so the code generator calls a helper"),
            Load => Strategy::LoadLinked.because(ONLY_EXCLUSIVES),
            Store => Strategy::Swap.because(ONLY_EXCLUSIVES),
            _ if self.is_optimised => Strategy::LlSc.because("ARM has only exclusive loads and stores for it"),
            Rmw(_) => Strategy::Cas.because(SPILLS),
            CmpXchg { .. } => Strategy::Keep.because(SPILLS),
        }
    }

    fn should_insert_fences(&self, _: &Atomic) -> bool {
        let has_barrier = self.has(DB) || self.has(V6) && !self.has(THUMB_MODE);
        let has_ordered_accesses = self.has(ACQUIRE_RELEASE) && (!self.has(THUMB_MODE) || self.has(V8M));
        has_barrier && !(has_ordered_accesses && self.is_optimised)
    }

    fn emit_leading_fence(&self, builder: &mut Builder<'_>, atomic: &Atomic, ordering: Ordering) {
        if ordering.releases() && atomic.kind != AtomicKind::Load {
            self.emit_barrier(builder, if self.has(PREFER_ISHST) { INNER_SHAREABLE_STORES } else { INNER_SHAREABLE });
        }
    }

    fn emit_trailing_fence(&self, builder: &mut Builder<'_>, _: &Atomic, ordering: Ordering) {
        if ordering.acquires() {
            self.emit_barrier(builder, INNER_SHAREABLE);
        }
    }

    fn exclusives(&self) -> Option<&dyn Exclusives> {
        Some(&self.instructions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_version_in_a_triple_is_a_feature() {
        for &version in SubArch::ALL.iter().filter(|version| version.arm_version().is_some()) {
            assert_eq!(PROCESSORS.check_features(&get_architecture_feature(version)), Ok(()));
        }
    }
}
