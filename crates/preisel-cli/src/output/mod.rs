//! Writes output files so that a failure leaves the old file intact.
//!
//! The new contents go to a temporary file. It is renamed over the old file if nothing but the contents would then
//! differ, and is otherwise copied into it. A stream has no old contents, and is written directly.

mod collisions;
mod paths;
mod replace;

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

pub use collisions::{Role, UsedFiles};
use paths::Destination;
use preisel::Error;

use crate::signals::{self, SignalDeferralGuard};
use crate::streams::BlockingStream;

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Calls `write_contents` with a writer for `path`, or for standard output if it is `-`. A broken pipe is not an error.
pub fn write(path: &Path, write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    signals::ignore_file_size_signal();
    let result = paths::resolve(path).and_then(|destination| match destination {
        Destination::Descriptor(file) => write_buffered(BlockingStream(&file), write_contents),
        Destination::Path(target) => write_file(&target, write_contents),
    });
    match result {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            let name = if is_standard_stream(path) { Path::new("<stdout>") } else { path };
            Err(Error::new(format!("cannot write '{}': {cause}", name.display())))
        }
        _ => Ok(()),
    }
}

fn write_buffered(out: impl Write, write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    write_contents(&mut out)?;
    out.flush()
}

fn write_file(path: &Path, write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // Opening the old file checks the write permission, which a rename would bypass.
    let old = match File::options().write(true).open(path) {
        Ok(file) if !file.metadata()?.is_file() => return write_buffered(BlockingStream(&file), write_contents),
        Ok(file) => Some(file),
        Err(cause) if cause.kind() == ErrorKind::NotFound => None,
        Err(cause) => return Err(cause),
    };
    // Dropped after the temporary file, so a deferred signal ends the process only when that file is removed.
    let signal_guard = SignalDeferralGuard::begin();
    let (staged, is_sibling) = match create_temporary_file(paths::get_directory(path), old.is_some()) {
        Err(cause) if old.is_some() => (create_temporary_file(&std::env::temp_dir(), true).or(Err(cause))?, false),
        result => (result?, true),
    };
    write_buffered(signal_guard.wrap_writer(staged.as_file()), write_contents)?;
    let Some(old) = old else { return staged.persist(path).map(drop).map_err(|failure| failure.error) };
    let staged = match is_sibling && replace::copy_metadata(&old, staged.as_file()).is_ok() {
        true => match staged.persist(path) {
            Ok(_) => return Ok(()),
            Err(failure) => failure.file,
        },
        false => staged,
    };
    replace::copy_contents(staged.as_file(), &old, &signal_guard)
}

/// With `is_private`, only the owner has access until the file gets the permissions of the one that it replaces.
fn create_temporary_file(directory: &Path, is_private: bool) -> io::Result<tempfile::NamedTempFile> {
    let mut options = File::options();
    options.read(true).write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if is_private { 0o600 } else { 0o666 });
    #[cfg(not(unix))]
    let _ = is_private;
    tempfile::Builder::new().prefix(".preisel-").make_in(directory, |name| options.open(name))
}
