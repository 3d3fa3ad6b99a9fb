//! Visits the parts of constants, each once: a constant is a DAG whose tree can be exponentially large.

use hashbrown::HashSet;

use crate::{Module, Value};

/// A traversal of constants that records which ones it has visited.
#[derive(Default)]
pub struct ConstantWalker {
    visited: HashSet<Value>,
    worklist: Vec<Value>,
}

impl ConstantWalker {
    /// Clears the set of visited constants.
    pub fn clear(&mut self) {
        // Clearing takes time in proportion to the capacity, which one large initializer would leave behind.
        const MAX_CAPACITY: usize = 64;
        self.visited.clear();
        self.visited.shrink_to(MAX_CAPACITY);
    }

    /// Calls `visit` for `root`, if it is a constant, and for each constant and global in it that is not yet visited.
    pub fn visit_new(&mut self, module: &Module, root: Value, mut visit: impl FnMut(Value)) {
        self.worklist.extend(root.is_constant().then_some(root));
        while let Some(value) = self.worklist.pop() {
            if !self.visited.insert(value) {
                continue;
            }
            visit(value);
            if let Some(constant) = value.interned_index().and_then(|_| module.constant(value)) {
                self.worklist.extend(constant.operands().iter().rev());
                self.worklist.extend(constant.global().map(Value::from));
            }
        }
    }
}
