//! The numeric suffixes of intrinsics that are overloaded on unnamed structs.
//!
//! Such declarations share one base name. Probing the suffixes from 0 for each would take quadratic time, so the
//! results of the probes are cached.

use std::collections::BTreeSet;
use std::sync::Mutex;

use hashbrown::HashMap;

use crate::intern::lock;
use crate::{Module, Type};

/// The probed suffixes of each base name.
#[derive(Default)]
pub(crate) struct SuffixCache(Mutex<HashMap<Box<[u8]>, Suffixes>>);

/// A clone starts empty.
impl Clone for SuffixCache {
    fn clone(&self) -> SuffixCache {
        SuffixCache::default()
    }
}

#[derive(Default)]
struct Suffixes {
    /// Every suffix below this one is in use, unless it is in `released`.
    probed_count: u64,
    released: BTreeSet<u64>,
    /// The suffixes at which each type was found. An entry may be stale.
    by_type: HashMap<Type, BTreeSet<u64>>,
}

impl SuffixCache {
    /// Finds the lowest `N` for which the global `base.N` is absent from `module` or has the type `ty`.
    pub(crate) fn find_suffix(&self, module: &Module, base: &[u8], ty: Option<Type>) -> u64 {
        let find_type = |suffix: u64| {
            let id = module.find_global([base, format!(".{suffix}").as_bytes()].concat())?;
            Some(module.global(id).value_type)
        };
        let mut cache = lock(&self.0);
        let suffixes: &mut Suffixes = cache.entry(base.into()).or_default();
        loop {
            let next: u64 = suffixes.released.first().copied().unwrap_or(suffixes.probed_count);
            if let Some(candidates) = ty.and_then(|ty| suffixes.by_type.get_mut(&ty)) {
                while let Some(&candidate) = candidates.first().filter(|&&candidate| candidate < next) {
                    if find_type(candidate) == ty {
                        return candidate;
                    }
                    candidates.pop_first();
                }
            }
            let Some(found) = find_type(next) else { return next };
            suffixes.by_type.entry(found).or_default().insert(next);
            if suffixes.released.pop_first().is_none() {
                suffixes.probed_count += 1;
            }
        }
    }

    /// Records that no global is called `name` any more.
    pub(crate) fn release_name(&self, name: &[u8]) {
        if let Some(dot) = name.iter().rposition(|&byte| byte == b'.')
            && let Some(suffix) = str::from_utf8(&name[dot + 1..]).ok().and_then(|digits| digits.parse().ok())
            && let Some(suffixes) = lock(&self.0).get_mut(&name[..dot])
            && suffix < suffixes.probed_count
        {
            suffixes.released.insert(suffix);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Module, Type};

    #[test]
    fn the_lowest_free_or_matching_suffix_is_found_after_edits() {
        let mut module = Module::new("");
        let find_suffix = |module: &Module, bits| {
            module.intrinsic_suffixes.find_suffix(module, b"f", Some(module.function_type(Type::int(bits), &[])))
        };
        let ids = [0, 1, 2].map(|suffix| module.add_function(format!("f.{suffix}"), Type::int(suffix + 1), &[]));
        assert_eq!([9, 3, 1].map(|bits| find_suffix(&module, bits)), [3, 2, 0]);
        module.remove_global(ids[1]);
        assert_eq!([9, 3, 2, 1].map(|bits| find_suffix(&module, bits)), [1, 1, 1, 0]);
        module.rename_global(ids[2], "f.1");
        assert_eq!([9, 3, 2].map(|bits| find_suffix(&module, bits)), [2, 1, 2]);
    }
}
