//! Runs preisel's optimiser, and the modules that it writes.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::llvm::{DEBIAN, Release};
use crate::process::capture_stdout;
use crate::target::X86_64;

/// The code generation level of an optimised module in `lli`. Level 0 would ignore lifetime markers.
pub const JIT_LEVEL: &str = "-O1";

/// One configuration of the optimiser under test.
#[derive(Clone, Copy)]
pub struct Optimizer<'a> {
    pub preisel: &'a Path,
    /// The release of the output.
    pub release: Release,
    /// A flag such as `-O2` or `-passes=sroa`.
    pub pipeline: &'a str,
    pub timeout_seconds: u32,
}

impl Optimizer<'_> {
    /// Creates the command that optimises `input` on `thread_count` threads, and writes bitcode to `output`.
    pub fn create_command<'a>(self, sh: &'a Shell, thread_count: usize, input: &Path, output: &Path) -> Cmd<'a> {
        let Optimizer { preisel, release, pipeline, .. } = self;
        let (timeout, threads) = (self.timeout_seconds.to_string(), thread_count.to_string());
        cmd!(
            sh,
            "timeout {timeout} {preisel} -llvm-version={release} -threads={threads} {pipeline} {input} -o {output}"
        )
    }

    /// Optimises `input` into `output` on one thread.
    pub fn optimize(self, sh: &Shell, input: &Path, output: &Path) -> Result<()> {
        capture_stdout(self.create_command(sh, 1, input, output)).map(drop)
    }

    /// Checks that `input` is optimised on four threads into the same bytes as `serial_output`.
    pub fn ensure_deterministic(self, sh: &Shell, input: &Path, serial_output: &Path) -> Result<()> {
        let parallel_output = serial_output.with_extension("4-threads.bc");
        capture_stdout(self.create_command(sh, 4, input, &parallel_output))?;
        ensure!(
            sh.read_binary_file(serial_output)? == sh.read_binary_file(&parallel_output)?,
            "the output depends on the thread count: {} differs from {}",
            parallel_output.display(),
            serial_output.display()
        );
        Ok(sh.remove_path(parallel_output)?)
    }
}

/// Verifies and runs `module` with `lli` at the code generation `level`, and returns its standard output.
/// `cpu_seconds` includes the compilation.
pub fn run_in_jit(sh: &Shell, module: &Path, level: &str, cpu_seconds: u32) -> Result<Vec<u8>> {
    let lli = X86_64.create_run_command(sh, format!("lli-{DEBIAN}").as_ref(), cpu_seconds);
    // Symbolizing the stack trace after an `abort` takes much longer than a test.
    capture_stdout(lli.env("LLVM_DISABLE_SYMBOLIZATION", "1").arg(level).arg(module))
}

/// Like [`run_in_jit`], after LLVM's `opt -O2`, whose output is written to `optimized`.
pub fn run_after_opt(sh: &Shell, module: &Path, optimized: &Path, cpu_seconds: u32) -> Result<Vec<u8>> {
    capture_stdout(cmd!(sh, "opt-{DEBIAN} -O2 {module} -o {optimized}"))?;
    run_in_jit(sh, optimized, JIT_LEVEL, cpu_seconds)
}
