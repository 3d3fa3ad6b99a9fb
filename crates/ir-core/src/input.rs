//! The options and results of the text reader and the bitcode reader.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::{LlvmVersion, Module, Threads};

/// The options for reading a module.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The module identifier. It is also the source file name, unless the input specifies one.
    pub name: Vec<u8>,
    /// A normalised triple that overrides the module's. It also determines the data layout of a module without one.
    pub triple: Option<String>,
    /// A normalised triple for a module that has none.
    pub default_triple: Option<String>,
    /// The LLVM version that older input is upgraded to. Newer input keeps its version.
    pub llvm_version: LlvmVersion,
    /// The number of reader threads.
    pub threads: Threads,
    /// The receiver of progress notifications.
    pub progress: Option<Arc<dyn Progress>>,
}

impl ReadOptions {
    /// Applies the override and the default to `triple`, the triple that the input specifies.
    #[doc(hidden)]
    pub fn apply_triple(&self, triple: &mut String) {
        if let Some(replacement) = &self.triple {
            triple.clone_from(replacement);
        }
        if let Some(default) = self.default_triple.as_ref().filter(|_| triple.is_empty()) {
            triple.clone_from(default);
        }
    }
}

/// Receives the progress of a reader, for example to unmap a file incrementally.
pub trait Progress: fmt::Debug + Send + Sync {
    /// Called when the text reader has consumed the bytes in `range`. It reads them again only to locate an error.
    fn finished(&self, range: Range<usize>);
}

/// A module that was read and upgraded, but not verified.
#[derive(Debug)]
pub struct ReadModule {
    /// The module.
    pub module: Module,
    /// Warnings for the user, such as that outdated debug info was removed.
    pub warnings: Vec<String>,
}

/// An error in the input of a reader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    /// The offset of the error in the input, in bytes.
    pub offset: usize,
    /// The error message.
    pub message: String,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (at byte {})", self.message, self.offset)
    }
}

impl std::error::Error for ReadError {}
