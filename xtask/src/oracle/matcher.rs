//! Checks that the built-in matcher agrees with LLVM's FileCheck.

use anyhow::{Result, ensure};
use fastrand::Rng;
use lit::Arguments;
use lit::filecheck::{Checks, Options};
use xshell::{Shell, cmd};

use super::CheckContext;
use crate::llvm::DEBIAN;
use crate::process::map_parallel;
use crate::suite;

/// Checks that the lit-style files also pass with LLVM's FileCheck.
pub fn check_test_files(_: &Shell, context: &CheckContext) -> Result<String> {
    let quiet = Arguments { quiet: true, ..Arguments::default() };
    let passed = suite::run_with(
        &context.preisel,
        &lit::find_program(&format!("FileCheck-{DEBIAN}"))?,
        &context.scratch,
        &quiet,
    )?;
    Ok(format!("{passed} files pass with FileCheck-{DEBIAN}"))
}

/// Compares the verdicts on random directives and inputs. The alphabet is small, so that many of them match.
pub fn check_random(_: &Shell, context: &CheckContext) -> Result<String> {
    let count = if context.full { 20_000 } else { 600 };
    let verdicts = map_parallel(0..count, |sh, case| {
        let rng = &mut Rng::with_seed(context.seed << 32 | case);
        let (checks, input) = (generate_checks(rng), generate_input(rng));
        let flags: Vec<_> = FLAGS.iter().filter(|_| rng.u8(..8) == 0).collect();
        let options = Options::parse(flags.iter().map(ToString::to_string))?;
        let actual_verdict = Checks::parse(&checks, &options).and_then(|checks| checks.check(&input)).is_ok();

        let (file, flags) = (context.scratch.join(case.to_string()), &flags);
        let input_file = file.with_extension("input");
        sh.write_file(&file, &checks)?;
        sh.write_file(&input_file, &input)?;
        let filecheck =
            cmd!(sh, "FileCheck-{DEBIAN} {file} --input-file {input_file} {flags...}").quiet().ignore_status();
        let expected_verdict = filecheck.output()?.status.success();
        ensure!(
            actual_verdict == expected_verdict,
            "FileCheck-{DEBIAN} {flags:?} returns {expected_verdict} and the built-in matcher {actual_verdict} for\n{checks}on {input:?}"
        );
        sh.remove_path(file)?;
        sh.remove_path(input_file)?;
        Ok(actual_verdict)
    })?;
    let passed = verdicts.iter().filter(|&&passed| passed).count();
    ensure!(passed * 10 > verdicts.len(), "only {passed} cases match, expected over a tenth of {count}");
    Ok(format!("the same verdict on {count} random cases, of which {passed} match"))
}

const FLAGS: &[&str] = &["--implicit-check-not=c c", "--match-full-lines", "--strict-whitespace"];
const SUFFIXES: &[&str] = &["", "", "-NEXT", "-NEXT", "-SAME", "-NOT", "-DAG", "-DAG", "-LABEL", "-COUNT-2", "-EMPTY"];
#[rustfmt::skip]
const PATTERN_SEGMENTS: &[&str] = &[
    "a", "b", "c", "a", "b", " ", "{{.*}}", "{{[ab]+}}", "{{[^a]}}", "{{(a|b )?}}c", "a{{$}}", "{{^}}b", "{{[[:space:]]}}",
    "[[X:[a-c]]]", "[[X:[a-c]]]", "[[X]]",
];

fn generate_checks(rng: &mut Rng) -> String {
    let mut checks = String::new();
    for line in 0..rng.usize(1..5) {
        let suffix = SUFFIXES[rng.usize(..if line == 0 { 1 } else { SUFFIXES.len() })];
        let segment_count = if suffix == "-EMPTY" { 0 } else { rng.usize(1..3) };
        let pattern: String =
            (0..segment_count).map(|_| PATTERN_SEGMENTS[rng.usize(..PATTERN_SEGMENTS.len())]).collect();
        checks += &format!("CHECK{suffix}:{pattern}\n");
    }
    checks
}

fn generate_input(rng: &mut Rng) -> String {
    (0..rng.usize(4..40)).map(|_| char::from(b"aaabbbcc \t\n\n"[rng.usize(..12)])).collect()
}
