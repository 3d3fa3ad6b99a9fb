//! Checks that a Rust program and its standard library keep their behaviour and debug info through preisel and the
//! `llc` of each release.

mod debug_info;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use self::debug_info::DebugInfo;
use super::CheckContext;
use crate::llvm::{RUSTC, Release};
use crate::process::{capture_stdout, ensure_same, map_parallel, run_without_warnings};
use crate::target::X86_64;

const SOURCE: &str = "xtask/src/oracle/rust_program/program.rs";
const CPU_SECONDS: u32 = 20;

pub fn check_program(_: &Shell, context: &CheckContext) -> Result<String> {
    let summaries = map_parallel(["0", "2"], |sh, level| {
        let summary = check_level(sh, context, level).with_context(|| format!("at level {level}"))?;
        Ok(format!("at level {level}, {summary}"))
    })?;
    Ok(format!("it runs from the llc of each release, and keeps {}", summaries.join("; ")))
}

fn check_level(sh: &Shell, context: &CheckContext, level: &str) -> Result<String> {
    let get_path = |name: &str| context.scratch.join(format!("O{level}-{name}"));
    let (preisel, module, native) = (&context.preisel, get_path("original.bc"), get_path("rustc"));
    // rustc merges the standard library into the module only if it also links.
    let rustc = cmd!(sh, "rustc --edition=2024 -g -Copt-level={level} -Clto=fat -Ccodegen-units=1 {SOURCE}");
    // The levels run concurrently, and rustc's intermediate files have the same names at each.
    let rustc = rustc.arg("--out-dir").arg(sh.create_dir(get_path("intermediate"))?);
    capture_stdout(rustc.arg(format!("--emit=llvm-bc={},link={}", module.display(), native.display())))?;
    let expected_output = capture_stdout(X86_64.create_run_command(sh, &native, CPU_SECONDS))?;
    ensure!(expected_output.starts_with(b"threads: "), "{} prints no results", native.display());

    let build = |release: Release, module: &Path| {
        let (object, program) = (module.with_extension("o"), module.with_extension(""));
        let llc = cmd!(sh, "llc-{release} -O{level} -relocation-model=pic -filetype=obj {module} -o {object}");
        run_without_warnings(llc)?;
        X86_64.link(sh, [object], &program).map(|()| program)
    };
    let expected_info = DebugInfo::read(sh, &build(RUSTC, &module)?, SOURCE)?;
    for release in Release::ALL {
        let lowered = get_path(&format!("llvm-{release}.bc"));
        let lower = cmd!(sh, "{preisel} -llvm-version={release} -passes=default -codegen-opt-level={level}");
        run_without_warnings(lower.arg(&module).arg("-o").arg(&lowered))?;
        let program = build(release, &lowered)?;
        ensure_same(&expected_output, &capture_stdout(X86_64.create_run_command(sh, &program, CPU_SECONDS))?)
            .and_then(|()| DebugInfo::read(sh, &program, SOURCE)?.ensure_contains(&expected_info))
            .with_context(|| format!("through llc-{release}"))?;
    }
    Ok(expected_info.to_string())
}
