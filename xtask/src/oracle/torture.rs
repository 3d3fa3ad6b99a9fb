//! Runs GCC's `gcc.c-torture/execute` after the optimiser. A test fails by `abort` or by a nonzero exit status.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::cache::{self, compute_digest};
use crate::corpus::{self, CLANG_NO_PASSES};
use crate::llvm::DEBIAN;
use crate::optimizer::{JIT_LEVEL, Optimizer, run_after_opt, run_in_jit};
use crate::process::{capture_stdout, map_parallel};
use crate::project::{self, Profile};
use crate::target::X86_64;

/// Installed by Debian's `gcc-12-source`.
const ARCHIVE: &str = "/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz";
const ARCHIVE_MEMBER: &str = "gcc-12.2.0/gcc/testsuite/gcc.c-torture/execute";

/// Many tests predate C99, and rely on conversions that clang now rejects by default.
const LENIENT_FLAGS: &str = "-w -std=gnu89 -Wno-int-conversion -Wno-incompatible-pointer-types -Wno-return-mismatch \
    -Wno-incompatible-function-pointer-types -Wno-implicit-int -Wno-implicit-function-declaration";

/// The `dg-options` that change a test's semantics, and that clang supports.
const SEMANTIC_OPTIONS: [&str; 8] = [
    "-fwrapv",
    "-fno-strict-overflow",
    "-fno-strict-aliasing",
    "-fgnu89-inline",
    "-ffast-math",
    "-fno-inline",
    "-fno-builtin",
    "-std=",
];

const CPU_SECONDS: u32 = 5;

#[derive(clap::Args)]
pub struct Options {
    /// Run only the tests whose name contains this
    #[arg(default_value = "")]
    filter: String,
    /// preisel's optimisation levels
    #[arg(short = 'O', value_delimiter = ',', default_value = "1,2")]
    levels: Vec<String>,
    /// Only compile the tests and record which of them pass with LLVM
    #[arg(long)]
    prepare: bool,
}

#[derive(PartialEq)]
enum Verdict {
    Passed,
    Failed,
    /// clang rejects the test, or it fails without preisel.
    Unsupported,
}

/// A test that clang compiles.
struct Test {
    name: String,
    bitcode: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let (sh, start) = (project::create_shell()?, Instant::now());
    let source_directory = unpack_sources(&sh)?;
    let mut tests = Vec::new();
    for directory in [source_directory.clone(), source_directory.join("ieee")] {
        for source in sh.read_dir(directory)?.into_iter().filter(|file| file.extension() == Some("c".as_ref())) {
            let name = source.strip_prefix(&source_directory)?.with_extension("").to_string_lossy().replace('/', "-");
            tests.extend(name.contains(&options.filter).then_some((name, source)));
        }
    }
    ensure!(!tests.is_empty(), "no test's name contains `{}`", options.filter);

    let preisel = (!options.prepare).then(|| project::get_or_build_binary(Profile::Release)).transpose()?;
    let scratch = project::create_scratch_directory("oracle/torture")?;
    let verdicts = map_parallel(tests, |sh, (name, source)| {
        // Some tests create files.
        sh.change_dir(&scratch);
        let Some(test) = Test::compile(sh, name, &source)? else { return Ok(Verdict::Unsupported) };
        match &preisel {
            Some(preisel) => test.check_levels(sh, preisel, &options.levels),
            None => Ok(if test.passes_with_llvm(sh)? { Verdict::Passed } else { Verdict::Unsupported }),
        }
    })?;
    let [passed, failed, unsupported] = [Verdict::Passed, Verdict::Failed, Verdict::Unsupported]
        .map(|expected| verdicts.iter().filter(|&verdict| *verdict == expected).count());
    println!("torture: {passed} tests pass, {failed} fail, {unsupported} are unsupported ({:.1?})", start.elapsed());
    ensure!(failed == 0 && passed > 0, "expected all supported tests to pass, and at least one");
    Ok(())
}

fn get_cache_directory() -> PathBuf {
    corpus::get_corpus_directory().join("torture")
}

/// Returns the directory of the tests' sources.
fn unpack_sources(sh: &Shell) -> Result<PathBuf> {
    let directory = get_cache_directory().join("source");
    cache::build_file(&directory, ARCHIVE_MEMBER, || {
        ensure!(sh.path_exists(ARCHIVE), "{ARCHIVE} is missing: run `.ci/install --all`");
        let depth = ARCHIVE_MEMBER.split('/').count().to_string();
        sh.create_dir(&directory)?;
        capture_stdout(cmd!(sh, "tar -xf {ARCHIVE} -C {directory} --strip-components={depth} {ARCHIVE_MEMBER}"))?;
        Ok(())
    })?;
    Ok(directory)
}

/// Returns the [`SEMANTIC_OPTIONS`] in the directives of `source` that apply to every target.
fn parse_options(source: &str) -> Vec<&str> {
    let directives =
        source.lines().filter(|line| line.contains("dg-options") || line.contains("dg-additional-options"));
    let lists = directives.filter(|line| !line.contains("{ target")).filter_map(|line| line.split('"').nth(1));
    let is_semantic = |option: &&str| SEMANTIC_OPTIONS.iter().any(|prefix| option.starts_with(prefix));
    lists.flat_map(str::split_whitespace).filter(is_semantic).collect()
}

impl Test {
    /// Returns `None` if clang rejects `source`.
    fn compile(sh: &Shell, name: String, source: &Path) -> Result<Option<Test>> {
        let bitcode = get_cache_directory().join("bitcode").join(format!("{name}.bc"));
        let options = parse_options(&String::from_utf8_lossy(&sh.read_binary_file(source)?)).join(" ");
        let flags = format!("{CLANG_NO_PASSES} {LENIENT_FLAGS} {options} -c -emit-llvm -o -");
        let module = cache::get_or_compute(&bitcode, &format!("{ARCHIVE_MEMBER} {flags}\n"), || {
            let clang = X86_64.create_clang_command(sh).args(flags.split_whitespace()).arg(source);
            Ok(clang.quiet().ignore_status().output().map(|output| output.stdout)?)
        })?;
        Ok((!module.is_empty()).then_some(Test { name, bitcode }))
    }

    /// Returns whether the test passes both unoptimised and after `opt -O2`.
    fn passes_with_llvm(&self, sh: &Shell) -> Result<bool> {
        let stamp = compute_digest([&self.bitcode])?;
        let error_message = cache::get_or_compute(&self.bitcode.with_extension("llvm-error"), &stamp, || {
            let optimized = sh.current_dir().join(format!("{}.opt.bc", self.name));
            let result = run_in_jit(sh, &self.bitcode, "-O0", CPU_SECONDS)
                .and_then(|_| run_after_opt(sh, &self.bitcode, &optimized, CPU_SECONDS));
            sh.remove_path(optimized)?;
            Ok(result.err().map(|error| format!("{error:#}").into_bytes()).unwrap_or_default())
        })?;
        Ok(error_message.is_empty())
    }

    /// Runs the test after preisel at each of `levels`, and prints the first failure.
    fn check_levels(&self, sh: &Shell, preisel: &Path, levels: &[String]) -> Result<Verdict> {
        if !self.passes_with_llvm(sh)? {
            return Ok(Verdict::Unsupported);
        }
        for level in levels {
            let pipeline = &format!("-O{level}");
            let optimizer = Optimizer { preisel, release: DEBIAN, pipeline, timeout_seconds: 30 };
            if let Err(error) = self.check_output(sh, optimizer) {
                let message = format!("{error:#}").lines().take(4).collect::<Vec<_>>().join("\n     ");
                let (name, preisel, bitcode) = (&self.name, preisel.display(), self.bitcode.display());
                let command = format!("{preisel} {pipeline} {bitcode} | lli-{DEBIAN} {JIT_LEVEL}");
                println!("FAIL {name} {pipeline}: {command}\n     {message}");
                return Ok(Verdict::Failed);
            }
        }
        Ok(Verdict::Passed)
    }

    fn check_output(&self, sh: &Shell, optimizer: Optimizer<'_>) -> Result<()> {
        let output = sh.current_dir().join(format!("{}{}.bc", self.name, optimizer.pipeline));
        optimizer.optimize(sh, &self.bitcode, &output).context("the optimiser fails")?;
        // A module that has passed at another level, or in an earlier run, is not run again.
        let stamp_path = get_cache_directory().join("passed").join(compute_digest([&output])?);
        cache::build_if_outdated(&stamp_path, JIT_LEVEL, &[], || {
            run_in_jit(sh, &output, JIT_LEVEL, CPU_SECONDS).map(drop).context("the test fails")
        })?;
        Ok(sh.remove_path(output)?)
    }
}

#[cfg(test)]
mod tests {
    use super::parse_options;

    #[test]
    fn only_semantic_options_for_every_target_are_parsed() {
        let source = r#"/* { dg-options { "-O2 -fwrapv" } } */
            /* { dg-additional-options "-fno-dce -fno-strict-aliasing" } */
            /* { dg-options "-ffast-math" { target hppa*-*-* } } */
            const char *flag = "-std=c99";"#;
        assert_eq!(parse_options(source), ["-fwrapv", "-fno-strict-aliasing"]);
    }
}
