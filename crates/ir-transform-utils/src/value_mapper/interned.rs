//! Maps what a module interns: constants, types, attributes and strings. Recursion is bounded by `MAX_NESTING`.

use hashbrown::HashMap;
use ir_core::{
    Access, Alloca, AttrList, AttrSet, Attribute, CallSite, ConstExpr, Constant, FunctionHeader, FunctionType, Global,
    GlobalId, GlobalKind, InlineAsm, Linkage, Op, Str, StructType, TargetType, Type, TypeKind, Value, Variable,
    VectorType,
};
use smallvec::SmallVec;

use super::ValueMapper;

impl ValueMapper<'_> {
    /// The string in the destination for `string`.
    pub fn map_string(&self, string: Str) -> Str {
        if self.is_same_module() { string } else { self.destination.string(self.source.bytes(string)) }
    }

    /// The type in the destination for `ty`. A named struct maps to one with the same name and body, if there is one.
    #[inline]
    pub fn map_type(&mut self, ty: Type) -> Type {
        if self.is_same_module() || ty.derived_index().is_none() {
            return ty;
        }
        self.types.get(&ty).copied().unwrap_or_else(|| {
            let mapped: Type = self.rebuild_type(ty);
            *self.types.entry(ty).or_insert(mapped)
        })
    }

    fn map_types(&mut self, types: &[Type]) -> Vec<Type> {
        types.iter().map(|&ty| self.map_type(ty)).collect()
    }

    fn rebuild_type(&mut self, ty: Type) -> Type {
        let parts: Vec<Type>;
        let kind: TypeKind<'_> = match self.source.type_kind(ty) {
            TypeKind::Vector(vector) => {
                TypeKind::Vector(VectorType { element: self.map_type(vector.element), ..vector })
            }
            TypeKind::Array(element, length) => TypeKind::Array(self.map_type(element), length),
            TypeKind::Struct(body) => {
                parts = self.map_types(body.fields);
                TypeKind::Struct(StructType { fields: &parts, ..body })
            }
            TypeKind::Function(signature) => {
                parts = self.map_types(signature.params);
                TypeKind::Function(FunctionType {
                    result: self.map_type(signature.result),
                    params: &parts,
                    ..signature
                })
            }
            TypeKind::Target(target) => {
                parts = self.map_types(target.types);
                TypeKind::Target(TargetType { name: self.map_string(target.name), types: &parts, ..target })
            }
            leaf => leaf,
        };
        if ty.is_named_struct() {
            self.find_or_create_struct(self.source.struct_name(ty), kind)
        } else {
            self.destination.make_type(kind)
        }
    }

    fn find_or_create_struct(&mut self, name: &[u8], kind: TypeKind<'_>) -> Type {
        let destination = self.destination;
        let struct_names: &mut HashMap<Vec<u8>, Type> = self.struct_names.get_or_insert_with(|| {
            let structs = destination.derived_types().filter(|ty| ty.is_named_struct());
            structs.map(|ty| (destination.struct_name(ty).to_vec(), ty)).collect()
        });
        let (mut unique_name, mut suffix) = (name.to_vec(), 0u32);
        while let Some(&existing) = struct_names.get(&unique_name).filter(|_| !name.is_empty()) {
            if destination.type_kind(existing) == kind {
                return existing;
            }
            unique_name = [name, format!(".{suffix}").as_bytes()].concat();
            suffix += 1;
        }
        let ty: Type = destination.new_struct(destination.string(&unique_name));
        if let TypeKind::Struct(body) = kind {
            destination.set_struct_body(ty, body);
        }
        struct_names.insert(unique_name, ty);
        ty
    }

    /// The attributes in the destination for `list`.
    pub fn map_attributes(&mut self, list: AttrList) -> AttrList {
        if self.is_same_module() {
            return list;
        }
        self.attribute_lists.get(&list).copied().unwrap_or_else(|| {
            let (source, destination) = (self.source, self.destination);
            let map_set = |&set: &AttrSet| {
                let attributes = source.attributes(set).all.iter().map(|&attribute| self.map_attribute(attribute));
                destination.attr_set(&attributes.collect::<Vec<Attribute>>())
            };
            let sets: Vec<AttrSet> = source.attr_sets(list).iter().map(map_set).collect();
            *self.attribute_lists.entry(list).or_insert(destination.attr_list(&sets))
        })
    }

    fn map_attribute(&mut self, attribute: Attribute) -> Attribute {
        match attribute {
            Attribute::Flag(_) | Attribute::Int(..) => attribute,
            Attribute::Type(kind, ty) => Attribute::Type(kind, self.map_type(ty)),
            Attribute::Range(lower, upper) => Attribute::Range(self.map_value(lower), self.map_value(upper)),
            Attribute::Initializes(ranges) => Attribute::Initializes(self.map_value(ranges)),
            Attribute::String(key, value) => Attribute::String(self.map_string(key), self.map_string(value)),
        }
    }

    /// `op` with the types, attributes and synchronization scope of the destination.
    #[inline]
    pub fn map_op(&mut self, op: Op) -> Op {
        match op {
            _ if self.is_same_module() => op,
            Op::Gep(ty) => Op::Gep(self.map_type(ty)),
            Op::Alloca(alloca) => Op::Alloca(Alloca { ty: self.map_type(alloca.ty), ..alloca }),
            Op::Fence(ordering, scope) => Op::Fence(ordering, self.map_string(scope)),
            _ if let Some(access) = op.access() => {
                op.with_access(Access { scope: self.map_string(access.scope), ..access })
            }
            _ if let Some(site) = op.call_site() => {
                let (ty, attributes) = (self.map_type(site.ty), self.map_attributes(site.attributes));
                op.with_call_site(CallSite { ty, attributes, ..site })
            }
            _ => op,
        }
    }

    pub(super) fn map_constant(&mut self, value: Value) -> Value {
        if self.is_same_module() {
            return self.source.replace_in_constant(value, &mut self.constants);
        }
        if let Some(&mapped) = self.constants.get(&value) {
            return mapped;
        }
        let Some(constant) = self.source.constant(value).filter(|_| value.as_small_int().is_none()) else {
            return value;
        };
        let operands: SmallVec<Value, 8> = constant.operands().iter().map(|&operand| self.map_value(operand)).collect();
        let rebuilt: Constant<'_> = match constant {
            Constant::Global(id) => Constant::Global(self.find_or_reserve_global(id)),
            Constant::Byte(integer) => Constant::Byte(self.map_value(integer)),
            Constant::Splat(_) => Constant::Splat(operands[0]),
            Constant::Aggregate(_) => Constant::Aggregate(&operands),
            Constant::PtrAuth(_) => Constant::PtrAuth(&operands.as_chunks().0[0]),
            Constant::Expr(expr) => {
                let in_range = expr.in_range.map(|bounds| bounds.map(|bound| self.map_value(bound)));
                Constant::Expr(ConstExpr { op: self.map_op(expr.op), operands: &operands, in_range, ..expr })
            }
            Constant::BlockAddress(id, label) => Constant::BlockAddress(self.map_global(id), label),
            Constant::DsoLocalEquivalent(id) => Constant::DsoLocalEquivalent(self.map_global(id)),
            Constant::NoCfi(id) => Constant::NoCfi(self.map_global(id)),
            Constant::InlineAsm(asm) => {
                let (text, constraints) = (self.map_string(asm.text), self.map_string(asm.constraints));
                Constant::InlineAsm(InlineAsm { ty: self.map_type(asm.ty), text, constraints, ..asm })
            }
            Constant::Int(_) | Constant::Float(_) | Constant::Data(_) => constant,
            Constant::Zero | Constant::Undef | Constant::Poison => constant,
        };
        let mapped: Value = self.destination.make_constant(self.map_type(self.source.type_of(value)), rebuilt);
        *self.constants.entry(value).or_insert(mapped)
    }

    /// The global in the destination for `id`.
    ///
    /// # Panics
    /// If `id` was mapped to another kind of constant.
    pub fn map_global(&mut self, id: GlobalId) -> GlobalId {
        let mapped: Value = self.map_value(id.into());
        mapped.as_global().unwrap_or_else(|| panic!("{id} must map to a global, but maps to {mapped:?}"))
    }

    fn find_or_reserve_global(&mut self, id: GlobalId) -> GlobalId {
        let (global, destination) = (self.source.global(id), self.destination);
        let existing: Option<GlobalId> = destination.find_global(global.name());
        let is_linkable =
            |&other: &GlobalId| !global.linkage.is_local() && !destination.global(other).linkage.is_local();
        existing.filter(is_linkable).unwrap_or_else(|| {
            let declaration: GlobalId = destination.reserve_global(self.create_declaration(global));
            self.new_globals.push((id, declaration));
            declaration
        })
    }

    /// An external declaration for the destination, with the name, type and attributes of `global`.
    pub fn create_declaration(&mut self, global: &Global) -> Global {
        let mut declaration: Global = global.clone();
        declaration.kind = match &global.kind {
            GlobalKind::Variable(variable) => GlobalKind::Variable(Variable { initializer: None, ..*variable }),
            GlobalKind::Function(header) => GlobalKind::Function(FunctionHeader {
                conv: header.conv,
                gc: self.map_string(header.gc),
                ..FunctionHeader::default()
            }),
            _ if global.value_type.is_function() => GlobalKind::Function(FunctionHeader::default()),
            _ => GlobalKind::Variable(Variable::default()),
        };
        declaration.value_type = self.map_type(global.value_type);
        declaration.attributes = self.map_attributes(global.attributes);
        (declaration.section, declaration.partition) =
            (self.map_string(global.section), self.map_string(global.partition));
        (declaration.comdat, declaration.attachments) = (None, Vec::new());
        if global.linkage != Linkage::ExternWeak {
            declaration.linkage = Linkage::External;
        }
        declaration
    }
}
