//! Differential tests: random modules are checked by execution and by `opt`. A failing module is reduced.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use super::{FuzzRun, Verdict, optimizer};
use crate::cache;
use crate::compare::ensure_same_module;
use crate::corpus::{self, CLANG_NO_PASSES};
use crate::llvm::{self, DEBIAN, Release};
use crate::process::{capture_stdout, capture_stdout_text, ensure_same};
use crate::project::{self, Profile};
use crate::target::{AARCH64, ARMV7, PPC32, PPC64, PPC64LE, Target, X86_64};

const CASE_FILE: &str = "case.ll";

/// The `csmith` suite uses only the first three.
const TARGETS: [Target; 6] = [X86_64, ARMV7, PPC64, AARCH64, PPC32, PPC64LE];

/// The flags of csmith and of clang for one case.
#[derive(Debug)]
struct CsmithFlags {
    csmith: String,
    clang: String,
}

fn has_debug_info(case_number: u64) -> bool {
    case_number.is_multiple_of(5)
}

fn get_csmith_flags(case_number: u64, max_function_count: u32) -> CsmithFlags {
    let debug_flag = if has_debug_info(case_number) { " -g" } else { "" };
    CsmithFlags {
        // A pointer into a packed struct is misaligned, which is undefined.
        csmith: format!("--seed {case_number} --no-packed-struct --max-funcs {max_function_count}"),
        clang: format!("{CLANG_NO_PASSES} -w -I/usr/include/csmith{debug_flag}"),
    }
}

/// Writes a random program to `case.c`, and its unoptimised module to `case.bc`.
fn generate_csmith_module(sh: &Shell, target: Target, flags: &CsmithFlags) -> Result<()> {
    capture_stdout(cmd!(sh, "csmith --output case.c").args(flags.csmith.split(' ')))?;
    let clang = target.create_clang_command(sh).args(flags.clang.split(' '));
    capture_stdout(clang.args(["-c", "-emit-llvm", "case.c", "-o", "case.bc"])).map(drop)
}

pub fn run_csmith_suite(fuzz_run: &FuzzRun<'_>) -> Result<String> {
    fuzz_run.run_cases(usize::MAX, |sh, number| {
        generate_csmith_module(sh, TARGETS[number as usize % 3], &get_csmith_flags(number, 6))?;
        let passes = ["sroa", "sroa", "sroa,simplifycfg,loop-rotate", "verify"][number as usize % 4];
        capture_stdout(cmd!(sh, "opt-{DEBIAN} -S -passes=function({passes}) case.bc -o {CASE_FILE}"))?;
        check_and_reduce(sh, fuzz_run, TestOracle::Run)
    })
}

pub fn run_optimizer_suite(fuzz_run: &FuzzRun<'_>) -> Result<String> {
    fuzz_run.run_cases(usize::MAX, |sh, number| {
        let flags = get_csmith_flags(number, 4);
        let module = corpus::get_corpus_directory().join(format!("csmith/{number}.bc"));
        let (source, checksum) = (module.with_extension("c"), module.with_extension("txt"));
        let outputs: [&Path; 3] = [&module, &source, &checksum];
        cache::build_if_outdated(&module.with_extension("stamp"), &format!("{flags:?}"), &outputs, || {
            generate_csmith_module(sh, X86_64, &flags)?;
            sh.copy_file("case.c", &source)?;
            sh.copy_file("case.bc", &module)?;
            Ok(sh.write_file(&checksum, optimizer::run_reference(sh, &module).unwrap_or_default())?)
        })?;
        let expected = sh.read_binary_file(&checksum)?;
        if expected.is_empty() {
            return Ok(Verdict::Undecided);
        }
        let result = optimizer::check_module(sh, fuzz_run.preisel, &module, &expected, has_debug_info(number));
        if let Err(error) = &result {
            sh.copy_file(&source, "case.c")?;
            capture_stdout(cmd!(sh, "opt-{DEBIAN} -S {module} -o {CASE_FILE}"))?;
            reduce_case(sh, fuzz_run, TestOracle::Optimizer, error)?;
        }
        result
    })
}

pub fn run_memory_suite(fuzz_run: &FuzzRun<'_>) -> Result<String> {
    fuzz_run.run_cases(usize::MAX, |sh, number| {
        sh.write_file(
            CASE_FILE,
            ir_generators::generate_program(number, TARGETS[number as usize % TARGETS.len()].triple, 12),
        )?;
        check_and_reduce(sh, fuzz_run, TestOracle::RunOptimised)
    })
}

pub fn run_folds_suite(fuzz_run: &FuzzRun<'_>) -> Result<String> {
    fuzz_run.run_cases(usize::MAX, |sh, number| {
        let (preisel, release) = (fuzz_run.preisel, fuzz_run.options.llvm_version);
        let result = crate::oracle::folds::run_family(sh, preisel, release, number as usize, number, 300, true)?;
        Ok(if result.is_some() { Verdict::Passed } else { Verdict::Undecided })
    })
}

pub fn run_stress_suite(fuzz_run: &FuzzRun<'_>) -> Result<String> {
    const TRIPLES: [&str; 6] =
        ["x86_64-linux", "armv7-linux", "aarch64-linux", "ppc64-linux", "amdgcn-amd-amdhsa", "xcore"];
    let has_backend = |triple: &&str| *triple != "xcore" || fuzz_run.options.llvm_version == DEBIAN;
    let triples: Vec<_> = TRIPLES.into_iter().filter(has_backend).collect();
    fuzz_run.run_cases(usize::MAX, |sh, number| {
        let (seed, size) = (number.to_string(), (20 + number % 7 * 80).to_string());
        let module = capture_stdout_text(cmd!(sh, "llvm-stress-{DEBIAN} -seed={seed} -size={size}"))?;
        let triple = triples[number as usize % triples.len()];
        let module =
            if triple.starts_with("amdgcn") { module.lines().map(move_alloca_to_private).collect() } else { module };
        sh.write_file(CASE_FILE, format!("target triple = \"{triple}\"\n{module}"))?;
        check_and_reduce(sh, fuzz_run, TestOracle::Opt)
    })
}

/// Moves an `alloca` in `line` to the address space that AMDGPU requires.
fn move_alloca_to_private(line: &str) -> String {
    match line.split_once(" = alloca ") {
        Some((name, rest)) => format!(
            "{name}.private = alloca {rest}, addrspace(5)\n{name} = addrspacecast ptr addrspace(5) {name}.private to ptr\n"
        ),
        None => format!("{line}\n"),
    }
}

/// A method to check preisel's output for a module. The outermost context of its error is the bug category.
#[derive(Clone, Copy, ValueEnum)]
enum TestOracle {
    /// The program's output is the same before and after `default`
    Run,
    /// Like `run`, and also when lowered for level 2 and then optimised, which exposes an incorrect attribute
    RunOptimised,
    /// opt prints the same module from text and bitcode, and accepts it after every pass
    Opt,
    /// The program's output is the same after -O1, -O2 and -Os, and its debug info does not change the code
    Optimizer,
}

impl TestOracle {
    fn check_module(self, sh: &Shell, preisel: &Path, release: Release, module: &Path) -> Result<Verdict> {
        match self {
            TestOracle::Run => check_by_running(sh, preisel, release, module, &["0"]),
            TestOracle::RunOptimised => check_by_running(sh, preisel, release, module, &["0", "2"]),
            TestOracle::Opt => check_by_opt(sh, preisel, release, module),
            TestOracle::Optimizer => {
                let Some(expected) = optimizer::run_reference(sh, module) else { return Ok(Verdict::Undecided) };
                let text = capture_stdout_text(cmd!(sh, "opt-{DEBIAN} -S {module}"))?;
                optimizer::check_module(sh, preisel, module, &expected, text.contains("!DICompileUnit("))
            }
        }
    }
}

fn check_by_running(sh: &Shell, preisel: &Path, release: Release, module: &Path, levels: &[&str]) -> Result<Verdict> {
    let text = sh.read_file(module)?;
    let target = TARGETS.into_iter().find(|target| text.contains(&format!("triple = \"{}\"", target.triple)));
    let target = target.context("the module's triple is not that of an executable target")?;
    let run = |module: &Path, level: &str, seconds| {
        let program = sh.current_dir().join("program");
        if release == DEBIAN {
            target.link(sh, [module.as_os_str(), format!("-O{level}").as_ref()], &program)?;
        } else {
            // clang cannot read a newer release.
            let optimised = capture_stdout(cmd!(sh, "opt-{release} -O{level} {module}"))?;
            capture_stdout(cmd!(sh, "llc-{release} -O{level} -filetype=obj -o program.o").stdin(optimised))?;
            target.link(sh, ["program.o"], &program)?;
        }
        capture_stdout(target.create_run_command(sh, &program, seconds))
    };
    let Ok(expected) = run(module, "0", 1) else { return Ok(Verdict::Undecided) };
    for &level in levels {
        let lower = cmd!(sh, "timeout 60 {preisel} -llvm-version={release} -passes=default {module} -o after.bc");
        capture_stdout(lower.arg(format!("-codegen-opt-level={level}"))).context("the passes fail")?;
        let is_same = |module: &Path| ensure_same(&expected, &run(module, level, 10)?);
        if let Err(error) = is_same(Path::new("after.bc")) {
            // The bug is LLVM's if it cannot optimise the original either.
            return if is_same(module).is_ok() { Err(error.context("wrong result")) } else { Ok(Verdict::Undecided) };
        }
    }
    Ok(Verdict::Passed)
}

fn check_by_opt(sh: &Shell, preisel: &Path, release: Release, module: &Path) -> Result<Verdict> {
    let Ok(expected) = capture_stdout(cmd!(sh, "opt-{release} -S {module}")) else { return Ok(Verdict::Undecided) };
    let create_command = || cmd!(sh, "timeout 60 {preisel} -llvm-version={release}");
    let run_preisel = |flags: &str| capture_stdout(create_command().args(flags.split(' ')).arg(module));
    let run_opt = |file: &str| capture_stdout(cmd!(sh, "opt-{release} -S {file}"));
    run_preisel("-S").and_then(|text| ensure_same(&expected, &text)).context("wrong text")?;
    let written = run_preisel("-o=actual.bc").and_then(|_| run_opt("actual.bc"));
    written.and_then(|text| ensure_same_module(&expected, &text)).context("wrong bitcode")?;
    capture_stdout(cmd!(sh, "opt-{release} {module} -o expected.bc"))?;
    let read = capture_stdout(create_command().args(["-S", "expected.bc"]));
    read.and_then(|text| ensure_same_module(&expected, &text)).context("misread bitcode")?;
    for passes in ["-passes=default -codegen-opt-level=2", "-passes=load-pre,simplify,call-combine,dce -S"] {
        run_preisel(&format!("{passes} -verify-each -o=after")).context("the passes fail")?;
        run_opt("after").context("invalid output")?;
    }
    Ok(Verdict::Passed)
}

fn check_and_reduce(sh: &Shell, fuzz_run: &FuzzRun<'_>, oracle: TestOracle) -> Result<Verdict> {
    let release = fuzz_run.options.llvm_version;
    let result = oracle.check_module(sh, fuzz_run.preisel, release, &sh.current_dir().join(CASE_FILE));
    if let Err(error) = &result {
        reduce_case(sh, fuzz_run, oracle, error)?;
    }
    result
}

/// Reduces the case to a module on which `oracle` reports the bug category of `error`, unless `--quick` is set.
fn reduce_case(sh: &Shell, fuzz_run: &FuzzRun<'_>, oracle: TestOracle, error: &anyhow::Error) -> Result<()> {
    if !fuzz_run.options.quick {
        let release = fuzz_run.options.llvm_version;
        let name = oracle.to_possible_value().context("each oracle must have a command-line name")?;
        let arguments =
            ["replay", name.get_name(), "--llvm-version", &release.to_string(), "--expect", &error.to_string()]
                .map(|word| format!("--test-arg={word}"));
        let (xtask, seconds) = (env::current_exe()?, fuzz_run.options.seconds.min(600).to_string());
        let reduce =
            cmd!(sh, "timeout {seconds} llvm-reduce-{DEBIAN} --test={xtask} {arguments...} {CASE_FILE} -o reduced.ll");
        // llvm-reduce saves each intermediate module, so there is a result after a timeout too.
        reduce.env("PREISEL", fuzz_run.preisel).quiet().ignore_status().output()?;
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct ReplayOptions {
    oracle: TestOracle,
    module: PathBuf,
    /// Succeed only on this bug category, as an llvm-reduce test must
    #[arg(long)]
    expect: Option<String>,
    /// The release of LLVM that is written, and that checks the output
    #[arg(long, value_enum, default_value_t = llvm::DEFAULT)]
    llvm_version: Release,
}

pub fn replay_module(options: &ReplayOptions) -> Result<()> {
    let (sh, preisel) = (project::create_shell()?, project::get_or_build_binary(Profile::Release)?);
    let directory = sh.create_temp_dir()?;
    sh.change_dir(directory.path());
    match (
        options.oracle.check_module(&sh, &preisel, options.llvm_version, &options.module.canonicalize()?),
        &options.expect,
    ) {
        (Ok(verdict), None) => ensure!(verdict == Verdict::Passed, "undecided: the reference failed or timed out"),
        (Ok(_), Some(expected)) => bail!("expected the failure `{expected}`, but the module passes"),
        (Err(error), expected) => ensure!(Some(error.to_string()) == *expected, error),
    }
    Ok(())
}
