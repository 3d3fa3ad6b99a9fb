//! Checks that `print<uniformity>` reports the divergent values that `opt` reports, and more only where LLVM 22 is
//! known to be unsound.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ir_generators::gpu::{FlowOptions, generate_control_flow};
use xshell::{Shell, cmd};

use super::CheckContext;
use crate::corpus;
use crate::llvm::{DEBIAN, DEFAULT};
use crate::process::capture_stdout;

/// Returns the name and the divergent arguments and instructions of each function, as `program` reports them.
fn collect_divergent_values(sh: &Shell, program: &Path, input: &Path) -> Result<Vec<(String, BTreeSet<String>)>> {
    let output =
        cmd!(sh, "{program} -disable-output -disable-verify -passes=print<uniformity> {input}").quiet().output()?;
    let report = |text: &str| {
        let (name, rest) = text.split_once('\n').unwrap_or_default();
        // LLVM numbers attribute groups and nodes differently when it prints a single instruction.
        let marked = rest.lines().filter_map(|line| line.strip_prefix("  DIVERGENT: ")?.split(['#', '!']).next());
        (name.to_owned(), marked.map(|line| line.trim().to_owned()).collect())
    };
    Ok(String::from_utf8_lossy(&output.stderr).split("UniformityInfo for function ").skip(1).map(report).collect())
}

/// Returns the function count of `input`, and the names of the functions in which preisel reports more divergence.
fn compare_with_opt(sh: &Shell, context: &CheckContext, input: &Path) -> Result<(usize, Vec<String>)> {
    let (expected, actual) = (
        collect_divergent_values(sh, Path::new(&format!("opt-{DEFAULT}")), input)?,
        collect_divergent_values(sh, &context.preisel, input)?,
    );
    ensure!(
        expected.len() == actual.len() && !actual.is_empty(),
        "{} has {} reports, expected {}",
        input.display(),
        actual.len(),
        expected.len()
    );
    let mut stricter = Vec::new();
    for ((name, expected), (_, actual)) in expected.iter().zip(&actual) {
        let missed = expected.difference(actual).next();
        ensure!(missed.is_none(), "{} {name} preisel reports the divergent {missed:?} as uniform", input.display());
        stricter.extend((expected != actual).then(|| name.clone()));
    }
    Ok((actual.len(), stricter))
}

fn ensure_equal(sh: &Shell, context: &CheckContext, input: &Path) -> Result<usize> {
    let (count, stricter) = compare_with_opt(sh, context, input)?;
    ensure!(stricter.is_empty(), "{}: preisel marks more in {}", input.display(), stricter.join(" "));
    Ok(count)
}

pub fn check_graphs(sh: &Shell, context: &CheckContext) -> Result<String> {
    let (functions, mut equal_count, mut other_count, mut stricter) = (if context.full { 2000 } else { 100 }, 0, 0, 0);
    for (irreducible, spread_out) in [(false, true), (true, true), (false, false), (true, false)] {
        let input = context.scratch.join(format!("irreducible-{irreducible}-spread-{spread_out}.ll"));
        sh.write_file(
            &input,
            generate_control_flow(
                context.seed,
                functions,
                FlowOptions { is_irreducible: irreducible, has_split_edges: spread_out },
            ),
        )?;
        if spread_out {
            equal_count += ensure_equal(sh, context, &input)?;
        } else {
            let (count, names) = compare_with_opt(sh, context, &input)?;
            (other_count, stricter) = (other_count + count, stricter + names.len());
        }
    }
    Ok(format!(
        "{equal_count} graphs that no correction touches agree; of {other_count} others, preisel marks more in {stricter}, less in none"
    ))
}

/// Parts of the names of the sources of divergence that LLVM 22 misses, as `docs/differences.md` lists them.
const MISSED_SOURCES: &[&str] = &[
    "atomic.sub.clamp",
    "cooperative.atomic.load.",
    "cvt.scale.pk",
    ".gs.reg.rtn",
    "ds.atomic.barrier.arrive.rtn",
    "ds.bpermute",
    "ds.bvh.stack.",
    "ds.permute",
    "interp.",
    "permlane64",
    "set.inactive",
];

/// Declares every LLVM 22 intrinsic of the target as `i32 (i32)`, and calls it with a uniform and a divergent argument.
pub fn check_intrinsics(sh: &Shell, context: &CheckContext) -> Result<String> {
    let table = sh.read_file("crates/ir-core/src/intrinsic/table.txt")?;
    let names = table
        .lines()
        .filter_map(|line| line.split_once(' '))
        .filter_map(|(name, columns)| (!columns.starts_with('!')).then_some(name))
        .filter(|name| name.starts_with("amdgcn.") || name.starts_with("r600."));
    let probe = |name: &str| {
        let calls = format!("%a = call i32 @llvm.{name}(i32 %u) %b = call i32 @llvm.{name}(i32 %d)");
        format!("declare i32 @llvm.{name}(i32)\ndefine void @{name}(i32 inreg %u, i32 %d) {{ {calls} ret void }}\n")
    };
    // The readers would upgrade these, or LLVM would query the address spaces of their operands.
    let can_probe = |name: &&str| !name.contains("addrspacecast") && !name.contains("wmma");
    let input = context.scratch.join("intrinsics.ll");
    sh.write_file(
        &input,
        "target triple = \"amdgcn\"\n".to_owned() + &names.filter(can_probe).map(probe).collect::<String>(),
    )?;
    let (count, stricter) = compare_with_opt(sh, context, &input)?;
    ensure!(
        stricter.iter().all(|name| MISSED_SOURCES.iter().any(|part| name.contains(part))),
        "preisel marks more in {}",
        stricter.join(" ")
    );
    Ok(format!("{count} intrinsics agree, but for {} sources that LLVM misses", stricter.len()))
}

/// Compiles the OpenCL kernels for `cpu` at `level`, and returns the path of the module.
pub fn compile_kernels(sh: &Shell, context: &CheckContext, cpu: &str, level: &str) -> Result<PathBuf> {
    let (source, output) = ("xtask/src/oracle/kernels.cl", context.scratch.join(format!("kernels-{cpu}{level}.ll")));
    capture_stdout(cmd!(
        sh,
        "clang-{DEBIAN} --target=amdgcn-amd-amdhsa -mcpu={cpu} {level} -nogpulib -S -emit-llvm {source} -o {output}"
    ))?;
    Ok(output)
}

pub fn check_kernels(sh: &Shell, context: &CheckContext) -> Result<String> {
    let mut count = 0;
    for (cpu, level) in [("gfx900", "-O0"), ("gfx900", "-O2"), ("gfx1030", "-O1"), ("gfx1200", "-O3")] {
        count += ensure_equal(sh, context, &compile_kernels(sh, context, cpu, level)?)?;
    }
    if context.full {
        let libclc = corpus::build_modules(|module| module.name == "libclc-amdgpu")?;
        // LLVM renumbers the whole module for each instruction that it prints, so the module is split first.
        let (whole, parts) =
            (libclc.first().context("the corpus has no libclc")?.get_bitcode_path(), context.scratch.join("libclc"));
        sh.create_dir(&parts)?;
        capture_stdout(cmd!(sh, "llvm-split-{DEBIAN} -j 256 {whole} -o {parts}/"))?;
        for part in sh.read_dir(&parts)? {
            capture_stdout(cmd!(sh, "opt-{DEBIAN} -passes=strip-dead-prototypes {part} -o {part}"))?;
            count += ensure_equal(sh, context, &part)?;
        }
    }
    Ok(format!("{count} functions of OpenCL agree"))
}
