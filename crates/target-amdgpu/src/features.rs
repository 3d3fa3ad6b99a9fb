//! The features of a function's CPU, computed lazily.

use std::cell::OnceCell;

use ir_core::{GlobalId, Module, Subtarget};

use crate::processors::{GFX10_INSTS, PROCESSORS};

/// Returns the feature bits of `subtarget`. If it has no CPU, the subarchitecture of its triple selects one.
pub(crate) fn resolve_features(subtarget: &Subtarget) -> u64 {
    PROCESSORS.resolve(subtarget, subtarget.triple.get_implied_cpu().as_deref().unwrap_or("generic"))
}

pub(crate) struct Features<'a> {
    module: &'a Module,
    function: GlobalId,
    base: &'a Subtarget,
    resolved: OnceCell<ResolvedFeatures>,
}

#[derive(Clone, Copy)]
struct ResolvedFeatures {
    bits: u64,
    wave_size: u64,
}

impl ResolvedFeatures {
    fn new(subtarget: &Subtarget) -> ResolvedFeatures {
        let bits = resolve_features(subtarget);
        let is_enabled = |name: &str| {
            let last_entry = subtarget.features.rsplit(',').find(|entry| entry.get(1..) == Some(name));
            last_entry.is_some_and(|entry| entry.starts_with('+'))
        };
        let is_wave32 = !is_enabled("wavefrontsize64") && (is_enabled("wavefrontsize32") || bits & GFX10_INSTS != 0);
        ResolvedFeatures { bits, wave_size: if is_wave32 { 32 } else { 64 } }
    }
}

impl<'a> Features<'a> {
    pub(crate) fn new(module: &'a Module, function: GlobalId, base: &'a Subtarget) -> Features<'a> {
        Features { module, function, base, resolved: OnceCell::new() }
    }

    fn resolve(&self) -> &ResolvedFeatures {
        self.resolved.get_or_init(|| self.base.derive_cached(self.module, self.function, ResolvedFeatures::new))
    }

    pub(crate) fn has(&self, feature: u64) -> bool {
        self.resolve().bits & feature != 0
    }

    /// Returns the number of threads in a wave.
    pub(crate) fn wave_size(&self) -> u64 {
        self.resolve().wave_size
    }
}
