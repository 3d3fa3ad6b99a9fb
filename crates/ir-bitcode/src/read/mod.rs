//! The bitcode reader.
//!
//! One pass over the module block reads the module-level tables and records the span of each function body. The bodies
//! are then read in parallel. Every ID, type and size in the input is validated before it is used.

mod attributes;
mod auto_upgrade;
mod body;
mod calls;
mod constants;
mod container;
mod globals;
mod instructions;
mod metadata;
mod module;
mod nodes;
mod operands;
mod types;

use container::Container;
use ir_core::limits::MAX_INPUT_BYTES;
use ir_core::{AttrList, MdKind, ReadError, ReadModule, ReadOptions, Str, Threads};

use crate::bits::{BitcodeError, Fields, ParseResult, format_error, require};
use crate::format::{SIGNATURE, WRAPPER_SIGNATURE};

/// Returns whether `bytes` starts with the bitcode signature or with that of Apple's wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(&SIGNATURE) || bytes.starts_with(&WRAPPER_SIGNATURE)
}

/// Reads a module from `bytes`, bitcode of LLVM 14 to 23, and upgrades it to its own release or to that of `options`,
/// whichever is newer. The module is not verified.
///
/// An error names the producer of the input, and does not depend on the thread count.
pub fn read(bytes: &[u8], options: &ReadOptions) -> Result<ReadModule, ReadError> {
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(BitcodeError::from(format!("the input is larger than the limit of {MAX_INPUT_BYTES} bytes")).into());
    }
    let mut producer = None;
    read_and_upgrade(bytes, options, &mut producer).map_err(|error| {
        let ReadError { offset, message } = error.into();
        let producer_clause = producer.map_or(String::new(), |name| format!(" by '{}'", name.escape_ascii()));
        ReadError { offset, message: format!("cannot read bitcode{producer_clause}: {message}") }
    })
}

fn read_and_upgrade(bytes: &[u8], options: &ReadOptions, producer: &mut Option<Vec<u8>>) -> ParseResult<ReadModule> {
    let mut threads = options.threads;
    let mut module = loop {
        match module::read(&Container::open(bytes, producer)?, options, threads)? {
            Some(module) => break module,
            None => threads = Threads::ONE,
        }
    };
    let _span = tracing::debug_span!("upgrade").entered();
    let source = ir_upgrade::Source::Bitcode { release: producer.as_deref().and_then(container::parse_release) };
    let warnings = ir_upgrade::upgrade(&mut module, source, &[], options).map_err(|error| error.message)?;
    Ok(ReadModule { module, warnings })
}

/// Bitcode can refer to a large entity many times in a few bits. To keep memory proportional to the input, the reader
/// creates at most this many arguments or operands per input bit, and this many bytes of names per input byte.
const MAX_EXPANSION: usize = 16;

/// Checks that `count` items of the kind `items` are within [`MAX_EXPANSION`] times `input_size`.
#[inline]
fn check_expansion(count: usize, input_size: usize, items: &str) -> ParseResult<()> {
    if count / MAX_EXPANSION <= input_size { Ok(()) } else { Err(expansion_error(items)) }
}

#[cold]
fn expansion_error(items: &str) -> BitcodeError {
    format!("the input expands to more {items} than the limit for its size").into()
}

/// Rejects a `name` that contains a NUL byte.
#[inline]
fn check_name(name: &[u8]) -> ParseResult<()> {
    require!(!name.contains(&0), "the name '{name}' contains a NUL byte", name = name.escape_ascii())
}

/// The tables that records refer to by ID, except those of values and metadata.
#[derive(Default)]
struct Tables {
    types: types::TypeTable,
    attribute_lists: Vec<AttrList>,
    md_kinds: hashbrown::HashMap<u64, MdKind>,
    bundle_tags: Vec<Str>,
    sync_scopes: Vec<Str>,
}

impl Tables {
    #[inline]
    fn read_type(&self, fields: &mut Fields<'_>) -> ParseResult<ir_core::Type> {
        self.types.get(fields.take()?)
    }

    /// Like [`Tables::read_type`], but rejects `void`, as the text format does in the same position.
    #[inline]
    fn read_non_void_type(&self, fields: &mut Fields<'_>) -> ParseResult<ir_core::Type> {
        self.types.get_non_void(fields.take()?)
    }

    #[inline]
    fn get_attribute_list(&self, number: u64) -> ParseResult<AttrList> {
        Ok(get_optional_entry(&self.attribute_lists, number, "attribute list")?.unwrap_or_default())
    }
}

#[inline]
/// Returns `table[index]`. `entry_kind` names the kind of entry in the error.
fn get_entry<T: Copy>(table: &[T], index: u64, entry_kind: &str) -> ParseResult<T> {
    Ok(*usize::try_from(index).ok().and_then(|index| table.get(index)).ok_or_else(|| {
        format_error!("{entry_kind} {index} is not defined: the table has {len} entries", len = table.len())
    })?)
}

/// Like [`get_entry`], where `number` is the index plus one, or zero for `None`.
#[inline]
fn get_optional_entry<T: Copy>(table: &[T], number: u64, entry_kind: &str) -> ParseResult<Option<T>> {
    number.checked_sub(1).map(|index| get_entry(table, index, entry_kind)).transpose()
}

/// A table of module-level entries followed by the entries of one function.
struct ScopedTable<'a, T> {
    shared: &'a [T],
    local: Vec<T>,
}

impl<'a, T> ScopedTable<'a, T> {
    fn with_shared(shared: &'a [T]) -> Self {
        ScopedTable { shared, local: Vec::new() }
    }

    #[inline]
    fn len(&self) -> usize {
        self.shared.len() + self.local.len()
    }

    #[inline]
    fn get(&self, id: u64) -> Option<&T> {
        let id = usize::try_from(id).ok()?;
        self.local.get(id.wrapping_sub(self.shared.len())).or_else(|| self.shared.get(id))
    }
}
