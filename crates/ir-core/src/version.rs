//! The supported LLVM versions.

use std::fmt;
use std::str::FromStr;

/// A major release of LLVM. Later releases compare greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LlvmVersion {
    /// LLVM 22, which is written unless another release is requested. Older input is upgraded to it.
    #[default]
    V22 = 22,
    /// LLVM 23.
    V23 = 23,
}

impl LlvmVersion {
    /// Every release that can be written, oldest first.
    pub const ALL: &[LlvmVersion] = &[LlvmVersion::V22, LlvmVersion::V23];
    /// The newest supported release.
    pub const LATEST: LlvmVersion = LlvmVersion::V23;

    /// Returns the major version number.
    pub const fn number(self) -> u32 {
        self as u32
    }
}

impl fmt::Display for LlvmVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}

/// Parses a major version number, such as `23`. The error lists the supported releases.
impl FromStr for LlvmVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<LlvmVersion, String> {
        LlvmVersion::ALL.iter().copied().find(|version| text.parse() == Ok(version.number())).ok_or_else(|| {
            let choices: Vec<String> = LlvmVersion::ALL.iter().map(LlvmVersion::to_string).collect();
            format!("cannot write IR for LLVM '{text}' (choices: {})", choices.join(", "))
        })
    }
}
