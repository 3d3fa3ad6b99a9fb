//! Every module that `verify` accepts can be written as text and as bitcode, and read back.

mod edits;
mod operands;
mod rejected;

use std::path::PathBuf;

use preisel::{LlvmVersion, Module, Reader, Threads, Writer};

const EDIT_COUNT: usize = 40;

/// Returns the text and the bitcode of `module` for its release.
fn write_both_forms(module: &Module) -> [Vec<u8>; 2] {
    let (writer, [mut text, mut bitcode]) = (Writer::new(module.llvm_version()), [Vec::new(), Vec::new()]);
    writer.write_text(module, &mut text).expect("a verified module must be writable as text");
    writer.write_bitcode(module, &mut bitcode).expect("a verified module must be writable as bitcode");
    [text, bitcode]
}

/// Returns the lines of `text`, without the comments that list predecessors, whose order depends on the input format.
fn get_significant_lines(text: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(text).lines().map(|line| line.split("; preds").next().unwrap_or(line).to_owned()).collect()
}

/// Applies random edits to a valid module, and keeps each one that `verify` accepts.
fn generate_module(seed: u64, version: LlvmVersion) -> (Module, usize) {
    let (mut module, random, mut accepted_count) = (edits::create_module(version), operands::Random::new(seed), 0);
    for _ in 0..EDIT_COUNT {
        let mut edited = module.clone();
        edits::apply_random_edit(&mut edited, &random);
        if preisel::verify(&edited).is_ok() {
            (module, accepted_count) = (edited, accepted_count + 1);
        }
    }
    (module, accepted_count)
}

fn check_round_trip(module: &Module, forms: &[Vec<u8>; 2]) -> Result<(), String> {
    let mut reader = Reader::new("random");
    (reader.llvm_version, reader.threads) = (module.llvm_version(), Threads::ONE);
    let expected = get_significant_lines(&forms[0]);
    for (format, bytes) in ["text", "bitcode"].into_iter().zip(forms) {
        let read = reader.read(bytes).map_err(|error| format!("{format}: {error}"))?;
        let actual = get_significant_lines(&write_both_forms(&read.module)[0]);
        if actual != expected {
            let difference = expected.iter().zip(&actual).find(|(expected, actual)| expected != actual);
            return Err(format!("{format}: expected and actual line: {difference:?}"));
        }
    }
    Ok(())
}

/// `WRITABLE_SEED_COUNT` sets the number of modules, and `WRITABLE_OUTPUT_DIRECTORY` keeps them for LLVM to read.
#[test]
fn accepted_modules_survive_both_formats() {
    let seed_count: u64 = std::env::var("WRITABLE_SEED_COUNT").map_or(150, |count| count.parse().unwrap());
    let output_directory = std::env::var_os("WRITABLE_OUTPUT_DIRECTORY").map(PathBuf::from);
    let (mut failures, mut accepted_total) = (Vec::new(), 0);
    for (seed, &version) in (0..seed_count).zip(LlvmVersion::ALL.iter().cycle()) {
        let outcome = std::panic::catch_unwind(|| {
            let (module, accepted_count) = generate_module(seed, version);
            let forms = write_both_forms(&module);
            for (directory, (extension, bytes)) in output_directory.iter().cycle().zip(["ll", "bc"].iter().zip(&forms))
            {
                std::fs::write(directory.join(format!("{seed}-{version}.{extension}")), bytes).unwrap();
            }
            check_round_trip(&module, &forms).map(|()| accepted_count)
        });
        match outcome.unwrap_or_else(|_| Err("panicked".into())) {
            Ok(accepted_count) => accepted_total += accepted_count,
            Err(message) => failures.push(format!("seed {seed}: {message}")),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    let edit_total = seed_count as usize * EDIT_COUNT;
    assert!(
        (edit_total / 5..edit_total * 4 / 5).contains(&accepted_total),
        "{accepted_total} of {edit_total} edits were accepted"
    );
}
