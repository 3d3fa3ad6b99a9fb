//! The two ways to replace a file: copy its metadata to the new file before a rename, or copy the new contents into it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use crate::signals::SignalDeferralGuard;

/// Copies the owner, extended attributes (including the ACL) and permissions of `old` to `new`. Fails if a rename would
/// change anything but the contents.
pub(super) fn copy_metadata(old: &File, new: &File) -> io::Result<()> {
    let metadata = old.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        if metadata.nlink() > 1 {
            return Err(io::ErrorKind::TooManyLinks.into());
        }
        fchown(new, Some(metadata.uid()), Some(metadata.gid()))?;
        copy_extended_attributes(old, new)?;
    }
    new.set_permissions(metadata.permissions())
}

#[cfg(unix)]
fn copy_extended_attributes(old: &File, new: &File) -> io::Result<()> {
    use xattr::FileExt;
    let list_names = |file: &File| match file.list_xattr() {
        Err(cause) if cause.kind() == io::ErrorKind::Unsupported => Ok(Vec::new()),
        names => names.map(Vec::from_iter),
    };
    // `new` may have inherited the default ACL of its directory.
    for name in [list_names(new)?, list_names(old)?].concat() {
        match old.get_xattr(&name)? {
            value if value == new.get_xattr(&name)? => {}
            Some(value) => new.set_xattr(&name, &value)?,
            None => new.remove_xattr(&name)?,
        }
    }
    Ok(())
}

/// Copies `new` into `old`. The bytes past the old end are written first, so a full disk fails before any data is lost.
pub(super) fn copy_contents(mut new: &File, mut old: &File, signal_guard: &SignalDeferralGuard) -> io::Result<()> {
    lock_exclusively(old, signal_guard)?;
    let (old_length, new_length) = (old.metadata()?.len(), new.metadata()?.len());
    allocate_holes(old, old_length.min(new_length))?;
    new.seek(SeekFrom::Start(old_length))?;
    old.seek(SeekFrom::Start(old_length))?;
    if let Err(cause) = io::copy(&mut new, &mut old) {
        return old.set_len(old_length).and(Err(cause));
    }
    new.rewind()?;
    old.rewind()?;
    io::copy(&mut new.take(old_length), &mut old)?;
    old.set_len(new_length)
}

/// Waits until no other run is copying into `file`. This uses a record lock, since the parent process may hold a
/// `flock` on the output. On a file system without locks, it returns immediately.
fn lock_exclusively(file: &File, signal_guard: &SignalDeferralGuard) -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::fs::{FlockOperation, fcntl_lock};
        use rustix::io::Errno;
        while let Err(Errno::AGAIN | Errno::ACCESS) = fcntl_lock(file, FlockOperation::NonBlockingLockExclusive) {
            signal_guard.check_signal()?;
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }
    #[cfg(not(unix))]
    file.lock()?;
    signal_guard.check_signal()
}

/// Allocates the first `length` bytes of a sparse `file`, where the file system supports that.
fn allocate_holes(file: &File, length: u64) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{FallocateFlags, fallocate};
        use rustix::io::Errno;
        if let Err(cause @ (Errno::NOSPC | Errno::DQUOT)) = fallocate(file, FallocateFlags::KEEP_SIZE, 0, length) {
            return Err(cause.into());
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (file, length);
    Ok(())
}
