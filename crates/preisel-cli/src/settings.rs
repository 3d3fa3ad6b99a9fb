//! Builds the profile of a run: the requested one from `targets.toml`, overridden by flags.

use std::path::PathBuf;

use preisel::ir::{Arch, Triple, format_unknown_name_error};
use preisel::{Error, Profile, Profiles};

use crate::args::Args;

pub fn create_profile(args: &Args) -> Result<Profile, Error> {
    let mut profile = match &args.profile {
        Some(name) => load_profiles(args)?.get(name)?.clone(),
        None => Profile::default(),
    };
    if let Some(triple) = args.mtriple.as_ref().filter(|triple| !triple.is_empty()) {
        profile.retarget(triple);
        if profile.backend.is_none() {
            check_architecture(triple)?;
        }
    }
    if let Some(cpu) = &args.mcpu {
        profile.cpu = Some(cpu.clone());
    }
    profile.features.extend(args.mattr.iter().cloned());
    if let Some(level) = args.codegen_opt_level {
        profile.codegen_opt_level = level;
    }
    if let Some(version) = args.llvm_version {
        profile.llvm_version = version;
    }
    profile.opt_level = args.opt_level.or(profile.opt_level);
    if let Some(passes) = &args.passes {
        profile.passes = vec![passes.clone()];
    }
    profile.options.extend(args.pass_options.iter().map(|(name, value)| (name.to_string(), value.clone())));
    Ok(profile)
}

/// Rejects an unknown architecture in `triple`, so that a typo in `-mtriple` is not accepted as an unknown target.
fn check_architecture(triple: &str) -> Result<(), Error> {
    let triple = Triple::new(&Triple::normalize(triple));
    if triple.arch != Arch::Unknown || matches!(triple.arch_name(), "" | "unknown") {
        return Ok(());
    }
    let message =
        format_unknown_name_error("architecture", triple.arch_name(), Arch::ALL.iter().map(|arch| arch.keyword()));
    Err(Error::new(format!("-mtriple has an {message}")))
}

/// Returns the path of the file that `-profile` reads.
pub fn get_config_path(args: &Args) -> PathBuf {
    let from_environment = || std::env::var_os("PREISEL_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from);
    args.config.clone().or_else(from_environment).unwrap_or_else(|| "targets.toml".into())
}

fn load_profiles(args: &Args) -> Result<Profiles, Error> {
    let path = get_config_path(args);
    let bytes = std::fs::read(&path).map_err(|cause| {
        let path = path.display();
        Error::new(format!("cannot read profiles from '{path}': {cause}; -config or PREISEL_CONFIG names the file"))
    })?;
    Profiles::parse(&path.to_string_lossy(), bytes)
}
