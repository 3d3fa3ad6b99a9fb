//! The test oracle of the optimiser: a program prints the same at each level, and debug info does not change its code.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::Verdict;
use crate::compare::ensure_same_functions;
use crate::llvm::DEBIAN;
use crate::optimizer::{JIT_LEVEL, Optimizer, run_after_opt, run_in_jit};
use crate::process::{capture_stdout, ensure_same};

const PIPELINES: [&str; 3] = ["-O1", "-O2", "-Os"];
const CPU_SECONDS: u32 = 10;

/// Returns the output of the unoptimised `module`, or `None` if it fails or times out.
pub fn run_reference(sh: &Shell, module: &Path) -> Option<Vec<u8>> {
    run_in_jit(sh, module, "-O0", 1).ok()
}

/// Checks that `module` prints `expected` after each pipeline. With `has_debug_info`, it also checks that the module
/// is optimised into the same code without its debug info.
pub fn check_module(
    sh: &Shell,
    preisel: &Path,
    module: &Path,
    expected: &[u8],
    has_debug_info: bool,
) -> Result<Verdict> {
    let stripped = Path::new("stripped.bc");
    if has_debug_info {
        capture_stdout(cmd!(sh, "opt-{DEBIAN} -strip-debug {module} -o {stripped}"))?;
    }
    let mut checked_outputs = Vec::new();
    for pipeline in PIPELINES {
        let optimizer = Optimizer { preisel, release: DEBIAN, pipeline, timeout_seconds: 60 };
        let optimize = |input: &Path, stem: &str| {
            let output = sh.current_dir().join(format!("{stem}{pipeline}.bc"));
            optimizer.optimize(sh, input, &output).context("the passes fail").map(|()| output)
        };
        let output = optimize(module, "after")?;
        let bitcode = sh.read_binary_file(&output)?;
        if checked_outputs.contains(&bitcode) {
            continue;
        }
        checked_outputs.push(bitcode);

        let ensure_expected = |actual: Vec<u8>| ensure_same(expected, &actual);
        if let Err(error) = run_in_jit(sh, &output, JIT_LEVEL, CPU_SECONDS).and_then(ensure_expected) {
            // If LLVM's result is wrong too, the program has undefined behaviour or the bug is LLVM's.
            return match run_after_opt(sh, module, Path::new("opt.bc"), CPU_SECONDS).and_then(ensure_expected) {
                Ok(()) => Err(error.context(pipeline).context("wrong result")),
                Err(_) => Ok(Verdict::Undecided),
            };
        }
        if has_debug_info {
            let print_code = |file: &Path| capture_stdout(cmd!(sh, "opt-{DEBIAN} -S -strip-debug {file}"));
            ensure_same_functions(&print_code(&optimize(stripped, "stripped")?)?, &print_code(&output)?)
                .context(pipeline)
                .context("debug info changes the code")?;
        }
    }
    Ok(Verdict::Passed)
}
