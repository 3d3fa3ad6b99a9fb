//! The options of passes, which users set with flags or in `targets.toml`.

use std::collections::BTreeMap;

/// An option of a pass: a flag of the `preisel` binary, and a key under `options` in `targets.toml`.
#[derive(Clone, Copy, Debug)]
pub struct PassOption {
    /// The name, without a dash.
    pub name: &'static str,
    /// A short description for `-print-passes`.
    pub summary: &'static str,
    /// The type and range of its values.
    pub kind: OptionKind,
}

/// The type and range of a [`PassOption`].
#[derive(Clone, Copy, Debug)]
pub enum OptionKind {
    /// A boolean.
    Switch {
        /// The default value.
        default: bool,
    },
    /// An unsigned integer.
    Number {
        /// The default value.
        default: u32,
        /// The minimum value.
        min: u32,
        /// The maximum value.
        max: u32,
    },
}

/// The values of the options that are set explicitly.
#[derive(Clone, Debug, Default)]
pub struct PassOptions(BTreeMap<&'static str, u32>);

impl PassOptions {
    /// Parses `text` as the value of `option` and stores it. The error describes the valid values.
    pub fn set(&mut self, option: &PassOption, text: &str) -> Result<(), String> {
        let value = match (option.kind, text) {
            (OptionKind::Switch { .. }, "true" | "1") => Ok(1),
            (OptionKind::Switch { .. }, "false" | "0") => Ok(0),
            (OptionKind::Switch { .. }, _) => Err("true or false".to_owned()),
            (OptionKind::Number { min, max, .. }, _) => {
                let value = text.parse().ok().filter(|value| (min..=max).contains(value));
                value.ok_or_else(|| format!("a number from {min} to {max}"))
            }
        };
        let value = value.map_err(|valid| format!("invalid value '{text}' for {}: expected {valid}", option.name))?;
        self.0.insert(option.name, value);
        Ok(())
    }

    /// Returns the value of the numeric `option`, or its default.
    pub fn number(&self, option: &PassOption) -> u32 {
        self.get_explicit(option).unwrap_or(match option.kind {
            OptionKind::Switch { default } => default.into(),
            OptionKind::Number { default, .. } => default,
        })
    }

    /// Returns the value of `option` if it was set.
    pub fn get_explicit(&self, option: &PassOption) -> Option<u32> {
        self.0.get(option.name).copied()
    }

    /// Returns the value of the boolean `option`, or its default.
    pub fn switch(&self, option: &PassOption) -> bool {
        self.number(option) != 0
    }
}
