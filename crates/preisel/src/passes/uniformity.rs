//! `print<uniformity>`, in the output format of `opt`.

use std::sync::Arc;

use ir_analysis::{Cycle, CycleInfo, Query, Sources, TargetUniformity, Uniformity};
use ir_core::{Function, Module, ModulePass, Pass, PassError, Report, Subtarget, Threads};
use ir_text::{FunctionPrinter, Printer};

use super::Context;
use crate::{Error, escape_control_characters};

pub(super) const NAME: &str = "print<uniformity>";

const DIVERGENT: &[u8] = b"  DIVERGENT: ";
const UNIFORM: &[u8] = b"             ";
const INSTS_PER_THREAD: usize = 4096;

pub(super) fn create(cx: &Context<'_>) -> Result<Pass, Error> {
    let (target, triple) = (cx.backend.and_then(|backend| backend.uniformity.clone()), &cx.subtarget.triple);
    // Without the sources of divergence, every value on a GPU would wrongly be reported as uniform.
    if target.is_none() && triple.arch.is_amdgpu() {
        cx.target(NAME)?;
    } else if target.is_none() && triple.arch.is_nvptx() {
        return Err(Error::new(format!("{NAME} has no sources of divergence for '{}'", triple.as_str())));
    }
    Ok(Pass::Module(Box::new(PrintUniformity { target, subtarget: cx.subtarget.clone(), threads: cx.threads })))
}

struct PrintUniformity {
    target: Option<Arc<dyn TargetUniformity>>,
    subtarget: Subtarget,
    threads: Threads,
}

impl ModulePass for PrintUniformity {
    fn name(&self) -> &str {
        NAME
    }

    fn run(&self, module: &mut Module, report: &mut Report) -> Result<bool, PassError> {
        let (module, bodies): (&Module, Vec<&Function>) = (module, module.bodies().collect());
        let threads = self.threads.for_work(bodies.iter().map(|body| body.inst_id_bound()).sum(), INSTS_PER_THREAD);
        let printer = Printer::new(module);
        let describe = |(): &mut (), index: usize, text: &mut Vec<u8>| {
            let (function, mut sources) = (bodies[index], Sources::default());
            if let Some(target) = &self.target {
                target.find_sources(Query::new(module, function), &self.subtarget, &mut sources);
            }
            let uniformity = Uniformity::new(module, function, &sources);
            let name = escape_control_characters(module.global(function.id()).name());
            text.extend(format!("UniformityInfo for function '{name}':\n").bytes());
            if uniformity.has_divergence() {
                let printer = &mut printer.for_function(function.id());
                print_summary(&uniformity, printer, text);
                print_blocks(function, &uniformity, printer, text);
            } else {
                text.extend(b"ALL VALUES UNIFORM\n");
            }
        };
        threads.stream(
            bodies.len(),
            || (),
            describe,
            |text| {
                report.text.extend_from_slice(text);
                Ok(())
            },
        )?;
        Ok(false)
    }
}

fn print_summary(uniformity: &Uniformity, printer: &mut FunctionPrinter<'_>, text: &mut Vec<u8>) {
    if uniformity.divergent_args().next().is_some() {
        text.extend(b"DIVERGENT ARGUMENTS:\n");
    }
    for arg in uniformity.divergent_args() {
        text.extend(DIVERGENT);
        printer.print_typed_operand(arg, text);
        text.push(b'\n');
    }
    let sections = [
        ("CYCLES ASSUMED DIVERGENT:\n", uniformity.cycles_assumed_divergent()),
        ("CYCLES WITH DIVERGENT EXIT:\n", uniformity.cycles_with_divergent_exit()),
    ];
    for (heading, listed) in sections.into_iter().filter(|(_, listed)| !listed.is_empty()) {
        text.extend(heading.as_bytes());
        for &listed in listed {
            text.extend(b"  ");
            print_cycle(uniformity.cycles(), listed, printer, text);
        }
    }
    if !uniformity.temporal_uses().is_empty() {
        text.extend(b"\nTEMPORAL DIVERGENCE LIST:\n");
    }
    for used in uniformity.temporal_uses() {
        text.extend(b"Value         :");
        printer.print_instruction(used.value, text);
        text.extend(b"\nUsed by       :");
        printer.print_instruction(used.user, text);
        text.extend(b"\nOutside cycle :");
        print_cycle(uniformity.cycles(), used.cycle, printer, text);
        text.push(b'\n');
    }
}

fn print_cycle(cycles: &CycleInfo, cycle: Cycle, printer: &mut FunctionPrinter<'_>, text: &mut Vec<u8>) {
    text.extend(format!("depth={}: entries(", cycles.depth(cycle)).as_bytes());
    for &entry in cycles.entries(cycle) {
        printer.print_label(entry, text);
        text.push(b' ');
    }
    text.pop();
    text.push(b')');
    let entries: std::collections::HashSet<_> = cycles.entries(cycle).iter().collect();
    for &block in cycles.blocks(cycle).iter().filter(|block| !entries.contains(block)) {
        text.push(b' ');
        printer.print_label(block, text);
    }
    text.push(b'\n');
}

fn print_blocks(function: &Function, uniformity: &Uniformity, printer: &mut FunctionPrinter<'_>, text: &mut Vec<u8>) {
    for block in function.blocks() {
        text.extend(b"\nBLOCK ");
        printer.print_label(block, text);
        text.extend(b"\nDEFINITIONS\n");
        for inst in function.insts(block) {
            if function.op(inst).is_terminator() {
                text.extend(b"TERMINATORS\n");
            }
            text.extend(if uniformity.is_divergent(inst) { DIVERGENT } else { UNIFORM });
            printer.print_instruction(inst, text);
            text.push(b'\n');
        }
        text.extend(b"END BLOCK\n");
    }
}
