//! Tests on generated inputs. Each suite runs numbered cases until its time budget is exhausted.

mod coverage;
mod differential;
mod limits;
mod optimizer;
mod scaling;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
pub use differential::{ReplayOptions, replay_module};
use xshell::Shell;

use crate::llvm::{self, Release};
use crate::process::map_parallel;
use crate::project::{self, Profile};

/// Returns a one-line summary of the cases that it ran.
type FuzzSuite = fn(&FuzzRun<'_>) -> Result<String>;

const SUITES: &[(&str, FuzzSuite)] = &[
    ("csmith", differential::run_csmith_suite),
    ("optimizer", differential::run_optimizer_suite),
    ("memory", differential::run_memory_suite),
    ("stress", differential::run_stress_suite),
    ("folds", differential::run_folds_suite),
    ("coverage-text", |fuzz_run| coverage::run_suite(fuzz_run, "text")),
    ("coverage-bitcode", |fuzz_run| coverage::run_suite(fuzz_run, "bitcode")),
    ("coverage-settings", |fuzz_run| coverage::run_suite(fuzz_run, "settings")),
];

#[derive(clap::Args)]
pub struct Options {
    /// The number of the first case. A case depends only on its number
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The time budget of each suite: no case starts after it
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// Stop after this many cases; in the coverage suites, after this many hundred inputs
    #[arg(long)]
    cases: Option<u32>,
    /// Skip reduction, scale to a tenth of the sizes, and fuzz an unoptimised build only for panics
    #[arg(long)]
    quick: bool,
    /// A directory of additional seed inputs
    #[arg(long)]
    inputs: Option<PathBuf>,
    /// The release of LLVM that is written, and that checks the output
    #[arg(long, value_enum, default_value_t = llvm::DEFAULT)]
    llvm_version: Release,
}

/// One run of one suite.
struct FuzzRun<'a> {
    options: &'a Options,
    preisel: &'a Path,
    /// The directory that keeps the files of failed cases.
    scratch_directory: PathBuf,
}

/// The result of a case that found no bug.
#[derive(PartialEq)]
enum Verdict {
    Passed,
    /// The reference produced no result: LLVM crashed, or the program timed out.
    Undecided,
}

impl FuzzRun<'_> {
    /// Runs `case` for consecutive numbers from the seed, each in a separate directory, until the budget is exhausted
    /// or `available` cases have run.
    fn run_cases(&self, available: usize, case: impl Fn(&Shell, u64) -> Result<Verdict> + Sync) -> Result<String> {
        let deadline = Instant::now() + Duration::from_secs(self.options.seconds);
        let count = self.options.cases.map_or(available, |cases| available.min(cases as usize));
        let numbers = (self.options.seed..).take(count).take_while(|_| Instant::now() < deadline);
        let verdicts = map_parallel(numbers, |sh, number| {
            let directory = sh.create_dir(self.scratch_directory.join(number.to_string()))?;
            sh.change_dir(&directory);
            let verdict = case(sh, number);
            match &verdict {
                Ok(_) => sh.remove_path(directory)?,
                Err(error) => println!("case {number}, in {}: {error:#}", directory.display()),
            }
            Ok(verdict.ok())
        })?;
        let count = |expected| verdicts.iter().filter(|&verdict| *verdict == expected).count();
        let (passed, undecided, failed) = (count(Some(Verdict::Passed)), count(Some(Verdict::Undecided)), count(None));
        let summary = format!("{passed} cases pass, {failed} fail, {undecided} are undecided");
        ensure!(failed == 0 && passed > undecided, summary);
        Ok(summary)
    }
}

/// Runs the suites whose names contain `filter`.
pub fn run_matching_suites(filter: &str, options: &Options) -> Result<()> {
    let selected: Vec<(&str, FuzzSuite)> = SUITES.iter().copied().filter(|(name, _)| name.contains(filter)).collect();
    ensure!(!selected.is_empty(), "no suite's name contains `{filter}`");
    run_suites(&selected, options)
}

pub fn check_limits(options: &Options) -> Result<()> {
    run_suites(&[("limits", limits::run_suite)], options)
}

pub fn check_scaling(options: &Options) -> Result<()> {
    run_suites(&[("scaling", scaling::run_suite)], options)
}

fn run_suites(suites: &[(&str, FuzzSuite)], options: &Options) -> Result<()> {
    let preisel = &project::get_or_build_binary(Profile::Release)?;
    let mut failure_count: usize = 0;
    for (name, run_suite) in suites {
        let scratch = project::create_scratch_directory(&format!("fuzz/{name}-{}", options.seed))?;
        let start = Instant::now();
        match run_suite(&FuzzRun { options, preisel, scratch_directory: scratch }) {
            Ok(summary) => println!("ok   {name}: {summary} ({:.1?})", start.elapsed()),
            Err(error) => {
                failure_count += 1;
                println!("FAIL {name}: {error:#}");
            }
        }
    }
    ensure!(failure_count == 0, "{failure_count} of {} suites failed", suites.len());
    Ok(())
}
