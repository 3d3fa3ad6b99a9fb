//! The folds of `llvm.amdgcn.` intrinsics.

mod floats;
mod images;
mod integers;
mod waves;

use ir_analysis::{Candidate, Fold, FoldCx, TargetCombine};

use crate::Amdgpu;
use crate::address_spaces::{BUFFER_FAT_POINTER, BUFFER_STRIDED_POINTER};

impl TargetCombine for Amdgpu {
    /// Rejects fat pointers: the code generator rewrites them into structs, on which `nonnull` is invalid.
    fn allows_nonnull(&self, address_space: u32) -> bool {
        !matches!(address_space, BUFFER_FAT_POINTER | BUFFER_STRIDED_POINTER)
    }

    fn fold_call(&self, cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
        let Some(intrinsic) = call.intrinsic else { return floats::fold_retired_reciprocal(cx, call) };
        let name = intrinsic.name().strip_prefix("amdgcn.")?;
        let has_poison = call.args.iter().any(|&argument| cx.module.is_poison(argument));
        match name {
            "rcp" | "rsq" | "tanh" | "sqrt" | "log" | "exp2" | "frexp.mant" | "frexp.exp" | "class" | "fmed3"
            | "fmul.legacy" | "fma.legacy" | "trig.preop"
                if has_poison =>
            {
                Fold::replace("AmdgpuPoison", cx.module.poison(call.ty))
            }
            "rcp" => floats::fold_reciprocal(cx, call),
            "rsq" | "tanh" => floats::fold_undefined(cx, call),
            "sqrt" => floats::fold_sqrt(cx, call),
            "log" | "exp2" => floats::fold_special_values(cx, call, name == "log"),
            "frexp.mant" | "frexp.exp" => floats::fold_frexp(cx, call),
            "class" => floats::fold_class(cx, call),
            "fmed3" => floats::fold_median(cx, call),
            "fmul.legacy" | "fma.legacy" => floats::fold_legacy_product(cx, call),
            "trig.preop" => floats::fold_trig_preop(cx, call),
            "cvt.pkrtz" => floats::fold_pack(cx, call),
            "cvt.pknorm.i16" | "cvt.pknorm.u16" | "cvt.pk.i16" | "cvt.pk.u16" => integers::fold_zeros(cx, call),
            "prng.b32" | "is.shared" | "is.private" => integers::fold_zeros(cx, call),
            "cvt.off.f32.i4" => integers::fold_sixteenths(cx, call),
            "ubfe" | "sbfe" => integers::fold_field(cx, call, name == "sbfe"),
            "readfirstlane" | "readlane" | "permlane64" => waves::fold_broadcast(cx, call),
            "ballot" => waves::fold_ballot(cx, call),
            "icmp" | "fcmp" => waves::fold_compare(cx, call),
            "wqm.vote" => waves::fold_vote(call),
            "kill" => waves::fold_kill(call),
            "wavefrontsize" => waves::fold_wave_size(cx, call),
            "mbcnt.hi" => waves::fold_mbcnt_hi(cx, call),
            _ => images::fold(cx, call, name.strip_prefix("image.")?),
        }
    }
}

/// Returns the major version of the function's GPU, or 0 if it has none or has a legacy name.
fn get_gpu_generation(cx: &FoldCx<'_>) -> u32 {
    const MAX_NAME_LENGTH: usize = 64;
    let cpu = cx.string_attribute("target-cpu").filter(|cpu| cpu.len() <= MAX_NAME_LENGTH);
    let name = cpu.and_then(|cpu| str::from_utf8(cpu.strip_prefix(b"gfx")?).ok());
    let major =
        name.and_then(|name| name.split_once('-').map(|parts| parts.0).or(name.get(..name.len().checked_sub(2)?)));
    major.and_then(|major| major.parse().ok()).unwrap_or(0)
}
