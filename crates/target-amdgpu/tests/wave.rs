//! Simulates a wave of threads on random functions, and checks that they agree on every value that the analysis reports
//! as uniform.
//!
//! In a reducible graph, threads compute a value together if they are in the same iteration of every loop around it.

use std::collections::HashMap;

use ir_analysis::{CycleInfo, Query, Sources, Uniformity};
use ir_core::{BinaryOp, EntityRef, Function, Inst, Module, Op, ReadOptions, Subtarget, Triple, Value};
use ir_generators::gpu::{FlowOptions, generate_control_flow};

const THREADS: u32 = 8;
const MAX_BLOCKS_RUN: usize = 60;

fn read(text: &str) -> Module {
    ir_text::read(text.as_bytes(), &ReadOptions::default()).unwrap().module
}

fn analyse(module: &Module, function: &Function) -> Uniformity {
    let mut sources = Sources::default();
    let hooks = preisel_target_amdgpu::backend().uniformity.unwrap();
    hooks.find_sources(Query::new(module, function), &Subtarget::new(Triple::new(&module.triple)), &mut sources);
    Uniformity::new(module, function, &sources)
}

/// Runs one thread with `args`, and passes each result to `observe`, with the iteration number of each enclosing loop.
fn run_thread(module: &Module, function: &Function, args: [u32; 2], mut observe: impl FnMut(Inst, &[u32], u32)) {
    let (cycles, mut values, mut iterations) =
        (CycleInfo::new(function), vec![0; function.inst_id_bound()], Vec::new());
    let (mut previous, mut block) = (function.entry().unwrap(), function.entry().unwrap());
    let get = |values: &[u32], value: Value| match (value.as_inst(), value.as_arg()) {
        (Some(inst), _) => values[inst.index()],
        (_, Some(arg)) => args[arg.index()],
        _ => module.as_u64(value).unwrap() as u32,
    };
    for _ in 0..MAX_BLOCKS_RUN {
        iterations.truncate(cycles.iter_enclosing(block).filter(|&cycle| cycles.contains(cycle, previous)).count());
        iterations.resize(cycles.iter_enclosing(block).count(), 0);
        if cycles.innermost(block).is_some_and(|cycle| cycles.header(cycle) == block) {
            *iterations.last_mut().unwrap() += 1;
        }
        let (on_entry, mut next) = (values.clone(), None);
        for inst in function.insts(block) {
            values[inst.index()] = match (function.op(inst), function.operands(inst)) {
                (Op::Phi, _) => get(&on_entry, function.incoming_from(inst, previous).unwrap()),
                (Op::Binary(BinaryOp::Add), &[a, b]) => get(&values, a).wrapping_add(get(&values, b)),
                (Op::Binary(BinaryOp::Xor), &[a, b]) => get(&values, a) ^ get(&values, b),
                (Op::Binary(BinaryOp::URem), &[a, b]) => get(&values, a) % get(&values, b),
                (op, operands) => {
                    let edge = if op == Op::Switch { get(&values, operands[0]) } else { 0 };
                    next = function.successors(block).nth(edge as usize);
                    edge
                }
            };
            observe(inst, &iterations, values[inst.index()]);
        }
        let Some(next) = next else { return };
        (previous, block) = (block, next);
    }
}

#[test]
fn threads_agree_on_uniform_values() {
    let module = read(&generate_control_flow(22, 700, FlowOptions { is_irreducible: false, has_split_edges: false }));
    let (mut compared, mut disagreements) = (0, 0);
    for function in module.bodies() {
        let uniformity = analyse(&module, function);
        for uniform in 0..3 {
            let mut observed = HashMap::new();
            for lane in 0..THREADS {
                run_thread(&module, function, [uniform, lane], |inst, iterations, value| {
                    let first = *observed.entry((inst, iterations.to_vec())).or_insert(value);
                    let (name, global) = (function.name(inst), module.global(function.id()).name());
                    let is_sound = first == value || uniformity.is_divergent(inst);
                    assert!(is_sound, "threads disagree on %{} in @{}", name.escape_ascii(), global.escape_ascii());
                    compared += usize::from(!uniformity.is_divergent(inst));
                    disagreements += usize::from(first != value);
                });
            }
        }
    }
    assert!(compared > 100_000 && disagreements > 100_000, "{compared} uniform values, {disagreements} disagreements");
}

#[test]
fn a_function_too_large_to_search_stays_sound() {
    let len = 6000;
    let step = |index: usize| {
        format!("b{index}:\n  br i1 %d, label %b{}, label %side{index}\nside{index}:\n  br label %end\n", index + 1)
    };
    let entries: String = (0..len).map(|index| format!("[ {index}, %side{index} ], ")).collect();
    let module = read(&format!(
        "target triple = \"amdgcn\"
         define void @f(i1 %d, i32 inreg %u) {{\n{}
         b{len}:\n  br label %end
         end:\n  %way = phi i32 {entries}[ 0, %b{len} ]\n  %same = add i32 %u, 1\n  ret void\n}}",
        (0..len).map(step).collect::<String>()
    ));
    let function = module.bodies().next().unwrap();
    let uniformity = analyse(&module, function);
    let verdicts = function.insts(function.last_block().unwrap()).map(|inst| uniformity.is_divergent(inst));
    assert_eq!(verdicts.collect::<Vec<_>>(), [true, false, false]);
}
