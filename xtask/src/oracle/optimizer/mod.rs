//! Checks the output of `-O2`: it is valid, does not depend on the thread count, and keeps debug info.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use super::CheckContext;
use super::real_modules::check_each;
use crate::corpus::{self, CLANG_NO_PASSES};
use crate::llvm::{DEBIAN, Release};
use crate::optimizer::Optimizer;
use crate::process::{capture_stdout, ensure_same, run_without_warnings};
use crate::target::X86_64;

const SOURCE: &str = "xtask/src/oracle/optimizer/program.c";

/// The minimum variable coverage, as a fraction of that after `opt -O2`.
const MIN_RELATIVE_COVERAGE: f64 = 0.9;

fn create_optimizer(context: &CheckContext, release: Release) -> Optimizer<'_> {
    Optimizer { preisel: &context.preisel, release, pipeline: "-O2", timeout_seconds: 300 }
}

pub fn check_corpus(_: &Shell, context: &CheckContext) -> Result<String> {
    let modules = corpus::build_modules(|module| module.quick || context.full)?;
    let compiled_count = check_each(&modules, |sh, module| {
        let (release, input) = (module.get_release().max(context.release), module.get_bitcode_path());
        let (optimizer, output) = (create_optimizer(context, release), context.scratch.join(module.name));
        let output = output.with_extension("bc");
        optimizer.optimize(sh, &input, &output)?;
        // opt only warns about invalid debug info.
        run_without_warnings(cmd!(sh, "opt-{release} -disable-output {output}"))?;
        optimizer.ensure_deterministic(sh, &input, &output)?;
        let compile = |file: &Path| capture_stdout(cmd!(sh, "llc-{release} -O0 -filetype=obj {file} -o /dev/null"));
        let is_compiled = match context.full.then(|| compile(&output)) {
            Some(Err(error)) => {
                ensure!(compile(&input).is_err(), error);
                println!("note {}: llc-{release} cannot compile the input either", module.get_qualified_name());
                false
            }
            result => result.is_some(),
        };
        sh.remove_path(output)?;
        Ok(usize::from(is_compiled))
    })?;
    let compiled = if context.full { format!(", and llc compiles {compiled_count}") } else { String::new() };
    Ok(format!("{} modules verify after -O2, and are the same on one thread and on four{compiled}", modules.len()))
}

pub fn check_debug_info(sh: &Shell, context: &CheckContext) -> Result<String> {
    let [input, actual, expected] = ["input.bc", "preisel.bc", "opt.bc"].map(|name| context.scratch.join(name));
    let clang = X86_64.create_clang_command(sh).args(CLANG_NO_PASSES.split(' '));
    capture_stdout(clang.args(["-g", "-c", "-emit-llvm", SOURCE, "-o"]).arg(&input))?;
    create_optimizer(context, DEBIAN).optimize(sh, &input, &actual)?;
    capture_stdout(cmd!(sh, "opt-{DEBIAN} -O2 {input} -o {expected}"))?;
    let (actual, expected) = (DebugBuild::create(sh, &actual)?, DebugBuild::create(sh, &expected)?);
    ensure_same(&expected.output, &actual.output).context("wrong result")?;

    let format_coverage = |get_fraction: fn(&DebugBuild) -> f64| {
        format!("{:.0}% (opt-{DEBIAN}: {:.0}%)", get_fraction(&actual) * 100.0, get_fraction(&expected) * 100.0)
    };
    let summary = format!(
        "{} inlined subroutines; locations for {} of the variables, in {} of the bytes of their scopes",
        actual.inlined_count,
        format_coverage(|build| build.variable_coverage),
        format_coverage(|build| build.scope_coverage)
    );
    ensure!(actual.inlined_count > 0.0, "expected an inlined subroutine, found {summary}");
    ensure!(
        actual.variable_coverage >= MIN_RELATIVE_COVERAGE * expected.variable_coverage
            && actual.scope_coverage >= MIN_RELATIVE_COVERAGE * expected.scope_coverage,
        "expected at least {:.0}% of LLVM's coverage, found {summary}",
        MIN_RELATIVE_COVERAGE * 100.0
    );
    Ok(summary)
}

/// The output and the DWARF statistics of a compiled module.
struct DebugBuild {
    output: Vec<u8>,
    inlined_count: f64,
    /// The fraction of the variables that have a location.
    variable_coverage: f64,
    /// The fraction of the bytes of the variables' scopes in which they have a location.
    scope_coverage: f64,
}

impl DebugBuild {
    /// Compiles and runs `module`, and verifies its DWARF.
    fn create(sh: &Shell, module: &Path) -> Result<DebugBuild> {
        let (object, executable) = (module.with_extension("o"), module.with_extension(""));
        run_without_warnings(cmd!(sh, "llc-{DEBIAN} -O2 -filetype=obj {module} -o {object}"))?;
        X86_64.link(sh, [&object], &executable)?;
        capture_stdout(cmd!(sh, "llvm-dwarfdump-{DEBIAN} --verify {object}"))?;
        let statistics = capture_stdout(cmd!(sh, "llvm-dwarfdump-{DEBIAN} --statistics {object}"))?;
        let statistics: Value = serde_json::from_slice(&statistics)?;
        let get_statistic = |key: &str| statistics[key].as_f64().with_context(|| format!("no statistic `{key}`"));
        Ok(DebugBuild {
            output: capture_stdout(X86_64.create_run_command(sh, &executable, 5))?,
            inlined_count: get_statistic("#inlined functions")?,
            variable_coverage: get_statistic("#source variables with location")? / get_statistic("#source variables")?,
            scope_coverage: get_statistic("sum_all_variables(#bytes in parent scope covered by DW_AT_location)")?
                / get_statistic("sum_all_variables(#bytes in parent scope)")?,
        })
    }
}
