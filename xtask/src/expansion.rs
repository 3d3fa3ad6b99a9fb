//! Compares `atomic-expand` with its reference, which is the same LLVM release for every output release.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::compare::ensure_same_functions;
use crate::llvm::Release;
use crate::process::capture_stdout;

const REFERENCE: Release = Release::V23;

/// Checks that `output`, which is written for `release`, is valid and has the functions of the reference's expansion
/// of `input` with `flags`. Returns the function count.
pub fn ensure_reference_expansion(
    sh: &Shell,
    input: &[u8],
    output: &[u8],
    release: Release,
    flags: &[&str],
) -> Result<usize> {
    let run_reference = |module: &[u8], flags: &[&str]| {
        let reference = cmd!(sh, "opt-{REFERENCE} -S {flags...}");
        if release == REFERENCE {
            return capture_stdout(reference.stdin(module));
        }
        // LLVM upgrades the debug info of an older release only in bitcode.
        capture_stdout(reference.stdin(capture_stdout(cmd!(sh, "opt-{release}").stdin(module))?))
    };
    let expected = run_reference(input, &[flags, &[&REFERENCE.get_lowering_flag("atomic-expand")]].concat())?;
    let actual = run_reference(output, &[]).context("LLVM rejects preisel's output")?;
    ensure_same_functions(&expected, &actual)
}
