//! Checks that SQLite and Lua produce the same output on a workload with and without `-passes=default`.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::CheckContext;
use crate::corpus::{self, Set};
use crate::process::{capture_stdout, ensure_same, map_parallel};
use crate::target::X86_64;

const WORKLOADS: [(&str, &str); 2] = [("sqlite", "workload.sql"), ("lua", "workload.lua")];

pub fn check(_: &Shell, context: &CheckContext) -> Result<String> {
    let is_program = |name| WORKLOADS.iter().any(|workload| workload.0 == name);
    let modules = corpus::build_modules(|module| module.set == Set::Sroa && is_program(module.name))?;
    let lines = map_parallel(modules.iter().zip(WORKLOADS), |sh, (module, (name, workload))| {
        let (preisel, release, before) = (&context.preisel, context.release, module.get_text_path());
        let after = context.scratch.join(name).with_extension("ll");
        capture_stdout(cmd!(
            sh,
            "{preisel} -S -llvm-version={release} -passes=default -codegen-opt-level=2 {before} -o {after}"
        ))?;
        let count_loads = |file| Ok::<_, xshell::Error>(sh.read_file(file)?.matches(" = load ").count());
        ensure!(count_loads(&after)? < count_loads(&before)?, "the passes removed no load from {name}");

        let run = |module, level: &str, suffix| {
            let program = context.scratch.join(name).with_extension(suffix);
            let object = program.with_added_extension("o");
            capture_stdout(cmd!(sh, "llc-{release} {level} -filetype=obj {module} -o {object}"))?;
            X86_64.link(sh, [object], &program)?;
            capture_stdout(
                X86_64.create_run_command(sh, &program, 120).arg(corpus::get_source_directory().join(workload)),
            )
        };
        let expected = run(&before, "-O0", "before")?;
        ensure_same(&expected, &run(&after, if context.full { "-O2" } else { "-O0" }, "after")?).context(name)?;
        Ok(expected.iter().filter(|&&byte| byte == b'\n').count())
    })?;
    Ok(format!("SQLite prints the same {} lines, and Lua the same {}", lines[0], lines[1]))
}
