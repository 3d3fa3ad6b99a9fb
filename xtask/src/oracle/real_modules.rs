//! Checks that the corpus is printed, written as bitcode and expanded as by `opt`, each module at its release.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::CheckContext;
use crate::compare::ensure_same_module;
use crate::corpus::{self, Module, Set};
use crate::expansion::ensure_reference_expansion;
use crate::process::{capture_stdout, ensure_same, map_parallel};

/// Runs `check` on each of `modules`, and returns the sum of its results. The error names every failed module.
pub fn check_each(modules: &[&Module], check: impl Fn(&Shell, &Module) -> Result<usize> + Sync) -> Result<usize> {
    let results = map_parallel(modules, |sh, module| Ok(check(sh, module).context(module.name)))?;
    let failures: Vec<_> = results.iter().filter_map(|result| Some(format!("{:#}", result.as_ref().err()?))).collect();
    anyhow::ensure!(failures.is_empty(), "{} of {} modules\n{}", failures.len(), modules.len(), failures.join("\n"));
    Ok(results.into_iter().flatten().sum())
}

pub fn check_text(_: &Shell, context: &CheckContext) -> Result<String> {
    let modules = corpus::build_modules(|module| module.quick || context.full)?;
    let bytes = check_each(&modules, |sh, module| {
        let (preisel, release, input) = (&context.preisel, module.get_release(), module.get_text_path());
        let expected = match capture_stdout(cmd!(sh, "opt-{release} -S {input}")) {
            // An older clang can emit constant expressions that LLVM now upgrades only in bitcode.
            Err(error) if module.set == Set::Producers => {
                let status = cmd!(sh, "{preisel} -disable-output {input}").quiet().ignore_status().output()?.status;
                anyhow::ensure!(status.code() == Some(1), "expected exit status 1, found {status}, since {error}");
                println!("note {}: both opt-{release} and preisel reject its text", module.get_qualified_name());
                return Ok(0);
            }
            result => result?,
        };
        for threads in ["-threads=1", "-threads=4"] {
            ensure_same(
                &expected,
                &capture_stdout(cmd!(sh, "{preisel} -llvm-version={release} -S {threads} {input}"))?,
            )
            .context(threads)?;
        }
        Ok(expected.len())
    })?;
    Ok(format!("{} modules, {} MB, print byte for byte on one thread and on four", modules.len(), bytes / 1_000_000))
}

pub fn check_bitcode(_: &Shell, context: &CheckContext) -> Result<String> {
    let modules = corpus::build_modules(|module| module.quick || context.full)?;
    check_each(&modules, |sh, module| {
        let (preisel, release, input) = (&context.preisel, module.get_release(), module.get_bitcode_path());
        let expected = capture_stdout(cmd!(sh, "opt-{release} -S {input}"))?;
        ensure_same_module(&expected, &capture_stdout(cmd!(sh, "{preisel} -llvm-version={release} -S {input}"))?)
            .context("reading")?;
        let written = context.scratch.join(module.name).with_extension("bc");
        capture_stdout(cmd!(sh, "{preisel} -llvm-version={release} {input} -o {written}"))?;
        ensure_same_module(&expected, &capture_stdout(cmd!(sh, "opt-{release} -S {written}"))?).context("writing")?;
        let serial = capture_stdout(cmd!(sh, "{preisel} -llvm-version={release} -threads=1 {input}"))?;
        anyhow::ensure!(
            serial == sh.read_binary_file(&written)?,
            "the bitcode differs between one thread and all cores"
        );
        sh.remove_path(written)?;
        Ok(1)
    })?;
    Ok(format!("{} modules are read from bitcode and written to it", modules.len()))
}

pub fn check_atomics(_: &Shell, context: &CheckContext) -> Result<String> {
    let is_selected =
        |module: &Module| matches!(module.set, Set::Main | Set::Untuned) && (module.quick || context.full);
    let modules = corpus::build_modules(is_selected)?;
    let functions = check_each(&modules, |sh, module| {
        let compare_at_level = |level| compare_expansion(sh, context, module, level).context(level);
        compare_at_level("-codegen-opt-level=0").and(compare_at_level("-codegen-opt-level=2"))
    })?;
    Ok(format!("{functions} functions of {} modules expand as in LLVM at levels 0 and 2", modules.len()))
}

fn compare_expansion(sh: &Shell, context: &CheckContext, module: &Module, level: &str) -> Result<usize> {
    let (preisel, release, input) =
        (&context.preisel, module.get_release().max(context.release), module.get_bitcode_path());
    let output =
        capture_stdout(cmd!(sh, "{preisel} -S -llvm-version={release} -passes=atomic-expand {level} {input}"))?;
    ensure_reference_expansion(sh, &sh.read_binary_file(input)?, &output, release, &[level])
}
