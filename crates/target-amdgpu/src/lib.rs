//! preisel's AMDGPU backend.

mod address_spaces;
mod dispatch;
mod divergence;
mod features;
mod folds;
mod late;
mod lowering;
mod processors;
mod r600;
mod subarchitecture;

use ir_core::{Arch, PassInfo, Processors, Subtarget, Target, TargetCosts, TargetLowering, Triple};
use ir_transform_utils::Backend;

/// Returns the backend for `amdgcn` and `r600`.
pub fn backend() -> Backend {
    Backend::new(Amdgpu).with_folds(Amdgpu).with_uniformity(Amdgpu)
}

struct Amdgpu;

/// The factor that `opt` applies for `amdgcn`, where a call is much more expensive than on a CPU.
const INLINE_THRESHOLD_MULTIPLIER: u32 = 11;

/// Returns whether the feature `name` only adds instructions. That of a generation can change the default wave size.
fn is_extension(name: &str) -> bool {
    name.ends_with("-insts") && !name.starts_with("gfx")
}

impl Target for Amdgpu {
    fn name(&self) -> &str {
        "amdgpu"
    }

    fn accepts(&self, triple: &Triple) -> bool {
        triple.arch.is_amdgpu()
    }

    fn processors(&self, triple: &Triple) -> Option<&Processors> {
        Some(if triple.arch == Arch::R600 { &r600::PROCESSORS } else { &processors::PROCESSORS })
    }

    fn check_triple_cpu(&self, triple: &Triple, cpu: &str) -> Result<(), String> {
        subarchitecture::check_cpu(triple, cpu)
    }

    fn get_costs(&self, subtarget: &Subtarget) -> TargetCosts {
        let mut costs = TargetCosts::default();
        if subtarget.triple.arch != Arch::R600 {
            costs.inline_threshold_multiplier = INLINE_THRESHOLD_MULTIPLIER;
        }
        costs.has_branch_divergence = true;
        costs.allows_lookup_tables = false;
        costs
    }

    fn is_inline_compatible(&self, caller: &Subtarget, callee: &Subtarget) -> bool {
        self.processors(&caller.triple).is_some_and(|table| table.is_feature_superset(caller, callee, is_extension))
    }

    fn lowering(&self, subtarget: &Subtarget) -> Box<dyn TargetLowering> {
        match subtarget.triple.arch {
            Arch::R600 => Box::new(r600::Lowering),
            _ => Box::new(lowering::Lowering::new(subtarget)),
        }
    }

    fn passes(&self) -> &[PassInfo] {
        &[late::INFO]
    }

    fn default_pipeline(&self) -> &[&str] {
        &["call-combine", "load-pre", "atomic-expand", late::NAME]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inlining_requires_the_features_and_modes_of_the_callee() {
        for (triple, caller, callee, expected) in [
            ("amdgcn-amd-amdhsa", "+dot1-insts,+wavefrontsize64", "+wavefrontsize64", true),
            ("amdgcn-amd-amdhsa", "", "+dot1-insts", false),
            ("amdgcn-amd-amdhsa", "+wavefrontsize32", "", false),
            ("amdgcn-amd-amdhsa", "+wavefrontsize32", "+wavefrontsize64", false),
            ("amdgcn-amd-amdhsa", "+gfx10-insts", "", false),
            ("amdgcn-amd-amdhsa", "+xnack", "-xnack", false),
            ("r600", "+fmaf,+fp64", "+fp64,+fmaf", true),
            ("r600", "+fp64", "", false),
        ] {
            let [caller, callee] = [caller, callee]
                .map(|features| Subtarget { features: features.into(), ..Subtarget::new(Triple::new(triple)) });
            assert_eq!(backend().target.is_inline_compatible(&caller, &callee), expected, "{caller:?}, {callee:?}");
        }
    }

    #[test]
    fn costs_are_those_of_a_gpu() {
        let get_costs = |triple| backend().target.get_costs(&Subtarget::new(Triple::new(triple)));
        for (triple, expected_multiplier) in [("amdgcn-amd-amdhsa", 11), ("r600", 1)] {
            let costs = get_costs(triple);
            assert_eq!(costs.inline_threshold_multiplier, expected_multiplier, "{triple}");
            assert!(costs.has_branch_divergence && !costs.allows_lookup_tables, "{triple}: {costs:?}");
        }
    }
}
