//! The instruction builder.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use crate::{
    Access, Align, Alloca, Attachment, BinaryOp, Block, CastOp, Editor, FloatPredicate, InsertPoint, Inst, InstFlags,
    IntPredicate, Md, Op, RmwOp, Type, Value, fold,
};

/// A constant folder. It takes the operation, flags, result type and operands of a new instruction, and may return an
/// existing value to use instead.
pub type Folder = fn(&Editor<'_>, Op, InstFlags, Type, &[Value]) -> Option<Value>;

/// Inserts instructions at an insertion point. It dereferences to an [`Editor`].
///
/// The methods that return a [`Value`] may fold and insert nothing. Ill-typed operands do not panic: the instruction is
/// created, and the verifier reports the error.
pub struct Builder<'a> {
    editor: Editor<'a>,
    /// The insertion point.
    pub position: InsertPoint,
    /// The `!dbg` of new instructions.
    pub location: Md,
    /// The other attachments of new instructions.
    pub attachments: SmallVec<Attachment, 2>,
    /// The fast-math flags of new instructions that support them.
    pub fast_math: InstFlags,
    /// The folder for new instructions. The default folds operations on constants, unless the result is too large.
    pub folder: Folder,
}

impl<'a> Deref for Builder<'a> {
    type Target = Editor<'a>;
    fn deref(&self) -> &Editor<'a> {
        &self.editor
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.editor
    }
}

impl<'a> Builder<'a> {
    /// The default [`Folder`].
    pub const FOLD_CONSTANTS: Folder = |editor, op, flags, ty, operands| {
        operands
            .iter()
            .all(|operand| operand.is_constant())
            .then(|| fold::fold_operation(editor.module, op, flags, ty, operands))?
    };

    /// Creates a builder that inserts through `editor` at `position`, with the debug location `location`.
    pub fn new(editor: Editor<'a>, position: InsertPoint, location: Md) -> Builder<'a> {
        let (attachments, fast_math, folder) = (SmallVec::new(), InstFlags::empty(), Builder::FOLD_CONSTANTS);
        Builder { editor, position, location, attachments, fast_math, folder }
    }

    /// Returns the block that contains the insertion point.
    pub fn block(&self) -> Block {
        self.block_at(self.position)
    }

    /// Moves the insertion point to the end of `block`.
    pub fn switch_to(&mut self, block: Block) {
        self.position = InsertPoint::End(block);
    }

    fn infer_flags_and_type(
        &self,
        op: Op,
        mut flags: InstFlags,
        explicit_type: Type,
        operands: &[Value],
    ) -> Result<(InstFlags, Type), Type> {
        let ty =
            self.module.result_type(&op, explicit_type, operands, |value| self.ty(value)).map_err(|_| explicit_type)?;
        if !self.fast_math.is_empty() && (matches!(op, Op::FCmp(_)) || self.module.supports_fast_math(ty)) {
            flags |= self.fast_math & op.possible_flags();
        }
        Ok((flags, ty))
    }

    fn insert_inst(&mut self, op: Op, flags: InstFlags, ty: Type, operands: &[Value]) -> Inst {
        let inst = self.editor.insert(self.position, op, flags, ty, operands);
        self.editor.set_location(inst, self.location);
        self.editor.set_attachments(inst, &self.attachments);
        inst
    }

    /// Creates an instruction of `op` with `flags` and `operands`, without folding. `explicit_type` is as for
    /// [`Module::result_type`](crate::Module::result_type).
    pub fn create_inst(&mut self, op: Op, flags: InstFlags, explicit_type: Type, operands: &[Value]) -> Inst {
        let (flags, ty) =
            self.infer_flags_and_type(op, flags, explicit_type, operands).unwrap_or_else(|ty| (flags, ty));
        self.insert_inst(op, flags, ty, operands)
    }

    /// Like [`Builder::create_inst`], but tries the folder first.
    pub fn fold_or_create_inst(&mut self, op: Op, flags: InstFlags, explicit_type: Type, operands: &[Value]) -> Value {
        match self.infer_flags_and_type(op, flags, explicit_type, operands) {
            Ok((flags, ty)) => (self.folder)(self, op, flags, ty, operands)
                .unwrap_or_else(|| self.insert_inst(op, flags, ty, operands).into()),
            Err(ty) => self.insert_inst(op, flags, ty, operands).into(),
        }
    }

    fn create_side_effect(&mut self, op: Op, operands: &[Value]) -> Inst {
        self.create_inst(op, InstFlags::empty(), Type::VOID, operands)
    }

    fn fold_or_create_inferred(&mut self, op: Op, flags: InstFlags, operands: &[Value]) -> Value {
        self.fold_or_create_inst(op, flags, self.ty(operands[0]), operands)
    }

    /// Sets the name of `value` to `name` if it is an unnamed instruction, and returns `value`.
    pub fn named(&mut self, value: impl Into<Value>, name: &str) -> Value {
        let value = value.into();
        if value.as_inst().is_some() && self.name(value).is_empty() {
            self.set_name(value, name);
        }
        value
    }

    /// Creates `op left, right` without flags.
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.binary_with(op, InstFlags::empty(), left, right)
    }

    /// Creates `op left, right` with `flags`.
    pub fn binary_with(&mut self, op: BinaryOp, flags: InstFlags, left: Value, right: Value) -> Value {
        self.fold_or_create_inferred(Op::Binary(op), flags, &[left, right])
    }

    /// Creates the integer operation `op left, right` with the constant `right`.
    pub fn binary_imm(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        self.binary(op, left, self.module.const_int(self.ty(left), right))
    }

    /// Creates `xor value, -1`.
    pub fn not(&mut self, value: Value) -> Value {
        self.binary_imm(BinaryOp::Xor, value, -1)
    }

    /// Creates `fneg value`.
    pub fn fneg(&mut self, value: Value) -> Value {
        self.fold_or_create_inferred(Op::FNeg, InstFlags::empty(), &[value])
    }

    /// Creates `freeze value`.
    pub fn freeze(&mut self, value: Value) -> Value {
        self.fold_or_create_inferred(Op::Freeze, InstFlags::empty(), &[value])
    }

    /// Creates `icmp predicate left, right`.
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.fold_or_create_inst(Op::ICmp(predicate), InstFlags::empty(), Type::I1, &[left, right])
    }

    /// Creates `fcmp predicate left, right`.
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.fold_or_create_inst(Op::FCmp(predicate), InstFlags::empty(), Type::I1, &[left, right])
    }

    /// Creates `select condition, if_true, if_false`.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.fold_or_create_inst(Op::Select, InstFlags::empty(), self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Creates the cast `op` of `value` to the type `to`. Returns `value` if it already has that type.
    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        if self.ty(value) == to {
            value
        } else {
            self.fold_or_create_inst(Op::Cast(op), InstFlags::empty(), to, &[value])
        }
    }

    /// Converts the integer `value` to the type `to` with `trunc`, `sext` if `signed`, or `zext`.
    pub fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let bits = |ty| self.module.scalar_type(ty).int_bits();
        let widen = if signed { CastOp::SExt } else { CastOp::ZExt };
        self.cast(if bits(self.ty(value)) > bits(to) { CastOp::Trunc } else { widen }, value, to)
    }

    /// Converts `value` to the type `to` with `ptrtoint`, `inttoptr` or `bitcast`.
    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        let is_pointer = |ty| self.module.scalar_type(ty).is_ptr();
        let op = match (is_pointer(self.ty(value)), is_pointer(to)) {
            (true, false) => CastOp::PtrToInt,
            (false, true) => CastOp::IntToPtr,
            _ => CastOp::Bitcast,
        };
        self.cast(op, value, to)
    }

    /// Returns the bits of `value`, a scalar or a fixed vector, as one integer.
    pub fn cast_to_integer(&mut self, mut value: Value) -> Value {
        let (module, ty) = (self.module, self.ty(value));
        if module.scalar_type(ty).is_ptr() {
            value = self.reinterpret(value, module.int_ptr_type(ty));
        }
        self.reinterpret(value, Type::int(module.size_in_bits(ty) as u32))
    }

    /// Converts the integer `value` to the type `ty`. It is the inverse of [`Builder::cast_to_integer`].
    pub fn cast_from_integer(&mut self, mut value: Value, ty: Type) -> Value {
        if self.module.scalar_type(ty).is_ptr() {
            value = self.reinterpret(value, self.module.int_ptr_type(ty));
        }
        self.reinterpret(value, ty)
    }

    /// Creates a `getelementptr` of `base` and `indices` with the source element type `source`.
    pub fn gep(&mut self, source: Type, flags: InstFlags, base: Value, indices: &[Value]) -> Value {
        self.fold_or_create_inferred(Op::Gep(source), flags, &prepend(base, indices))
    }

    /// Creates `extractvalue aggregate, index`.
    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        self.fold_or_create_inferred(
            Op::ExtractValue,
            InstFlags::empty(),
            &[aggregate, self.module.const_int(Type::I32, index.into())],
        )
    }

    /// Creates `insertvalue aggregate, element, index`.
    pub fn insert_value(&mut self, aggregate: Value, element: Value, index: u32) -> Value {
        self.fold_or_create_inferred(
            Op::InsertValue,
            InstFlags::empty(),
            &[aggregate, element, self.module.const_int(Type::I32, index.into())],
        )
    }

    /// Creates `extractelement vector, i64 index`.
    pub fn extract_element(&mut self, vector: Value, index: u32) -> Value {
        self.fold_or_create_inferred(
            Op::ExtractElement,
            InstFlags::empty(),
            &[vector, self.module.const_int(Type::I64, index.into())],
        )
    }

    /// Creates `insertelement vector, lane, i64 index`.
    pub fn insert_element(&mut self, vector: Value, lane: Value, index: u32) -> Value {
        self.fold_or_create_inferred(
            Op::InsertElement,
            InstFlags::empty(),
            &[vector, lane, self.module.const_int(Type::I64, index.into())],
        )
    }

    /// Creates a `shufflevector` of the fixed vectors `first` and `second`. `None` in `mask` is `poison`.
    pub fn shuffle(&mut self, first: Value, second: Value, mask: impl IntoIterator<Item = Option<u32>>) -> Value {
        let module = self.module;
        let lane = |lane: Option<u32>| {
            lane.map_or_else(|| module.poison(Type::I32), |i| module.const_int(Type::I32, i.into()))
        };
        let lanes: SmallVec<Value, 16> = mask.into_iter().map(lane).collect();
        let mask = module.const_aggregate(module.vector_type(Type::I32, lanes.len() as u32), &lanes);
        self.fold_or_create_inferred(Op::ShuffleVector, InstFlags::empty(), &[first, second, mask])
    }

    /// Creates an `alloca` of one `ty` with the alignment `align`, in the data layout's alloca address space.
    pub fn alloca(&mut self, ty: Type, align: Align) -> Inst {
        let pointer = Type::ptr(self.module.layout().alloca_address_space());
        let op = Op::Alloca(Alloca { ty, align, inalloca: false, swifterror: false });
        self.create_inst(op, InstFlags::empty(), pointer, &[self.module.const_int(Type::I32, 1)])
    }

    /// Creates a `load` of `ty` from `pointer`.
    pub fn load(&mut self, ty: Type, pointer: Value, access: Access) -> Inst {
        self.create_inst(Op::Load(access), InstFlags::empty(), ty, &[pointer])
    }

    /// Creates a `store` of `value` to `pointer`.
    pub fn store(&mut self, value: Value, pointer: Value, access: Access) -> Inst {
        self.create_side_effect(Op::Store(access), &[value, pointer])
    }

    /// Creates `atomicrmw op pointer, value`. `access` must be atomic.
    pub fn atomic_rmw(&mut self, op: RmwOp, pointer: Value, value: Value, access: Access) -> Inst {
        self.create_side_effect(Op::AtomicRmw(op, access), &[pointer, value])
    }

    /// Creates a `switch` on `value`. Each of `cases` is an integer constant and its destination.
    pub fn switch(&mut self, value: Value, default: Block, cases: &[(Value, Block)]) -> Inst {
        let cases = cases.iter().flat_map(|&(case, target)| [case, target.into()]);
        self.create_side_effect(
            Op::Switch,
            &[value, default.into()].into_iter().chain(cases).collect::<SmallVec<Value, 8>>(),
        )
    }

    /// Creates a `phi` of type `ty` with the entries `incoming`.
    /// [`Function::add_incoming`](crate::Function::add_incoming) adds more.
    pub fn phi(&mut self, ty: Type, incoming: &[(Value, Block)]) -> Inst {
        let operands: SmallVec<Value, 8> = incoming.iter().flat_map(|&(value, block)| [value, block.into()]).collect();
        self.create_inst(Op::Phi, InstFlags::empty(), ty, &operands)
    }

    /// Creates an unconditional `br` to `target`.
    pub fn jump(&mut self, target: Block) -> Inst {
        self.create_side_effect(Op::Br, &[target.into()])
    }

    /// Creates `br condition, if_true, if_false`.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) -> Inst {
        self.create_side_effect(Op::Br, &[condition, if_true.into(), if_false.into()])
    }

    /// Creates a `ret` of `value`, or `ret void` for `None`.
    pub fn ret(&mut self, value: Option<Value>) -> Inst {
        self.create_side_effect(Op::Ret, value.as_slice())
    }

    /// Creates `unreachable`.
    pub fn unreachable(&mut self) -> Inst {
        self.create_side_effect(Op::Unreachable, &[])
    }
}

fn prepend(first: Value, rest: &[Value]) -> SmallVec<Value, 8> {
    std::iter::once(first).chain(rest.iter().copied()).collect()
}
