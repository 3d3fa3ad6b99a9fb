//! Runs tasks that depend on each other. The ready task with the costliest chain of dependents starts first.

use std::collections::BinaryHeap;
use std::sync::{Condvar, Mutex, PoisonError};

use super::{OnPanic, Threads};
use crate::shared_vec::lock;

/// One unit of work for [`Threads::map_tasks`].
#[derive(Debug)]
pub struct Task<'a, T> {
    /// The argument of the work.
    pub item: T,
    /// The indices of the tasks that must finish first. Each is less than the index of this task.
    pub dependencies: &'a [u32],
    /// An estimate of the run time, in any unit.
    pub cost: u64,
}

struct Queue<T> {
    items: Vec<Option<T>>,
    /// The priority and the index of each task whose dependencies have finished.
    ready: BinaryHeap<(u64, usize)>,
    unfinished_dependency_counts: Vec<usize>,
    /// Zero also stops the workers after a panic.
    unstarted_count: usize,
    /// The number of workers that wait for a task. A notification is a system call even without any.
    waiting_count: usize,
}

impl Threads {
    /// Applies `work` to the item of each task after its dependencies have finished, and returns the results in the
    /// order of `tasks`. Each thread calls `create_scratch` once.
    ///
    /// # Panics
    /// If a task depends on itself or on a later task.
    pub fn map_tasks<T: Send, S, R: Send>(
        self,
        tasks: Vec<Task<'_, T>>,
        create_scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, T) -> R + Sync,
    ) -> Vec<R> {
        let mut dependents: Vec<Vec<usize>> = vec![Vec::new(); tasks.len()];
        let mut priorities: Vec<u64> = vec![0; tasks.len()];
        for (index, task) in tasks.iter().enumerate().rev() {
            priorities[index] += task.cost;
            for dependency in task.dependencies.iter().map(|&dependency| dependency as usize) {
                assert!(dependency < index, "task {index} depends on the later task {dependency}");
                dependents[dependency].push(index);
                priorities[dependency] = priorities[dependency].max(priorities[index]);
            }
        }
        let threads = Threads(self.count().min(tasks.len()));
        if threads.0 <= 1 {
            return threads.map(tasks.into_iter().map(|task| task.item), create_scratch, work);
        }
        let roots = (0..tasks.len()).filter(|&index| tasks[index].dependencies.is_empty());
        let queue = Mutex::new(Queue {
            ready: roots.map(|index| (priorities[index], index)).collect(),
            unfinished_dependency_counts: tasks.iter().map(|task| task.dependencies.len()).collect(),
            unstarted_count: tasks.len(),
            waiting_count: 0,
            items: tasks.into_iter().map(|task| Some(task.item)).collect(),
        });
        let queue_changed = Condvar::new();
        let worker = || {
            let _guard = OnPanic(|| {
                lock(&queue).unstarted_count = 0;
                queue_changed.notify_all();
            });
            let (mut scratch, mut results) = (create_scratch(), Vec::<(usize, R)>::new());
            let mut state = lock(&queue);
            while state.unstarted_count > 0 {
                let Some((_, index)) = state.ready.pop() else {
                    state.waiting_count += 1;
                    state = queue_changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                    state.waiting_count -= 1;
                    continue;
                };
                state.unstarted_count -= 1;
                let item: T = state.items[index].take().expect("a task becomes ready once");
                if state.waiting_count > 0 && (!state.ready.is_empty() || state.unstarted_count == 0) {
                    queue_changed.notify_all();
                }
                drop(state);
                results.push((index, work(&mut scratch, item)));
                state = lock(&queue);
                for &dependent in &dependents[index] {
                    state.unfinished_dependency_counts[dependent] -= 1;
                    if state.unfinished_dependency_counts[dependent] == 0 {
                        state.ready.push((priorities[dependent], dependent));
                    }
                }
            }
            results
        };
        let mut results: Vec<(usize, R)> = threads.run(worker, worker).into_iter().flatten().collect();
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
