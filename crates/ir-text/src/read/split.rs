//! Splits the input into top-level entities, so that they can be parsed in any order and on any thread.
//!
//! The fast path splits speculatively at line starts. That split is valid only if the parse of every entity ends
//! exactly where the next one starts; otherwise the input is split again token by token.

use std::ops::Range;

use memchr::memmem::Finder;

use super::cursor::Cursor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EntityKind {
    /// `source_filename` or `target`, which must precede all other entities.
    Preamble,
    ModuleAsm,
    Comdat,
    Type,
    AttributeGroup,
    /// A variable, alias, ifunc or function.
    Global,
    /// Any number of metadata definitions and summary entries.
    Metadata,
    UseListOrder,
    Unknown,
}

#[derive(Clone, Debug)]
pub(super) struct Entity {
    pub kind: EntityKind,
    pub span: Range<usize>,
}

/// The approximate number of input bytes in one unit of work.
pub(super) const CHUNK_BYTES: usize = 64 << 10;

fn classify_entity(cursor: &Cursor<'_>) -> EntityKind {
    match cursor.peek() {
        b'@' => EntityKind::Global,
        b'%' => EntityKind::Type,
        b'$' => EntityKind::Comdat,
        b'!' | b'^' => EntityKind::Metadata,
        _ => match cursor.peek_word() {
            b"define" | b"declare" => EntityKind::Global,
            b"attributes" => EntityKind::AttributeGroup,
            b"source_filename" | b"target" => EntityKind::Preamble,
            b"module" => EntityKind::ModuleAsm,
            b"uselistorder" | b"uselistorder_bb" => EntityKind::UseListOrder,
            _ => EntityKind::Unknown,
        },
    }
}

/// Splits `text` with `skip_entity`, which advances the cursor from the start of one entity to that of the next.
fn split_with(text: &[u8], mut skip_entity: impl FnMut(&mut Cursor<'_>, EntityKind)) -> Vec<Entity> {
    const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
    let mut cursor = Cursor::new(text, 0);
    cursor.skip_trivia(if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
    let mut entities = Vec::new();
    while !cursor.is_at_end() {
        let (start, kind) = (cursor.offset(), classify_entity(&cursor));
        skip_entity(&mut cursor, kind);
        entities.push(Entity { kind, span: start..cursor.offset() });
    }
    entities
}

/// Splits `text`, assuming LLVM's formatting: one entity per line, bodies that end with a `}` at the start of a line,
/// and metadata last.
pub(super) fn split_by_lines(text: &[u8]) -> Vec<Entity> {
    let (body_end, node_start) = (Finder::new("\n}"), Finder::new("\n!"));
    split_with(text, |cursor, kind| {
        let rest = cursor.rest();
        let len = match kind {
            EntityKind::Metadata => {
                rest.get(CHUNK_BYTES..).and_then(|tail| node_start.find(tail)).map(|len| CHUNK_BYTES + len)
            }
            EntityKind::Global if cursor.is_at("define") => body_end.find(rest).map(|len| len + 2),
            _ => memchr::memchr(b'\n', rest),
        };
        cursor.advance(len.unwrap_or(rest.len()));
        // LLVM 23 prints each line of assembly as a string on a line of its own.
        while kind == EntityKind::ModuleAsm && cursor.peek() == b'"' {
            cursor.skip_token();
        }
    })
}

/// Splits `text` in any formatting: an entity ends where, outside all brackets, the next tokens can only start another.
pub(super) fn split_by_tokens(text: &[u8]) -> Vec<Entity> {
    split_with(text, |cursor, _| {
        cursor.skip_token();
        skip_to_entity(cursor);
    })
}

fn skip_to_entity(cursor: &mut Cursor<'_>) {
    let mut depth = 0usize;
    while !cursor.is_at_end() {
        let (start, first) = (cursor.offset(), cursor.peek());
        let kind = if depth == 0 { classify_entity(cursor) } else { EntityKind::Unknown };
        cursor.skip_token();
        // `target(...)` is a type, and `module:` starts a summary entry.
        let starts_entity =
            if first.is_ascii_alphabetic() { !matches!(cursor.peek(), b'(' | b':') } else { cursor.peek() == b'=' };
        match first {
            _ if starts_entity && kind != EntityKind::Unknown => return cursor.seek(start),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
}

/// Splits `items` into chunks whose total `len_of` is about [`CHUNK_BYTES`].
pub(super) fn split_into_chunks<T>(items: &[T], len_of: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut bytes = 0;
    let is_full = |item: &T| {
        bytes += len_of(item);
        let is_chunk_end = bytes >= CHUNK_BYTES;
        bytes = if is_chunk_end { 0 } else { bytes };
        is_chunk_end
    };
    items.split_inclusive(is_full).collect()
}
