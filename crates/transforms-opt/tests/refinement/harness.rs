//! Runs passes, and checks their output.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ir_core::{Module, OptLevel, Pass, PassOptions, Subtarget, Threads, Triple};
use ir_transform_utils::{PassManager, Verify};
use preisel_transforms_opt::{OptSettings, iter_passes};
use refinement::{Specification, Verdict, enumerate_inputs, print_module};
use transforms_generic::{CallCombine, LoadPre, Simplify};

/// Enough for all values of two `i4` parameters, poison included.
const MAX_INPUTS: usize = 17 * 17;

pub fn get_seeds(default_count: u64) -> Range<u64> {
    let read = |name: &str, default: u64| {
        std::env::var(name)
            .map_or(default, |text| text.parse().unwrap_or_else(|error| panic!("{name}={text}: {error}")))
    };
    let first = read("REFINEMENT_SEED", 0);
    first..first + read("REFINEMENT_CASES", default_count)
}

/// All passes of the optimiser, and the generic ones that it builds on.
pub fn create_passes() -> Vec<Pass> {
    let subtarget = Subtarget::new(Triple::new(""));
    let settings = OptSettings {
        level: OptLevel::O2,
        backend: None,
        subtarget,
        options: PassOptions::default(),
        threads: Threads::ONE,
    };
    let generic = [
        Pass::Function(Box::new(CallCombine::default())),
        Pass::Function(Box::new(Simplify)),
        Pass::Function(Box::new(LoadPre::default())),
    ];
    iter_passes().map(|info| (info.create)(&settings)).chain(generic).collect()
}

pub fn get_pass_name(pass: &Pass) -> &str {
    match pass {
        Pass::Function(pass) => pass.name(),
        Pass::Module(pass) => pass.name(),
    }
}

/// A module, with the behaviours of some of its functions.
pub struct Source {
    pub module: Module,
    text: String,
    /// The generator and the passes that produced the module.
    origin: String,
    function_names: Vec<String>,
    pub specifications: Vec<Specification>,
}

/// How many inputs of changed modules were checked, and how many of them were undecided.
#[derive(Debug, Default)]
pub struct Statistics {
    pub input_count: usize,
    pub undecided_count: usize,
}

impl Statistics {
    pub fn assert_mostly_decided(&self) {
        assert!(self.input_count > 0 && self.undecided_count * 4 < self.input_count, "{self:?}");
    }
}

impl Source {
    pub fn new(module: Module, origin: String, function_names: Vec<String>) -> Source {
        let text = print_module(&module);
        ir_analysis::verify(&module, Threads::ONE).unwrap_or_else(|error| panic!("{origin}: {error}\n{text}"));
        let specify = |name: &String| Specification::new(&module, name, enumerate_inputs(&module, name, MAX_INPUTS));
        let specifications = function_names.iter().map(specify).collect();
        Source { module, text, origin, function_names, specifications }
    }

    /// Runs `pass` on a copy of the module, and returns the copy if it changed and is a refinement.
    pub fn check_pass(&self, pass: &Pass, statistics: &mut Statistics) -> Result<Option<Module>, String> {
        let mut target = self.module.clone();
        let manager = PassManager {
            passes: vec![pass.into()],
            threads: Threads::ONE,
            verify: Verify::AtEnd,
            ..PassManager::default()
        };
        let heading = format!("{}, pass {}", self.origin, get_pass_name(pass));
        let result = catch_unwind(AssertUnwindSafe(|| manager.run(&mut target, &mut ())))
            .map_err(|_| format!("{heading}: the pass panicked\n{}", self.text))?;
        let target_text = print_module(&target);
        let describe =
            |cause: &str| format!("{heading}: {cause}\n--- source\n{}\n--- target\n{target_text}", self.text);
        let is_changed = result.map_err(|error| describe(&error.message))?;
        if target_text == self.text {
            return Ok(None);
        } else if !is_changed {
            return Err(describe("the pass changed the module and returned false"));
        }
        for (name, specification) in self.function_names.iter().zip(&self.specifications) {
            statistics.input_count += specification.count_inputs();
            match specification.check(&target) {
                Verdict::Refines => {}
                Verdict::Undecided { input_count, .. } => statistics.undecided_count += input_count,
                Verdict::TargetTimeout(input) => {
                    return Err(describe(&format!("@{name} does not terminate on {input}")));
                }
                Verdict::Refuted(cause) => return Err(describe(&format!("@{name} is not refined on {cause}"))),
            }
        }
        Ok(Some(target))
    }

    /// Checks each of `passes` on this module, and panics at the first failure.
    pub fn check_each_pass(&self, passes: &[Pass], statistics: &mut Statistics) {
        for pass in passes {
            self.check_pass(pass, statistics).unwrap_or_else(|message| panic!("{message}"));
        }
    }

    /// Checks `pass`, and makes its output the source. Returns whether that differs.
    pub fn apply_pass(&mut self, pass: &Pass, statistics: &mut Statistics) -> bool {
        let target = self.check_pass(pass, statistics).unwrap_or_else(|message| panic!("{message}"));
        let Some(target) = target else { return false };
        *self = Source::new(
            target,
            format!("{}, {}", self.origin, get_pass_name(pass)),
            std::mem::take(&mut self.function_names),
        );
        true
    }
}
