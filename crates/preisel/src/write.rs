//! Writes modules, which must be valid, as text or bitcode. The output is independent of the thread count.

use std::borrow::Cow;
use std::io::{self, Write};

use ir_core::{LlvmVersion, Module, Threads};

use crate::Error;
use crate::read::verify_with_threads;

/// Writes modules for one release of LLVM.
///
/// A module of another release is converted in a copy; [`convert`] avoids the copy, and returns the warnings. If the
/// release cannot express the module, nothing is written, and the error has the kind [`io::ErrorKind::InvalidInput`]
/// and wraps an [`Error`].
///
/// ```
/// let module = preisel::read("a.ll", "@infinity = constant float +inf")?;
/// let (mut old, mut new) = (Vec::new(), Vec::new());
/// preisel::Writer::new(preisel::LlvmVersion::V22).write_text(&module, &mut old)?;
/// preisel::Writer::new(preisel::LlvmVersion::V23).write_text(&module, &mut new)?;
/// assert!(old.ends_with(b"float 0x7FF0000000000000\n") && new.ends_with(b"float +inf\n"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Writer {
    /// The release that will read the output.
    pub llvm_version: LlvmVersion,
    /// The thread count for conversion and writing.
    pub threads: Threads,
}

impl Writer {
    /// Creates a writer for the release `llvm_version` that uses all cores.
    pub fn new(llvm_version: LlvmVersion) -> Writer {
        Writer { llvm_version, threads: Threads::all() }
    }

    /// Writes `module` to `out` as text, as `opt -S` does, in large chunks.
    pub fn write_text(&self, module: &Module, out: &mut dyn Write) -> io::Result<()> {
        ir_text::print(&*self.convert_copy(module)?, self.threads, out)
    }

    /// Writes the bitcode of `module` to `out`.
    pub fn write_bitcode(&self, module: &Module, out: &mut dyn Write) -> io::Result<()> {
        ir_bitcode::write(&*self.convert_copy(module)?, self.threads, out)
    }

    fn convert_copy<'a>(&self, module: &'a Module) -> io::Result<Cow<'a, Module>> {
        let mut module = Cow::Borrowed(module);
        if ir_upgrade::needs_conversion(&module, self.llvm_version) {
            let converted = convert(module.to_mut(), self.llvm_version, self.threads);
            converted.map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
        }
        Ok(module)
    }
}

/// Converts a valid `module` to the release `version` in place, and returns the warnings for the user. A module that
/// follows that release is unchanged.
///
/// The error names a construct that the release cannot express. After an error for an older release, the module is
/// unchanged; after one for a newer release, it may be partly converted.
///
/// ```
/// use preisel::{LlvmVersion, Threads};
///
/// let mut module = preisel::read("a.ll", "@raw = global b8 1")?;
/// assert_eq!(module.llvm_version(), LlvmVersion::V23);
/// let error = preisel::convert(&mut module, LlvmVersion::V22, Threads::all()).unwrap_err();
/// assert!(error.message.contains("the byte type 'b8'"));
/// # Ok::<(), preisel::Error>(())
/// ```
pub fn convert(module: &mut Module, version: LlvmVersion, threads: Threads) -> Result<Vec<String>, Error> {
    let is_upgrade = module.llvm_version() < version;
    let converted = ir_upgrade::convert(module, version, threads);
    let warnings = converted.map_err(|error| Error::in_module(module, error.place, error.message))?;
    if is_upgrade {
        verify_with_threads(module, threads)?;
    }
    Ok(warnings)
}

/// [`Writer::write_text`] for the default release, LLVM 22.
pub fn write_text(module: &Module, threads: Threads, out: &mut dyn Write) -> io::Result<()> {
    Writer { llvm_version: LlvmVersion::default(), threads }.write_text(module, out)
}

/// [`Writer::write_bitcode`] for the default release, LLVM 22.
///
/// ```
/// let module = preisel::read("a.ll", "@answer = constant i32 42")?;
/// let mut bitcode = Vec::new();
/// preisel::write_bitcode(&module, preisel::Threads::all(), &mut bitcode)?;
/// assert!(preisel::read("a.bc", &bitcode)?.find_global("answer").is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_bitcode(module: &Module, threads: Threads, out: &mut dyn Write) -> io::Result<()> {
    Writer { llvm_version: LlvmVersion::default(), threads }.write_bitcode(module, out)
}

/// Returns `module` as text for LLVM 22 or, if that cannot express it, for the module's release.
pub fn to_text(module: &Module) -> String {
    let mut text = Vec::new();
    let written = write_text(module, Threads::all(), &mut text);
    written.or_else(|_| ir_text::print(module, Threads::all(), &mut text)).expect("writing to a vector cannot fail");
    // Only comments can hold bytes that are not UTF-8.
    String::from_utf8_lossy_owned(text)
}
