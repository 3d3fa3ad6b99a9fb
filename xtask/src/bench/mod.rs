//! The benchmark: times whole processes, alternating with `opt`, and prints Markdown. `jobs.rs` defines the rows.

mod input;
mod jobs;
mod optimizer;
mod releases;
mod row;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::corpus::{self, Set};
use crate::llvm::{self, Release};
use crate::measure;
use crate::process::{capture_stdout_text, get_core_count};
use crate::project::{self, Profile};
use input::{Format, Input};
use row::Row;

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Benchmark the optimiser, and the code that it produces, on whole programs
    Optimizer(optimizer::Options),
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    #[command(subcommand)]
    subcommand: Option<Subcommand>,
    /// Run only the rows whose "table/row" contains one of these, such as `headline` or `shapes/data`
    filters: Vec<String>,
    /// The minimum number of runs of each tool. Short jobs run more often, and the fastest run counts
    #[arg(long, default_value_t = 2)]
    runs: u32,
    /// The release of LLVM of the inputs, the outputs and `opt`, in the tables that name none
    #[arg(long, value_enum, default_value_t = llvm::DEFAULT)]
    llvm_version: Release,
}

struct Bench<'a> {
    sh: Shell,
    options: &'a Options,
    preisel: PathBuf,
    scratch: PathBuf,
    cores: usize,
}

impl Bench<'_> {
    fn is_selected(&self, table: &str, row: &str) -> bool {
        let (filters, name) = (&self.options.filters, format!("{table}/{row}"));
        filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
    }
}

pub fn run(options: &Options) -> Result<()> {
    if let Some(Subcommand::Optimizer(options)) = &options.subcommand {
        return optimizer::run(options);
    }
    let (sh, preisel) = (project::create_shell()?, project::get_or_build_binary(Profile::Release)?);
    let cores = get_core_count();
    let bench = Bench { sh, options, preisel, scratch: project::create_scratch_directory("bench")?, cores };
    print_host(&bench.sh)?;
    let mut failures = Vec::new();
    for (table, jobs) in jobs::create_tables(options.llvm_version)? {
        let mut rows = Vec::new();
        for (index, job) in jobs.iter().filter(|job| bench.is_selected(table, &job.name)).enumerate() {
            if index == 0 {
                println!("\n### {table}\n\n{}", Row::format_heading(cores));
            }
            match Row::measure(&bench, job) {
                Ok(row) => println!("{}", rows.push_mut(row)),
                Err(error) => failures.push(format!("{table}/{}: {error:#}", job.name)),
            }
        }
        row::print_means(&rows);
    }
    releases::print_tables(&bench)?;
    print_pass_costs(&bench)?;
    ensure!(failures.is_empty(), "these rows are missing:\n{}", failures.join("\n"));
    Ok(())
}

fn print_host(sh: &Shell) -> Result<()> {
    let find_value_after =
        |text: &str, label| Some(text.split_once(label)?.1.lines().next()?.trim_matches([' ', '\t', ':']).to_owned());
    let cpu = find_value_after(&sh.read_file("/proc/cpuinfo")?, "model name").unwrap_or_default();
    let get_version = |release: Release| {
        let banner = capture_stdout_text(cmd!(sh, "opt-{release} --version"))?;
        find_value_after(&banner, "version").with_context(|| format!("opt-{release} prints no version"))
    };
    let versions = Release::ALL.into_iter().map(get_version).collect::<Result<Vec<_>>>()?;
    println!("{} cores of {cpu}, LLVM {}.", get_core_count(), versions.join(" and "));
    Ok(())
}

/// Prints the time that each pass adds to reading, verifying and printing a module on one thread.
fn print_pass_costs(bench: &Bench<'_>) -> Result<()> {
    const TABLE: &str = "cost of a pass";
    const PASSES: [&str; 4] = ["atomic-expand", "call-combine", "load-pre", "amdgpu-late-codegenprepare"];
    let modules = corpus::build_modules(|module| {
        module.set != Set::Producers && bench.is_selected(TABLE, &module.get_qualified_name())
    })?;
    if !modules.is_empty() {
        println!("\n### {TABLE}\n\n| Module | No pass, ms | {} |\n|---|{}", PASSES.join(" | "), "--:|".repeat(5));
    }
    for module in modules {
        let input = Input::Module(module, Format::Text).prepare_file(bench, bench.options.llvm_version)?;
        let baseline = time_on_one_thread(bench, &input, None)?;
        let mut line = format!("| {} | {:.1} |", module.get_qualified_name(), baseline.as_secs_f64() * 1e3);
        for pass in PASSES {
            if !pass.starts_with("amdgpu") || module.name.ends_with("amdgpu") {
                let time = time_on_one_thread(bench, &input, Some(pass))?;
                line += &format!(" {:+.0}%", (time.div_duration_f64(baseline) - 1.0) * 100.0);
            }
            line += " |";
        }
        println!("{line}");
    }
    Ok(())
}

fn time_on_one_thread(bench: &Bench<'_>, input: &Path, pass: Option<&str>) -> Result<Duration> {
    let passes = pass.map(|pass| format!("-passes={pass}"));
    let flags: Vec<_> = ["-S", "-threads=1"].into_iter().chain(passes.as_deref()).collect();
    (0..bench.options.runs)
        .try_fold(Duration::MAX, |best, _| Ok(best.min(measure_run(bench, input, bench.options.llvm_version, &flags)?)))
}

/// Returns the wall time of one run of `preisel` with `flags` on `input`. The output, for `release`, is discarded.
fn measure_run(bench: &Bench<'_>, input: &Path, release: Release, flags: &[&str]) -> Result<Duration> {
    let Bench { sh, preisel, scratch, .. } = bench;
    let command = cmd!(sh, "{preisel} -llvm-version={release} {flags...} {input} -o /dev/null");
    Ok(measure::measure_times(command, &scratch.join("log"))?.wall)
}

fn compute_geometric_mean<T>(rows: &[T], get_value: impl Fn(&T) -> f64) -> f64 {
    (rows.iter().map(|row| get_value(row).ln()).sum::<f64>() / rows.len() as f64).exp()
}
