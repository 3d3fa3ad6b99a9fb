//! Rejects an output that would overwrite another file of the same run.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use preisel::Error;

use super::is_standard_stream;
use super::paths::{self, Destination};
use crate::streams;

/// The purpose of a file in a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Profiles,
    Output,
    Remarks,
    Graph,
}

impl Role {
    fn describe(self) -> &'static str {
        match self {
            Role::Input => "the input",
            Role::Profiles => "the profile file",
            Role::Output => "the output",
            Role::Remarks => "the remarks file",
            Role::Graph => "a graph",
        }
    }
}

/// Identifies a regular file, independently of the path to it.
#[derive(PartialEq, Eq, Hash)]
enum FileId {
    #[cfg(unix)]
    Inode(u64, u64),
    CanonicalPath(PathBuf),
}

/// The regular files of a run, each with its role and whether it is written through a descriptor.
#[derive(Default)]
pub struct UsedFiles(HashMap<FileId, (Role, bool)>);

impl UsedFiles {
    /// Records that `path` is read.
    pub fn add_input(&mut self, role: Role, path: &Path) {
        let id = match role == Role::Input && is_standard_stream(path) {
            true => identify(streams::duplicate(io::stdin()).and_then(|file| file.metadata()), None),
            false => identify(fs::metadata(path), Some(path).filter(|path| path.exists())),
        };
        self.0.extend(id.map(|id| (id, (role, false))));
    }

    /// Records that `path` will be written. Only the module may replace the input.
    pub fn add_output(&mut self, role: Role, path: &Path) -> Result<(), Error> {
        let (id, is_descriptor) = match paths::resolve(path) {
            Ok(Destination::Descriptor(file)) => (identify(file.metadata(), None), true),
            Ok(Destination::Path(target)) => (identify(fs::metadata(&target), Some(&target)), false),
            // Writing reports the error.
            Err(_) => (None, false),
        };
        match id.and_then(|id| self.0.insert(id, (role, is_descriptor))) {
            None => Ok(()),
            Some((Role::Input, _)) if role == Role::Output => Ok(()),
            Some((_, true)) if is_descriptor => Ok(()),
            Some((other, _)) => {
                let (path, role, other) = (path.display(), role.describe(), other.describe());
                Err(Error::new(format!("cannot write {role} to '{path}': that file is also {other}")))
            }
        }
    }
}

/// Identifies a regular file by its `metadata`, or by `path` if it does not exist yet.
fn identify(metadata: io::Result<Metadata>, path: Option<&Path>) -> Option<FileId> {
    match metadata {
        Ok(metadata) if !metadata.is_file() => None,
        #[cfg(unix)]
        Ok(metadata) => {
            use std::os::unix::fs::MetadataExt;
            Some(FileId::Inode(metadata.dev(), metadata.ino()))
        }
        _ => Some(FileId::CanonicalPath(fs::canonicalize(paths::get_directory(path?)).ok()?.join(path?.file_name()?))),
    }
}
