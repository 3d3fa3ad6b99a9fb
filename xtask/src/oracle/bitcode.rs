//! Compares bitcode with LLVM's: mutual readability, size, and use by the code generator and the linker.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::CheckContext;
use crate::compare::ensure_same_module;
use crate::corpus;
use crate::llvm::{DEBIAN, Release};
use crate::process::{capture_stdout, capture_stdout_text, ensure_same, map_parallel};
use crate::target::X86_64;

const SAMPLES: &str = "crates/ir-bitcode/tests/bitcode";
const LLVM_23_SAMPLES: &str = "tests/llvm-23/Inputs";
const ROCM: &str = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";

fn list_files(sh: &Shell, directory: &str, extension: &str) -> Result<Vec<PathBuf>> {
    Ok(sh
        .read_dir(directory)?
        .into_iter()
        .filter(|file| file.extension().is_some_and(|actual| actual == extension))
        .collect())
}

/// Checks that preisel prints `input` as the `opt` of `release` does, and that `opt` prints preisel's bitcode
/// identically.
pub fn check_read_and_write(sh: &Shell, preisel: &Path, release: Release, input: &[u8]) -> Result<()> {
    let print = |module: &[u8]| capture_stdout(cmd!(sh, "opt-{release} -S").stdin(module));
    let write = |flags: &[&str]| capture_stdout(cmd!(sh, "{preisel} -llvm-version={release} {flags...}").stdin(input));
    let expected = print(input)?;
    ensure_same_module(&expected, &write(&["-S"])?).context("reading")?;
    ensure_same_module(&expected, &print(&write(&[])?)?).context("writing")
}

pub fn check_llvm_23_samples(sh: &Shell, context: &CheckContext) -> Result<String> {
    let (preisel, release) = (&context.preisel, Release::V23);
    let check_file = |sh: &Shell, file: &Path| {
        let expected = capture_stdout(cmd!(sh, "opt-{release} -S {file}"))?;
        let actual = capture_stdout(cmd!(sh, "{preisel} -S -llvm-version={release} {file}"))?;
        ensure_same(&expected, &actual).context("text to text")?;
        // LLVM's own round trip through bitcode changes some spellings, such as `splat (b8 0)`.
        let print = |bitcode: &[u8]| capture_stdout(cmd!(sh, "opt-{release} -S").stdin(bitcode));
        let reference = capture_stdout(cmd!(sh, "opt-{release} {file}"))?;
        let written = capture_stdout(cmd!(sh, "{preisel} -llvm-version={release} {file}"))?;
        ensure_same_module(&print(&reference)?, &print(&written)?).context("text to bitcode")?;
        check_read_and_write(sh, preisel, release, &reference).context("from bitcode")
    };
    let checked = map_parallel(list_files(sh, LLVM_23_SAMPLES, "ll")?, |sh, file| {
        check_file(sh, &file).with_context(|| file.display().to_string())
    })?;
    ensure!(!checked.is_empty(), "{LLVM_23_SAMPLES} has no .ll file");
    Ok(format!("{} files are read and written as by opt-{release}, in both formats", checked.len()))
}

pub fn check_samples(sh: &Shell, context: &CheckContext) -> Result<String> {
    let mut inputs = list_files(sh, "tests/bitcode", "bc")?;
    for text in list_files(sh, SAMPLES, "ll")? {
        let bitcode = context.scratch.join(text.file_name().unwrap_or_default()).with_extension("bc");
        capture_stdout(cmd!(sh, "llvm-as-{DEBIAN} {text} -o {bitcode}"))?;
        inputs.extend([text, bitcode]);
    }
    if context.full {
        inputs.extend(list_files(sh, ROCM, "bc").context("install rocm-device-libs")?);
    }
    let checked = map_parallel(inputs, |sh, input| {
        check_read_and_write(sh, &context.preisel, context.release, &sh.read_binary_file(&input)?)
            .with_context(|| input.display().to_string())
    })?;
    Ok(format!("{} files are read and written as by LLVM", checked.len()))
}

pub fn check_size(_: &Shell, context: &CheckContext) -> Result<String> {
    let percents = map_parallel(corpus::build_modules(|module| module.quick || context.full)?, |sh, module| {
        let (preisel, input) = (&context.preisel, module.get_bitcode_path());
        let release = module.get_release().max(context.release);
        // preisel writes no use-list order, so LLVM's size must exclude it too. The LLVM 23 driver writes none.
        let no_use_lists = (release == DEBIAN).then_some("-preserve-bc-uselistorder=false");
        let llvm_size = capture_stdout(cmd!(sh, "opt-{release} {no_use_lists...} {input}"))?.len();
        let percent =
            (100 * capture_stdout(cmd!(sh, "{preisel} -llvm-version={release} {input}"))?.len()).div_ceil(llvm_size);
        ensure!(percent <= 110, "{} has {percent}% of LLVM's size, expected at most 110%", module.name);
        Ok(percent)
    })?;
    let (min, max) = percents.iter().min().zip(percents.iter().max()).context("no modules")?;
    Ok(format!("{} modules have {min}% to {max}% of LLVM's size", percents.len()))
}

/// A block address escapes its function, which the bitcode must record for a linker that loads bodies lazily.
const UNITS: [(&str, &str); 2] = [
    (
        "steps",
        "void *resume_at;
        int step(int n) { resume_at = n % 2 ? &&odd : &&even; goto *resume_at; odd: return 3 * n + 1; even: return n / 2; }",
    ),
    (
        "main",
        r#"int printf(const char *, ...), step(int);
        int main(int argc, char **argv) { int count = 0; for (int n = 26 + argc; n != 1; n = step(n)) count++; printf("%d", count); }"#,
    ),
];

pub fn check_backends(sh: &Shell, context: &CheckContext) -> Result<String> {
    let (preisel, program) = (&context.preisel, context.scratch.join("program"));
    let modes = ["-emit-llvm", "-flto", "-flto=thin"];
    for mode in modes {
        let (mut modules, mut objects) = (Vec::new(), Vec::new());
        for (name, source) in UNITS {
            let [module, object] = ["bc", "o"].map(|extension| context.scratch.join(name).with_extension(extension));
            let compiled = capture_stdout(
                X86_64.create_clang_command(sh).args(["-O2", "-g", "-c", mode, "-xc", "-", "-o", "-"]).stdin(source),
            )?;
            capture_stdout(cmd!(sh, "{preisel} -llvm-version={DEBIAN} -o {module}").stdin(compiled))?;
            capture_stdout(cmd!(sh, "llc-{DEBIAN} -filetype=obj {module} -o {object}"))?;
            modules.push(module);
            objects.push(object);
        }
        for inputs in [modules, objects] {
            X86_64.link(sh, &inputs, &program)?;
            let steps = capture_stdout_text(X86_64.create_run_command(sh, &program, 5))?;
            ensure!(steps == "111", "with {mode}, {inputs:?} count {steps} steps from 27 to 1, expected 111");
        }
    }
    Ok(format!("a program runs from llc and from LTO, for {} kinds of input", modes.len()))
}
