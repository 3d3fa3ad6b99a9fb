//! Constant folding of shuffles and reductions.

use ir_core::{BinaryOp, InstFlags, Intrinsic, Op, Type, Value, fold};
use smallvec::SmallVec;

use crate::Query;

/// How an `llvm.vector.reduce` intrinsic combines two lanes.
enum ReductionStep {
    Instruction(BinaryOp),
    Call(Intrinsic),
}

fn get_reduction_step(reduction: Intrinsic) -> Option<ReductionStep> {
    Some(match reduction {
        Intrinsic::VECTOR_REDUCE_ADD => ReductionStep::Instruction(BinaryOp::Add),
        Intrinsic::VECTOR_REDUCE_MUL => ReductionStep::Instruction(BinaryOp::Mul),
        Intrinsic::VECTOR_REDUCE_AND => ReductionStep::Instruction(BinaryOp::And),
        Intrinsic::VECTOR_REDUCE_OR => ReductionStep::Instruction(BinaryOp::Or),
        Intrinsic::VECTOR_REDUCE_XOR => ReductionStep::Instruction(BinaryOp::Xor),
        Intrinsic::VECTOR_REDUCE_UMIN => ReductionStep::Call(Intrinsic::UMIN),
        Intrinsic::VECTOR_REDUCE_UMAX => ReductionStep::Call(Intrinsic::UMAX),
        Intrinsic::VECTOR_REDUCE_SMIN => ReductionStep::Call(Intrinsic::SMIN),
        Intrinsic::VECTOR_REDUCE_SMAX => ReductionStep::Call(Intrinsic::SMAX),
        _ => return None,
    })
}

impl Query<'_> {
    /// Folds a `shufflevector` of `first` and `second`. Unlike in the readers, a `poison` lane of `mask` yields
    /// `poison`.
    pub(super) fn fold_shuffle(self, ty: Type, first: Value, second: Value, mask: Value) -> Option<Value> {
        let (mut lanes, poison) = (self.constant_lanes(first)?, self.module.poison(self.module.scalar_type(ty)));
        lanes.extend(self.constant_lanes(second)?);
        let selected =
            self.shuffle_mask(mask)?.into_iter().map(|source| source.map_or(poison, |source| lanes[source as usize]));
        Some(self.module.const_aggregate(ty, &selected.collect::<SmallVec<Value, 16>>()))
    }

    pub(super) fn fold_across_lanes(self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
        let module = self.module;
        if let (Intrinsic::GET_ACTIVE_LANE_MASK, &[base, limit]) = (intrinsic, args) {
            let active = module.as_u64(limit)?.saturating_sub(module.as_u64(base)?);
            let len = module.element_count(ty).filter(|&len| len <= 1024)?;
            return Some(
                module.const_aggregate(ty, &(0..len).map(|lane| Value::from(lane < active)).collect::<Vec<_>>()),
            );
        }
        let lanes = || self.constant_lanes(*args.first()?).map(SmallVec::into_iter);
        if intrinsic == Intrinsic::VECTOR_REVERSE {
            return Some(module.const_aggregate(ty, &lanes()?.rev().collect::<Vec<_>>()));
        }
        let (step, mut lanes) = (get_reduction_step(intrinsic)?, lanes()?);
        let first = lanes.next()?;
        lanes.try_fold(first, |all, lane| match step {
            ReductionStep::Instruction(op) => {
                fold::fold_operation(module, Op::Binary(op), InstFlags::empty(), ty, &[all, lane])
            }
            ReductionStep::Call(intrinsic) => self.fold_intrinsic(intrinsic, ty, &[all, lane]),
        })
    }
}
