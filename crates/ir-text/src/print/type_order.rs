//! Finds the identified structs that the module uses, in LLVM's traversal order.

use ir_core::{Attribute, Constant, Md, Module, Op, Type, Value};

use super::references::{Reference, VisitedSet, is_first_visit};

pub(super) struct StructFinder<'m> {
    module: &'m Module,
    structs: Vec<Type>,
    worklist: Vec<Type>,
    visited: VisitedSet,
    /// Empty if nodes are not searched.
    visited_nodes: Vec<bool>,
}

impl<'m> StructFinder<'m> {
    /// Creates a finder. Metadata rarely refers to a type, so it is searched only if `searches_nodes` is set.
    pub fn new(module: &'m Module, searches_nodes: bool) -> StructFinder<'m> {
        let visited_nodes = vec![false; if searches_nodes { module.node_count() } else { 0 }];
        StructFinder {
            module,
            structs: Vec::new(),
            worklist: Vec::new(),
            visited: VisitedSet::new(module),
            visited_nodes,
        }
    }

    pub fn visit(&mut self, reference: Reference) {
        match reference {
            Reference::Type(ty) => self.visit_type(ty),
            Reference::Constant(value) => self.visit_constant(value),
            Reference::Attributes(list) => {
                for attribute in
                    self.module.attr_sets(list).iter().flat_map(|&set| self.module.attributes(set).keywords())
                {
                    if let Attribute::Type(_, ty) = *attribute {
                        self.visit_type(ty);
                    }
                }
            }
            Reference::Node(md) => self.visit_node(md),
            Reference::DebugNode(_) => {}
        }
    }

    /// Returns the structs, after searching `printed`, the nodes that will be printed. LLVM searches only some of them,
    /// so its output can use an undefined type.
    pub fn finish(mut self, printed: &[Md]) -> Vec<Type> {
        if !self.visited_nodes.is_empty() {
            self.module
                .named_metadata
                .iter()
                .flat_map(|named| &named.nodes)
                .chain(printed)
                .for_each(|&md| self.visit_node(md));
        }
        self.structs
    }

    fn visit_constant(&mut self, value: Value) {
        let is_new = is_first_visit(&mut self.visited.constants, value.interned_index());
        let Some(constant) = is_new.then(|| self.module.constant(value)).flatten() else { return };
        self.visit_type(self.module.type_of(value));
        if let Constant::Expr(expr) = constant
            && let Op::Gep(source) = expr.op
        {
            self.visit_type(source);
        }
        constant.operands().iter().for_each(|&operand| self.visit_constant(operand));
    }

    fn visit_node(&mut self, root: Md) {
        let mut stack = smallvec::SmallVec::<Md, 16>::from([root]);
        while let Some(md) = stack.pop() {
            if let Some(value) = self.module.md_as_constant(md) {
                self.visit_constant(value);
            } else if is_first_visit(&mut self.visited_nodes, self.module.node_index(md)) {
                stack.extend(self.module.md_operands(md).iter().rev().copied());
            }
        }
    }

    fn visit_type(&mut self, ty: Type) {
        self.worklist.extend(is_first_visit(&mut self.visited.types, ty.derived_index()).then_some(ty));
        while let Some(ty) = self.worklist.pop() {
            self.structs.extend(ty.is_named_struct().then_some(ty));
            let contained = self.module.contained_types(ty).rev();
            self.worklist
                .extend(contained.filter(|part| is_first_visit(&mut self.visited.types, part.derived_index())));
        }
    }
}
