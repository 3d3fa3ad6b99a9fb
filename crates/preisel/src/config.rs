//! Parses `targets.toml`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::str::FromStr;

use ir_core::{LlvmVersion, RmwOp, Triple};
use serde::Deserialize;
use toml::{Spanned, Value};
use transforms_generic::{GenericAtomics, GenericTarget};

use crate::error::detect_foreign_format;
use crate::passes::unknown_choice;
use crate::{Backend, Error, Location, Profile};

/// The profiles of one `targets.toml`. The names of passes, options, CPUs, features and backends in a profile are
/// checked when it is used, so one file serves builds with different backends.
///
/// ```
/// let text = "[profile.firmware]\ntriple = 'thumbv7em-none-eabi'\ncpu = 'cortex-m4'";
/// let profiles = preisel::Profiles::parse("targets.toml", text)?;
/// let pipeline = preisel::Pipeline::from_profile(profiles.get("firmware")?)?;
/// # Ok::<(), preisel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profiles {
    file: String,
    profiles: BTreeMap<String, Profile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConfigFile {
    #[serde(default)]
    profile: BTreeMap<String, ProfileTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a profile: a table with at least a triple")]
struct ProfileTable {
    triple: Spanned<String>,
    cpu: Option<Spanned<String>>,
    #[serde(default)]
    features: Vec<Spanned<String>>,
    codegen_opt_level: Option<Spanned<i64>>,
    llvm_version: Option<Spanned<Value>>,
    opt_level: Option<Spanned<Value>>,
    passes: Option<Vec<Spanned<String>>>,
    #[serde(default)]
    options: BTreeMap<Spanned<String>, Spanned<Value>>,
    backend: Option<Spanned<String>>,
    atomics: Option<Spanned<AtomicsTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table with at least max-bits")]
struct AtomicsTable {
    max_bits: u64,
    min_cas_bits: Option<u64>,
    #[serde(default)]
    native_rmw: Vec<Spanned<String>>,
    #[serde(default)]
    fences: bool,
}

struct ConfigParser<'a> {
    file: &'a str,
    bytes: &'a [u8],
}

impl Profiles {
    /// Parses `bytes`, the contents of a `targets.toml`. `file` is the file name for errors.
    pub fn parse(file: &str, bytes: impl AsRef<[u8]>) -> Result<Profiles, Error> {
        let parser = ConfigParser { file, bytes: bytes.as_ref() };
        if let Some(format) = detect_foreign_format(parser.bytes) {
            return Err(Error::new(format!("this is not TOML: it is {format}"))
                .with_location(Location::for_whole_file(file.as_bytes())));
        }
        let text = str::from_utf8(parser.bytes).map_err(|error| {
            parser.create_error(error.valid_up_to()..0, "this is not UTF-8; save the file as UTF-8")
        })?;
        let parsed: ConfigFile = toml::from_str(text)
            .map_err(|error| parser.create_error(error.span().unwrap_or_default(), error.message()))?;
        let profiles = parsed.profile.into_iter().map(|(name, table)| Ok((name, parser.parse_profile(table)?)));
        Ok(Profiles { file: file.to_owned(), profiles: profiles.collect::<Result<_, Error>>()? })
    }

    /// Returns the profile `name`. The error lists similar names and all profiles.
    pub fn get(&self, name: &str) -> Result<&Profile, Error> {
        self.profiles.get(name).ok_or_else(|| {
            let message = unknown_choice("profile", name, self.iter().map(|(name, _)| name));
            Error::new(message).with_location(Location::for_whole_file(self.file.as_bytes()))
        })
    }

    /// Returns the profiles with their names, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Profile)> {
        self.profiles.iter().map(|(name, profile)| (name.as_str(), profile))
    }
}

impl ConfigParser<'_> {
    fn locate(&self, span: Range<usize>) -> Location {
        Location::from_offset(self.file.as_bytes(), self.bytes, span.start)
    }

    fn create_error(&self, span: Range<usize>, message: impl Into<String>) -> Error {
        Error::new(message).with_location(self.locate(span))
    }

    /// Returns the generic backend that `table` describes, if it has one.
    fn parse_backend(&self, table: &ProfileTable) -> Result<Option<Backend>, Error> {
        let triple = table.triple.get_ref();
        match (table.backend.as_ref().map(|name| (name.get_ref().as_str(), name.span())), &table.atomics) {
            (Some(("generic", _)), Some(atomics)) => self.parse_generic_backend(triple, atomics).map(Some),
            (Some(("generic", span)), None) => {
                Err(self.create_error(span, "the generic backend requires a table 'atomics'"))
            }
            (_, Some(atomics)) => Err(self.create_error(atomics.span(), "'atomics' requires backend = \"generic\"")),
            (_, None) => Ok(None),
        }
    }

    fn parse_generic_backend(&self, triple: &str, table: &Spanned<AtomicsTable>) -> Result<Backend, Error> {
        let parse_operation = |name: &Spanned<String>| {
            RmwOp::from_keyword(name.get_ref().as_bytes()).ok_or_else(|| {
                let choices = RmwOp::ALL.iter().map(|op| op.keyword());
                self.create_error(name.span(), unknown_choice("operation", name.get_ref(), choices))
            })
        };
        let AtomicsTable { max_bits, min_cas_bits, ref native_rmw, fences } = *table.get_ref();
        let native_rmw = native_rmw.iter().map(parse_operation).collect::<Result<_, _>>()?;
        let atomics = GenericAtomics { max_bits, min_cas_bits: min_cas_bits.unwrap_or(8), native_rmw, fences };
        let arch = Triple::new(&Triple::normalize(triple)).arch;
        GenericTarget::new(arch, atomics).map(Backend::new).map_err(|message| self.create_error(table.span(), message))
    }

    /// Parses the `value` of `key`, with or without quotes.
    fn parse_scalar<T: FromStr<Err = String>>(&self, key: &str, value: &Spanned<Value>) -> Result<T, Error> {
        let parsed: Result<T, String> = match value.get_ref() {
            Value::Integer(number) => number.to_string().parse(),
            Value::String(text) => text.parse(),
            other => Err(format!("{key} must be an integer or a string, found a {}", other.type_str())),
        };
        parsed.map_err(|message| self.create_error(value.span(), message))
    }

    fn parse_profile(&self, table: ProfileTable) -> Result<Profile, Error> {
        if table.triple.get_ref().is_empty() {
            return Err(self.create_error(table.triple.span(), "the triple is empty"));
        }
        let backend = self.parse_backend(&table)?;
        let codegen_opt_level = match table.codegen_opt_level.map(|level| (*level.get_ref(), level.span())) {
            Some((level @ 0..=3, _)) => level as u8,
            Some((level, span)) => {
                return Err(self.create_error(span, format!("codegen-opt-level must be 0, 1, 2 or 3, found {level}")));
            }
            None => 0,
        };
        let llvm_version =
            table.llvm_version.map_or(Ok(LlvmVersion::default()), |value| self.parse_scalar("llvm-version", &value))?;
        let opt_level = table.opt_level.map(|value| self.parse_scalar("opt-level", &value)).transpose()?;
        let (mut options, mut origins) = (BTreeMap::new(), Vec::new());
        for (name, value) in table.options {
            let text = match value.get_ref() {
                Value::Integer(number) => number.to_string(),
                Value::Boolean(state) => state.to_string(),
                Value::String(text) => text.clone(),
                other => {
                    let message = format!(
                        "the option '{name}' must be an integer or a boolean, found a value of type {}",
                        other.type_str()
                    );
                    return Err(self.create_error(value.span(), message));
                }
            };
            origins.push((name.get_ref().clone(), self.locate(name.span())));
            origins.push((format!("{name}={text}"), self.locate(value.span())));
            options.insert(name.into_inner(), text);
        }
        let mut record_origin = |value: Spanned<String>| {
            origins.push((value.get_ref().clone(), self.locate(value.span())));
            value.into_inner()
        };
        Ok(Profile {
            triple: Some(record_origin(table.triple)),
            cpu: table.cpu.map(&mut record_origin),
            features: table.features.into_iter().map(&mut record_origin).collect(),
            passes: table
                .passes
                .map_or_else(|| vec!["default".into()], |all| all.into_iter().map(&mut record_origin).collect()),
            backend_name: table.backend.filter(|_| backend.is_none()).map(&mut record_origin),
            backend,
            is_retargeted: false,
            codegen_opt_level,
            llvm_version,
            opt_level,
            options,
            origins,
        })
    }
}
