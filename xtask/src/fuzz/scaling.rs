//! Checks, for each module shape and job, that ten times the size costs at most fifteen times the time and memory.

use std::time::Duration;

use anyhow::{Result, bail};
use ir_generators::shapes;
use xshell::{Shell, cmd};

use super::{FuzzRun, Verdict};
use crate::measure;
use crate::process::capture_stdout;

const MAX_GROWTH: f64 = 15.0;

/// A case that exceeds the bound is retried, as other load on the host can only add time.
const MAX_ATTEMPTS: u32 = 7;

/// The input file extension and the flags of each job. Every job reads and verifies.
const JOBS: &[(&str, &str)] = &[
    ("ll", "-S -o /dev/null"),
    ("bc", "-o /dev/null"),
    ("ll", "-disable-output -passes=atomic-expand -mtriple=armv7-linux -codegen-opt-level=2"),
    ("ll", "-disable-output -passes=call-combine -mtriple=x86_64-linux"),
    ("ll", "-disable-output -passes=load-pre"),
    ("ll", "-disable-output -passes=simplify"),
    ("ll", "-disable-output -passes=dce"),
    ("ll", "-disable-output -passes=print<uniformity> -mtriple=amdgcn-amd-amdhsa"),
    ("ll", "-disable-output -passes=amdgpu-late-codegenprepare -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900"),
    ("ll", "-disable-output -passes=xcore-lower-thread-local -mtriple=xcore"),
];

pub fn run_suite(fuzz_run: &FuzzRun<'_>) -> Result<String> {
    fuzz_run.run_cases(shapes::ALL.len() * JOBS.len(), |sh, number| {
        let shape = &shapes::ALL[number as usize / JOBS.len() % shapes::ALL.len()];
        let (extension, flags) = JOBS[number as usize % JOBS.len()];
        // LLVM's format lists each block once per enclosing loop, so the output itself is quadratic.
        if matches!(shape.name, "nested-loops" | "divergent-nest") && flags.contains("print<uniformity>") {
            return Ok(Verdict::Undecided);
        }
        let count = if fuzz_run.options.quick { shape.count / 10 } else { shape.count };
        let (preisel, release) = (fuzz_run.preisel, fuzz_run.options.llvm_version);
        for (name, count) in [("small", count), ("large", count * 10)] {
            sh.write_file(format!("{name}.ll"), shape.generate_module(count))?;
            if extension == "bc" {
                capture_stdout(cmd!(sh, "prlimit --cpu=20 {preisel} -llvm-version={release} {name}.ll -o {name}.bc"))?;
            }
        }
        compare_sizes(sh, fuzz_run, extension, flags)
            .map_err(|error| error.context(format!("{} ({extension}) {flags}", shape.name)))
    })
}

fn compare_sizes(sh: &Shell, fuzz_run: &FuzzRun<'_>, extension: &str, flags: &str) -> Result<Verdict> {
    let (preisel, release, log) = (fuzz_run.preisel, fuzz_run.options.llvm_version, sh.current_dir().join("log"));
    let measure = |name: &str| {
        let command = cmd!(
            sh,
            "prlimit --cpu=20 --as=4294967296 {preisel} -llvm-version={release} -threads=1 {name}.{extension}"
        );
        measure::measure_times_and_memory(sh, command.args(flags.split(' ')), &log)
    };
    let (mut small, mut large) = (Duration::MAX, Duration::MAX);
    for _ in 0..MAX_ATTEMPTS {
        let ((small_times, small_memory), (large_times, large_memory)) = (measure("small")?, measure("large")?);
        (small, large) = (small.min(small_times.cpu), large.min(large_times.cpu));
        let memory_growth = large_memory as f64 / small_memory as f64;
        anyhow::ensure!(
            memory_growth <= MAX_GROWTH,
            "memory grows {memory_growth:.1} times, expected at most {MAX_GROWTH}"
        );
        match large.div_duration_f64(small) {
            ..=MAX_GROWTH => return Ok(Verdict::Passed),
            40.0.. if large > Duration::from_secs(1) => break,
            _ => {}
        }
    }
    bail!(
        "time grows {:.1} times, from {small:.1?} to {large:.1?}, expected at most {MAX_GROWTH}",
        large.div_duration_f64(small)
    )
}
