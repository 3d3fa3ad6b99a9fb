//! Intrinsics of vectors and matrices.

use ir_core::{AttrKind, AttrSlot, IntPredicate, Intrinsic, Type, VectorType};

use super::IntrinsicVerifier;
use crate::verify::CheckResult;
use crate::verify::display::display_type;
use crate::verify::versions::is_llvm_23_or_later;

impl IntrinsicVerifier<'_, '_> {
    /// Returns the shape of `ty`, which the verified signature guarantees to be a vector.
    fn get_vector_type(&self, ty: Type) -> VectorType {
        self.module.as_vector(ty).unwrap_or_else(|| {
            panic!(
                "the signature of {:?} accepted the non-vector type {}",
                self.intrinsic,
                display_type(self.module, ty)
            )
        })
    }

    pub(super) fn check_vectors(&self) -> CheckResult {
        let module = self.module;
        match self.intrinsic {
            Intrinsic::GET_ACTIVE_LANE_MASK => {
                ensure!(
                    self.get_vector_type(self.result).element == Type::I1,
                    "result has type {}, expected a vector of i1",
                    display_type(module, self.result)
                );
            }
            Intrinsic::EXPERIMENTAL_GET_VECTOR_LENGTH => {
                ensure!(
                    module.as_i64(self.args[1]) > Some(0),
                    "argument 2 is {}, expected a positive integer",
                    self.display_argument(1)
                );
            }
            Intrinsic::STEPVECTOR => {
                ensure!(
                    self.get_vector_type(self.result).element.int_bits() >= Some(8),
                    "result has type {}, expected integer elements of at least 8 bits",
                    display_type(module, self.result)
                );
            }
            Intrinsic::EXPERIMENTAL_VECTOR_MATCH => {
                let (lanes, needles) =
                    (self.get_vector_type(self.get_argument_type(0)), self.get_vector_type(self.get_argument_type(1)));
                ensure!(
                    lanes.element.is_int() && lanes.element == needles.element,
                    "arguments 1 and 2 have the types {} and {}, expected the same integer element type",
                    display_type(module, self.get_argument_type(0)),
                    display_type(module, self.get_argument_type(1))
                );
                ensure!(
                    !needles.scalable,
                    "argument 2 has type {}, expected a fixed vector",
                    display_type(module, self.get_argument_type(1))
                );
            }
            Intrinsic::VECTOR_INSERT => self.check_subvector(
                self.get_argument_type(0),
                self.get_argument_type(1),
                self.get_integer_argument(2)?,
            )?,
            Intrinsic::VECTOR_EXTRACT => {
                self.check_subvector(self.get_argument_type(0), self.result, self.get_integer_argument(1)?)?
            }
            Intrinsic::VECTOR_SPLICE_LEFT | Intrinsic::VECTOR_SPLICE_RIGHT if !is_llvm_23_or_later(module) => {
                let is_left = self.intrinsic == Intrinsic::VECTOR_SPLICE_LEFT;
                self.check_argument_at_most(
                    2,
                    self.get_minimum_length(self.result.is_scalable_vector()).saturating_sub(is_left.into()),
                )?;
            }
            Intrinsic::EXPERIMENTAL_VP_SPLICE => {
                // LLVM scales the length even of a fixed vector here.
                let lanes = self.get_minimum_length(true) as i64;
                let is_valid = module.as_i64(self.args[2]).is_some_and(|index| (-lanes..lanes).contains(&index));
                ensure!(is_valid, "argument 3 is {}, expected -{lanes} to {}", self.display_argument(2), lanes - 1);
            }
            Intrinsic::VECTOR_PARTIAL_REDUCE_ADD | Intrinsic::VECTOR_PARTIAL_REDUCE_FADD => {
                let is_valid = self
                    .get_vector_type(self.get_argument_type(1))
                    .len
                    .is_multiple_of(self.get_vector_type(self.get_argument_type(0)).len);
                ensure!(
                    is_valid,
                    "input has type {}, expected a multiple of the element count of the accumulator {}",
                    display_type(module, self.get_argument_type(1)),
                    display_type(module, self.get_argument_type(0))
                );
            }
            Intrinsic::MATRIX_MULTIPLY => {
                let [rows, inner, columns] =
                    [self.get_integer_argument(2)?, self.get_integer_argument(3)?, self.get_integer_argument(4)?];
                self.check_matrix(self.get_argument_type(0), rows, inner)?;
                self.check_matrix(self.get_argument_type(1), inner, columns)?;
                self.check_matrix(self.result, rows, columns)?;
            }
            Intrinsic::MATRIX_TRANSPOSE => {
                self.check_matrix(self.result, self.get_integer_argument(1)?, self.get_integer_argument(2)?)?
            }
            Intrinsic::MATRIX_COLUMN_MAJOR_LOAD => self.check_strided_matrix(self.result, 1)?,
            Intrinsic::MATRIX_COLUMN_MAJOR_STORE => self.check_strided_matrix(self.get_argument_type(0), 2)?,
            Intrinsic::VP_FCMP => self.check_float_predicate(2)?,
            Intrinsic::VP_ICMP => {
                ensure!(
                    IntPredicate::from_keyword(self.get_string_argument(2)).is_some(),
                    "argument 3 is {}, expected an integer predicate",
                    self.display_argument(2)
                );
            }
            Intrinsic::VP_LRINT | Intrinsic::VP_LLRINT => self.check_conversion("fptosi")?,
            other => {
                let name = other.name();
                name.strip_prefix("vp.").map_or(Ok(()), |operation| self.check_conversion(operation))?;
                if let Some(operation) = name.strip_prefix("vector.reduce.") {
                    let lane = self.get_vector_type(self.get_argument_type(self.args.len() - 1)).element;
                    let (is_valid, expected) = if operation.starts_with('f') {
                        (lane.is_float(), "a floating-point")
                    } else {
                        (lane.is_int(), "an integer")
                    };
                    ensure!(
                        is_valid,
                        "vector has the element type {}, expected {expected} type",
                        display_type(module, lane)
                    );
                }
            }
        }
        Ok(())
    }

    /// Returns the minimum element count of the result, multiplied by the minimum `vscale` if `applies_vscale`.
    fn get_minimum_length(&self, applies_vscale: bool) -> u64 {
        let vector = self.get_vector_type(self.result);
        let range =
            self.module.attributes_at(self.body.global.attributes, AttrSlot::Function).int(AttrKind::VScaleRange);
        u64::from(vector.len) * range.filter(|_| applies_vscale).map_or(1, |range| range >> 32).min(1 << 30)
    }

    fn check_subvector(&self, vector: Type, subvector: Type, index: u64) -> CheckResult {
        let (vector, subvector) = (self.get_vector_type(vector), self.get_vector_type(subvector));
        ensure!(
            vector.element == subvector.element,
            "subvector has the element type {}, expected {}",
            display_type(self.module, subvector.element),
            display_type(self.module, vector.element)
        );
        ensure!(
            index.is_multiple_of(subvector.len.into()),
            "index is {index}, expected a multiple of the subvector length {}",
            subvector.len
        );
        let is_valid =
            vector.scalable != subvector.scalable || index.saturating_add(subvector.len.into()) <= vector.len.into();
        ensure!(
            is_valid,
            "subvector of {} elements at index {index} exceeds the vector length {}",
            subvector.len,
            vector.len
        );
        Ok(())
    }

    fn check_matrix(&self, ty: Type, rows: u64, columns: u64) -> CheckResult {
        let vector = self.get_vector_type(ty);
        ensure!(
            vector.element.is_int() || vector.element.is_float(),
            "matrix has type {}, expected integer or floating-point elements",
            display_type(self.module, ty)
        );
        let is_consistent = self.result == Type::VOID || self.module.scalar_type(self.result) == vector.element;
        ensure!(
            is_consistent,
            "matrix has type {}, expected the element type of the result {}",
            display_type(self.module, ty),
            display_type(self.module, self.result)
        );
        ensure!(
            rows.checked_mul(columns) == Some(vector.len.into()),
            "matrix of type {} has {} elements, expected {rows} x {columns}",
            display_type(self.module, ty),
            vector.len
        );
        Ok(())
    }

    /// Checks a load or store of the matrix type `ty`. The argument at index `stride` precedes volatile, rows and columns.
    fn check_strided_matrix(&self, ty: Type, stride: usize) -> CheckResult {
        let rows = self.get_integer_argument(stride + 2)?;
        if let Some(stride) = self.module.as_int(self.args[stride]) {
            ensure!(stride.bits() <= 64, "stride has {} bits, expected at most 64", stride.bits());
            ensure!(stride.low_u64() >= rows, "stride is {}, expected at least the row count {rows}", stride.low_u64());
        }
        self.check_matrix(ty, rows, self.get_integer_argument(stride + 3)?)
    }
}
