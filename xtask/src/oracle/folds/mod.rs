//! Checks folds by execution: random functions must print the same before and after `call-combine`.
//!
//! A family of folds is an entry of [`FAMILIES`] and a function that generates one random [`Case`]. Both modules are
//! compiled without optimisation, so that LLVM's folds do not interfere.

mod arm;
mod calls;
mod case;
mod floats;
mod integers;
mod library;
mod memory;
mod ppc;
mod types;
mod x86;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use case::Case;
use xshell::{Shell, cmd};

use super::CheckContext;
use crate::llvm::Release;
use crate::process::{capture_stdout, capture_stdout_text, map_parallel};
use crate::target::{AARCH64, ARMV7, PPC64, PPC64LE, Target, X86_64};

/// The folds that one generator exercises.
struct Family {
    name: &'static str,
    generate: fn(&mut Case),
    processor: Processor,
}

/// The processor that a family runs on.
#[derive(Clone, Copy, PartialEq)]
struct Processor {
    target: Target,
    /// Additional flags of `llc`.
    flags: &'static [&'static str],
    /// The flags that `/proc/cpuinfo` must list for native execution; otherwise the family is skipped.
    required_cpu_flags: &'static [&'static str],
}

const LITTLE_ENDIAN: Processor = Processor { target: X86_64, flags: &[], required_cpu_flags: &[] };
const BIG_ENDIAN: Processor = Processor { target: PPC64, flags: &[], required_cpu_flags: &[] };

const AVX2: Processor = Processor {
    target: X86_64,
    flags: &["-mattr=+avx2,+bmi,+bmi2,+pclmul"],
    required_cpu_flags: &["avx2", "bmi2", "pclmulqdq"],
};
const AVX512: Processor = Processor {
    target: X86_64,
    flags: &["-mattr=+avx512vl,+avx512dq,+avx512vbmi"],
    required_cpu_flags: &["avx512vl", "avx512dq", "avx512vbmi"],
};
const SSE4A: Processor = Processor { target: X86_64, flags: &["-mattr=+sse4a"], required_cpu_flags: &["sse4a"] };
const POWER8: Processor = Processor { target: PPC64LE, flags: &["-mcpu=pwr8"], required_cpu_flags: &[] };
const POWER8_BIG_ENDIAN: Processor = Processor { target: PPC64, ..POWER8 };
const NEON: Processor = Processor { target: ARMV7, flags: &["-mattr=+v8,+neon,+aes"], required_cpu_flags: &[] };
const NEON64: Processor = Processor { target: AARCH64, flags: &["-mattr=+aes"], required_cpu_flags: &[] };

const fn family(name: &'static str, generate: fn(&mut Case), processor: Processor) -> Family {
    Family { name, generate, processor }
}

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    family("integer-expressions", integers::generate_expression, LITTLE_ENDIAN),
    family("bit-counts", integers::generate_bit_count, LITTLE_ENDIAN),
    family("bit-moves", integers::generate_bit_move, LITTLE_ENDIAN),
    family("overflow", integers::generate_overflow, LITTLE_ENDIAN),
    family("extrema", integers::generate_extremum, LITTLE_ENDIAN),
    family("assumptions", integers::generate_assumption, LITTLE_ENDIAN),
    family("float-signs", floats::generate_signs, LITTLE_ENDIAN),
    family("float-extrema", floats::generate_extrema, LITTLE_ENDIAN),
    family("float-arithmetic", floats::generate_arithmetic, LITTLE_ENDIAN),
    family("transfers", memory::generate_transfer, LITTLE_ENDIAN),
    family("masked-accesses", memory::generate_masked_access, LITTLE_ENDIAN),
    family("constant-data", memory::generate_constant_data, LITTLE_ENDIAN),
    family("constant-data-big-endian", memory::generate_constant_data, BIG_ENDIAN),
    family("allocations", memory::generate_allocation, LITTLE_ENDIAN),
    family("call-sites", calls::generate_call_site, LITTLE_ENDIAN),
    family("x86-shifts", |case| x86::generate_shift(case, &[128, 256]), AVX2),
    family("x86-shifts-avx512", |case| x86::generate_shift(case, &[128, 256, 512]), AVX512),
    family("x86-permutes", |case| x86::generate_permute(case, &[128, 256]), AVX2),
    family("x86-permutes-avx512", |case| x86::generate_permute(case, &[128, 256, 512]), AVX512),
    family("x86-arithmetic", |case| x86::generate_arithmetic(case, &[128, 256]), AVX2),
    family("x86-arithmetic-avx512", |case| x86::generate_arithmetic(case, &[512]), AVX512),
    family("x86-masks", x86::generate_masked, AVX2),
    family("x86-logic", x86::generate_logic, AVX512),
    family("x86-scalars", x86::generate_scalar, AVX2),
    family("x86-rounding", x86::generate_rounded, AVX512),
    family("x86-bits", x86::generate_bits, AVX2),
    family("x86-fields", x86::generate_fields, SSE4A),
    family("ppc-altivec", ppc::generate_altivec, POWER8),
    family("ppc-altivec-big-endian", ppc::generate_altivec, POWER8_BIG_ENDIAN),
    family("ppc-vsx", ppc::generate_vsx, POWER8),
    family("ppc-vsx-big-endian", ppc::generate_vsx, POWER8_BIG_ENDIAN),
    family("neon-arm", arm::generate_arm, NEON),
    family("neon-aarch64", arm::generate_aarch64, NEON64),
    family("library-searches", library::generate_search, LITTLE_ENDIAN),
    family("library-comparisons", library::generate_comparison, LITTLE_ENDIAN),
    family("library-copies", library::generate_copy, LITTLE_ENDIAN),
    family("library-output", library::generate_print, LITTLE_ENDIAN),
    family("library-numbers", library::generate_conversion, LITTLE_ENDIAN),
    family("library-math", library::generate_math, LITTLE_ENDIAN),
];

/// Calls each case on each input row, and prints its output buffer.
const DRIVER: &str = r#"
#include <errno.h>
#include <stdio.h>
#include <string.h>
extern const struct { void (*run)(void *in, void *out); char *rows; long stride, count, size; } cases[];
int main(void) {
  for (int c = 0; cases[c].run; c++)
    for (int row = 0; row < cases[c].count; row++) {
      static _Alignas(64) unsigned char out[4096];
      memset(out, 0xa5, sizeof out);
      printf("case%d row %d: ", c, row);
      fflush(stdout);
      errno = 0;
      cases[c].run(cases[c].rows + row * cases[c].stride, out);
      printf(" errno %d, out ", errno);
      for (int i = 0; i < cases[c].size; i++) printf("%02x", out[i]);
      putchar(0);
    }
}
"#;

/// The result of running one family.
pub struct Outcome {
    cases: usize,
    /// The names of the folds that fired.
    rules: BTreeSet<String>,
}

pub fn check(_: &Shell, context: &CheckContext) -> Result<String> {
    let (cases, filter) = (if context.full { 1000 } else { 100 }, std::env::var("PREISEL_FAMILY").unwrap_or_default());
    let selected = (0..FAMILIES.len()).filter(|&index| FAMILIES[index].name.contains(&filter));
    let outcomes = map_parallel(selected, |sh, index| {
        sh.change_dir(sh.create_dir(context.scratch.join(FAMILIES[index].name))?);
        run_family(sh, &context.preisel, context.release, index, context.seed, cases, context.full)
    })?;
    let ran: Vec<&Outcome> = outcomes.iter().flatten().collect();
    let rules: BTreeSet<&String> = ran.iter().flat_map(|outcome| &outcome.rules).collect();
    let (functions, skipped) = (ran.iter().map(|outcome| outcome.cases).sum::<usize>(), outcomes.len() - ran.len());
    let (families, rules, rows) = (ran.len(), rules.len(), case::ROW_COUNT);
    Ok(format!(
        "{functions} functions of {families} families agree on {rows} inputs each; {rules} kinds of fold fired; \
         {skipped} families need another processor"
    ))
}

/// Runs the family at `index`, modulo the table length, in the shell's directory. Returns `None` if the host cannot run
/// it. With `optimise`, the results must also match after LLVM's optimiser, which exposes incorrect flags and
/// attributes.
pub fn run_family(
    sh: &Shell,
    preisel: &Path,
    release: Release,
    index: usize,
    seed: u64,
    cases: usize,
    optimise: bool,
) -> Result<Option<Outcome>> {
    let family = &FAMILIES[index % FAMILIES.len()];
    let Processor { target, flags, required_cpu_flags } = family.processor;
    let cpu_info = sh.read_file("/proc/cpuinfo")?;
    if !required_cpu_flags.iter().all(|flag| cpu_info.split_whitespace().any(|word| word == *flag)) {
        return Ok(None);
    }
    let [functions, table] = case::generate_modules(target.triple, family.generate, seed, cases);
    sh.write_file("before.ll", functions)?;
    sh.write_file("table.ll", table)?;
    sh.write_file("driver.c", DRIVER)?;
    capture_stdout(target.create_clang_command(sh).args(["-c", "-w", "driver.c", "table.ll"]))?;
    let combine =
        cmd!(sh, "{preisel} -S -llvm-version={release} -passes=call-combine -pass-remarks=. before.ll -o after.ll")
            .quiet()
            .ignore_status()
            .output()?;
    let remarks = String::from_utf8_lossy(&combine.stderr);
    ensure!(
        combine.status.success(),
        "{}: call-combine fails: {}",
        family.name,
        remarks.lines().last().unwrap_or_default()
    );
    let second_output =
        capture_stdout_text(cmd!(sh, "{preisel} -S -llvm-version={release} -passes=call-combine after.ll"))?;
    ensure!(
        sh.read_file("after.ll")?.lines().skip(1).eq(second_output.lines().skip(1)),
        "{}: a second run changes the result",
        family.name
    );

    let run = |module: &str| {
        let program = sh.current_dir().join("program");
        capture_stdout(cmd!(sh, "llc-{release} -O0 {flags...} -filetype=obj {module} -o cases.o"))?;
        target.link(sh, ["cases.o", "driver.o", "table.o"], &program)?;
        let output = target.create_run_command(sh, &program, 20).quiet().ignore_status().output()?;
        anyhow::Ok((output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned()))
    };
    let (has_succeeded, expected) = run("before.ll").context(family.name)?;
    ensure!(
        has_succeeded,
        "{}: the unmodified module fails, which is a generator bug, in {}",
        family.name,
        expected.rsplit('\0').next().unwrap_or_default()
    );
    ensure_same_rows(&expected, &run("after.ll").context(family.name)?.1, &expected).context(family.name)?;
    if optimise {
        let optimised = |module: &str| {
            capture_stdout(cmd!(sh, "opt-{release} -O2 {flags...} {module} -o optimised.bc"))
                .and_then(|_| run("optimised.bc"))
        };
        ensure_same_rows(&expected, &optimised("after.ll")?.1, &optimised("before.ll")?.1)
            .with_context(|| format!("{}, optimised", family.name))?;
    }
    let rules =
        remarks.lines().filter(|line| line.contains(" of ")).filter_map(|line| line.split_whitespace().nth_back(1));
    let rules: BTreeSet<String> = rules.filter(|&rule| rule != "InferredAttributes").map(String::from).collect();
    ensure!(!rules.is_empty(), "{}: no call was folded", family.name);
    Ok(Some(Outcome { cases, rules }))
}

/// Compares the rows of `actual` with `expected`. A row in which `control` also differs is LLVM's bug, and is skipped.
fn ensure_same_rows(expected: &str, actual: &str, control: &str) -> Result<()> {
    let mut actual = actual.split('\0');
    for (expected, control) in expected.split('\0').zip(control.split('\0')) {
        let actual = actual.next().unwrap_or("nothing");
        if actual != expected && control == expected {
            bail!("wrong result\n  before: {expected}\n  after:  {actual}");
        }
    }
    Ok(())
}
