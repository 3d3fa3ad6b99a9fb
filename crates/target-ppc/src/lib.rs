//! preisel's PowerPC backend.

mod folds;
mod lowering;
mod processors;

use ir_core::{Processors, Subtarget, Target, TargetLowering, Triple};
use ir_transform_utils::Backend;

/// Returns the backend for 32-bit and 64-bit PowerPC, in either byte order.
pub fn backend() -> Backend {
    Backend::new(Ppc).with_folds(Ppc)
}

struct Ppc;

impl Target for Ppc {
    fn name(&self) -> &str {
        "ppc"
    }

    fn accepts(&self, triple: &Triple) -> bool {
        triple.arch.is_ppc()
    }

    fn processors(&self, _: &Triple) -> Option<&Processors> {
        Some(&processors::PROCESSORS)
    }

    fn is_inline_compatible(&self, caller: &Subtarget, callee: &Subtarget) -> bool {
        // Many features select an ABI or imply `hard-float`, so only the order of the lists may differ.
        processors::PROCESSORS.is_feature_superset(caller, callee, |_| false)
    }

    fn lowering(&self, subtarget: &Subtarget) -> Box<dyn TargetLowering> {
        Box::new(lowering::Lowering::new(subtarget))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inlining_requires_the_features_and_modes_of_the_callee() {
        for (triple, caller, callee, expected) in [
            ("powerpc64le-unknown-linux", "+altivec,+vsx", "+vsx,+altivec", true),
            ("powerpc64le-unknown-linux", "+vsx", "+vsx,+power9-vector", false),
            ("powerpc64le-unknown-linux", "+pcrelative-memops", "", false),
            ("powerpc64le-unknown-linux", "", "-hard-float", false),
        ] {
            let [caller, callee] = [caller, callee]
                .map(|features| Subtarget { features: features.into(), ..Subtarget::new(Triple::new(triple)) });
            assert_eq!(backend().target.is_inline_compatible(&caller, &callee), expected, "{caller:?}, {callee:?}");
        }
    }

    #[test]
    fn costs_are_those_of_a_typical_cpu() {
        let get_costs = |triple| backend().target.get_costs(&Subtarget::new(Triple::new(triple)));
        assert_eq!(get_costs("powerpc64le-unknown-linux"), ir_core::TargetCosts::default());
    }
}
