//! Runs subprocesses, and compares their output.

use std::num::NonZero;
use std::process::Output;
use std::sync::Mutex;
use std::thread;

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell};

use crate::project;

/// Runs `command`, which must succeed. The error includes the start of its standard error.
fn run_to_success(command: Cmd<'_>) -> Result<Output> {
    let command = command.quiet().ignore_status();
    let output = command.output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{command}` ended with {}\n{message:.2000}", output.status);
    Ok(output)
}

/// Returns the standard output of `command`, which must succeed.
pub fn capture_stdout(command: Cmd<'_>) -> Result<Vec<u8>> {
    Ok(run_to_success(command)?.stdout)
}

/// Like [`capture_stdout`], and also fails if `command` writes to standard error.
pub fn run_without_warnings(command: Cmd<'_>) -> Result<Vec<u8>> {
    let command_line = command.to_string();
    let Output { stdout, stderr, .. } = run_to_success(command)?;
    ensure!(stderr.is_empty(), "`{command_line}` warns\n{:.2000}", String::from_utf8_lossy(&stderr));
    Ok(stdout)
}

/// Like [`capture_stdout`], as lossy UTF-8.
pub fn capture_stdout_text(command: Cmd<'_>) -> Result<String> {
    Ok(String::from_utf8_lossy(&capture_stdout(command)?).into_owned())
}

pub fn get_core_count() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Calls `work` for each of `items` on all cores, and returns the results in order. Each call has a separate shell.
pub fn map_parallel<T: Send, R: Send>(
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(&Shell, T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let queue = Mutex::new(items.into_iter().enumerate());
    let results = Mutex::new(Vec::new());
    let next = || queue.lock().expect("no worker may panic while it holds the lock").next();
    thread::scope(|scope| {
        for _ in 0..get_core_count() {
            scope.spawn(|| {
                while let Some((index, item)) = next() {
                    let result = project::create_shell().and_then(|sh| work(&sh, item));
                    results.lock().expect("no worker may panic while it holds the lock").push((index, result));
                }
            });
        }
    });
    let mut results = results.into_inner().expect("no worker may panic while it holds the lock");
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Fails with the first line in which `actual` differs from `expected`.
pub fn ensure_same(expected: &[u8], actual: &[u8]) -> Result<()> {
    if expected == actual {
        return Ok(());
    }
    let common = expected.iter().zip(actual).take_while(|(a, b)| a == b).count();
    let start = expected[..common].iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
    let number = expected[..start].iter().filter(|&&byte| byte == b'\n').count() + 1;
    let format_line = |text: &[u8]| {
        let excerpt = text[start.max(common.saturating_sub(300))..].iter().take_while(|&&byte| byte != b'\n').take(600);
        String::from_utf8_lossy(&excerpt.copied().collect::<Vec<_>>()).into_owned()
    };
    anyhow::bail!("line {number} differs\n  expected: {}\n  actual:   {}", format_line(expected), format_line(actual))
}
