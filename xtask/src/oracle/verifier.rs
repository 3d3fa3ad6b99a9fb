//! Checks that the verifier agrees with `opt` on every module that its rule tests generate.

#[path = "../../../crates/ir-analysis/tests/analyses/variants.rs"]
mod variants;

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::CheckContext;
use crate::llvm::Release;
use crate::process::map_parallel;

fn get_verdict(sh: &Shell, program: &Path, flags: &[&str], module: &str) -> Result<&'static str> {
    let output = cmd!(sh, "{program} {flags...} -disable-output").stdin(module).quiet().ignore_status().output()?;
    Ok(match (output.status.success(), output.stderr.is_empty()) {
        (true, true) => "valid",
        (true, false) => "valid except for its debug info",
        (false, _) => "invalid",
    })
}

pub fn check(sh: &Shell, context: &CheckContext) -> Result<String> {
    let mut modules = Vec::new();
    for file in sh.read_dir("crates/ir-analysis/tests/analyses/rules")? {
        let release = if file.to_string_lossy().ends_with("-23.txt") { Release::V23 } else { Release::V22 };
        let template = sh.read_file(file)?;
        let (valid, invalid) = variants::variants(&template);
        modules.push((release, valid));
        let step = if context.full { 1 } else { 4 };
        modules.extend(
            invalid.into_iter().map(|(_, module)| (release, module)).skip(context.seed as usize % step).step_by(step),
        );
    }
    map_parallel(&modules, |sh, (release, module)| {
        let expected_verdict = get_verdict(sh, Path::new(&format!("opt-{release}")), &[], module)?;
        let actual_verdict = get_verdict(sh, &context.preisel, &[&format!("-llvm-version={release}")], module)?;
        ensure!(
            expected_verdict == actual_verdict,
            "this module is {expected_verdict} for opt-{release}, and {actual_verdict} for preisel:\n{module}"
        );
        Ok(())
    })?;
    Ok(format!("{} modules get the same verdict", modules.len()))
}
