//! Optimisation levels.

use std::fmt;
use std::str::FromStr;

/// How much the optimiser does, as for `-O` of `opt`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(alias = "OptimizationLevel")]
pub enum OptLevel {
    /// Only `alwaysinline` functions are inlined.
    O0,
    /// The cheap half of `O2`.
    O1,
    /// All passes.
    #[default]
    O2,
    /// `O2` with a higher inlining threshold.
    O3,
    /// `O2` with a low inlining threshold.
    Os,
    /// `O2` with almost no inlining that adds code.
    Oz,
}

impl OptLevel {
    /// All levels.
    pub const ALL: [OptLevel; 6] = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3, OptLevel::Os, OptLevel::Oz];

    /// Whether it is `Os` or `Oz`.
    pub fn is_for_size(self) -> bool {
        matches!(self, OptLevel::Os | OptLevel::Oz)
    }
}

/// `O2`, for example.
impl fmt::Display for OptLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Parses `2` or `O2`, for example.
impl FromStr for OptLevel {
    type Err = String;

    fn from_str(text: &str) -> Result<OptLevel, String> {
        let suffix: &str = text.strip_prefix('O').unwrap_or(text);
        let level: Option<OptLevel> = OptLevel::ALL.into_iter().find(|level| level.to_string()[1..] == *suffix);
        level
            .ok_or_else(|| format!("invalid optimisation level '{}': expected 0, 1, 2, 3, s or z", text.escape_debug()))
    }
}
