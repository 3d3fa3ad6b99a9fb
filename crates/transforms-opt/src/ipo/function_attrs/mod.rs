//! `function-attrs`: infers the attributes of a function from its body and from those of its callees.
//!
//! Only a definition that the linker cannot replace is analysed: another copy of a `linkonce_odr` function may be
//! less optimised, and so have effects that this one has lost. A call of the function itself is assumed to have the
//! attribute in question, except for termination; a longer cycle of calls is not.

mod arguments;
mod effects;

use ir_analysis::Query;
use ir_core::{AttrKind, AttrList, AttrSlot, Attribute, Editor, Global, Inst, Linkage, Module, Op, Scheduling, Value};
use ir_transform_utils::{Optimization, OptimizationContext, impl_function_pass};
use smallvec::SmallVec;

use super::callee_attributes::{CalleeAttributeImporter, add_inferred_attribute};

/// The pass `function-attrs`.
pub(crate) struct FunctionAttrs;

impl_function_pass!(FunctionAttrs);

/// Whether every call of `function` executes the body in this module.
pub(super) fn has_exact_definition(module: &Module, function: &Global) -> bool {
    let attributes = module.attributes_at(function.attributes, AttrSlot::Function);
    function.is_function()
        && !function.is_declaration()
        && matches!(function.linkage, Linkage::External | Linkage::Internal | Linkage::Private)
        && !module.is_interposable(function)
        && ![AttrKind::Naked, AttrKind::NoIpa, AttrKind::PresplitCoroutine].into_iter().any(|kind| attributes.has(kind))
        && function.as_function().is_some_and(|header| header.prologue.is_none())
}

#[derive(Default)]
pub(crate) struct FunctionAttrsTables {
    importer: CalleeAttributeImporter,
    calls: Vec<Inst>,
}

impl Optimization for FunctionAttrs {
    const NAME: &'static str = "function-attrs";
    const SCHEDULING: Scheduling = Scheduling::BottomUp;
    type Scratch = FunctionAttrsTables;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, FunctionAttrsTables>) -> bool {
        let (module, tables, mut is_changed) = (editor.module, context.scratch, false);
        let is_call_of_definition = |&inst: &Inst| {
            editor.call(inst).and_then(|call| call.direct_callee(module)).is_some_and(|callee| !callee.is_declaration())
        };
        tables.calls.extend(editor.insts_since(0).filter(is_call_of_definition));
        for call in tables.calls.drain(..) {
            if let Some(callee) = editor.operand(call, 0).as_global().and_then(|id| context.callees.get_callee(id)) {
                is_changed |= tables.importer.import_attributes(editor, call, callee);
            }
        }
        if !has_exact_definition(module, editor.global()) {
            return is_changed;
        }
        let query = Query::of(editor);
        let of_function = effects::infer_function_attributes(query, context.analyses);
        let inferred = (of_function.into_iter().map(|attribute| (AttrSlot::Function, attribute)))
            .chain(arguments::infer_argument_attributes(query))
            .chain(infer_result_attributes(query));
        let old: AttrList = editor.get_attributes(module);
        let new: AttrList =
            inferred.fold(old, |list, (slot, attribute)| add_inferred_attribute(module, list, slot, attribute));
        if new != old {
            editor.set_function_attributes(new);
            context.report.count("functions given attributes");
        }
        is_changed || new != old
    }
}

fn infer_result_attributes(query: Query<'_>) -> Option<(AttrSlot, Attribute)> {
    let function = query.function;
    let returns =
        function.blocks().filter_map(|block| function.last_inst(block)).filter(|&end| function.op(end) == Op::Ret);
    let values: SmallVec<Value, 4> = returns.filter_map(|end| function.operands(end).first().copied()).collect();
    let &first = values.first()?;
    if let Some(arg) = first.as_arg().filter(|_| values.iter().all(|&value| value == first)) {
        return Some((AttrSlot::Param(arg.as_u32() as usize), AttrKind::Returned.into()));
    }
    let is_non_null: bool =
        query.ty(first).address_space() == Some(0) && values.iter().all(|&value| query.is_non_null(value));
    is_non_null.then(|| (AttrSlot::Result, AttrKind::NonNull.into()))
}
