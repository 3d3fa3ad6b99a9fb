//! Runs the lit-style files under `tests/` without LLVM. `docs/testing.md` describes their format.
//!
//! Each `RUN` line runs in bash, with a `PATH` that contains only the `preisel` binary, a matcher and a few text tools,
//! so a test cannot depend on other installed programs.

pub mod filecheck;
mod script;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
pub use libtest_mimic::Arguments;
use libtest_mimic::Trial;
use script::Script;
pub use script::{BACKENDS, find_backend};
use xshell::{Shell, cmd};

/// The system programs that a `RUN` line may use.
const TOOLS: &[&str] = &["cat", "cmp", "cp", "diff", "grep", "head", "mkdir", "rm", "sed", "tail", "tr", "wc"];

/// `not` accepts only exit status 1, so that a panic or a signal fails the test.
const PRELUDE: &str = r#"not() { "$@"; [ $? -eq 1 ]; }; "#;

const TIMEOUT: &str = "120s";

/// A directory of tests, and the tools to run them with.
pub struct Suite<'a> {
    /// The directory for [`find_tests`].
    pub tests: &'a Path,
    /// The `preisel` binary under test.
    pub preisel: &'a Path,
    /// The backends that the binary was built with.
    pub backends: &'a [&'a str],
    /// Whether the binary has the optimiser, which the files in `optimizer/` require.
    pub has_optimizer: bool,
    /// LLVM's FileCheck, or a program that starts with [`filecheck::run_if_invoked`].
    pub filecheck: &'a Path,
    /// An empty directory for the files that the tests write.
    pub scratch: &'a Path,
}

impl Suite<'_> {
    /// Runs the files with the `cargo test` style `arguments`. Returns the number that passed, or fails if any failed.
    pub fn run(&self, arguments: &Arguments) -> Result<u64> {
        let tools = self.scratch.join("bin");
        self.link_tools(&tools)?;
        let mut trials = Vec::new();
        for file in find_tests(self.tests)? {
            let name = file.strip_prefix(self.tests)?.to_owned();
            let script = Script::read(&file);
            let skipped = script.as_ref().is_ok_and(|script| !script.can_run(self.backends))
                || !self.has_optimizer && name.starts_with("optimizer");
            let (tools, temporary) = (tools.clone(), self.scratch.join(&name).with_added_extension("tmp"));
            let trial = Trial::test(name.to_string_lossy(), move || {
                let result = script.and_then(|script| run_script(&script, &file, &tools, &temporary));
                result.map_err(|error| format!("{error:#}").into())
            });
            trials.push(trial.with_ignored_flag(skipped));
        }
        let conclusion = libtest_mimic::run(arguments, trials);
        ensure!(!conclusion.has_failed(), "{} files failed", conclusion.num_failed);
        Ok(conclusion.num_passed)
    }

    fn link_tools(&self, directory: &Path) -> Result<()> {
        fs::create_dir(directory)?;
        symlink(self.preisel, directory.join("preisel"))?;
        symlink(self.filecheck, directory.join(filecheck::NAME))?;
        TOOLS.iter().try_for_each(|tool| Ok(symlink(find_program(tool)?, directory.join(tool))?))
    }
}

/// Returns the path of the program `name` on the `PATH`.
pub fn find_program(name: &str) -> Result<PathBuf> {
    let directories = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&directories).map(|directory| directory.join(name)).find(|path| path.is_file());
    found.with_context(|| format!("`{name}` is not installed"))
}

/// Returns the sorted `.ll` and `.test` files below `directory`, excluding directories named `Inputs`.
pub fn find_tests(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in Shell::new()?.read_dir(directory)? {
        if path.is_dir() && !path.ends_with("Inputs") {
            files.extend(find_tests(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "ll" || extension == "test") {
            files.push(path);
        }
    }
    Ok(files)
}

fn run_script(script: &Script, file: &Path, tools: &Path, temporary: &Path) -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(
        sh.create_dir(temporary.parent().with_context(|| format!("{} has no parent directory", temporary.display()))?)?,
    );
    for (line, command) in &script.commands {
        let command = substitute(command, file, temporary);
        let program = format!("PATH=$0; {PRELUDE}{command}");
        let bash = cmd!(sh, "timeout {TIMEOUT} bash -o pipefail -c {program} {tools}");
        let output = bash.env_remove("PREISEL_CONFIG").stdin("").quiet().ignore_status().output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}:{line}: {}\n$ {command}\n{errors}", file.display(), output.status);
    }
    Ok(())
}

/// Expands `%s` (`file`), `%S` (its directory), `%t` (`temporary`) and `%%` in `command`.
fn substitute(command: &str, file: &Path, temporary: &Path) -> String {
    let quote_path = |path: &Path| path.to_string_lossy().chars().flat_map(escape_for_shell).collect::<String>();
    let (directory, file, temporary) =
        (quote_path(file.parent().unwrap_or(file)), quote_path(file), quote_path(temporary));
    let expand = |part: &str| part.replace("%S", &directory).replace("%s", &file).replace("%t", &temporary);
    command.split("%%").map(expand).collect::<Vec<_>>().join("%")
}

fn escape_for_shell(character: char) -> impl Iterator<Item = char> {
    let is_plain = character.is_alphanumeric() || "/._-".contains(character);
    (!is_plain).then_some('\\').into_iter().chain([character])
}
