//! Tests of the binary that need files, pipes or a shell. The lit-style files test the passes.
#![cfg(unix)]

mod errors;
mod explanations;
mod flags;
mod input;
mod output;
mod profiles;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// A temporary directory that contains the samples and `targets.toml`.
struct TestDirectory(TempDir);

impl TestDirectory {
    fn new() -> TestDirectory {
        let directory = TestDirectory(tempfile::tempdir().unwrap());
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        for file in ["samples/counter.c", "samples/counter.ll", "samples/tally.ll", "targets.toml"] {
            directory.write(file.trim_start_matches("samples/"), fs::read(root.join(file)).unwrap());
        }
        directory
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Writes `many.ll`, which is large enough for several threads and for several writes.
    fn write_many_functions(&self) {
        let function =
            |n| format!("define i8 @f{n}(ptr %p) {{\n  %a = atomicrmw nand ptr %p, i8 1 seq_cst\n  ret i8 %a\n}}\n");
        self.write("many.ll", (0..13_000).map(function).collect::<String>());
    }

    /// Creates a command that runs the shell command `line`.
    fn create_command(&self, line: &str) -> Command {
        let binary_directory = Path::new(env!("CARGO_BIN_EXE_preisel")).parent().unwrap();
        let path = format!("{}:{}", binary_directory.display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(self.0.path()).env_clear().env("PATH", path).stdin(Stdio::null());
        shell
    }

    /// Runs the shell command `line`, and returns its exit status, standard output and standard error.
    fn run(&self, line: &str) -> (Option<i32>, String, String) {
        let output = self.create_command(line).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        (output.status.code(), text(&output.stdout), text(&output.stderr))
    }

    /// Runs `line`, asserts that it succeeds with empty standard error, and returns its standard output.
    #[track_caller]
    fn run_ok(&self, line: &str) -> String {
        let (status, output, stderr) = self.run(line);
        assert_eq!((status, stderr.as_str()), (Some(0), ""), "{line}");
        output
    }

    /// Runs `line`, asserts exit status 1 and empty standard output, and returns its standard error.
    #[track_caller]
    fn run_failing(&self, line: &str) -> String {
        let (status, output, stderr) = self.run(line);
        assert_eq!((status, output.as_str()), (Some(1), ""), "{line}: {stderr}");
        stderr
    }
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
