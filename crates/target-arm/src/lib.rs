//! preisel's ARM, Thumb and AArch64 backend.

mod aarch64;
mod arm;
mod exclusives;
mod folds;

use ir_core::{Os, PassInfo, Processors, Subtarget, Target, TargetCosts, TargetLowering, Triple};
use ir_transform_utils::Backend;

/// Returns the backend for ARM, Thumb and AArch64.
pub fn backend() -> Backend {
    Backend::new(Arm).with_folds(Arm)
}

struct Arm;

impl Target for Arm {
    fn name(&self) -> &str {
        "arm"
    }

    fn accepts(&self, triple: &Triple) -> bool {
        triple.arch.is_arm_or_thumb() || triple.arch.is_aarch64()
    }

    fn processors(&self, triple: &Triple) -> Option<&Processors> {
        Some(if triple.arch.is_aarch64() { &aarch64::PROCESSORS } else { &arm::PROCESSORS })
    }

    fn get_costs(&self, subtarget: &Subtarget) -> TargetCosts {
        let triple = &subtarget.triple;
        let mut costs = TargetCosts::default();
        // Bare-metal code may be compiled as ROPI or RWPI, where a constant table cannot contain addresses. The IR does
        // not record the relocation model.
        costs.allows_lookup_tables = triple.arch.is_aarch64() || triple.os != Os::Unknown;
        costs
    }

    fn is_inline_compatible(&self, caller: &Subtarget, callee: &Subtarget) -> bool {
        if caller.triple.arch.is_aarch64() {
            aarch64::PROCESSORS.is_feature_superset(caller, callee, |name| !aarch64::is_mode_feature(name))
        } else {
            arm::PROCESSORS.is_feature_superset(caller, callee, arm::is_extension)
        }
    }

    fn lowering(&self, subtarget: &Subtarget) -> Box<dyn TargetLowering> {
        if subtarget.triple.arch.is_aarch64() {
            Box::new(aarch64::Lowering::new(subtarget))
        } else {
            Box::new(arm::Lowering::new(subtarget))
        }
    }

    fn passes(&self) -> &[PassInfo] {
        &[arm::isolate::INFO]
    }

    fn default_pipeline(&self) -> &[&str] {
        &["call-combine", "load-pre", "atomic-expand", arm::isolate::INFO.name]
    }

    fn guard_passes(&self, subtarget: &Subtarget) -> &[&str] {
        if arm::isolate::is_required(subtarget) { &[arm::isolate::INFO.name] } else { &[] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inlining_requires_the_features_and_modes_of_the_callee() {
        for (triple, caller, callee, expected) in [
            ("aarch64-unknown-linux", "+lse,+neon,+sve", "+neon", true),
            ("aarch64-unknown-linux", "+neon", "+neon,+sve", false),
            ("aarch64-unknown-linux", "", "-fp-armv8", false),
            ("aarch64-unknown-linux", "+execute-only", "", false),
            ("aarch64-unknown-linux", "", "+reserve-x18", false),
            ("armv7-unknown-linux-gnueabihf", "+crc,+thumb-mode", "+thumb-mode", true),
            ("armv7-unknown-linux-gnueabihf", "", "+crc", false),
            ("armv7-unknown-linux-gnueabihf", "+thumb-mode", "", false),
            ("armv7-unknown-linux-gnueabihf", "+thumb-mode", "-thumb-mode", false),
            ("armv7-unknown-linux-gnueabihf", "+armv7-m", "", false),
            ("armv7-unknown-linux-gnueabihf", "+soft-float", "", false),
        ] {
            let [caller, callee] = [caller, callee]
                .map(|features| Subtarget { features: features.into(), ..Subtarget::new(Triple::new(triple)) });
            assert_eq!(backend().target.is_inline_compatible(&caller, &callee), expected, "{caller:?}, {callee:?}");
        }
    }

    #[test]
    fn lookup_tables_are_avoided_where_ropi_is_possible() {
        let get_costs = |triple| backend().target.get_costs(&Subtarget::new(Triple::new(triple)));
        assert!(!get_costs("thumbv7m-unknown-none-eabi").allows_lookup_tables);
        assert_eq!(get_costs("armv7-unknown-linux-gnueabihf"), TargetCosts::default());
        assert_eq!(get_costs("aarch64-unknown-none"), TargetCosts::default());
    }
}
