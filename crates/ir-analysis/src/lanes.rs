//! Reading and building vectors lane by lane, for the folds of vector intrinsics.

use ir_core::{Constant, Type, Value};
use smallvec::SmallVec;

use crate::{FoldCx, Lanes, Query};

/// The maximum nesting depth of a constant expression that is evaluated.
const MAX_DEPTH: u32 = 6;

/// One item for each lane of a vector.
pub type PerLane<T> = SmallVec<T, 16>;

impl Query<'_> {
    /// Returns the lane count and the lane width of `value`. A scalar has one lane.
    pub fn get_lane_shape(self, value: Value) -> (u32, u32) {
        let ty = self.ty(value);
        let bits = self.module.size_in_bits(self.module.scalar_type(ty)) as u32;
        (self.module.as_vector(ty).map_or(1, |vector| vector.len), bits)
    }

    /// Returns the bits of `value`, a scalar constant of up to 64 bits. `undef` and `poison` are zero.
    pub fn get_scalar_bits(self, value: Value) -> Option<u64> {
        match self.module.constant(value)? {
            Constant::Int(number) => number.to_u64(),
            Constant::Float(bits) => bits.try_into().ok(),
            Constant::Undef | Constant::Poison => Some(0),
            _ => None,
        }
    }

    /// Returns [`Query::get_scalar_bits`] of each lane of `vector`, if all `demanded_lanes` are constant. The other
    /// lanes are zero.
    pub fn get_constant_lane_bits(self, vector: Value, demanded_lanes: Lanes) -> Option<PerLane<u64>> {
        let (len, vector) = (self.get_all_lanes(vector)?.count_ones(), self.fold_nested_constant(vector));
        let number = |lane: u32| match demanded_lanes >> lane & 1 {
            0 => Some(0),
            _ => self.get_scalar_bits(self.lane(vector, lane.into())?),
        };
        (0..len).map(number).collect()
    }

    /// Folds the bitcasts in the constant `value`. The readers cannot, because the result depends on the byte order.
    fn fold_nested_constant(self, value: Value) -> Value {
        let evaluate = || {
            let operands: PerLane<Value> = self
                .module
                .constant(value)?
                .operands()
                .iter()
                .map(|&operand| self.fold_nested_constant(operand))
                .collect();
            match self.module.constant(value)? {
                Constant::Expr(expr) => self.fold_constants(expr.op, expr.flags, self.ty(value), &operands),
                Constant::Aggregate(_) => Some(self.module.const_aggregate(self.ty(value), &operands)),
                _ => None,
            }
        };
        let is_nested = (1..=MAX_DEPTH).contains(&self.module.constant_depth(value));
        is_nested.then(evaluate).flatten().unwrap_or(value)
    }

    /// Returns the constant vector of type `ty` whose lanes are `lanes`, truncated to the lane width.
    pub fn create_constant_vector(self, ty: Type, lanes: impl IntoIterator<Item = u64>) -> Value {
        let (module, scalar) = (self.module, self.module.scalar_type(ty));
        let lanes: PerLane<Value> =
            lanes.into_iter().map(|bits| module.number_from_bytes(scalar, &bits.to_le_bytes())).collect();
        module.const_aggregate(ty, &lanes)
    }
}

impl FoldCx<'_> {
    /// Creates a shuffle whose lanes are `selections`: each a vector and a lane index, or `None` for `poison`. Returns
    /// `None` if there are more than two source vectors, or their types differ.
    pub fn create_shuffle_of_lanes(
        &mut self,
        selections: impl IntoIterator<Item = Option<(Value, u32)>>,
    ) -> Option<Value> {
        let selections: PerLane<_> = selections.into_iter().collect();
        let mut sources = SmallVec::<Value, 2>::new();
        for &(source, _) in selections.iter().flatten() {
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        sources.sort_by_key(|source| source.is_constant());
        let ty = self.ty(*sources.first()?);
        let [first, second] = match *sources {
            [only] => [only, self.module.poison(ty)],
            [first, second] if self.ty(second) == ty => [first, second],
            _ => return None,
        };
        let len = self.module.as_vector(ty)?.len;
        let mask = selections
            .iter()
            .map(|selection| selection.map(|(source, lane)| if source == first { lane } else { len + lane }));
        Some(self.shuffle(first, second, mask))
    }
}
