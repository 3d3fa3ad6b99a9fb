//! Builds and tests with a subset of the backends.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::builder::PossibleValuesParser;
use lit::BACKENDS;
use toml::{Table, Value};
use xshell::cmd;

use crate::project::{self, Profile};

#[derive(clap::Args)]
pub struct BuildOptions {
    /// Enable only this profile's backend
    #[arg(long)]
    profile: Option<String>,
    /// The profile file
    #[arg(long, env = "PREISEL_CONFIG", default_value = "targets.toml")]
    config: PathBuf,
    /// Build without optimisation
    #[arg(long)]
    debug: bool,
}

pub fn build(options: &BuildOptions) -> Result<()> {
    let file = options.config.display();
    let profiles = std::fs::read_to_string(&options.config).with_context(|| file.to_string())?;
    let features =
        find_required_backends(&profiles, options.profile.as_deref()).with_context(|| file.to_string())?.join(",");
    let profile = if options.debug { Profile::Debug } else { Profile::Release };
    let binary = project::build_binary(profile, &["--no-default-features", "--features=opt", "--features", &features])?;
    println!("{} has the backends [{features}]", binary.display());
    Ok(())
}

/// Returns the Cargo features that the profiles in the `targets.toml` `text` require, or only the `selected` one.
fn find_required_backends(text: &str, selected: Option<&str>) -> Result<Vec<&'static str>> {
    let file: Table = text.parse()?;
    let profiles = file.get("profile").and_then(Value::as_table).context("the file has no table `profile`")?;
    if let Some(name) = selected.filter(|&name| !profiles.contains_key(name)) {
        bail!("unknown profile `{name}`, expected one of {}", Vec::from_iter(profiles.keys().cloned()).join(", "));
    }
    let mut backends = Vec::new();
    for (name, profile) in profiles.iter().filter(|(name, _)| selected.is_none_or(|selected| selected == *name)) {
        let key = |key| profile.get(key).and_then(Value::as_str);
        if key("backend") != Some("generic") {
            let triple = key("triple").with_context(|| format!("the profile `{name}` has no triple"))?;
            backends.push(lit::find_backend(triple).with_context(|| format!("no backend supports `{triple}`"))?);
        }
    }
    backends.sort_unstable();
    backends.dedup();
    Ok(backends)
}

#[derive(clap::Args)]
pub struct TestOptions {
    #[arg(value_parser = PossibleValuesParser::new(BACKENDS.iter().map(|backend| backend.0).chain(["none"])))]
    backend: String,
}

pub fn test(options: &TestOptions) -> Result<()> {
    let sh = project::create_shell()?;
    let backend_flags = match options.backend.as_str() {
        "none" => Vec::new(),
        name => vec![format!("--package=preisel-target-{name}"), format!("--features=preisel-cli/{name}")],
    };
    Ok(cmd!(sh, "cargo test --tests --no-default-features --package=preisel --package=preisel-cli {backend_flags...}")
        .run()?)
}

#[cfg(test)]
mod tests {
    use super::find_required_backends;

    const PROFILES: &str = r#"
        profile.audio.triple = "xcore"
        profile.firmware.triple = "thumbv7em-none-eabi"
        profile.phone.triple = "aarch64-linux-android"
        profile.riscv = { triple = "riscv64", backend = "generic" }
    "#;

    #[test]
    fn only_required_backends_are_selected() {
        assert_eq!(find_required_backends(PROFILES, None).unwrap(), ["arm", "xcore"]);
        assert_eq!(find_required_backends(PROFILES, Some("firmware")).unwrap(), ["arm"]);
        assert!(find_required_backends(PROFILES, Some("riscv")).unwrap().is_empty());
        assert!(find_required_backends(PROFILES, Some("radio")).unwrap_err().to_string().contains("audio, firmware"));
        assert!(find_required_backends("profile.a.triple = 'mips'", None).is_err());
    }
}
