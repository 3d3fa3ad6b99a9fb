//! The reader of the text format.
//!
//! The input is split into top-level entities, which are parsed in stages: the target and other simple entities, the
//! types, the headers of globals, and everything else. A stage looks up only what earlier stages have defined, so its
//! entities can be parsed in parallel and there are no module-level forward references. Metadata nodes need no stage,
//! because they are referenced by number.

mod attributes;
mod body;
mod calls;
mod classes;
mod cursor;
mod fields;
mod floats;
mod globals;
mod instructions;
mod local_table;
mod locals;
mod memo;
mod metadata;
mod numbers;
mod parser;
mod resolve;
mod split;
mod stages;
mod types;
mod values;

use cursor::ParseError;
use ir_core::limits::MAX_INPUT_BYTES;
use ir_core::{Place, ReadError, ReadModule, ReadOptions};
use parser::LocateTarget;
use resolve::ReadFailure;
use stages::{Reader, SplitMode};

/// Reads a module from `text`, and upgrades it to its own release or to that of `options`, whichever is newer. The
/// module is not verified.
///
/// Of several errors, the first in the input is reported, regardless of the thread count.
pub fn read(text: &[u8], options: &ReadOptions) -> Result<ReadModule, ReadError> {
    if text.len() > MAX_INPUT_BYTES {
        return Err(ReadError {
            offset: 0,
            message: format!("the input is larger than the limit of {MAX_INPUT_BYTES} bytes"),
        });
    }
    let read = |split_mode| Reader::new(text, options, split_mode, None).read();
    let resolved = read(SplitMode::ByLines).or_else(|_| read(SplitMode::ByTokens));
    resolved.and_then(|resolved| resolved.upgrade(options)).map_err(|failure| match failure {
        ReadFailure::Located(ParseError { offset, message, .. }) => ReadError { offset, message },
        ReadFailure::Unlocated(locate_target, describe) => {
            let offset = find_offset(text, options, locate_target).unwrap_or(0);
            ReadError {
                offset,
                message: describe(&cursor::escape_for_message(cursor::Cursor::new(text, offset).peek_token())),
            }
        }
    })
}

/// Returns the byte offset at which `text` defines `place`, an entity of the module that [`read`] returned for it. This
/// parses `text` again.
///
/// An instruction that a pass has added maps to its function. Returns `None` if `place` has no source location.
pub fn locate(text: &[u8], options: &ReadOptions, place: Place) -> Option<usize> {
    find_offset(text, options, LocateTarget::Definition(place))
}

fn find_offset(text: &[u8], options: &ReadOptions, locate_target: LocateTarget) -> Option<usize> {
    if locate_target == LocateTarget::Definition(Place::Module) {
        return None;
    }
    let find = |split_mode| Reader::new(text, options, split_mode, Some(locate_target)).find_offset();
    find(SplitMode::ByLines).or_else(|| find(SplitMode::ByTokens))
}
