//! `amdgpu-late-codegenprepare`: the last changes before instruction selection.
//!
//! Both transformations are planned on the unmodified function. They are then applied together, from the last
//! instruction to the first.

mod bounds;
mod pack;
mod profitability;
mod widen;

use ir_analysis::Query;
use ir_core::{Arch, Editor, Inst, OptionKind, Pass, PassInfo, PassOption, PassOptions, Subtarget};
use ir_transform_utils::{Optimization, OptimizationContext, erase_dead_recursively, impl_function_pass};

use crate::features::Features;

pub(crate) const NAME: &str = "amdgpu-late-codegenprepare";

const WIDEN_LOADS: PassOption = PassOption {
    name: "amdgpu-late-codegenprepare-widen-constant-loads",
    summary: "widen small uniform loads from constant memory to 32 bits",
    kind: OptionKind::Switch { default: true },
};

const PACK_ALL: PassOption = PassOption {
    name: "amdgpu-pack-all-live-vectors",
    summary: "pack every small vector that lives across blocks",
    kind: OptionKind::Switch { default: false },
};

pub(crate) const INFO: PassInfo = PassInfo {
    name: NAME,
    summary: "widen small uniform loads, and pack small vectors that live across blocks",
    needs_target: false,
    options: &[WIDEN_LOADS, PACK_ALL],
    create: |subtarget, options| Pass::Function(Box::new(LatePrepare::new(subtarget, options))),
};

struct LatePrepare {
    subtarget: Subtarget,
    widens_loads: bool,
    packs_all: bool,
}

impl LatePrepare {
    fn new(subtarget: &Subtarget, options: &PassOptions) -> LatePrepare {
        let (widens_loads, packs_all) = (options.switch(&WIDEN_LOADS), options.switch(&PACK_ALL));
        LatePrepare { subtarget: subtarget.clone(), widens_loads, packs_all }
    }
}

impl_function_pass!(LatePrepare);

impl Optimization for LatePrepare {
    const NAME: &'static str = NAME;
    type Scratch = ();

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, ()>) -> bool {
        if self.subtarget.triple.arch != Arch::AmdGcn {
            return false;
        }
        let OptimizationContext { report, analyses, .. } = context;
        let features = Features::new(editor.module, editor.id(), &self.subtarget);
        let widenings = if self.widens_loads {
            widen::plan(Query::of(editor), analyses, &features, report)
        } else {
            Default::default()
        };
        let profitability = profitability::PackingProfitability::new(Query::of(editor), &features, self.packs_all);
        if widenings.is_empty() && profitability.is_empty() {
            return false;
        }
        let (mut optimizer, mut unused) = (pack::LiveRegOptimizer::new(&profitability), Vec::new());
        let order: Vec<Inst> = editor
            .all_insts()
            .filter(|inst| widenings.contains_key(inst) || profitability.is_profitable(*inst))
            .collect();
        let first_new = editor.inst_id_bound();
        for inst in order.into_iter().rev() {
            if widenings.get(&inst).is_some_and(|widening| widening.apply(editor, inst, report)) {
                unused.push(inst);
            } else if profitability.is_profitable(inst) {
                optimizer.visit(editor, inst, &mut unused, report);
            }
        }
        erase_dead_recursively(editor, &mut unused);
        !widenings.is_empty() || editor.inst_id_bound() > first_new
    }
}
