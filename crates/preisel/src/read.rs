//! Reads and verifies modules.

use std::sync::Arc;

use ir_core::{LlvmVersion, Module, Place, Progress, ReadError, ReadModule, ReadOptions, Threads, Triple};

use crate::error::detect_foreign_format;
use crate::{Error, Location};

/// Reads text or bitcode of LLVM 14 to 23 from `bytes`, and verifies it. `name` identifies the input in errors and in
/// the module.
///
/// Outdated or invalid debug info is removed; [`Reader::read`] also returns a warning for it.
///
/// ```
/// let error = preisel::read("a.ll", "define i32 @f() {\n  ret i32 %x\n}").unwrap_err();
/// assert!(error.to_string().starts_with("a.ll:2:11: "));
/// ```
pub fn read(name: impl AsRef<[u8]>, bytes: impl AsRef<[u8]>) -> Result<Module, Error> {
    Ok(Reader::new(name).read(bytes.as_ref())?.module)
}

/// Checks that `module` is valid IR, and returns the first error. A valid module can be written for its release, as
/// text and as bitcode.
pub fn verify(module: &Module) -> Result<(), Error> {
    ir_analysis::verify_writable(module, Threads::all())
        .map_err(|error| Error::in_module(module, error.place, error.message))
}

pub(crate) fn verify_with_threads(module: &Module, threads: Threads) -> Result<(), Error> {
    ir_analysis::verify(module, threads).map_err(|error| Error::in_module(module, error.place, error.message))
}

/// Reads one input, with configurable options and separate read and verify steps.
///
/// ```
/// let mut reader = preisel::Reader::new("a.ll");
/// reader.triple = Some("aarch64-linux-gnu".into());
/// let read = reader.read(b"@counter = global i32 0")?;
/// assert_eq!(read.module.triple, "aarch64-unknown-linux-gnu");
/// assert!(read.warnings.is_empty());
/// # Ok::<(), preisel::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reader {
    /// The name of the input in errors and in the module.
    pub name: Vec<u8>,
    /// A triple that replaces the module's, as `-mtriple` does.
    pub triple: Option<String>,
    /// The triple for a module without one. It determines the data layout, and therefore omitted alignments.
    pub default_triple: Option<String>,
    /// The release that older input is upgraded to. Newer input keeps its release.
    pub llvm_version: LlvmVersion,
    /// The thread count for reading and verification.
    pub threads: Threads,
    /// A callback that is notified of each input range that has been read.
    pub progress: Option<Arc<dyn Progress>>,
}

impl Reader {
    /// Creates a reader for the input `name` that overrides nothing and uses all cores.
    pub fn new(name: impl AsRef<[u8]>) -> Reader {
        Reader {
            name: name.as_ref().to_vec(),
            triple: None,
            default_triple: None,
            llvm_version: LlvmVersion::default(),
            threads: Threads::all(),
            progress: None,
        }
    }

    /// [`Reader::read_unverified`], then [`Reader::verify`].
    pub fn read(&self, bytes: &[u8]) -> Result<ReadModule, Error> {
        let mut read = self.read_unverified(bytes)?;
        self.verify(bytes, &mut read)?;
        Ok(read)
    }

    /// Reads and upgrades the module in `bytes` without verifying it. A pass may panic on an invalid module.
    pub fn read_unverified(&self, bytes: &[u8]) -> Result<ReadModule, Error> {
        let is_bitcode = ir_bitcode::is_bitcode(bytes);
        let read = if is_bitcode { ir_bitcode::read } else { ir_text::read };
        let read = read(bytes, &self.create_options()).map_err(|error| self.convert_read_error(bytes, error))?;
        let (triple, globals) = (&read.module.triple, read.module.globals().count());
        tracing::info!(bytes = bytes.len(), is_bitcode, triple, globals, "read the module");
        Ok(read)
    }

    /// Verifies the module `read`, parsed from `bytes`. If only its debug info is invalid, that is removed with a
    /// warning.
    pub fn verify(&self, bytes: &[u8], read: &mut ReadModule) -> Result<(), Error> {
        let module = &mut read.module;
        let Err(error) = ir_analysis::verify(module, self.threads) else { return Ok(()) };
        if !error.only_debug_info {
            return Err(self.locate(bytes, Error::in_module(module, error.place, error.message)));
        }
        let cause = Error::in_module(module, error.place, error.message);
        ir_upgrade::strip_debug_info(module);
        verify_with_threads(module, self.threads).map_err(|error| self.locate(bytes, error))?;
        let line = self
            .find_location(bytes, cause.place)
            .map(|location| format!(" on line {}", location.line))
            .unwrap_or_default();
        read.warnings.push(format!("the debug info is invalid{line} and was removed: {cause}"));
        Ok(())
    }

    /// Adds to `error` its source location in `bytes`, or only the file name if there is none.
    pub fn locate(&self, bytes: &[u8], error: Error) -> Error {
        let location = self.find_location(bytes, error.place).unwrap_or_else(|| Location::for_whole_file(&self.name));
        error.with_location(location)
    }

    fn find_location(&self, bytes: &[u8], place: Place) -> Option<Location> {
        let has_lines = !bytes.is_empty() && !ir_bitcode::is_bitcode(bytes);
        let offset = has_lines.then(|| ir_text::locate(bytes, &self.create_options(), place))??;
        Some(Location::from_offset(&self.name, bytes, offset))
    }

    fn create_options(&self) -> ReadOptions {
        let [triple, default_triple] =
            [&self.triple, &self.default_triple].map(|text| text.as_deref().map(Triple::normalize));
        let (name, progress) = (self.name.clone(), self.progress.clone());
        ReadOptions { name, triple, default_triple, llvm_version: self.llvm_version, threads: self.threads, progress }
    }

    fn convert_read_error(&self, bytes: &[u8], error: ReadError) -> Error {
        let create_file_error =
            |message: String| Error::new(message).with_location(Location::for_whole_file(&self.name));
        if ir_bitcode::is_bitcode(bytes) {
            return create_file_error(error.to_string());
        }
        if let Some(format) = detect_foreign_format(bytes) {
            return create_file_error(format!("this is not LLVM IR: it is {format}"));
        }
        let location = Location::from_offset(&self.name, bytes, error.offset);
        let message = match is_source_code(&location) {
            true => "this looks like source code, not LLVM IR; compile it first, as with `clang -S -emit-llvm`".into(),
            false => error.message,
        };
        Error::new(message).with_location(location)
    }
}

/// Whether the file extension or the line at the error `location` indicates C, C++ or Rust source code.
fn is_source_code(location: &Location) -> bool {
    const EXTENSIONS: &[&str] = &[".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".cl", ".rs"];
    const LINE_PREFIXES: &[&str] = &[
        "#include",
        "#define",
        "#if",
        "#pragma",
        "int ",
        "void ",
        "char ",
        "long ",
        "unsigned ",
        "static ",
        "extern ",
        "typedef ",
        "struct ",
        "namespace ",
        "fn ",
        "pub ",
        "use ",
    ];
    location.column == 1 && LINE_PREFIXES.iter().any(|start| location.text.starts_with(start))
        || EXTENSIONS.iter().any(|extension| location.file.ends_with(extension))
}
