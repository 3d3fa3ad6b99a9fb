//! The input of the check `rust-program`, for x86-64. It is not a module of xtask.

use std::arch::global_asm;
use std::arch::x86_64::{_pdep_u64, _pext_u64};
use std::hint::black_box;
use std::sync::atomic::{AtomicI16, AtomicU8, AtomicU32, AtomicU64, Ordering};
use std::sync::{Mutex, mpsc};
use std::{panic, thread};

global_asm!(".globl add_in_assembly", "add_in_assembly:", "lea rax, [rdi + rsi]", "ret");
global_asm!(".globl triple_in_assembly", "triple_in_assembly:", "lea rax, [rdi + 2 * rdi]", "ret");

unsafe extern "C" {
    safe fn add_in_assembly(left: u64, right: u64) -> u64;
    safe fn triple_in_assembly(value: u64) -> u64;
}

#[inline(never)]
fn allocate_id() -> u32 {
    static NEXT_ID: AtomicU32 = AtomicU32::new(100);
    NEXT_ID.fetch_add(1, Ordering::Relaxed)
}

#[inline(never)]
fn run_threads(iteration_count: u64) {
    let (sum, maximum, inverted, total) = (AtomicU64::new(0), AtomicI16::new(-5), AtomicU8::new(90), Mutex::new(0.0));
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for index in 0..iteration_count {
                    sum.fetch_add(index, Ordering::Relaxed);
                    maximum.fetch_max(index as i16, Ordering::AcqRel);
                    inverted.fetch_nand(255, Ordering::SeqCst);
                    *total.lock().unwrap() += 0.25;
                }
                sender.send(allocate_id()).unwrap();
            });
        }
    });
    let id_sum: u32 = receiver.try_iter().sum();
    println!("threads: {sum:?} {maximum:?} {inverted:?} {} {id_sum}", total.lock().unwrap());
}

struct DropCounter<'a>(&'a AtomicU32);

impl Drop for DropCounter<'_> {
    fn drop(&mut self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[inline(never)]
fn panic_at_depth(depth: u32, drop_count: &AtomicU32) {
    let _counter = DropCounter(drop_count);
    if depth == 0 {
        panic::panic_any(42_u32);
    }
    panic_at_depth(depth - 1, drop_count);
}

#[inline(never)]
fn run_unwinding(depth: u32) {
    let drop_count = AtomicU32::new(0);
    panic::set_hook(Box::new(|_| {}));
    let payload = panic::catch_unwind(|| panic_at_depth(depth, &drop_count)).unwrap_err();
    let is_thread_failed = thread::spawn(|| panic!("expected")).join().is_err();
    println!("unwinding: {:?} {drop_count:?} {is_thread_failed}", payload.downcast_ref::<u32>());
}

#[inline(never)]
fn run_floats(single: f32, double: f64, integer: u64) {
    let (scaled, root) = (single * 0.1, double.sqrt());
    println!("floats: {scaled} {root} {} {}", double * 1234567.0, integer as f32);
    let not_a_number = double * f64::NAN;
    println!("limits: {} {} {} {}", single.min(f32::INFINITY), not_a_number.max(-0.5), -double / 0.0, not_a_number as i32);
}

#[target_feature(enable = "bmi2")]
#[inline(never)]
fn deposit_and_extract(value: u64, mask: u64) -> (u64, u64) {
    (_pdep_u64(value, mask), _pext_u64(value, mask))
}

fn main() {
    run_threads(black_box(10_000));
    run_unwinding(black_box(6));
    run_floats(black_box(3.0), black_box(2.0), black_box(u64::MAX));
    println!("assembly: {}", triple_in_assembly(add_in_assembly(black_box(5), 9)));
    if is_x86_feature_detected!("bmi2") {
        // SAFETY: the CPU has the feature `bmi2`.
        let (deposited, extracted) = unsafe { deposit_and_extract(black_box(0x1234_5678), black_box(0xff00_f0f0)) };
        println!("bmi2: {deposited:#x} {extracted:#x}");
    }
}
