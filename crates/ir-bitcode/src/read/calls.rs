//! Reads the records of `call`, `invoke`, `callbr` and operand bundles.

use ir_core::{
    AttrKind, AttrSlot, Attribute, BlockAddressId, BundleShape, CallSite, Constant, EntityRef, FunctionType, InlineAsm,
    Op, TailCallKind, Type, TypeKind, Value,
};
use smallvec::SmallVec;

use super::body::BodyReader;
use super::get_entry;
use super::globals::decode_calling_conv;
use super::instructions::Operation;
use super::types::type_mismatch_error;
use crate::bits::{Fields, ParseResult, format_error, require};
use crate::format::codes::function as code;
use crate::format::{call, decode_flags};

impl BodyReader<'_> {
    /// Reads an operand bundle of the next call.
    pub fn read_bundle(&mut self, fields: &mut Fields<'_>) -> ParseResult<()> {
        require!(self.current_block < self.block_count, "an operand bundle is outside a basic block")?;
        let tag = get_entry(&self.tables.bundle_tags, fields.take()?, "operand bundle tag")?;
        let start = self.bundle_operands.len();
        while let Some(&first) = fields.0.first() {
            let operand = if first == call::METADATA_OPERAND {
                fields.take_optional();
                self.get_metadata_operand(self.absolute_id(fields.take()?))?.into()
            } else {
                self.read_typed_value(fields)?
            };
            self.bundle_operands.push(operand);
        }
        self.bundles.push(BundleShape { tag, len: (self.bundle_operands.len() - start) as u32 });
        Ok(())
    }

    pub fn read_call(&mut self, code: u32, fields: &mut Fields<'_>) -> ParseResult<Operation> {
        let (attributes, bits) = (self.tables.get_attribute_list(fields.take()?)?, fields.take()?);
        let (mut targets, mut flag_bits, mut tail) = (SmallVec::<Value, 2>::new(), 0, None);
        // The bits that remain after removing the flags are the calling convention.
        let conv = match code {
            code::CALL => {
                let markers = [
                    (call::NO_TAIL, TailCallKind::NoTail),
                    (call::MUST_TAIL, TailCallKind::MustTail),
                    (call::TAIL, TailCallKind::Tail),
                ];
                tail = markers.iter().find(|marker| bits & marker.0 != 0).map(|marker| marker.1);
                flag_bits = if bits & call::HAS_FLAGS != 0 { fields.take()? } else { 0 };
                (bits & !(call::NO_TAIL | call::MUST_TAIL | call::HAS_FLAGS) ^ call::HAS_TYPE) >> 1
            }
            code::INVOKE => {
                targets.extend([self.read_block_operand(fields)?, self.read_block_operand(fields)?]);
                bits ^ call::INVOKE_HAS_TYPE
            }
            _ => {
                targets.push(self.read_block_operand(fields)?);
                for _ in 0..fields.take()? {
                    targets.push(self.read_block_operand(fields)?);
                }
                (bits ^ call::HAS_TYPE) >> 1
            }
        };
        let type_id = fields.take()?;
        let mut site =
            CallSite { ty: self.tables.types.get(type_id)?, attributes, conv: decode_calling_conv(conv)?, tail };
        let signature = self
            .module
            .as_function(site.ty)
            .ok_or_else(|| type_mismatch_error(self.module, "a call", site.ty, "a function type"))?;
        self.push_typed(fields)?;
        self.push_arguments(signature, fields)?;
        let variadic = self.operands[1 + signature.params.len()..].iter().map(|&argument| self.type_of(argument));
        site.attributes = self.attribute_filter.remove_incompatible(
            self.module,
            attributes,
            site.ty,
            &variadic.collect::<SmallVec<_, 8>>(),
        );
        if self.tables.types.has_typed_pointers() {
            self.add_element_type(&mut site, type_id);
        }
        let op = match code {
            code::CALL => Op::Call(site),
            code::INVOKE => Op::Invoke(site),
            _ => {
                self.drop_label_arguments(&mut site, signature, &targets[1..])?;
                Op::CallBr(
                    site,
                    u16::try_from(targets.len() - 1).map_err(|_| {
                        format_error!(
                            "a callbr has {count} indirect targets, expected at most 65535",
                            count = targets.len() - 1
                        )
                    })?,
                )
            }
        };
        if !self.bundle_operands.is_empty() {
            self.operands.append(&mut self.bundle_operands);
        }
        self.operands.extend(targets);
        Ok((op, decode_flags(&op, flag_bits)?, Type::VOID))
    }

    #[inline]
    fn push_arguments(&mut self, signature: FunctionType<'_>, fields: &mut Fields<'_>) -> ParseResult<()> {
        for &param in signature.params {
            if param == Type::METADATA {
                let wrapped = self.get_metadata_operand(self.absolute_id(fields.take()?))?;
                self.operands.push(wrapped.into());
            } else {
                self.push_value(fields, param)?;
            }
        }
        while signature.variadic && !fields.is_empty() {
            self.push_typed(fields)?;
        }
        Ok(())
    }

    /// Adds `elementtype` to a call of an ARM exclusive load or store, whose access width came from the typed pointer
    /// in the function type `type_id`.
    fn add_element_type(&self, site: &mut CallSite, type_id: u64) {
        let intrinsic = self.operands[0].as_global().and_then(|callee| self.module.global(callee).intrinsic());
        let index = match intrinsic.map(|intrinsic| intrinsic.name()) {
            Some("aarch64.ldxr" | "aarch64.ldaxr" | "arm.ldrex" | "arm.ldaex") => 0,
            Some("aarch64.stxr" | "aarch64.stlxr" | "arm.strex" | "arm.stlex") => 1,
            _ => return,
        };
        if !self.module.attributes_at(site.attributes, AttrSlot::Param(index)).has(AttrKind::ElementType)
            && let Some(pointee) = self.tables.types.get_parameter_pointee(type_id, index)
        {
            let attribute = Attribute::Type(AttrKind::ElementType, pointee);
            site.attributes = self.module.with_attribute(site.attributes, AttrSlot::Param(index), attribute);
        }
    }

    /// Upgrades an `asm goto` of LLVM 14, which passed the address of each of `labels` as an argument, to `!`
    /// constraints.
    fn drop_label_arguments(
        &mut self,
        site: &mut CallSite,
        signature: FunctionType<'_>,
        labels: &[Value],
    ) -> ParseResult<()> {
        let mismatch = || {
            format_error!(
                "the last arguments of a callbr are not the addresses of its {count} indirect targets",
                count = labels.len()
            )
        };
        let module = self.module;
        let Some(Constant::InlineAsm(asm)) = module.constant(self.operands[0]) else { return Ok(()) };
        let constraints = module.bytes(asm.constraints).split(|&byte| byte == b',');
        if labels.is_empty() || constraints.clone().any(|constraint| constraint.starts_with(b"!")) {
            return Ok(());
        }
        let kept_count =
            signature.params.len().checked_sub(labels.len()).filter(|_| !signature.variadic).ok_or_else(mismatch)?;
        let address = |label: &Value| {
            let label = BlockAddressId(label.as_block()?.index() as u32);
            Some(Constant::BlockAddress(self.function.id(), label))
        };
        let label_arguments = self.operands[1 + kept_count..].iter().map(|&argument| module.constant(argument));
        if !label_arguments.eq(labels.iter().map(address)) {
            return Err(mismatch());
        }
        let mut argument = 0;
        let marked = constraints.map(|constraint| {
            let has_argument = constraint.starts_with(b"=*") || !matches!(constraint.first(), Some(b'=' | b'~'));
            argument += usize::from(has_argument);
            [if has_argument && argument > kept_count { &b"!"[..] } else { b"" }, constraint].concat()
        });
        let constraints = module.string(marked.collect::<Vec<_>>().join(&b','));
        site.ty =
            module.make_type(TypeKind::Function(FunctionType { params: &signature.params[..kept_count], ..signature }));
        self.operands.truncate(1 + kept_count);
        self.operands[0] =
            module.make_constant(Type::PTR, Constant::InlineAsm(InlineAsm { ty: site.ty, constraints, ..asm }));
        Ok(())
    }
}
