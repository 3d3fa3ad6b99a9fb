//! The backends that are compiled in, and those that users add.

use ir_core::{Arch, Processors, Triple};
use ir_transform_utils::Backend;

/// The Cargo feature of each backend, whether it is enabled, and the architectures that the backend accepts.
const FEATURES: &[(&str, bool, Accepts)] = &[
    ("amdgpu", cfg!(feature = "amdgpu"), Arch::is_amdgpu),
    ("arm", cfg!(feature = "arm"), |arch| arch.is_arm_or_thumb() || arch.is_aarch64()),
    ("ppc", cfg!(feature = "ppc"), Arch::is_ppc),
    ("x86", cfg!(feature = "x86"), Arch::is_x86),
    ("xcore", cfg!(feature = "xcore"), |arch| arch == Arch::XCore),
];

type Accepts = fn(Arch) -> bool;

fn create_builtin_backends() -> Vec<Backend> {
    vec![
        #[cfg(feature = "amdgpu")]
        target_amdgpu::backend(),
        #[cfg(feature = "arm")]
        target_arm::backend(),
        #[cfg(feature = "ppc")]
        target_ppc::backend(),
        #[cfg(feature = "x86")]
        target_x86::backend(),
        #[cfg(feature = "xcore")]
        target_xcore::backend(),
    ]
}

/// The backends, and with them the passes, that a [`Pipeline`](crate::Pipeline) can use.
#[derive(Clone, Debug)]
pub struct Registry {
    pub(crate) backends: Vec<Backend>,
}

/// The backends whose Cargo features are enabled.
impl Default for Registry {
    fn default() -> Registry {
        Registry { backends: create_builtin_backends() }
    }
}

impl Registry {
    /// Adds `backend`. For the triples that it accepts, it overrides the earlier ones.
    pub fn add(&mut self, backend: Backend) {
        self.backends.push(backend);
    }

    /// Returns the names of the backends.
    pub fn backend_names(&self) -> impl Iterator<Item = &str> {
        self.backends.iter().map(|backend| backend.target.name())
    }

    /// Returns the CPUs and features of `triple`, if it has a backend that lists them.
    pub fn processors(&self, triple: &str) -> Option<&Processors> {
        let triple = Triple::new(&Triple::normalize(triple));
        self.backend(&triple)?.target.processors(&triple)
    }

    /// Returns the Cargo feature whose backend accepts `triple`, even if it is disabled.
    pub fn feature_for(triple: &str) -> Option<&'static str> {
        let arch = Triple::new(&Triple::normalize(triple)).arch;
        FEATURES.iter().find(|(_, _, accepts)| accepts(arch)).map(|feature| feature.0)
    }

    /// Returns an error message for the pass or option `name`, if it starts with the name of a disabled backend.
    pub fn describe_disabled_backend(name: &str) -> Option<String> {
        let prefix = name.split('-').next()?;
        let (feature, ..) = FEATURES.iter().find(|&&(feature, is_enabled, _)| !is_enabled && feature == prefix)?;
        Some(format!("'{name}' needs the {feature} backend, {}", format_disabled_feature(feature)))
    }

    /// Finds the backend `name` for `triple`; `None` if its Cargo feature is disabled. The error lists the choices.
    pub(crate) fn find_named_backend(&self, name: &str, triple: &str) -> Result<Option<&Backend>, String> {
        let (parsed, feature) = (Triple::new(&Triple::normalize(triple)), Registry::feature_for(triple));
        let candidates = self.backends.iter().filter(|backend| backend.target.accepts(&parsed));
        let found = candidates.clone().rfind(|backend| backend.target.name() == name);
        if found.is_some() || feature == Some(name) {
            return Ok(found);
        }
        let names = candidates.map(|backend| backend.target.name()).filter(|&name| Some(name) != feature);
        let choices: Vec<&str> = feature.into_iter().chain(names).chain(["generic"]).collect();
        Err(format!("'{name}' is not a backend for '{triple}' (choices: {})", choices.join(", ")))
    }

    pub(crate) fn backend(&self, triple: &Triple) -> Option<&Backend> {
        self.backends.iter().rfind(|backend| backend.target.accepts(triple))
    }
}

/// Formats the error for a `pass` that requires a backend for `triple`.
pub(crate) fn format_missing_backend_error(pass: &str, triple: &str) -> String {
    match Registry::feature_for(triple) {
        _ if triple.is_empty() => {
            format!("{pass} needs a target, and the module has no triple; specify -mtriple or -profile")
        }
        Some(feature) => format!("{pass} needs a backend for '{triple}', {}", format_disabled_feature(feature)),
        None => format!(
            "{pass} needs a target, and there is not a backend for '{triple}'; \
             describe its atomics in targets.toml, in a profile with backend = \"generic\""
        ),
    }
}

pub(crate) fn format_disabled_feature(feature: &str) -> String {
    format!("which is not compiled in; build with the Cargo feature '{feature}'")
}
