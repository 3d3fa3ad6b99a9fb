//! Prints operands and constants.

use ir_core::{
    ApFloat, BlockAddressId, ConstExpr, Constant, EntityRef, FloatKind, GlobalId, InlineAsm, InstFlags, LlvmVersion,
    Op, Type, TypeKind, Value, ValueKind,
};

use super::attributes::get_flag_keywords;
use super::out::Out;
use super::{Writer, floats, function};

/// LLVM prints every lane of a non-numeric splat. Above this length, preisel prints `splat (...)` instead.
const MAX_LISTED_SPLAT: u32 = 1 << 16;

impl Writer<'_> {
    #[inline(always)]
    pub fn type_of(&self, value: Value) -> Type {
        match (self.body, value.as_inst()) {
            (Some(body), Some(inst)) => body.result_type(inst),
            (Some(body), None) => body.type_of(self.module, value),
            (None, _) => self.module.type_of(value),
        }
    }

    pub fn print_typed_value(&mut self, value: Value) {
        self.print_type(self.type_of(value));
        self.put(" ");
        self.print_value(value);
    }

    pub fn print_typed_values(&mut self, values: &[Value]) {
        self.print_separated(", ", values, |writer, &value| writer.print_typed_value(value));
    }

    #[inline(always)]
    pub fn print_value(&mut self, value: Value) {
        if !self.locals.try_print(value, &mut self.out) {
            self.print_other_value(value);
        }
    }

    fn print_other_value(&mut self, value: Value) {
        match (value.as_small_int(), value.kind(), value.interned_index()) {
            (Some((Type::I1, bit)), ..) => self.put(if bit == 0 { "false" } else { "true" }),
            (Some((_, number)), ..) => self.print_signed(number),
            (_, ValueKind::Global(id), _) => self.print_global_name(id),
            (_, ValueKind::MetadataAsValue(wrapped), _) => self.print_metadata_operand(wrapped),
            // Constants in initializers rarely repeat, so they are not cached.
            (.., Some(_)) if self.body.is_none() => self.print_constant(value),
            (.., Some(index)) => {
                self.print_cached(|w| (&mut w.constants, &mut w.out), index, |writer| writer.print_constant(value))
            }
            _ => self.put("<badref>"),
        }
    }

    pub fn print_global_name(&mut self, id: GlobalId) {
        self.put("@");
        match (self.module.global(id).name(), self.slot_tracker.global_numbers.get(id.index())) {
            ([], Some(&number)) => self.print_number(number),
            ([], None) => self.put("<badref>"),
            (name, _) => self.print_name(name),
        }
    }

    /// Prints the integer constant `value` in decimal, even if it is an `i1`.
    pub fn print_integer(&mut self, value: Value, signed: bool) {
        let Some(int) = self.module.as_int(value) else { return self.print_typed_value(value) };
        match (int.to_i64(), int.to_u64()) {
            (Some(number), _) if signed => self.print_signed(number),
            (_, Some(number)) if !signed => self.print_number(number),
            _ => self.put(int.to_decimal(signed)),
        }
    }

    #[inline(never)]
    fn print_constant(&mut self, value: Value) {
        let (Some(constant), ty) = (self.module.constant(value), self.module.type_of(value)) else { return };
        match constant {
            Constant::Int(_) => self.print_integer(value, true),
            Constant::Byte(integer) => self.print_integer(integer, true),
            Constant::Float(bits) => ty.float_kind().into_iter().for_each(|kind| self.print_float(kind, bits)),
            Constant::Zero if ty.is_byte() => self.put("0"),
            Constant::Zero
                if self.module.llvm_version() >= LlvmVersion::V23
                    && ty.is_vector()
                    && self.module.scalar_type(ty).is_ptr() =>
            {
                self.print_short_splat(self.module.zero(self.module.scalar_type(ty)))
            }
            Constant::Zero if ty.is_ptr() => self.put("null"),
            Constant::Zero if ty == Type::TOKEN => self.put("none"),
            Constant::Zero => self.put("zeroinitializer"),
            Constant::Undef => self.put("undef"),
            Constant::Poison => self.put("poison"),
            Constant::Splat(lane) => self.print_splat(ty, lane),
            Constant::Data(bytes) => self.print_data(ty, bytes),
            Constant::Aggregate(elements) => match self.module.type_kind(ty) {
                TypeKind::Struct(body) => {
                    self.print_braced(body.packed, elements, |writer, &field| writer.print_typed_value(field))
                }
                TypeKind::Array(element, _)
                    if self.module.byte_bits(element) == Some(8)
                        && let Some(bytes) = self.get_byte_string(elements) =>
                {
                    self.put("c");
                    self.print_string(&bytes);
                }
                _ => self.print_bracketed(ty, |writer| writer.print_typed_values(elements)),
            },
            Constant::Expr(expr) => self.print_expression(ty, expr),
            Constant::Global(id) => self.print_global_name(id),
            Constant::BlockAddress(id, label) => self.print_block_address(id, label),
            Constant::DsoLocalEquivalent(id) => {
                self.put("dso_local_equivalent ");
                self.print_global_name(id);
            }
            Constant::NoCfi(id) => {
                self.put("no_cfi ");
                self.print_global_name(id);
            }
            Constant::PtrAuth(operands) => {
                let last = operands.iter().rposition(|&operand| !self.module.is_zero(operand)).unwrap_or(0).max(1);
                self.put("ptrauth (");
                self.print_typed_values(&operands[..=last]);
                self.put(")");
            }
            Constant::InlineAsm(asm) => self.print_inline_asm(asm),
        }
    }

    fn print_bracketed(&mut self, ty: Type, elements: impl FnOnce(&mut Self)) {
        self.put(if ty.is_vector() { "<" } else { "[" });
        elements(self);
        self.put(if ty.is_vector() { ">" } else { "]" });
    }

    /// Returns the values of the `b8` constants `elements`, if all are numbers.
    fn get_byte_string(&self, elements: &[Value]) -> Option<Vec<u8>> {
        elements.iter().map(|&element| Some(self.module.as_byte(element)?.low_u64() as u8)).collect()
    }

    #[inline]
    fn print_float(&mut self, kind: FloatKind, bits: u128) {
        floats::print_float(&mut self.out, ApFloat { kind, bits }, self.module.llvm_version());
    }

    fn print_short_splat(&mut self, lane: Value) {
        self.put("splat (");
        self.print_typed_value(lane);
        self.put(")");
    }

    fn print_splat(&mut self, ty: Type, lane: Value) {
        let is_number =
            matches!(self.module.constant(lane), Some(Constant::Int(_) | Constant::Byte(_) | Constant::Float(_)));
        match self.module.as_vector(ty).filter(|vector| !is_number && vector.len <= MAX_LISTED_SPLAT) {
            None => self.print_short_splat(lane),
            Some(vector) if vector.scalable => {
                let mask = self.module.with_scalar(ty, Type::I32);
                for (prefix, ty) in [("shufflevector (", ty), (" insertelement (", ty)] {
                    self.put(prefix);
                    self.print_type(ty);
                }
                self.put(" poison, ");
                self.print_typed_value(lane);
                for (prefix, ty) in [(", i64 0), ", ty), (" poison, ", mask)] {
                    self.put(prefix);
                    self.print_type(ty);
                }
                self.put(" zeroinitializer)");
            }
            Some(vector) => self.print_bracketed(ty, |w| {
                w.print_separated(", ", 0..vector.len, |writer, _| writer.print_typed_value(lane))
            }),
        }
    }

    fn print_data(&mut self, ty: Type, bytes: &[u8]) {
        let element = self.module.element_type(ty, 0).unwrap_or(Type::I8);
        if ty.is_array() && element == Type::I8 {
            self.put("c");
            return self.print_string(bytes);
        }
        self.print_bracketed(ty, |writer| match element.data_size() {
            Some(2) => writer.print_numbers(element, bytes, |bytes| i16::from_le_bytes(bytes).into()),
            Some(4) => writer.print_numbers(element, bytes, |bytes| i32::from_le_bytes(bytes).into()),
            Some(8) => writer.print_numbers(element, bytes, i64::from_le_bytes),
            _ => writer.print_numbers(element, bytes, |bytes| i8::from_le_bytes(bytes).into()),
        });
    }

    fn print_numbers<const SIZE: usize>(&mut self, ty: Type, bytes: &[u8], decode: impl Fn([u8; SIZE]) -> i64) {
        self.print_separated(", ", bytes.as_chunks().0, |writer, &number| {
            writer.print_type(ty);
            writer.put(" ");
            match ty.float_kind() {
                Some(kind) => {
                    writer.print_float(kind, u128::from(decode(number) as u64) & u128::MAX >> (128 - 8 * SIZE))
                }
                None => writer.print_signed(decode(number)),
            }
        });
    }

    /// Prints each of `flags`, preceded by a space.
    #[inline(always)]
    pub fn print_flags(&mut self, flags: InstFlags) {
        if !flags.is_empty() {
            self.print_nonempty_flags(flags);
        }
    }

    fn print_nonempty_flags(&mut self, flags: InstFlags) {
        self.print_cached(
            |writer| (&mut writer.flag_sets, &mut writer.out),
            flags.bits().into(),
            |writer| {
                for keyword in get_flag_keywords(InstFlags::KEYWORDS, flags) {
                    writer.put(" ");
                    writer.put(keyword);
                }
            },
        );
    }

    fn print_expression(&mut self, ty: Type, expr: ConstExpr<'_>) {
        self.put(expr.op.keyword());
        self.print_flags(expr.flags);
        if let Some(bounds) = expr.in_range {
            self.put(" inrange(");
            self.print_separated(", ", bounds, |writer, bound| writer.print_integer(bound, true));
            self.put(")");
        }
        self.put(" (");
        if let Op::Gep(source) = expr.op {
            self.print_type(source);
            self.put(", ");
        }
        self.print_operand_list(expr.op, expr.operands);
        if let Op::Cast(_) = expr.op {
            self.put(" to ");
            self.print_type(ty);
        }
        self.put(")");
    }

    /// Prints the `operands` of `op` with their types. A shuffle mask is never printed as a `splat`.
    pub fn print_operand_list(&mut self, op: Op, operands: &[Value]) {
        if let (Op::ShuffleVector, [vectors @ .., mask]) = (op, operands)
            && let Some(Constant::Splat(lane)) = self.module.constant(*mask)
        {
            let ty = self.module.type_of(*mask);
            self.print_typed_values(vectors);
            self.put(", ");
            self.print_type(ty);
            self.put(" <");
            self.print_separated(", ", 0..self.module.element_count(ty).unwrap_or(0), |writer, _| {
                writer.print_typed_value(lane)
            });
            return self.put(">");
        }
        self.print_typed_values(operands);
    }

    fn print_block_address(&mut self, id: GlobalId, label: BlockAddressId) {
        self.put("blockaddress(");
        self.print_global_name(id);
        self.put(", %");
        match self.module.body(id).and_then(|body| Some((body, body.get_addressed_block(label)?))) {
            Some((body, block)) if body.name(block).is_empty() => {
                let number = self.block_numbers.entry(id).or_insert_with(|| function::compute_block_numbers(body))
                    [block.index()];
                self.print_number(number);
            }
            Some((body, block)) => self.print_name(body.name(block)),
            None => self.put("<badref>"),
        }
        self.put(")");
    }

    fn print_inline_asm(&mut self, asm: InlineAsm) {
        self.put("asm ");
        self.put_if(asm.side_effects, "sideeffect ");
        self.put_if(asm.align_stack, "alignstack ");
        self.put_if(asm.intel_dialect, "inteldialect ");
        self.put_if(asm.unwind, "unwind ");
        self.print_separated(", ", [asm.text, asm.constraints], |writer, text| {
            writer.print_string(writer.module.bytes(text))
        });
    }
}
