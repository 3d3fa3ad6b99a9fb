//! Packages the crates, and tests them outside the checkout.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::process::capture_stdout_text;
use crate::project;

#[derive(clap::Args)]
pub struct Options {
    /// Also install the binary from the packages and from git's HEAD; each is a full release build
    #[arg(long)]
    install: bool,
}

const USER_MANIFEST: &str = r#"[package]
name = "user"
edition = "2024"

[dependencies]
preisel = { version = "*", default-features = false, features = ["arm"] }
"#;

const USER_PROGRAM: &str = r#"fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = preisel::read("counter.ll", std::fs::read("counter.ll")?)?;
    preisel::Pipeline::new("default")?.run(&mut module)?;
    print!("{}", preisel::to_text(&module));
    Ok(())
}
"#;

pub fn check(options: &Options) -> Result<()> {
    let sh = project::create_shell()?;
    let test_directory = sh.create_temp_dir()?;
    let (root, test_directory) = (project::get_root(), test_directory.path());
    let count = unpack_packages(&sh, test_directory)?;
    sh.change_dir(test_directory);
    sh.copy_file(root.join("samples/counter.ll"), test_directory)?;

    sh.write_file("user/Cargo.toml", USER_MANIFEST)?;
    sh.write_file("user/src/main.rs", USER_PROGRAM)?;
    let user = &["--manifest-path", "user/Cargo.toml"];
    ensure_lowered(&capture_stdout_text(cmd!(sh, "cargo run {user...}"))?)?;
    let tree = capture_stdout_text(cmd!(sh, "cargo tree --prefix none {user...}"))?;
    let is_other_backend = |line: &str| line.starts_with("preisel-target-") && !line.starts_with("preisel-target-arm ");
    ensure!(!tree.lines().any(is_other_backend), "the feature `arm` brings in other backends:\n{tree}");
    println!("{count} packages; a new crate with only the feature `arm` lowers a module");

    if options.install {
        let repository = format!("file://{}", root.display());
        for source in [&["--path", "preisel-cli"][..], &["--locked", "--git", &repository, "preisel-cli"]] {
            cmd!(sh, "cargo install --quiet --force --root {test_directory} {source...}").run()?;
            ensure_lowered(&capture_stdout_text(cmd!(
                sh,
                "{test_directory}/bin/preisel -S -passes=default counter.ll"
            ))?)?;
            // The second install must not depend on the packages.
            sh.remove_path(".cargo")?;
        }
        println!("the programs installed from the packages and from git lower a module");
    }
    Ok(())
}

/// Unpacks each package in `directory`, with a Cargo configuration that patches the registry to use them.
fn unpack_packages(sh: &Shell, directory: &Path) -> Result<usize> {
    let (archive_directory, version) = (project::create_scratch_directory("package")?, env!("CARGO_PKG_VERSION"));
    let crates = sh.read_dir("crates")?;
    let names = crates.iter().filter_map(|directory| directory.file_name()?.to_str());
    let package_flags =
        names.map(|name| format!("--package={}{name}", if name.starts_with("preisel") { "" } else { "preisel-" }));
    cmd!(sh, "cargo package --no-verify --allow-dirty --quiet --target-dir {archive_directory} {package_flags...}")
        .quiet()
        .run()?;
    let mut patches = Vec::new();
    for file in sh.read_dir(archive_directory.join("package"))? {
        let name = file.file_name().and_then(|name| name.to_str()?.strip_suffix(&format!("-{version}.crate")));
        let Some(name) = name else { continue };
        let package_directory = sh.create_dir(directory.join(name))?;
        cmd!(sh, "tar -xzf {file} --strip-components=1 -C {package_directory}").quiet().run()?;
        ensure!(package_directory.join("LICENSE").is_file(), "{name} has no licence");
        patches.push(format!("{name} = {{ path = \"{name}\" }}\n"));
    }
    sh.write_file(directory.join(".cargo/config.toml"), format!("[patch.crates-io]\n{}", patches.concat()))?;
    Ok(patches.len())
}

fn ensure_lowered(text: &str) -> Result<()> {
    ensure!(text.contains("cmpxchg") && !text.contains("= atomicrmw"), "the sample was not lowered:\n{text}");
    Ok(())
}
