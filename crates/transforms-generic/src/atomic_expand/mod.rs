//! `atomic-expand`: rewrites atomic accesses into what a target can select.
//!
//! Each block is visited from its last instruction to its first. A split then moves only the instructions between two
//! atomics, so the time is linear. New blocks are next in the layout and are visited too, so the `cmpxchg` of a loop is
//! itself expanded.

mod casts;
mod exclusive;
mod folder;
mod library;
mod loops;
mod part_word;
mod remarks;
mod steps;

use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;
use ir_core::{
    AttrKind, CAbi, Editor, FunctionPass, Inst, PassError, Place, Report, Scheduling, Subtarget, Target, TargetLowering,
};

/// The pass `atomic-expand`.
pub struct AtomicExpand {
    target: Arc<dyn Target>,
    subtarget: Subtarget,
    /// Keyed by the address of [`Lowering::_subtarget`].
    lowerings: Mutex<HashMap<usize, Arc<Lowering>>>,
}

struct Lowering {
    hooks: Box<dyn TargetLowering>,
    /// The error message if the triple excludes the CPU.
    cpu_error: Option<String>,
    /// Keeps the allocation alive, so that no other subtarget reuses its address.
    _subtarget: Arc<Subtarget>,
}

impl AtomicExpand {
    /// Creates the pass for `subtarget`, whose triple `target` must accept. The attributes of each function refine
    /// `subtarget`.
    pub fn new(target: Arc<dyn Target>, subtarget: Subtarget) -> AtomicExpand {
        AtomicExpand { target, subtarget, lowerings: Mutex::default() }
    }

    /// Returns the lowering of `function`. Its first use warns in `report` of unknown CPUs and features.
    fn lowering(&self, function: &Editor<'_>, report: &mut Report) -> Arc<Lowering> {
        let subtarget = self.subtarget.derive_cached(function.module, function.id(), |found| Arc::new(found.clone()));
        let make = || {
            let table = self.target.processors(&subtarget.triple).into_iter();
            let checks = table.flat_map(|table| {
                let features = subtarget.features.split(',').map(|feature| table.check_features(feature));
                features.chain([table.check_cpu(&subtarget.cpu)])
            });
            let warnings = checks.filter_map(Result::err).map(|cause| format!("atomic-expand ignores the {cause}"));
            report.warnings.extend(warnings);
            let cpu_error = self.target.check_triple_cpu(&subtarget.triple, &subtarget.cpu).err();
            Arc::new(Lowering { hooks: self.target.lowering(&subtarget), cpu_error, _subtarget: subtarget.clone() })
        };
        let mut lowerings = self.lowerings.lock().unwrap_or_else(PoisonError::into_inner);
        lowerings.entry(Arc::as_ptr(&subtarget).addr()).or_insert_with(make).clone()
    }
}

fn is_atomic(function: &Editor<'_>, inst: Inst) -> bool {
    function.op(inst).access().is_some_and(|access| access.is_atomic())
}

impl FunctionPass for AtomicExpand {
    fn name(&self) -> &str {
        "atomic-expand"
    }

    fn scheduling(&self) -> Scheduling {
        Scheduling::Sequence
    }

    fn run(&self, editor: &mut Editor<'_>, report: &mut Report) -> Result<bool, PassError> {
        if !editor.may_have_atomics() {
            return Ok(false);
        }
        let lowering = self.lowering(editor, report);
        if let Some(message) = &lowering.cpu_error {
            return Err(PassError::new(Place::Global(editor.id()), message.clone()));
        }
        let mut expander = Expander {
            target: &*lowering.hooks,
            abi: CAbi::new(&self.subtarget.triple),
            strict: editor.function_attributes().has(AttrKind::StrictFp),
            changed: false,
            is_silent: false,
            is_reported_as_kept: Vec::new(),
            editor: editor.reborrow(),
            report,
        };
        let (mut next, mut atomics) = (expander.editor.entry(), Vec::new());
        while let Some(block) = next {
            atomics.extend(expander.editor.insts(block).filter(|&inst| is_atomic(&expander.editor, inst)));
            while let Some(inst) = atomics.pop() {
                expander.visit(inst)?;
            }
            next = expander.editor.next_block(block);
        }
        Ok(expander.changed)
    }
}

/// The state of the pass in one function.
struct Expander<'a> {
    editor: Editor<'a>,
    target: &'a dyn TargetLowering,
    abi: CAbi,
    report: &'a mut Report,
    /// Whether the function is `strictfp`.
    strict: bool,
    changed: bool,
    /// Whether remarks and statistics are suppressed.
    is_silent: bool,
    /// By instruction: whether it was reported as kept. One that moves to a new block is visited again.
    is_reported_as_kept: Vec<bool>,
}
