//! The checker's verdicts on transformations that are known to be right or wrong.

use preisel_refinement::{Limit, Specification, Verdict, enumerate_inputs, parse_module};

/// The instructions of `body` are separated by semicolons. It returns `%r`.
fn check(source: &str, target: &str) -> Verdict {
    let [source, target] = [source, target].map(|body| {
        parse_module(&format!(
            "@array = global [8 x i8] zeroinitializer, align 8
             @other = global [8 x i8] zeroinitializer, align 8
             declare void @unknown()
             declare void @capture(ptr)
             define internal i3 @identity(i3 %x) {{
               ret i3 %x
             }}
             define i3 @f(i3 %a, i3 %b, i1 %c) {{
               %slot = alloca i16, align 8
               {}
               ret i3 %r
             }}",
            body.replace(';', "\n")
        ))
    });
    Specification::new(&source, "f", enumerate_inputs(&source, "f", 256)).check(&target)
}

const A: &str = "%r = bitcast i3 %a to i3";
const ZERO: &str = "%r = bitcast i3 0 to i3";
const UNDEF: &str = "%r = bitcast i3 undef to i3";
const POISON: &str = "%r = bitcast i3 poison to i3";

/// Asserts that `refined` may replace `general`, and not the reverse.
#[track_caller]
fn assert_strict_refinement(general: &str, refined: &str) {
    assert_eq!(check(general, refined), Verdict::Refines, "{general} -> {refined}");
    assert!(matches!(check(refined, general), Verdict::Refuted(_)), "{refined} -> {general}");
}

#[test]
fn each_flag_and_annotation_adds_poison_or_undefined_behavior() {
    for (body, annotations) in [
        ("%r = add # i3 %a, %b", &["nsw", "nuw"][..]),
        ("%r = sub # i3 %a, %b", &["nsw", "nuw"]),
        ("%r = mul # i3 %a, %b", &["nsw", "nuw"]),
        ("%r = shl # i3 %a, %b", &["nsw", "nuw"]),
        ("%r = lshr # i3 %a, %b", &["exact"]),
        ("%r = ashr # i3 %a, %b", &["exact"]),
        ("%r = udiv # i3 %a, %b", &["exact"]),
        ("%r = sdiv # i3 %a, %b", &["exact"]),
        ("%r = or # i3 %a, %b", &["disjoint"]),
        ("%r = zext # i1 %c to i3", &["nneg"]),
        ("%t = trunc # i3 %a to i2; %r = sext i2 %t to i3", &["nsw", "nuw"]),
        ("%t = icmp # ult i3 %a, %b; %r = zext i1 %t to i3", &["samesign"]),
        ("%p = getelementptr # i8, ptr @array, i3 %a; %r = ptrtoint ptr %p to i3", &["inbounds", "nuw"]),
        ("%r = call # i3 @identity(i3 %a)", &["noundef", "range(i3 -1, 2)"]),
        ("%r = call i3 @identity(i3 # %a)", &["noundef", "range(i3 0, 2)"]),
        ("store i3 %a, ptr %slot; %r = load i3, ptr %slot #", &[", !noundef !{}", ", !range !{i3 0, i3 2}"]),
        (
            "%p = select i1 %c, ptr @array, ptr null; store ptr %p, ptr @other; %q = load ptr, ptr @other #; %r = ptrtoint ptr %q to i3",
            &[", !nonnull !{}"],
        ),
    ] {
        annotations
            .iter()
            .for_each(|annotation| assert_strict_refinement(&body.replace('#', annotation), &body.replace('#', "")));
    }
}

#[test]
fn poison_undef_and_freeze_are_ordered() {
    assert_strict_refinement(POISON, UNDEF);
    assert_strict_refinement(UNDEF, "%r = freeze i3 poison");
    assert_strict_refinement("%r = freeze i3 undef", ZERO);
    assert_strict_refinement(A, "%r = freeze i3 %a");
    assert_strict_refinement("%t = and i3 undef, 1; %r = add i3 %t, %t", "%t = and i3 undef, 1; %r = shl i3 %t, 1");
    assert_strict_refinement("%m = sext i1 %c to i3; %r = and i3 %m, %a", "%r = select i1 %c, i3 %a, i3 0");
    assert_strict_refinement("%r = load i3, ptr %slot", ZERO);
    assert!(matches!(check("%r = select i1 %c, i3 %a, i3 undef", A), Verdict::Refuted(_)));
}

#[test]
fn undefined_behavior_may_be_removed_and_not_added() {
    for inst in [
        "udiv i3 1, %b",
        "srem i3 %a, -1",
        "udiv i3 1, undef",
        "br i1 %c, label %next, label %next; next:",
        "switch i3 %b, label %next []; next:",
        "call void @llvm.assume(i1 %c)",
        "load i32, ptr %slot",
        "load i16, ptr getelementptr (i8, ptr @array, i64 1), align 2",
        "load i8, ptr null",
        "call void @llvm.lifetime.end(ptr %slot); store i3 0, ptr %slot",
        "call void @llvm.memcpy(ptr @array, ptr getelementptr (i8, ptr @array, i64 1), i64 2, i1 false)",
        "call fastcc i3 @identity(i3 0)",
    ] {
        assert_strict_refinement(&format!("{inst}; {A}"), A);
    }
    assert_strict_refinement("%r = udiv i3 1, %b; call void @unknown()", "call void @unknown(); %r = udiv i3 1, %b");
}

#[test]
fn external_functions_observe_and_write_escaped_memory() {
    let store = "store i3 %a, ptr %slot";
    let reload = "call void @unknown(); %r = load i3, ptr %slot";
    assert_eq!(check(&format!("{store}; {reload}"), &format!("call void @unknown(); {A}")), Verdict::Refines);
    for (source, target) in [
        (
            format!("call void @capture(ptr %slot); {store}; {reload}"),
            format!("call void @capture(ptr %slot); {store}; call void @unknown(); {A}"),
        ),
        (format!("{store}; call void @capture(ptr %slot); {A}"), format!("call void @capture(ptr %slot); {A}")),
        (format!("store i8 1, ptr @array; {A}"), A.to_owned()),
        (format!("call void @unknown(); {A}"), A.to_owned()),
        (format!("load volatile i8, ptr @array; {A}"), A.to_owned()),
    ] {
        assert!(matches!(check(&source, &target), Verdict::Refuted(_)), "{source} -> {target}");
    }
}

#[test]
fn an_exceeded_bound_is_never_a_refinement() {
    let get_limit = |verdict| if let Verdict::Undecided { limit, .. } = verdict { Some(limit) } else { None };
    let endless = format!("br label %loop; loop: br label %loop; exit: {A}");
    assert_eq!(get_limit(check(&endless, A)), Some(Limit::Steps));
    assert!(matches!(check(ZERO, &endless), Verdict::TargetTimeout(_)));
    assert_eq!(get_limit(check(UNDEF, "%t = freeze i32 poison; %r = trunc i32 %t to i3")), Some(Limit::Choices));
    assert_eq!(get_limit(check("%t = mul i32 undef, 3; %r = trunc i32 %t to i3", ZERO)), Some(Limit::UndefValues));
    assert_eq!(get_limit(check("%r = ptrtoint ptr %slot to i3", ZERO)), Some(Limit::Address));
}
