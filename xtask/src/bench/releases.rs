//! Compares preisel's time on LLVM 23 with its time on LLVM 22, for the same modules as written by each `opt`.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::input::{Format, Input};
use super::row::MIN_DURATION;
use super::{Bench, compute_geometric_mean, jobs, measure_run};
use crate::corpus::{self, Module, Set};
use crate::llvm::Release::{self, V22, V23};

/// The input and output release of each timed job. The others are reported relative to the first.
const JOBS: [(Release, Release); 3] = [(V22, V22), (V23, V23), (V23, V22)];

pub fn print_tables(bench: &Bench<'_>) -> Result<()> {
    for format in Format::ALL {
        let table = format!("releases, {}", format.get_name());
        let is_selected = |module: &Module| {
            matches!(module.set, Set::Main | Set::Untuned) && bench.is_selected(&table, &module.get_qualified_name())
        };
        let mut modules = corpus::build_modules(is_selected)?;
        modules.retain(|module| jobs::is_large(module, format));
        if modules.is_empty() {
            continue;
        }
        let [one, all] = ["1 thread".to_owned(), format!("{} cores", bench.cores)]
            .map(|threads| format!("22 on {threads}, ms | 23 | 23 to 22"));
        println!("\n### {table}\n\n| Module | {one} | {all} |\n|---|{}", "--:|".repeat(6));
        let mut rows = Vec::new();
        for module in modules {
            let row = [measure_jobs(bench, module, format, 1)?, measure_jobs(bench, module, format, bench.cores)?];
            print_row(&module.get_qualified_name(), rows.push_mut(row));
        }
        let means = [0, 1].map(|column| [0, 1, 2].map(|job| compute_geometric_mean(&rows, |row| row[column][job])));
        print_row("**Geometric mean**", &means);
    }
    Ok(())
}

/// Returns the fastest time of each of [`JOBS`], in seconds.
fn measure_jobs(bench: &Bench<'_>, module: &'static Module, format: Format, thread_count: usize) -> Result<[f64; 3]> {
    let (input, threads) = (Input::Module(module, format), format!("-threads={thread_count}"));
    let flags: Vec<_> = format.get_flag().into_iter().chain([threads.as_str()]).collect();
    let files = JOBS.iter().map(|&(release, _)| input.prepare_file(bench, release)).collect::<Result<Vec<_>>>()?;
    let (mut times, start, mut run_count) = ([Duration::MAX; JOBS.len()], Instant::now(), 0);
    // The jobs alternate, so that a change in the host's load affects all of them.
    while run_count < bench.options.runs || start.elapsed() < MIN_DURATION {
        for ((time, file), (_, output_release)) in times.iter_mut().zip(&files).zip(JOBS) {
            *time = measure_run(bench, file, output_release, &flags)?.min(*time);
        }
        run_count += 1;
    }
    Ok(times.map(|time| time.as_secs_f64()))
}

fn print_row(name: &str, columns: &[[f64; 3]; 2]) {
    let [one, all] = columns.map(|[base, same_release, converted]| {
        format!("{:.1} | {:.0}% | {:.0}%", base * 1e3, base / same_release * 100.0, base / converted * 100.0)
    });
    println!("| {name} | {one} | {all} |");
}
