//! The order in which passes run, guards, errors and verification.

use std::sync::{Arc, Mutex};

use ir_core::{
    Editor, FunctionPass, InsertPoint, InstFlags, Op, Pass, PassContext, PassError, Place, Report, Scheduling, Threads,
    Type,
};
use preisel_ir_transform_utils::{Observer, PassManager, ScheduledPass, Verify};

use crate::support::{ClosurePass, create_pass, parse_valid};

const FUNCTIONS: &str = "
    define void @a() {
      call void @b()
      ret void
    }
    define void @b() {
      ret void
    }
    define void @c() noinline optnone {
      ret void
    }";

/// Requires single steps.
struct StepObserver;

impl Observer for StepObserver {}

/// The runs of passes, each as `pass:function`.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    /// A pass that reports a change of the functions whose names are in `changed`.
    fn create_pass(
        &self,
        name: &'static str,
        scheduling: Scheduling,
        is_required: bool,
        changed: &'static str,
    ) -> Pass {
        let log = self.clone();
        let run = move |editor: &mut Editor<'_>, _: &mut Report, _: PassContext<'_>| {
            let function = editor.global().display_name();
            log.0.lock().unwrap().push(format!("{name}:{function}"));
            Ok(changed.contains(&*function))
        };
        Pass::Function(Box::new(ClosurePass { name, scheduling, is_required, run }))
    }

    fn run_passes(
        &self,
        passes: Vec<ScheduledPass<'_>>,
        guard_passes: Vec<&dyn FunctionPass>,
        observer: &mut dyn Observer,
    ) -> String {
        let manager = PassManager {
            passes,
            guard_passes,
            threads: Threads::ONE,
            verify: Verify::AtEnd,
            ..PassManager::default()
        };
        manager.run(&mut parse_valid(FUNCTIONS), observer).unwrap();
        std::mem::take(&mut *self.0.lock().unwrap()).join(" ")
    }
}

fn schedule<'a>(passes: &[&'a Pass]) -> Vec<ScheduledPass<'a>> {
    passes.iter().map(|&pass| pass.into()).collect()
}

#[test]
fn consecutive_passes_finish_one_function_before_the_next() {
    let log = Log::default();
    let [x, y] = ["x", "y"].map(|name| log.create_pass(name, Scheduling::Sequence, false, ""));
    let [isolated, up] = [("i", Scheduling::Isolated), ("u", Scheduling::BottomUp)]
        .map(|(name, order)| log.create_pass(name, order, false, ""));
    assert_eq!(log.run_passes(schedule(&[&x, &y]), vec![], &mut ()), "x:a y:a x:b y:b");
    assert_eq!(log.run_passes(schedule(&[&x, &y]), vec![], &mut StepObserver), "x:a x:b y:a y:b");
    assert_eq!(log.run_passes(schedule(&[&x, &isolated, &y]), vec![], &mut ()), "x:a x:b i:a i:b y:a y:b");
    assert_eq!(log.run_passes(schedule(&[&x, &up, &y]), vec![], &mut ()), "x:a x:b u:b u:a y:a y:b");
    let group = |pass, index| ScheduledPass { call_graph_group: Some(index), ..ScheduledPass::from(pass) };
    assert_eq!(
        log.run_passes(vec![group(&x, 0), group(&up, 0), group(&y, 1)], vec![], &mut ()),
        "x:b u:b x:a u:a y:b y:a"
    );
}

#[test]
fn only_a_required_pass_runs_on_an_optnone_function() {
    let log = Log::default();
    let [optional, required] = [("o", false), ("r", true)]
        .map(|(name, is_required)| log.create_pass(name, Scheduling::Sequence, is_required, ""));
    assert_eq!(log.run_passes(schedule(&[&optional, &required]), vec![], &mut ()), "o:a r:a o:b r:b r:c");
}

#[test]
fn a_guard_runs_on_the_functions_that_changed_since_it_last_ran() {
    let log = Log::default();
    let [x, y, guard] = [("x", "a"), ("y", "bc"), ("g", "")]
        .map(|(name, changed)| log.create_pass(name, Scheduling::Sequence, true, changed));
    let Pass::Function(guard_pass) = &guard else { unreachable!() };
    for observer in [&mut () as &mut dyn Observer, &mut StepObserver] {
        // The number of runs of the listed passes, and the runs of the guard after them.
        for (passes, run_count, expected) in
            [(&[&x][..], 3, "g:a"), (&[&x, &guard], 6, ""), (&[&x, &guard, &y], 9, "g:b g:c")]
        {
            let runs = log.run_passes(schedule(passes), vec![&**guard_pass], observer);
            assert_eq!(Vec::from_iter(runs.split(' ').skip(run_count)).join(" "), expected);
        }
    }
}

#[test]
fn the_error_is_that_of_the_first_pass_and_its_first_function() {
    let create_failing_pass = |name: &'static str, functions: &'static str| {
        create_pass(name, Scheduling::Sequence, move |editor, _, _| match editor.global().display_name() {
            function if functions.contains(&*function) => {
                Err(PassError::new(Place::Module, format!("{name}:{function}")))
            }
            _ => Ok(false),
        })
    };
    let (x, y) = (create_failing_pass("x", "b"), create_failing_pass("y", "ab"));
    for verify in [Verify::AtEnd, Verify::AfterEachPass] {
        for (passes, expected) in [([&x, &y], "x:b"), ([&y, &x], "y:a")] {
            let manager = PassManager { passes: schedule(&passes), verify, ..PassManager::default() };
            assert_eq!(manager.run(&mut parse_valid(FUNCTIONS), &mut ()).unwrap_err().message, expected);
        }
    }
}

#[test]
fn invalid_output_is_reported_with_the_passes_that_changed_it() {
    let harmless = create_pass("harmless", Scheduling::Sequence, |_, _, _| Ok(true));
    let broken = create_pass("broken", Scheduling::Sequence, |editor, _, _| {
        let end = InsertPoint::End(editor.entry().unwrap());
        editor.insert(end, Op::Unreachable, InstFlags::empty(), Type::VOID, &[]);
        Ok(true)
    });
    let run = |verify| {
        let manager = PassManager { passes: schedule(&[&harmless, &broken]), verify, ..PassManager::default() };
        manager
            .run(&mut parse_valid(FUNCTIONS), &mut ())
            .map_err(|error| error.message.split(':').next().unwrap().to_owned())
    };
    assert_eq!(run(Verify::Never), Ok(true));
    assert_eq!(run(Verify::AtEnd).unwrap_err(), "the IR is invalid after harmless, broken");
    assert_eq!(run(Verify::AfterEachPass).unwrap_err(), "the IR is invalid after broken");
}
