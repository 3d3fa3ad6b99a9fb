//! The symbol table of one function: its named and numbered values, and its forward references.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashTable};
use ir_core::{Block, EntityRef, Type, Value};

use super::cursor::Name;

#[derive(Clone, Copy)]
pub(super) struct Local {
    pub value: Value,
    pub ty: Type,
    /// The index of its forward reference plus one, or zero once it is defined.
    pub forward_link: u32,
}

impl Default for Local {
    /// The entry of a name that is neither defined nor referenced.
    fn default() -> Local {
        Local { value: Value::FALSE, ty: Type::VOID, forward_link: 0 }
    }
}

pub(super) struct ForwardRef {
    pub first_use: usize,
    pub ty: Type,
    pub definition: Option<Value>,
}

#[derive(Default)]
pub(super) struct LocalTable<'a> {
    pub is_in_function: bool,
    /// Indices into `named`.
    name_indices: HashTable<u32>,
    named: Vec<(u64, Cow<'a, [u8]>, Local)>,
    pub numbered: Vec<Local>,
    /// The entries from `dense_number_bound` on, which only occur in a body that skips numbers.
    sparse_numbered: HashMap<u32, Local>,
    dense_number_bound: usize,
    pub next_number: u32,
    pub forward_refs: Vec<ForwardRef>,
    pub arg_count: usize,
    /// The numbered blocks, in order.
    pub block_numbers: Vec<(u32, Block)>,
}

impl<'a> LocalTable<'a> {
    /// Starts a function with `arg_count` arguments and a body of `len` bytes.
    pub fn begin_function(&mut self, arg_count: usize, len: usize) {
        (self.is_in_function, self.arg_count, self.dense_number_bound) = (true, arg_count, len / 4);
    }

    pub fn end_function(&mut self) {
        // Clearing is linear in the capacity, so one large function would slow down every later one.
        if self.name_indices.capacity() > 1024.max(16 * self.named.len()) {
            self.name_indices = HashTable::new();
        }
        self.name_indices.clear();
        self.named.clear();
        self.numbered.clear();
        self.sparse_numbered = HashMap::new();
        self.forward_refs.clear();
        self.block_numbers.clear();
        (self.is_in_function, self.next_number) = (false, 0);
    }

    #[inline(always)]
    pub fn entry(&mut self, name: &Name<'a>) -> &mut Local {
        match *name {
            Name::Number(number) if (number as usize) < self.dense_number_bound => {
                if self.numbered.len() <= number as usize {
                    self.numbered.resize(number as usize + 32, Local::default());
                }
                &mut self.numbered[number as usize]
            }
            Name::Number(number) => self.sparse_numbered.entry(number).or_default(),
            Name::Text(ref text) => {
                let (hash, named) = (FixedState::default().hash_one(&**text), &mut self.named);
                let index = match self.name_indices.find(hash, |&index| named[index as usize].1 == *text) {
                    Some(&index) => index as usize,
                    None => {
                        self.name_indices.insert_unique(hash, named.len() as u32, |&index| named[index as usize].0);
                        named.push((hash, text.clone(), Local::default()));
                        named.len() - 1
                    }
                };
                &mut named[index].2
            }
        }
    }

    #[inline(always)]
    pub fn get_forward_ref(&self, value: Value) -> Option<&ForwardRef> {
        self.forward_refs.get(value.as_arg()?.index().checked_sub(self.arg_count)?)
    }
}
