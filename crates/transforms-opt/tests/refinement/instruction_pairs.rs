//! Each pass runs on the functions of two instructions. They are in a fixed random order, and a case is one batch.

use fastrand::Rng;
use refinement::generate::enumerate_instruction_pairs;
use refinement::parse_module;

use crate::harness::{Source, Statistics, create_passes, get_seeds};

const BATCH_SIZE: usize = 20;

#[test]
fn instruction_pairs_are_refined() {
    let (passes, mut statistics) = (create_passes(), Statistics::default());
    let mut functions = Vec::from_iter(enumerate_instruction_pairs());
    Rng::with_seed(0).shuffle(&mut functions);
    let batches = Vec::from_iter(functions.chunks(BATCH_SIZE));
    for seed in get_seeds(25).take(batches.len()) {
        let batch = batches[seed as usize % batches.len()];
        let names = Vec::from_iter((0..batch.len()).map(|index| format!("f{index}")));
        let functions = names
            .iter()
            .zip(batch)
            .map(|(name, (ty, body))| format!("define {ty} @{name}(i3 %a, i3 %b) {{\n{body}}}\n"));
        let module = parse_module(&functions.collect::<String>());
        Source::new(module, format!("instruction pairs, seed {seed}"), names).check_each_pass(&passes, &mut statistics);
    }
    assert_eq!(statistics.undecided_count, 0, "{statistics:?}");
}
