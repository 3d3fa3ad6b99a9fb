//! Runs the lit-style files of `tests/`.

use std::env;
use std::path::Path;

use anyhow::{Result, ensure};
use lit::{Arguments, BACKENDS, Suite};

use crate::project::{self, Profile};

#[derive(clap::Args)]
pub struct Options {
    /// Run only the files whose path contains this
    filter: Option<String>,
}

pub fn run(options: Options) -> Result<()> {
    let arguments = Arguments { filter: options.filter, ..Arguments::default() };
    run_with(
        &project::get_or_build_binary(Profile::Debug)?,
        &env::current_exe()?,
        &project::create_scratch_directory("lit")?,
        &arguments,
    )
    .map(drop)
}

/// Runs the tests with the binary `preisel`, which must have every backend. Returns the number of files that passed.
pub fn run_with(preisel: &Path, filecheck: &Path, scratch: &Path, arguments: &Arguments) -> Result<u64> {
    let backends = &Vec::from_iter(BACKENDS.iter().map(|backend| backend.0));
    let passed =
        Suite { tests: &project::get_root().join("tests"), preisel, backends, has_optimizer: true, filecheck, scratch }
            .run(arguments)?;
    ensure!(passed > 0, "no file was run");
    Ok(passed)
}
