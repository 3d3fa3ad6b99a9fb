//! Reads and writes inherited descriptors. The standard library's handles report success on one that is not open for
//! the operation, and fail on one that is non-blocking.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};

/// Duplicates a standard stream.
#[cfg(unix)]
pub fn duplicate(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

/// Duplicates a standard stream.
#[cfg(windows)]
pub fn duplicate(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// Duplicates the descriptor `number`.
#[cfg(unix)]
pub fn duplicate_number(number: std::os::fd::RawFd) -> io::Result<File> {
    // SAFETY: `fcntl` fails on a number that is not open, and otherwise returns a descriptor that has no other owner.
    unsafe {
        match libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 3) {
            -1 => Err(io::Error::last_os_error()),
            copy => Ok(std::os::fd::FromRawFd::from_raw_fd(copy)),
        }
    }
}

/// Rust's start-up code opens `/dev/null` for a closed standard stream, which would discard the output with status 0.
/// This runs before it, and opens `/dev/null` in the direction that makes each use fail.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds pointers to C functions, and this one needs nothing of Rust's runtime.
#[unsafe(link_section = ".init_array")]
static RESERVE_CLOSED_STREAMS: extern "C" fn() = {
    extern "C" fn reserve_closed_streams() {
        for (number, mode) in [(libc::STDIN_FILENO, libc::O_WRONLY), (libc::STDOUT_FILENO, libc::O_RDONLY)] {
            // SAFETY: the path is a C string. `open` returns the lowest free descriptor, which is `number`.
            unsafe {
                if libc::fcntl(number, libc::F_GETFD) == -1 {
                    libc::open(c"/dev/null".as_ptr(), mode);
                }
            }
        }
    }
    reserve_closed_streams
};

/// Reads or writes a file, and waits where a non-blocking descriptor would fail.
pub struct BlockingStream<'a>(pub &'a File);

impl BlockingStream<'_> {
    fn retry(&self, is_write: bool, mut operation: impl FnMut(&File) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            match operation(self.0) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => wait_until_ready(self.0, is_write)?,
                result => return result,
            }
        }
    }
}

#[cfg(unix)]
fn wait_until_ready(file: &File, is_write: bool) -> io::Result<()> {
    use rustix::event::{PollFd, PollFlags, poll};
    poll(&mut [PollFd::new(file, if is_write { PollFlags::OUT } else { PollFlags::IN })], None)?;
    Ok(())
}

#[cfg(not(unix))]
fn wait_until_ready(_file: &File, _is_write: bool) -> io::Result<()> {
    Err(ErrorKind::WouldBlock.into())
}

impl Read for BlockingStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry(false, |mut file| file.read(buffer))
    }
}

impl Write for BlockingStream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(true, |mut file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
