//! Workspace paths, and the `preisel` binary under test.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

/// Returns the root directory of the workspace.
pub fn get_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("the xtask directory must have the workspace root as its parent")
}

/// Returns Cargo's output directory.
pub fn get_target_directory() -> PathBuf {
    get_root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// Creates a shell in the root of the workspace.
pub fn create_shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(get_root());
    Ok(sh)
}

/// Creates an empty directory for the task `name`. Its files are kept after the run, so that a failure can be examined.
pub fn create_scratch_directory(name: &str) -> Result<PathBuf> {
    let (sh, directory) = (create_shell()?, get_target_directory().join("xtask").join(name));
    sh.remove_path(&directory)?;
    Ok(sh.create_dir(directory)?)
}

/// A Cargo build profile.
#[derive(Clone, Copy)]
pub enum Profile {
    Debug,
    Release,
}

/// Builds the `preisel` binary with the additional Cargo `flags`, and returns its path.
pub fn build_binary(profile: Profile, flags: &[&str]) -> Result<PathBuf> {
    let (name, directory) = match profile {
        Profile::Debug => ("dev", "debug"),
        Profile::Release => ("release", "release"),
    };
    let sh = create_shell()?;
    cmd!(sh, "cargo build --profile {name} --package preisel-cli {flags...}").run()?;
    Ok(get_target_directory().join(directory).join("preisel"))
}

/// Returns the binary that `PREISEL` names, or else builds it with `profile`.
pub fn get_or_build_binary(profile: Profile) -> Result<PathBuf> {
    match env::var_os("PREISEL") {
        Some(binary) => Ok(path::absolute(binary)?),
        None => build_binary(profile, &[]),
    }
}
