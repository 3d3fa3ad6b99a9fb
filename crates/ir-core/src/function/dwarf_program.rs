//! Translating an instruction into the DWARF operations that compute its result.
//!
//! DWARF computes in integers as wide as an address, and compares and divides them as signed. The upper bits of a
//! narrower value are unspecified, so an operation that reads them first extends its operands.

use smallvec::SmallVec;

use super::Editor;
use crate::{ApInt, BinaryOp, CastOp, DwarfSet, Inst, IntPredicate, Op, Type, Value};

/// The codes of the operations.
pub(super) mod op {
    use crate::DwarfSet;

    macro_rules! codes {
        ($($constant:ident $name:literal)*) => {
            $(pub(in super::super) const $constant: u64 = DwarfSet::Operation.named(concat!("DW_OP_", $name));)*
        };
    }

    codes! {
        CONSTU "constu" CONSTS "consts" PLUS_UCONST "plus_uconst" PLUS "plus" MINUS "minus" MUL "mul" DIV "div"
        MOD "mod" AND "and" OR "or" XOR "xor" SHL "shl" SHR "shr" SHRA "shra" OVER "over" EQ "eq" NE "ne" LT "lt"
        LE "le" GT "gt" GE "ge" STACK_VALUE "stack_value" ARG "LLVM_arg" CONVERT "LLVM_convert"
        FRAGMENT "LLVM_fragment" TAG_OFFSET "LLVM_tag_offset" ENTRY_VALUE "LLVM_entry_value"
        IMPLICIT_POINTER "LLVM_implicit_pointer"
    }
}

/// The maximum operand width of `DW_OP_LLVM_convert`.
const MAX_CONVERTED_BITS: u32 = 128;

/// Operations that turn `base`, on top of the stack, into the result of an instruction.
pub(super) struct DwarfProgram {
    pub(super) base: Value,
    /// The further operands. A `DW_OP_LLVM_arg` of the program is an index into them.
    pub(super) extra_operands: SmallVec<Value, 2>,
    operations: SmallVec<(u64, SmallVec<u64, 2>), 8>,
    /// The width of an entry of the stack.
    stack_bits: u32,
}

/// How the upper bits of an operand must be set.
#[derive(Clone, Copy, PartialEq)]
enum Extension {
    Any,
    Zero,
    Sign,
    /// The sign bit is flipped, which maps the unsigned order of full-width values to the signed order.
    Biased,
}

/// Returns the program for `inst`; `None` if DWARF cannot compute its result.
pub(super) fn translate_inst(editor: &Editor<'_>, inst: Inst) -> Option<DwarfProgram> {
    let (module, operands) = (editor.module, editor.operands(inst));
    let mut program = DwarfProgram {
        base: *operands.first()?,
        extra_operands: SmallVec::new(),
        operations: SmallVec::new(),
        stack_bits: module.layout().pointer_bits(0).min(u64::BITS),
    };
    match (editor.op(inst), operands) {
        (Op::Cast(cast), &[value]) => program.emit_cast(editor, cast, editor.ty(value), editor.ty(inst)),
        (Op::Gep(source), [_, indices @ ..]) => program.emit_gep(editor, editor.ty(inst), source, indices),
        (Op::Binary(binary), &[_, right]) => program.emit_binary(editor, binary, right),
        (Op::ICmp(predicate), &[_, right]) => program.emit_comparison(editor, predicate, right),
        _ => None,
    }?;
    let is_usable = |&operand: &Value| operand != inst.into() && !module.is_undef_or_poison(operand);
    operands.iter().all(is_usable).then_some(program)
}

/// Returns the width of `ty`, if it is an integer or a pointer that consists only of an address.
fn get_scalar_bits(editor: &Editor<'_>, ty: Type) -> Option<u32> {
    let (layout, Some(space)) = (editor.module.layout(), ty.address_space()) else { return ty.int_bits() };
    Some(layout.pointer_bits(space)).filter(|&bits| bits == layout.index_bits(space) && !layout.is_non_integral(space))
}

impl DwarfProgram {
    /// Returns whether the result has the bits of `base`.
    pub(super) fn is_identity(&self) -> bool {
        self.operations.is_empty()
    }

    fn emit(&mut self, code: u64, arguments: &[u64]) {
        self.operations.push((code, arguments.into()));
    }

    fn emit_with_constant(&mut self, code: u64, constant: u64) {
        self.emit(op::CONSTU, &[constant]);
        self.emit(code, &[]);
    }

    fn emit_offset(&mut self, offset: i64) {
        match offset {
            0 => {}
            1.. => self.emit(op::PLUS_UCONST, &[offset.unsigned_abs()]),
            _ => self.emit_with_constant(op::MINUS, offset.unsigned_abs()),
        }
    }

    /// Returns the width of `ty`, if its values fit in an entry of the stack.
    fn get_operand_bits(&self, editor: &Editor<'_>, ty: Type) -> Option<u32> {
        get_scalar_bits(editor, ty).filter(|&bits| bits <= self.stack_bits)
    }

    /// Extends the top of the stack, which has `bits` significant bits.
    fn emit_extension(&mut self, bits: u32, extension: Extension) {
        let unused_bits = u64::from(self.stack_bits - bits);
        match extension {
            Extension::Biased => self.emit_with_constant(op::XOR, 1 << (bits - 1)),
            Extension::Zero if unused_bits > 0 => self.emit_with_constant(op::AND, (1 << bits) - 1),
            Extension::Sign if unused_bits > 0 => {
                self.emit_with_constant(op::SHL, unused_bits);
                self.emit_with_constant(op::SHRA, unused_bits);
            }
            _ => {}
        }
    }

    /// Pushes `value`, which has `bits` bits.
    fn emit_operand(&mut self, editor: &Editor<'_>, value: Value, bits: u32, extension: Extension) {
        let null = || editor.module.is_zero(value).then(|| ApInt::zero(bits));
        let Some(constant) = editor.module.as_int(value).or_else(null) else {
            self.emit(op::ARG, &[self.extra_operands.len() as u64]);
            self.extra_operands.push(value);
            return self.emit_extension(bits, extension);
        };
        match extension {
            Extension::Sign if constant.is_negative() => self.emit(op::CONSTS, &[constant.sext(64).low_u64()]),
            Extension::Biased => self.emit(op::CONSTU, &[constant.low_u64() ^ 1 << (bits - 1)]),
            _ => self.emit(op::CONSTU, &[constant.low_u64()]),
        }
    }

    fn emit_cast(&mut self, editor: &Editor<'_>, cast: CastOp, from: Type, to: Type) -> Option<()> {
        use CastOp::*;
        let encoding = match cast {
            Bitcast => return Some(()),
            SExt => const { DwarfSet::Encoding.named("DW_ATE_signed") },
            Trunc | ZExt | PtrToInt | PtrToAddr | IntToPtr => const { DwarfSet::Encoding.named("DW_ATE_unsigned") },
            _ => return None,
        };
        let [from_bits, to_bits] =
            [from, to].map(|ty| get_scalar_bits(editor, ty).filter(|&bits| bits <= MAX_CONVERTED_BITS));
        if from_bits? != to_bits? {
            self.emit(op::CONVERT, &[from_bits?.into(), encoding]);
            self.emit(op::CONVERT, &[to_bits?.into(), encoding]);
        }
        Some(())
    }

    fn emit_gep(&mut self, editor: &Editor<'_>, ty: Type, source: Type, indices: &[Value]) -> Option<()> {
        let (module, pointer_bits) = (editor.module, self.get_operand_bits(editor, ty)?);
        let mut offset = 0i64;
        for term in module.gep_terms(source, indices) {
            let (index, stride) = term?;
            if let Some(constant) = module.as_i64(index) {
                offset = offset.wrapping_add(constant.wrapping_mul(stride as i64));
            } else if stride != 0 {
                let bits = self.get_operand_bits(editor, editor.ty(index))?;
                self.emit_operand(
                    editor,
                    index,
                    bits,
                    if bits < pointer_bits { Extension::Sign } else { Extension::Any },
                );
                if stride != 1 {
                    self.emit_with_constant(op::MUL, stride);
                }
                self.emit(op::PLUS, &[]);
            }
        }
        self.emit_offset(ApInt::from_i64(pointer_bits, offset).to_i64()?);
        Some(())
    }

    fn emit_binary(&mut self, editor: &Editor<'_>, binary: BinaryOp, right: Value) -> Option<()> {
        use {BinaryOp::*, Extension::*};
        let bits = self.get_operand_bits(editor, editor.ty(right))?;
        let (codes, left_extension, right_extension): (&[u64], _, _) = match binary {
            Add => (&[op::PLUS], Any, Any),
            Sub => (&[op::MINUS], Any, Any),
            Mul => (&[op::MUL], Any, Any),
            And => (&[op::AND], Any, Any),
            Or => (&[op::OR], Any, Any),
            Xor => (&[op::XOR], Any, Any),
            Shl => (&[op::SHL], Any, Zero),
            LShr => (&[op::SHR], Zero, Zero),
            AShr => (&[op::SHRA], Sign, Zero),
            SDiv => (&[op::DIV], Sign, Sign),
            // Debuggers disagree on the signedness of `DW_OP_mod`, so this is `a - a / b * b`.
            SRem => (&[op::OVER, op::OVER, op::DIV, op::MUL, op::MINUS], Sign, Sign),
            UDiv if bits < self.stack_bits => (&[op::DIV], Zero, Zero),
            URem if bits < self.stack_bits => (&[op::MOD], Zero, Zero),
            _ => return None,
        };
        match (binary, editor.module.as_i64(right)) {
            (Add, Some(addend)) => self.emit_offset(addend),
            (Sub, Some(subtrahend)) => self.emit_offset(subtrahend.wrapping_neg()),
            _ => {
                self.emit_extension(bits, left_extension);
                self.emit_operand(editor, right, bits, right_extension);
                codes.iter().for_each(|&code| self.emit(code, &[]));
            }
        }
        // A debugger reads whole bytes.
        if !bits.is_multiple_of(8) {
            self.emit_extension(bits, Zero);
        }
        Some(())
    }

    fn emit_comparison(&mut self, editor: &Editor<'_>, predicate: IntPredicate, right: Value) -> Option<()> {
        use IntPredicate::*;
        let bits = self.get_operand_bits(editor, editor.ty(right))?;
        let extension = match predicate {
            _ if predicate.is_signed() => Extension::Sign,
            _ if predicate.is_equality() || bits < self.stack_bits => Extension::Zero,
            _ => Extension::Biased,
        };
        self.emit_extension(bits, extension);
        self.emit_operand(editor, right, bits, extension);
        let code = match predicate {
            Eq => op::EQ,
            Ne => op::NE,
            Ult | Slt => op::LT,
            Ule | Sle => op::LE,
            Ugt | Sgt => op::GT,
            Uge | Sge => op::GE,
        };
        self.emit(code, &[]);
        Some(())
    }
}

/// Collects the elements of a `DIExpression`, and merges consecutive `DW_OP_plus_uconst`.
#[derive(Default)]
pub(super) struct ExpressionWriter {
    elements: SmallVec<u64, 32>,
    last_code: Option<u64>,
}

impl ExpressionWriter {
    pub(super) fn elements(&self) -> &[u64] {
        &self.elements
    }

    pub(super) fn push(&mut self, code: u64, arguments: &[u64]) {
        if let (op::PLUS_UCONST, Some(op::PLUS_UCONST), &[addend]) = (code, self.last_code, arguments)
            && let Some(last) = self.elements.last_mut()
            && let Some(sum) = last.checked_add(addend)
        {
            *last = sum;
        } else {
            self.elements.push(code);
            self.elements.extend_from_slice_copy(arguments);
            self.last_code = Some(code);
        }
    }

    /// Appends `program`, whose extra operands start at `first_extra_index` in the `DIArgList`.
    pub(super) fn push_program(&mut self, program: &DwarfProgram, first_extra_index: u64) {
        for (code, arguments) in &program.operations {
            match (*code, &arguments[..]) {
                (op::ARG, &[index]) => self.push(op::ARG, &[first_extra_index + index]),
                _ => self.push(*code, arguments),
            }
        }
    }
}
