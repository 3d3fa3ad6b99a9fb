//! The library's error type and its source location.

use std::fmt;

use ir_core::{Module, PassError, Place};

use crate::escape_control_characters;

/// An error of any operation of the library. It displays as `file:line:column: message`, omitting unknown parts.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    /// The cause. Several causes are on separate lines.
    pub message: String,
    /// The IR entity that the error refers to.
    pub place: Place,
    /// The source location. [`Reader::locate`](crate::Reader::locate) computes it for a pass error.
    pub location: Option<Box<Location>>,
}

/// A source location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// The 1-based line number, or 0 for the whole file.
    pub line: usize,
    /// The 1-based column in characters, or 0 for the whole file.
    pub column: usize,
    /// The text of the line.
    pub text: String,
}

impl Error {
    /// Creates an error with `message` and no location.
    pub fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), place: Place::Module, location: None }
    }

    /// Creates an error about `place` in `module`. For an instruction, `message` is extended with its function and
    /// debug location.
    pub(crate) fn in_module(module: &Module, mut place: Place, mut message: String) -> Error {
        if let Place::Inst(id, inst) = place {
            let function = escape_control_characters(module.global(id).name());
            let position = module.body(id).and_then(|body| module.source_position(body.location(inst)));
            let location_suffix = position
                .map(|position| format!(" at {}", escape_control_characters(position.to_string())))
                .unwrap_or_default();
            message += &format!(" (in function '{function}'{location_suffix})");
            // The index of the instruction no longer identifies a line of the input.
            if module.body(id).is_some_and(|body| body.is_renumbered()) {
                place = Place::Global(id);
            }
        }
        Error { message, place, location: None }
    }

    pub(crate) fn with_location(self, location: Location) -> Error {
        Error { location: Some(Box::new(location)), ..self }
    }
}

impl From<PassError> for Error {
    fn from(error: PassError) -> Error {
        Error { message: error.message, place: error.place, location: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = self.message.split('\n').map(escape_control_characters).collect::<Vec<_>>().join("\n");
        match &self.location {
            Some(location) => write!(f, "{location}: {message}"),
            None => f.write_str(&message),
        }
    }
}

/// The same as `Display`, since this is what `unwrap` and a failing `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl Location {
    pub(crate) fn for_whole_file(file: &[u8]) -> Location {
        Location { file: String::from_utf8_lossy(file).into_owned(), line: 0, column: 0, text: String::new() }
    }

    pub(crate) fn from_offset(file: &[u8], text: &[u8], offset: usize) -> Location {
        let (before, after) = text.split_at(offset.min(text.len()));
        let before = before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before);
        let is_newline = |byte: &u8| *byte == b'\n';
        let head = String::from_utf8_lossy(before.rsplit(is_newline).next().unwrap_or_default());
        let tail = String::from_utf8_lossy(after.split(is_newline).next().unwrap_or_default());
        Location {
            line: 1 + before.iter().filter(|byte| is_newline(byte)).count(),
            column: 1 + head.chars().count(),
            text: [&head, tail.trim_end_matches('\r')].concat(),
            ..Location::for_whole_file(file)
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = escape_control_characters(&self.file);
        match self.line {
            0 => f.write_str(&file),
            line => write!(f, "{file}:{line}:{}", self.column),
        }
    }
}

/// Describes the format of `bytes`, with a hint, if their magic number is that of an unsupported format.
pub(crate) fn detect_foreign_format(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 0, 0xfe, 0xff, ..] => "UTF-16 or UTF-32 text; save it as UTF-8",
        [1..=126, 0, 1..=126, 0, ..] | [0, 1..=126, 0, 1..=126, ..] => "UTF-16 text; save it as UTF-8",
        [0x7f, b'E', b'L', b'F', ..]
        | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]
        | [0xca, 0xfe, 0xba, 0xbe, ..]
        | [0x64, 0x86 | 0xaa, ..]
        | [0x4c, 0x01, ..]
        | [b'M', b'Z', _, 0, ..]
        | [0, b'a', b's', b'm', ..] => "an object file or a program; compile with -emit-llvm to get LLVM IR",
        [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => "an archive; extract its members",
        [0x1f, 0x8b, ..] | [0xfd, b'7', b'z', ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [b'P', b'K', 3, 4, ..] => {
            "compressed; unpack it"
        }
        _ => return None,
    })
}
