//! `deadargelim`: removes the unused parameters and results of local functions.

use ir_core::{
    AttrKind, AttrList, AttrSet, AttrSlot, CallSite, CallingConv, Editor, Function, Inst, InstFlags, MdKind, Module,
    ModulePass, NodeKind, Op, PassError, Report, Threads, Type, Value, attribute_mask, di,
};
use ir_transform_utils::erase_dead_recursively;
use smallvec::SmallVec;

use super::global_uses::GlobalUses;
use super::local_functions::{LocalFunction, find_local_functions};

/// The pass `deadargelim`.
pub(crate) struct DeadArgumentElimination(pub(crate) Threads);

/// The part of a function's interface that stays.
struct Signature {
    is_parameter_kept: Vec<bool>,
    is_result_kept: bool,
    ty: Type,
}

impl ModulePass for DeadArgumentElimination {
    fn name(&self) -> &str {
        "deadargelim"
    }

    fn is_required(&self) -> bool {
        false
    }

    fn run(&self, module: &mut Module, report: &mut Report) -> Result<bool, PassError> {
        let mut operands_by_function: Vec<(ir_core::GlobalId, Vec<Inst>)> = Vec::new();
        let functions: Vec<LocalFunction> = find_local_functions(module, &GlobalUses::new(module, self.0));
        let threads: Threads = self.0.for_instructions(module.bodies().map(|body| body.inst_id_bound()).sum());
        // Rewriting only removes uses, so each signature stays valid.
        let signatures = threads.map(functions.iter(), || (), |(), function| compute_signature(module, function));
        for (function, signature) in functions.into_iter().zip(signatures) {
            let Some(signature) = signature else { continue };
            for &(caller, call) in &function.calls {
                operands_by_function
                    .push((caller, module.edit(caller, |editor| rewrite_call(editor, call, &signature))));
            }
            operands_by_function
                .push((function.id, module.edit(function.id, |editor| rewrite_body(editor, &signature))));
            let attributes: AttrList = filter_attributes(module, module.global(function.id).attributes, &signature);
            let global = module.global_mut(function.id);
            (global.value_type, global.attributes) = (signature.ty, attributes);
            mark_subprogram_uncallable(module, &function);
            function.emit_remark(module, report, "Signature", || "removed the unused parameters or result".into());
            report.count("signatures changed");
        }
        // This may erase calls, so it follows all rewriting.
        for (id, operands) in &mut operands_by_function {
            module.edit(*id, |editor| erase_dead_recursively(editor, operands));
        }
        Ok(!operands_by_function.is_empty())
    }
}

/// The reduced signature of `function`; `None` if it has nothing to remove.
fn compute_signature(module: &Module, function: &LocalFunction) -> Option<Signature> {
    use AttrKind::*;
    /// These refer to parameters by index, or to the result.
    const POSITIONAL: u128 = attribute_mask(&[AllocSize, AttrKind::AllocKind]);
    const ABI_BOUND: u128 = attribute_mask(&[SwiftError, SwiftSelf, SwiftAsync, Nest, SRet]);
    let (global, body): (_, &Function) = (module.global(function.id), module.body(function.id)?);
    let old = module.as_function(global.value_type)?;
    let is_plain_call = |&(caller, call): &(ir_core::GlobalId, Inst)| {
        module.body(caller).is_some_and(|caller| {
            let is_plain = |view: ir_core::Call<'_>| {
                view.bundles().all(|(tag, _)| module.bytes(tag) == b"funclet")
                    && module.attributes_at(view.site.attributes, AttrSlot::Function).kind_mask() & POSITIONAL == 0
            };
            !matches!(caller.op(call), Op::CallBr(..)) && caller.call(call).is_some_and(is_plain)
        })
    };
    if !matches!(global.as_function()?.conv, CallingConv::C | CallingConv::FAST)
        || module.attributes_at(global.attributes, AttrSlot::Function).kind_mask() & POSITIONAL != 0
        || global.attachment(MdKind::CALLBACK).is_some()
        || !function.calls.iter().all(is_plain_call)
    {
        return None;
    }
    let is_parameter_used = |(index, arg): (usize, ir_core::Arg)| {
        let is_passed_to_itself = |used: ir_core::Use| {
            used.index == 1 + index && body.call(used.user).is_some_and(|call| call.callee == function.id.into())
        };
        module.attributes_at(global.attributes, AttrSlot::Param(index)).kind_mask() & ABI_BOUND != 0
            || !body.uses(arg).all(is_passed_to_itself)
    };
    let is_parameter_kept: Vec<bool> = body.args().enumerate().map(is_parameter_used).collect();
    let is_result_kept: bool = old.result == Type::VOID
        || function.calls.iter().any(|&(caller, call)| module.body(caller).is_some_and(|caller| caller.is_used(call)));
    let params: Vec<Type> =
        old.params.iter().zip(&is_parameter_kept).filter(|(_, is_kept)| **is_kept).map(|(&ty, _)| ty).collect();
    let ty: Type = module.function_type(if is_result_kept { old.result } else { Type::VOID }, &params);
    (ty != global.value_type).then_some(Signature { is_parameter_kept, is_result_kept, ty })
}

fn filter_attributes(module: &Module, list: AttrList, signature: &Signature) -> AttrList {
    let mut sets: Vec<AttrSet> = vec![module.attr_set_at(list, AttrSlot::Function), AttrSet::EMPTY];
    if signature.is_result_kept {
        sets[1] = module.attr_set_at(list, AttrSlot::Result);
    }
    for index in (0..signature.is_parameter_kept.len()).filter(|&index| signature.is_parameter_kept[index]) {
        let slot = AttrSlot::Param(index);
        let list: AttrList =
            if signature.is_result_kept { list } else { module.without_attribute(list, slot, AttrKind::Returned) };
        sets.push(module.attr_set_at(list, slot));
    }
    module.attr_list(&sets)
}

/// Returns the instructions among the removed arguments.
fn rewrite_call(editor: &mut Editor<'_>, call: Inst, signature: &Signature) -> Vec<Inst> {
    let (module, op) = (editor.module, editor.op(call));
    let is_kept =
        |index: usize| index == 0 || signature.is_parameter_kept.get(index - 1).is_none_or(|&is_kept| is_kept);
    let operands = editor.operands(call).iter().copied().enumerate();
    let removed: Vec<Inst> =
        operands.clone().filter(|&(index, _)| !is_kept(index)).filter_map(|(_, value)| value.as_inst()).collect();
    let kept: SmallVec<Value, 8> = operands.filter(|&(index, _)| is_kept(index)).map(|(_, value)| value).collect();
    let site: CallSite = op.call_site().expect("the reference is a call");
    let site = CallSite { ty: signature.ty, attributes: filter_attributes(module, site.attributes, signature), ..site };
    editor.set_operands(call, &kept);
    editor.set_op(call, op.with_call_site(site));
    if !signature.is_result_kept {
        let poison: Value = module.poison(editor.result_type(call));
        editor.replace_all_uses_with(call, poison);
        editor.set_flags(call, InstFlags::empty());
        let mut attachments: SmallVec<ir_core::Attachment, 4> = editor.attachments(call).into();
        attachments.retain(|attachment| {
            matches!(attachment.kind, MdKind::PROF | MdKind::LOOP | MdKind::NOALIAS | MdKind::ALIAS_SCOPE)
        });
        editor.set_attachments(call, &attachments);
        editor.remove_result(call);
    }
    removed
}

/// Returns the instructions that are no longer returned.
fn rewrite_body(editor: &mut Editor<'_>, signature: &Signature) -> Vec<Inst> {
    let mut returned: Vec<Inst> = Vec::new();
    let ends = editor.blocks().filter_map(|block| editor.last_inst(block));
    for end in ends.filter(|&end| editor.op(end) == Op::Ret && !signature.is_result_kept).collect::<Vec<Inst>>() {
        returned.extend(editor.operand(end, 0).as_inst());
        editor.set_operands(end, &[]);
    }
    for (arg, _) in editor.args().zip(&signature.is_parameter_kept).filter(|(_, is_kept)| !**is_kept) {
        let poison: Value = editor.module.poison(editor.ty(arg));
        editor.replace_all_uses_with(arg, poison);
    }
    editor.retain_args(|index| signature.is_parameter_kept[index]);
    returned
}

/// Tells a debugger that the function no longer follows the convention that its source type implies.
fn mark_subprogram_uncallable(module: &mut Module, function: &LocalFunction) {
    const NO_CALL: u64 = ir_core::DwarfSet::Convention.named("DW_CC_nocall");
    let Some(subprogram) = module.global(function.id).attachment(MdKind::DBG) else { return };
    let Some(node) = module.node_of(NodeKind::Subprogram, subprogram) else { return };
    let Some(ty) = module.node_of(NodeKind::SubroutineType, node.get(di::subprogram::TYPE)) else { return };
    let mut changed = node.to_buf();
    changed.set(di::subprogram::TYPE, module.make_node(ty.to_buf().set_int(di::subroutine_type::CC, NO_CALL)));
    module.replace_node(subprogram, &changed);
}
