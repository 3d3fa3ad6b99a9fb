//! The reference releases of LLVM, and the names of their tools.

use std::ffi::OsStr;
use std::fmt;

/// A release of LLVM that preisel writes. In `cmd!` it expands to its number, which names its tools and selects the
/// output release: `opt-{release}`, `llc-{release}`, `-llvm-version={release}`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Release {
    #[value(name = "22")]
    V22,
    #[value(name = "23")]
    V23,
}

/// The release of Debian's packages. Only it has tools other than `opt` and `llc`, and the XCore backend.
pub const DEBIAN: Release = Release::V22;

/// The release that rustc emits. `.ci/install` builds its `opt` and `llc`.
pub const RUSTC: Release = Release::V23;

/// The release that preisel writes without `-llvm-version`.
pub const DEFAULT: Release = Release::V22;

impl Release {
    pub const ALL: [Release; 2] = [Release::V22, Release::V23];

    fn as_str(self) -> &'static str {
        match self {
            Release::V22 => "22",
            Release::V23 => "23",
        }
    }

    /// Returns the flag with which `opt` runs the code generation pass `pass` as `llc` does: on `optnone` functions
    /// too.
    pub fn get_lowering_flag(self, pass: &str) -> String {
        match self {
            Release::V22 => format!("-{pass}"),
            Release::V23 => get_function_passes_flag(pass),
        }
    }
}

/// Returns the flag with which `opt` of every release runs the comma-separated function passes `passes`.
pub fn get_function_passes_flag(passes: &str) -> String {
    format!("-passes=require<libcall-lowering-info>,function({passes})")
}

impl AsRef<OsStr> for Release {
    fn as_ref(&self) -> &OsStr {
        self.as_str().as_ref()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_str())
    }
}
