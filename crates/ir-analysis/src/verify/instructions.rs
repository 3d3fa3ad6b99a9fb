//! The rules for each kind of instruction, beyond the typing rules of `Module::result_type`.

use hashbrown::HashSet;
use ir_core::{Access, Alloca, AttrKind, AttrSlot, CastOp, Inst, InstFlags, Op, Ordering, RmwOp, Type, Value};

use super::body::FunctionVerifier;
use super::display::{display_type, escape_name};
use super::structure::instructions::check_flags;
use super::values::{are_target_types_allowed, is_opaque_struct, is_token_like};
use super::{CheckResult, constants, versions};

impl FunctionVerifier<'_> {
    /// Checks `inst` with the operation `op`. Its result type `ty` and its `operands` satisfy the typing rules.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn check_operation(&mut self, inst: Inst, op: &Op, ty: Type, operands: &[Value]) -> CheckResult {
        ensure!(
            !is_opaque_struct(self.module, ty),
            "result has the opaque struct type {}",
            display_type(self.module, ty)
        );
        let flags = self.function.flags(inst);
        if !flags.is_empty() {
            let has_invalid_fast_math =
                flags.intersects(InstFlags::FAST) && !matches!(op, Op::FCmp(_)) && !self.module.supports_fast_math(ty);
            check_flags(*op, flags)?;
            ensure!(
                !has_invalid_fast_math,
                "has fast-math flags and type {}, expected a floating-point type",
                display_type(self.module, ty)
            );
            if matches!(op, Op::Cast(_)) {
                versions::check_operation(self.module, *op, flags, ty)?;
            }
        }
        match *op {
            Op::Load(access) => self.check_access(*op, access, ty, &[Ordering::Release, Ordering::AcqRel])?,
            Op::Store(access) => {
                self.check_access(*op, access, self.type_of(operands[0]), &[Ordering::Acquire, Ordering::AcqRel])?;
            }
            Op::AtomicRmw(operation, access) => {
                versions::check_operation(self.module, *op, flags, ty)?;
                self.check_access(*op, access, ty, &[Ordering::NotAtomic, Ordering::Unordered])?;
                if flags.contains(InstFlags::ELEMENTWISE) {
                    ensure!(
                        ty.is_vector(),
                        "elementwise operand has type {}, expected a fixed vector",
                        display_type(self.module, ty)
                    );
                    ensure!(
                        access.ordering != Ordering::SeqCst,
                        "ordering is seq_cst, which is not valid with elementwise"
                    );
                } else {
                    ensure!(
                        operation != RmwOp::Xchg || !ty.is_vector(),
                        "xchg on the vector type {} requires elementwise",
                        display_type(self.module, ty)
                    );
                }
            }
            Op::CmpXchg { access, failure, .. } => {
                self.check_access(*op, access, self.type_of(operands[1]), &[Ordering::NotAtomic, Ordering::Unordered])?;
                let is_valid = matches!(failure, Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst);
                ensure!(is_valid, "failure ordering is {}, expected monotonic, acquire or seq_cst", failure.keyword());
            }
            Op::Fence(ordering, _) => {
                ensure!(
                    ordering.acquires() || ordering.releases(),
                    "ordering is {}, expected acquire, release, acq_rel or seq_cst",
                    ordering.keyword()
                );
            }
            Op::Call(_) => self.check_call(inst)?,
            Op::Invoke(site) | Op::CallBr(site, _) => {
                self.deferred_checks.exceptions |= matches!(op, Op::Invoke(_));
                ensure!(site.tail.is_none(), "has a tail call marker, which is valid only on a call");
                self.check_call(inst)?;
            }
            Op::Alloca(alloca) => self.check_alloca(inst, alloca, ty, operands[0])?,
            Op::Gep(source) => {
                let is_scalable_struct = source.is_struct() && self.module.is_scalable(source);
                ensure!(
                    !is_scalable_struct,
                    "source type {} is a struct that contains a scalable vector",
                    display_type(self.module, source)
                );
                ensure!(
                    operands.len() > 1 || self.module.is_sized(source),
                    "source type {} is unsized, expected a sized type",
                    display_type(self.module, source)
                );
                if let Some(llvm23) = &self.context.llvm23 {
                    llvm23.check_physical_pointer("getelementptr")?;
                    if operands.len() > 2 {
                        self.check_vector_indices(source, &operands[1..])?;
                    }
                }
            }
            Op::Ret => {
                let returned = operands.first().map_or(Type::VOID, |&value| self.type_of(value));
                ensure!(
                    returned == self.result,
                    "returns {}, expected the function's return type {}",
                    display_type(self.module, returned),
                    display_type(self.module, self.result)
                );
            }
            Op::Switch => {
                let cases = operands[2..].iter().step_by(2);
                let duplicate = if cases.len() <= 16 {
                    let is_repeated =
                        |&(index, case): &(usize, &Value)| cases.clone().take(index).any(|other| other == case);
                    cases.clone().enumerate().find(is_repeated).map(|(_, &case)| case)
                } else {
                    let mut seen = HashSet::with_capacity(cases.len());
                    cases.copied().find(|&case| !seen.insert(case))
                };
                if let Some(case) = duplicate {
                    bail!("case {} is repeated, expected unique case values", self.display_value(case));
                }
            }
            Op::Phi => {
                ensure!(
                    !is_token_like(self.module, ty),
                    "result has the token type {}, which is not valid for a phi",
                    display_type(self.module, ty)
                );
                if matches!(ty, Type::LABEL | Type::METADATA) {
                    self.record_text_only_operands(operands);
                }
            }
            Op::Select if matches!(ty, Type::LABEL | Type::METADATA) => self.record_text_only_operands(operands),
            Op::ExtractValue | Op::InsertValue => self.check_operand_forms(*op, operands)?,
            Op::Cast(CastOp::PtrToAddr) => constants::check_address_width(self.module, self.type_of(operands[0]), ty)?,
            Op::Freeze | Op::VaArg => {
                ensure!(ty != Type::METADATA, "result has type metadata, expected a value type");
                self.record_text_only_operands(operands);
            }
            Op::CleanupRet | Op::CatchRet | Op::CatchSwitch { .. } => self.deferred_checks.exceptions = true,
            Op::Resume | Op::LandingPad { .. } | Op::CatchPad | Op::CleanupPad => {
                self.deferred_checks.exceptions = true;
                self.check_operand_forms(*op, operands)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks the `operands` of an aggregate or exception-handling operation `op`, beyond their types.
    fn check_operand_forms(&mut self, op: Op, operands: &[Value]) -> CheckResult {
        let module = self.module;
        match op {
            Op::ExtractValue | Op::InsertValue => {
                let indices = &operands[1 + usize::from(op == Op::InsertValue)..];
                for index in indices.iter().filter_map(|&index| module.as_u64(index)) {
                    ensure!(index <= u32::MAX.into(), "index is {index}, expected less than 2^32");
                }
            }
            Op::LandingPad { .. } => {
                for &clause in operands {
                    ensure!(clause.is_constant(), "clause is {}, expected a constant", self.display_value(clause));
                }
            }
            _ => self.record_text_only_operands(operands),
        }
        Ok(())
    }

    /// Records any label or metadata among `operands`, which bitcode can encode only as ordinary values.
    pub(super) fn record_text_only_operands<'v>(&mut self, operands: impl IntoIterator<Item = &'v Value>) {
        if operands.into_iter().any(|&operand| matches!(self.type_of(operand), Type::LABEL | Type::METADATA)) {
            self.cache.record_text_only(format_args!("a label or metadata as an ordinary operand"));
        }
    }

    /// Checks the memory `access` of `op` to a value of type `ty`. `forbidden` lists the invalid orderings.
    #[inline]
    fn check_access(&mut self, op: Op, access: Access, ty: Type, forbidden: &[Ordering; 2]) -> CheckResult {
        ensure!(
            !forbidden.contains(&access.ordering),
            "ordering is {}, which is not valid for {}",
            access.ordering.keyword(),
            op.keyword()
        );
        if ty == Type::X86_AMX {
            self.cache.record_text_only(format_args!("a {} of x86_amx", op.keyword()));
        }
        if !access.is_atomic() {
            ensure!(
                access.scope.is_empty(),
                "non-atomic {} has the syncscope \"{}\", expected none",
                op.keyword(),
                escape_name(self.module.bytes(access.scope))
            );
            return Ok(());
        }
        let (scalar, bits) = (self.module.scalar_type(ty), self.module.size_in_bits(ty));
        let is_valid_type = scalar.is_int() || scalar.is_ptr() || scalar.is_float() || scalar.is_byte();
        ensure!(
            is_valid_type,
            "atomic access has type {}, expected an integer, pointer or floating-point type, or a vector of them",
            display_type(self.module, ty)
        );
        ensure!(
            bits >= 8 && bits.is_power_of_two(),
            "atomic access of type {} has {bits} bits, expected a power of two of at least 8",
            display_type(self.module, ty)
        );
        Ok(())
    }

    fn check_alloca(&mut self, inst: Inst, alloca: Alloca, pointer: Type, count: Value) -> CheckResult {
        self.context.llvm23.as_ref().map_or(Ok(()), |llvm23| llvm23.check_physical_pointer("alloca"))?;
        ensure!(alloca.ty != Type::X86_AMX, "allocated type is x86_amx, which is not valid in memory");
        let is_allowed =
            are_target_types_allowed(self.module, alloca.ty, |info| info.can_be_local, &mut self.cache.stack_types);
        ensure!(
            is_allowed,
            "allocated type {} contains a target extension type that is not valid on the stack",
            display_type(self.module, alloca.ty)
        );
        let is_private = pointer == Type::ptr(5) || !self.context.triple.arch.is_amdgpu();
        ensure!(
            is_private,
            "result has type {}, expected ptr addrspace(5) on AMDGPU",
            display_type(self.module, pointer)
        );
        if alloca.swifterror {
            ensure!(
                alloca.ty.is_ptr(),
                "swifterror alloca has the allocated type {}, expected a pointer",
                display_type(self.module, alloca.ty)
            );
            ensure!(
                self.module.as_u64(count) == Some(1),
                "swifterror alloca has the element count {}, expected 1",
                self.display_value(count)
            );
            self.check_swift_error_uses(inst.into())?;
        }
        Ok(())
    }

    /// Checks the uses of `slot`, a `swifterror` alloca or argument.
    pub(super) fn check_swift_error_uses(&self, slot: Value) -> CheckResult {
        for used in self.function.uses(slot) {
            let is_valid_use = match self.function.op(used.user) {
                Op::Load(_) => true,
                Op::Store(_) => used.index == 1,
                Op::Call(_) | Op::Invoke(_) => self.function.call(used.user).is_some_and(|call| {
                    let argument = used.index.checked_sub(1).filter(|&index| index < call.args.len());
                    argument.is_none_or(|index| {
                        call.has_attribute(self.module, AttrSlot::Param(index), AttrKind::SwiftError)
                    })
                }),
                _ => false,
            };
            ensure!(
                is_valid_use,
                "swifterror value {} is operand {} of a {}, expected the address of a load or store, or a swifterror argument",
                self.display_value(slot),
                used.index,
                self.function.op(used.user).keyword()
            );
        }
        Ok(())
    }
}
