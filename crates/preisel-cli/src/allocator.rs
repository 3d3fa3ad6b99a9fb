//! The system allocator, tuned for a short-lived process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::process;

/// Reports allocation failure as an ordinary error with exit status 1, instead of aborting.
struct ExitOnOomAllocator;

#[global_allocator]
static ALLOCATOR: ExitOnOomAllocator = ExitOnOomAllocator;

#[inline(always)]
fn exit_if_null(block: *mut u8) -> *mut u8 {
    if block.is_null() { exit_out_of_memory() } else { block }
}

#[cold]
fn exit_out_of_memory() -> ! {
    let _ = io::stderr().write_all(b"preisel: error: out of memory\n");
    process::exit(1)
}

// SAFETY: each call goes to the system's allocator unchanged, and exiting does not unwind.
unsafe impl GlobalAlloc for ExitOnOomAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the same contract.
        exit_if_null(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        exit_if_null(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        exit_if_null(unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Configures the heap to grow in large steps and never shrink. By default it grows by a few pages per system call, and
/// each such call stalls the other threads. Untouched pages cost nothing.
pub fn configure_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, bytes) in
        [(libc::M_TOP_PAD, 16 << 20), (libc::M_TRIM_THRESHOLD, 1 << 30), (libc::M_MMAP_THRESHOLD, 1 << 20)]
    {
        // SAFETY: the call takes only integers, and no other thread is running yet.
        unsafe { libc::mallopt(setting, bytes) };
    }
}
