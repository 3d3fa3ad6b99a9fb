//! Random types, constants, attributes and metadata, valid or not.

use std::cell::RefCell;

use preisel::ir::*;

pub struct Random(RefCell<fastrand::Rng>);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(RefCell::new(fastrand::Rng::with_seed(seed)))
    }

    pub fn pick_index(&self, count: usize) -> usize {
        self.0.borrow_mut().usize(..count)
    }

    pub fn is_one_in(&self, count: usize) -> bool {
        self.pick_index(count) == 0
    }

    pub fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.pick_index(choices.len())]
    }

    pub fn pick_optional<T: Copy>(&self, choices: &[T]) -> Option<T> {
        self.is_one_in(2).then(|| self.pick(choices))
    }

    pub fn pick_number(&self) -> u64 {
        self.pick(&[
            0,
            0,
            1,
            1,
            2,
            3,
            4,
            8,
            17,
            36,
            255,
            256,
            1024,
            1 << 16,
            1 << 31,
            u32::MAX.into(),
            1 << 32,
            1 << 33 | 2,
            u64::MAX,
        ])
    }

    pub fn pick_name(&self) -> &'static [u8] {
        self.pick(&[&b""[..], b"a", b"b", b"c.1", b"7", b"two words", b"a\0b", b"\"\\5C", b"\xff\n"])
    }

    pub fn pick_align(&self) -> Align {
        self.pick(&[Align::ONE, Align::at_least(8), Align::MAX])
    }

    pub fn pick_flags(&self) -> InstFlags {
        if self.is_one_in(3) { InstFlags::from_bits_retain(1 << self.pick_index(16)) } else { InstFlags::empty() }
    }

    pub fn create_list<T>(&self, create_element: impl FnMut() -> T) -> Vec<T> {
        std::iter::repeat_with(create_element).take(self.pick_index(4)).collect()
    }

    /// Returns any global that was ever added, removed ones included.
    pub fn pick_global(&self, module: &Module) -> GlobalId {
        GlobalId::new(self.pick_index(module.global_count()))
    }

    pub fn create_type(&self, module: &Module, depth: u32) -> Type {
        let create_part = || self.create_type(module, depth - 1);
        match self.pick_index(if depth == 0 { 8 } else { 16 }) {
            0..6 => {
                self.pick(&[Type::I1, Type::I8, Type::I32, Type::I64, Type::int(77), Type::PTR, Type::PTR, Type::FLOAT])
            }
            6 => self.pick(&[
                Type::VOID,
                Type::LABEL,
                Type::METADATA,
                Type::TOKEN,
                Type::X86_AMX,
                Type::ptr(3),
                Type::HALF,
            ]),
            7 if self.is_one_in(2) => module.byte_type(self.pick(&[1, 8, 32])),
            7 => Type::float(self.pick(FloatKind::ALL)),
            8 | 9 => module.make_type(TypeKind::Vector(VectorType {
                element: create_part(),
                len: self.pick(&[0, 1, 2, 2]),
                scalable: self.is_one_in(4),
            })),
            10 | 11 => module.array_type(create_part(), self.pick(&[0, 1, 2])),
            12 => module.struct_type(&self.create_list(create_part)),
            13 => {
                let ty = module.new_struct(module.string(self.pick_name()));
                let fields =
                    self.create_list(|| if self.is_one_in(8) { module.array_type(ty, 1) } else { create_part() });
                if !self.is_one_in(4) {
                    module.set_struct_body(ty, StructType { fields: &fields, packed: self.is_one_in(2) });
                }
                ty
            }
            14 => module.make_type(TypeKind::Function(FunctionType {
                result: create_part(),
                params: &self.create_list(create_part),
                variadic: self.is_one_in(3),
            })),
            _ => {
                let name = module.string(self.pick(&[
                    "",
                    "t",
                    "spirv.Image",
                    "spirv.Event",
                    "aarch64.svcount",
                    "wasm.funcref",
                    "amdgpu.stridemark",
                ]));
                let types = self.is_one_in(3).then(create_part);
                module.make_type(TypeKind::Target(TargetType {
                    name,
                    types: types.as_slice(),
                    ints: self.pick_optional(&[0, 5]).as_slice(),
                }))
            }
        }
    }

    pub fn create_any_constant(&self, module: &Module, depth: u32) -> Value {
        self.create_constant(module, self.create_type(module, depth), depth)
    }

    /// Returns a constant that is usually, but not always, of the type `ty`.
    pub fn create_constant(&self, module: &Module, ty: Type, depth: u32) -> Value {
        let create_element = |index| match module.element_type(ty, index).filter(|_| !self.is_one_in(12)) {
            Some(element) => self.create_constant(module, element, depth - 1),
            None => self.create_any_constant(module, 0),
        };
        let global = self.pick_global(module);
        match self.pick_index(if depth == 0 { 6 } else { 14 }) {
            0 => module
                .make_constant(ty, [Constant::Undef, Constant::Poison, Constant::Zero][self.pick_index(3)].clone()),
            1 => module.make_constant(ty, Constant::Float(self.pick_number().into())),
            2 => module.make_constant(ty, Constant::Byte(module.const_int(self.pick(&[Type::I8, Type::I32]), 1))),
            3..9 if ty.is_int() => module.const_int(ty, self.pick_number() as i64),
            3..6 if ty.is_ptr() => global.into(),
            3..6 => module.zero(ty),
            6..9 if module.element_count(ty).is_some() => {
                let count = module.element_count(ty).unwrap_or(0) + u64::from(self.is_one_in(10));
                module.const_aggregate(ty, &(0..count).map(create_element).collect::<Vec<Value>>())
            }
            6..10 => {
                let label = module
                    .body(global)
                    .and_then(|body| body.block_addresses().next())
                    .map_or(BlockAddressId(9), |entry| entry.0);
                let constants = [
                    Constant::NoCfi(global),
                    Constant::DsoLocalEquivalent(global),
                    Constant::BlockAddress(global, label),
                ];
                module.make_constant(ty, constants[self.pick_index(3)].clone())
            }
            10 => module.splat(ty, create_element(0)),
            11 => module.const_data(ty, &[1, 2, 3, 4, 5, 6, 7, 8][..self.pick(&[1, 2, 4, 8])]),
            _ => self.create_expression(module, global),
        }
    }

    /// Its operands depend on the address of `global`, so the readers do not fold it.
    fn create_expression(&self, module: &Module, global: GlobalId) -> Value {
        let create = |ty, op, flags, operands: &[Value], in_range| {
            module.make_constant(ty, Constant::Expr(ConstExpr { op, flags, operands, in_range }))
        };
        let create_bound = || module.const_int(self.pick(&[Type::I64, Type::I64, Type::I32]), self.pick(&[-4, 0, 8]));
        let in_range = self.is_one_in(4).then(|| [create_bound(), create_bound()]);
        let address = create(Type::I64, Op::Cast(CastOp::PtrToInt), InstFlags::empty(), &[global.into()], None);
        let (offset, flags) = (module.const_int(Type::I64, 3), self.pick_flags());
        let sum = create(Type::I64, Op::Binary(BinaryOp::Add), InstFlags::empty(), &[address, offset], None);
        match self.pick_index(3) {
            0 => create(Type::I64, Op::Binary(self.pick(BinaryOp::ALL)), flags, &[address, offset], in_range),
            1 => create(Type::I32, Op::Cast(self.pick(&[CastOp::Trunc, CastOp::ZExt])), flags, &[sum], in_range),
            _ => create(Type::PTR, Op::Gep(self.create_type(module, 1)), flags, &[global.into(), offset], in_range),
        }
    }

    pub fn create_attribute(&self, module: &Module) -> Attribute {
        let has_payload = |kind: &&AttrKind| kind.payload() != AttrPayload::Flag;
        let with_payload: Vec<AttrKind> = AttrKind::ALL.iter().filter(has_payload).copied().collect();
        let kind = self.pick(if self.is_one_in(3) { AttrKind::ALL } else { &with_payload });
        let create_bound = || self.create_constant(module, Type::I32, 0);
        match if self.is_one_in(10) { self.pick(&with_payload) } else { kind }.payload() {
            _ if self.is_one_in(6) => {
                Attribute::String(module.string(self.pick_name()), module.string(self.pick_name()))
            }
            // Reading bitcode upgrades `strictfp`, as in LLVM.
            AttrPayload::Flag if kind == AttrKind::StrictFp => AttrKind::Cold.into(),
            AttrPayload::Flag => Attribute::Flag(kind),
            AttrPayload::Type => Attribute::Type(kind, self.create_type(module, 2)),
            AttrPayload::Int => Attribute::Int(kind, self.pick_number()),
            AttrPayload::Range => Attribute::Range(create_bound(), create_bound()),
            AttrPayload::RangeList => {
                Attribute::Initializes(self.create_constant(module, module.array_type(Type::I64, 2), 1))
            }
        }
    }

    pub fn add_attribute(&self, module: &Module, list: AttrList) -> AttrList {
        let slot = self.pick(&[
            AttrSlot::Function,
            AttrSlot::Function,
            AttrSlot::Result,
            AttrSlot::Param(0),
            AttrSlot::Param(1),
        ]);
        module.with_attribute(list, slot, self.create_attribute(module))
    }

    pub fn create_metadata(&self, module: &Module, depth: u32) -> Md {
        match self.pick_index(if depth == 0 { 4 } else { 7 }) {
            0 => Md::NULL,
            1 => module.md_string(self.pick_name()),
            2 => module.md_constant(module.const_int(Type::I64, self.pick(&[0, 1, 64]))),
            3 => module.md_constant(self.create_any_constant(module, 1)),
            _ => self.create_node(module, depth - 1),
        }
    }

    pub fn create_node(&self, module: &Module, depth: u32) -> Md {
        let kind = if self.is_one_in(4) { NodeKind::Tuple } else { self.pick(NodeKind::ALL) };
        let mut node = match kind {
            NodeKind::Tuple => NodeBuf::tuple(&self.create_list(|| self.create_metadata(module, depth))),
            NodeKind::Expression => {
                return module.make_node(&NodeBuf::expression(&self.create_list(|| self.pick_number())));
            }
            _ => NodeBuf::new(kind),
        };
        for &field in kind
            .schema()
            .fields
            .iter()
            .filter(|field| field.required || field.ty == FieldType::BigInt || self.is_one_in(6))
        {
            match field.ty {
                FieldType::OperandList => node.push_operands(&[self.create_metadata(module, depth)]),
                FieldType::String if !self.is_one_in(6) => _ = node.set(field, module.md_string(self.pick_name())),
                ty if ty.is_operand() => _ = node.set(field, self.create_metadata(module, depth)),
                _ => _ = node.set_int(field, self.pick_number()),
            }
        }
        // The readers make a type with an identifier distinct.
        let has_identifier = !node.as_node().get_named("identifier").is_null();
        module.make_node(node.set_distinct(has_identifier || self.is_one_in(3)))
    }
}
