//! The settings of a run.

use std::collections::BTreeMap;

use ir_core::{Arch, LlvmVersion, OptLevel, Triple};

use crate::{Backend, Error, Location};

/// The passes to run and their target: one `[profile.NAME]` of `targets.toml`, or its equivalent built in code.
///
/// ```
/// let mut profile = preisel::Profile::default();
/// profile.triple = Some("thumbv7em-none-eabi".into());
/// profile.cpu = Some("cortex-m4".into());
/// profile.codegen_opt_level = 2;
/// profile.passes = vec!["atomic-expand".into()];
/// let pipeline = preisel::Pipeline::from_profile(&profile)?;
/// # Ok::<(), preisel::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// Replaces the module's triple, which must be absent or have the same ABI.
    pub triple: Option<String>,
    /// The CPU of functions without a `"target-cpu"`.
    pub cpu: Option<String>,
    /// `+feature` and `-feature` entries, applied in order after each function's `"target-features"`.
    pub features: Vec<String>,
    /// The optimisation level, from 0 to 3, at which the output will be compiled. Output for 0 is valid at every level.
    pub codegen_opt_level: u8,
    /// The release of LLVM that will read the output.
    pub llvm_version: LlvmVersion,
    /// The level at which the optimiser runs before `passes`; `None` for no optimiser.
    pub opt_level: Option<OptLevel>,
    /// The passes; each entry as for `-passes`.
    pub passes: Vec<String>,
    /// The options of passes, by name, with their values as on the command line.
    pub options: BTreeMap<String, String>,
    /// A backend that is used regardless of the triple, such as one that `backend = "generic"` describes.
    pub backend: Option<Backend>,
    /// The name of a registered backend, which is used if `backend` is `None`.
    pub(crate) backend_name: Option<String>,
    /// Whether `triple` comes from [`Profile::retarget`], which keeps the module's data layout unchecked.
    pub(crate) is_retargeted: bool,
    /// Each value that was read from a file, with its source location.
    pub(crate) origins: Vec<(String, Location)>,
}

impl Profile {
    /// Replaces the triple. If that changes the architecture, the CPU, the features and the backend no longer apply.
    pub fn retarget(&mut self, triple: &str) {
        if self.triple.as_ref().is_some_and(|old| !is_same_architecture(old, triple)) {
            (self.cpu, self.features, self.backend, self.backend_name) = Default::default();
        }
        self.is_retargeted = true;
        self.triple = Some(triple.to_owned());
    }

    /// Creates an error with `message`, at the source location of `value` if that was read from a file.
    pub(crate) fn create_error(&self, value: &str, message: String) -> Error {
        match self.origins.iter().find(|origin| origin.0 == value) {
            Some((_, location)) => Error::new(message).with_location(location.clone()),
            None => Error::new(message),
        }
    }
}

/// Whether the triples `left` and `right` have the same architecture. ARM and Thumb are equal, as compiler flags select
/// between them.
pub(crate) fn is_same_architecture(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(|triple| Triple::new(&Triple::normalize(triple)));
    match left.arch {
        Arch::Unknown => left.arch_name() == right.arch_name(),
        arch if arch.is_arm_or_thumb() => {
            right.arch.is_arm_or_thumb() && arch.is_big_endian() == right.arch.is_big_endian()
        }
        arch => arch == right.arch,
    }
}
