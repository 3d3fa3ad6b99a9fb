//! Known bits and bounds against every value of narrow integers.

use ir_core::{ApInt, BinaryOp, InstFlags, IntPredicate, fold};
use preisel_ir_analysis::{IntRange, KnownBits, OverflowResult};

fn numbers(bits: u32) -> impl Iterator<Item = ApInt> + Clone {
    (0..1 << bits).map(move |value| ApInt::new(bits, value))
}

fn fits(known: &KnownBits, value: &ApInt) -> bool {
    (&known.zeros & value).is_zero() && (&known.ones & value) == known.ones
}

fn within(bounds: &IntRange, value: &ApInt) -> bool {
    let IntRange { umin, umax, smin, smax } = bounds;
    umin.ucmp(value).is_le() && value.ucmp(umax).is_le() && smin.scmp(value).is_le() && value.scmp(smax).is_le()
}

/// Every state of knowledge, with the numbers that it allows.
fn all_known_bits(bits: u32) -> Vec<(KnownBits, Vec<ApInt>)> {
    let pairs = numbers(bits).flat_map(|zeros| numbers(bits).map(move |ones| KnownBits { zeros: zeros.clone(), ones }));
    let states = pairs.filter(|known| !known.has_conflict());
    states.map(|known| (known.clone(), numbers(bits).filter(|value| fits(&known, value)).collect())).collect()
}

/// Every range, wrapping or not, with the numbers in it.
fn all_ranges(bits: u32) -> Vec<(IntRange, Vec<ApInt>)> {
    let range = |first: ApInt, len: u64| {
        let members: Vec<ApInt> = (0..=len).map(|step| &first + &ApInt::new(bits, step)).collect();
        (IntRange::inclusive(&first, &members[len as usize]), members)
    };
    numbers(bits).flat_map(|first| (0..1 << bits).map(move |len| range(first.clone(), len))).collect()
}

fn value_of(int: &ApInt, signed: bool) -> i64 {
    if signed { int.to_i64().unwrap() } else { int.low_u64() as i64 }
}

/// The result without wrapping, and the least and greatest that fit.
fn exact(op: BinaryOp, signed: bool, a: &ApInt, b: &ApInt) -> [i64; 3] {
    let (x, y, size) = (value_of(a, signed), value_of(b, signed), 1 << a.bits());
    let result = match op {
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x * y,
        _ => x << b.low_u64(),
    };
    if signed { [result, -size / 2, size / 2 - 1] } else { [result, 0, size - 1] }
}

#[test]
fn binary_operations_allow_every_result() {
    for bits in 1..=4 {
        let states = all_known_bits(bits);
        for &op in BinaryOp::ALL.iter().filter(|op| !op.is_float()) {
            let wraps = ir_core::Op::Binary(op).possible_flags().contains(InstFlags::NSW);
            for flags in [InstFlags::empty(), InstFlags::NUW, InstFlags::NSW]
                .into_iter()
                .filter(|flags| wraps || flags.is_empty())
            {
                for ((a, xs), (b, ys)) in states.iter().flat_map(|a| states.iter().map(move |b| (a, b))) {
                    let known = KnownBits::binary(op, flags, a, b);
                    let mut best: Option<KnownBits> = None;
                    for (x, y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
                        let keeps_promise = |_: &ApInt| {
                            flags.is_empty()
                                || matches!(exact(op, flags == InstFlags::NSW, x, y), [n, low, high] if low <= n && n <= high)
                        };
                        let Some(result) = fold::int_binary(op, x, y).filter(keeps_promise) else { continue };
                        assert!(fits(&known, &result), "{op:?} {flags:?} {x:?}, {y:?} of {a:?}, {b:?}");
                        let result = KnownBits::from_constant(result);
                        best = Some(best.map_or(result.clone(), |best| best.intersect_with(&result)));
                    }
                    use BinaryOp::*;
                    if flags.is_empty() && matches!(op, And | Or | Xor | Add | Sub | Shl | LShr | AShr) {
                        assert!(best.is_none_or(|best| best == known), "{op:?} of {a:?}, {b:?} could know more");
                    }
                }
            }
        }
    }
}

#[test]
fn casts_and_bounds_allow_every_value() {
    for (known, values) in all_known_bits(5) {
        for value in &values {
            assert!(within(&IntRange::from(&known), value));
            for bits in [1, 3, 9, 70] {
                assert!(fits(&known.zext(bits), &value.zext(bits)) && fits(&known.sext(bits), &value.sext(bits)));
            }
        }
    }
    for (bounds, values) in all_ranges(5) {
        assert!(values.iter().all(|value| within(&bounds, value) && fits(&bounds.known_bits(), value)), "{bounds:?}");
    }
}

fn holds(predicate: IntPredicate, x: &ApInt, y: &ApInt) -> bool {
    predicate.holds(value_of(x, predicate.is_signed()).cmp(&value_of(y, predicate.is_signed())))
}

#[test]
fn bounds_decide_only_what_holds_for_every_pair() {
    for bits in 1..=3 {
        let ranges = all_ranges(bits);
        for ((a, xs), (b, ys)) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            let pairs = || xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y)));
            for &predicate in IntPredicate::ALL {
                let answer = a.compare(predicate, b);
                assert!(answer.is_none_or(|answer| pairs().all(|(x, y)| holds(predicate, x, y) == answer)));
            }
            for (op, signed) in
                [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul].into_iter().flat_map(|op| [(op, false), (op, true)])
            {
                let (overflow, saturated) = (a.overflow(op, signed, b), a.saturating(op, signed, b));
                for [result, low, high] in pairs().map(|(x, y)| exact(op, signed, x, y)) {
                    assert!(within(&saturated, &ApInt::from_i64(bits, result.clamp(low, high))));
                    assert!(match overflow {
                        OverflowResult::Never => low <= result && result <= high,
                        OverflowResult::AlwaysLow => result < low,
                        OverflowResult::AlwaysHigh => result > high,
                        OverflowResult::Maybe => true,
                    });
                }
            }
        }
    }
}

#[test]
fn a_comparison_bounds_every_value_that_satisfies_it() {
    for (&predicate, constant) in IntPredicate::ALL.iter().flat_map(|p| numbers(4).map(move |constant| (p, constant))) {
        let bounds = IntRange::satisfying(predicate, &constant);
        let mut satisfying = numbers(4).filter(|value| holds(predicate, value, &constant));
        assert!(satisfying.all(|value| bounds.as_ref().is_some_and(|bounds| within(bounds, &value))));
    }
}
