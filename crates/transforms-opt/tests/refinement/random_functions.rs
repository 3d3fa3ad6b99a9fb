//! Each pass runs on a generated function, on its promoted form, in a random sequence, and in the order of `-O2`.

use fastrand::Rng;
use ir_core::OptLevel;
use preisel_transforms_opt::create_pipeline;
use refinement::generate::{Family, generate_module};
use refinement::parse_module;

use crate::harness::{Source, Statistics, create_passes, get_pass_name, get_seeds};

const SEQUENCE_LENGTH: usize = 16;

fn check_family(family: Family, default_count: u64) {
    let (passes, mut statistics) = (create_passes(), Statistics::default());
    let find_pass = |name: &str| passes.iter().find(|pass| get_pass_name(pass) == name).unwrap();
    let (mem2reg, pipeline) = (find_pass("mem2reg"), create_pipeline(OptLevel::O2));
    let seeds = get_seeds(default_count);
    let has_representative_size = seeds.end - seeds.start >= default_count;
    for seed in seeds {
        let create_source = || {
            Source::new(
                parse_module(&generate_module(family, seed)),
                format!("{family:?}, seed {seed}"),
                vec!["f".to_owned()],
            )
        };
        let mut source = create_source();
        source.check_each_pass(&passes, &mut statistics);
        if source.apply_pass(mem2reg, &mut statistics) {
            source.check_each_pass(&passes, &mut statistics);
        }
        let mut rng = Rng::with_seed(seed);
        (0..SEQUENCE_LENGTH).for_each(|_| _ = source.apply_pass(rng.choice(&passes).unwrap(), &mut statistics));
        source = create_source();
        pipeline.iter().for_each(|step| _ = source.apply_pass(find_pass(step.name), &mut statistics));
    }
    if has_representative_size {
        statistics.assert_mostly_decided();
    }
}

#[test]
fn straight_line_code_is_refined() {
    check_family(Family::StraightLine, 30);
}

#[test]
fn branches_are_refined() {
    check_family(Family::Branches, 15);
}

#[test]
fn loops_are_refined() {
    check_family(Family::Loops, 8);
}

#[test]
fn memory_accesses_are_refined() {
    check_family(Family::Memory, 8);
}

#[test]
fn calls_are_refined() {
    check_family(Family::Calls, 5);
}

#[test]
fn arbitrary_graphs_are_refined() {
    check_family(Family::Graph, 10);
}
