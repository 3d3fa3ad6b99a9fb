//! A module is upgraded before it is verified, so a legacy intrinsic may have arbitrary types and arguments.

use ir_core::{
    CallSite, FunctionHeader, Global, GlobalKind, InsertPoint, LlvmVersion, Module, ReadOptions, Threads, Type,
    TypeKind, VectorType,
};
use preisel_ir_upgrade::{Source, upgrade};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// One name for each rule.
const NAMES: &str = "convert.to.fp16.x convert.from.fp16.x x86.bmi.pdep.32 riscv.clmul.x aarch64.sve.bfmmla \
    nvvm.atomic.cas.gen.i.cta nvvm.atomic.add.gen.f.sys amdgcn.wmma.f32.16x16x4.f32 \
    ctlz.i8 coro.end objectsize ptr.annotation.p0 lifetime.start masked.load masked.scatter memcpy.x \
    vector.splice.x experimental.vector.interleave2.x uadd.with.overflow dbg.value dbg.addr dbg.assign dbg.label \
    arm.neon.vclz.x arm.neon.bfdot.v2f32.v8i8 arm.mve.vctp64 arm.cde.vcx1q.predicated.v2i64.v4i1 aarch64.neon.bfcvtn2 \
    aarch64.sve.ld3 aarch64.sve.tuple.get aarch64.sve.tuple.set aarch64.sve.tuple.create2 aarch64.sve.fcvt.bf16f32 \
    aarch64.sve.bfdot.lane amdgcn.ds.fadd amdgcn.wmma.i32.16x16x64.iu8 riscv.sm4ks nvvm.abs.i nvvm.abs.bf16 \
    nvvm.clz.ll nvvm.h2f nvvm.bitcast.f2i nvvm.rotate.b64 nvvm.atomic.load.inc.32.p nvvm.ldg.global.i.p nvvm.barrier \
    nvvm.barrier0.and nvvm.neg.bf16x2 x86.rdtscp x86.addcarry.u32 x86.vcvtph2ps.128 x86.sse41.ptestc x86.sse41.dpps \
    x86.xop.vfrcz.ss x86.xop.vpcomub x86.xop.vpcmov x86.xop.vprotb x86.sse.add.ss x86.sse.sqrt.ss x86.sse2.cvtss2sd \
    x86.sse2.pmulu.dq x86.sse2.psll.dq x86.sse2.storel.dq x86.sse4a.movnt.ss x86.sse41.movntdqa x86.sse41.blendps \
    x86.sse42.crc32.64.8 x86.avx.vbroadcast.ss x86.avx2.vbroadcasti128 x86.avx2.vperm2i128 x86.avx2.vinserti128 \
    x86.avx2.vextracti128 x86.fma.vfnmsub.ss x86.fma.vfmsubadd.ps x86.avx512.kandn.w x86.avx512.kortestc.w \
    x86.avx512.kunpck.bw x86.avx512.cmp.ps.512 x86.avx512.ptestm.b x86.avx512.cvtb2mask.128 x86.avx512.cvtmask2b.128 \
    x86.avx512.broadcastmb.128 x86.avx512.mask3.vfmsub.sd x86.avx512.maskz.vpdpbusd.128 x86.avx512.maskz.vpshldv.d";

/// The name suffixes after `x86.avx512.mask.`.
const MASKED_NAMES: &str = "store.ss loadu.d expand.load.d compress.d cmp.b cmp.ps.128 fpclass.ps.128 move.ss pbroadcast.b \
    broadcast.ss broadcasti32x4 movddup perm.df vpermil.ps pshufh.w shuf.ps shuf.f32x4 punpckhb.w palignr valign.d \
    vfmaddsub.ps vfnmadd.ps pshuf.b vpermt2var.d psrav8.hi pandn.d pmaxs.b lzcnt.d sqrt.ps pmovsxb.w pmov.qd.256 \
    cvtudq2ps.512";

const TYPE_COUNT: usize = 16;

fn create_types(module: &Module) -> [Type; TYPE_COUNT] {
    let vector = |element, len| module.vector_type(element, len);
    let scalable = module.make_type(TypeKind::Vector(VectorType { element: Type::I8, len: 2, scalable: true }));
    [
        Type::I1,
        Type::I8,
        Type::I32,
        Type::I128,
        Type::FLOAT,
        Type::PTR,
        Type::TOKEN,
        module.struct_type(&[]),
        scalable,
        vector(Type::I64, 1),
        vector(Type::I1, 4),
        vector(Type::I8, 3),
        vector(Type::I8, 64),
        vector(Type::I32, 4),
        vector(Type::DOUBLE, 2),
        vector(Type::PTR, 2),
    ]
}

fn list_names() -> Vec<String> {
    let masked = MASKED_NAMES.split(' ').map(|name| format!("llvm.x86.avx512.mask.{name}"));
    NAMES.split(' ').map(|name| format!("llvm.{name}")).chain(masked).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_call_is_upgraded_or_rejected_by_name(
        name in select(list_names()),
        llvm_version in select(LlvmVersion::ALL),
        // Few distinct types per call, so that operand types often match.
        type_pool in [0..TYPE_COUNT, 0..TYPE_COUNT, 1..3usize],
        result in proptest::option::weighted(0.8, 0..2usize),
        args in prop::collection::vec((0..3usize, proptest::option::of(select(&[-1, 0, 1, 4, 17, 200][..]))), 0..6),
    ) {
        let mut module = Module::default();
        let type_pool = type_pool.map(|index| create_types(&module)[index]);
        let params: Vec<Type> = args.iter().map(|&(index, _)| type_pool[index]).collect();
        let ty = module.function_type(result.map_or(Type::VOID, |index| type_pool[index]), &params);
        let function = |name: &str| Global::new(name, ty, GlobalKind::Function(FunctionHeader::default()));
        let (old, caller) = (module.add_global(function(&name)), module.add_global(function("caller")));
        module.edit(caller, |editor| {
            let value = |(index, &(_, constant)): (usize, &(usize, Option<i64>))| match constant {
                Some(constant) if params[index].is_int() => editor.module.const_int(params[index], constant),
                _ => editor.arg(index),
            };
            let args: Vec<_> = args.iter().enumerate().map(value).collect();
            let entry = editor.append_block("");
            let mut builder = editor.builder(InsertPoint::End(entry));
            let call = builder.call_with(CallSite::new(ty), old.into(), &args);
            builder.ret(result.map(|_| call.into()));
        });
        let source = Source::Text { syntax_version: LlvmVersion::V22, has_layout: false };
        let options = ReadOptions { llvm_version, threads: Threads::ONE, ..ReadOptions::default() };
        match upgrade(&mut module, source, &[], &options) {
            Err(error) => prop_assert!(error.message.contains(&name)),
            Ok(_) => {
                let body = module.body(caller).unwrap();
                let operands = body.all_insts().flat_map(|inst| body.operands(inst));
                for operand in operands {
                    prop_assert!(operand.as_global().is_none_or(|id| module.contains_global(id)));
                    prop_assert!(operand.as_inst().is_none_or(|inst| !body.is_erased(inst)));
                }
            }
        }
    }
}
