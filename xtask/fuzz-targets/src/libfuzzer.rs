//! The entry points for libFuzzer. `cargo xtask fuzz coverage` builds and links them; `PREISEL_FUZZ` names the reader
//! under test.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;
use std::sync::{LazyLock, Mutex};
use std::{env, fs, io, panic, slice};

use fastrand::Rng;

use crate::{mutate, try_module, try_settings};

const SAMPLED_ONE_IN: u64 = 64;

/// Tests one input. An input that panics is saved in the directory `failures`, and fuzzing continues.
///
/// # Safety
/// `data` must point to `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> i32 {
    const KEEP_OUT_OF_CORPUS: i32 = -1;
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    static ATTEMPT: LazyLock<fn(&[u8]) -> bool> = LazyLock::new(|| {
        panic::set_hook(Box::new(|panic| *LAST_PANIC.lock().expect("the hook does not panic") = panic.to_string()));
        if env::var("PREISEL_FUZZ").is_ok_and(|reader| reader == "settings") { try_settings } else { try_module }
    });
    // SAFETY: the caller guarantees `size` bytes, and libFuzzer passes no null pointer for an empty input.
    let input = unsafe { slice::from_raw_parts(data, size) };
    if let Ok(is_accepted) = panic::catch_unwind(|| ATTEMPT(input)) {
        // A rule that the verifier lacks has no code to cover, so inputs without new coverage must be checked too.
        if is_accepted && hash(input).is_multiple_of(SAMPLED_ONE_IN) {
            fs::write(format!("sampled/{:016x}", hash(input)), input).expect("the directory `sampled` must exist");
        }
        return 0;
    }
    save_failure(input, &LAST_PANIC.lock().expect("the hook does not panic"))
        .expect("the directory `failures` must exist");
    KEEP_OUT_OF_CORPUS
}

/// Mutates the `size` bytes at `data` in place, and returns the new size. It may splice in parts of a recent input.
///
/// # Safety
/// `data` must point to `capacity` bytes that nothing else uses, and `size` must be no more than that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMFuzzerCustomMutator(data: *mut u8, size: usize, capacity: usize, seed: u32) -> usize {
    unsafe extern "C" {
        fn LLVMFuzzerMutate(data: *mut u8, size: usize, capacity: usize) -> usize;
    }
    static DONOR: Mutex<Vec<u8>> = Mutex::new(Vec::new());
    static SEQUENCE: LazyLock<Option<Mutex<InputSequence>>> = LazyLock::new(|| {
        let seed: u64 = env::var("PREISEL_FUZZ_SEQUENCE").ok()?.parse().expect("PREISEL_FUZZ_SEQUENCE is a seed");
        Some(Mutex::new(InputSequence::new(seed).expect("the directory `seeds` is readable")))
    });
    let (mut rng, mut donor) = (Rng::with_seed(seed.into()), DONOR.lock().expect("a panic here aborts"));
    // SAFETY: the caller guarantees `capacity` exclusive bytes.
    let buffer = unsafe { slice::from_raw_parts_mut(data, capacity) };
    if let Some(sequence) = &*SEQUENCE {
        let input = sequence.lock().expect("a panic here aborts").generate_input(capacity);
        buffer[..input.len()].copy_from_slice(&input);
        return input.len();
    }
    let changed = (rng.u32(0..4) != 0).then(|| mutate(&buffer[..size], &donor, &mut rng)).flatten();
    if rng.u32(0..8) == 0 {
        *donor = buffer[..size].to_vec();
    }
    match changed.filter(|changed| (1..=capacity).contains(&changed.len())) {
        Some(changed) => {
            buffer[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        // SAFETY: `LLVMFuzzerMutate` has the same preconditions as this function.
        None => unsafe { LLVMFuzzerMutate(data, size, capacity) },
    }
}

/// Mutations of the files in `seeds` that depend only on a random seed. Coverage feedback depends on addresses and
/// hash keys, so a guided run cannot be reproduced.
struct InputSequence {
    seeds: Vec<Vec<u8>>,
    rng: Rng,
}

impl InputSequence {
    fn new(seed: u64) -> io::Result<InputSequence> {
        let mut seeds: Vec<Vec<u8>> =
            fs::read_dir("seeds")?.map(|entry| fs::read(entry?.path())).collect::<io::Result<_>>()?;
        seeds.retain(|input| !input.is_empty());
        seeds.sort_unstable();
        Ok(InputSequence { seeds, rng: Rng::with_seed(seed) })
    }

    /// Returns the next input, which has at most `capacity` bytes.
    fn generate_input(&mut self, capacity: usize) -> Vec<u8> {
        let rng = &mut self.rng;
        let [original, donor] = [(); 2].map(|()| &self.seeds[rng.usize(..self.seeds.len())]);
        let mutated = (rng.u32(0..4) != 0).then(|| mutate(original, donor, rng)).flatten();
        let mut input = mutated.filter(|input| !input.is_empty()).unwrap_or_else(|| {
            let mut input = original.clone();
            input[rng.usize(..original.len())] = rng.u8(..);
            input
        });
        input.truncate(capacity);
        input
    }
}

/// Saves `input` if it is the shortest for its kind of `panic`, which is the source location and the last words of the
/// message.
fn save_failure(input: &[u8], panic: &str) -> io::Result<()> {
    let (location, message) = panic.split_once('\n').unwrap_or((panic, ""));
    let words = message.split(' ').rev().filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase())).take(6);
    let kind = hash((location, Vec::from_iter(words)));
    let file = Path::new("failures").join(format!("{:08x}", kind as u32));
    if file.metadata().is_ok_and(|saved| saved.len() <= input.len() as u64) {
        return Ok(());
    }
    fs::write(&file, input)?;
    fs::write(file.with_extension("txt"), panic)
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
