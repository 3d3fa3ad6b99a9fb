//! Checks that `amdgpu-late-codegenprepare` matches `opt`, and that `llc` compiles its output.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ir_generators::gpu::generate_small_vectors;
use xshell::{Shell, cmd};

use super::CheckContext;
use super::uniformity::compile_kernels;
use crate::llvm::DEFAULT;
use crate::process::{capture_stdout, capture_stdout_text};

const PASS: &str = "-passes=amdgpu-late-codegenprepare";

/// Returns the functions of `module` as `opt` prints them, with the lines of each block sorted. The order in which uses
/// are unpacked is unspecified, and so are the numbers of unnamed values and name suffixes.
fn normalize_functions(sh: &Shell, module: &[u8]) -> Result<Vec<Vec<String>>> {
    let text = capture_stdout_text(cmd!(sh, "opt-{DEFAULT} -S").stdin(module))?;
    let line = |line: &str| {
        let after_sigil = |rest: &str| {
            let (name, tail) = rest.split_at(rest.find([' ', ',', ')']).unwrap_or(rest.len()));
            let is_numbered = name.contains(".bc") || name.contains(".tc") || name.starts_with(char::is_numeric);
            let stem = name.chars().filter(|letter| !is_numbered || !letter.is_numeric());
            stem.chain(tail.chars()).collect::<String>()
        };
        line.split('%').map(after_sigil).collect::<Vec<_>>().join("%")
    };
    let block = |text: &str| {
        let mut lines: Vec<String> = text.lines().map(line).collect();
        lines.sort();
        lines.join("\n")
    };
    Ok(text
        .split("\ndefine ")
        .skip(1)
        .map(|rest| rest.split("\n}").next().unwrap_or(rest).split("\n\n").map(block).collect())
        .collect())
}

/// Compares the pass with `opt` on `input`, and returns the number of functions that it changes.
fn compare_with_opt(sh: &Shell, context: &CheckContext, input: &Path, cpu: &str) -> Result<usize> {
    let run =
        |program: &Path| normalize_functions(sh, &capture_stdout(cmd!(sh, "{program} -S {PASS} -mcpu={cpu} {input}"))?);
    let (expected_lines, actual_lines) = (run(Path::new(&format!("opt-{DEFAULT}")))?, run(&context.preisel)?);
    ensure!(
        expected_lines.len() == actual_lines.len(),
        "expected {} functions, found {}",
        expected_lines.len(),
        actual_lines.len()
    );
    for (expected_lines, actual_lines) in expected_lines.iter().zip(&actual_lines) {
        ensure!(
            expected_lines == actual_lines,
            "for {cpu}, expected:\n{}\nbut got:\n{}",
            expected_lines.join("\n\n"),
            actual_lines.join("\n\n")
        );
    }
    let before = normalize_functions(sh, &capture_stdout(cmd!(sh, "opt-{DEFAULT} -S -mcpu={cpu} {input}"))?)?;
    Ok(before.iter().zip(&actual_lines).filter(|(before, after)| before != after).count())
}

pub fn check_random(sh: &Shell, context: &CheckContext) -> Result<String> {
    let (count, input) = (if context.full { 2000 } else { 200 }, context.scratch.join("vectors.ll"));
    sh.write_file(&input, generate_small_vectors(context.seed, count))?;
    let cpus = ["hawaii", "gfx900", "gfx1100", "gfx1200"];
    let changed = cpus.iter().map(|cpu| compare_with_opt(sh, context, &input, cpu)).sum::<Result<usize>>()?;
    let preisel = &context.preisel;
    let all = capture_stdout(cmd!(sh, "{preisel} {PASS} -amdgpu-pack-all-live-vectors {input}"))?;
    capture_stdout(cmd!(sh, "opt-{DEFAULT} -disable-output").stdin(all)).context("packing all vectors")?;
    Ok(format!("{} functions agree, of which {changed} change", count * cpus.len()))
}

/// Returns the instruction and vector register counts of `kernel`. `llc` starts after its copy of the pass.
fn measure_kernel(sh: &Shell, module: &[u8], cpu: &str, kernel: &str) -> Result<String> {
    let assembly = capture_stdout_text(
        cmd!(sh, "llc-{DEFAULT} -O2 -mcpu={cpu} -start-after=amdgpu-late-codegenprepare").stdin(module),
    )?;
    let text = assembly
        .split_once(&format!("\n{kernel}:"))
        .with_context(|| format!("the assembly has no kernel `{kernel}`"))?
        .1;
    let code = text.lines().take_while(|line| !line.contains(".section"));
    let instructions =
        code.filter(|line| line.strip_prefix('\t').is_some_and(|line| line.starts_with(char::is_alphabetic))).count();
    let registers = text
        .lines()
        .find_map(|line| line.strip_prefix("; NumVgprs: "))
        .with_context(|| format!("the kernel `{kernel}` has no NumVgprs comment"))?;
    Ok(format!("{instructions}/{registers}"))
}

pub fn check_kernels(sh: &Shell, context: &CheckContext) -> Result<String> {
    let (preisel, mut summary) = (&context.preisel, String::new());
    for cpu in ["gfx900", "gfx1030", "gfx1200"] {
        let input = compile_kernels(sh, context, cpu, "-O2")?;
        compare_with_opt(sh, context, &input, cpu)?;
        let lowered = capture_stdout(cmd!(sh, "{preisel} -passes=default -codegen-opt-level=2 {input}"))?;
        capture_stdout(cmd!(sh, "llc-{DEFAULT} -O2 -mcpu={cpu} -filetype=obj").stdin(lowered))?;
        let runs: [&[&str]; 3] = [&[], &[PASS], &[PASS, "-amdgpu-pack-all-live-vectors"]];
        // For gfx12, `llc` requires the passes that `measure_kernel` skips.
        for kernel in ["pick", "threshold"].into_iter().filter(|_| cpu != "gfx1200") {
            let costs = runs.map(|flags| {
                measure_kernel(sh, &capture_stdout(cmd!(sh, "{preisel} {flags...} {input}"))?, cpu, kernel)
            });
            summary += &format!("\n     {cpu} {kernel}: {}", costs.into_iter().collect::<Result<Vec<_>>>()?.join(", "));
        }
    }
    Ok(format!(
        "the kernels agree and compile; instructions/VGPRs without the pass, with it, and packing all:{summary}"
    ))
}
