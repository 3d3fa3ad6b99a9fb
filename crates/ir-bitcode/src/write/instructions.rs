//! Encodes instruction records.

use ir_core::{Access, Call, Function, Inst, InstFlags, Op, TailCallKind, Type, Value};

use super::local_ids::LocalIds;
use super::value_enumerator::ValueEnumerator;
use crate::bits::{BlockWriter, encode_signed};
use crate::format::codes::function as code;
use crate::format::{
    FIRST_INT_PREDICATE, Numbered, RMW_ELEMENTWISE, alloca, call, encode_align, encode_binary, encode_flags,
};

pub(super) struct InstEncoder<'a> {
    pub ids: &'a ValueEnumerator<'a>,
    pub locals: &'a LocalIds,
    pub body: &'a Function,
    /// The value ID of the next instruction result.
    pub next_id: u64,
    pub fields: &'a mut Vec<u64>,
}

impl InstEncoder<'_> {
    #[inline]
    pub fn write_instruction(&mut self, out: &mut BlockWriter<'_>, inst: Inst) {
        let (op, ty) = (self.body.op(inst), self.body.result_type(inst));
        self.fields.clear();
        let code = match op {
            Op::Call(_) | Op::Invoke(_) | Op::CallBr(..) => self.encode_call(
                out,
                op,
                self.body.call(inst).expect("a call instruction must have a callee and its targets"),
            ),
            _ => self.encode_operation(inst, op, ty),
        };
        out.write_record(code, self.fields);
        self.next_id += u64::from(ty != Type::VOID);
    }

    #[inline(always)]
    fn value_id(&self, value: Value) -> u64 {
        self.locals.value_id(self.ids, value)
    }

    #[inline(always)]
    fn type_of(&self, value: Value) -> Type {
        self.body.type_of(self.ids.module, value)
    }

    #[inline(always)]
    fn push_type(&mut self, ty: Type) {
        self.fields.push(self.ids.type_id(ty));
    }

    /// Pushes `id` as a 32-bit offset back from the next value ID.
    #[inline(always)]
    fn push_relative_id(&mut self, id: u64) {
        self.fields.push((self.next_id.wrapping_sub(id) as u32).into());
    }

    /// Pushes the operand `value`, whose type the reader can infer.
    #[inline(always)]
    fn push_value(&mut self, value: Value) {
        self.push_relative_id(self.value_id(value));
    }

    /// Pushes the operand `value`, followed by its type if it is a forward reference.
    #[inline(always)]
    fn push_typed(&mut self, value: Value) {
        let id = self.value_id(value);
        self.push_relative_id(id);
        if id >= self.next_id {
            self.push_type(self.type_of(value));
        }
    }

    #[inline(always)]
    fn push_block(&mut self, block: Value) {
        self.fields.push(
            self.locals.blocks[block.as_block().expect("a branch target or PHI predecessor must be a basic block")]
                .into(),
        );
    }

    fn push_blocks(&mut self, blocks: &[Value]) {
        blocks.iter().for_each(|&block| self.push_block(block));
    }

    fn push_all_typed(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.push_typed(value));
    }

    /// Pushes the first two `operands`, whose types the reader infers from the first.
    #[inline(always)]
    fn push_pair(&mut self, operands: &[Value]) {
        self.push_typed(operands[0]);
        self.push_value(operands[1]);
    }

    /// Pushes the `access` of a load or store, and returns the matching record code: `plain` or `atomic`.
    #[inline(always)]
    fn push_access(&mut self, access: Access, plain: u32, atomic: u32) -> u32 {
        self.fields.extend([encode_align(Some(access.align)), access.volatile.into()]);
        if !access.is_atomic() {
            return plain;
        }
        self.fields.extend([access.ordering.number(), self.ids.sync_scopes.id(access.scope)]);
        atomic
    }

    #[inline]
    fn encode_operation(&mut self, inst: Inst, op: Op, ty: Type) -> u32 {
        let (operands, flags) = (self.body.operands(inst), encode_flags(&op, self.body.flags(inst)));
        let code = match op {
            Op::Load(access) => {
                self.push_typed(operands[0]);
                self.push_type(ty);
                self.push_access(access, code::LOAD, code::ATOMIC_LOAD)
            }
            Op::Store(access) => {
                self.push_typed(operands[1]);
                self.push_typed(operands[0]);
                self.push_access(access, code::STORE, code::ATOMIC_STORE)
            }
            Op::Gep(source) => {
                self.fields.push(flags);
                self.push_type(source);
                self.push_all_typed(operands);
                return code::GEP;
            }
            Op::Alloca(allocation) => {
                self.push_type(allocation.ty);
                self.push_type(self.type_of(operands[0]));
                let align = encode_align(Some(allocation.align));
                let markers = alloca::INALLOCA * u64::from(allocation.inalloca)
                    + alloca::SWIFTERROR * u64::from(allocation.swifterror);
                self.fields
                    .extend([self.value_id(operands[0]), align & 31 | align >> 5 << 8 | markers | alloca::HAS_TYPE]);
                let default_space = self.ids.module.layout().alloca_address_space();
                self.fields.extend(ty.address_space().filter(|&space| space != default_space).map(u64::from));
                code::ALLOCA
            }
            Op::Binary(binary) => {
                self.push_pair(operands);
                self.fields.push(encode_binary(binary));
                code::BINARY
            }
            Op::ICmp(predicate) => {
                self.push_pair(operands);
                self.fields.push(FIRST_INT_PREDICATE + predicate as u64);
                code::COMPARE
            }
            Op::FCmp(predicate) => {
                self.push_pair(operands);
                self.fields.push(predicate as u64);
                code::COMPARE
            }
            Op::Cast(cast) => {
                self.push_typed(operands[0]);
                self.push_type(ty);
                self.fields.push(cast.number());
                code::CAST
            }
            Op::Br => {
                if let [condition, if_true, if_false] = *operands {
                    self.push_block(if_true);
                    self.push_block(if_false);
                    self.push_value(condition);
                } else {
                    self.push_block(operands[0]);
                }
                code::BR
            }
            Op::Phi => {
                self.push_type(ty);
                for &[value, block] in operands.as_chunks().0 {
                    self.fields.push(encode_signed(self.next_id.wrapping_sub(self.value_id(value)) as i64));
                    self.push_block(block);
                }
                code::PHI
            }
            Op::Select => {
                self.push_pair(&operands[1..]);
                self.push_typed(operands[0]);
                code::SELECT
            }
            Op::ExtractValue | Op::InsertValue => {
                let (values, indices) = operands.split_at(if op == Op::InsertValue { 2 } else { 1 });
                self.push_all_typed(values);
                self.fields.extend(indices.iter().filter_map(|&index| self.ids.module.as_u64(index)));
                if op == Op::InsertValue { code::INSERT_VALUE } else { code::EXTRACT_VALUE }
            }
            _ => self.encode_rare_operation(op, self.body.flags(inst), ty, operands),
        };
        if flags != 0 {
            self.fields.push(flags);
        }
        code
    }

    fn encode_rare_operation(&mut self, op: Op, flags: InstFlags, ty: Type, operands: &[Value]) -> u32 {
        let ids = self.ids;
        let scope = |scope| ids.sync_scopes.id(scope);
        let mut typed_operands = |code| {
            self.push_all_typed(operands);
            code
        };
        match op {
            Op::Ret => typed_operands(code::RET),
            Op::Resume => typed_operands(code::RESUME),
            Op::Freeze => typed_operands(code::FREEZE),
            Op::ExtractElement => typed_operands(code::EXTRACT_ELEMENT),
            Op::Unreachable => code::UNREACHABLE,
            Op::FNeg => {
                self.push_typed(operands[0]);
                self.fields.push(0);
                code::UNARY
            }
            Op::InsertElement | Op::ShuffleVector => {
                self.push_pair(operands);
                self.push_typed(operands[2]);
                if op == Op::ShuffleVector { code::SHUFFLE } else { code::INSERT_ELEMENT }
            }
            Op::Switch => {
                self.push_type(self.type_of(operands[0]));
                self.push_value(operands[0]);
                self.push_block(operands[1]);
                for &[case, target] in operands[2..].as_chunks().0 {
                    self.fields.push(self.value_id(case));
                    self.push_block(target);
                }
                code::SWITCH
            }
            Op::IndirectBr => {
                self.push_type(self.type_of(operands[0]));
                self.push_value(operands[0]);
                self.push_blocks(&operands[1..]);
                code::INDIRECT_BR
            }
            Op::VaArg => {
                self.push_type(self.type_of(operands[0]));
                self.push_value(operands[0]);
                self.push_type(ty);
                code::VA_ARG
            }
            Op::Fence(ordering, name) => {
                self.fields.extend([ordering.number(), scope(name)]);
                code::FENCE
            }
            Op::CmpXchg { access, failure, weak } => {
                self.push_typed(operands[0]);
                self.push_pair(&operands[1..]);
                self.fields.extend([access.volatile.into(), access.ordering.number(), scope(access.scope)]);
                self.fields.extend([failure.number(), weak.into(), encode_align(Some(access.align))]);
                code::CMPXCHG
            }
            Op::AtomicRmw(operation, access) => {
                self.push_all_typed(operands);
                let elementwise = if flags.contains(InstFlags::ELEMENTWISE) { RMW_ELEMENTWISE } else { 0 };
                self.fields.extend([
                    operation.number() | elementwise,
                    access.volatile.into(),
                    access.ordering.number(),
                ]);
                self.fields.extend([scope(access.scope), encode_align(Some(access.align))]);
                code::ATOMIC_RMW
            }
            Op::LandingPad { cleanup } => {
                self.push_type(ty);
                self.fields.extend([cleanup.into(), operands.len() as u64]);
                for &clause in operands {
                    self.fields.push(self.type_of(clause).is_array().into());
                    self.push_typed(clause);
                }
                code::LANDING_PAD
            }
            Op::CleanupRet | Op::CatchRet => {
                self.push_value(operands[0]);
                self.push_blocks(&operands[1..]);
                if op == Op::CatchRet { code::CATCH_RET } else { code::CLEANUP_RET }
            }
            Op::CatchPad | Op::CleanupPad => {
                self.push_value(operands[0]);
                self.fields.push(operands.len() as u64 - 1);
                self.push_all_typed(&operands[1..]);
                if op == Op::CatchPad { code::CATCH_PAD } else { code::CLEANUP_PAD }
            }
            Op::CatchSwitch { has_unwind } => {
                let (unwind, handlers) = operands[1..].split_at(has_unwind.into());
                self.push_value(operands[0]);
                self.fields.push(handlers.len() as u64);
                self.push_blocks(handlers);
                self.push_blocks(unwind);
                code::CATCH_SWITCH
            }
            _ => unreachable!("'{}' must be encoded by encode_operation or encode_call", op.keyword()),
        }
    }

    fn push_metadata_operand(&mut self, operand: Value) {
        self.push_relative_id(self.locals.metadata_operand_id(
            self.ids,
            self.body,
            operand.as_wrapped().expect("the operand must be a metadata value"),
        ));
    }

    /// Writes the operand bundle records of `call_view`, then pushes the fields of the call. Returns its record code.
    fn encode_call(&mut self, out: &mut BlockWriter<'_>, op: Op, call_view: Call<'_>) -> u32 {
        for (tag, operands) in call_view.bundles() {
            self.fields.push(self.ids.bundle_tags.id(tag));
            for &operand in operands {
                if operand.as_wrapped().is_some() {
                    self.fields.push(call::METADATA_OPERAND);
                    self.push_metadata_operand(operand);
                } else {
                    self.push_typed(operand);
                }
            }
            out.write_record(code::BUNDLE, self.fields);
            self.fields.clear();
        }
        let (site, conv) = (call_view.site, u64::from(call_view.site.conv.0));
        self.fields.push(self.ids.attribute_list_id(site.attributes));
        let code = match op {
            Op::Invoke(_) => {
                self.fields.push(conv | call::INVOKE_HAS_TYPE);
                self.push_blocks(call_view.targets);
                code::INVOKE
            }
            Op::CallBr(_, indirect) => {
                self.fields.push(conv << 1 | call::HAS_TYPE);
                self.push_block(call_view.targets[0]);
                self.fields.push(indirect.into());
                self.push_blocks(&call_view.targets[1..]);
                code::CALL_BR
            }
            _ => {
                let marker = match site.tail {
                    None => 0,
                    Some(TailCallKind::Tail) => call::TAIL,
                    Some(TailCallKind::MustTail) => call::TAIL | call::MUST_TAIL,
                    Some(TailCallKind::NoTail) => call::NO_TAIL,
                };
                let flags = Some(encode_flags(&op, self.body.flags(call_view.inst))).filter(|&bits| bits != 0);
                self.fields.push(conv << 1 | call::HAS_TYPE | marker | flags.map_or(0, |_| call::HAS_FLAGS));
                self.fields.extend(flags);
                code::CALL
            }
        };
        self.push_type(site.ty);
        self.push_typed(call_view.callee);
        let fixed = self.ids.module.as_function(site.ty).map_or(0, |signature| signature.params.len());
        let (fixed, variadic) = call_view.args.split_at(fixed);
        for &argument in fixed {
            if argument.as_wrapped().is_some() {
                self.push_metadata_operand(argument)
            } else {
                self.push_value(argument)
            }
        }
        self.push_all_typed(variadic);
        code
    }
}
