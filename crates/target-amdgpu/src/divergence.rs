//! The sources of divergence on `amdgcn`, and the values that are always uniform.

use ir_analysis::{Constraint, ConstraintKind, Query, Sources, TargetUniformity};
use ir_core::{
    Arch, AttrKind, AttrSlot, BinaryOp, Call, CallingConv, CastOp, Constant, InlineAsm, Inst, Intrinsic,
    MemoryLocation, MetadataOperand, Op, Subtarget, Type, Value,
};

use crate::Amdgpu;
use crate::address_spaces::PRIVATE;
use crate::features::Features;
use crate::processors::GLOBALLY_ADDRESSABLE_SCRATCH;

const THREAD_X: Intrinsic = Intrinsic::named("amdgcn.workitem.id.x");
const IF: Intrinsic = Intrinsic::named("amdgcn.if");
const ELSE: Intrinsic = Intrinsic::named("amdgcn.else");

impl TargetUniformity for Amdgpu {
    fn find_sources(&self, query: Query<'_>, subtarget: &Subtarget, sources: &mut Sources) {
        if subtarget.triple.arch == Arch::AmdGcn {
            find_sources(query, &Features::new(query.module, query.function.id(), subtarget), sources);
        }
    }
}

pub(crate) fn find_sources(query: Query<'_>, features: &Features<'_>, sources: &mut Sources) {
    let (module, function) = (query.module, query.function);
    let global = module.global(function.id());
    let is_size = |attachment: &&ir_core::Attachment| module.md_kind_name(attachment.kind) == b"reqd_work_group_size";
    let group =
        global.attachments.iter().find(is_size).and_then(|attachment| match *module.md_operands(attachment.node) {
            [x, y, z] => Some([module.md_as_u64(x)?, module.md_as_u64(y)?, module.md_as_u64(z)?]),
            _ => None,
        });
    if group
        .map_or_else(|| query.string_attribute("amdgpu-flat-work-group-size") == Some(b"1,1"), |group| group == [1; 3])
    {
        return;
    }
    let conv = global.as_function().map(|header| header.conv).unwrap_or_default();
    let is_kernel = matches!(conv, CallingConv::AMDGPU_KERNEL | CallingConv::SPIR_KERNEL);
    for arg in function.args().filter(|_| !is_kernel) {
        let has = |kind| query.attribute_of(arg.into(), kind).is_some();
        if !(has(AttrKind::InReg) || has(AttrKind::ByVal) && is_shader(conv)) {
            sources.mark_divergent(arg);
        }
    }
    let classifier = DivergenceClassifier { query, features, group, size: group.map_or(0, |_| features.wave_size()) };
    for inst in function.insts_since(0) {
        match classifier.classify(inst) {
            DivergenceClass::Source => sources.mark_divergent(inst),
            DivergenceClass::Uniform => sources.mark_always_uniform(inst),
            DivergenceClass::Follows(operand) => sources.set_divergence_operand(inst, operand),
            DivergenceClass::Ordinary => {}
        }
    }
}

fn is_shader(conv: CallingConv) -> bool {
    use CallingConv as Conv;
    matches!(
        conv,
        Conv::AMDGPU_VS | Conv::AMDGPU_LS | Conv::AMDGPU_HS | Conv::AMDGPU_ES | Conv::AMDGPU_GS | Conv::AMDGPU_PS
    ) || matches!(conv, Conv::AMDGPU_CS | Conv::AMDGPU_GFX | Conv::AMDGPU_CS_CHAIN | Conv::AMDGPU_CS_CHAIN_PRESERVE)
}

enum DivergenceClass {
    Source,
    Uniform,
    Follows(Value),
    Ordinary,
}

impl DivergenceClass {
    fn source_if(condition: bool) -> DivergenceClass {
        if condition { DivergenceClass::Source } else { DivergenceClass::Ordinary }
    }
}

struct DivergenceClassifier<'a> {
    query: Query<'a>,
    features: &'a Features<'a>,
    /// The required size of a work group in each dimension.
    group: Option<[u64; 3]>,
    /// The number of threads in a wave. It is only set if `group` is known.
    size: u64,
}

impl DivergenceClassifier<'_> {
    fn as_call(&self, value: Value) -> Option<Call<'_>> {
        self.query.function.call(value.as_inst()?).filter(|call| call.targets.is_empty())
    }

    fn as_intrinsic(&self, value: Value) -> Option<Intrinsic> {
        self.as_call(value)?.intrinsic(self.query.module)
    }

    fn classify(&self, inst: Inst) -> DivergenceClass {
        let (query, function) = (self.query, self.query.function);
        match (function.op(inst), function.operands(inst)) {
            (Op::Load(_), &[pointer]) => DivergenceClass::source_if(self.may_be_private(pointer)),
            (Op::AtomicRmw(..) | Op::CmpXchg { .. } | Op::Invoke(_) | Op::VaArg, _) => DivergenceClass::Source,
            (Op::CallBr(..), _) => DivergenceClass::source_if(query.ty(inst) != Type::VOID),
            (Op::Call(_), _) => {
                function.call(inst).map_or(DivergenceClass::Source, |call| match self.classify_call(&call) {
                    DivergenceClass::Source
                        if call.has_attribute(query.module, AttrSlot::Function, AttrKind::NoDivergenceSource) =>
                    {
                        DivergenceClass::Ordinary
                    }
                    class => class,
                })
            }
            (Op::Cast(CastOp::AddrSpaceCast), &[pointer]) => self.classify_cast(pointer, inst),
            (Op::ExtractValue, &[aggregate, index]) if self.is_scalar_member(aggregate, index) => {
                DivergenceClass::Uniform
            }
            (Op::Binary(op), &[left, right]) => {
                self.classify_wave_index(op, left, right).unwrap_or(DivergenceClass::Ordinary)
            }
            _ => DivergenceClass::Ordinary,
        }
    }

    /// Returns whether `value` is a pointer, or a vector of pointers, that may address per-thread memory.
    fn may_be_private(&self, value: Value) -> bool {
        matches!(self.query.module.scalar_type(self.query.ty(value)).address_space(), Some(0 | PRIVATE))
    }

    /// Returns whether the result of `call` may be loaded from private memory, like that of a masked load.
    fn may_load_private(&self, call: &Call<'_>) -> bool {
        self.query.ty(call.inst) != Type::VOID
            && call.args.iter().any(|&argument| self.may_be_private(argument))
            && self.query.call_effects(call).at(MemoryLocation::Arg).reads()
    }

    /// Classifies the `cast` of `pointer`. With globally addressable scratch, the flat address of private memory
    /// differs per thread.
    fn classify_cast(&self, pointer: Value, cast: Inst) -> DivergenceClass {
        let space = |ty| self.query.module.scalar_type(ty).address_space();
        let is_to_flat = space(self.query.ty(pointer)) == Some(PRIVATE) && space(self.query.ty(cast)) == Some(0);
        DivergenceClass::source_if(is_to_flat && self.features.has(GLOBALLY_ADDRESSABLE_SCRATCH))
    }

    /// Classifies an operation that drops the low bits of the thread id. It yields the wave index if waves do not
    /// straddle rows.
    fn classify_wave_index(&self, op: BinaryOp, left: Value, right: Value) -> Option<DivergenceClass> {
        self.group.filter(|&[x, y, z]| x.is_power_of_two() || [y, z] == [1, 1])?;
        let is_thread_id = |value| self.as_intrinsic(value) == Some(THREAD_X);
        match op {
            BinaryOp::LShr | BinaryOp::AShr if is_thread_id(left) => {
                (self.query.module.as_u64(right)? >= self.size.ilog2().into()).then_some(DivergenceClass::Uniform)
            }
            BinaryOp::And => {
                let mask = if is_thread_id(left) { right } else { is_thread_id(right).then_some(left)? };
                (self.query.known_bits(mask).max().trailing_zeros() >= self.size.ilog2())
                    .then_some(DivergenceClass::Follows(mask))
            }
            _ => None,
        }
    }

    fn is_scalar_member(&self, aggregate: Value, index: Value) -> bool {
        let (module, Some(call)) = (self.query.module, self.as_call(aggregate)) else { return false };
        let index = module.as_u64(index).unwrap_or(u64::MAX);
        match module.constant(call.callee) {
            Some(Constant::InlineAsm(asm)) => {
                let results = self.constraints(asm).into_iter().filter(Constraint::is_result);
                let result = results.zip(0..).find(|&(_, position)| position == index);
                result
                    .zip(module.element_type(self.query.ty(aggregate), index))
                    .is_some_and(|((result, _), ty)| self.is_scalar(result, ty))
            }
            _ => index == 1 && matches!(call.intrinsic(module), Some(IF | ELSE)),
        }
    }

    fn constraints(&self, asm: InlineAsm) -> Vec<Constraint<'_>> {
        Constraint::parse_all(self.query.module.bytes(asm.constraints)).unwrap_or_default()
    }

    /// Returns whether the `output` of type `ty` is assigned to a scalar register.
    fn is_scalar(&self, output: Constraint<'_>, ty: Type) -> bool {
        let bits = self.query.module.size_in_bits(ty);
        match output.first_code {
            b"s" | b"r" => !ty.is_aggregate() && (bits == 16 || bits.is_multiple_of(32)),
            [b'{', b's', b'0'..=b'9' | b'[', ..] => true,
            name => matches!(
                name,
                b"{vcc}" | b"{vcc_lo}" | b"{vcc_hi}" | b"{exec}" | b"{exec_lo}" | b"{exec_hi}" | b"{m0}" | b"{scc}"
            ),
        }
    }

    fn classify_call(&self, call: &Call<'_>) -> DivergenceClass {
        let (module, result) = (self.query.module, self.query.ty(call.inst));
        if let Some(Constant::InlineAsm(asm)) = module.constant(call.callee) {
            let outputs =
                self.constraints(asm).into_iter().filter(|constraint| constraint.kind == ConstraintKind::Output);
            let part = |index| if result.is_struct() { module.element_type(result, index) } else { Some(result) };
            let is_scalar = |(output, index): (Constraint<'_>, u64)| {
                !output.indirect && part(index).is_some_and(|ty| self.is_scalar(output, ty))
            };
            return if outputs.zip(0..).all(is_scalar) { DivergenceClass::Uniform } else { DivergenceClass::Source };
        }
        let Some(callee) = call.direct_callee(module).filter(|callee| callee.name().starts_with(b"llvm.")) else {
            return DivergenceClass::Source;
        };
        match callee.intrinsic() {
            Some(Intrinsic::READ_REGISTER | Intrinsic::READ_VOLATILE_REGISTER) => {
                DivergenceClass::source_if(result == Type::I1 || self.reads_vector_register(call))
            }
            Some(_) if self.may_load_private(call) => DivergenceClass::Source,
            Some(intrinsic) => match intrinsic.name().split_once('.') {
                Some(("amdgcn", name)) => self.classify_intrinsic(name, call),
                Some(("r600", name)) => DivergenceClass::source_if(name.starts_with("read.tidig.")),
                _ => DivergenceClass::Ordinary,
            },
            // An intrinsic of a later release may read anything.
            None => DivergenceClass::source_if(result != Type::VOID),
        }
    }

    fn reads_vector_register(&self, call: &Call<'_>) -> bool {
        let module = self.query.module;
        let name = match call
            .args
            .first()
            .and_then(|arg| arg.as_wrapped())
            .map(|name| self.query.function.get_metadata_operand(name))
        {
            Some(MetadataOperand::Md(node)) => {
                module.md_operands(node).first().and_then(|&name| module.md_as_bytes(name))
            }
            _ => None,
        };
        name.is_none_or(|name| matches!(name, [b'a' | b'v', ..]) && !name.starts_with(b"vcc"))
    }

    fn classify_intrinsic(&self, name: &str, call: &Call<'_>) -> DivergenceClass {
        const FAMILIES: &[&str] = &[
            // These read other lanes, inactive ones among them.
            "permlane",
            "set.inactive",
            "ds.permute",
            "ds.bpermute",
            "interp.",
            "cvt.scale.pk",
            "cooperative.atomic.load.",
            "ds.load.tr",
            "ds.read.tr",
            "global.load.tr",
            "mfma.",
            "smfmac.",
            "wmma.",
            "swmmac.",
            // Each lane of these observes the writes of the preceding lanes.
            "ds.add.gs.reg.rtn",
            "ds.sub.gs.reg.rtn",
            "ds.atomic.barrier.arrive.rtn.",
            "ds.bvh.stack.",
            "image.atomic.",
            "raw.buffer.atomic.",
            "raw.ptr.buffer.atomic.",
            "struct.buffer.atomic.",
            "struct.ptr.buffer.atomic.",
        ];
        let varies_within_wave = |dimension: usize| {
            !self
                .group
                .is_some_and(|group| group[dimension] == 1 || group[0].is_power_of_two() && group[0] >= self.size)
        };
        match name {
            "readfirstlane" | "readlane" | "ballot" | "icmp" | "fcmp" | "if.break" => DivergenceClass::Uniform,
            "s.getpc" | "s.getreg" | "s.memtime" | "s.memrealtime" => DivergenceClass::Uniform,
            _ if name.starts_with("workgroup.id.") || name.starts_with("cluster.workgroup.") => {
                DivergenceClass::Uniform
            }
            "workitem.id.y" => DivergenceClass::source_if(varies_within_wave(1)),
            "workitem.id.z" => DivergenceClass::source_if(varies_within_wave(2)),
            "addrspacecast.nonnull" => {
                call.args.first().map_or(DivergenceClass::Ordinary, |&pointer| self.classify_cast(pointer, call.inst))
            }
            "workitem.id.x" | "mbcnt.lo" | "mbcnt.hi" | "writelane" | "inverse.ballot" | "ps.live" | "live.mask" => {
                DivergenceClass::Source
            }
            "lds.direct.load" | "lds.param.load" | "ds.swizzle" | "ds.ordered.add" | "ds.ordered.swap" => {
                DivergenceClass::Source
            }
            "if" | "else" | "loop" | "dead" | "init.whole.wave" | "call.whole.wave" => DivergenceClass::Source,
            "mov.dpp" | "mov.dpp8" | "update.dpp" | "global.atomic.ordered.add.b64" => DivergenceClass::Source,
            "global.atomic.fmin.num" | "global.atomic.fmax.num" | "flat.atomic.fmin.num" | "flat.atomic.fmax.num" => {
                DivergenceClass::Source
            }
            _ => DivergenceClass::source_if(FAMILIES.iter().any(|family| name.starts_with(family))),
        }
    }
}
