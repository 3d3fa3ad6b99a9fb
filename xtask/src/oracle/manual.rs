//! Checks that the commands in the manual succeed and print the documented output.
//!
//! Each `sh` block must succeed. In a `console` block, the first line is a command and the rest is its complete output.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::CheckContext;
use crate::process::{capture_stdout, ensure_same};
use crate::project;

const PAGES: &[&str] = &["command-line.md", "integration.md", "passes.md", "targets.md"];

pub fn check(sh: &Shell, context: &CheckContext) -> Result<String> {
    // Inside this workspace, `cargo new` would add its package to the workspace members.
    let temporary = sh.create_temp_dir()?;
    let (directory, scratch) = (temporary.path(), &context.scratch);
    let result = run_pages(sh, context, directory);
    if result.is_err() {
        capture_stdout(cmd!(sh, "cp -r {directory}/. {scratch}"))?;
    }
    result
}

fn run_pages(sh: &Shell, context: &CheckContext, directory: &Path) -> Result<String> {
    let (root, binary_directory) = (project::get_root(), sh.create_dir(context.scratch.join("bin"))?);
    sh.copy_file(&context.preisel, binary_directory.join("preisel"))?;
    sh.set_var("PATH", format!("{}:{}", binary_directory.display(), env::var("PATH")?));
    sh.change_dir(directory);
    cmd!(sh, "cp -r {root}/samples {root}/targets.toml .").quiet().run()?;
    let mut count = 0;
    for page in PAGES {
        let text = sh.read_file(root.join("docs").join(page))?;
        for block in text.split("```").skip(1).step_by(2) {
            let result = if let Some(script) = block.strip_prefix("sh\n") {
                capture_stdout(cmd!(sh, "bash -e -o pipefail -c {script}")).map(drop)
            } else if let Some((line, expected)) = block.strip_prefix("console\n$ ").and_then(|b| b.split_once('\n')) {
                let script = format!("exec 2>&1; {line}; true");
                ensure_same(expected.as_bytes(), &capture_stdout(cmd!(sh, "bash -c {script}"))?)
            } else {
                continue;
            };
            result.with_context(|| format!("in {page}:\n{block}"))?;
            count += 1;
        }
    }
    Ok(format!("{count} blocks of commands on {} pages", PAGES.len()))
}
