//! Turns the `SIGBUS` from a mapped input that was truncated into an error with exit status 1.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

struct WatchedMapping {
    addresses: Range<usize>,
    message: String,
    previous_action: libc::sigaction,
}

static WATCHED: OnceLock<WatchedMapping> = OnceLock::new();

/// Makes a fault in `mapping` print `message` and exit. Only the first call has an effect.
pub fn exit_on_fault(mapping: &[u8], message: String) {
    let Range { start, end } = mapping.as_ptr_range();
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` requires.
    unsafe {
        let (mut action, mut previous_action): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        libc::sigaction(libc::SIGBUS, std::ptr::null(), &mut previous_action);
        if WATCHED.set(WatchedMapping { addresses: start.addr()..end.addr(), message, previous_action }).is_ok() {
            action.sa_sigaction = handle_fault as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
        }
    }
}

extern "C" fn handle_fault(signal: libc::c_int, info: *mut libc::siginfo_t, _context: *mut libc::c_void) {
    static IS_EXITING: AtomicBool = AtomicBool::new(false);
    let Some(watched) = WATCHED.get() else { return };
    // SAFETY: the kernel passes a valid `info`, and a signal handler may call each of these functions.
    unsafe {
        if !watched.addresses.contains(&(*info).si_addr().addr()) {
            // The access is repeated on return, and then faults with the previous handler.
            libc::sigaction(signal, &watched.previous_action, std::ptr::null_mut());
            return;
        }
        // Several threads may fault at once. One reports, and the others wait for its exit.
        while IS_EXITING.swap(true, Ordering::SeqCst) {
            libc::pause();
        }
        libc::write(libc::STDERR_FILENO, watched.message.as_ptr().cast(), watched.message.len());
        libc::_exit(1);
    }
}
