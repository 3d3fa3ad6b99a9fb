//! Refinement: on each input, every behaviour of the target must be allowed by a behaviour of the source.

use ir_core::Module;

use crate::behavior::Behavior;
use crate::choices::Choices;
use crate::input::Input;
use crate::interpreter::run_function;
use crate::value::{Limit, Stop};

/// The most combinations of choices that are run for one input.
const MAX_RUNS: usize = 64;

const SOURCE_STEP_LIMIT: u32 = 2_000;

/// Far above the source's, so that a target which reaches it has most likely lost its termination.
const TARGET_STEP_LIMIT: u32 = 20 * SOURCE_STEP_LIMIT;

/// The result of a check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The target refines the source on all inputs.
    Refines,
    /// There is no counterexample, but some inputs are undecided.
    Undecided {
        /// The number of those inputs.
        input_count: usize,
        /// The cause for one of them.
        limit: Limit,
    },
    /// There is no counterexample, but on this input the source terminates and the target reaches its step limit.
    TargetTimeout(String),
    /// A counterexample, with its input and both behaviours.
    Refuted(String),
}

/// The behaviours of a function on one input.
struct Behaviors {
    runs: Vec<Behavior>,
    /// Why `runs` is incomplete.
    limit: Option<Limit>,
}

impl Behaviors {
    fn enumerate(module: &Module, name: &str, input: &Input, step_limit: u32) -> Behaviors {
        let (mut runs, mut choices) = (Vec::<Behavior>::new(), Choices::default());
        let limit: Option<Limit> = loop {
            let run: Behavior = run_function(module, name, input, &mut choices, step_limit);
            if let Some(Stop::Undecided(limit)) = run.stop {
                break Some(limit);
            }
            runs.push(run);
            if !choices.advance() {
                break None;
            } else if runs.len() == MAX_RUNS {
                break Some(Limit::Choices);
            }
        };
        Behaviors { runs, limit }
    }

    fn allows_everything(&self) -> bool {
        self.runs.iter().any(|run| run.is_undefined() && !run.events.iter().any(|event| event.may_exit))
    }
}

/// The behaviours of a source function on a list of inputs.
pub struct Specification {
    name: String,
    cases: Vec<(Input, Behaviors)>,
}

impl Specification {
    /// Runs the function `name` of `source` on each of `inputs`.
    pub fn new(source: &Module, name: &str, inputs: Vec<Input>) -> Specification {
        let run = |input: Input| {
            let behaviors = Behaviors::enumerate(source, name, &input, SOURCE_STEP_LIMIT);
            (input, behaviors)
        };
        Specification { name: name.to_owned(), cases: inputs.into_iter().map(run).collect() }
    }

    /// The number of inputs.
    pub fn count_inputs(&self) -> usize {
        self.cases.len()
    }

    /// The number of inputs on which all behaviours of the source are known and defined.
    pub fn count_defined_inputs(&self) -> usize {
        let is_defined = |source: &Behaviors| source.limit.is_none() && !source.runs.iter().any(Behavior::is_undefined);
        self.cases.iter().filter(|(_, source)| is_defined(source)).count()
    }

    /// Checks whether the function of the same name in `target` refines the source.
    pub fn check(&self, target: &Module) -> Verdict {
        let (mut limits, mut timeout) = (Vec::<Limit>::new(), None::<String>);
        for (input, source) in self.cases.iter().filter(|(_, source)| !source.allows_everything()) {
            if source.runs.is_empty() {
                limits.extend(source.limit);
                continue;
            }
            let target = Behaviors::enumerate(target, &self.name, input, TARGET_STEP_LIMIT);
            let is_allowed = |run: &Behavior| source.runs.iter().any(|allowed| allowed.find_difference(run).is_none());
            match (target.runs.iter().find(|run| !is_allowed(run)), source.limit, target.limit) {
                (Some(run), None, _) => return Verdict::Refuted(describe_counterexample(input, source, run)),
                (None, None, Some(Limit::Steps)) if !source.runs.iter().any(Behavior::is_undefined) => {
                    timeout = Some(format!("{input:?}"));
                }
                (Some(_), limit, _) | (None, _, limit) => limits.extend(limit),
            }
        }
        match (timeout, limits.first()) {
            (Some(input), _) => Verdict::TargetTimeout(input),
            (None, Some(&limit)) => Verdict::Undecided { input_count: limits.len(), limit },
            (None, None) => Verdict::Refines,
        }
    }
}

fn describe_counterexample(input: &Input, source: &Behaviors, target: &Behavior) -> String {
    let (first, count) = (&source.runs[0], source.runs.len());
    let (event, difference) = first.find_difference(target).expect("no run of the source allows the target");
    format!("{input:?}\nsource (1 of {count} runs): {first}\ntarget: {target}\nat event {event}, {difference}")
}
