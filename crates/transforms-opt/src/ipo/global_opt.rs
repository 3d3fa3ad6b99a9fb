//! `globalopt`: simplifies the local variables and functions whose uses are all known.

use hashbrown::HashMap;
use ir_analysis::{Query, ReferenceGraph};
use ir_core::{
    AttrList, CallSite, CallingConv, CastOp, Constant, Editor, Function, GlobalId, GlobalKind, Inst, Intrinsic, Module,
    ModulePass, Op, PassError, Report, Threads, UnnamedAddr, Use, Value,
};
use ir_transform_utils::{erase_and_queue_operands, erase_dead_recursively};
use smallvec::SmallVec;

use super::callee_attributes::{get_slot, is_inferred_kind};
use super::global_uses::GlobalUses;
use super::local_functions::find_local_functions;

/// The most uses of derived pointers that are visited for one use of a variable.
const MAX_DERIVED_USES: usize = 256;

/// The pass `globalopt`.
pub(crate) struct GlobalOpt(pub(crate) Threads);

impl ModulePass for GlobalOpt {
    fn name(&self) -> &str {
        "globalopt"
    }

    fn is_required(&self) -> bool {
        false
    }

    fn run(&self, module: &mut Module, report: &mut Report) -> Result<bool, PassError> {
        let uses = GlobalUses::new(module, self.0);
        let is_changed: bool = use_fast_convention(module, &uses, report) | optimize_variables(module, &uses, report);
        let results = module.edit_all(self.0, remove_copied_attributes);
        Ok(is_changed || results.into_iter().any(|(_, is_changed)| is_changed))
    }
}

fn use_fast_convention(module: &mut Module, uses: &GlobalUses, report: &mut Report) -> bool {
    let mut is_changed: bool = false;
    for function in find_local_functions(module, uses) {
        let GlobalKind::Function(header) = &mut module.global_mut(function.id).kind else { continue };
        if header.conv != CallingConv::C {
            continue;
        }
        header.conv = CallingConv::FAST;
        for &(caller, call) in &function.calls {
            let body: &mut Function = module.body_mut(caller).expect("a caller has a body");
            let site: CallSite = body.op(call).call_site().expect("the reference is a call");
            body.set_op(call, body.op(call).with_call_site(CallSite { conv: CallingConv::FAST, ..site }));
        }
        function.emit_remark(module, report, "FastConvention", || "changed the calling convention to fastcc".into());
        report.count("functions made fastcc");
        is_changed = true;
    }
    is_changed
}

/// Removes the attributes of calls that `function-attrs` may have copied, and that the callee now has itself.
fn remove_copied_attributes(cache: &mut HashMap<[AttrList; 2], AttrList>, editor: &mut Editor<'_>) -> bool {
    let (module, mut is_changed) = (editor.module, false);
    for inst in (0..editor.inst_id_bound() as u32).map(Inst::from_u32) {
        let Some(call) = editor.call(inst).filter(|call| !editor.is_erased(inst) && call.bundle_shapes.is_empty())
        else {
            continue;
        };
        let Some(callee) = call.direct_callee(module).filter(|callee| !callee.is_declaration()) else { continue };
        let site: CallSite = call.site;
        let attributes: AttrList = *cache.entry([site.attributes, callee.attributes]).or_insert_with(|| {
            (0..module.attr_sets(site.attributes).len()).map(get_slot).fold(site.attributes, |list, slot| {
                let declared = module.attributes_at(callee.attributes, slot).all;
                module.without_attributes(list, slot, |attribute| {
                    is_inferred_kind(attribute) && declared.contains(&attribute)
                })
            })
        });
        if attributes != site.attributes {
            let op: Op = editor.op(inst).with_call_site(CallSite { attributes, ..site });
            editor.set_op(inst, op);
            is_changed = true;
        }
    }
    is_changed
}

/// The accesses to a variable whose address does not escape.
#[derive(Default)]
struct VariableAccesses {
    is_read: bool,
    writes: Vec<(GlobalId, Inst)>,
    /// Whether a write may store something other than the initializer.
    is_modified: bool,
}

fn optimize_variables(module: &mut Module, uses: &GlobalUses, report: &mut Report) -> bool {
    let GlobalUses { graph, hidden } = uses;
    let find_accesses = |(id, global): (GlobalId, &ir_core::Global)| {
        let variable = global.as_variable().filter(|variable| !variable.externally_initialized)?;
        let is_candidate: bool = global.linkage.is_local()
            && global.section.is_empty()
            && global.comdat.is_none()
            && global.address_space == 0
            && !(variable.is_constant && global.unnamed_addr == Some(UnnamedAddr::Global))
            && !hidden.contains(id)
            && graph.is_used(id);
        Some((id, is_candidate.then(|| collect_accesses(module, graph, id, variable.initializer?))??))
    };
    let variables: Vec<(GlobalId, VariableAccesses)> = module.globals().filter_map(find_accesses).collect();
    let (mut is_changed, mut dead_writes) = (false, Vec::<(GlobalId, Inst)>::new());
    for (id, accesses) in variables {
        let global = module.global_mut(id);
        is_changed |= global.unnamed_addr.replace(UnnamedAddr::Global) != Some(UnnamedAddr::Global);
        // A leak checker finds the objects that a pointer in a variable keeps reachable.
        let is_write_only: bool = !accesses.is_read && !global.value_type.is_ptr() && !global.value_type.is_aggregate();
        if let GlobalKind::Variable(variable) = &mut global.kind
            && !variable.is_constant
            && (is_write_only || !accesses.is_modified)
        {
            variable.is_constant = true;
            dead_writes.extend(accesses.writes);
            report.count(if is_write_only { "write-only variables emptied" } else { "variables made constant" });
            is_changed = true;
        }
    }
    for (function, write) in dead_writes {
        module.edit(function, |editor| {
            if !editor.is_erased(write) {
                let mut operands: Vec<Inst> = Vec::new();
                erase_and_queue_operands(editor, write, &mut operands);
                erase_dead_recursively(editor, &mut operands);
            }
        });
    }
    is_changed
}

/// `None` if the address of the variable `id` may escape or be compared, or if an access is volatile or atomic.
fn collect_accesses(
    module: &Module,
    graph: &ReferenceGraph,
    id: GlobalId,
    initializer: Value,
) -> Option<VariableAccesses> {
    let mut accesses = VariableAccesses::default();
    for reference in graph.uses(id) {
        let (body, user) = (module.body(reference.user)?, reference.inst?);
        let query = Query::new(module, body);
        let mut worklist: SmallVec<Use, 8> = SmallVec::new();
        for (index, &operand) in body.operands(user).iter().enumerate() {
            match classify_constant(module, operand, id) {
                ConstantUse::Address => worklist.push(Use { user, index }),
                ConstantUse::Unknown => return None,
                ConstantUse::Unrelated => {}
            }
        }
        let mut budget = 0..MAX_DERIVED_USES;
        while let Some(Use { user, index }) = worklist.pop() {
            budget.next()?;
            let is_plain: bool =
                !query.is_volatile(user) && body.op(user).access().is_none_or(|access| !access.is_atomic());
            let intrinsic: Option<Intrinsic> = query.match_intrinsic_call(user.into()).map(|(intrinsic, _)| intrinsic);
            match (body.op(user), intrinsic, index) {
                _ if !is_plain => return None,
                (Op::Gep(_), _, 0) | (_, Some(Intrinsic::THREADLOCAL_ADDRESS), 1) => worklist.extend(body.uses(user)),
                (Op::Load(_), ..) | (_, Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE), 2) => accesses.is_read = true,
                (Op::Store(_), _, 1) | (_, Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET), 1) => {
                    accesses.is_modified |= intrinsic.is_some() || body.operands(user) != [initializer, id.into()];
                    accesses.writes.push((reference.user, user));
                }
                _ => return None,
            }
        }
    }
    Some(accesses)
}

/// How an operand relates to a variable.
enum ConstantUse {
    Unrelated,
    /// It is the address of the variable, possibly with an offset.
    Address,
    Unknown,
}

fn classify_constant(module: &Module, operand: Value, variable: GlobalId) -> ConstantUse {
    let is_plain = |value: &Value| module.constant_depth(*value) == 0 && value.as_global().is_none();
    match module.constant(operand) {
        _ if operand == variable.into() => ConstantUse::Address,
        Some(Constant::Expr(expr))
            if matches!(expr.op, Op::Gep(_) | Op::Cast(CastOp::Bitcast)) && expr.operands[1..].iter().all(is_plain) =>
        {
            classify_constant(module, expr.operands[0], variable)
        }
        _ if module.constant_depth(operand) == 0 => ConstantUse::Unrelated,
        _ => ConstantUse::Unknown,
    }
}
