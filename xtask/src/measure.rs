//! Measures the time and memory of a process.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wait4::Wait4;
use xshell::Cmd;

#[derive(Clone, Copy)]
pub struct Times {
    pub wall: Duration,
    /// User and system time, summed over all threads.
    pub cpu: Duration,
}

/// Runs `command`, which must succeed, and returns its times. Its standard error goes to the file `log`.
pub fn measure_times(command: Cmd<'_>, log: &Path) -> Result<Times> {
    let command_line = command.to_string();
    let mut command = Command::from(command);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(log)?);
    let start = Instant::now();
    let exit = command.spawn()?.wait4()?;
    let wall = start.elapsed();
    ensure!(exit.status.success(), "`{command_line}` ended with {}\n{:.2000}", exit.status, fs::read_to_string(log)?);
    Ok(Times { wall, cpu: exit.rusage.utime + exit.rusage.stime })
}

/// Like [`measure_times`], and also returns the peak resident memory in bytes.
///
/// GNU time starts the command, since the kernel would include this process's peak in that of a direct child.
pub fn measure_times_and_memory(sh: &xshell::Shell, command: Cmd<'_>, log: &Path) -> Result<(Times, u64)> {
    let (command, report) = (Command::from(command), log.with_extension("peak"));
    let time = sh.cmd("time").args(["-f", "%M", "-o"]).arg(&report).arg(command.get_program()).args(command.get_args());
    let times = measure_times(time, log)?;
    Ok((times, fs::read_to_string(report)?.trim().parse::<u64>()? * 1024))
}
