//! The elementary functions against the host's, and where they must be exact or decline.

use ir_core::{ApFloat, FloatKind, Intrinsic};
use preisel_ir_analysis::evaluate_math;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn evaluate(function: Intrinsic, args: &[f64]) -> Option<f64> {
    let args: Vec<ApFloat> = args.iter().map(|&arg| ApFloat::from_f64(FloatKind::Double, arg)).collect();
    evaluate_math(function, &args).map(ApFloat::to_f64)
}

type OnHost = fn(f64, f64) -> f64;

const FUNCTIONS: [(Intrinsic, OnHost); 17] = [
    (Intrinsic::EXP, |x, _| x.exp()),
    (Intrinsic::EXP2, |x, _| x.exp2()),
    (Intrinsic::EXP10, |x, _| 10f64.powf(x)),
    (Intrinsic::LOG, |x, _| x.ln()),
    (Intrinsic::LOG2, |x, _| x.log2()),
    (Intrinsic::LOG10, |x, _| x.log10()),
    (Intrinsic::POW, f64::powf),
    (Intrinsic::SIN, |x, _| x.sin()),
    (Intrinsic::COS, |x, _| x.cos()),
    (Intrinsic::TAN, |x, _| x.tan()),
    (Intrinsic::ASIN, |x, _| x.asin()),
    (Intrinsic::ACOS, |x, _| x.acos()),
    (Intrinsic::ATAN, |x, _| x.atan()),
    (Intrinsic::ATAN2, f64::atan2),
    (Intrinsic::SINH, |x, _| x.sinh()),
    (Intrinsic::COSH, |x, _| x.cosh()),
    (Intrinsic::TANH, |x, _| x.tanh()),
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn results_are_within_the_error_of_the_hosts(fraction in -1f64..1.0, exponent in -12..10, y in -9f64..9.0) {
        let x = fraction * 2f64.powi(exponent);
        for (function, on_host) in FUNCTIONS {
            let expected = Some(on_host(x, y)).filter(|result| result.is_normal());
            let distance = evaluate(function, &[x, y]).zip(expected).map(|(actual_value, expected_value)| actual_value.to_bits().abs_diff(expected_value.to_bits()));
            prop_assert_eq!(distance.map(|ulps| ulps <= 2), expected.map(|_| true), "{:?}", function);
        }
    }

    #[test]
    fn square_roots_are_those_of_the_hardware(x in prop::num::f64::POSITIVE | prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL) {
        prop_assert_eq!(evaluate(Intrinsic::SQRT, &[x]), Some(x.sqrt()));
    }
}

#[test]
fn exact_results_are_exact() {
    assert_eq!(evaluate(Intrinsic::POW, &[-3.0, 33.0]), Some(-5559060566555523.0));
    assert_eq!(evaluate(Intrinsic::POW, &[16.0, 0.25]), Some(2.0));
    assert_eq!(evaluate(Intrinsic::EXP2, &[-1022.0]), Some(f64::MIN_POSITIVE));
    assert_eq!(evaluate(Intrinsic::LOG2, &[1024.0]), Some(10.0));
    assert_eq!(evaluate(Intrinsic::LOG10, &[1e22]), Some(22.0));
    assert_eq!(evaluate(Intrinsic::LOG, &[1.0]).map(f64::to_bits), Some(0));
    assert_eq!(evaluate(Intrinsic::SIN, &[-0.0]).map(f64::to_bits), Some(1 << 63));
    assert_eq!(evaluate(Intrinsic::SIN, &[std::f64::consts::PI]), Some(1.2246467991473532e-16));
}

#[test]
fn what_may_set_errno_is_left() {
    assert_eq!(evaluate(Intrinsic::SQRT, &[-1.0]), None);
    assert_eq!(evaluate(Intrinsic::LOG, &[0.0]), None);
    assert_eq!(evaluate(Intrinsic::EXP, &[710.0]), None);
    assert_eq!(evaluate(Intrinsic::EXP, &[-740.0]), None);
    assert_eq!(evaluate(Intrinsic::POW, &[0.0, -1.0]), None);
    assert_eq!(evaluate(Intrinsic::POW, &[-2.0, 0.5]), None);
    assert_eq!(evaluate(Intrinsic::SIN, &[f64::INFINITY]), None);
}
