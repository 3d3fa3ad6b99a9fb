//! The size limit for constants that folding creates.
//!
//! Constants share their operands in memory but not in text, so each fold of a chain could double the output, and
//! add a level to every recursion over constants.

use crate::{Constant, Module, Value};

/// The maximum nesting depth of a folded constant.
const MAX_DEPTH: u32 = 16;
/// The maximum cost of a folded constant. An element costs 1 each time that it is printed.
const MAX_COST: u64 = 4096;
/// The cost of one constant expression, without its operands.
const EXPRESSION_COST: u64 = 64;

/// Returns whether the constant `value` is small enough to replace an instruction.
#[inline]
pub fn is_within_size_limit(module: &Module, value: Value) -> bool {
    match module.constant_depth(value) {
        0 => true,
        depth => depth <= MAX_DEPTH && subtract_cost(module, value, MAX_COST).is_some(),
    }
}

/// Subtracts the cost of `value` from `budget`. Returns `None` as soon as `budget` is exceeded.
fn subtract_cost(module: &Module, value: Value, budget: u64) -> Option<u64> {
    let Some(constant) = module.constant(value) else { return Some(budget) };
    let get_element_count = || module.element_count(module.type_of(value)).unwrap_or(1);
    let node_cost = match constant {
        Constant::Expr(_) => EXPRESSION_COST,
        Constant::Data(_) => get_element_count(),
        // Only a splat of a number is printed once.
        Constant::Splat(lane) if module.as_int(lane).is_none() && module.as_float(lane).is_none() => {
            let lane_cost = budget - subtract_cost(module, lane, budget)?;
            return budget.checked_sub(lane_cost.checked_mul(get_element_count())?);
        }
        _ => 1,
    };
    let budget = budget.checked_sub(node_cost)?;
    constant.operands().iter().try_fold(budget, |budget, &operand| subtract_cost(module, operand, budget))
}
