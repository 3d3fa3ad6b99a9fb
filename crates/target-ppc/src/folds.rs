//! The folds of `llvm.ppc.` intrinsics: vector loads and stores, and `vperm`.

use ir_analysis::{ALL_LANES, Candidate, Fold, FoldCx, TargetCombine};
use ir_core::{Access, Align, CastOp, ObjectFormat, Triple, Type};

use crate::Ppc;

/// The properties of a vector load or store instruction.
#[derive(Clone, Copy)]
struct VectorAccess {
    /// The address is rounded down to a multiple of this many bytes.
    granule: u64,
    /// Whether memory holds `float`s while the register holds `double`s.
    is_narrowing: bool,
}

const UNALIGNED: VectorAccess = VectorAccess { granule: 1, is_narrowing: false };
const ALTIVEC: VectorAccess = VectorAccess { granule: 16, is_narrowing: false };
const QPX_SINGLES: VectorAccess = VectorAccess { granule: 16, is_narrowing: true };
const QPX_DOUBLES: VectorAccess = VectorAccess { granule: 32, is_narrowing: false };

impl TargetCombine for Ppc {
    fn fold_call(&self, cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
        let callee = cx.module.global(call.callee.as_global()?);
        let name = callee.name().strip_prefix(b"llvm.ppc.")?;
        if call.intrinsic.is_none() && !(name.starts_with(b"qpx.") && has_qpx_signature(cx, call, name)) {
            return None;
        }
        match name {
            b"altivec.lvx" | b"altivec.lvxl" => fold_load(cx, call, ALTIVEC),
            b"altivec.stvx" | b"altivec.stvxl" => fold_store(cx, call, ALTIVEC),
            b"vsx.lxvw4x" | b"vsx.lxvd2x" => fold_load(cx, call, UNALIGNED),
            b"vsx.stxvw4x" | b"vsx.stxvd2x" => fold_store(cx, call, UNALIGNED),
            b"qpx.qvlfs" => fold_load(cx, call, QPX_SINGLES),
            b"qpx.qvstfs" => fold_store(cx, call, QPX_SINGLES),
            b"qpx.qvlfd" => fold_load(cx, call, QPX_DOUBLES),
            b"qpx.qvstfd" => fold_store(cx, call, QPX_DOUBLES),
            b"altivec.vperm" => fold_permute(cx, call),
            _ => None,
        }
    }
}

/// Returns whether `call` has the signature of the QPX intrinsic `name`. LLVM 22 has no QPX, so the verifier has not
/// checked it.
fn has_qpx_signature(cx: &FoldCx<'_>, call: &Candidate, name: &[u8]) -> bool {
    let (module, doubles) = (cx.module, cx.module.vector_type(Type::DOUBLE, 4));
    let (result, params) = if name.starts_with(b"qpx.qvl") {
        (doubles, &[Type::PTR][..])
    } else {
        (Type::VOID, &[doubles, Type::PTR][..])
    };
    call.site.ty == module.function_type(result, params)
}

impl VectorAccess {
    /// Returns the access and the in-memory type for a register of type `ty`, if the address is aligned so that
    /// rounding does not change it. The address is the last argument of `call`.
    fn find_plain_access(self, cx: &mut FoldCx<'_>, call: &Candidate, ty: Type) -> Option<(Access, Type)> {
        let (align, module) = (Align::new(self.granule)?, cx.module);
        let pointer = *call.args.last()?;
        // The object format only matters for raising the alignment of a global, so other addresses skip the triple.
        let is_global = cx.query().strip_offsets(pointer).0.as_global().is_some();
        let is_elf_global = is_global && Triple::new(&module.triple).object_format == ObjectFormat::Elf;
        let is_aligned =
            !(self.is_narrowing && cx.is_strict_fp()) && cx.ensure_alignment(pointer, align, is_elf_global);
        is_aligned
            .then(|| (Access::plain(align), if self.is_narrowing { module.with_scalar(ty, Type::FLOAT) } else { ty }))
    }
}

fn fold_load(cx: &mut FoldCx<'_>, call: &Candidate, instruction: VectorAccess) -> Option<Fold> {
    let (access, ty) = instruction.find_plain_access(cx, call, call.ty)?;
    let loaded = cx.load(ty, call.args[0], access).into();
    Fold::replace("PpcLoad", cx.cast(CastOp::FpExt, loaded, call.ty))
}

fn fold_store(cx: &mut FoldCx<'_>, call: &Candidate, instruction: VectorAccess) -> Option<Fold> {
    let (access, ty) = instruction.find_plain_access(cx, call, cx.ty(call.args[0]))?;
    let stored = cx.cast(CastOp::FpTrunc, call.args[0], ty);
    cx.store(stored, call.args[1], access);
    Fold::erase("PpcStore")
}

/// Folds `vperm`, which numbers the 32 bytes from the most significant one in either byte order.
fn fold_permute(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (control, ty) = (cx.query().get_constant_lane_bits(call.args[2], ALL_LANES)?, cx.ty(call.args[2]));
    let tables = [0, 1].map(|operand| cx.cast(CastOp::Bitcast, call.args[operand], ty));
    let flip = if cx.module.layout().is_big_endian() { 0 } else { 15 };
    let bytes = cx.create_shuffle_of_lanes(
        control.iter().map(|&index| Some((tables[index as usize >> 4 & 1], index as u32 & 15 ^ flip))),
    )?;
    Fold::replace("PpcPermute", cx.cast(CastOp::Bitcast, bytes, call.ty))
}
