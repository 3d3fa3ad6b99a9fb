//! The set of hooks of one target.

use std::fmt;
use std::sync::Arc;

use ir_analysis::{TargetCombine, TargetUniformity};
use ir_core::Target;

/// All hooks of one target. Passes reach a target only through these.
#[derive(Clone)]
#[non_exhaustive]
pub struct Backend {
    /// The triples, CPUs, atomic lowering, costs, inline compatibility and passes.
    pub target: Arc<dyn Target>,
    /// The folds of its intrinsics.
    pub folds: Option<Arc<dyn TargetCombine>>,
    /// The sources of divergence of a GPU.
    pub uniformity: Option<Arc<dyn TargetUniformity>>,
}

impl Backend {
    /// A backend with only the hooks of `target`.
    pub fn new(target: impl Target + 'static) -> Backend {
        Backend { target: Arc::new(target), folds: None, uniformity: None }
    }

    /// Adds the `folds` that `call-combine` tries on the target's intrinsics.
    pub fn with_folds(self, folds: impl TargetCombine + 'static) -> Backend {
        Backend { folds: Some(Arc::new(folds)), ..self }
    }

    /// Adds the `sources` of divergence for `print<uniformity>`.
    pub fn with_uniformity(self, sources: impl TargetUniformity + 'static) -> Backend {
        Backend { uniformity: Some(Arc::new(sources)), ..self }
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.target.name())
    }
}
