//! The generators of committed tables. Each is a submodule and an entry of [`GENERATORS`].

mod cpus;
mod dwarf;
mod intrinsics;

use std::fs;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::process::{capture_stdout_text, ensure_same};
use crate::project;

/// A generated file. Rust source is formatted with rustfmt before it is written.
pub struct Generated {
    /// The path relative to the workspace root.
    pub path: &'static str,
    pub text: String,
}

type Generator = fn(&Shell) -> Result<Vec<Generated>>;

#[rustfmt::skip]
const GENERATORS: &[(&str, Generator)] = &[
    ("cpus", cpus::generate),
    ("dwarf", dwarf::generate),
    ("intrinsics", intrinsics::generate),
];

#[derive(clap::Args)]
pub struct Options {
    /// Run only the generators whose name contains this
    #[arg(default_value = "")]
    filter: String,
    /// Write nothing, and fail if a committed file is out of date
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let sh = project::create_shell()?;
    let selected: Vec<_> = GENERATORS.iter().filter(|(name, _)| name.contains(&options.filter)).collect();
    ensure!(!selected.is_empty() || options.filter.is_empty(), "no generator's name contains `{}`", options.filter);
    for (name, generator) in selected {
        for Generated { path, mut text } in generator(&sh).with_context(|| format!("generator {name}"))? {
            if path.ends_with(".rs") {
                text = capture_stdout_text(cmd!(sh, "rustfmt --edition 2024").stdin(text))?;
            }
            if options.check {
                ensure_same(text.as_bytes(), &fs::read(project::get_root().join(path))?)
                    .with_context(|| format!("{path} is out of date: run `cargo xtask generate {name}`"))?;
            } else {
                sh.write_file(path, text)?;
            }
            println!("{path} is up to date");
        }
    }
    Ok(())
}
