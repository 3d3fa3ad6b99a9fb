//! On random call graphs, a sequence sees the documented callees, and its result is independent of how it is run.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use fastrand::Rng;
use ir_analysis::ReferenceGraph;
use ir_core::{
    Align, AttrKind, AttrList, AttrSlot, CallSite, Editor, Function, Global, GlobalId, GlobalKind, InstFlags, Module,
    Op, Pass, Report, ReportOptions, Scheduling, Threads, Type, Value, Variable,
};
use preisel_ir_transform_utils::{Observer, PassManager, ScheduledPass, Verify};
use refinement::print_module;

use crate::support::{create_pass, parse_valid};

/// Returns functions that call and reference each other. Each counts as large, so that several threads run.
fn generate_call_graph(seed: u64) -> Module {
    let (mut rng, mut text) = (Rng::with_seed(seed), "@variable = global ptr null\n".to_owned());
    let count = rng.usize(6..14);
    for index in 0..count {
        writeln!(text, "define void @f{index}(i8 %x) {{").unwrap();
        for _ in 0..rng.u8(..4) {
            match rng.usize(..count) {
                target if rng.u8(..4) == 0 => writeln!(text, "  store ptr @f{target}, ptr @variable").unwrap(),
                target => writeln!(text, "  call void @f{target}(i8 %x)").unwrap(),
            }
        }
        text += "  ret void\n}\n";
    }
    parse_valid(&text)
}

/// Raises the bound on instruction indices, from which the pass manager derives the number of threads.
fn enable_threads(module: &mut Module) {
    module.edit(module.find_global("f0").unwrap(), |editor| {
        let start = editor.start_of(editor.entry().unwrap());
        for _ in 0..4 * 8192 {
            let inst = editor.insert(start, Op::Unreachable, InstFlags::empty(), Type::VOID, &[]);
            editor.erase_unused(inst);
        }
    });
}

fn insert_call(editor: &mut Editor<'_>, callee: GlobalId, ty: Type, args: &[Value]) {
    let (start, operands) = (editor.start_of(editor.entry().unwrap()), [&[callee.into()], args].concat());
    editor.insert(start, Op::Call(CallSite::new(ty)), InstFlags::empty(), Type::VOID, &operands);
}

fn list_functions(module: &Module) -> impl Iterator<Item = GlobalId> {
    module.globals().filter(|(_, global)| global.name().starts_with(b"f")).map(|(id, _)| id)
}

/// Passes that request every kind of deferred edit, and report what they see of use lists and callees.
fn create_passes(scheduling: Scheduling) -> [Pass; 3] {
    let declare = create_pass("declare", Scheduling::Sequence, |editor, report, _| {
        // Functions request the same name with different types.
        let args = vec![editor.arg(0); editor.all_insts().count() % 3];
        let ty = editor.module.function_type(Type::VOID, &vec![Type::I8; args.len()]);
        let callee =
            editor.declare_function(format!("declared{}", editor.all_insts().count() % 2), ty, AttrList::EMPTY);
        insert_call(editor, callee, ty, &args);
        report.count("calls inserted");
        Ok(true)
    });
    let add = create_pass("add", Scheduling::Sequence, |editor, report, _| {
        let initializer = Some(editor.module.const_int(Type::I8, editor.all_insts().count() as i64));
        editor.add_global(Global::new(
            "added",
            Type::I8,
            GlobalKind::Variable(Variable { initializer, ..Variable::default() }),
        ));
        let align = Align::from_log2(editor.all_insts().count() as u32).unwrap();
        editor.raise_alignment(editor.module.find_global("variable").unwrap(), align);
        report.text.extend(format!("{:?}\n", Vec::from_iter(editor.users(editor.arg(0)))).bytes());
        Ok(true)
    });
    let read = create_pass("read", scheduling, |editor, report, context| {
        let callees = list_functions(editor.module).filter_map(|id| context.callees.get_callee(id));
        let sizes = Vec::from_iter(
            callees.map(|callee| (callee.body.all_insts().count(), callee.attributes == AttrList::EMPTY)),
        );
        report.text.extend(format!("{sizes:?} {}\n", editor.module.globals().count()).bytes());
        if sizes.len() % 2 == 0 {
            let attributes = editor.module.with_attribute(AttrList::EMPTY, AttrSlot::Function, AttrKind::Cold);
            editor.set_function_attributes(attributes);
        }
        Ok(sizes.len() % 2 == 0)
    });
    [declare, add, read]
}

struct Recorder {
    requires_single_steps: bool,
    reports: String,
}

impl Observer for Recorder {
    fn requires_single_steps(&self) -> bool {
        self.requires_single_steps
    }

    fn before_pass(&mut self, _: &str, _: &Module) -> ReportOptions {
        ReportOptions { statistics: true, ..ReportOptions::default() }
    }

    fn after_pass(&mut self, pass: &str, module: &Module, changed: bool, report: Report) {
        let names = Vec::from_iter(report.changed.iter().map(|&id| module.global(id).display_name()));
        writeln!(self.reports, "{pass} {changed} {names:?} {:?} {}", report.statistics, report.text.escape_ascii())
            .unwrap();
    }
}

#[test]
fn threads_and_single_steps_do_not_change_the_result() {
    for seed in 0..6 {
        let (mut original, mut rng, is_bottom_up) = (generate_call_graph(seed), Rng::with_seed(seed), seed % 3 > 0);
        enable_threads(&mut original);
        let passes = create_passes(if is_bottom_up { Scheduling::BottomUp } else { Scheduling::Sequence });
        let choose_pass = |_| ScheduledPass {
            call_graph_group: is_bottom_up.then_some(0),
            ..ScheduledPass::from(&passes[rng.usize(..3)])
        };
        let passes = Vec::from_iter((0..5).map(choose_pass));
        let run = |thread_count, requires_single_steps, verify| {
            let (mut module, mut recorder) =
                (original.clone(), Recorder { requires_single_steps, reports: String::new() });
            let manager = PassManager {
                passes: passes.clone(),
                threads: Threads::new(thread_count),
                verify,
                ..PassManager::default()
            };
            manager.run(&mut module, &mut recorder).unwrap();
            print_module(&module) + &recorder.reports
        };
        let expected = run(1, false, Verify::AtEnd);
        assert_eq!(run(4, false, Verify::AtEnd), expected, "seed {seed}");
        assert_eq!(run(4, true, Verify::Never), expected, "seed {seed}");
        assert_eq!(run(1, false, Verify::AfterEachPass), expected, "seed {seed}");
    }
}

fn list_references(body: &Function) -> Vec<GlobalId> {
    body.all_insts().flat_map(|inst| body.operands(inst)).filter_map(|operand| operand.as_global()).collect()
}

#[test]
fn a_pass_reads_exactly_the_documented_callees_in_their_final_state() {
    for seed in 0..30 {
        let mut module = generate_call_graph(seed);
        if seed % 10 == 0 {
            enable_threads(&mut module);
        }
        let order = ReferenceGraph::new(&module, Threads::ONE).compute_bottom_up_components().concat();
        let mut direct_callees = HashMap::new();
        for (rank, &id) in order.iter().enumerate() {
            let references = list_references(module.body(id).unwrap());
            direct_callees
                .insert(id, Vec::from_iter(references.into_iter().filter(|target| order[..rank].contains(target))));
        }
        let read = create_pass("read", Scheduling::BottomUp, move |editor, _, context| {
            let (module, mut rng) = (editor.module, Rng::with_seed(seed));
            let get_names = |id: GlobalId| direct_callees[&id].iter().map(|&callee| module.global(callee).name());
            let mut readable = BTreeSet::from_iter(get_names(editor.id()));
            for _ in 0..40 {
                let id = *rng.choice(&order).unwrap();
                let callee = context.callees.get_callee(id);
                assert_eq!(callee.is_some(), readable.contains(module.global(id).name()), "seed {seed}");
                if let Some(callee) = callee {
                    assert_eq!((callee.body.id(), callee.body.name(callee.body.arg(0))), (id, &b"finished"[..]));
                    assert!(module.attributes_at(callee.attributes, AttrSlot::Function).has(AttrKind::Cold));
                    let references =
                        list_references(callee.body).into_iter().map(|target| module.global(target).name());
                    readable.extend(references.filter(|name| get_names(id).any(|other| other == *name)));
                }
            }
            Ok(false)
        });
        let finish = create_pass("finish", Scheduling::Sequence, |editor, _, _| {
            // The callers of this function lose access to what it no longer references.
            let (first, argument) = (editor.first_inst(editor.entry().unwrap()).unwrap(), editor.arg(0));
            if editor.op(first) != Op::Ret {
                editor.erase(first);
            }
            editor.set_name(argument, "finished");
            let attributes = editor.module.with_attribute(AttrList::EMPTY, AttrSlot::Function, AttrKind::Cold);
            editor.set_function_attributes(attributes);
            Ok(true)
        });
        let passes = [&read, &finish].map(|pass| ScheduledPass { call_graph_group: Some(0), ..pass.into() }).into();
        let verify = [Verify::AtEnd, Verify::AtEnd, Verify::AfterEachPass][seed as usize % 3];
        assert_eq!(
            PassManager { passes, threads: Threads::new(4), verify, ..PassManager::default() }
                .run(&mut module, &mut ()),
            Ok(true)
        );
    }
}
