//! `Threads::map_tasks`, on which bottom-up sequences run.

use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;
use ir_core::{Task, Threads};

fn create_tasks(dependencies: &[Vec<u32>]) -> Vec<Task<'_, usize>> {
    dependencies
        .iter()
        .enumerate()
        .map(|(item, dependencies)| Task { item, dependencies, cost: item as u64 * 7 % 5 })
        .collect()
}

/// The lists may have duplicates.
fn generate_dependencies(rng: &mut Rng) -> Vec<Vec<u32>> {
    (0..rng.u32(..40)).map(|index| (0..rng.u32(..=index.min(3))).map(|_| rng.u32(..index)).collect()).collect()
}

#[test]
fn a_task_starts_after_its_dependencies_and_results_are_in_order() {
    for seed in 0..100 {
        let dependencies = generate_dependencies(&mut Rng::with_seed(seed));
        let is_finished = Vec::from_iter(dependencies.iter().map(|_| AtomicBool::new(false)));
        let run_task = |(): &mut (), index: usize| {
            assert!(
                dependencies[index].iter().all(|&dependency| is_finished[dependency as usize].load(Ordering::SeqCst))
            );
            std::thread::yield_now();
            assert!(!is_finished[index].swap(true, Ordering::SeqCst));
            index
        };
        let results = Threads::new(1 + seed as usize % 4).map_tasks(create_tasks(&dependencies), || (), run_task);
        assert_eq!(results, Vec::from_iter(0..dependencies.len()));
    }
}

#[test]
fn a_panic_stops_the_waiting_threads_and_reaches_the_caller() {
    let chain = Vec::from_iter((0..8u32).map(|index| Vec::from_iter(index.checked_sub(1))));
    for failing_index in 0..chain.len() {
        let run_task = |(): &mut (), index: usize| {
            if index >= failing_index {
                std::panic::panic_any(index);
            }
        };
        let payload = std::panic::catch_unwind(|| Threads::new(4).map_tasks(create_tasks(&chain), || (), run_task));
        assert_eq!(payload.unwrap_err().downcast_ref(), Some(&failing_index));
    }
}

#[test]
#[should_panic(expected = "task 0 depends on the later task 1")]
fn a_dependency_on_a_later_task_is_rejected() {
    Threads::new(2).map_tasks(create_tasks(&[vec![1], vec![]]), || (), |(), _| ());
}
