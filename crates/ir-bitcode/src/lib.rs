//! Reads and writes LLVM bitcode.
//!
//! `bits` implements the container: blocks, records and abbreviations. `format` defines the encoding of record fields
//! for both directions. `read` and `write` map records to a [`Module`](ir_core::Module) and back.

mod bits;
mod format;
mod read;
#[cfg(feature = "tree")]
pub mod tree;
mod write;

pub use read::{is_bitcode, read};
pub use write::write;

/// Splits `items` into consecutive batches. The total `weight` of each but the last is at least `min_weight`.
fn split_into_batches<T>(items: &[T], min_weight: usize, weight: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut sum = 0;
    let ends_batch = |item: &T| {
        sum = if sum >= min_weight { 0 } else { sum } + weight(item);
        sum >= min_weight
    };
    items.split_inclusive(ends_batch).collect()
}

/// Clears `table` and caps its capacity, so that the cost of the next clear depends on recent use, not on peak size.
fn clear_and_shrink<K: Eq + std::hash::Hash, V>(table: &mut hashbrown::HashMap<K, V>) {
    let entry_count = table.len();
    table.clear();
    table.shrink_to(16 * entry_count + 1024);
}
