//! The invariants that the fuzzer and the property tests check for every input. A violation panics.

#[cfg(test)]
mod bitcode_only;
#[cfg(feature = "libfuzzer")]
mod libfuzzer;
mod mutate;
#[cfg(test)]
mod properties;

use std::{io, str};

pub use mutate::mutate;
// The verifier of the readers. `preisel::verify` also rejects valid text that bitcode cannot hold.
use preisel::analysis::verify;
use preisel::ir::{DataLayout, Triple};
use preisel::{LlvmVersion, Module, Pipeline, Profiles, Reader, Threads, Verify, Writer};

/// Passes `input` to each parser of settings. Returns false, because it produces no module.
pub fn try_settings(input: &[u8]) -> bool {
    let _ = Profiles::parse("targets.toml", input);
    let Ok(text) = str::from_utf8(input) else { return false };
    let _ = Triple::new(&Triple::normalize(text));
    let _ = text.parse::<DataLayout>();
    let _ = Pipeline::new(text);
    let mut reader = Reader::new("input");
    reader.triple = Some(text.to_owned());
    let _ = reader.read(b"@g = global i64 0");
    false
}

/// Checks that `input`, if the verifier accepts it, remains valid through both writers, every pass and each successful
/// conversion. Returns whether the verifier accepts it.
pub fn try_module(input: &[u8]) -> bool {
    let one = Threads::new(1);
    let Ok(mut module) = read(input, one) else { return false };
    check_each_release(&module, one);
    let mut is_changed = false;
    for passes in ["default", "load-pre", "call-combine", "simplify,dce"] {
        // A pass may reject a module, as it does one for an unknown CPU, but it must leave it valid.
        is_changed |= pipeline(passes, one).run(&mut module).unwrap_or(true);
        verify(&module, one).expect(passes);
    }
    if is_changed {
        check_each_release(&module, one);
    }
    true
}

fn check_each_release(module: &Module, threads: Threads) {
    for &version in LlvmVersion::ALL {
        let mut converted = module.clone();
        // An error names a construct that `version` cannot express, which is no failure.
        if preisel::convert(&mut converted, version, threads).is_err() {
            continue;
        }
        verify(&converted, threads).expect("a converted module is valid");
        read_for_release(&text(&converted, threads), version, threads).expect("the printed text must be readable");
        // The writer rejects the few modules that bitcode cannot hold.
        if let Ok(bytes) = bitcode(&converted, threads) {
            read_for_release(&bytes, version, threads).expect("the written bitcode must be readable");
        }
    }
}

fn read(input: &[u8], threads: Threads) -> Result<Module, preisel::Error> {
    read_for_release(input, LlvmVersion::default(), threads)
}

fn read_for_release(input: &[u8], version: LlvmVersion, threads: Threads) -> Result<Module, preisel::Error> {
    let mut reader = Reader::new("input");
    (reader.llvm_version, reader.threads) = (version, threads);
    Ok(reader.read(input)?.module)
}

fn pipeline(passes: &str, threads: Threads) -> Pipeline {
    let mut pipeline = Pipeline::new(passes).expect("the passes exist");
    (pipeline.threads, pipeline.verify_input, pipeline.verify) = (threads, false, Verify::Never);
    pipeline
}

/// Returns a writer for the release that `module` follows.
fn create_writer(module: &Module, threads: Threads) -> Writer {
    let mut writer = Writer::new(module.llvm_version());
    writer.threads = threads;
    writer
}

fn text(module: &Module, threads: Threads) -> Vec<u8> {
    let mut bytes = Vec::new();
    create_writer(module, threads).write_text(module, &mut bytes).expect("a valid module can be printed");
    bytes
}

fn bitcode(module: &Module, threads: Threads) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    create_writer(module, threads).write_bitcode(module, &mut bytes).map(|()| bytes)
}
