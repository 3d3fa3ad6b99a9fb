//! How a function treats subnormal numbers: `denormal_fpenv`, and the string attributes that it replaces.

use crate::{AttrKind, AttrSet, LlvmVersion, Module};

keyword_enum! {
    /// The handling of a subnormal number. The keywords are those of `denormal_fpenv`.
    pub enum DenormalKind {
        Ieee = "ieee", PreserveSign = "preservesign", PositiveZero = "positivezero", Dynamic = "dynamic",
    }
}

impl DenormalKind {
    /// Returns the spelling in the value of `"denormal-fp-math"`.
    #[doc(hidden)]
    pub const fn string_keyword(self) -> &'static str {
        ["ieee", "preserve-sign", "positive-zero", "dynamic"][self as usize]
    }
}

/// The treatment of subnormal results and operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DenormalMode {
    /// The handling of results.
    pub output: DenormalKind,
    /// The handling of operands.
    pub input: DenormalKind,
}

impl DenormalMode {
    /// Nothing is flushed to zero.
    pub const IEEE: DenormalMode = DenormalMode::uniform(DenormalKind::Ieee);

    /// Returns the mode that uses `kind` for both results and operands.
    pub const fn uniform(kind: DenormalKind) -> DenormalMode {
        DenormalMode { output: kind, input: kind }
    }

    /// Parses the `value` of `"denormal-fp-math"`: `OUTPUT[,INPUT]`.
    pub fn parse_string(value: &[u8]) -> Option<DenormalMode> {
        let parse_kind = |word: &[u8], default: DenormalKind| match word {
            [] => Some(default),
            _ => DenormalKind::ALL.iter().copied().find(|kind| kind.string_keyword().as_bytes() == word),
        };
        let mut words = value.splitn(2, |&byte| byte == b',');
        let output = parse_kind(words.next()?, DenormalKind::Ieee)?;
        Some(DenormalMode { output, input: parse_kind(words.next().unwrap_or_default(), output)? })
    }
}

/// The payload of `denormal_fpenv`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DenormalFpEnv {
    /// The mode of every type but `float`.
    pub default: DenormalMode,
    /// The mode of `float`.
    pub float: DenormalMode,
}

impl DenormalFpEnv {
    /// The environment of a function without an attribute.
    pub const IEEE: DenormalFpEnv = DenormalFpEnv::from_bits(0);
    /// The string attributes of LLVM 22 for [`DenormalFpEnv::default`] and [`DenormalFpEnv::float`].
    #[doc(hidden)]
    pub const STRING_KEYS: [&str; 2] = ["denormal-fp-math", "denormal-fp-math-f32"];

    /// Decodes `bits`, the integer payload of the attribute.
    pub const fn from_bits(bits: u64) -> DenormalFpEnv {
        const fn decode_mode(bits: usize) -> DenormalMode {
            DenormalMode { output: DenormalKind::ALL[bits & 3], input: DenormalKind::ALL[bits >> 2 & 3] }
        }
        DenormalFpEnv { default: decode_mode(bits as usize), float: decode_mode(bits as usize >> 4) }
    }

    /// Encodes `self` as the integer payload of the attribute.
    pub const fn bits(self) -> u64 {
        let DenormalFpEnv { default, float } = self;
        default.output as u64 | (default.input as u64) << 2 | (float.output as u64) << 4 | (float.input as u64) << 6
    }
}

impl Module {
    /// Returns the environment of a function with the attributes `set`, from the attribute that LLVM `version` reads.
    /// Returns `None` if a string attribute has an invalid value.
    pub fn get_denormal_env(&self, set: AttrSet, version: LlvmVersion) -> Option<DenormalFpEnv> {
        if version >= LlvmVersion::V23 {
            return Some(DenormalFpEnv::from_bits(self.attributes(set).int(AttrKind::DenormalFpEnv).unwrap_or(0)));
        }
        let [default, float] = DenormalFpEnv::STRING_KEYS.map(|key| self.string_attribute(set, key));
        let default = default.map_or(Some(DenormalMode::IEEE), DenormalMode::parse_string)?;
        Some(DenormalFpEnv { default, float: float.map_or(Some(default), DenormalMode::parse_string)? })
    }
}
