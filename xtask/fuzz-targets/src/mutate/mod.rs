//! Mutations that preserve the structure of an input, so that it passes the first checks of a reader.

mod records;
mod tokens;

use fastrand::Rng;

/// Boundary values that are likely to cause overflows.
const BOUNDARY_VALUES: [u64; 14] =
    [0, 1, 7, 63, 64, 65, 255, 256, 65_535, 65_536, (1 << 31) - 1, (1 << 32) - 1, 1 << 32, u64::MAX];

/// Returns `input` after a few mutations, which may splice in parts of `donor`; `None` if it is bitcode with a
/// malformed container.
pub fn mutate(input: &[u8], donor: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let change = if ir_bitcode::is_bitcode(input) { records::change } else { tokens::change };
    (0..rng.u32(0..5).saturating_sub(2)).try_fold(change(input, donor, rng)?, |last, _| change(&last, donor, rng))
}

fn pick<'a, T>(items: &'a [T], rng: &mut Rng) -> Option<&'a T> {
    rng.choice(items)
}

/// Removes, repeats or moves the item at `index`.
fn rearrange<T: Clone>(items: &mut Vec<T>, index: usize, rng: &mut Rng) {
    let item = if rng.u32(0..3) == 0 { items[index].clone() } else { items.remove(index) };
    if rng.u32(0..3) != 0 {
        items.insert((index + rng.usize(0..9)).saturating_sub(4).min(items.len()), item);
    }
}
