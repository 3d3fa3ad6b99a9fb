//! Prints instructions. One with the wrong operand count is printed as a plain operand list, for verifier diagnostics.

use ir_core::{
    Access, Align, ArgumentName, AttrSet, Call, Function, Inst, InstFlags, Intrinsic, LlvmVersion, Op, Ordering, Str,
    TailCallKind, Type, Value,
};

use super::Writer;
use super::out::Out;

const CONTINUATION: &str = "\n          ";

impl Writer<'_> {
    pub fn print_instruction(&mut self, body: &Function, inst: Inst) {
        let (op, operands, ty) = (body.op(inst), body.operands(inst), body.result_type(inst));
        match (op, operands) {
            (Op::Load(access), &[pointer]) => {
                self.put("load ");
                self.print_access_keywords(access);
                self.print_type(ty);
                self.print_next_operand(pointer);
                self.print_access(access);
            }
            (Op::Store(access), &[value, pointer]) => {
                self.put("store ");
                self.print_access_keywords(access);
                self.print_typed_value(value);
                self.print_next_operand(pointer);
                self.print_access(access);
            }
            (Op::Gep(source), _) => {
                self.put("getelementptr");
                self.print_flags(body.flags(inst));
                self.put(" ");
                self.print_type(source);
                operands.iter().for_each(|&operand| self.print_next_operand(operand));
            }
            (Op::Br, &[target]) if target.as_block().is_some() => {
                self.put("br label ");
                self.print_value(target);
            }
            (Op::Br, &[condition, if_true, if_false]) if if_true.as_block().and(if_false.as_block()).is_some() => {
                self.put("br ");
                self.print_typed_value(condition);
                for target in [if_true, if_false] {
                    self.put(", label ");
                    self.print_value(target);
                }
            }
            (Op::Alloca(alloca), &[count]) => {
                self.put("alloca ");
                self.put_if(alloca.inalloca, "inalloca ");
                self.put_if(alloca.swifterror, "swifterror ");
                self.print_type(alloca.ty);
                if count.as_small_int() != Some((Type::I32, 1)) {
                    self.print_next_operand(count);
                }
                self.print_align(alloca.align);
                if let Some(space @ 1..) = ty.address_space() {
                    self.put(",");
                    self.print_address_space(space, false);
                }
            }
            _ => match body.call(inst) {
                Some(call) => self.print_call(body, op, call),
                None => {
                    self.put(op.keyword());
                    self.print_flags(body.flags(inst) - InstFlags::ELEMENTWISE);
                    self.print_after_opcode(op, body.flags(inst), operands, ty);
                }
            },
        }
    }

    fn print_after_opcode(&mut self, op: Op, flags: InstFlags, operands: &[Value], ty: Type) {
        match (op, operands) {
            (Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_), &[left, right]) => {
                self.put(" ");
                match op {
                    Op::ICmp(predicate) => self.print_word(predicate.keyword()),
                    Op::FCmp(predicate) => self.print_word(predicate.keyword()),
                    _ => {}
                }
                self.print_typed_value(left);
                self.put(", ");
                self.print_value(right);
            }
            (Op::Cast(_) | Op::VaArg, &[value]) => {
                self.put(" ");
                self.print_typed_value(value);
                if op == Op::VaArg {
                    self.put(", ")
                } else {
                    self.put(" to ")
                }
                self.print_type(ty);
            }
            (Op::Phi, _) => {
                self.put(" ");
                self.print_type(ty);
                self.put(" ");
                self.print_separated(", ", operands.as_chunks().0, |writer, &[value, block]| {
                    writer.put("[ ");
                    writer.print_value(value);
                    writer.put(", ");
                    writer.print_value(block);
                    writer.put(" ]");
                });
            }
            (Op::Ret, []) => self.put(" void"),
            (Op::Unreachable, []) => {}
            (Op::Switch, [value, default, cases @ ..]) => {
                self.put(" ");
                self.print_typed_values(&[*value, *default]);
                self.put(" [");
                for case in cases.chunks(2) {
                    self.put("\n    ");
                    self.print_typed_values(case);
                }
                self.put("\n  ]");
            }
            (Op::IndirectBr, [address, targets @ ..]) => {
                self.put(" ");
                self.print_typed_value(*address);
                self.put(",");
                self.print_in_brackets(targets);
            }
            (Op::ExtractValue, [_, ..]) | (Op::InsertValue, [_, _, ..]) => {
                let (values, indices) = operands.split_at(if op == Op::ExtractValue { 1 } else { 2 });
                self.put(" ");
                self.print_typed_values(values);
                for &index in indices {
                    self.put(", ");
                    self.print_integer(index, false);
                }
            }
            (Op::Fence(ordering, scope), _) => self.print_ordering(scope, ordering),
            (Op::CmpXchg { access, failure, weak }, _) => {
                self.put_if(weak, " weak");
                self.put(if access.volatile { " volatile " } else { " " });
                self.print_typed_values(operands);
                self.print_ordering(access.scope, access.ordering);
                self.print_ordering(Str::EMPTY, failure);
                self.print_align(access.align);
            }
            (Op::AtomicRmw(operation, access), _) => {
                self.put(if access.volatile { " volatile " } else { " " });
                self.put_if(flags.contains(InstFlags::ELEMENTWISE), "elementwise ");
                self.print_word(operation.keyword());
                self.print_typed_values(operands);
                self.print_access(access);
            }
            (Op::LandingPad { cleanup }, _) => self.print_landing_pad(ty, cleanup, operands),
            (
                Op::CatchPad | Op::CleanupPad | Op::CatchSwitch { .. } | Op::CatchRet | Op::CleanupRet,
                [pad, rest @ ..],
            ) => {
                self.print_funclet_operands(op, *pad, rest);
            }
            _ => {
                self.put(" ");
                self.print_operand_list(op, operands);
            }
        }
    }

    #[inline(always)]
    fn print_next_operand(&mut self, value: Value) {
        self.put(", ");
        self.print_typed_value(value);
    }

    fn print_in_brackets(&mut self, values: &[Value]) {
        self.put(" [");
        self.print_typed_values(values);
        self.put("]");
    }

    #[inline(always)]
    fn print_access_keywords(&mut self, access: Access) {
        self.put_if(access.is_atomic(), "atomic ");
        self.put_if(access.volatile, "volatile ");
    }

    #[inline(always)]
    fn print_access(&mut self, access: Access) {
        if access.is_atomic() {
            self.print_ordering(access.scope, access.ordering);
        }
        self.print_align(access.align);
    }

    #[inline(always)]
    fn print_align(&mut self, align: Align) {
        self.put(", align ");
        match align.bytes() {
            bytes @ ..10 => self.put([b'0' + bytes as u8]),
            bytes => self.print_number(bytes),
        }
    }

    fn print_ordering(&mut self, scope: Str, ordering: Ordering) {
        if !scope.is_empty() {
            self.put(" syncscope(");
            self.print_string(self.module.bytes(scope));
            self.put(")");
        }
        self.put(" ");
        self.put(ordering.keyword());
    }

    fn print_landing_pad(&mut self, ty: Type, cleanup: bool, clauses: &[Value]) {
        self.put(" ");
        self.print_type(ty);
        if cleanup {
            self.put(CONTINUATION);
            self.put("cleanup");
        }
        for &clause in clauses {
            self.put(CONTINUATION);
            self.put(if self.type_of(clause).is_array() { "filter " } else { "catch " });
            self.print_typed_value(clause);
        }
    }

    fn print_funclet_operands(&mut self, op: Op, pad: Value, rest: &[Value]) {
        self.put(if matches!(op, Op::CatchRet | Op::CleanupRet) { " from " } else { " within " });
        self.print_value(pad);
        let unwind = match op {
            Op::CatchRet => {
                self.put(" to ");
                return self.print_typed_values(rest);
            }
            Op::CleanupRet => rest,
            Op::CatchSwitch { has_unwind } => {
                let (unwind, handlers) = rest.split_at(usize::from(has_unwind).min(rest.len()));
                self.print_in_brackets(handlers);
                unwind
            }
            _ => return self.print_in_brackets(rest),
        };
        self.put(if unwind.is_empty() { " unwind to caller" } else { " unwind " });
        self.print_typed_values(unwind);
    }

    fn print_call(&mut self, body: &Function, op: Op, call: Call<'_>) {
        let (module, site) = (self.module, call.site);
        let sets = module.attr_sets(site.attributes);
        let set_at = |index: usize| sets.get(index).copied().unwrap_or(AttrSet::EMPTY);
        site.tail.into_iter().for_each(|tail| self.print_word(tail.keyword()));
        if let Op::Call(_) = op {
            self.put("call")
        } else {
            self.put(op.keyword())
        }
        self.print_flags(body.flags(call.inst));
        self.print_calling_convention(site.conv);
        self.print_value_attributes(set_at(1));
        self.print_code_address_space(self.type_of(call.callee).address_space().unwrap_or(0));
        self.put(" ");
        self.print_type(
            module.as_function(site.ty).filter(|signature| !signature.variadic).map_or(site.ty, |s| s.result),
        );
        self.put(" ");
        self.print_value(call.callee);
        self.put("(");
        let intrinsic = call.intrinsic(module);
        let names = intrinsic.map_or(&[][..], Intrinsic::argument_names);
        let has_class_comment = intrinsic == Some(Intrinsic::IS_FPCLASS) && module.llvm_version() >= LlvmVersion::V23;
        self.print_separated(", ", call.args.iter().enumerate(), |writer, (index, &arg)| {
            names.iter().filter(|name| name.index == index).for_each(|name| writer.print_argument_comment(name, arg));
            if has_class_comment && index == 1 {
                writer.print_class_comment(arg);
            }
            writer.print_type(writer.type_of(arg));
            writer.print_value_attributes(set_at(2 + index));
            writer.put(" ");
            writer.print_value(arg);
        });
        let caller_is_variadic = || module.as_function(module.global(body.id()).value_type).is_some_and(|s| s.variadic);
        self.print_parameters_end(site.tail == Some(TailCallKind::MustTail) && caller_is_variadic(), call.args.len());
        self.print_group_reference(set_at(0));
        if !call.bundle_shapes.is_empty() {
            self.print_bundles(call);
        }
        if let [first, rest @ ..] = call.targets {
            self.put(CONTINUATION);
            self.put("to ");
            self.print_typed_value(*first);
            if let Op::Invoke(_) = op {
                self.put(" unwind ");
                self.print_typed_values(rest);
            } else {
                self.print_in_brackets(rest);
            }
        }
    }

    #[cold]
    fn print_argument_comment(&mut self, name: &ArgumentName, arg: Value) {
        if let Some(number) = self.module.as_u64(arg) {
            let value_name = name.values.get(number as usize).copied().unwrap_or_default();
            ["/* ", name.name, "=", value_name, " */ "].into_iter().for_each(|text| self.put(text));
        }
    }

    /// Prints a comment with the classes that the `mask` of an `llvm.is.fpclass` tests.
    #[cold]
    fn print_class_comment(&mut self, mask: Value) {
        if let Some(bits) = self.module.as_u64(mask) {
            self.put("/* (");
            self.put_if(bits == 0, "none");
            self.print_float_classes(bits);
            self.put(") */ ");
        }
    }

    fn print_bundles(&mut self, call: Call<'_>) {
        self.put(" [ ");
        self.print_separated(", ", call.bundles(), |writer, (tag, operands)| {
            writer.print_string(writer.module.bytes(tag));
            writer.put("(");
            writer.print_typed_values(operands);
            writer.put(")");
        });
        self.put(" ]");
    }

    /// Prints a comment with the base and the derived pointer, if `inst` is a `gc.relocate`.
    #[inline(always)]
    pub fn print_relocation_comment(&mut self, body: &Function, inst: Inst) {
        const RELOCATE: Intrinsic = Intrinsic::named("experimental.gc.relocate");
        if let (Op::Call(_), &[callee, token, base, derived]) = (body.op(inst), body.operands(inst))
            && callee.as_global().is_some_and(|id| self.module.global(id).intrinsic() == Some(RELOCATE))
        {
            self.print_relocated_pointers(body, token, [base, derived]);
        }
    }

    #[cold]
    fn print_relocated_pointers(&mut self, body: &Function, token: Value, indices: [Value; 2]) {
        let module = self.module;
        let statepoint = token.as_inst().filter(|&inst| !body.is_erased(inst)).and_then(|inst| match body.op(inst) {
            Op::LandingPad { .. } => body.call(body.terminator(body.predecessors(body.block_of(inst)).next()?)?),
            _ => body.call(inst),
        });
        let live = statepoint.map_or(&[][..], |call| {
            call.bundles().find(|&(tag, _)| module.bytes(tag) == b"gc-live").map_or(call.args, |bundle| bundle.1)
        });
        self.put(" ; (");
        self.print_separated(", ", indices, |writer, index| {
            match module.as_u64(index).and_then(|index| live.get(index as usize)) {
                Some(&pointer) => writer.print_value(pointer),
                None => writer.put("undef"),
            }
        });
        self.put(")");
    }
}
