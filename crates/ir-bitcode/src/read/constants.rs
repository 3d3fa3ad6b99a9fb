//! Reads constants blocks, and maintains the value table.
//!
//! A constant may refer to operands that follow it in its block, so one with operands is first stored as a
//! [`LazyConstant`]. If LLVM 22 has no constant form for it, as for `zext`, it remains lazy and is expanded to
//! instructions at each use.

use ir_core::limits::MAX_NESTING;
use ir_core::{
    ApInt, BinaryOp, BlockAddressId, CastOp, ConstExpr, Constant, EntityRef, FloatKind, GlobalId, InlineAsm, InstFlags,
    MetadataAsValue, Module, Op, Type, TypeKind, Value, fold,
};
use smallvec::SmallVec;

use super::auto_upgrade::upgrade_objc_marker;
use super::types::{create_type_error, format_type, invalid_type_error, require_type, require_valid_type};
use super::{ScopedTable, Tables};
use crate::bits::{BitstreamReader, BlockSpan, Fields, ParseResult, Record, decode_signed, format_error, require};
use crate::format::codes::constant as code;
use crate::format::{
    Numbered, decode_binary, decode_flags, decode_predicate, decode_range, decode_unary, decode_wide, decode_width,
};

#[derive(Clone, Copy)]
pub(super) enum LazyConstantKind {
    Aggregate,
    PtrAuth,
    Expression(Op, InstFlags, Option<[Value; 2]>),
}

/// A constant whose operands are unresolved value IDs.
pub(super) struct LazyConstant {
    pub ty: Type,
    pub form: LazyConstantKind,
    pub operands: SmallVec<u32, 4>,
    /// The value ID of the constant.
    id: u32,
    state: VisitState,
}

#[derive(Clone, Copy, PartialEq)]
enum VisitState {
    Unvisited,
    InProgress,
    Done,
}

/// Maps value IDs to values. A [`MetadataAsValue`] entry is not an operand: it encodes the index of a [`LazyConstant`].
pub(super) struct ValueTable<'a> {
    pub values: ScopedTable<'a, Value>,
    lazy_constants: ScopedTable<'a, LazyConstant>,
    pub block_addresses: Vec<(GlobalId, BlockAddressId)>,
    bytes: Vec<u8>,
    operands: Vec<Value>,
}

impl Default for ValueTable<'_> {
    fn default() -> Self {
        ValueTable::with_shared(&[], &[])
    }
}

impl<'a> ValueTable<'a> {
    fn with_shared(values: &'a [Value], lazy_constants: &'a [LazyConstant]) -> ValueTable<'a> {
        let (values, lazy_constants) = (ScopedTable::with_shared(values), ScopedTable::with_shared(lazy_constants));
        ValueTable { values, lazy_constants, block_addresses: Vec::new(), bytes: Vec::new(), operands: Vec::new() }
    }

    /// Creates a function-level table on top of this module-level table.
    pub fn for_functions(&self) -> ValueTable<'_> {
        ValueTable::with_shared(&self.values.local, &self.lazy_constants.local)
    }

    pub fn clear(&mut self) {
        self.values.local.clear();
        self.lazy_constants.local.clear();
    }

    #[inline]
    pub fn get(&self, id: u64) -> ParseResult<Value> {
        Ok(*self.values.get(id).ok_or_else(|| format_error!("value {id} is not defined"))?)
    }

    /// Returns the lazy constant that the table entry `entry` encodes, if any.
    #[inline]
    pub fn get_lazy_constant(&self, entry: Value) -> Option<&LazyConstant> {
        self.lazy_constants.get(entry.as_wrapped()?.index() as u64)
    }

    /// Converts the table entry `entry` to a metadata operand. A constant that needs instructions becomes `poison`.
    #[inline]
    pub fn get_metadata_value(&self, module: &Module, entry: Value) -> Value {
        self.get_lazy_constant(entry).map_or(entry, |lazy_constant| module.poison(lazy_constant.ty))
    }

    /// Returns the constant with the value ID `id`, for a use at which no instruction can be inserted.
    #[inline]
    pub fn get_constant(&self, id: u64) -> ParseResult<Value> {
        let value = self.get(id)?;
        require!(value.as_wrapped().is_none(), "value {id} is a constant expression that LLVM no longer supports")?;
        require!(value.is_constant(), "value {id} is not a constant").map(|()| value)
    }

    /// Returns the global with the value ID `id`.
    pub fn get_global(&self, id: u64) -> ParseResult<GlobalId> {
        self.get(id)?.as_global().ok_or_else(|| format_error!("value {id} is not a global"))
    }

    pub fn read_block(
        &mut self,
        stream: &BitstreamReader<'_>,
        block: BlockSpan,
        module: &Module,
        tables: &Tables,
    ) -> ParseResult<()> {
        let (mut ty, first_lazy_index) = (Type::I32, self.lazy_constants.local.len());
        stream.for_each_record(block.with_text(&[code::STRING, code::C_STRING]), |record| {
            if record.code == code::SET_TYPE {
                ty = tables.read_type(&mut record.fields)?;
                let is_valid = ty.is_first_class() && !matches!(ty, Type::LABEL | Type::METADATA);
                return require_valid_type(is_valid, module, "a constant", ty);
            }
            let value = self.read_constant(module, tables, ty, record)?;
            self.values.local.push(value);
            Ok(())
        })?;
        self.materialize_constants(module, first_lazy_index).map_err(|error| error.with_offset(stream.offset(block)))
    }

    #[inline]
    fn read_constant(
        &mut self,
        module: &Module,
        tables: &Tables,
        ty: Type,
        record: &mut Record<'_>,
    ) -> ParseResult<Value> {
        let fields = &mut record.fields;
        let int_bits =
            || module.scalar_type(ty).int_bits().ok_or_else(|| invalid_type_error(module, "an integer constant", ty));
        Ok(match record.code {
            code::INTEGER => {
                module.splat(ty, module.const_apint(ApInt::from_i64(int_bits()?, decode_signed(fields.take()?))))
            }
            code::WIDE_INTEGER => module.splat(ty, module.const_apint(decode_wide(int_bits()?, fields.take_rest()))),
            code::BYTE | code::WIDE_BYTE => {
                let bits = module
                    .byte_bits(module.scalar_type(ty))
                    .ok_or_else(|| invalid_type_error(module, "a byte constant", ty))?;
                let value = match record.code {
                    code::BYTE => ApInt::from_i64(bits, decode_signed(fields.take()?)),
                    _ => decode_wide(bits, fields.take_rest()),
                };
                module.splat(ty, module.const_byte(value))
            }
            code::NULL => match module.type_kind(ty) {
                TypeKind::Target(target) if !module.target_type_info(target).has_zero => {
                    return Err(invalid_type_error(module, "a null constant", ty));
                }
                _ => module.zero(ty),
            },
            code::UNDEF => module.undef(ty),
            code::POISON => module.poison(ty),
            code::FLOAT => {
                let kind = module
                    .scalar_type(ty)
                    .float_kind()
                    .ok_or_else(|| invalid_type_error(module, "a floating-point constant", ty))?;
                let first = u128::from(fields.take()?);
                let bits = match kind {
                    FloatKind::X86Fp80 => first << 16 | u128::from(fields.take()? as u16),
                    FloatKind::Fp128 | FloatKind::PpcFp128 => first | u128::from(fields.take()?) << 64,
                    _ => first & ((1 << kind.bits()) - 1),
                };
                module.const_float(ty, bits)
            }
            code::STRING | code::C_STRING => self.read_string(module, ty, record)?,
            code::DATA => self.read_data(module, ty, fields.take_rest())?,
            code::BLOCK_ADDRESS | code::DSO_LOCAL_EQUIVALENT | code::NO_CFI => {
                fields.take()?;
                let global = self.get_global(fields.take()?)?;
                require_type(module, "a constant that refers to a global", ty, module.type_of(global.into()))?;
                let constant = match record.code {
                    code::NO_CFI => Constant::NoCfi(global),
                    code::DSO_LOCAL_EQUIVALENT => Constant::DsoLocalEquivalent(global),
                    _ => {
                        let label = BlockAddressId(fields.take_u32()?);
                        self.block_addresses.push((global, label));
                        Constant::BlockAddress(global, label)
                    }
                };
                module.make_constant(ty, constant)
            }
            code::INLINE_ASM => {
                module.make_constant(Type::PTR, Constant::InlineAsm(read_inline_asm(module, tables, fields)?))
            }
            _ => {
                let (form, operands) = read_lazy_constant(module, tables, ty, record)?;
                let id = self.values.len() as u32;
                self.lazy_constants.local.push(LazyConstant { ty, form, operands, id, state: VisitState::Unvisited });
                MetadataAsValue::new(self.lazy_constants.len() - 1).into()
            }
        })
    }

    fn read_string(&mut self, module: &Module, ty: Type, record: &mut Record<'_>) -> ParseResult<Value> {
        let (has_null, mut scratch) = (record.code == code::C_STRING, Vec::new());
        let mut text = record.take_text(&mut scratch);
        if has_null {
            text.clone_into(&mut self.bytes);
            self.bytes.push(0);
            text = &self.bytes;
        }
        match module.type_kind(ty) {
            TypeKind::Array(Type::I8, length) if length == text.len() as u64 => Ok(module.const_data(ty, text)),
            TypeKind::Array(element, length) if length == text.len() as u64 && module.byte_bits(element) == Some(8) => {
                Ok(module.const_byte_sequence(ty, text.iter().copied().map(u64::from)))
            }
            _ => Err(invalid_type_error(module, &format!("a string of {} bytes", text.len()), ty)),
        }
    }

    fn read_data(&mut self, module: &Module, ty: Type, elements: &[u64]) -> ParseResult<Value> {
        let invalid_type =
            || invalid_type_error(module, &format!("a data constant of {} elements", elements.len()), ty);
        let element = module.element_type(ty, 0).filter(|_| !ty.is_struct()).ok_or_else(invalid_type)?;
        if module.element_count(ty) != Some(elements.len() as u64) {
            return Err(invalid_type());
        }
        if matches!(module.byte_bits(element), Some(8 | 16 | 32 | 64)) {
            return Ok(module.const_byte_sequence(ty, elements.iter().copied()));
        }
        let size = element.data_size().ok_or_else(invalid_type)?;
        self.bytes.clear();
        match size {
            1 => self.bytes.extend(elements.iter().map(|&element| element as u8)),
            2 => self.bytes.extend(elements.iter().flat_map(|&element| (element as u16).to_le_bytes())),
            4 => self.bytes.extend(elements.iter().flat_map(|&element| (element as u32).to_le_bytes())),
            _ => self.bytes.extend(elements.iter().flat_map(|element| element.to_le_bytes())),
        }

        Ok(module.const_data(ty, &self.bytes))
    }

    /// Materializes the local lazy constants from the index `first` on, in postorder.
    fn materialize_constants(&mut self, module: &Module, first: usize) -> ParseResult<()> {
        let (mut stack, mut has_unmaterialized) = (SmallVec::<(usize, usize), 16>::new(), false);
        for root in first..self.lazy_constants.local.len() {
            stack.extend((self.lazy_constants.local[root].state == VisitState::Unvisited).then_some((root, 0)));
            while let Some((index, position)) = stack.pop() {
                let lazy_constant = &mut self.lazy_constants.local[index];
                lazy_constant.state = VisitState::InProgress;
                let Some(&operand) = lazy_constant.operands.get(position) else {
                    lazy_constant.state = VisitState::Done;
                    has_unmaterialized |= !self.materialize_constant(module, index)?;
                    continue;
                };
                stack.push((index, position + 1));
                let inner = self.get(operand.into())?.as_wrapped();
                if let Some(inner) = inner.and_then(|inner| inner.index().checked_sub(self.lazy_constants.shared.len()))
                {
                    require!(
                        self.lazy_constants.local[inner].state != VisitState::InProgress,
                        "the constant with value ID {operand} contains itself"
                    )?;
                    stack.extend(
                        (self.lazy_constants.local[inner].state == VisitState::Unvisited).then_some((inner, 0)),
                    );
                }
            }
        }
        if !has_unmaterialized {
            self.lazy_constants.local.truncate(first);
        }
        Ok(())
    }

    /// Type-checks the local lazy constant at `index` and stores its value in the table. Returns false if it has no
    /// constant form.
    fn materialize_constant(&mut self, module: &Module, index: usize) -> ParseResult<bool> {
        let mut operands = std::mem::take(&mut self.operands);
        let LazyConstant { ty, form, id, operands: ref ids, .. } = self.lazy_constants.local[index];
        operands.clear();
        for &id in ids {
            let operand = self.get(id.into())?;
            let is_asm =
                operand.interned_index().is_some() && matches!(module.constant(operand), Some(Constant::InlineAsm(_)));
            require!(
                operand.is_constant() && !is_asm || operand.as_wrapped().is_some(),
                "value {id} is an operand of a constant, but is not a constant"
            )?;
            operands.push(operand);
        }
        let type_of = |value: Value| {
            self.get_lazy_constant(value).map_or_else(|| module.type_of(value), |lazy_constant| lazy_constant.ty)
        };
        let is_constant = operands.iter().all(|operand| operand.is_constant());
        let constant = match form {
            LazyConstantKind::Aggregate => {
                let has_element_type =
                    |(index, &element)| module.element_type(ty, index as u64) == Some(type_of(element));
                let has_all_elements = module.element_count(ty) == Some(operands.len() as u64);
                require!(
                    has_all_elements && operands.iter().enumerate().all(has_element_type),
                    "the {count} elements of an aggregate constant do not match its type {ty}",
                    count = operands.len(),
                    ty = format_type(module, ty)
                )?;
                is_constant.then(|| module.const_aggregate(ty, &operands))
            }
            LazyConstantKind::PtrAuth => {
                operands.resize(5, module.zero(Type::PTR));
                let all @ &[pointer, key, discriminator, address, symbol] = &operands.as_chunks().0[0];
                let is_int = |value, ty| type_of(value) == ty && module.as_int(value).is_some();
                let has_pointers = [pointer, address, symbol].iter().all(|&value| type_of(value).is_ptr());
                let has_integers = is_int(key, Type::I32) && is_int(discriminator, Type::I64);
                require!(
                    is_constant && has_pointers && has_integers,
                    "the operands of 'ptrauth' must be constants: a pointer, an i32, an i64 and two pointers"
                )?;
                require_type(module, "the pointer of 'ptrauth'", type_of(pointer), ty)?;
                Some(module.make_constant(ty, Constant::PtrAuth(all)))
            }
            LazyConstantKind::Expression(op, flags, in_range) => {
                let result_type = module.result_type(&op, ty, &operands, type_of).map_err(|error| {
                    create_type_error(module, error, op, ty, &mut operands.iter().copied().map(type_of))
                })?;
                require_type(module, "a constant expression", result_type, ty)?;
                canonicalize_shuffle_mask(module, op, &mut operands);
                let expression = ConstExpr { op, flags, operands: &operands, in_range };
                (is_constant && has_constant_form(module, op)).then(|| fold::fold_const_expr(module, ty, expression))
            }
        };
        self.operands = operands;
        let Some(constant) = constant else { return Ok(false) };
        if module.constant_depth(constant) > MAX_NESTING {
            return Err(format!("a constant is nested deeper than the limit of {MAX_NESTING}").into());
        }
        self.values.local[id as usize - self.values.shared.len()] = constant;
        Ok(true)
    }
}

fn has_constant_form(module: &Module, op: Op) -> bool {
    use CastOp::*;
    match op {
        Op::Binary(op) => matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor),
        Op::Cast(op) => matches!(op, Trunc | PtrToInt | PtrToAddr | IntToPtr | Bitcast | AddrSpaceCast),
        Op::Gep(source) => !module.is_scalable(source),
        _ => matches!(op, Op::ExtractElement | Op::InsertElement | Op::ShuffleVector),
    }
}

/// Replaces `undef` lanes with `poison` in the mask among `operands`, if `op` is a `shufflevector`.
pub(super) fn canonicalize_shuffle_mask(module: &Module, op: Op, operands: &mut [Value]) {
    let (Op::ShuffleVector, [_, _, mask]) = (op, operands) else { return };
    let ty = module.type_of(*mask);
    let undef_to_poison = |&lane: &Value| if module.is_undef_or_poison(lane) { module.poison(Type::I32) } else { lane };
    match module.constant(*mask) {
        Some(Constant::Undef) => *mask = module.poison(ty),
        Some(Constant::Aggregate(lanes)) => {
            *mask = module.const_aggregate(ty, &lanes.iter().map(undef_to_poison).collect::<SmallVec<Value, 16>>());
        }
        _ => {}
    }
}

fn read_inline_asm(module: &Module, tables: &Tables, fields: &mut Fields<'_>) -> ParseResult<InlineAsm> {
    let (ty, bits) = (tables.read_type(fields)?, fields.take()?);
    require_valid_type(ty.is_function(), module, "inline assembly", ty)?;
    require!(bits >> 4 == 0, "the flags {bits:#x} of inline assembly have an unknown bit")?;
    let [side_effects, align_stack, intel_dialect, unwind] = std::array::from_fn(|bit| bits >> bit & 1 == 1);
    let mut text = fields.take_counted()?.take_text();
    upgrade_objc_marker(&mut text);
    let (text, constraints) = (module.string(text), module.string(fields.take_counted()?.take_text()));
    Ok(InlineAsm { ty, text, constraints, side_effects, align_stack, intel_dialect, unwind })
}

/// Reads the kind and the operand IDs of a constant of type `ty` that has operands.
fn read_lazy_constant(
    module: &Module,
    tables: &Tables,
    ty: Type,
    record: &mut Record<'_>,
) -> ParseResult<(LazyConstantKind, SmallVec<u32, 4>)> {
    let (fields, mut ids) = (&mut record.fields, SmallVec::new());
    // In `pattern`, `v` is a value ID, and `t` is the redundant type ID of the following value.
    let mut operands = |fields: &mut Fields<'_>, pattern: &str| {
        pattern.bytes().try_for_each(|letter| fields.take_u32().map(|id| ids.extend((letter == b'v').then_some(id))))
    };
    let without_flags = |op| LazyConstantKind::Expression(op, InstFlags::empty(), None);
    let form = match record.code {
        code::AGGREGATE => {
            (0..fields.len()).try_for_each(|_| operands(fields, "v")).map(|()| LazyConstantKind::Aggregate)?
        }
        code::SHORT_PTR_AUTH => operands(fields, "vvvv").map(|()| LazyConstantKind::PtrAuth)?,
        code::PTR_AUTH => operands(fields, "vvvvv").map(|()| LazyConstantKind::PtrAuth)?,
        code::UNARY => {
            let op = decode_unary(fields.take()?)?;
            operands(fields, "v").map(|()| without_flags(op))?
        }
        code::BINARY => {
            let op = Op::Binary(decode_binary(fields.take()?, module.scalar_type(ty).is_float())?);
            operands(fields, "vv")?;
            LazyConstantKind::Expression(op, decode_flags(&op, fields.take_or_zero())?, None)
        }
        code::CAST => {
            let op = Op::Cast(CastOp::from_number(fields.take()?)?);
            operands(fields, "tv").map(|()| without_flags(op))?
        }
        code::COMPARE => operands(fields, "tvv").and_then(|()| decode_predicate(fields.take()?)).map(without_flags)?,
        code::SELECT => operands(fields, "vvv").map(|()| without_flags(Op::Select))?,
        code::EXTRACT_ELEMENT => operands(fields, "tvtv").map(|()| without_flags(Op::ExtractElement))?,
        code::INSERT_ELEMENT => operands(fields, "vvtv").map(|()| without_flags(Op::InsertElement))?,
        code::SHUFFLE => operands(fields, "vvv").map(|()| without_flags(Op::ShuffleVector))?,
        code::RESIZING_SHUFFLE => operands(fields, "tvvv").map(|()| without_flags(Op::ShuffleVector))?,
        code::PLAIN_GEP | code::INBOUNDS_GEP | code::GEP_WITH_RANGE_INDEX | code::GEP_WITH_RANGE | code::GEP => {
            let op = Op::Gep(tables.read_non_void_type(fields)?);
            let bits = match record.code {
                code::PLAIN_GEP => 0,
                code::INBOUNDS_GEP => 1,
                // The other bits are the obsolete `inrange` index, which LLVM 22 also drops.
                code::GEP_WITH_RANGE_INDEX => fields.take()? & 1,
                _ => fields.take()?,
            };
            let mut in_range = None;
            if record.code == code::GEP_WITH_RANGE {
                // The bounds need not have the index width: clang always emits 32 bits.
                let bits = module
                    .scalar_type(module.index_type(ty))
                    .int_bits()
                    .ok_or_else(|| invalid_type_error(module, "a getelementptr", ty))?;
                let [low, high] = decode_range(decode_width(fields.take()?)?, fields)?.map(|bound| bound.sext(bits));
                require!(
                    low.scmp(&high).is_lt(),
                    "inrange({low}, {high}) is empty",
                    low = low.to_decimal(true),
                    high = high.to_decimal(true)
                )?;
                in_range = Some([low, high].map(|bound| module.const_apint(bound)));
            }
            (0..fields.len() / 2).try_for_each(|_| operands(fields, "tv"))?;
            LazyConstantKind::Expression(op, decode_flags(&op, bits)?, in_range)
        }
        _ => return Err(record.unknown_code_error("a constant")),
    };
    Ok((form, ids))
}
