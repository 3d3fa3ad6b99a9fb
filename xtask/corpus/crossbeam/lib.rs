//! Instantiates crossbeam's generic types, which generate no code until they are used.

use crossbeam::atomic::AtomicCell;
use crossbeam::deque::{Injector, Worker};
use crossbeam::queue::{ArrayQueue, SegQueue};
use crossbeam::{channel, select};

pub fn channels(capacity: usize) -> u64 {
    let (bounded_sender, bounded) = channel::bounded(capacity);
    let (unbounded_sender, unbounded) = channel::unbounded();
    crossbeam::scope(|scope| {
        scope.spawn(|_| bounded_sender.send(1u64));
        scope.spawn(|_| unbounded_sender.send(String::from("two")));
        select! {
            recv(bounded) -> number => number.unwrap_or(0),
            recv(unbounded) -> text => text.map_or(0, |text| text.len() as u64),
        }
    })
    .unwrap_or(0)
}

pub fn steal(injector: &Injector<u32>, worker: &Worker<u32>) -> Option<u32> {
    injector.push(1);
    worker.push(2);
    worker.pop().or_else(|| injector.steal_batch_and_pop(worker).success()).or_else(|| worker.stealer().steal().success())
}

pub fn queues(array: &ArrayQueue<u16>, segments: &SegQueue<u16>) -> Option<u16> {
    segments.push(array.pop()?);
    array.force_push(segments.pop()?)
}

pub fn cells(byte: &AtomicCell<u8>, half: &AtomicCell<i16>, word: &AtomicCell<u64>, wide: &AtomicCell<u128>) -> u128 {
    half.fetch_max(byte.fetch_nand(3).into());
    word.fetch_min(word.fetch_xor(5));
    wide.swap(half.fetch_or(1) as u128)
}
