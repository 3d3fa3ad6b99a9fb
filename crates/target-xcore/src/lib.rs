//! preisel's XCore backend.

mod processors;
mod thread_local;

use ir_core::{
    Arch, Atomic, Decision, Editor, PassInfo, Processors, Strategy, Subtarget, Target, TargetLowering, Triple,
};
use ir_transform_utils::Backend;
pub use thread_local::LowerThreadLocal;

/// Returns the backend for XCore.
pub fn backend() -> Backend {
    Backend::new(XCore)
}

struct XCore;

impl Target for XCore {
    fn name(&self) -> &str {
        "xcore"
    }

    fn accepts(&self, triple: &Triple) -> bool {
        triple.arch == Arch::XCore
    }

    fn processors(&self, _: &Triple) -> Option<&Processors> {
        Some(&processors::PROCESSORS)
    }

    fn is_inline_compatible(&self, caller: &Subtarget, callee: &Subtarget) -> bool {
        processors::PROCESSORS.is_feature_superset(caller, callee, |_| false)
    }

    fn lowering(&self, _: &Subtarget) -> Box<dyn TargetLowering> {
        Box::new(XCore)
    }

    fn passes(&self) -> &[PassInfo] {
        &[thread_local::PASS]
    }

    fn default_pipeline(&self) -> &[&str] {
        &["call-combine", "load-pre", "atomic-expand", thread_local::PASS.name]
    }
}

impl TargetLowering for XCore {
    /// Every atomic is a library call.
    fn max_atomic_bits(&self) -> u64 {
        0
    }

    fn has_atomic_initial_load(&self) -> bool {
        false
    }

    fn decide(&self, _: &Editor<'_>, _: &Atomic) -> Decision {
        Strategy::Keep.because("it accesses no bytes")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inlining_requires_the_features_and_modes_of_the_callee() {
        for (triple, caller, callee, expected) in [("xcore", ",", "", true), ("xcore", "", "+unknown", false)] {
            let [caller, callee] = [caller, callee]
                .map(|features| Subtarget { features: features.into(), ..Subtarget::new(Triple::new(triple)) });
            assert_eq!(backend().target.is_inline_compatible(&caller, &callee), expected, "{caller:?}, {callee:?}");
        }
    }

    #[test]
    fn costs_are_those_of_a_typical_cpu() {
        let get_costs = |triple| backend().target.get_costs(&Subtarget::new(Triple::new(triple)));
        assert_eq!(get_costs("xcore"), ir_core::TargetCosts::default());
    }
}
