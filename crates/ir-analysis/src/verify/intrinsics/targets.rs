//! Target-specific intrinsics. They are checked for every triple, whichever backends are enabled.

use ir_core::{AttrKind, CallingConv, Intrinsic, Op, Type};

use super::IntrinsicVerifier;
use crate::verify::CheckResult;
use crate::verify::display::{display_convention, display_type};
use crate::verify::values::as_global;

impl IntrinsicVerifier<'_, '_> {
    pub(super) fn check_targets(&self) -> CheckResult {
        let check_maximums = |limits: &[u64]| {
            (1..).zip(limits).try_for_each(|(index, &maximum)| self.check_argument_at_most(index, maximum))
        };
        match self.intrinsic.name() {
            "aarch64.ldxr" | "aarch64.ldaxr" | "arm.ldrex" | "arm.ldaex" => self.check_element_type(0),
            "aarch64.stxr" | "aarch64.stlxr" | "arm.strex" | "arm.stlex" => self.check_element_type(1),
            "aarch64.prefetch" => check_maximums(&[1, 3, 1, 1]),
            "aarch64.range.prefetch" => check_maximums(&[1, 1]),
            "nvvm.setmaxnreg.inc.sync.aligned.u32" | "nvvm.setmaxnreg.dec.sync.aligned.u32" => {
                ensure!(
                    self.get_integer_argument(0)? % 8 == 0,
                    "register count is {}, expected a multiple of 8",
                    self.display_argument(0)
                );
                Ok(())
            }
            name => name.strip_prefix("amdgcn.").map_or(Ok(()), |name| self.check_amdgcn(name)),
        }
    }

    fn check_amdgcn(&self, name: &str) -> CheckResult {
        use CallingConv as Conv;
        let (module, function) = (self.module, self.body.function);
        let conv = self.body.global.as_function().map(|header| header.conv).unwrap_or_default();
        let in_chain = matches!(conv, Conv::AMDGPU_CS_CHAIN | Conv::AMDGPU_CS_CHAIN_PRESERVE);
        let is_inreg_param = |index: usize| {
            let slot = ir_core::AttrSlot::Param(self.args[index].as_arg()?.as_u32() as usize);
            Some(module.attributes_at(self.body.global.attributes, slot).has(AttrKind::InReg))
        };
        match name {
            "cs.chain" => {
                const UNREACHABLE: Intrinsic = Intrinsic::named("amdgcn.unreachable");
                let in_shader = matches!(
                    conv,
                    Conv::AMDGPU_CS
                        | Conv::AMDGPU_ES
                        | Conv::AMDGPU_GS
                        | Conv::AMDGPU_HS
                        | Conv::AMDGPU_LS
                        | Conv::AMDGPU_VS
                );
                ensure!(
                    in_chain || in_shader,
                    "caller has the calling convention {}, expected a chain or shader convention other than amdgpu_ps",
                    display_convention(conv)
                );
                ensure!(self.has_argument_attribute(2, AttrKind::InReg), "argument 3 lacks the attribute inreg");
                ensure!(
                    !self.has_argument_attribute(3, AttrKind::InReg),
                    "argument 4 has inreg, expected it to be passed in vector registers"
                );
                let is_unreachable = |next| {
                    function.op(next) == Op::Unreachable
                        || matches!(self.body.find_intrinsic_call(next.into()), Some((UNREACHABLE, _)))
                };
                ensure!(
                    function.next_inst(self.call.inst).is_some_and(is_unreachable),
                    "call is not followed by unreachable"
                );
            }
            "set.inactive.chain.arg" => {
                ensure!(
                    in_chain,
                    "caller has the calling convention {}, expected amdgpu_cs_chain or amdgpu_cs_chain_preserve",
                    display_convention(conv)
                );
                ensure!(
                    is_inreg_param(1) == Some(false) && !self.has_argument_attribute(1, AttrKind::InReg),
                    "argument 2 is {}, expected a parameter of the caller, without inreg",
                    self.display_argument(1)
                );
            }
            "init.exec.from.input" => {
                ensure!(
                    is_inreg_param(0) == Some(true),
                    "argument 1 is {}, expected an inreg parameter of the caller",
                    self.display_argument(0)
                );
            }
            "call.whole.wave" => {
                let callee = as_global(module, self.args[0]).filter(|callee| {
                    callee.as_function().is_some_and(|header| header.conv == Conv::AMDGPU_GFX_WHOLE_WAVE)
                });
                let signature = callee.and_then(|callee| module.as_function(callee.value_type));
                let Some(signature) = signature else {
                    bail!("argument 1 is {}, expected an amdgpu_gfx_whole_wave function", self.display_argument(0))
                };
                let params = signature.params;
                ensure!(
                    self.args.len() == params.len(),
                    "argument count is {}, expected {}, the parameter count of {}",
                    self.args.len(),
                    params.len(),
                    self.display_argument(0)
                );
                let is_callee_inreg = |index| {
                    callee.is_some_and(|callee| {
                        module.attributes_at(callee.attributes, ir_core::AttrSlot::Param(index)).has(AttrKind::InReg)
                    })
                };
                for (index, &ty) in params.iter().enumerate().skip(1) {
                    ensure!(
                        self.get_argument_type(index) == ty,
                        "argument {} has type {}, expected {}",
                        index + 1,
                        display_type(module, self.get_argument_type(index)),
                        display_type(module, ty)
                    );
                    ensure!(
                        self.has_argument_attribute(index, AttrKind::InReg) == is_callee_inreg(index),
                        "argument {} and the parameter of {} differ in inreg",
                        index + 1,
                        self.display_argument(0)
                    );
                }
            }
            "s.prefetch.data" => {
                let is_global = self
                    .get_argument_type(0)
                    .address_space()
                    .is_some_and(|space| matches!(space, 0 | 1 | 4 | 6 | 10..));
                ensure!(
                    is_global,
                    "argument 1 has type {}, expected a pointer to flat, global or constant memory",
                    display_type(module, self.get_argument_type(0))
                );
            }
            _ if name.starts_with("mfma.scale.") => {
                [(0, 3), (1, 4)]
                    .into_iter()
                    .try_for_each(|(matrix, format)| self.check_packed_matrix(matrix, format, 1))?;
            }
            _ if name.starts_with("wmma.") && name.ends_with(".16x16x128.f8f6f4") => {
                [(1, 0), (3, 2)]
                    .into_iter()
                    .try_for_each(|(matrix, format)| self.check_packed_matrix(matrix, format, 2))?;
            }
            _ if name.starts_with("cooperative.atomic.") => {
                ensure!(
                    matches!(self.get_argument_type(0).address_space(), Some(0 | 1)),
                    "argument 1 has type {}, expected a pointer to flat or global memory",
                    display_type(module, self.get_argument_type(0))
                );
                self.check_scope_argument()?;
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn check_scope_argument(&self) -> CheckResult {
        let last = self.args.len() - 1;
        let is_scope = matches!(*self.module.md_operands(self.get_metadata_argument(last)), [scope] if scope.as_string().is_some());
        ensure!(
            is_scope,
            "argument {} is {}, expected a node with one scope name",
            last + 1,
            self.display_argument(last)
        );
        Ok(())
    }

    /// Checks the argument at index `matrix`, whose element width of 8, 6 or 4 bits is selected by the argument at index
    /// `format`. It takes `scale` registers for each bit.
    fn check_packed_matrix(&self, matrix: usize, format: usize, scale: u32) -> CheckResult {
        self.check_argument_at_most(format, 4)?;
        let minimum = scale * [8, 8, 6, 6, 4][self.get_integer_argument(format)? as usize];
        let vector = self
            .module
            .as_vector(self.get_argument_type(matrix))
            .filter(|vector| vector.element == Type::I32 && !vector.scalable);
        let is_valid = vector
            .is_some_and(|vector| [4 * scale, 6 * scale, 8 * scale].contains(&vector.len) && vector.len >= minimum);
        ensure!(
            is_valid,
            "argument {} has type {}, expected {}, {} or {} i32 elements, and at least {minimum} for the format {}",
            matrix + 1,
            display_type(self.module, self.get_argument_type(matrix)),
            4 * scale,
            6 * scale,
            8 * scale,
            self.display_argument(format)
        );
        Ok(())
    }
}
