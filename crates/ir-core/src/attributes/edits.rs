//! Edits of attribute sets. Many functions and calls may share one large set, so the results are cached.

use smallvec::SmallVec;

use super::{AttrList, AttrSet, AttrSlot, Attribute};
use crate::Module;

/// Rebuilding a set of up to this many attributes is cheaper than locking the cache.
const MAX_UNCACHED_LEN: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Edit {
    Merge(AttrSet),
    Add(Attribute),
    Remove(Attribute),
}

impl Module {
    /// Returns the union of `first` and `second`. If both have the same kind or key, the attribute of `second` is kept.
    #[inline]
    pub fn merge_attr_sets(&self, first: AttrSet, second: AttrSet) -> AttrSet {
        if first == AttrSet::EMPTY { second } else { self.edit_attr_set(first, Edit::Merge(second)) }
    }

    /// Returns `list` with `attribute` added at `slot`, replacing one with the same kind or key.
    pub fn with_attribute(&self, list: AttrList, slot: AttrSlot, attribute: impl Into<Attribute>) -> AttrList {
        self.with_attr_set(list, slot, self.edit_attr_set(self.attr_set_at(list, slot), Edit::Add(attribute.into())))
    }

    /// Returns `list` without the attribute at `slot` that has the kind or key of `attribute`. The payload is ignored.
    pub fn without_attribute(&self, list: AttrList, slot: AttrSlot, attribute: impl Into<Attribute>) -> AttrList {
        self.with_attr_set(list, slot, self.edit_attr_set(self.attr_set_at(list, slot), Edit::Remove(attribute.into())))
    }

    fn edit_attr_set(&self, set: AttrSet, edit: Edit) -> AttrSet {
        let existing: &[Attribute] = self.attributes(set).all;
        let added: &[Attribute] = match &edit {
            Edit::Merge(other) => self.attributes(*other).all,
            Edit::Add(attribute) => std::slice::from_ref(attribute),
            Edit::Remove(_) => &[],
        };
        let is_kept = |&attribute: &Attribute| match (edit, attribute) {
            (Edit::Remove(Attribute::String(removed, _)), Attribute::String(key, _)) => key != removed,
            (Edit::Remove(removed), _) => attribute.kind() != removed.kind(),
            _ => true,
        };
        let build_set = || {
            let all: SmallVec<Attribute, 16> = existing.iter().chain(added).copied().filter(is_kept).collect();
            self.attr_set(&all)
        };
        if existing.len() + added.len() <= MAX_UNCACHED_LEN {
            return build_set();
        }
        self.memoize((set, edit), build_set)
    }
}
