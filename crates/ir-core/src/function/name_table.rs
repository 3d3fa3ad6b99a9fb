//! The storage of local names.

use hashbrown::HashTable;

use super::side_table::SideTable;
use crate::intern::{hash_of, widen_hash};
use crate::{Arg, Block, Inst, Value, ValueKind};

/// The offset of a name in `Names::text`, after its two-byte length; zero for no name.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct NameRef(u32);

#[derive(Clone, Default)]
pub(super) struct Names {
    text: Vec<u8>,
    insts: SideTable<Inst, NameRef>,
    args: SideTable<Arg, NameRef>,
    blocks: SideTable<Block, NameRef>,
    /// The names in use; built when a name is first checked.
    used_names: Option<HashTable<NameRef>>,
    pub(super) last_suffix: u32,
}

#[inline]
fn read_name(text: &[u8], name: NameRef) -> &[u8] {
    match text.split_at(name.0 as usize) {
        ([.., low, high], rest) => &rest[..usize::from(u16::from_le_bytes([*low, *high]))],
        _ => &[],
    }
}

fn hash(name: &[u8]) -> u64 {
    widen_hash(hash_of(name))
}

impl Names {
    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.insts.clear();
        self.args.clear();
        self.blocks.clear();
        (self.used_names, self.last_suffix) = (None, 0);
    }

    #[inline]
    pub(super) fn get_ref(&self, value: Value) -> NameRef {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst],
            ValueKind::Arg(arg) => self.args[arg],
            ValueKind::Block(block) => self.blocks[block],
            _ => NameRef::default(),
        }
    }

    pub(super) fn is_in_use(&mut self, name: &[u8]) -> bool {
        let text = &self.text;
        let used_names = self.used_names.get_or_insert_with(|| {
            let mut used_names = HashTable::with_capacity(text.len() / 8);
            for &name in self.insts.values().chain(self.args.values()).chain(self.blocks.values()) {
                if name != NameRef::default() {
                    used_names.insert_unique(hash(read_name(text, name)), name, |&other| hash(read_name(text, other)));
                }
            }
            used_names
        });
        used_names.find(hash(name), |&other| read_name(text, other) == name).is_some()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    #[inline]
    pub(super) fn get_text(&self, name: NameRef) -> &[u8] {
        read_name(&self.text, name)
    }

    #[inline]
    pub(super) fn push_text(&mut self, name: &[u8]) -> NameRef {
        self.text.extend_from_slice(&(name.len() as u16).to_le_bytes());
        let start = NameRef(self.text.len() as u32);
        self.text.extend_from_slice(name);
        start
    }

    /// Assigns `name` to `value`. Returns the old name if it has changed.
    #[inline]
    pub(super) fn replace(&mut self, value: Value, name: NameRef) -> Option<NameRef> {
        let old = self.get_ref(value);
        match value.kind() {
            _ if old == name => return None,
            ValueKind::Inst(inst) => self.insts[inst] = name,
            ValueKind::Arg(arg) => self.args[arg] = name,
            ValueKind::Block(block) => self.blocks[block] = name,
            _ => return None,
        }
        if let Some(used_names) = &mut self.used_names {
            let hash_at = |&name: &NameRef| hash(read_name(&self.text, name));
            if let Ok(entry) = used_names.find_entry(hash_at(&old), |&other| other == old) {
                entry.remove();
            }
            if name != NameRef::default() {
                used_names.insert_unique(hash_at(&name), name, hash_at);
            }
        }
        Some(old)
    }
}
