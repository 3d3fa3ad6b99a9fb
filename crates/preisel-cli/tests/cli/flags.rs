use crate::{TestDirectory, assert_contains};

#[test]
fn flags_take_one_dash_or_two_and_a_space_or_an_equals_sign() {
    let directory = TestDirectory::new();
    let expected = directory.run_ok("preisel -S -mtriple=x86_64-linux -mattr=-sse2 tally.ll");
    assert_contains(&expected, "target triple = \"x86_64-unknown-linux\"");
    for line in [
        "preisel --S --mtriple x86_64-linux --mattr -sse2 tally.ll",
        "preisel tally.ll -mattr -sse2 -mtriple x86_64-linux -S -o -",
        "preisel -S=true -disable-output=false -mtriple=arm -mtriple=x86_64-linux -mattr=-sse2 -passes= -- tally.ll",
        "preisel -S -mtriple=x86_64-linux -mattr=-sse2 -o -odd.ll tally.ll && cat ./-odd.ll",
    ] {
        assert_eq!(directory.run_ok(line), expected, "{line}");
    }
}

#[test]
fn mcpu_is_a_default_and_mattr_is_appended() {
    let directory = TestDirectory::new();
    directory.write("a.ll", "declare void @a()\ndeclare void @b() \"target-cpu\"=\"k8\" \"target-features\"=\"+avx\"");
    let text = directory.run_ok("preisel -S -mtriple=x86_64 -mcpu=znver1 -mattr=SSE2,,-avx -mattr=cx16 a.ll");
    assert_contains(&text, r#"#0 = { "target-cpu"="znver1" "target-features"="+sse2,-avx,+cx16" }"#);
    assert_contains(&text, r#"#1 = { "target-cpu"="k8" "target-features"="+avx,+sse2,-avx,+cx16" }"#);
}

#[test]
fn standard_input_is_read_and_bitcode_is_the_default_output() {
    let directory = TestDirectory::new();
    assert_contains(&directory.run_ok("preisel -S < tally.ll"), "; ModuleID = '<stdin>'");
    assert!(directory.run_ok("preisel tally.ll").starts_with("BC"));
    assert_contains(&directory.run_ok("preisel tally.ll | preisel -S -"), "define i32 @count(");
    assert_eq!(directory.run_ok("preisel -disable-output tally.ll"), "");
}

#[test]
fn the_help_fits_a_screen() {
    let directory = TestDirectory::new();
    let help = directory.run_ok("preisel -help");
    assert!(help.lines().count() < 24 && help.lines().all(|line| line.len() <= 80), "{help}");
    assert_contains(&help, "Examples:");
    assert_eq!(directory.run_ok("preisel -h"), help);
    assert_contains(&directory.run_ok("preisel -help-hidden"), "-print-changed");
    assert_contains(&directory.run_ok("preisel -print-passes"), "-memdep-block-scan-limit=N");
    assert_contains(&directory.run_ok("preisel --version"), env!("CARGO_PKG_VERSION"));
}

#[test]
#[cfg(feature = "arm")]
fn cpus_and_features_can_be_listed() {
    let directory = TestDirectory::new();
    assert_contains(&directory.run_ok("preisel -mtriple=thumbv7m -mcpu=help"), "\ncortex-m4\n");
    assert_contains(&directory.run_ok("preisel -mtriple=aarch64 -mattr=help"), "\nlse\n");
    assert_contains(&directory.run_failing("preisel -mcpu=help"), "-mtriple");
}

#[test]
fn completions_offer_flags_with_one_dash_and_passes() {
    let directory = TestDirectory::new();
    for (shell, flag) in [("bash", " -mtriple "), ("zsh", "'-mtriple=["), ("fish", " -o mtriple ")] {
        let script = directory.run_ok(&format!("preisel -completions={shell}"));
        assert_contains(&script, flag);
        assert_contains(&script, "atomic-expand");
    }
}

#[test]
fn invalid_command_line_reports_a_hint() {
    let directory = TestDirectory::new();
    for (flags, expected) in [
        ("-mtripel=arm", "unknown flag '-mtripel'; did you mean '-mtriple'?"),
        ("-atomic-expand", "use -passes=atomic-expand"),
        ("-mtriple=x86_46-linux", "unknown architecture 'x86_46'; did you mean 'x86_64'"),
        #[cfg(not(feature = "opt"))]
        ("-O2", "the Cargo feature 'opt'"),
        ("counter.ll", "unexpected argument 'counter.ll'"),
        ("-codegen-opt-level=4", "invalid value '4' for -codegen-opt-level"),
        ("-threads=many", "invalid value 'many' for -threads"),
        ("-print-changed=dot", "the choices are quiet, diff"),
        ("-o", "-o requires a value"),
        ("-passes=atomic-expnad", "did you mean 'atomic-expand'?"),
        #[cfg(feature = "opt")]
        ("-passes=aggressive-instcombine", "the nearest is 'instcombine'"),
        #[cfg(not(feature = "opt"))]
        ("-passes=gvn", "the nearest is 'load-pre'"),
        ("-print-after=dcee", "did you mean 'dce'"),
        ("'-pass-remarks=('", "invalid pattern '(' for -pass-remarks"),
        ("-gvn-max-num-deps=-1", "invalid value '-1' for gvn-max-num-deps"),
        ("-passes=atomic-expand", "the module has no triple; specify -mtriple"),
        ("-passes=default -mtriple=mips", "backend = \"generic\""),
        #[cfg(feature = "x86")]
        ("-mtriple=x86_64 -mcpu=skylak", "did you mean 'skylake'"),
        #[cfg(feature = "x86")]
        ("-mtriple=x86_64 -mattr=+sse2,+cx17", "unknown feature 'cx17'; did you mean 'cx16'"),
        #[cfg(not(feature = "ppc"))]
        ("-mtriple=powerpc -passes=atomic-expand", "the Cargo feature 'ppc'"),
        #[cfg(not(feature = "xcore"))]
        ("-passes=xcore-lower-thread-local", "the Cargo feature 'xcore'"),
    ] {
        assert_contains(&directory.run_failing(&format!("preisel -S tally.ll {flags}")), expected);
    }
}

#[test]
fn conversion_to_22_drops_a_malformed_denormal_mode() {
    let directory = TestDirectory::new();
    directory.write("mode.ll", r#"define void @f() nooutline "denormal-fp-math"="x" { ret void }"#);
    let output = directory.run_ok("preisel -S mode.ll");
    assert_contains(&output, r#"attributes #0 = { "nooutline" }"#);
}
