//! Widens small uniform loads from constant memory to the aligned word around them, which the scalar unit can load.

use std::cell::OnceCell;

use hashbrown::HashMap;
use ir_analysis::{FunctionAnalyses, Query, Sources, Uniformity};
use ir_core::{
    Access, Align, ApInt, BinaryOp, CastOp, Editor, Inst, InstFlags, MdKind, Op, RemarkKind, Report, Type, Value,
};
use smallvec::SmallVec;

use super::bounds::{get_emitted_alignment, may_exceed_object};
use crate::divergence;
use crate::features::Features;
use crate::processors::GFX12_INSTS;

const WORD: Align = Align::new(4).unwrap();
/// The maximum number of steps from an address to its base. Chains in unreachable code can be cyclic.
const MAX_STEPS: usize = 256;

/// A load of the bytes at `offset` from a base that is aligned to a word.
pub(super) struct Widening {
    base: Value,
    offset: i64,
}

pub(super) fn plan(
    query: Query<'_>,
    analyses: &FunctionAnalyses,
    features: &Features<'_>,
    report: &mut Report,
) -> HashMap<Inst, Widening> {
    let (function, uniformity) = (query.function, OnceCell::new());
    let analyse = || {
        let mut sources = Sources::default();
        divergence::find_sources(query, features, &mut sources);
        Uniformity::new(query.module, function, &sources)
    };
    let mut planned = HashMap::new();
    for load in
        function.insts_since(0).filter(|&inst| is_small_constant_load(query, inst) && !features.has(GFX12_INSTS))
    {
        let (base, offset) = find_base(query, function.operand(load, 0));
        let missed_reason = if !is_word_aligned(query, analyses, base, load) {
            "its base address is not known to be aligned to 4 bytes"
        } else if offset.rem_euclid(4) as u64 + query.module.store_size(query.ty(load)) > 4 {
            "it straddles two words"
        } else if may_exceed_object(query, base, offset - offset.rem_euclid(4), WORD) {
            "its word may extend past the bounds of the object"
        } else if uniformity.get_or_init(analyse).is_divergent(load) {
            "its address may differ between threads"
        } else {
            planned.insert(load, Widening { base, offset });
            continue;
        };
        report.remark(RemarkKind::Missed, "LoadNotWidened", function, load, || {
            format!("kept a small load: {missed_reason}")
        });
    }
    planned
}

fn is_small_constant_load(query: Query<'_>, inst: Inst) -> bool {
    let Op::Load(access) = query.function.op(inst) else { return false };
    let (module, ty) = (query.module, query.ty(inst));
    access.align < WORD
        && !access.volatile
        && !access.is_atomic()
        && matches!(query.ty(query.function.operand(inst, 0)).address_space(), Some(4 | 6))
        && module.scalar_type(ty).primitive_bits().is_some()
        && module.fixed_store_size(ty).is_some_and(|size| size < 4)
        && access.align >= module.abi_align(ty)
}

fn find_base(query: Query<'_>, mut pointer: Value) -> (Value, i64) {
    let bits = query.module.layout().index_bits(query.ty(pointer).address_space().unwrap_or(0));
    let wrapped = |offset: i64| ApInt::from_i64(bits, offset).to_i64().unwrap_or(offset);
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        let same = || match query.operation(pointer) {
            Some((Op::Cast(CastOp::AddrSpaceCast), &[source])) => Some(source),
            _ => query.strip_alias_or_bitcast(pointer).or_else(|| query.returned_argument(pointer)),
        };
        let step =
            query.constant_gep(pointer).filter(|&(_, more)| wrapped(more) == more).or_else(|| Some((same()?, 0)));
        let Some((base, more)) = step else { break };
        (pointer, offset) = (base, wrapped(offset.wrapping_add(more)));
    }
    (pointer, offset)
}

/// Returns whether `base` is aligned to a word. It uses the assumptions in the defining block of `base` that precede
/// `load`.
fn is_word_aligned(query: Query<'_>, analyses: &FunctionAnalyses, base: Value, load: Inst) -> bool {
    let function = query.function;
    let get_context_inst =
        |block| if block == function.block_of(load) { Some(load) } else { function.last_inst(block) };
    let at_definition = base
        .as_inst()
        .and_then(|inst| get_context_inst(function.block_of(inst)))
        .map_or(query, |inst| query.at(analyses, inst));
    query.module.is_zero(base) || at_definition.known_alignment(base).max(get_emitted_alignment(query, base)) >= WORD
}

impl Widening {
    /// Widens `load`. Returns whether it was replaced, or false if only its alignment was raised.
    pub(super) fn apply(&self, editor: &mut Editor<'_>, load: Inst, report: &mut Report) -> bool {
        let (module, ty, within) = (editor.module, editor.ty(load), self.offset.rem_euclid(4));
        report.count("loads widened");
        report.remark(RemarkKind::Passed, "LoadWidened", editor, load, || {
            format!("widened a uniform load, which starts at byte {within} of an aligned word")
        });
        if within == 0 {
            editor.set_op(load, Op::Load(Access::plain(WORD)));
            return false;
        }
        // These would constrain the adjacent bytes, or are not valid for an integer.
        let mut attachments = SmallVec::<_, 4>::from(editor.attachments(load));
        attachments.retain(|attachment| !matches!(attachment.kind, MdKind::RANGE | MdKind::NOUNDEF | MdKind::FPMATH));
        let (space, builder) = (editor.ty(editor.operand(load, 0)), &mut editor.builder_before(load));
        let base = builder.cast(CastOp::AddrSpaceCast, self.base, space);
        let address =
            builder.gep(Type::I8, InstFlags::empty(), base, &[module.const_int(Type::I64, self.offset - within)]);
        let word = builder.load(Type::I32, address, Access::plain(WORD));
        builder.set_attachments(word, &attachments);
        let shifted = builder.binary_imm(BinaryOp::LShr, word.into(), 8 * within);
        let bits = builder.cast(CastOp::Trunc, shifted, Type::int(module.size_in_bits(ty) as u32));
        let value = builder.cast(CastOp::Bitcast, bits, ty);
        builder.replace_all_uses_with(load, value);
        true
    }
}
