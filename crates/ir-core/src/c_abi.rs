//! The integer types of C on a target, and how its calling convention extends them.

use crate::{Arch, AttrKind, AttrList, AttrSlot, Module, Os, Triple, Type};

/// The properties of a target's C ABI that are needed to call a C function.
#[derive(Clone, Copy, Debug)]
pub struct CAbi {
    /// `int`
    pub int: Type,
    arch: Arch,
    os: Os,
}

impl CAbi {
    /// Returns the ABI of `triple`. An unknown architecture has a 32-bit `int`, and extends every narrower type.
    pub fn new(triple: &Triple) -> CAbi {
        let int = if matches!(triple.arch, Arch::Avr | Arch::Msp430) { Type::I16 } else { Type::I32 };
        CAbi { int, arch: triple.arch, os: triple.os }
    }

    /// Returns whether the default argument promotions widen `ty` to `int`.
    pub fn is_promoted(self, ty: Type) -> bool {
        ty.is_int() && ty.int_bits() < self.int.int_bits()
    }

    /// Returns the attribute, `signext` or `zeroext`, that the caller must put on an argument of type `ty`, if any.
    pub fn get_argument_extension(self, ty: Type, is_signed: bool) -> Option<AttrKind> {
        use Arch::*;
        let by_signedness = if is_signed { AttrKind::SignExt } else { AttrKind::ZeroExt };
        if self.is_promoted(ty) {
            let is_callee_extended = self.arch.is_aarch64() && !self.os.is_darwin()
                || self.arch == X86_64 && matches!(self.os, Os::Windows | Os::Uefi);
            return (!is_callee_extended).then_some(by_signedness);
        }
        match self.arch {
            _ if ty != Type::I32 => None,
            Ppc64 | Ppc64Le | SystemZ | SparcV9 | Ve => Some(by_signedness),
            // These keep every 32-bit value sign-extended in its register, even an unsigned one.
            RiscV64 | RiscV64Be | LoongArch64 | Mips | MipsEl | Mips64 | Mips64El => Some(AttrKind::SignExt),
            LoongArch32 if is_signed => Some(AttrKind::SignExt),
            _ => None,
        }
    }

    /// Returns `attributes` with the extension attribute of each parameter of `function_type` added. `is_signed` takes
    /// a parameter index.
    pub fn add_argument_extensions(
        self,
        module: &Module,
        attributes: AttrList,
        function_type: Type,
        is_signed: impl Fn(usize) -> bool,
    ) -> AttrList {
        let params = module.as_function(function_type).map_or(&[][..], |signature| signature.params);
        params.iter().enumerate().fold(attributes, |list, (index, &ty)| {
            self.get_argument_extension(ty, is_signed(index))
                .map_or(list, |extension| module.with_attribute(list, AttrSlot::Param(index), extension))
        })
    }
}
