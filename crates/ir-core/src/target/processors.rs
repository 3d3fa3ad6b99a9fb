//! CPUs and features. A backend tracks only the features that affect its decisions, as the bits of a `u64`.

use std::collections::BTreeSet;

use super::format_unknown_name_error;
use crate::{AttrSlot, Editor, GlobalId, Module, Triple};

/// The triple, CPU and features that code is compiled for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subtarget {
    /// The triple.
    pub triple: Triple,
    /// The CPU; empty for the triple's default.
    pub cpu: String,
    /// A comma-separated list of `+feature` and `-feature`, applied from left to right.
    pub features: String,
    /// The optimisation level of the code generator, from 0 to 3.
    pub level: u8,
}

impl Subtarget {
    /// Creates a subtarget with the default CPU of `triple`, at level 0.
    pub fn new(triple: Triple) -> Subtarget {
        Subtarget { triple, cpu: String::new(), features: String::new(), level: 0 }
    }

    /// Returns the subtarget of `function`. Its `"target-cpu"` overrides `cpu`, and its `"target-features"` are applied
    /// before `features`.
    pub fn of_function(&self, function: &Editor<'_>) -> Subtarget {
        self.of_global(function.module, function.id())
    }

    /// Like [`Subtarget::of_function`], for a `function` of `module` that is not being edited.
    pub fn of_global(&self, module: &Module, function: GlobalId) -> Subtarget {
        let set = module.attr_set_at(module.global(function).attributes, AttrSlot::Function);
        let attribute = |key| module.string_attribute(set, key).map(String::from_utf8_lossy);
        Subtarget {
            triple: self.triple.clone(),
            cpu: attribute("target-cpu").map_or_else(|| self.cpu.clone(), String::from),
            features: [&attribute("target-features").unwrap_or_default(), ",", &self.features].concat(),
            level: self.level,
        }
    }

    /// Returns `compute` of the subtarget of `function`, cached in `module`. Unlike
    /// [`Subtarget::of_global`], it reads the attributes once for all the functions that share them.
    pub fn derive_cached<V: Clone + Send + Sync + 'static>(
        &self,
        module: &Module,
        function: GlobalId,
        compute: impl FnOnce(&Subtarget) -> V,
    ) -> V {
        let attributes = module.attr_set_at(module.global(function).attributes, AttrSlot::Function);
        module.memoize((self.clone(), attributes), || {
            let subtarget = self.of_global(module, function);
            module.memoize(subtarget.clone(), || compute(&subtarget))
        })
    }
}

/// The CPUs and features of an architecture, grouped by their effect. The names in a group are separated by spaces.
#[derive(Clone, Copy, Debug)]
pub struct Processors {
    /// The feature bits and the names of each group of CPUs.
    pub cpus: &'static [(u64, &'static str)],
    /// The bits that `+feature` sets, the bits that `-feature` clears, and the names.
    pub features: &'static [(u64, u64, &'static str)],
}

/// Returns each name in the list `features`, and whether it is enabled. A name without a sign is enabled.
fn parse_features(features: &str) -> impl DoubleEndedIterator<Item = (&str, bool)> {
    let entries = features.split(',').filter(|entry| !entry.is_empty());
    entries.map(|entry| (entry.strip_prefix(['+', '-']).unwrap_or(entry), !entry.starts_with('-')))
}

/// A feature list without its irrelevant order. Only a later `-feature` can cancel a `+feature` or what it implies.
#[derive(Default)]
struct NormalizedFeatures<'a> {
    /// Each enabled name, with the number of `disabled` names that follow it.
    enabled: BTreeSet<(&'a str, usize)>,
    /// The disabled names, from last to first.
    disabled: Vec<&'a str>,
}

impl NormalizedFeatures<'_> {
    fn new(features: &str) -> NormalizedFeatures<'_> {
        let mut normalized = NormalizedFeatures::default();
        for (name, is_enabled) in parse_features(features).rev() {
            if is_enabled {
                normalized.enabled.insert((name, normalized.disabled.len()));
            } else {
                normalized.disabled.push(name);
            }
        }
        normalized
    }
}

fn contains_name(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

impl Processors {
    /// Returns the names of all CPUs.
    pub fn cpu_names(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.cpus.iter().flat_map(|(_, names)| names.split_ascii_whitespace())
    }

    /// Returns the names of all features.
    pub fn feature_names(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.features.iter().flat_map(|(_, _, names)| names.split_ascii_whitespace())
    }

    /// Returns the feature bits of the CPU `name`, if it is known.
    pub fn cpu(&self, name: &str) -> Option<u64> {
        self.cpus.iter().find(|(_, names)| contains_name(names, name)).map(|&(bits, _)| bits)
    }

    /// Applies the list `features` to `bits`. Unknown features are ignored.
    pub fn apply(&self, bits: u64, features: &str) -> u64 {
        parse_features(features).fold(bits, |bits, (name, is_enabled)| {
            let mut groups =
                self.features.iter().map(|&(sets, clears, names)| (if is_enabled { sets } else { clears }, names));
            match groups.find(|&(effect, names)| effect != 0 && contains_name(names, name)) {
                Some((effect, _)) if is_enabled => bits | effect,
                Some((effect, _)) => bits & !effect,
                None => bits,
            }
        })
    }

    /// Returns the feature bits of `subtarget`, using `default_cpu` if it has no CPU.
    pub fn resolve(&self, subtarget: &Subtarget, default_cpu: &str) -> u64 {
        let cpu = if subtarget.cpu.is_empty() { default_cpu } else { &subtarget.cpu };
        self.apply(self.cpu(cpu).unwrap_or(0), &subtarget.features)
    }

    /// Returns whether `caller` provably has every feature of `callee`, and differs from it only in features for which
    /// `is_extension` holds. `is_extension` must reject each feature that selects or implies a mode or an ABI.
    ///
    /// The tables record few implications between features, so the test relies on none: the CPUs and the disabled
    /// features must be equal, and `caller` must list each feature that `callee` enables.
    pub fn is_feature_superset(
        &self,
        caller: &Subtarget,
        callee: &Subtarget,
        is_extension: impl Fn(&str) -> bool,
    ) -> bool {
        let [superset, subset] = [caller, callee].map(|subtarget| NormalizedFeatures::new(&subtarget.features));
        // An extension after a `-feature` could enable that feature again by implication.
        let is_allowed = |&(name, disabled_count): &(&str, usize)| {
            disabled_count == superset.disabled.len() && is_extension(name) && self.has_feature(name)
        };
        caller.triple == callee.triple
            && caller.cpu == callee.cpu
            && superset.disabled == subset.disabled
            && superset.enabled.is_superset(&subset.enabled)
            && superset.enabled.difference(&subset.enabled).all(is_allowed)
    }

    fn has_feature(&self, name: &str) -> bool {
        self.features.iter().any(|(_, _, names)| contains_name(names, name))
    }

    /// Rejects an unknown CPU `name`, and suggests similar names. An empty `name` selects the default CPU.
    pub fn check_cpu(&self, name: &str) -> Result<(), String> {
        let is_known = name.is_empty() || self.cpu(name).is_some();
        if is_known { Ok(()) } else { Err(format_unknown_name_error("CPU", name, self.cpu_names())) }
    }

    /// Rejects the list `features` if it has an unknown feature, and suggests similar names.
    pub fn check_features(&self, features: &str) -> Result<(), String> {
        match parse_features(features).find(|(name, _)| !self.has_feature(name)) {
            Some((name, _)) => Err(format_unknown_name_error("feature", name, self.feature_names())),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `wide` and `wider` imply `narrow`, and `wider` implies `wide`.
    const TABLE: Processors = Processors {
        cpus: &[(0, "old"), (3, "new newer")],
        features: &[(0, 0, "other"), (1, 3, "narrow"), (3, 2, "wide"), (3, 0, "wider")],
    };

    #[test]
    fn features_apply_from_left_to_right_with_their_implications() {
        assert_eq!(TABLE.apply(0, "+wider"), 3);
        assert_eq!(TABLE.apply(0, "+wider,-wider"), 3);
        assert_eq!(TABLE.apply(3, "-narrow"), 0);
        assert_eq!(TABLE.apply(3, ",-narrow,wide,-wide,+other,+strange"), 1);
    }

    #[test]
    fn feature_superset_relies_on_no_implication() {
        let create_subtarget = |cpu: &str, features: &str| Subtarget {
            cpu: cpu.into(),
            features: features.into(),
            ..Subtarget::new(Triple::new("x86_64"))
        };
        for (caller, callee, expected) in [
            ("+wide,+narrow,", "narrow,+wide", true),
            ("+narrow,+wide", "+narrow", true),
            ("+wide,-wider", "-wider", true),
            ("+unknown,+wide", "+unknown", true),
            ("+narrow", "+narrow,+wide", false),
            ("+wider", "+wide", false),
            ("", "-wide", false),
            ("-wide", "", false),
            ("+wide,-narrow", "-narrow,+wide", false),
            ("-narrow,+wide", "-narrow", false),
            ("+other", "", false),
            ("+unknown", "", false),
        ] {
            let [superset, subset] = [caller, callee].map(|features| create_subtarget("old", features));
            let actual = TABLE.is_feature_superset(&superset, &subset, |name| name != "other");
            assert_eq!(actual, expected, "caller '{caller}', callee '{callee}'");
        }
        assert!(!TABLE.is_feature_superset(&create_subtarget("new", ""), &create_subtarget("newer", ""), |_| true));
    }

    #[test]
    fn unknown_names_get_suggestions() {
        assert_eq!(TABLE.check_cpu("newer"), Ok(()));
        assert_eq!(TABLE.check_cpu("nwe").unwrap_err(), "unknown CPU 'nwe'; did you mean 'new'?");
        assert_eq!(TABLE.check_features("+wide,-zzz").unwrap_err(), "unknown feature 'zzz'");
    }
}
