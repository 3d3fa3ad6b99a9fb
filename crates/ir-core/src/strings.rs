//! Interned byte strings. IR strings need not be UTF-8.

use crate::Module;
use crate::intern::Interner;

/// An interned string of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Str(pub(crate) u32);

impl Str {
    /// The empty string. As a synchronisation scope, it is the system scope.
    pub const EMPTY: Str = Str(0);
    /// `singlethread`, the narrowest synchronisation scope.
    pub const SINGLE_THREAD: Str = Str(1);

    /// Returns whether `self` is the empty string.
    pub fn is_empty(self) -> bool {
        self == Str::EMPTY
    }

    /// Returns a dense index below [`Module::string_count`], for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) fn new_table() -> Interner<[u8]> {
    let strings = Interner::with_empty_slice();
    strings.intern_slice(b"singlethread");
    strings
}

impl Module {
    /// Interns `bytes`.
    #[inline]
    pub fn string(&self, bytes: impl AsRef<[u8]>) -> Str {
        Str(self.strings.intern_slice(bytes.as_ref()))
    }

    /// Returns the bytes of `string`.
    #[inline]
    pub fn bytes(&self, string: Str) -> &[u8] {
        self.strings.get_slice(string.0)
    }

    /// Returns the number of interned strings.
    #[doc(hidden)]
    pub fn string_count(&self) -> usize {
        self.strings.len()
    }
}
