//! Runs the library examples with the commands that the manual shows.

use anyhow::{Result, ensure};
use xshell::cmd;

use crate::process::capture_stdout_text;
use crate::project;

/// The arguments of `cargo run`, and what the output must contain.
const EXAMPLES: &[(&str, &[&str])] = &[
    ("--example lower -- firmware samples/tally.ll", &["call i32 @llvm.arm.strex", r#""target-cpu"="cortex-m4""#]),
    ("--example build_function", &["%i = phi i32 [ 1, %entry ], [ %1, %loop ]", "atomicrmw add ptr @sum, i32 %i"]),
    ("--example instrument -- samples/counter.ll", &["call void @trace_call(ptr @count, i32 13)", "cmpxchg"]),
    ("--example call_graph -- samples/counter.ll", &["count\nrecord\n  calls count at counter.c:13:9\n"]),
    (
        "--manifest-path examples/own-target/Cargo.toml",
        &["call i32 @llvm.hexagon.S2.storew.locked(ptr %counter", "= add i32 %step, 1"],
    ),
];

pub fn run() -> Result<()> {
    let (sh, target) = (project::create_shell()?, project::get_target_directory());
    for (line, expected) in EXAMPLES {
        let arguments = line.split(' ');
        let output = capture_stdout_text(cmd!(sh, "cargo run --target-dir {target} {arguments...}"))?;
        for part in *expected {
            ensure!(output.contains(part), "`cargo run {line}` does not print {part:?}:\n{output}");
        }
    }
    println!("{} examples print the expected output", EXAMPLES.len());
    Ok(())
}
