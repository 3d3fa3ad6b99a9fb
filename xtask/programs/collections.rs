//! Rust's standard library: iterators, hash maps, B-trees, heaps, sorting, formatting and bounds checks.

mod workload;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap, VecDeque};
use std::hash::{BuildHasherDefault, DefaultHasher};

use workload::{Generator, parse_iteration_count, update_checksum};

/// A hash map with a fixed seed, so that every run does the same work.
type FixedHashMap<K, V> = HashMap<K, V, BuildHasherDefault<DefaultHasher>>;

fn compute_edit_distance(left: &str, right: &str) -> usize {
    let mut row: Vec<usize> = (0..=right.len()).collect();
    for (i, left_char) in left.chars().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, right_char) in right.chars().enumerate() {
            let cost = (diagonal + usize::from(left_char != right_char)).min(row[j].min(row[j + 1]) + 1);
            diagonal = std::mem::replace(&mut row[j + 1], cost);
        }
    }
    row[right.len()]
}

fn index_words(generator: &mut Generator) -> u64 {
    let text = (0..20_000).map(|_| generator.generate_word()).collect::<Vec<_>>().join(" ");
    let mut counts: FixedHashMap<&str, usize> = FixedHashMap::default();
    for word in text.split_whitespace() {
        *counts.entry(word).or_default() += 1;
    }
    let mut ranking: Vec<(&str, usize)> = counts.into_iter().collect();
    ranking.sort_unstable_by_key(|&(word, count)| (Reverse(count), word));
    let mut groups: BTreeMap<(usize, usize), Vec<String>> = BTreeMap::new();
    for pair in ranking.windows(2) {
        let key = (compute_edit_distance(pair[0].0, pair[1].0), pair[0].0.len());
        groups.entry(key).or_default().push(format!("{}:{}", pair[0].0.to_uppercase(), pair[0].1));
    }
    groups.values().flatten().map(String::as_str).fold(0, update_checksum)
}

fn compute_shortest_paths(generator: &mut Generator) -> u64 {
    const SIZE: usize = 120;
    let costs: Vec<Vec<usize>> = (0..SIZE).map(|_| (0..SIZE).map(|_| generator.generate_number(9)).collect()).collect();
    let mut distances: Vec<Vec<Option<usize>>> = vec![vec![None; SIZE]; SIZE];
    let mut queue: BinaryHeap<Reverse<(usize, usize, usize)>> = BinaryHeap::from([Reverse((0, 0, 0))]);
    while let Some(Reverse((distance, x, y))) = queue.pop() {
        if distances[y][x].is_some() {
            continue;
        }
        distances[y][x] = Some(distance);
        queue.extend([(0, 1), (1, 0), (0, -1), (-1, 0)].into_iter().filter_map(|(dx, dy)| {
            let (x, y) = (x.checked_add_signed(dx)?, y.checked_add_signed(dy)?);
            let cost = costs.get(y)?.get(x)?;
            distances[y][x].is_none().then_some(Reverse((distance + cost, x, y)))
        }));
    }
    distances.iter().flatten().flatten().map(|&distance| distance as u64).sum()
}

fn compute_window_statistics(generator: &mut Generator) -> u64 {
    let mut samples: Vec<usize> = (0..20_000).map(|_| generator.generate_number(5000)).collect();
    let mut window: VecDeque<usize> = VecDeque::new();
    let mut histogram: BTreeMap<usize, u32> = BTreeMap::new();
    let mut total: usize = 0;
    for &sample in &samples {
        window.push_back(sample);
        *histogram.entry(sample).or_default() += 1;
        if window.len() > 500
            && let Some(oldest) = window.pop_front()
            && let Some(count @ 2..) = histogram.remove(&oldest)
        {
            histogram.insert(oldest, count - 1);
        }
        total += histogram.range(sample..).nth(2).map_or(0, |(value, _)| value - sample);
    }
    samples.sort_by_key(|sample| sample % 1000);
    samples.dedup();
    let products =
        samples.chunks(7).zip(samples.iter().rev()).map(|(chunk, factor)| chunk.iter().sum::<usize>() * factor);
    (total + products.filter(|product| product % 3 != 0).sum::<usize>()) as u64
}

fn main() {
    let mut generator = Generator::default();
    for _ in 0..parse_iteration_count() {
        for run_workload in [index_words, compute_shortest_paths, compute_window_statistics] {
            println!("{:x}", run_workload(&mut generator));
        }
    }
}
