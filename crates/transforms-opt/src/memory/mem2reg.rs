//! `mem2reg`: replaces each `alloca` that is only loaded and stored as a whole by SSA values.

use ir_analysis::{DominatorTree, FunctionAnalyses, Query};
use ir_core::{Block, Editor, EntityRef, Inst, Intrinsic, Op, RemarkKind, Type, Use, Value};
use ir_transform_utils::{
    DeclaredVariable, Optimization, OptimizationContext, SsaUpdater, find_declared_variables, impl_function_pass,
};
use smallvec::SmallVec;

use super::intrinsics::{get_intrinsic, is_lifetime_marker};

/// The pass `mem2reg`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mem2Reg;

impl_function_pass!(Mem2Reg);

impl Optimization for Mem2Reg {
    const NAME: &'static str = "mem2reg";
    type Scratch = SsaUpdater;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, SsaUpdater>) -> bool {
        let Some(entry) = editor.entry() else { return false };
        let mut worklist: Vec<Inst> =
            editor.insts(entry).filter(|&inst| matches!(editor.op(inst), Op::Alloca(_))).collect();
        let mut is_changed: bool = false;
        while let Some(alloca) = worklist.pop() {
            if !editor.is_erased(alloca) && editor.block_of(alloca) == entry && is_promotable(editor, alloca) {
                // Promoting a slot that holds the address of another may make that one promotable.
                let stores = editor.users(alloca).filter(|&user| matches!(editor.op(user), Op::Store(_)));
                worklist.extend(stores.filter_map(|store| editor.operand(store, 0).as_inst()));
                context.report.remark(RemarkKind::Passed, "Promoted", editor, alloca, || "promoted an alloca".into());
                promote_alloca(editor, context.analyses, context.scratch, alloca);
                context.report.count("allocas promoted");
                is_changed = true;
            }
        }
        is_changed
    }
}

/// Whether `inst` is an `alloca` of one element whose users are lifetime markers and non-volatile accesses of its type.
pub(crate) fn is_promotable(editor: &Editor<'_>, inst: Inst) -> bool {
    let Op::Alloca(alloca) = editor.op(inst) else { return false };
    let is_promotable_use = |Use { user, index }: Use| match editor.op(user) {
        Op::Load(access) => !access.volatile && editor.ty(user) == alloca.ty,
        Op::Store(access) => !access.volatile && index == 1 && editor.ty(editor.operand(user, 0)) == alloca.ty,
        _ => is_lifetime_marker(editor, user),
    };
    editor.module.as_u64(editor.operand(inst, 0)) == Some(1) && editor.uses(inst).all(is_promotable_use)
}

/// Replaces the loads of `alloca`, which [`is_promotable`], by the stored values, and erases it with its users.
pub(crate) fn promote_alloca(
    editor: &mut Editor<'_>,
    analyses: &FunctionAnalyses,
    updater: &mut SsaUpdater,
    alloca: Inst,
) {
    let Op::Alloca(allocation) = editor.op(alloca) else { panic!("{alloca} is not an alloca") };
    let variables = find_declared_variables(editor, alloca);
    let mut accesses: SmallVec<Inst, 32> = editor.users(alloca).collect();
    accesses.retain(|user| get_intrinsic(editor, *user) != Some(Intrinsic::LIFETIME_END));
    let slot = PromotedSlot { alloca, ty: allocation.ty, variables: &variables };
    promote_accesses(editor, analyses, updater, slot, &mut accesses);
    loop {
        let Some(marker) = editor.users(alloca).next() else { break };
        editor.erase(marker);
    }
    editor.erase_declares(alloca);
    editor.erase(alloca);
}

/// An `alloca`, or a part of one, that becomes an SSA variable.
#[derive(Clone, Copy)]
pub(super) struct PromotedSlot<'a> {
    /// The `alloca` after which the PHIs are named.
    pub(super) alloca: Inst,
    pub(super) ty: Type,
    pub(super) variables: &'a [DeclaredVariable],
}

/// Erases the loads and stores among `accesses`, which are all those of `slot`; their addresses are ignored. Any other
/// entry is a `llvm.lifetime.start`, which makes the value `undef` and is not erased.
pub(super) fn promote_accesses(
    editor: &mut Editor<'_>,
    analyses: &FunctionAnalyses,
    updater: &mut SsaUpdater,
    slot: PromotedSlot<'_>,
    accesses: &mut [Inst],
) {
    accesses.sort_unstable_by_key(|&access| (editor.block_of(access).index(), editor.sequence_number(access)));

    // A stored value may be one of the loads. So each load first gets its value as its operand, where the use lists
    // keep it current while the other loads are replaced.
    let mut live_in_loads: SmallVec<Inst, 32> = SmallVec::new();
    let mut definitions: SmallVec<(Block, Value), 8> = SmallVec::new();
    for &access in accesses.iter() {
        let block: Block = editor.block_of(access);
        let local_definition: Option<&mut (Block, Value)> = definitions.last_mut().filter(|last| last.0 == block);
        let value: Value = match editor.op(access) {
            Op::Load(_) => {
                match local_definition {
                    Some(&mut (_, value)) => editor.set_operand(access, 0, value),
                    None => live_in_loads.push(access),
                }
                continue;
            }
            Op::Store(_) => {
                let value: Value = editor.operand(access, 0);
                slot.variables.iter().for_each(|variable| variable.insert_value_record(editor, value, access));
                value
            }
            _ => editor.module.undef(slot.ty),
        };
        match local_definition {
            Some(definition) => definition.1 = value,
            None => definitions.push((block, value)),
        }
    }
    let has_used_updater: bool =
        resolve_live_in_loads(editor, analyses, updater, slot.ty, &definitions, &live_in_loads);
    for &access in accesses.iter() {
        match editor.op(access) {
            Op::Load(_) if editor.operand(access, 0) != access.into() => {
                let value: Value = editor.operand(access, 0);
                editor.replace_and_erase(access, value);
            }
            Op::Load(_) | Op::Store(_) => editor.erase(access),
            _ => {}
        }
    }
    if !has_used_updater {
        return;
    }

    let name: Vec<u8> = editor.name(slot.alloca).to_vec();
    for &phi in updater.inserted_phis().iter().rev() {
        slot.variables.iter().for_each(|variable| variable.insert_phi_record(editor, phi));
        match Query::of(editor).at(analyses, phi).simplify(phi) {
            Some(value) => editor.replace_and_erase(phi, value),
            None if name.is_empty() => {}
            None => editor.set_name(phi, [&name[..], b".phi"].concat()),
        }
    }
}

/// Sets the operand of each of `loads` to the value at the start of its block. Returns whether `updater` was used.
fn resolve_live_in_loads(
    editor: &mut Editor<'_>,
    analyses: &FunctionAnalyses,
    updater: &mut SsaUpdater,
    ty: Type,
    definitions: &[(Block, Value)],
    loads: &[Inst],
) -> bool {
    if loads.is_empty() {
        return false;
    }
    let dominators = analyses.dominators(editor);
    let last_definition: Option<(Block, Value)> = find_last_definition(&dominators, definitions);
    let mut has_used_updater: bool = false;
    for &load in loads {
        let block: Block = editor.block_of(load);
        let value: Value = match last_definition {
            _ if definitions.is_empty() || !dominators.is_reachable(block) => editor.module.undef(ty),
            Some((defining_block, value)) if dominators.strictly_dominates(defining_block, block) => value,
            _ => {
                if !std::mem::replace(&mut has_used_updater, true) {
                    updater.reset(ty, Some(analyses.cfg(editor)));
                    updater.reuses_phis = false;
                    definitions.iter().for_each(|&(block, value)| updater.add_definition(block, value));
                }
                updater.get_value_at_start(editor, block)
            }
        };
        editor.set_operand(load, 0, value);
    }
    has_used_updater
}

/// The reachable definition that all other reachable `definitions` dominate. No other one reaches a block that it
/// strictly dominates.
fn find_last_definition(dominators: &DominatorTree, definitions: &[(Block, Value)]) -> Option<(Block, Value)> {
    let mut reachable = definitions.iter().copied().filter(|&(block, _)| dominators.is_reachable(block));
    let first: (Block, Value) = reachable.next()?;
    reachable.try_fold(first, |last, next| {
        if dominators.dominates(last.0, next.0) {
            Some(next)
        } else {
            dominators.dominates(next.0, last.0).then_some(last)
        }
    })
}
