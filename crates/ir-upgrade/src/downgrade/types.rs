//! Finds the uses of types that LLVM 22 lacks.

use hashbrown::HashSet;
use ir_core::{AttrList, Attribute, Constant, LlvmVersion, Module, Op, PassError, Place, Type, TypeKind, Value};

use super::create_unsupported_error;

/// Rejects the first use of a byte type or a WebAssembly reference type.
pub(super) fn check_types(module: &Module) -> Result<(), PassError> {
    if module.derived_type_kinds().all(|kind| module.get_first_version(kind) <= LlvmVersion::V22) {
        return Ok(());
    }
    let mut finder = TypeFinder { module, seen_types: HashSet::new(), seen_values: HashSet::new() };
    for (id, global) in module.globals() {
        let found = finder.find_in_type(global.value_type).or_else(|| finder.find_in_attributes(global.attributes));
        if let Some(name) = found.or_else(|| global.operands().find_map(|value| finder.find_in_constant(value))) {
            return Err(create_unsupported_error(
                Place::Global(id),
                format_args!("{name} in '@{}'", global.name().escape_ascii()),
            ));
        }
        let Some(body) = module.body(id) else { continue };
        for inst in body.all_insts() {
            let found = finder.find_in_type(body.result_type(inst)).or_else(|| finder.find_in_op(body.op(inst)));
            if let Some(name) =
                found.or_else(|| body.operands(inst).iter().find_map(|&value| finder.find_in_constant(value)))
            {
                return Err(create_unsupported_error(Place::Inst(id, inst), name));
            }
        }
        // The pool also holds the values of debug records and `metadata` operands.
        if let Some(name) = body.operand_pool().iter().find_map(|&value| finder.find_in_constant(value)) {
            return Err(create_unsupported_error(
                Place::Global(id),
                format_args!("{name} in '@{}'", global.name().escape_ascii()),
            ));
        }
    }
    for (md, node) in module.nodes() {
        let mut constants = node.operands().iter().filter_map(|&operand| module.md_as_constant(operand));
        if let Some(name) = constants.find_map(|value| finder.find_in_constant(value)) {
            return Err(create_unsupported_error(Place::Node(md), format_args!("{name} in metadata")));
        }
    }
    Ok(())
}

/// Each method returns a description of the first new type that it finds. Recursion is bounded by the nesting limit.
struct TypeFinder<'a> {
    module: &'a Module,
    seen_types: HashSet<Type>,
    seen_values: HashSet<Value>,
}

impl TypeFinder<'_> {
    fn find_in_type(&mut self, ty: Type) -> Option<String> {
        let module = self.module;
        ty.derived_index().filter(|_| self.seen_types.insert(ty))?;
        match module.type_kind(ty) {
            TypeKind::Byte(bits) => Some(format!("the byte type 'b{bits}'")),
            kind @ TypeKind::Target(target) if module.get_first_version(kind) > LlvmVersion::V22 => {
                Some(format!("the type 'target(\"{}\")'", module.bytes(target.name).escape_ascii()))
            }
            _ => module.contained_types(ty).find_map(|part| self.find_in_type(part)),
        }
    }

    fn find_in_constant(&mut self, value: Value) -> Option<String> {
        let module = self.module;
        let constant = value.interned_index().filter(|_| self.seen_values.insert(value)).and(module.constant(value))?;
        let found = self.find_in_type(module.type_of(value)).or_else(|| match constant {
            Constant::Expr(expression) => self.find_in_op(expression.op),
            _ => None,
        });
        found.or_else(|| constant.operands().iter().find_map(|&operand| self.find_in_constant(operand)))
    }

    fn find_in_op(&mut self, op: Op) -> Option<String> {
        match op {
            Op::Gep(source) => self.find_in_type(source),
            Op::Alloca(alloca) => self.find_in_type(alloca.ty),
            _ => op
                .call_site()
                .and_then(|site| self.find_in_type(site.ty).or_else(|| self.find_in_attributes(site.attributes))),
        }
    }

    fn find_in_attributes(&mut self, list: AttrList) -> Option<String> {
        let module = self.module;
        let mut attributes = module.attr_sets(list).iter().flat_map(|&set| module.attributes(set).all);
        attributes
            .find_map(|attribute| if let Attribute::Type(_, ty) = *attribute { self.find_in_type(ty) } else { None })
    }
}
