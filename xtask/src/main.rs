//! The tasks of the project: `cargo xtask --help` lists them.

mod backends;
mod bench;
mod cache;
mod compare;
mod corpus;
mod dependencies;
mod examples;
mod expansion;
mod fuzz;
mod generate;
mod import_cycles;
mod llvm;
mod measure;
mod optimizer;
mod oracle;
mod package;
mod process;
mod project;
mod suite;
mod target;

use std::process::ExitCode;

use clap::Parser;

/// The tasks of preisel. If PREISEL is set, they use that binary instead of building one.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Benchmark the binary and the library against LLVM
    Bench(bench::Options),
    /// Build the binary with only the backends that targets.toml, or one of its profiles, requires
    Build(backends::BuildOptions),
    /// Compile real IR from registry packages, into the directory PREISEL_CORPUS or else target/corpus
    Corpus(corpus::Options),
    /// Run the library examples, and check their output
    Examples,
    /// Write the tables that are generated from LLVM's data
    Generate(generate::Options),
    /// Check the dependencies between crates against the architecture, and the files of each crate for import cycles
    CheckDependencies,
    /// Search for bugs with generated inputs
    Fuzz {
        /// Run only the suites whose name contains this
        #[arg(default_value = "")]
        filter: String,
        #[command(flatten)]
        options: fuzz::Options,
    },
    /// Check one module with the oracle of a fuzz suite
    Replay(fuzz::ReplayOptions),
    /// Check that inputs past a limit are rejected quickly, and that those within it are accepted
    Limits(fuzz::Options),
    /// Check that time and memory grow linearly with the input
    Scaling(fuzz::Options),
    /// Run the lit-style files in tests/
    Lit(suite::Options),
    /// Compare with LLVM, and run what it compiles from preisel's output
    Oracle(oracle::Options),
    /// Package the crates, and test them outside the checkout
    Package(package::Options),
    /// Build with only one backend, or with none, and run the tests
    TestTarget(backends::TestOptions),
}

fn main() -> ExitCode {
    lit::filecheck::run_if_invoked();
    let result = match Command::parse() {
        Command::Bench(options) => bench::run(&options),
        Command::Build(options) => backends::build(&options),
        Command::Corpus(options) => corpus::run(&options),
        Command::Examples => examples::run(),
        Command::Generate(options) => generate::run(&options),
        Command::CheckDependencies => dependencies::check(),
        Command::Fuzz { filter, options } => fuzz::run_matching_suites(&filter, &options),
        Command::Replay(options) => fuzz::replay_module(&options),
        Command::Limits(options) => fuzz::check_limits(&options),
        Command::Scaling(options) => fuzz::check_scaling(&options),
        Command::Lit(options) => suite::run(options),
        Command::Oracle(options) => oracle::run(&options),
        Command::Package(options) => package::check(&options),
        Command::TestTarget(options) => backends::test(&options),
    };
    result.inspect_err(|error| eprintln!("error: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
