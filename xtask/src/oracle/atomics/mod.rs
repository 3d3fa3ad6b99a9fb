//! Checks that the output of `atomic-expand` runs, compiles, and equals LLVM 23's for every CPU and feature.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::CheckContext;
use crate::compare::ensure_same_functions;
use crate::process::{capture_stdout, capture_stdout_text, map_parallel};
use crate::target::{AARCH64, ARMV7, I686, PPC32, PPC64, PPC64LE, RISCV64, Target, X86_64};

const SOURCES: &str = "xtask/src/oracle/atomics";

/// A target, a clang flag, and the optimisation level of clang, preisel and `llc`.
const SHORT_RUNS: &[(Target, &str, u8)] = &[
    (X86_64, "-mcx16", 2),
    (I686, "-march=i686", 2),
    (ARMV7, "-marm", 2),
    (AARCH64, "-mno-outline-atomics", 2),
    (PPC32, "-mcpu=ppc", 2),
    (PPC64, "-mcpu=pwr7", 2),
    (PPC64LE, "-mcpu=pwr8", 2),
    (RISCV64, "-march=rv64gc", 2),
];

/// `--full` adds these, and repeats all runs at level 0.
const FULL_RUNS: &[(Target, &str, u8)] = &[
    (X86_64, "-mno-cx16", 2),
    (I686, "-march=i486", 2),
    (ARMV7, "-mthumb", 2),
    (ARMV7, "-march=armv8-a", 2),
    (AARCH64, "-moutline-atomics", 2),
    (AARCH64, "-march=armv8.4-a", 2),
];

/// Compiles `source` with clang, preisel and `llc` into `output`, an object or assembly file.
fn compile_source(
    sh: &Shell,
    context: &CheckContext,
    source: &str,
    clang: &[&str],
    preisel: &[&str],
    level: u8,
    output: &Path,
) -> Result<()> {
    let (before, after) = (output.with_added_extension("in.ll"), output.with_added_extension("out.ll"));
    let (program, level) = (&context.preisel, level.to_string());
    capture_stdout(cmd!(sh, "clang-22 {clang...} -O{level} -w -S -emit-llvm {SOURCES}/{source} -o {before}"))?;
    capture_stdout(cmd!(sh, "{program} -S {preisel...} -codegen-opt-level={level} {before} -o {after}"))?;
    // `llc` would expand the remaining atomics, and hide that preisel changed nothing.
    let lines =
        |file: &PathBuf| sh.read_file(file).map(|text| text.lines().filter(|line| line.starts_with("  ")).count());
    ensure!(lines(&after)? > lines(&before)?, "nothing was expanded in {}", before.display());
    let kind = if output.extension().is_some_and(|extension| extension == "o") { "obj" } else { "asm" };
    capture_stdout(cmd!(sh, "llc-22 -O{level} -filetype={kind} {after} -o {output}")).map(drop)
}

pub fn check_threads(_: &Shell, context: &CheckContext) -> Result<String> {
    let mut runs = SHORT_RUNS.to_vec();
    if context.full {
        runs.extend(FULL_RUNS);
        runs.extend(runs.clone().into_iter().map(|(target, flag, _)| (target, flag, 0)));
    }
    map_parallel(&runs, |sh, &(target, flag, level)| {
        let program = context.scratch.join(format!("{}{flag}-O{level}", target.name));
        let (object, target_flag) = (program.with_added_extension("o"), format!("--target={}", target.triple));
        let profile = (target == RISCV64).then_some(["-config=targets.toml", "-profile=riscv64"]);
        let flags: Vec<_> = profile.into_iter().flatten().chain(["-passes=atomic-expand"]).collect();
        compile_source(sh, context, "threads.c", &[&target_flag, flag, "-fno-pic"], &flags, level, &object)?;
        target.link(sh, [object], &program)?;
        let printed = capture_stdout_text(target.create_run_command(sh, &program, 30))?;
        ensure!(printed == "80000 iterations, 0 failures\n", "{} printed\n{printed}", program.display());
        Ok(())
    })?;
    Ok(format!("four threads compute the expected totals in {} builds", runs.len()))
}

pub fn check_compilation(_: &Shell, context: &CheckContext) -> Result<String> {
    let gpus = ["gfx803", "gfx90a", "gfx1200", "gfx900", "gfx908", "gfx942", "gfx1030", "gfx1100", "gfx1250"];
    let mut builds = Vec::new();
    for level in [0, 2] {
        builds.push(("device.c", "--target=xcore".to_owned(), level));
        for gpu in &gpus[..if context.full { gpus.len() } else { 3 }] {
            let flags = format!("--target=amdgcn-amd-amdhsa -mcpu={gpu} -nogpulib");
            builds.extend([("device.cl", format!("{flags} -cl-std=CL2.0"), level), ("device.c", flags, level)]);
        }
    }
    map_parallel(builds.iter().enumerate(), |sh, (index, (source, flags, level))| {
        let (flags, output): (Vec<_>, _) = (flags.split(' ').collect(), context.scratch.join(format!("{index}.s")));
        compile_source(sh, context, source, &flags, &["-passes=default"], *level, &output)
    })?;
    Ok(format!("llc compiles {} builds of C and OpenCL for AMDGPU and XCore", builds.len()))
}

/// Together, these cover every decision that depends on a CPU or feature.
const CPU_PROBES: &str = "
  load atomic i64, ptr %p seq_cst, align 8
  store atomic i64 1, ptr %p release, align 8
  load atomic i128, ptr %p acquire, align 16
  store atomic i128 1, ptr %p seq_cst, align 16
  atomicrmw add ptr %p, i32 1 acq_rel
  atomicrmw max ptr %p, i32 1 monotonic
  atomicrmw fadd ptr %p, float 1.0 monotonic
  cmpxchg ptr %p, i8 0, i8 1 release acquire
";

fn format_gpu_probes() -> Result<String> {
    let mut text = "\n  store atomic i32 1, ptr addrspace(5) %p5 monotonic, align 4\n".to_owned();
    let floats = ["float 1.0", "double 1.0", "<2 x half> splat (half 1.0)", "<2 x bfloat> splat (bfloat 1.0)"];
    let fadds = floats.map(|operand| ("fadd", operand));
    let others = [("fmin", floats[0]), ("fmax", floats[1]), ("usub_cond", "i32 1"), ("usub_sat", "i32 1")];
    for space in [0, 1, 3, 7] {
        for (op, operand) in fadds.iter().chain(&others) {
            let safe = "!amdgpu.no.fine.grained.memory !{}, !amdgpu.ignore.denormal.mode !{}";
            writeln!(text, "  atomicrmw {op} ptr addrspace({space}) %p{space}, {operand} monotonic, {safe}")?;
        }
    }
    Ok(text
        + "  %used = atomicrmw fadd ptr addrspace(1) %p1, float 1.0 monotonic, !amdgpu.no.fine.grained.memory !{}
  store float %used, ptr %p
  atomicrmw or ptr addrspace(1) %p1, i32 1 monotonic
  atomicrmw or ptr addrspace(1) %p1, i32 1 syncscope(\"agent\") monotonic
")
}

/// A triple, the CPU on which each feature is enabled, and the CPU on which it is disabled.
const FAMILIES: &[[&str; 3]] = &[
    ["i686-linux-gnu", "lakemont", "haswell"],
    ["x86_64-linux-gnu", "x86-64", "haswell"],
    ["thumb-none-eabi", "generic", "cortex-a53"],
    ["aarch64-linux-gnu", "generic", "c1-ultra"],
    ["powerpc64-linux-gnu", "ppc64", "pwr10"],
    ["amdgcn-amd-amdhsa", "gfx900", "gfx1200"],
];

/// Appends to `batches` the inputs and outputs for those of `functions` that LLVM accepts. It rejects a 32-bit CPU in
/// 64-bit mode.
fn collect_llvm_outputs(sh: &Shell, triple: &str, functions: &[String], batches: &mut Vec<(String, Vec<u8>)>) {
    let input = functions.concat();
    let passes = "-passes=require<libcall-lowering-info>,function(atomic-expand)";
    let command = cmd!(sh, "opt-23 -S -mtriple={triple} {passes} -codegen-opt-level=2");
    match capture_stdout(command.stdin(&input)) {
        Ok(output) => batches.push((input, output)),
        Err(_) if functions.len() == 1 => {}
        Err(_) => functions
            .chunks(functions.len().div_ceil(4))
            .for_each(|part| collect_llvm_outputs(sh, triple, part, batches)),
    }
}

pub fn check_cpus(_: &Shell, context: &CheckContext) -> Result<String> {
    let counts = map_parallel(FAMILIES, |sh, &[triple, minimal_cpu, full_cpu]| {
        let help = cmd!(sh, "llc-23 -mtriple={triple} -mcpu=help -o /dev/null").quiet().stdin("").read_stderr()?;
        let (cpus, features) = help.split_once("Available features").context("llc lists no features")?;
        let names = |list: &str| -> Vec<String> {
            let rows = list.lines().filter(|line| line.starts_with("  "));
            rows.filter_map(|row| Some(row.split_whitespace().next()?.to_owned())).collect()
        };
        // The triple alone decides between 32 and 64 bits.
        let is_mode = |feature: &str| feature.ends_with("bit-mode") || feature.starts_with("64bit");
        let mut settings: Vec<_> = names(cpus).into_iter().map(|cpu| (cpu, String::new())).collect();
        for feature in names(features).into_iter().filter(|feature| !is_mode(feature)) {
            settings.extend([
                (minimal_cpu.to_owned(), format!("+{feature}")),
                (full_cpu.to_owned(), format!("-{feature}")),
            ]);
        }
        if !context.full {
            fastrand::Rng::with_seed(context.seed).shuffle(&mut settings);
            settings.truncate(40);
        }
        let probes = if triple.starts_with("amdgcn") { format_gpu_probes()? } else { CPU_PROBES.to_owned() };
        let function = |(cpu, feature): &(String, String)| {
            let pointers = [0, 1, 3, 5, 7].map(|space| format!("ptr addrspace({space}) %p{space}")).join(", ");
            let attributes = format!("\"target-cpu\"=\"{cpu}\" \"target-features\"=\"{feature}\"");
            format!("define void @\"{cpu}{feature}\"(ptr %p, {pointers}) {attributes} {{{probes}  ret void\n}}\n")
        };
        let (mut batches, mut compared, preisel) = (Vec::new(), 0, &context.preisel);
        collect_llvm_outputs(sh, triple, &settings.iter().map(function).collect::<Vec<_>>(), &mut batches);
        for (input, expected) in batches {
            let command = cmd!(sh, "{preisel} -S -mtriple={triple} -passes=atomic-expand -codegen-opt-level=2");
            let output = command.arg("-llvm-version=23").quiet().stdin(input).output()?;
            ensure!(output.stderr.is_empty(), "{triple}: {}", String::from_utf8_lossy(&output.stderr));
            compared += ensure_same_functions(&expected, &output.stdout).context(triple)?;
        }
        ensure!(compared * 2 > settings.len(), "LLVM rejects most of the settings for {triple}");
        Ok(compared)
    })?;
    Ok(format!("{} settings of a CPU or feature expand as in LLVM", counts.iter().sum::<usize>()))
}
