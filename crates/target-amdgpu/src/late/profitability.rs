//! Determines which vectors of small integers are profitable to pack: those that reach a sink, an instruction that can
//! use the packed form.

use hashbrown::{HashMap, HashSet};
use ir_analysis::Query;
use ir_core::{BinaryOp, Block, Inst, Intrinsic, Op, TailCallKind, Type};

use crate::features::Features;
use crate::processors::{HAS_16_BIT_INSTS, SDWA};

const PERM: Intrinsic = Intrinsic::named("amdgcn.perm");

#[derive(Default)]
pub(super) struct PackingProfitability {
    profitable: HashSet<Inst>,
    /// The profitable PHIs that are connected to a PHI with an input that cannot be packed.
    blocked: HashSet<Inst>,
}

/// The blocks of the sinks that a value reaches.
#[derive(Clone, Copy, PartialEq)]
enum Sinks {
    OnlyIn(Block),
    /// In several blocks, or of a kind that counts in any.
    Anywhere,
}

impl PackingProfitability {
    pub(super) fn new(query: Query<'_>, features: &Features<'_>, packs_all: bool) -> PackingProfitability {
        let function = query.function;
        let is_candidate = |&inst: &Inst| function.result_type(inst).is_vector() && is_candidate(query, features, inst);
        if function.entry() == function.last_block() || !function.insts_since(0).any(|inst| is_candidate(&inst)) {
            return PackingProfitability::default();
        }
        let sinks = if packs_all { HashMap::new() } else { find_sinks(query, features) };
        let is_profitable = |inst: &Inst| match sinks.get(inst) {
            Some(&Sinks::OnlyIn(block)) => block != function.block_of(*inst) || function.op(*inst) == Op::Phi,
            Some(Sinks::Anywhere) => true,
            None => packs_all,
        };
        let profitable: HashSet<Inst> = function.insts_since(0).filter(is_candidate).filter(is_profitable).collect();
        let is_profitable_phi = |inst: &Inst| function.op(*inst) == Op::Phi && profitable.contains(inst);
        let can_pack = |(input, _): (ir_core::Value, Block)| {
            query.module.is_zero(input) || input.as_inst().is_some_and(|input| is_candidate(&input))
        };
        let phis = function.insts_since(0).filter(is_profitable_phi);
        let mut pending: Vec<Inst> = phis.filter(|&phi| !function.incoming(phi).all(can_pack)).collect();
        let mut blocked = HashSet::new();
        while let Some(phi) = pending.pop() {
            if blocked.insert(phi) {
                let inputs = function.incoming(phi).filter_map(|(input, _)| input.as_inst());
                pending.extend(inputs.chain(function.users(phi)).filter(is_profitable_phi));
            }
        }
        PackingProfitability { profitable, blocked }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.profitable.is_empty()
    }

    pub(super) fn is_profitable(&self, inst: Inst) -> bool {
        self.profitable.contains(&inst)
    }

    pub(super) fn is_blocked(&self, phi: Inst) -> bool {
        self.blocked.contains(&phi)
    }
}

fn is_candidate(query: Query<'_>, features: &Features<'_>, inst: Inst) -> bool {
    let Some(vector) = query.module.as_vector(query.ty(inst)).filter(|vector| !vector.scalable) else { return false };
    let Some(bits @ 2..=31) = vector.element.int_bits() else { return false };
    let (op, packed_bits) = (query.function.op(inst), (u64::from(bits) * u64::from(vector.len)).next_multiple_of(32));
    // Nothing can be inserted after a terminator or a `musttail` call.
    let is_last = op.is_terminator() || op.call_site().is_some_and(|site| site.tail == Some(TailCallKind::MustTail));
    packed_bits.is_multiple_of(bits.into())
        && packed_bits <= u32::MAX.into()
        && !is_last
        && (bits != 16 || !features.has(HAS_16_BIT_INSTS))
}

/// Propagates the sinks backwards to the values that reach them. The entry of a value changes at most twice.
fn find_sinks(query: Query<'_>, features: &Features<'_>) -> HashMap<Inst, Sinks> {
    let (module, function) = (query.module, query.function);
    let sink = |inst: Inst| {
        let is_sink = match function.op(inst) {
            Op::Store(_) => true,
            Op::Call(_) => {
                let callee = function.call(inst)?.direct_callee(module)?;
                if callee.intrinsic() == Some(PERM) {
                    return Some((inst, Sinks::Anywhere));
                }
                callee.name().starts_with(b"llvm.")
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => {
                let vector = module.as_vector(query.ty(inst)).filter(|vector| !vector.scalable)?;
                matches!((vector.element, vector.len), (Type::I8, ..=4) | (Type::I16, ..=2)) && features.has(SDWA)
            }
            _ => false,
        };
        is_sink.then(|| (inst, Sinks::OnlyIn(function.block_of(inst))))
    };
    let (mut reached, mut pending) = (HashMap::new(), function.insts_since(0).filter_map(sink).collect::<Vec<_>>());
    while let Some((user, sinks)) = pending.pop() {
        for value in function.operands(user).iter().filter_map(|operand| operand.as_inst()) {
            let old = reached.get(&value).copied();
            let new = if old.is_some_and(|old| old != sinks) { Sinks::Anywhere } else { sinks };
            if old != Some(new) {
                reached.insert(value, new);
                let passes_on = matches!(
                    function.op(value),
                    Op::Phi | Op::ShuffleVector | Op::InsertElement | Op::ExtractElement | Op::Cast(_)
                );
                pending.extend(passes_on.then_some((value, new)));
            }
        }
    }
    reached
}
