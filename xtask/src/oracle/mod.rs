//! The checks that require LLVM. Each is a function in a submodule and an entry of [`CHECKS`].

mod atomics;
mod bitcode;
mod conversion;
pub mod folds;
mod late_prepare;
mod manual;
mod matcher;
mod older_ir;
mod optimizer;
mod real_modules;
mod real_programs;
mod rust_program;
mod torture;
mod uniformity;
mod verifier;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use xshell::Shell;

use crate::llvm::{self, Release};
use crate::project::{self, Profile};

/// The settings and paths of one check.
pub struct CheckContext {
    /// The `preisel` binary under test.
    pub preisel: PathBuf,
    /// An empty directory for this check only.
    pub scratch: PathBuf,
    /// The seed of the random inputs.
    pub seed: u64,
    /// Whether to run the full check. The short form takes seconds.
    pub full: bool,
    /// The release that is written and is the reference, in the checks that have a choice.
    pub release: Release,
}

/// Returns a one-line summary of what it compared, with counts.
type Check = fn(&Shell, &CheckContext) -> Result<String>;

#[rustfmt::skip]
const CHECKS: &[(&str, Check)] = &[
    ("atomics-threads", atomics::check_threads),
    ("atomics-compile", atomics::check_compilation),
    ("atomics-cpus", atomics::check_cpus),
    ("corpus-text", real_modules::check_text),
    ("corpus-bitcode", real_modules::check_bitcode),
    ("corpus-upgrade", conversion::check_upgrade),
    ("corpus-downgrade", conversion::check_downgrade),
    ("downgrade-program", conversion::check_downgraded_program),
    ("llvm-23-samples", bitcode::check_llvm_23_samples),
    ("bitcode-samples", bitcode::check_samples),
    ("bitcode-size", bitcode::check_size),
    ("bitcode-backends", bitcode::check_backends),
    ("corpus-atomics", real_modules::check_atomics),
    ("sqlite-and-lua", real_programs::check),
    ("rust-program", rust_program::check_program),
    ("optimizer-corpus", optimizer::check_corpus),
    ("optimizer-debug-info", optimizer::check_debug_info),
    ("uniformity-graphs", uniformity::check_graphs),
    ("uniformity-intrinsics", uniformity::check_intrinsics),
    ("uniformity-kernels", uniformity::check_kernels),
    ("amdgpu-late-random", late_prepare::check_random),
    ("amdgpu-late-kernels", late_prepare::check_kernels),
    ("verifier", verifier::check),
    ("folds", folds::check),
    ("older-ir", older_ir::check_files),
    ("triples", older_ir::check_triples),
    ("manual", manual::check),
    ("filecheck-random", matcher::check_random),
    ("filecheck-tests", matcher::check_test_files),
];

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Run GCC's C torture tests after the optimiser
    Torture(torture::Options),
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    #[command(subcommand)]
    subcommand: Option<Subcommand>,
    /// Run only the checks whose name contains this
    #[arg(default_value = "")]
    filter: String,
    /// The seed of the random inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Run the full form of each check
    #[arg(long)]
    full: bool,
    /// The release of LLVM to write and to compare with, in the checks that have a choice
    #[arg(long, value_enum, default_value_t = llvm::DEFAULT)]
    llvm_version: Release,
}

pub fn run(options: &Options) -> Result<()> {
    if let Some(Subcommand::Torture(options)) = &options.subcommand {
        return torture::run(options);
    }
    let selected: Vec<_> = CHECKS.iter().filter(|(name, _)| name.contains(&options.filter)).collect();
    ensure!(!selected.is_empty(), "no check's name contains `{}`", options.filter);
    let preisel = project::get_or_build_binary(Profile::Release)?;
    let mut failure_count = 0;
    for (name, check) in &selected {
        let scratch = project::create_scratch_directory(&format!("oracle/{name}"))?;
        let Options { seed, full, llvm_version: release, .. } = *options;
        let context = CheckContext { preisel: preisel.clone(), scratch, seed, full, release };
        let start = Instant::now();
        match check(&project::create_shell()?, &context) {
            Ok(summary) => println!("ok   {name}: {summary} ({:.1?})", start.elapsed()),
            Err(error) => {
                failure_count += 1;
                println!("FAIL {name}: {error:#}\n     its files are in {}", context.scratch.display());
            }
        }
    }
    println!("oracle: {} passed, {failure_count} failed", selected.len() - failure_count);
    ensure!(failure_count == 0, "the comparison with LLVM failed");
    Ok(())
}
