//! Finds the variables that cannot be lowered, before the module is modified.

use hashbrown::{HashMap, HashSet};
use ir_core::{Constant, GlobalId, GlobalKind, Module, Op, PassError, Place, TypeKind, Value};

use super::is_thread_local_variable;

const NEEDS_CONSTANT: &str = "its address is used where a constant is required";

/// Returns an error with a line for each of `variables` that cannot be lowered.
pub(super) fn check(module: &Module, variables: &[GlobalId]) -> Result<(), PassError> {
    let mut search = Search { module, rejected: HashSet::new(), searched: HashSet::new(), reasons: HashMap::new() };
    for &variable in variables {
        let ty = module.global(variable).value_type;
        if module.fixed_alloc_size(ty).is_none() || matches!(module.type_kind(ty), TypeKind::Array(_, 0)) {
            search.mark_unsupported(variable.into(), "its size is unknown, and with it the distance between copies");
        }
    }
    for (_, global) in module.globals() {
        let reason = match global.kind {
            GlobalKind::Variable(_) if matches!(global.name(), b"llvm.used" | b"llvm.compiler.used") => continue,
            GlobalKind::Variable(_) => "its address is in the initialiser of a global",
            GlobalKind::Alias(_) => "an alias points into it",
            GlobalKind::Function(_) | GlobalKind::IFunc(_) => NEEDS_CONSTANT,
        };
        global.operands().for_each(|operand| search.mark_unsupported(operand, reason));
    }
    for body in module.bodies() {
        for inst in body.insts_since(0) {
            for &operand in body.operands(inst) {
                match body.op(inst) {
                    Op::LandingPad { .. } => search.mark_unsupported(operand, NEEDS_CONSTANT),
                    _ => search.reject_signed_pointers(operand),
                }
            }
        }
    }

    let line = |variable: &GlobalId| {
        let name = String::from_utf8_lossy(module.global(*variable).name());
        Some(format!("cannot lower thread-local variable '{}': {}", name.escape_debug(), search.reasons.get(variable)?))
    };
    let lines: Vec<String> = variables.iter().filter_map(line).collect();
    if !lines.is_empty() {
        return Err(PassError::new(Place::Module, lines.join("\n")));
    }
    match module.globals().find(|(_, global)| global.thread_local.is_some() && !is_thread_local_variable(global)) {
        Some((id, _)) => Err(PassError::new(Place::Global(id), "cannot lower a thread-local alias of ordinary memory")),
        None => Ok(()),
    }
}

struct Search<'a> {
    module: &'a Module,
    rejected: HashSet<Value>,
    searched: HashSet<Value>,
    reasons: HashMap<GlobalId, &'static str>,
}

impl Search<'_> {
    /// Rejects every thread-local variable in `value`.
    fn mark_unsupported(&mut self, value: Value, reason: &'static str) {
        let Some(constant) = self.module.constant(value) else { return };
        if let Some(id) = constant.global().filter(|&id| is_thread_local_variable(self.module.global(id))) {
            self.reasons.entry(id).or_insert(reason);
        }
        if !constant.operands().is_empty() && self.rejected.insert(value) {
            constant.operands().iter().for_each(|&operand| self.mark_unsupported(operand, reason));
        }
    }

    /// Rejects the variables in those parts of `value` that have no equivalent instruction.
    fn reject_signed_pointers(&mut self, value: Value) {
        match value.interned_index().and(self.module.constant(value)) {
            Some(Constant::PtrAuth(_) | Constant::NoCfi(_)) => self.mark_unsupported(value, NEEDS_CONSTANT),
            Some(constant) if !constant.operands().is_empty() && self.searched.insert(value) => {
                constant.operands().iter().for_each(|&operand| self.reject_signed_pointers(operand));
            }
            _ => {}
        }
    }
}
