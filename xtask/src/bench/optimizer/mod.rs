//! The optimiser's benchmark: its time and memory, and the speed and size of its code, beside those of `opt`.

mod artifacts;
mod programs;
mod table;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use self::artifacts::{ArtifactBuilder, create_opt_command};
use self::programs::{PROGRAMS, Program};
use self::table::{Cell, Table};
use crate::llvm::{DEBIAN, RUSTC};
use crate::measure::{measure_times, measure_times_and_memory};
use crate::optimizer::Optimizer;
use crate::process::{capture_stdout, capture_stdout_text, ensure_same, get_core_count, map_parallel};
use crate::project::{self, Profile};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Mode {
    /// Measure the optimiser's time and memory
    Time,
    /// Check the programs' output, and measure their run time and size
    Code,
    /// Check the programs' output
    Check,
    /// Build the files that do not depend on preisel
    Prepare,
}

#[derive(clap::Args)]
pub struct Options {
    /// Run only the programs whose name contains one of these
    filters: Vec<String>,
    /// Run the untuned programs instead of the others
    #[arg(long)]
    untuned: bool,
    /// Run the untuned programs too
    #[arg(long, conflicts_with = "untuned")]
    all: bool,
    /// Do one part of the work
    #[arg(long, value_enum)]
    only: Option<Mode>,
    /// preisel's optimisation level
    #[arg(short = 'O', default_value = "2", value_parser = ["0", "1", "2", "3", "s", "z"])]
    level: String,
    /// Run these passes instead of a level
    #[arg(long, conflicts_with = "level")]
    passes: Option<String>,
    /// The levels of `opt` to compare with; none if the flag has no value
    #[arg(long, num_args = 0.., require_equals = true, value_delimiter = ',', default_value = "1,2")]
    baselines: Vec<String>,
    /// The number of runs of preisel and of each executable, of which the median counts. `opt` runs once
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

impl Options {
    fn is_selected(&self, program: &Program) -> bool {
        (self.all || program.is_untuned == self.untuned)
            && (self.filters.is_empty() || self.filters.iter().any(|filter| program.name.contains(filter)))
    }
}

struct OptimizerBench<'a> {
    options: &'a Options,
    optimizer: Optimizer<'a>,
    builder: ArtifactBuilder,
    scratch: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let mut programs: Vec<_> = PROGRAMS.iter().filter(|program| options.is_selected(program)).collect();
    ensure!(!programs.is_empty(), "no program matches {:?}; untuned ones require --untuned or --all", options.filters);
    let sh = project::create_shell()?;
    let builder = ArtifactBuilder::new(&sh)?;
    map_parallel(&programs, |sh, program| builder.build_input(sh, program).context(program.name))?;
    if options.only != Some(Mode::Time) {
        build_baselines(&builder, &programs, &options.baselines)?;
    }
    if options.only == Some(Mode::Prepare) {
        return Ok(());
    }

    let preisel = &project::get_or_build_binary(Profile::Release)?;
    let pipeline = &options.passes.as_ref().map_or(format!("-O{}", options.level), |list| format!("-passes={list}"));
    let optimizer = Optimizer { preisel, release: RUSTC, pipeline, timeout_seconds: 300 };
    let scratch = project::create_scratch_directory("bench-optimizer")?;
    let bench = OptimizerBench { options, optimizer, builder, scratch };
    super::print_host(&sh)?;
    println!("preisel runs with `{pipeline}`. A ratio is preisel's value divided by that of `opt-{RUSTC}`.");

    let mut failures = Vec::new();
    let is_timed = matches!(options.only, None | Some(Mode::Time));
    if is_timed {
        let measure = |program: &Program| bench.measure_optimizers(&sh, program);
        print_table("The optimiser", &mut programs, &mut failures, measure);
    }
    if options.only != Some(Mode::Time) {
        let results = map_parallel(&programs, |sh, program| Ok(bench.build_and_check(sh, program, is_timed)))?;
        let mut results = results.into_iter();
        retain_successful(&mut programs, &mut failures, |_| results.next().context("a result is missing")?);
        println!("\n{} programs print the expected output.", programs.len());
    }
    if matches!(options.only, None | Some(Mode::Code)) {
        print_table("The code", &mut programs, &mut failures, |program| bench.measure_code(&sh, program));
    }
    ensure!(failures.is_empty(), "these programs failed:\n{}", failures.join("\n"));
    Ok(())
}

/// Builds LLVM's executables at `levels`, and records the expected outputs.
fn build_baselines(builder: &ArtifactBuilder, programs: &[&Program], levels: &[String]) -> Result<()> {
    let jobs = programs.iter().flat_map(|program| levels.iter().map(move |level| (program, level)));
    map_parallel(jobs, |sh, (program, level)| builder.build_baseline(sh, program, level).context(program.name))?;
    map_parallel(programs, |sh, program| builder.get_expected_output(sh, program).context(program.name)).map(drop)
}

/// Removes the `programs` for which `step` fails, and appends the errors to `failures`.
fn retain_successful(
    programs: &mut Vec<&'static Program>,
    failures: &mut Vec<String>,
    mut step: impl FnMut(&'static Program) -> Result<()>,
) {
    programs
        .retain(|program| step(program).map_err(|error| failures.push(format!("{}: {error:#}", program.name))).is_ok());
}

fn print_table(
    title: &'static str,
    programs: &mut Vec<&'static Program>,
    failures: &mut Vec<String>,
    measure: impl Fn(&Program) -> Result<Vec<Cell>>,
) {
    let mut table = Table::new(title);
    retain_successful(programs, failures, |program| measure(program).map(|cells| table.print_row(program, cells)));
    table.print_summary();
}

impl OptimizerBench<'_> {
    /// Returns the path of preisel's bitcode for `program`.
    fn get_output_path(&self, program: &Program) -> PathBuf {
        let suffix = if self.options.passes.is_some() { "-passes" } else { self.optimizer.pipeline };
        program.get_path(&format!("preisel{suffix}.bc"))
    }

    /// Measures preisel and `opt` on `program`, and keeps preisel's output.
    fn measure_optimizers(&self, sh: &Shell, program: &Program) -> Result<Vec<Cell>> {
        let (input, output, core_count) = (program.get_input_path(), self.get_output_path(program), get_core_count());
        let (temporary, log) = (self.scratch.join("output.bc"), self.scratch.join("log"));
        let (mut serial_times, mut parallel_times, mut memory) = (Vec::new(), Vec::new(), 0);
        for _ in 0..self.options.runs {
            let serial = self.optimizer.create_command(sh, 1, &input, &output);
            serial_times.push(measure_times_and_memory(sh, serial, &log)?.0.wall);
            let parallel = self.optimizer.create_command(sh, core_count, &input, &temporary);
            let (times, peak) = measure_times_and_memory(sh, parallel, &log)?;
            parallel_times.push(times.wall);
            memory = memory.max(peak);
        }
        self.optimizer.ensure_deterministic(sh, &input, &output)?;

        let [serial, parallel] = [serial_times, parallel_times].map(compute_median_milliseconds);
        let mut time_cells = vec![
            Cell::from_measurement("Input, KB", input.metadata()?.len() as f64 / 1e3),
            Cell::from_measurement("1 thread, ms", serial),
            Cell::from_measurement(format!("{core_count} cores, ms"), parallel),
        ];
        let mut memory_cells = vec![Cell::from_measurement("Memory, MB", memory as f64 / 1e6)];
        for level in &self.options.baselines {
            let (times, peak) = measure_times_and_memory(sh, create_opt_command(sh, level, &input, &temporary), &log)?;
            let baseline = times.wall.as_secs_f64() * 1e3;
            time_cells.extend([
                Cell::from_measurement(format!("`opt -O{level}`, ms"), baseline),
                Cell::from_ratio("Ratio, 1 thread", serial / baseline),
                Cell::from_ratio(format!("Ratio, {core_count} cores"), parallel / baseline),
            ]);
            memory_cells.extend([
                Cell::from_measurement(format!("`opt -O{level}`, MB"), peak as f64 / 1e6),
                Cell::from_ratio("Ratio", memory as f64 / peak as f64),
            ]);
        }
        time_cells.append(&mut memory_cells);
        Ok(time_cells)
    }

    /// Builds preisel's executable of `program`, and checks its output. `has_bitcode` skips the optimiser.
    fn build_and_check(&self, sh: &Shell, program: &Program, has_bitcode: bool) -> Result<()> {
        let (input, output) = (program.get_input_path(), self.get_output_path(program));
        if !has_bitcode {
            self.optimizer.optimize(sh, &input, &output)?;
            self.optimizer.ensure_deterministic(sh, &input, &output)?;
        }
        let command = program.create_run_command(sh, &self.builder.build_executable(sh, &output)?);
        let context = format!("wrong output from `{command}`");
        ensure_same(&self.builder.get_expected_output(sh, program)?, &capture_stdout(command)?).context(context)
    }

    /// Runs preisel's and LLVM's executables of `program` alternately, and measures their code size.
    fn measure_code(&self, sh: &Shell, program: &Program) -> Result<Vec<Cell>> {
        let levels = &self.options.baselines;
        let mut executables = vec![self.get_output_path(program).with_extension("")];
        for level in levels {
            executables.push(self.builder.build_baseline(sh, program, level)?);
        }
        let mut samples = vec![Vec::new(); executables.len()];
        for _ in 0..self.options.runs {
            for (executable, samples) in executables.iter().zip(&mut samples) {
                samples.push(measure_times(program.create_run_command(sh, executable), &self.scratch.join("log"))?.cpu);
            }
        }
        let times: Vec<_> = samples.into_iter().map(compute_median_milliseconds).collect();
        let sizes = executables.iter().map(|executable| measure_text_kilobytes(sh, &executable.with_extension("o")));
        let mut cells = Vec::new();
        for (quantity, unit, values) in [("Run time", "ms", times), ("Text", "KB", sizes.collect::<Result<_>>()?)] {
            cells.push(Cell::from_measurement(format!("{quantity}, {unit}"), values[0]));
            for (level, baseline) in levels.iter().zip(&values[1..]) {
                cells.push(Cell::from_measurement(format!("`opt -O{level}`, {unit}"), *baseline));
                cells.push(Cell::from_ratio("Ratio", values[0] / baseline));
            }
        }
        Ok(cells)
    }
}

fn compute_median_milliseconds(mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]).as_secs_f64() / 2.0 * 1e3
}

/// Returns the total size of the `.text` sections of `object`.
fn measure_text_kilobytes(sh: &Shell, object: &Path) -> Result<f64> {
    let sections = capture_stdout_text(cmd!(sh, "llvm-size-{DEBIAN} --format=sysv {object}"))?;
    let sizes = sections.lines().filter(|line| line.starts_with(".text")).map(|line| {
        line.split_whitespace().nth(1).and_then(|size| size.parse::<f64>().ok()).context("a section has no size")
    });
    Ok(sizes.sum::<Result<f64>>()? / 1e3)
}
