//! Loads the input, and releases its pages as the module is read.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use memmap2::Mmap;
use preisel::Error;
use preisel::ir::Progress;
use preisel::ir::limits::MAX_INPUT_BYTES;

use crate::diagnostics;
use crate::output::is_standard_stream;
use crate::streams::{self, BlockingStream};

/// Below this size, copying a file is faster than mapping it.
const MIN_MAPPED_BYTES: u64 = 128 << 10;

pub struct Input {
    /// The file name for diagnostics and the module identifier.
    pub name: Vec<u8>,
    contents: Contents,
    source: Arc<SourceFile>,
}

/// The open input, with the state that it had before it was read.
struct SourceFile {
    file: File,
    initial_state: Option<(u64, SystemTime)>,
    modified_error: Error,
}

/// Returns the length and the modification time of a regular file.
fn get_state(file: &File) -> Option<(u64, SystemTime)> {
    let metadata = file.metadata().ok().filter(|metadata| metadata.is_file())?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl SourceFile {
    fn check_unmodified(&self) -> Result<(), Error> {
        if get_state(&self.file) == self.initial_state { Ok(()) } else { Err(self.modified_error.clone()) }
    }

    /// Reports a fault or a panic that a change to the file of `mapping` causes as an error.
    fn watch_mapping(self: Arc<Self>, mapping: &[u8]) {
        #[cfg(unix)]
        crate::truncation::exit_on_fault(mapping, diagnostics::format_error(&self.modified_error));
        #[cfg(not(unix))]
        let _ = mapping;
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| match self.check_unmodified() {
            Ok(()) => report_panic(panic),
            Err(error) => {
                diagnostics::print_error(&error);
                std::process::exit(1)
            }
        }));
    }
}

enum Contents {
    Copied(Vec<u8>),
    Mapped(Arc<Mapping>),
}

#[derive(Debug)]
struct Mapping(Mmap);

impl Input {
    pub fn load(path: &Path) -> Result<Input, Error> {
        let name = if is_standard_stream(path) { Path::new("<stdin>") } else { path };
        let create_error =
            |cause: &dyn std::fmt::Display| Error::new(format!("cannot read '{}': {cause}", name.display()));
        let file = if is_standard_stream(path) { streams::duplicate(io::stdin()) } else { File::open(path) };
        let file = file.map_err(|cause| create_error(&cause))?;
        let modified_error = create_error(&"the file was truncated or modified while it was being read");
        let source = Arc::new(SourceFile { initial_state: get_state(&file), file, modified_error });
        let contents = if is_standard_stream(path) { read_to_vec(&source.file, 0) } else { map_or_copy(&source.file) };
        let contents = contents.map_err(|cause| create_error(&cause))?;
        if let Contents::Mapped(mapping) = &contents {
            source.clone().watch_mapping(&mapping.0);
        }
        Ok(Input { name: name.as_os_str().as_encoded_bytes().to_vec(), contents, source })
    }

    /// Fails if the file has changed since it was opened, so that [`Input::bytes`] may be a mix of two versions.
    pub fn check_unmodified(&self) -> Result<(), Error> {
        self.source.check_unmodified()
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Copied(bytes) => bytes,
            Contents::Mapped(mapping) => &mapping.0,
        }
    }

    /// Returns the callback that releases mapped pages during reading.
    pub fn progress(&self) -> Option<Arc<dyn Progress>> {
        if let Contents::Mapped(mapping) = &self.contents { Some(mapping.clone()) } else { None }
    }

    /// Releases all mapped pages. They are reloaded from the file on access.
    pub fn release(&self) {
        if let Contents::Mapped(mapping) = &self.contents {
            mapping.release(0..mapping.0.len());
        }
    }
}

impl Mapping {
    fn release(&self, range: Range<usize>) {
        #[cfg(unix)]
        // SAFETY: the pages are file-backed and never written, so an access reloads the same contents.
        let _ = unsafe { self.0.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len()) };
        #[cfg(not(unix))]
        let _ = range;
    }
}

impl Progress for Mapping {
    fn finished(&self, range: Range<usize>) {
        // Each system call briefly stalls the other threads, so pages are released in large steps.
        const STEP: usize = 2 << 20;
        let steps = range.start / STEP * STEP..range.end / STEP * STEP;
        if !steps.is_empty() {
            self.release(steps);
        }
    }
}

fn create_size_limit_error() -> io::Error {
    io::Error::other(format!("the file size exceeds the limit of {} GiB", MAX_INPUT_BYTES >> 30))
}

fn map_or_copy(file: &File) -> io::Result<Contents> {
    let size = Some(file.metadata()?.len())
        .filter(|&size| size <= MAX_INPUT_BYTES as u64)
        .ok_or_else(create_size_limit_error)?;
    // SAFETY: this process writes a file only after its module is read. If another process modifies it meanwhile,
    // `watch_mapping` or `check_unmodified` ends the run with an error, and the data is not used.
    match (size >= MIN_MAPPED_BYTES).then(|| unsafe { Mmap::map(file) }) {
        Some(Ok(map)) => Ok(Contents::Mapped(Arc::new(Mapping(map)))),
        // Some file systems do not support mapping.
        _ => read_to_vec(file, size as usize),
    }
}

fn read_to_vec(file: &File, expected_size: usize) -> io::Result<Contents> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected_size)?;
    BlockingStream(file).take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_INPUT_BYTES { Err(create_size_limit_error()) } else { Ok(Contents::Copied(bytes)) }
}
