//! Checks the dependencies between crates against `docs/architecture.md`, and the imports between files for cycles.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::cmd;

use crate::{import_cycles, project};

/// Whether the published crate `from` may depend on `to`. Both names are without the prefix `preisel-`.
fn may_depend(from: &str, to: &str) -> bool {
    match from {
        "cli" => to == "preisel",
        "preisel" => to != "cli",
        "ir-text" | "ir-bitcode" => matches!(to, "ir-core" | "ir-upgrade"),
        "ir-upgrade" | "ir-analysis" => to == "ir-core",
        "ir-transform-utils" => matches!(to, "ir-core" | "ir-analysis"),
        "transforms-opt" if to == "transforms-generic" => true,
        _ if from.starts_with("transforms-") || from.starts_with("target-") => {
            matches!(to, "ir-core" | "ir-analysis" | "ir-transform-utils")
        }
        _ => false,
    }
}

/// Returns the name of a package or dependency `entry` of `cargo metadata`, without the prefix `preisel-`.
fn get_short_name(entry: &Value) -> &str {
    entry["name"].as_str().unwrap_or_default().trim_start_matches("preisel-")
}

/// Runs `cargo xtask check-dependencies`.
pub fn check() -> Result<()> {
    let sh = project::create_shell()?;
    let metadata: Value = serde_json::from_str(&cmd!(sh, "cargo metadata --format-version 1 --no-deps").read()?)?;
    let packages = metadata["packages"].as_array().context("the output of `cargo metadata` has no array `packages`")?;
    check_crate_dependencies(packages)?;
    check_import_cycles(packages)
}

fn check_crate_dependencies(packages: &[Value]) -> Result<()> {
    let mut edge_count = 0;
    for package in packages.iter().filter(|package| package["publish"].is_null()) {
        let dependencies = package["dependencies"].as_array().into_iter().flatten();
        for dependency in dependencies.filter(|entry| entry["path"].is_string() && entry["kind"] != "dev") {
            let (from, to) = (get_short_name(package), get_short_name(dependency));
            ensure!(may_depend(from, to), "{from} must not depend on {to}");
            edge_count += 1;
        }
    }
    println!("all {edge_count} dependencies between the crates are allowed");
    Ok(())
}

/// Checks the library and the binaries of each of `packages`.
fn check_import_cycles(packages: &[Value]) -> Result<()> {
    let (sh, mut messages) = (project::create_shell()?, Vec::new());
    let targets = packages.iter().filter_map(|package| package["targets"].as_array()).flatten();
    for target in targets.filter(|target| matches!(target["kind"][0].as_str(), Some("lib" | "bin"))) {
        let root_file = target["src_path"].as_str().with_context(|| format!("no `src_path` in the target {target}"))?;
        let root_file = Path::new(root_file).strip_prefix(project::get_root()).unwrap_or(Path::new(root_file));
        let cycles = import_cycles::find_cycles(root_file, &|path| sh.read_file(path).ok())?;
        messages.extend(cycles.iter().map(|files| format!("  {}", files.join(", "))));
    }
    ensure!(messages.is_empty(), "the files on each line import each other in a cycle:\n{}", messages.join("\n"));
    println!("no crate has an import cycle between its files");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::may_depend;

    #[test]
    fn transform_utilities_are_between_analyses_and_passes() {
        for dependency in ["ir-core", "ir-analysis"] {
            assert!(may_depend("ir-transform-utils", dependency), "{dependency}");
            assert!(!may_depend(dependency, "ir-transform-utils"), "{dependency}");
        }
        for dependent in ["transforms-generic", "transforms-scalar", "target-x86", "preisel"] {
            assert!(may_depend(dependent, "ir-transform-utils"), "{dependent}");
            assert!(!may_depend("ir-transform-utils", dependent), "{dependent}");
        }
        assert!(!may_depend("ir-text", "ir-transform-utils"));
    }
}
