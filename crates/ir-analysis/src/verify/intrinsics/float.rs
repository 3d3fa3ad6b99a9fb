//! Floating-point intrinsics, including the constrained ones.

use ir_core::{FloatPredicate, FpClasses, Intrinsic};

use super::IntrinsicVerifier;
use crate::verify::CheckResult;
use crate::verify::display::display_type;

impl IntrinsicVerifier<'_, '_> {
    pub(super) fn check_float(&self) -> CheckResult {
        match self.intrinsic {
            Intrinsic::IS_FPCLASS | Intrinsic::VP_IS_FPCLASS => {
                self.check_argument_at_most(1, FpClasses::ALL.bits().into())
            }
            Intrinsic::LRINT | Intrinsic::LLRINT | Intrinsic::LROUND | Intrinsic::LLROUND => {
                self.check_same_element_count(0)
            }
            Intrinsic::FPTRUNC_ROUND => {
                ensure!(
                    is_static_rounding(self.get_string_argument(1)),
                    "argument 2 is {}, expected a static rounding mode",
                    self.display_argument(1)
                );
                Ok(())
            }
            other => other
                .name()
                .strip_prefix("experimental.constrained.")
                .map_or(Ok(()), |name| self.check_constrained(name)),
        }
    }

    fn check_constrained(&self, operation: &str) -> CheckResult {
        let last = self.args.len() - 1;
        let is_behavior =
            matches!(self.get_string_argument(last), b"fpexcept.ignore" | b"fpexcept.maytrap" | b"fpexcept.strict");
        ensure!(
            is_behavior,
            "argument {} is {}, expected \"fpexcept.ignore\", \"fpexcept.maytrap\" or \"fpexcept.strict\"",
            last + 1,
            self.display_argument(last)
        );
        if matches!(operation, "fcmp" | "fcmps") {
            return self.check_float_predicate(2);
        }
        if self.args[last - 1].as_wrapped().is_some() {
            let mode = self.get_string_argument(last - 1);
            ensure!(
                mode == b"round.dynamic" || is_static_rounding(mode),
                "argument {last} is {}, expected a rounding mode",
                self.display_argument(last - 1)
            );
        }
        if matches!(operation, "lrint" | "llrint" | "lround" | "llround") {
            ensure!(
                !self.result.is_vector() && !self.get_argument_type(0).is_vector(),
                "converts {} to {}, expected scalar types",
                display_type(self.module, self.get_argument_type(0)),
                display_type(self.module, self.result)
            );
        }
        self.check_conversion(operation)
    }

    pub(super) fn check_float_predicate(&self, index: usize) -> CheckResult {
        let predicate = FloatPredicate::from_keyword(self.get_string_argument(index));
        let is_valid =
            predicate.is_some_and(|predicate| !matches!(predicate, FloatPredicate::False | FloatPredicate::True));
        ensure!(
            is_valid,
            "argument {} is {}, expected a floating-point predicate other than true and false",
            index + 1,
            self.display_argument(index)
        );
        Ok(())
    }

    /// If `operation` names a cast, checks that it can convert the first argument to the result type.
    pub(super) fn check_conversion(&self, operation: &str) -> CheckResult {
        if let Some(cast) = ir_core::CastOp::from_keyword(operation.as_bytes())
            .filter(|_| self.intrinsic != Intrinsic::EXPERIMENTAL_CONSTRAINED_TRUNC)
        {
            ensure!(
                self.module.can_cast(cast, self.get_argument_type(0), self.result),
                "{operation} cannot convert {} to {}",
                display_type(self.module, self.get_argument_type(0)),
                display_type(self.module, self.result)
            );
        }
        Ok(())
    }
}

pub(super) fn is_static_rounding(mode: &[u8]) -> bool {
    matches!(
        mode.strip_prefix(b"round."),
        Some(b"tonearest" | b"tonearestaway" | b"downward" | b"upward" | b"towardzero")
    )
}
