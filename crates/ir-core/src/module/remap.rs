//! Replaces constants and metadata throughout a module. Each function traverses the whole module, so batch the
//! replacements.

use cranelift_entity::EntityRef;
use hashbrown::HashMap;

use crate::{ConstExpr, Constant, GlobalId, Md, Module, Value};

impl Module {
    /// Applies `map` to every reference to metadata from outside metadata, null ones included.
    pub fn map_metadata_roots(&mut self, mut map: impl FnMut(Md) -> Md) {
        self.named_metadata.iter_mut().flat_map(|named| &mut named.nodes).for_each(|md| *md = map(*md));
        for index in 0..self.globals.len() {
            self.globals[index].attachments.iter_mut().for_each(|attachment| attachment.node = map(attachment.node));
        }
        self.bodies.iter_mut().flatten().for_each(|body| body.map_metadata(&mut map));
    }

    /// Replaces all uses of the global `old` with the constant or global `new`. It walks the whole module, so use
    /// [`Module::replace_constants`] for several globals.
    pub fn replace_all_uses_with(&mut self, old: GlobalId, new: impl Into<Value>) {
        self.replace_constants(HashMap::from([(old.into(), new.into())]));
    }

    /// Replaces each key of `replacements`, a constant or global, by its value: in instructions, initializers and
    /// metadata, at any depth.
    pub fn replace_constants(&mut self, mut replacements: HashMap<Value, Value>) {
        let mut bodies = std::mem::take(&mut self.bodies);
        for body in bodies.iter_mut().flatten() {
            body.map_operands(|value| self.replace_in_constant(value, &mut replacements));
        }
        self.bodies = bodies;
        for id in (0..self.globals.len()).map(GlobalId::new) {
            let new: Vec<Value> =
                self.global(id).operands().map(|v| self.replace_in_constant(v, &mut replacements)).collect();
            self.global_mut(id).operands_mut().zip(new).for_each(|(operand, new)| *operand = new);
        }
        let changed = self.map_node_operands(|module, md| match module.md_as_constant(md) {
            Some(value) => module.md_constant(module.replace_in_constant(value, &mut replacements)),
            None => md,
        });
        if changed {
            self.unique_nodes();
        }
    }

    /// Returns `value` with each key of `replacements` in it replaced. Rebuilt constants are cached in `replacements`.
    pub fn replace_in_constant(&self, value: Value, replacements: &mut HashMap<Value, Value>) -> Value {
        if let Some(&cached) = replacements.get(&value) {
            return cached;
        }
        let Some(constant) = value.interned_index().and(self.constant(value)) else { return value };
        let operands: Vec<Value> =
            constant.operands().iter().map(|&v| self.replace_in_constant(v, replacements)).collect();
        let global = |id: GlobalId| replacements.get(&Value::from(id)).and_then(|new| new.as_global()).unwrap_or(id);
        let rebuilt = match constant {
            Constant::Splat(_) => Constant::Splat(operands[0]),
            Constant::Aggregate(_) => Constant::Aggregate(&operands),
            Constant::Expr(expr) => Constant::Expr(ConstExpr { operands: &operands, ..expr }),
            Constant::PtrAuth(_) => Constant::PtrAuth(&operands.as_chunks().0[0]),
            Constant::BlockAddress(id, label) => Constant::BlockAddress(global(id), label),
            Constant::DsoLocalEquivalent(id) => Constant::DsoLocalEquivalent(global(id)),
            Constant::NoCfi(id) => Constant::NoCfi(global(id)),
            _ => return value,
        };
        let new = self.make_constant(self.type_of(value), rebuilt);
        replacements.insert(value, new);
        new
    }
}
