//! Running independent work on several threads, with results in order.
//!
//! Threads are scoped to one call and the caller works too, so there is no pool to start, and a small job starts no
//! thread at all.

mod stream;
mod task_graph;

use std::sync::Mutex;

pub use task_graph::Task;

use crate::shared_vec::lock;

/// The stack size of a worker. It suffices for recursion up to [`MAX_NESTING`](crate::limits::MAX_NESTING), even in an
/// unoptimised build.
const STACK_BYTES: usize = 8 << 20;

/// How many threads a job may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threads(usize);

impl Default for Threads {
    fn default() -> Threads {
        Threads::all()
    }
}

impl Threads {
    /// Only the calling thread.
    pub const ONE: Threads = Threads(1);

    /// Allows up to `count` threads, or one without the feature `threads`.
    pub fn new(count: usize) -> Threads {
        Threads(if cfg!(feature = "threads") { count.max(1) } else { 1 })
    }

    /// Allows one thread for each core. The cores are counted only when a job is large enough to use two.
    pub const fn all() -> Threads {
        Threads(if cfg!(feature = "threads") { usize::MAX } else { 1 })
    }

    /// Returns the number of threads.
    pub fn count(self) -> usize {
        static CORES: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        match self.0 {
            usize::MAX => *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from)),
            count => count,
        }
    }

    /// Limits the thread count so that each thread has at least `per_thread` units of `work`.
    pub fn for_work(self, work: usize, per_thread: usize) -> Threads {
        if work / per_thread < 2 { Threads::ONE } else { Threads(self.count().min(work / per_thread)) }
    }

    /// Limits the thread count to what is profitable for a transformation of `inst_count` instructions.
    pub fn for_instructions(self, inst_count: usize) -> Threads {
        const INSTS_PER_THREAD: usize = 8192;
        self.for_work(inst_count, INSTS_PER_THREAD)
    }

    /// Runs `on_caller` on this thread and `worker` on the others, and returns their results.
    fn run<R: Send>(self, worker: impl Fn() -> R + Sync, on_caller: impl FnOnce() -> R) -> Vec<R> {
        std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &worker).ok();
            let handles: Vec<_> = (1..self.0).map_while(spawn).collect();
            let mut results = vec![on_caller()];
            results
                .extend(handles.into_iter().map(|h| h.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))));
            results
        })
    }

    /// Runs `first` and `second`, concurrently if there is more than one thread.
    pub fn join<A, B: Send>(self, first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
        let (second, mut first_result) = (Mutex::new(Some(second)), None);
        let run_second = || {
            let job = lock(&second).take();
            job.map(|job| job())
        };
        let results = Threads(self.count().min(2)).run(run_second, || {
            first_result = Some(first());
            run_second()
        });
        first_result.zip(results.into_iter().flatten().next()).expect("each job runs once")
    }

    /// Applies `work` to each item, and returns the results in the order of the items. Each thread creates one scratch
    /// value.
    pub fn map<T, S, R: Send>(
        self,
        items: impl ExactSizeIterator<Item = T> + Send,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, T) -> R + Sync,
    ) -> Vec<R> {
        let (total, threads) = (items.len(), Threads(self.count().min(items.len())));
        if threads.0 <= 1 {
            let mut scratch = scratch();
            return items.map(|item| work(&mut scratch, item)).collect();
        }
        // Batching small items reduces contention on the lock.
        let batch_len = (total / (threads.0 * 64)).max(1);
        let queue = Mutex::new(items.enumerate());
        let worker = || {
            let (mut scratch, mut batch, mut done) = (scratch(), Vec::new(), Vec::new());
            loop {
                batch.extend(lock(&queue).by_ref().take(batch_len));
                let Some(&(first, _)) = batch.first() else { return done };
                done.push((first, batch.drain(..).map(|(_, item)| work(&mut scratch, item)).collect::<Vec<R>>()));
            }
        };
        let mut batches: Vec<_> = threads.run(worker, worker).into_iter().flatten().collect();
        batches.sort_unstable_by_key(|batch| batch.0);
        let mut results = Vec::with_capacity(total);
        batches.into_iter().for_each(|batch| results.extend(batch.1));
        results
    }
}

/// Calls its closure if the thread panics, so that other threads stop waiting for a result that will never come.
struct OnPanic<F: Fn()>(F);

impl<F: Fn()> Drop for OnPanic<F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0();
        }
    }
}
