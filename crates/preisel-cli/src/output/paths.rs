//! Resolves an output path to a descriptor or a file.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::is_standard_stream;
use crate::streams;

/// Exceeds the symbolic link limit of every operating system.
const MAX_LINKS: usize = 256;

pub(super) enum Destination {
    /// An open descriptor. A rename over its file would be invisible to the process that holds it.
    Descriptor(File),
    /// The name at the end of a chain of symbolic links, whether or not it exists.
    Path(PathBuf),
}

pub(super) fn get_directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(super) fn resolve(path: &Path) -> io::Result<Destination> {
    if is_standard_stream(path) {
        return streams::duplicate(io::stdout()).map(Destination::Descriptor);
    }
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        #[cfg(unix)]
        if let Some(file) = open_descriptor(&path) {
            return file.map(Destination::Descriptor);
        }
        let Ok(next) = fs::read_link(&path) else { return Ok(Destination::Path(path)) };
        path.pop();
        path.push(next);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Opens `path` if it is an entry of a process's directory of descriptors.
#[cfg(unix)]
fn open_descriptor(path: &Path) -> Option<io::Result<File>> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let directory = fs::canonicalize(get_directory(path)).ok().filter(|directory| directory.ends_with("fd"))?;
    if directory == Path::new("/dev/fd")
        || fs::canonicalize("/proc/self").is_ok_and(|process| directory.starts_with(process))
    {
        return Some(streams::duplicate_number(number));
    }
    // The offset of another process's descriptor cannot be shared.
    directory.starts_with("/proc").then(|| File::options().append(true).open(path))
}
