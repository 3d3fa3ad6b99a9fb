//! Reads the records of all instructions except calls.

use ir_core::{Access, Align, Alloca, InstFlags, Op, Ordering, Str, Type};

use super::body::BodyReader;
use super::constants::canonicalize_shuffle_mask;
use super::get_entry;
use super::types::{decode_address_space, require_valid_type};
use crate::bits::{Fields, ParseResult, Record, require};
use crate::format::codes::function as code;
use crate::format::{
    Numbered, RMW_ELEMENTWISE, alloca, decode_align, decode_binary, decode_flags, decode_predicate, decode_unary,
};

/// An operation, its flags, and its result type if the operands do not determine it.
pub(super) type Operation = (Op, InstFlags, Type);

/// Reads an atomic ordering, and rejects those in `forbidden`.
fn read_ordering(fields: &mut Fields<'_>, forbidden: &[Ordering]) -> ParseResult<Ordering> {
    let ordering = Ordering::from_number(fields.take()?)?;
    require!(
        ordering != Ordering::NotAtomic && !forbidden.contains(&ordering),
        "the ordering '{name}' is invalid for this atomic instruction",
        name = ordering.keyword()
    )?;
    Ok(ordering)
}

impl BodyReader<'_> {
    /// Reads the instruction `record`, and stores its operands in [`BodyReader::operands`].
    #[inline]
    pub fn read_operation(&mut self, record: &mut Record<'_>) -> ParseResult<Operation> {
        let (fields, tables, mut explicit_type) = (&mut record.fields, self.tables, Type::VOID);
        let op = match record.code {
            code::CALL | code::INVOKE | code::CALL_BR => return self.read_call(record.code, fields),
            code::LOAD | code::ATOMIC_LOAD => {
                self.push_typed(fields)?;
                explicit_type = tables.read_type(fields)?;
                Op::Load(self.read_access(
                    fields,
                    explicit_type,
                    record.code == code::ATOMIC_LOAD,
                    Ordering::Release,
                )?)
            }
            code::STORE | code::ATOMIC_STORE => {
                let pointer = self.read_typed_value(fields)?;
                let value = self.push_typed(fields)?;
                self.operands.push(pointer);
                Op::Store(self.read_access(
                    fields,
                    self.type_of(value),
                    record.code == code::ATOMIC_STORE,
                    Ordering::Acquire,
                )?)
            }
            code::GEP => {
                let (bits, op) = (fields.take()?, Op::Gep(tables.read_non_void_type(fields)?));
                while !fields.is_empty() {
                    self.push_typed(fields)?;
                }
                return Ok((op, decode_flags(&op, bits)?, explicit_type));
            }
            code::ALLOCA => return self.read_alloca(fields),
            code::BINARY => {
                let ty = self.push_pair(fields)?;
                Op::Binary(decode_binary(fields.take()?, self.module.scalar_type(ty).is_float())?)
            }
            code::COMPARE => self.push_pair(fields).and_then(|_| decode_predicate(fields.take()?))?,
            code::CAST => {
                self.push_typed(fields)?;
                explicit_type = tables.read_type(fields)?;
                Op::Cast(Numbered::from_number(fields.take()?)?)
            }
            code::BR => {
                self.push_block(fields)?;
                if !fields.is_empty() {
                    self.push_block(fields)?;
                    self.push_value(fields, Type::I1)?;
                    self.operands.rotate_right(1);
                }
                Op::Br
            }
            code::RET if fields.is_empty() => Op::Ret,
            code::RET => self.push_typed(fields).map(|_| Op::Ret)?,
            code::PHI => {
                explicit_type = tables.read_type(fields)?;
                while fields.len() >= 2 {
                    self.push_incoming(fields, explicit_type)?;
                }
                Op::Phi
            }
            code::SELECT => {
                self.push_pair(fields)?;
                self.push_typed(fields)?;
                self.operands.rotate_right(1);
                Op::Select
            }
            code::EXTRACT_VALUE | code::INSERT_VALUE => {
                self.push_typed(fields)?;
                if record.code == code::INSERT_VALUE {
                    self.push_typed(fields)?;
                }
                while !fields.is_empty() {
                    self.operands.push(self.module.const_int(Type::I32, fields.take_u32()?.into()));
                }
                if record.code == code::INSERT_VALUE { Op::InsertValue } else { Op::ExtractValue }
            }
            code::UNREACHABLE => Op::Unreachable,
            _ => return self.read_rare_operation(record),
        };
        Ok((op, decode_flags(&op, fields.take_or_zero())?, explicit_type))
    }

    fn read_rare_operation(&mut self, record: &mut Record<'_>) -> ParseResult<Operation> {
        let (fields, tables, mut explicit_type) = (&mut record.fields, self.tables, Type::VOID);
        let op = match record.code {
            code::SWITCH => {
                let ty = tables.read_type(fields)?;
                self.push_value(fields, ty)?;
                self.push_block(fields)?;
                while !fields.is_empty() {
                    self.operands.push(self.values.get_constant(fields.take()?)?);
                    self.push_block(fields)?;
                }
                Op::Switch
            }
            code::INDIRECT_BR => {
                let ty = tables.read_type(fields)?;
                self.push_value(fields, ty)?;
                (0..fields.len()).try_for_each(|_| self.push_block(fields)).map(|()| Op::IndirectBr)?
            }
            code::UNARY => {
                self.push_typed(fields)?;
                decode_unary(fields.take()?)?
            }
            code::FREEZE => self.push_typed(fields).map(|_| Op::Freeze)?,
            code::RESUME => self.push_typed(fields).map(|_| Op::Resume)?,
            code::EXTRACT_ELEMENT => {
                self.push_typed(fields)?;
                self.push_typed(fields).map(|_| Op::ExtractElement)?
            }
            code::INSERT_ELEMENT => {
                let vector = self.push_typed(fields)?;
                self.push_value(fields, self.module.scalar_type(self.type_of(vector)))?;
                self.push_typed(fields).map(|_| Op::InsertElement)?
            }
            code::SHUFFLE => {
                self.push_pair(fields)?;
                self.push_typed(fields)?;
                let module = self.module;
                module
                    .result_type(&Op::ShuffleVector, explicit_type, &self.operands, |value| self.type_of(value))
                    .map_err(|error| self.create_type_error(error, Op::ShuffleVector, explicit_type))?;
                canonicalize_shuffle_mask(module, Op::ShuffleVector, &mut self.operands);
                Op::ShuffleVector
            }
            code::VA_ARG => {
                let list = tables.read_type(fields)?;
                self.push_value(fields, list)?;
                explicit_type = tables.read_type(fields)?;
                Op::VaArg
            }
            code::FENCE => Op::Fence(
                read_ordering(fields, &[Ordering::Unordered, Ordering::Monotonic])?,
                self.read_sync_scope(fields)?,
            ),
            code::CMPXCHG => {
                self.push_typed(fields)?;
                self.push_pair(fields)?;
                let (volatile, success) = (fields.take_flag()?, read_ordering(fields, &[Ordering::Unordered])?);
                let scope = self.read_sync_scope(fields)?;
                let failure = read_ordering(fields, &[Ordering::Unordered, Ordering::Release, Ordering::AcqRel])?;
                let (weak, align) = (fields.take_flag()?, self.read_atomic_align(fields)?);
                Op::CmpXchg { access: Access { align, volatile, ordering: success, scope }, failure, weak }
            }
            code::ATOMIC_RMW => {
                self.push_typed(fields)?;
                self.push_typed(fields)?;
                let (number, volatile) = (fields.take()?, fields.take_flag()?);
                let (ordering, scope) = (read_ordering(fields, &[Ordering::Unordered])?, self.read_sync_scope(fields)?);
                let access = Access { align: self.read_atomic_align(fields)?, volatile, ordering, scope };
                let flags = if number & RMW_ELEMENTWISE != 0 { InstFlags::ELEMENTWISE } else { InstFlags::empty() };
                return Ok((
                    Op::AtomicRmw(Numbered::from_number(number & !RMW_ELEMENTWISE)?, access),
                    flags,
                    explicit_type,
                ));
            }
            code::LANDING_PAD => {
                explicit_type = tables.read_type(fields)?;
                let cleanup = fields.take_flag()?;
                for _ in 0..fields.take()? {
                    let (is_filter, clause) = (fields.take_flag()?, self.push_typed(fields)?);
                    require!(clause.is_constant(), "a landingpad clause is not a constant")?;
                    let (ty, construct) =
                        (self.type_of(clause), if is_filter { "a filter clause" } else { "a catch clause" });
                    require_valid_type(ty.is_array() == is_filter, self.module, construct, ty)?;
                }
                Op::LandingPad { cleanup }
            }
            code::CLEANUP_RET | code::CATCH_RET => {
                self.push_value(fields, Type::TOKEN)?;
                if !fields.is_empty() {
                    self.push_block(fields)?;
                }
                if record.code == code::CATCH_RET { Op::CatchRet } else { Op::CleanupRet }
            }
            code::CATCH_PAD | code::CLEANUP_PAD => {
                self.push_value(fields, Type::TOKEN)?;
                for _ in 0..fields.take()? {
                    self.push_typed(fields)?;
                }
                if record.code == code::CATCH_PAD { Op::CatchPad } else { Op::CleanupPad }
            }
            code::CATCH_SWITCH => {
                self.push_value(fields, Type::TOKEN)?;
                let mut handlers = fields.take_counted()?;
                let has_unwind = !fields.is_empty();
                if has_unwind {
                    self.push_block(fields)?;
                }
                (0..handlers.len()).try_for_each(|_| self.push_block(&mut handlers))?;
                Op::CatchSwitch { has_unwind }
            }
            _ => return Err(record.unknown_code_error("an instruction")),
        };
        Ok((op, decode_flags(&op, fields.take_or_zero())?, explicit_type))
    }

    /// Pushes two operands of the same type, and returns that type.
    #[inline]
    fn push_pair(&mut self, fields: &mut Fields<'_>) -> ParseResult<Type> {
        let first = self.push_typed(fields)?;
        let ty = self.type_of(first);
        self.push_value(fields, ty).map(|()| ty)
    }

    fn read_sync_scope(&self, fields: &mut Fields<'_>) -> ParseResult<Str> {
        match fields.take()? {
            0 => Ok(Str::SINGLE_THREAD),
            1 => Ok(Str::EMPTY),
            id => get_entry(&self.tables.sync_scopes, id, "synchronisation scope"),
        }
    }

    /// Reads the alignment of a `cmpxchg` or `atomicrmw`, which defaults to the size of the value.
    fn read_atomic_align(&self, fields: &mut Fields<'_>) -> ParseResult<Align> {
        let get_size = || self.module.store_size(self.type_of(self.operands[1]));
        Ok(decode_align(fields.take_or_zero())?.unwrap_or_else(|| Align::at_least(get_size())))
    }

    /// Reads the access of a load or store of `ty`. The orderings `forbidden` and `acq_rel` are rejected.
    #[inline]
    fn read_access(
        &self,
        fields: &mut Fields<'_>,
        ty: Type,
        is_atomic: bool,
        forbidden: Ordering,
    ) -> ParseResult<Access> {
        let align = decode_align(fields.take()?)?;
        require!(align.is_some() || !is_atomic, "an atomic load or store has no alignment")?;
        let mut access = Access::plain(align.unwrap_or_else(|| self.module.abi_align(ty)));
        access.volatile = fields.take_flag()?;
        if is_atomic {
            (access.ordering, access.scope) =
                (read_ordering(fields, &[forbidden, Ordering::AcqRel])?, self.read_sync_scope(fields)?);
        }
        Ok(access)
    }

    #[inline]
    fn read_alloca(&mut self, fields: &mut Fields<'_>) -> ParseResult<Operation> {
        let (ty, count_type) = (self.tables.read_type(fields)?, self.tables.read_type(fields)?);
        let (count, bits) = (self.get_value(fields.take()?, || Ok(count_type))?, fields.take()?);
        self.operands.push(count);
        require!(bits & alloca::HAS_TYPE != 0, "the flags {bits:#x} of an alloca lack the explicit type bit")?;
        let (inalloca, swifterror) = (bits & alloca::INALLOCA != 0, bits & alloca::SWIFTERROR != 0);
        let align = decode_align(bits & 31 | bits >> 8 << 5)?.unwrap_or_else(|| self.module.preferred_align(ty));
        let op = Op::Alloca(Alloca { ty, align, inalloca, swifterror });
        let space =
            fields.take_optional().map_or(Ok(self.module.layout().alloca_address_space()), decode_address_space)?;
        Ok((op, InstFlags::empty(), Type::ptr(space)))
    }
}
