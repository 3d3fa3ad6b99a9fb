//! Measures one job, and checks its outputs.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::jobs::{Job, OutputCheck, Runner};
use super::{Bench, compute_geometric_mean};
use crate::compare::ensure_same_module;
use crate::expansion::ensure_reference_expansion;
use crate::llvm::{DEBIAN, Release};
use crate::measure::{measure_times, measure_times_and_memory};
use crate::process::{capture_stdout, map_parallel};
use crate::project;

/// A row repeats beyond the requested run count until this much time has elapsed.
pub const MIN_DURATION: Duration = Duration::from_millis(600);

pub struct Row {
    name: String,
    is_untuned: bool,
    megabytes: f64,
    cores: usize,
    /// The fastest runs, in seconds.
    llvm: f64,
    one_thread: f64,
    all_cores: f64,
    copy: f64,
    /// preisel's peak memory on all cores, as a fraction of LLVM's.
    memory: f64,
    notes: String,
}

impl Row {
    pub fn format_heading(cores: usize) -> String {
        let columns = format!("MB | LLVM, ms | 1 thread | {cores} cores | Memory | MB/s | `cp`, ms | Serial");
        format!("| Job | {columns} | Phases on {cores} cores, in %; notes |\n|---|{}---|", "--:|".repeat(8))
    }

    pub fn measure(bench: &Bench<'_>, job: &Job) -> Result<Row> {
        let Bench { sh, scratch, cores, .. } = bench;
        let input = job.input.prepare_file(bench, job.release)?;
        let (llvm, preisel) = job.runner.prepare_programs(bench, job.release)?;
        let [llvm_output, preisel_output, timed_output, log] =
            ["llvm", "preisel", "timed", "log"].map(|name| scratch.join(name));
        let command = |program: &OsString, flags: &str, output: &Path| {
            // Replacing a large file takes time that must not count for either tool.
            sh.remove_path(output)
                .map(|()| sh.cmd(program).args(flags.split_whitespace()).arg(&input).arg("-o").arg(output))
        };
        let with_threads = |count| match job.runner {
            Runner::Binary => format!("-threads={count} -llvm-version={} {}", job.output_release, job.preisel_flags),
            Runner::Library => format!("-threads={count} {}", job.preisel_flags),
        };

        let start = Instant::now();
        let (first, llvm_memory) = measure_times_and_memory(sh, command(&llvm, &job.llvm_flags, &llvm_output)?, &log)?;
        let timing = if job.runner == Runner::Binary { " -time-passes" } else { "" };
        let (_, preisel_memory) =
            measure_times_and_memory(sh, command(&preisel, &(with_threads(*cores) + timing), &preisel_output)?, &log)?;
        let phases = summarize_phases(&sh.read_file(&log)?);

        // LLVM's memory run is also its first timed run.
        let mut best = [first.wall, Duration::MAX, Duration::MAX, Duration::MAX];
        let mut runs = 0;
        while runs < bench.options.runs || start.elapsed() < MIN_DURATION {
            let programs = [(&llvm, &job.llvm_flags), (&preisel, &with_threads(1)), (&preisel, &with_threads(*cores))];
            for (best, (program, flags)) in best.iter_mut().zip(programs).skip(usize::from(runs == 0)) {
                *best = measure_times(command(program, flags, &timed_output)?, &log)?.wall.min(*best);
            }
            sh.remove_path(&timed_output)?;
            best[3] = measure_times(cmd!(sh, "cp --reflink=never {input} {timed_output}"), &log)?.wall.min(best[3]);
            runs += 1;
        }

        let note = check_outputs(sh, job, &input, &llvm_output, &preisel_output).context("the outputs disagree")?;
        let [llvm, one_thread, all_cores, copy] = best.map(|time| time.as_secs_f64());
        let notes = [phases, note].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ");
        Ok(Row {
            name: job.name.clone(),
            is_untuned: job.name.starts_with("untuned/"),
            megabytes: input.metadata()?.len() as f64 / 1e6,
            cores: *cores,
            llvm,
            one_thread,
            all_cores,
            copy,
            memory: preisel_memory as f64 / llvm_memory as f64,
            notes,
        })
    }

    /// Returns the fraction of the one-thread run that is not parallelized, by Amdahl's law.
    fn compute_serial_fraction(&self) -> f64 {
        let cores = self.cores as f64;
        if self.cores == 1 {
            1.0
        } else {
            ((cores * self.all_cores / self.one_thread - 1.0) / (cores - 1.0)).clamp(0.0, 1.0)
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Row { name, megabytes, llvm, one_thread, all_cores, notes, .. } = self;
        write!(
            out,
            "| {name} | {megabytes:.2} | {:.0} | {:.1}x | {:.1}x |",
            llvm * 1e3,
            llvm / one_thread,
            llvm / all_cores
        )?;
        write!(out, " {:.0}% | {:.0} | {:.1} |", self.memory * 100.0, megabytes / all_cores, self.copy * 1e3)?;
        write!(out, " {:.0}% | {notes} |", self.compute_serial_fraction() * 100.0)
    }
}

/// Prints the geometric means of all `rows`, and of the untuned ones.
pub fn print_means(rows: &[Row]) {
    let all: Vec<_> = rows.iter().collect();
    let untuned: Vec<_> = rows.iter().filter(|row| row.is_untuned).collect();
    for (title, rows) in
        [("Geometric mean", all), ("Untuned modules only", untuned)].iter().filter(|(_, rows)| rows.len() > 1)
    {
        let mean = |get_value: fn(&Row) -> f64| compute_geometric_mean(rows, |row| get_value(row));
        let (one_thread, all_cores) = (mean(|row| row.llvm / row.one_thread), mean(|row| row.llvm / row.all_cores));
        let (memory, speed) = (mean(|row| row.memory) * 100.0, mean(|row| row.megabytes / row.all_cores));
        println!(
            "| **{title}** | | | **{one_thread:.1}x** | **{all_cores:.1}x** | **{memory:.0}%** | {speed:.0} | | | |"
        );
    }
}

/// Formats the `-time-passes` lines of `log`, such as `1.5 ms 20.0% read`, as `read 20, ...`.
fn summarize_phases(log: &str) -> String {
    let phase = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "ms", share, name] if name != "total" => {
            Some(format!("{name} {:.0}", share.strip_suffix('%')?.parse::<f64>().ok()?))
        }
        _ => None,
    };
    log.lines().filter_map(phase).collect::<Vec<_>>().join(", ")
}

/// Checks the outputs of `job`, and returns a note for the table.
fn check_outputs(sh: &Shell, job: &Job, input: &Path, llvm_output: &Path, preisel_output: &Path) -> Result<String> {
    let release = job.output_release;
    let as_text = |sh: &Shell, file: &Path| match sh.read_binary_file(file)? {
        bytes if bytes.starts_with(b"BC") => capture_stdout(cmd!(sh, "opt-{release} -S -disable-verify {file}")),
        bytes => Ok(bytes),
    };
    let ensure_valid = || capture_stdout(cmd!(sh, "opt-{release} -disable-output {preisel_output}"));
    match job.output_check {
        OutputCheck::NoOutput => {}
        OutputCheck::Same | OutputCheck::SameExpansion => {
            let texts = map_parallel([llvm_output, preisel_output], as_text)?;
            // An expansion may use other value names than LLVM's, and may differ from an older release's.
            if let Err(error) = ensure_same_module(&texts[0], &texts[1]) {
                anyhow::ensure!(matches!(job.output_check, OutputCheck::SameExpansion), error);
                let level = job.preisel_flags.split(' ').find(|flag| flag.starts_with("-codegen-opt-level="));
                ensure_reference_expansion(sh, &sh.read_binary_file(input)?, &texts[1], release, level.as_slice())?;
            }
        }
        OutputCheck::Valid => return ensure_valid().map(|_| job.note.to_owned()),
        OutputCheck::FewerLoads => {
            ensure_valid()?;
            let count_loads =
                |file: &Path| Ok::<_, xshell::Error>(sh.read_file(file)?.matches(" = load ").count() as f64);
            let (removed_by_preisel, removed_by_llvm) =
                (count_loads(input)? - count_loads(preisel_output)?, count_loads(input)? - count_loads(llvm_output)?);
            return Ok(format!(
                "removes {removed_by_preisel} loads, {:.0}% of gvn's; {}",
                removed_by_preisel / removed_by_llvm * 100.0,
                job.note
            ));
        }
    }
    Ok(String::new())
}

impl Runner {
    /// Returns LLVM's program and preisel's, building them if necessary.
    fn prepare_programs(self, bench: &Bench<'_>, release: Release) -> Result<(OsString, OsString)> {
        if self == Runner::Binary {
            return Ok((format!("opt-{release}").into(), bench.preisel.clone().into()));
        }
        let (sh, llvm_program) = (&bench.sh, bench.scratch.join("library"));
        let flags = cmd!(sh, "llvm-config-{DEBIAN} --cflags --ldflags --libs").quiet().read()?;
        capture_stdout(
            cmd!(sh, "clang-{DEBIAN} -O2 xtask/fuzz-targets/library.c -o {llvm_program}")
                .args(flags.split_whitespace()),
        )?;
        capture_stdout(cmd!(sh, "cargo build --release --package preisel-fuzz-targets --bin library"))?;
        Ok((llvm_program.into(), project::get_target_directory().join("release/library").into()))
    }
}
