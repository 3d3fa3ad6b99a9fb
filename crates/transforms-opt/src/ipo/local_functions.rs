//! The functions whose calls are all known, so that their interface can change.

use ir_analysis::ReferenceKind;
use ir_core::{AttrKind, AttrSlot, Function, GlobalId, Inst, Module, RemarkKind, Report, TailCallKind, attribute_mask};

use super::function_attrs::has_exact_definition;
use super::global_uses::GlobalUses;

/// A local function, with the caller and the instruction of each of its calls.
pub(super) struct LocalFunction {
    pub(super) id: GlobalId,
    pub(super) calls: Vec<(GlobalId, Inst)>,
}

impl LocalFunction {
    /// Records the remark `name` at the start of the function.
    pub(super) fn emit_remark(
        &self,
        module: &Module,
        report: &mut Report,
        name: &'static str,
        message: impl FnOnce() -> String,
    ) {
        if let Some(body) = module.body(self.id)
            && let Some(first) = body.all_insts().next()
        {
            report.remark(RemarkKind::Passed, name, body, first, message);
        }
    }
}

/// The local functions that are only called directly, with their own convention and a fixed number of arguments.
/// None is `optnone`, makes or receives a `musttail` call, or has an `inalloca` or `preallocated` parameter.
pub(super) fn find_local_functions(module: &Module, uses: &GlobalUses) -> Vec<LocalFunction> {
    const FRAME_ARGUMENTS: u128 = attribute_mask(&[AttrKind::InAlloca, AttrKind::Preallocated]);
    let create = |body: &Function| {
        let (id, global) = (body.id(), module.global(body.id()));
        let is_candidate: bool = global.linkage.is_local()
            && global.comdat.is_none()
            && !uses.hidden.contains(id)
            && has_exact_definition(module, global)
            && !module.as_function(global.value_type)?.variadic
            && !module.attributes_at(global.attributes, AttrSlot::Function).has(AttrKind::OptNone)
            && module
                .attr_sets(global.attributes)
                .iter()
                .all(|&set| module.attributes(set).kind_mask() & FRAME_ARGUMENTS == 0);
        let conv = global.as_function().filter(|_| is_candidate)?.conv;
        let calls = uses.graph.uses(id).map(|reference| {
            let inst: Inst = reference.inst.filter(|_| reference.kind == ReferenceKind::Call)?;
            let site = module.body(reference.user)?.op(inst).call_site()?;
            (site.conv == conv && site.tail != Some(TailCallKind::MustTail)).then_some((reference.user, inst))
        });
        let calls: Vec<(GlobalId, Inst)> = calls.collect::<Option<_>>()?;
        (!calls.is_empty() && !has_musttail_call(body)).then_some(LocalFunction { id, calls })
    };
    module.bodies().filter_map(create).collect()
}

fn has_musttail_call(body: &Function) -> bool {
    let returns =
        body.blocks().filter_map(|block| body.last_inst(block)).filter(|&end| body.op(end) == ir_core::Op::Ret);
    // A `bitcast` may be between the call and its `ret`.
    let mut candidates = returns
        .flat_map(|end| std::iter::successors(body.previous_inst(end), |&inst| body.previous_inst(inst)).take(2));
    candidates.any(|inst| body.op(inst).call_site().is_some_and(|site| site.tail == Some(TailCallKind::MustTail)))
}
