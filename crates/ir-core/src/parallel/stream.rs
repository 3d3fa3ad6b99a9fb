//! Produces chunks in parallel, and consumes them in order.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};

use super::{OnPanic, Threads};
use crate::shared_vec::lock;

impl Threads {
    /// Calls `produce` in parallel to fill a buffer for each of `count` chunks, and passes the buffers to `consume` in
    /// order, on the calling thread. Only a few chunks are buffered at a time. Buffers are reused, and are cleared
    /// before `produce`.
    pub fn stream<S, T: Send, E>(
        self,
        count: usize,
        scratch: impl Fn() -> S + Sync,
        produce: impl Fn(&mut S, usize, &mut Vec<T>) + Sync,
        mut consume: impl FnMut(&[T]) -> Result<(), E>,
    ) -> Result<(), E> {
        let threads = Threads(self.count().min(count).max(1));
        let state =
            Mutex::new(StreamState { consumed: 0, started: VecDeque::new(), free_buffers: Vec::new(), stopped: false });
        let stream = Stream { state, changed: Condvar::new(), count, window: 4 * threads.0 };
        let mut result = Ok(());
        let producer = || stream.work(&mut scratch(), &produce, None);
        threads.run(producer, || {
            let mut consume = |items: &[T]| {
                result = consume(items);
                result.is_ok()
            };
            stream.work(&mut scratch(), &produce, Some(&mut consume));
        });
        result
    }
}

struct Stream<T> {
    state: Mutex<StreamState<T>>,
    changed: Condvar,
    count: usize,
    window: usize,
}

struct StreamState<T> {
    consumed: usize,
    /// The chunks that were started and not yet consumed; `None` while one is being produced.
    started: VecDeque<Option<Vec<T>>>,
    free_buffers: Vec<Vec<T>>,
    stopped: bool,
}

/// Returns whether to continue.
type Consumer<'a, T> = &'a mut dyn FnMut(&[T]) -> bool;

impl<T> Stream<T> {
    fn work<S>(
        &self,
        scratch: &mut S,
        produce: &impl Fn(&mut S, usize, &mut Vec<T>),
        mut consume: Option<Consumer<'_, T>>,
    ) {
        let _guard = OnPanic(|| {
            lock(&self.state).stopped = true;
            self.changed.notify_all();
        });
        let mut state = lock(&self.state);
        while !state.stopped && state.consumed < self.count {
            let next = state.consumed + state.started.len();
            if let Some(consume) = &mut consume
                && let Some(mut buffer) = state.started.front_mut().and_then(Option::take)
            {
                drop(state);
                let go_on = consume(&buffer);
                buffer.clear();
                state = lock(&self.state);
                state.started.pop_front();
                state.free_buffers.push(buffer);
                state.consumed += 1;
                state.stopped |= !go_on;
            } else if next < self.count && state.started.len() < self.window {
                let mut buffer = state.free_buffers.pop().unwrap_or_default();
                state.started.push_back(None);
                drop(state);
                produce(scratch, next, &mut buffer);
                state = lock(&self.state);
                let position = next - state.consumed;
                state.started[position] = Some(buffer);
            } else {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            self.changed.notify_all();
        }
    }
}
