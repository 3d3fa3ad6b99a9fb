//! Checks the conversion of the corpus between releases: clang's modules to the newer one, and rustc's to the older
//! one.

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::CheckContext;
use super::bitcode::check_read_and_write;
use super::real_modules::check_each;
use crate::compare::ensure_same_module;
use crate::corpus::{self, Module};
use crate::llvm::{DEBIAN, RUSTC, Release};
use crate::process::{capture_stdout, ensure_same, run_without_warnings};
use crate::target::X86_64;

/// Text that the conversion must neither add nor remove.
const PRESERVED_MARKERS: &[&str] = &[
    "\ndefine ",
    ", !dbg !",
    "#dbg_",
    "!DICompileUnit(",
    "!DISubprogram(",
    "!DILocalVariable(",
    "!DIGlobalVariable(",
    "!DILocation(",
];

fn select_modules(context: &CheckContext, release: Release) -> Result<Vec<&'static Module>> {
    corpus::build_modules(|module| module.get_release() == release && (module.quick || context.full))
}

pub fn check_upgrade(_: &Shell, context: &CheckContext) -> Result<String> {
    let module_count = check_each(&select_modules(context, DEBIAN)?, |sh, module| {
        check_read_and_write(sh, &context.preisel, RUSTC, &sh.read_binary_file(module.get_bitcode_path())?).map(|()| 1)
    })?;
    Ok(format!("the bitcode of {module_count} modules is upgraded as by opt-{RUSTC}"))
}

pub fn check_downgrade(_: &Shell, context: &CheckContext) -> Result<String> {
    let (preisel, modules) = (&context.preisel, select_modules(context, RUSTC)?);
    let location_count = check_each(&modules, |sh, module| {
        let (text, bitcode) = (module.get_text_path(), module.get_bitcode_path());
        let original = sh.read_file(&text)?;
        let print = |converter: Cmd<'_>| {
            let converted = run_without_warnings(converter.arg(format!("-llvm-version={DEBIAN}")))?;
            let printed = run_without_warnings(cmd!(sh, "opt-{DEBIAN} -S").stdin(&converted))?;
            ensure_same_marker_counts(&original, str::from_utf8(&printed)?)?;
            // The converted text still names rustc as its producer, so preisel converts it a second time.
            let reread = run_without_warnings(cmd!(sh, "{preisel} -S -llvm-version={DEBIAN}").stdin(&converted))?;
            ensure_same_module(&printed, &reread).context("reading the converted module")
        };
        print(cmd!(sh, "{preisel} -S {text}")).context("text")?;
        print(cmd!(sh, "{preisel} {bitcode}")).context("bitcode")?;
        Ok(original.matches("!DILocation(").count())
    })?;
    ensure!(location_count > 0, "no module has debug info");
    Ok(format!("opt-{DEBIAN} accepts {} modules in both formats, with {location_count} debug locations", modules.len()))
}

/// Runs a program of the operations that the conversion rewrites, from the `llc` of both releases.
pub fn check_downgraded_program(sh: &Shell, context: &CheckContext) -> Result<String> {
    let (preisel, source) = (&context.preisel, "xtask/src/oracle/rewritten_operations.ll");
    let run_program = |release: Release| {
        let (object, program) = (context.scratch.join("program.o"), context.scratch.join("program"));
        let module = run_without_warnings(cmd!(sh, "{preisel} -llvm-version={release} {source}"))?;
        let llc = cmd!(sh, "llc-{release} -relocation-model=pic -filetype=obj -o {object}");
        run_without_warnings(llc.stdin(module))?;
        X86_64.link(sh, [object], &program)?;
        capture_stdout(X86_64.create_run_command(sh, &program, 10))
    };
    let expected_output = run_program(RUSTC)?;
    ensure_same(&expected_output, &run_program(DEBIAN)?)?;
    Ok(format!("both releases print {}", str::from_utf8(&expected_output)?.trim_end()))
}

fn ensure_same_marker_counts(original: &str, converted: &str) -> Result<()> {
    for marker in PRESERVED_MARKERS {
        let [expected, actual] = [original, converted].map(|text| text.matches(marker).count());
        ensure!(actual == expected, "expected {expected} occurrences of {marker:?}, found {actual}");
    }
    Ok(())
}
