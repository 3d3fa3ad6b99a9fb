//! Properties of the whole library, on seeded random programs and on every shape of module.

use std::fs;

use ir_generators::shapes;
use preisel::{LlvmVersion, Module, Threads};

use super::{bitcode, mutate, pipeline, read, read_for_release, text, try_module};

const TRIPLES: [&str; 6] =
    ["x86_64-linux", "armv7-linux", "aarch64-linux", "ppc64-linux", "amdgcn-amd-amdhsa", "xcore"];

fn small_modules() -> impl Iterator<Item = String> {
    // AMDGPU keeps its stack in another address space than the programs do.
    let triples = TRIPLES.iter().filter(|triple| !triple.starts_with("amdgcn"));
    let programs = (0..20).zip(triples.cycle()).map(|(seed, triple)| ir_generators::generate_program(seed, triple, 3));
    programs.chain(shapes::ALL.iter().map(|shape| shape.generate_module(20)))
}

/// Returns the printed lines, without the comments that list predecessors: bitcode does not keep their order.
fn lines(module: &Module) -> Vec<String> {
    let line = |line: &str| line.split("; preds").next().unwrap_or_default().to_owned();
    preisel::to_text(module).lines().map(line).collect()
}

#[test]
fn writing_then_reading_is_the_identity() {
    let one = Threads::new(1);
    for input in small_modules() {
        let mut module = read(input.as_bytes(), one).unwrap();
        for passes in ["verify", if input.starts_with("target") { "default" } else { "call-combine,load-pre" }] {
            pipeline(passes, one).run(&mut module).unwrap();
            let (from_text, from_bitcode) =
                (read(&text(&module, one), one), read(&bitcode(&module, one).unwrap(), one));
            let (from_text, from_bitcode) = (from_text.unwrap(), from_bitcode.unwrap());
            assert_eq!(lines(&from_text), lines(&module));
            assert_eq!(lines(&from_bitcode), lines(&module));
        }
    }
}

#[test]
fn any_thread_count_gives_the_same_bytes() {
    // These are large enough for each phase to start threads.
    let shape = |name, count, triple| {
        format!("target triple = \"{triple}\"\n{}", shapes::get_shape(name).generate_module(count))
    };
    let inputs = [
        ir_generators::generate_program(1, "armv7-linux", 250),
        shape("atomics", 600, "ppc64-linux"),
        shape("thread-locals", 6_000, "xcore"),
        shape("nodes-in-a-cycle", 40_000, "x86_64-linux"),
    ];
    for input in inputs {
        let [first, rest @ ..] = [1, 2, 7].map(Threads::new).map(|threads| {
            let mut module = read(input.as_bytes(), threads).unwrap();
            pipeline("default", threads).run(&mut module).unwrap();
            let written = bitcode(&module, threads).unwrap();
            [text(&module, threads), text(&read(&written, threads).unwrap(), threads), written]
        });
        assert!(rest.iter().all(|outputs| *outputs == first), "{input:.40}");
    }
}

#[test]
fn every_pass_leaves_every_shape_valid() {
    for (shape, triple) in shapes::ALL.iter().flat_map(|shape| TRIPLES.map(|triple| (shape, triple))) {
        let is_accepted = try_module(format!("target triple = \"{triple}\"\n{}", shape.generate_module(5)).as_bytes());
        assert!(is_accepted, "{} for {triple}", shape.name);
    }
}

#[test]
fn llvm_23_samples_stay_valid_whether_or_not_they_convert() {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/llvm-23/Inputs");
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let samples = Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|extension| extension == "ll")));
    assert!(!samples.is_empty());
    for path in samples {
        let (input, one) = (fs::read(&path).unwrap(), Threads::new(1));
        let module = read_for_release(&input, LlvmVersion::V23, one).unwrap();
        assert!(try_module(&bitcode(&module, one).unwrap()), "{}", path.display());
    }
}

#[test]
fn a_changed_input_is_rejected_or_stays_valid() {
    let (one, rng) = (Threads::new(1), &mut fastrand::Rng::with_seed(1));
    let texts = Vec::from_iter(shapes::ALL.iter().map(|shape| shape.generate_module(3).into_bytes()));
    let bitcodes = Vec::from_iter(texts.iter().map(|text| bitcode(&read(text, one).unwrap(), one).unwrap()));
    for inputs in [texts, bitcodes] {
        let pairs = inputs.iter().flat_map(|input| inputs.iter().map(move |donor| (input, donor)));
        let changed = pairs.filter_map(|(input, donor)| mutate(input, donor, rng));
        let accepted = changed.filter(|input| try_module(input)).count();
        assert!((20..700).contains(&accepted), "{accepted}");
    }
}
