//! Defers termination signals while an output file is partially written.

use std::io::{self, Write};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

/// The signal that was received while signals were deferred, or zero.
static PENDING_SIGNAL: AtomicI32 = AtomicI32::new(0);

/// Ignores `SIGXFSZ`, so that exceeding the file size limit is an ordinary write error.
pub fn ignore_file_size_signal() {
    #[cfg(unix)]
    // SAFETY: ignoring a signal installs no handler, and nothing else in the program uses this one.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

/// Records termination signals during its lifetime, and raises them when it is dropped.
pub struct SignalDeferralGuard {
    #[cfg(unix)]
    previous: [(libc::c_int, libc::sighandler_t); 5],
}

#[cfg(unix)]
impl SignalDeferralGuard {
    pub fn begin() -> SignalDeferralGuard {
        extern "C" fn record_signal(signal: libc::c_int) {
            PENDING_SIGNAL.store(signal, SeqCst);
        }
        let previous = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGXCPU].map(|signal| {
            // SAFETY: the handler only stores to an atomic, which a signal handler may do.
            unsafe {
                let previous = libc::signal(signal, record_signal as *const () as libc::sighandler_t);
                // An ignored signal, as under `nohup`, must remain ignored.
                if previous == libc::SIG_IGN {
                    libc::signal(signal, previous);
                }
                (signal, previous)
            }
        });
        SignalDeferralGuard { previous }
    }
}

#[cfg(unix)]
impl Drop for SignalDeferralGuard {
    fn drop(&mut self) {
        for (signal, previous) in self.previous {
            // SAFETY: this restores the handler that `signal` returned, and `raise` has no precondition.
            unsafe {
                libc::signal(signal, previous);
                if PENDING_SIGNAL.compare_exchange(signal, 0, SeqCst, SeqCst).is_ok() {
                    libc::raise(signal);
                }
            }
        }
    }
}

impl SignalDeferralGuard {
    #[cfg(not(unix))]
    pub fn begin() -> SignalDeferralGuard {
        SignalDeferralGuard {}
    }

    /// Fails if a signal is pending.
    pub fn check_signal(&self) -> io::Result<()> {
        match PENDING_SIGNAL.load(SeqCst) {
            0 => Ok(()),
            signal => Err(io::Error::other(format!("stopped by signal {signal}"))),
        }
    }

    /// Wraps `out` in a writer that fails once a signal is pending, so that the process exits promptly.
    pub fn wrap_writer(&self, out: impl Write) -> impl Write {
        InterruptibleWriter(out, self)
    }
}

struct InterruptibleWriter<'a, W>(W, &'a SignalDeferralGuard);

impl<W: Write> Write for InterruptibleWriter<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.check_signal()?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
