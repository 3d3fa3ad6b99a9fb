//! Runs the lit-style files in the workspace's `tests/`. Those that require a disabled backend are skipped.

use std::error::Error;
use std::path::Path;

use lit::{Arguments, Suite};

fn main() -> Result<(), Box<dyn Error>> {
    lit::filecheck::run_if_invoked();
    let backends = [
        cfg!(feature = "amdgpu").then_some("amdgpu"),
        cfg!(feature = "arm").then_some("arm"),
        cfg!(feature = "ppc").then_some("ppc"),
        cfg!(feature = "x86").then_some("x86"),
        cfg!(feature = "xcore").then_some("xcore"),
    ];
    let scratch = tempfile::tempdir()?;
    let suite = Suite {
        tests: &Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests").canonicalize()?,
        preisel: Path::new(env!("CARGO_BIN_EXE_preisel")),
        backends: &Vec::from_iter(backends.into_iter().flatten()),
        has_optimizer: cfg!(feature = "opt"),
        filecheck: &std::env::current_exe()?,
        scratch: scratch.path(),
    };
    suite.run(&Arguments::from_args())?;
    Ok(())
}
