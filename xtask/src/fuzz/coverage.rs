//! Coverage-guided fuzzing of the readers, with libFuzzer and the entry points of `xtask/fuzz-targets`.
//!
//! The entry points fail on a panic or a broken round trip. Afterwards `opt` checks the inputs that libFuzzer kept for
//! their new coverage, and a sample of the others: it must accept each input that preisel accepts, and preisel's output
//! for it. A module is checked by the `opt` of the release that it is written for.
//!
//! `--quick` runs a seeded sequence of mutations without coverage feedback, and without `opt`, so it is reproducible.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::{FuzzRun, Verdict};
use crate::llvm::{DEBIAN, DEFAULT, Release};
use crate::process::{capture_stdout, capture_stdout_text, map_parallel};
use crate::project;

/// The flags of cargo-fuzz, which work on stable Rust without a sanitizer.
const INSTRUMENT: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

const MAX_BYTES: usize = 8000;

/// The interval of the test files that are also seeds for LLVM 23.
const UPGRADED_SEED_INTERVAL: usize = 4;

/// The start of the error for a module that the output release cannot express.
const CONVERSION_ERROR: &str = "LLVM 22 cannot express";

/// The messages of `opt` when its removal of invalid or outdated debug info is incomplete, and when records and
/// intrinsics are mixed.
const REPAIRED_DEBUG_INFO: [&str; 2] = ["warning: ignoring", "should not appear in a module"];

const SETTINGS: &[&str] = &[
    "thumbv7em-none-eabi",
    "x86_64-apple-macosx10.15.0",
    "E-m:e-p:32:32-p270:64:64:64:32-Fi8-i64:64-f80:128-v128:64:128-a:0:32-n8:16:32-S64-A5-G1-P2-ni:7:8",
    "default,function(atomic-expand,print<uniformity>),dce",
    include_str!("../../../targets.toml"),
];

pub fn run_suite(fuzz_run: &FuzzRun<'_>, reader: &str) -> Result<String> {
    let (sh, options) = (project::create_shell()?, fuzz_run.options);
    let fuzzer = build(&sh, fuzz_run)?;
    sh.change_dir(&fuzz_run.scratch_directory);
    let (seeds, found, failures) = (sh.create_dir("seeds")?, sh.create_dir("found")?, sh.create_dir("failures")?);
    let sampled = sh.create_dir("sampled")?;
    write_seeds(fuzz_run, reader, &seeds)?;

    // To libFuzzer, the seed 0 means a random one.
    let (seed, seconds) = ((options.seed + 1).to_string(), options.seconds.to_string());
    let runs = options.cases.map(|hundreds| format!("-runs={}", u64::from(hundreds) * 100));
    let limits =
        [&format!("-max_len={MAX_BYTES}"), "-timeout=60", "-rss_limit_mb=2048", "-print_final_stats=1", "-reload=0"];
    let inputs = options.inputs.as_ref().map(fs::canonicalize).transpose()?;
    let command =
        cmd!(sh, "{fuzzer} -seed={seed} -max_total_time={seconds} {runs...} {limits...} {found} {seeds} {inputs...}");
    let sequence = options.quick.then_some(("PREISEL_FUZZ_SEQUENCE", &seed));
    let output = command.env("PREISEL_FUZZ", reader).envs(sequence).quiet().ignore_status().output()?;
    sh.write_file("log", &output.stderr)?;
    let log = String::from_utf8_lossy(&output.stderr);
    let failures = sh.read_dir(failures)?;
    let panics: Vec<_> = failures.iter().filter(|file| file.extension().is_some()).collect();
    for message in &panics {
        println!("{}: {:.600}", message.with_extension("").display(), sh.read_file(message)?);
    }
    let crash = log.find("ERROR: libFuzzer").map_or(&*log, |start| &log[start..]);
    ensure!(output.status.success(), "in {}\n{crash:.1500}", fuzz_run.scratch_directory.display());
    let last_word_after = |label| log.rsplit_once(label).and_then(|(_, rest)| rest.split_whitespace().next());
    let (inputs, edges) = last_word_after("executed_units:").zip(last_word_after("cov:")).context("no statistics")?;

    let summary = format!("{inputs} inputs reach {edges} edges, with {} kinds of panic", panics.len());
    if reader == "settings" || options.quick {
        ensure!(panics.is_empty(), summary);
        return Ok(summary);
    }

    let outcomes = map_parallel([sh.read_dir(found)?, sh.read_dir(sampled)?].concat(), |sh, input| {
        Ok(check_input(sh, fuzz_run.preisel, options.llvm_version, &input)
            .inspect_err(|error| println!("{}: {:.600}", input.display(), format!("{error:#}"))))
    })?;
    let count = |verdict| outcomes.iter().flatten().flatten().filter(|&found| *found == verdict).count();
    let (valid, undecided) = (count(Verdict::Passed), count(Verdict::Undecided));
    let rejected = outcomes.iter().filter(|outcome| outcome.is_err()).count();
    let summary =
        format!("{summary}; opt accepts {valid} of them, rejects {rejected} and gives no verdict on {undecided}");
    ensure!(panics.is_empty() && rejected == 0, summary);
    Ok(summary)
}

fn build(sh: &Shell, fuzz_run: &FuzzRun<'_>) -> Result<PathBuf> {
    let level = if fuzz_run.options.quick { "0" } else { "2" };
    let target = project::get_target_directory().join(format!("fuzz-O{level}"));
    // With a target named, build scripts and macros are not instrumented.
    let cargo =
        cmd!(sh, "cargo rustc --quiet --package preisel-fuzz-targets --lib --crate-type staticlib --target host-tuple");
    cargo
        .args(["--features", "libfuzzer", "--target-dir"])
        .arg(&target)
        .env("RUSTFLAGS", INSTRUMENT)
        .env("CARGO_PROFILE_DEV_OPT_LEVEL", level)
        .quiet()
        .run()?;
    let library = target.join(cmd!(sh, "rustc --print host-tuple").read()?).join("debug/libpreisel_fuzz_targets.a");
    let fuzzer = fuzz_run.scratch_directory.join("fuzzer");
    capture_stdout(cmd!(sh, "clang-{DEBIAN} -fsanitize=fuzzer -fuse-ld=lld {library} -o {fuzzer}"))?;
    Ok(fuzzer)
}

fn write_seeds(fuzz_run: &FuzzRun<'_>, reader: &str, seeds: &Path) -> Result<()> {
    if reader == "settings" {
        return SETTINGS.iter().enumerate().try_for_each(|(i, text)| Ok(fs::write(seeds.join(i.to_string()), text)?));
    }
    let tests = project::get_root().join("tests");
    let (files, samples) = (lit::find_tests(&tests)?, lit::find_tests(&tests.join("llvm-23/Inputs"))?);
    let upgraded = files.iter().step_by(UPGRADED_SEED_INTERVAL).chain(&samples).map(|file| (file, Some(Release::V23)));
    map_parallel(files.iter().map(|file| (file, None)).chain(upgraded).enumerate(), |sh, (number, (file, release))| {
        // Through the printer, a file loses its comments, in which mutations would be wasted.
        let (preisel, seed, text) =
            (fuzz_run.preisel, seeds.join(number.to_string()), (reader == "text").then_some("-S"));
        let release = release.or_else(|| detect_release(sh, preisel, file)).unwrap_or(DEFAULT);
        let create_command = || cmd!(sh, "{preisel} -llvm-version={release} {file}");
        let Ok(printed) = capture_stdout_text(create_command().arg("-S")) else { return Ok(sh.copy_file(file, seed)?) };
        capture_stdout(create_command().args(text).arg("-o").arg(&seed))
            .map(drop)
            .or_else(|_| sh.copy_file(file, &seed))?;
        // libFuzzer truncates a long input, so each of its functions becomes a seed too.
        let definitions = printed.lines().filter(|line| line.starts_with("define") && printed.len() > MAX_BYTES);
        let names = definitions.filter_map(|line| Some(line.split_once('@')?.1.split_once('(')?.0));
        for (index, name) in names.enumerate().filter(|_| !fuzz_run.options.quick && release == DEBIAN) {
            let part = seed.with_extension(index.to_string());
            // It fails on a name that needs quotes.
            let extract = cmd!(sh, "llvm-extract-{DEBIAN} {text...} --func={name} {seed} -o {part}");
            extract.quiet().ignore_status().output()?;
        }
        Ok(())
    })
    .map(drop)
}

/// Returns the release that `preisel` reads `input` as, or `None` if it rejects `input`.
fn detect_release(sh: &Shell, preisel: &Path, input: &Path) -> Option<Release> {
    let command = cmd!(sh, "{preisel} -S -llvm-version=22 -time-passes {input}");
    let output = command.quiet().ignore_status().output().ok()?;
    let log = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return log.contains(CONVERSION_ERROR).then_some(Release::V23);
    }
    let is_converted = log.lines().any(|line| line.contains(" ms ") && line.ends_with(" convert"));
    Some(if is_converted { Release::V23 } else { Release::V22 })
}

/// Returns `None` if `preisel` rejects `input`. It is an error if only `opt` rejects it, or if `opt` rejects the output
/// of the passes, for the release of `input` or for `requested_release`.
fn check_input(sh: &Shell, preisel: &Path, requested_release: Release, input: &Path) -> Result<Option<Verdict>> {
    let (bytes, directory) = (fs::read(input)?, sh.create_temp_dir()?);
    let (is_bitcode, output_path) =
        (matches!(bytes[..], [b'B', b'C', ..] | [0xde, 0xc0, ..]), directory.path().join("output"));
    // Each form can hold a few things that the other cannot.
    let form = (!is_bitcode).then_some("-S");
    let lower = |release: Release, passes: &str| {
        capture_stdout(cmd!(
            sh,
            "{preisel} {form...} -llvm-version={release} -passes={passes} {input} -o {output_path}"
        ))
    };
    let Some(input_release) = detect_release(sh, preisel, input).filter(|&release| lower(release, "verify").is_ok())
    else {
        return Ok(None);
    };
    let verdict = check_with_opt(sh, input_release, input).or_else(|rejection| {
        // LLVM rejects some malformed data in parts of bitcode that preisel skips, so only the output is checked then.
        if !is_bitcode && !REPAIRED_DEBUG_INFO.iter().any(|sign| rejection.to_string().contains(sign)) {
            sh.write_file(&output_path, strip_extensions(&bytes))?;
        }
        check_with_opt(sh, input_release, &output_path)
    })?;
    if verdict == Verdict::Undecided {
        return Ok(Some(verdict));
    }
    let check_output = |release: Release| {
        lower(release, "default").or_else(|_| lower(release, "call-combine,load-pre"))?;
        check_with_opt(sh, release, &output_path).with_context(|| format!("after the passes, for LLVM {release}"))
    };
    // Not every module can be converted, in either direction.
    if requested_release != input_release && lower(requested_release, "verify").is_ok() {
        check_output(requested_release)?;
    }
    check_output(input_release).map(Some)
}

/// Runs the `opt` of `release` on `module`, and returns an error if it rejects it.
fn check_with_opt(sh: &Shell, release: Release, module: &Path) -> Result<Verdict> {
    let opt = cmd!(sh, "timeout 10 opt-{release} -disable-symbolication -disable-output {module}");
    let output = opt.quiet().ignore_status().output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    // A crash or a timeout yields no verdict. Nor does an unknown architecture, which preisel accepts on purpose.
    ensure!(output.status.code() != Some(1) || message.contains("unrecognized architecture"), "{message}");
    Ok(if output.status.success() { Verdict::Passed } else { Verdict::Undecided })
}

/// Removes from `text` the extensions that only preisel accepts: a byte-order mark, a summary entry of clang's, and
/// late named types.
fn strip_extensions(text: &[u8]) -> Vec<u8> {
    let has = |line: &[u8], part: &[u8]| line.windows(part.len()).any(|window| window == part);
    let lines = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).split(|&byte| byte == b'\n');
    let mut lines: Vec<&[u8]> = lines.filter(|line| !has(line, b"typeidCompatibleVTable:")).collect();
    lines.sort_by_key(|line| match line.trim_ascii_start() {
        line if line.starts_with(b"target ") || line.starts_with(b"source_filename") => 0,
        line if line.starts_with(b"%") && has(line, b"= type") => 1,
        _ => 2,
    });
    lines.join(&b'\n')
}
