//! preisel's x86 backend.

mod folds;
mod lowering;
mod processors;
mod rmw_flags;

use ir_core::{Processors, Subtarget, Target, TargetLowering, Triple};
use ir_transform_utils::Backend;

/// Returns the backend for 32-bit and 64-bit x86.
pub fn backend() -> Backend {
    Backend::new(X86).with_folds(X86)
}

struct X86;

/// Returns whether the feature `name` changes the execution mode, the ABI or the allocatable registers.
fn is_mode_feature(name: &str) -> bool {
    matches!(name, "64bit" | "inline-asm-use-gpr32" | "soft-float" | "x32" | "x87")
        || name.ends_with("bit-mode")
        || name.starts_with("reserve-")
}

impl Target for X86 {
    fn name(&self) -> &str {
        "x86"
    }

    fn accepts(&self, triple: &Triple) -> bool {
        triple.arch.is_x86()
    }

    fn processors(&self, _: &Triple) -> Option<&Processors> {
        Some(&processors::PROCESSORS)
    }

    fn is_inline_compatible(&self, caller: &Subtarget, callee: &Subtarget) -> bool {
        processors::PROCESSORS.is_feature_superset(caller, callee, |name| !is_mode_feature(name))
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
            ("x86_64-unknown-linux", "+avx,+avx2", "+avx", true),
            ("x86_64-unknown-linux", "+popcnt,-avx512f", "-avx512f", true),
            ("x86_64-unknown-linux", "+avx", "+avx,+avx2", false),
            ("x86_64-unknown-linux", "", "-sse", false),
            ("x86_64-unknown-linux", "-sse", "", false),
            ("x86_64-unknown-linux", "+soft-float", "", false),
            ("i686-unknown-linux", "+16bit-mode", "", false),
        ] {
            let [caller, callee] = [caller, callee]
                .map(|features| Subtarget { features: features.into(), ..Subtarget::new(Triple::new(triple)) });
            assert_eq!(backend().target.is_inline_compatible(&caller, &callee), expected, "{caller:?}, {callee:?}");
        }
    }

    #[test]
    fn costs_are_those_of_a_typical_cpu() {
        let get_costs = |triple| backend().target.get_costs(&Subtarget::new(Triple::new(triple)));
        assert_eq!(get_costs("x86_64-unknown-linux"), ir_core::TargetCosts::default());
    }
}
