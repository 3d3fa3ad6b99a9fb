//! `ipsccp`: propagates the constants that all calls of a local function pass, and those that it always returns.

use ir_core::{
    AttrKind, AttrList, AttrSlot, Attribute, CallSite, Function, MemoryLocation, Module, ModulePass, Op, PassError,
    RemarkKind, Report, Threads, Value,
};

use super::global_uses::GlobalUses;
use super::local_functions::{LocalFunction, find_local_functions};

/// How often a constant is passed on from a caller to its callee.
const MAX_ROUNDS: usize = 3;

/// The pass `ipsccp`.
pub(crate) struct Ipsccp(pub(crate) Threads);

impl ModulePass for Ipsccp {
    fn name(&self) -> &str {
        "ipsccp"
    }

    fn is_required(&self) -> bool {
        false
    }

    fn run(&self, module: &mut Module, report: &mut Report) -> Result<bool, PassError> {
        let functions: Vec<LocalFunction> = find_local_functions(module, &GlobalUses::new(module, self.0));
        let mut is_changed: bool = false;
        for _ in 0..MAX_ROUNDS {
            let mut is_round_changed: bool = false;
            for function in &functions {
                is_round_changed |= propagate_arguments(module, function, report);
                is_round_changed |= propagate_result(module, function, report);
            }
            is_changed |= is_round_changed;
            if !is_round_changed {
                break;
            }
        }
        Ok(is_changed)
    }
}

/// The one constant among `values`. The address of a thread-local variable is not one value.
fn find_unique_constant(module: &Module, mut values: impl Iterator<Item = Value>) -> Option<Value> {
    let is_plain = |&value: &Value| {
        value.is_constant()
            && module.constant_depth(value) == 0
            && value.as_global().is_none_or(|id| module.global(id).thread_local.is_none())
            && module.type_of(value) != ir_core::Type::TOKEN
    };
    let first: Value = values.next().filter(is_plain)?;
    values.all(|value| value == first).then_some(first)
}

fn get_body(module: &Module, id: ir_core::GlobalId) -> &Function {
    module.body(id).unwrap_or_else(|| panic!("{id} has no body"))
}

fn propagate_arguments(module: &mut Module, function: &LocalFunction, report: &mut Report) -> bool {
    let mut is_changed: bool = false;
    for (index, arg) in get_body(module, function.id).args().enumerate() {
        let passed =
            function.calls.iter().map(|&(caller, call)| (caller, get_body(module, caller).operand(call, 1 + index)));
        let passed =
            passed.filter(|&(caller, value)| (caller, value) != (function.id, arg.into())).map(|(_, value)| value);
        let Some(constant) = find_unique_constant(module, passed) else { continue };
        let attributes = module.attributes_at(module.global(function.id).attributes, AttrSlot::Param(index));
        if attributes.has(AttrKind::ByVal)
            || attributes.has(AttrKind::SwiftError)
            || !get_body(module, function.id).is_used(arg)
        {
            continue;
        }
        if module.scalar_type(module.type_of(constant)).is_ptr() {
            detach_from_argument(module, function, index);
        }
        module.edit(function.id, |editor| editor.replace_all_uses_with(arg, constant));
        function.emit_remark(module, report, "ConstantArgument", || {
            format!("parameter {index} is the same constant in every call")
        });
        report.count("arguments replaced by constants");
        is_changed = true;
    }
    is_changed
}

/// Weakens the attributes of `function` and its calls, because its accesses no longer use the parameter at `index`.
fn detach_from_argument(module: &mut Module, function: &LocalFunction, index: usize) {
    let weaken = |module: &Module, list: AttrList| {
        let list: AttrList = module.without_attribute(list, AttrSlot::Param(index), AttrKind::NoAlias);
        let Some(bits) = module.attributes_at(list, AttrSlot::Function).int(AttrKind::Memory) else { return list };
        let effects =
            ir_core::MemoryEffects::from_bits(bits).with_access_added(MemoryLocation::Arg, MemoryLocation::Other);
        module.with_attribute(list, AttrSlot::Function, Attribute::Int(AttrKind::Memory, effects.bits()))
    };
    module.global_mut(function.id).attributes = weaken(module, module.global(function.id).attributes);
    for &(caller, call) in &function.calls {
        module.edit(caller, |editor| {
            let op: Op = editor.op(call);
            let site: CallSite = op.call_site().expect("the reference is a call");
            let attributes: AttrList = weaken(editor.module, site.attributes);
            editor.set_op(call, op.with_call_site(CallSite { attributes, ..site }));
        });
    }
}

fn propagate_result(module: &mut Module, function: &LocalFunction, report: &mut Report) -> bool {
    let body: &Function = get_body(module, function.id);
    let returns = body.blocks().filter_map(|block| body.last_inst(block)).filter(|&end| body.op(end) == Op::Ret);
    let Some(constant) = find_unique_constant(module, returns.filter_map(|end| body.operands(end).first().copied()))
    else {
        return false;
    };
    let mut is_changed: bool = false;
    for &(caller, call) in &function.calls {
        module.edit(caller, |editor| {
            if editor.is_used(call) && !editor.function_attributes().has(AttrKind::OptNone) {
                report.remark(RemarkKind::Passed, "ConstantResult", editor, call, || {
                    "the callee always returns the same constant".into()
                });
                editor.replace_all_uses_with(call, constant);
                report.count("results replaced by constants");
                is_changed = true;
            }
        });
    }
    is_changed
}
