use crate::{TestDirectory, assert_contains};

const RISCV: &str = "[profile.p]\ntriple = 'riscv64'\npasses = ['atomic-expand']\nbackend = 'generic'\n";

#[test]
fn the_shipped_profiles_work() {
    let directory = TestDirectory::new();
    for (profile, part) in [
        #[cfg(feature = "x86")]
        ("server", "cmpxchg ptr %total"),
        #[cfg(feature = "arm")]
        ("firmware", "@llvm.arm.ldrex"),
        #[cfg(feature = "arm")]
        ("cortex-m4f", "thumbv7em-unknown-none-eabihf"),
        #[cfg(feature = "arm")]
        ("phone", "atomicrmw add"),
        #[cfg(feature = "ppc")]
        ("power", "@llvm.ppc.sync"),
        #[cfg(feature = "amdgpu")]
        ("gpu", "\"target-cpu\"=\"gfx1030\""),
        #[cfg(feature = "xcore")]
        ("audio", "@__atomic_fetch_add_4"),
        ("riscv64", "cmpxchg ptr %total"),
        ("riscv32-no-atomics", "@__atomic_fetch_add_4"),
    ] {
        assert_contains(&directory.run_ok(&format!("preisel -S -profile={profile} tally.ll")), part);
    }
}

#[test]
fn config_is_read_only_for_a_profile_and_from_the_specified_path() {
    let directory = TestDirectory::new();
    directory.write("targets.toml", "not toml");
    directory.write("other.toml", "[profile.p]\ntriple = 'mips-unknown-none'\npasses = []");
    directory.run_ok("preisel -S -config=absent.toml tally.ll");
    assert_contains(&directory.run_failing("preisel -S -profile=p tally.ll"), "targets.toml:1:");
    assert_contains(&directory.run_ok("PREISEL_CONFIG=other.toml preisel -S -profile=p tally.ll"), "mips-unknown-none");
    directory.run_ok("PREISEL_CONFIG=absent.toml preisel -S -config=other.toml -profile=p tally.ll");
    assert_contains(&directory.run_failing("preisel -S -config=absent.toml -profile=p tally.ll"), "'absent.toml'");
}

#[test]
#[cfg(feature = "arm")]
fn flags_override_the_profile() {
    let directory = TestDirectory::new();
    let lower = |flags| directory.run_ok(&format!("preisel -S -profile=firmware tally.ll {flags}"));
    assert!(!lower("-codegen-opt-level=0").contains("ldrex"));
    assert!(!lower("-passes=dce").contains("ldrex"));
    assert_contains(&lower("-mcpu=cortex-m7 -mattr=-dsp"), r#""target-cpu"="cortex-m7" "target-features"="+dsp,-dsp""#);
    assert!(!lower("-mtriple=aarch64").contains("cortex-m4"));
}

#[test]
#[cfg(feature = "xcore")]
fn options_come_from_the_profile_or_from_flags() {
    let directory = TestDirectory::new();
    directory.write("a.ll", "@x = thread_local global i32 0");
    assert_contains(&directory.run_ok("preisel -S -profile=audio a.ll"), "[4 x i32]");
    assert_contains(&directory.run_ok("preisel -S -profile=audio -xcore-max-threads 2 a.ll"), "[2 x i32]");
}

#[test]
fn a_module_without_a_triple_is_read_with_the_layout_of_the_profile() {
    let directory = TestDirectory::new();
    directory.write("a.ll", "define i64 @f(ptr %p) {\n  %x = load i64, ptr %p\n  ret i64 %x\n}");
    assert_contains(&directory.run_ok("preisel -S -profile=riscv64 a.ll"), "load i64, ptr %p, align 8");
}

#[test]
fn config_error_has_a_location_and_lists_choices() {
    let directory = TestDirectory::new();
    let error = directory.run_failing("preisel -S -profile=firmwar tally.ll");
    assert_contains(
        &error,
        "targets.toml: error: unknown profile 'firmwar'; did you mean 'firmware'? (choices: audio, ",
    );
    assert_contains(
        &directory.run_failing("preisel -S -profile=server counter.ll"),
        "targets.toml:5:10: error: the module is for",
    );
    for (line, location, expected) in [
        ("cpus = 'k8'", "3:1", "`cpu`"),
        ("passes = ['dce', 'xyz']", "3:18", "unknown pass 'xyz' (choices: "),
        ("options = { gvn-max-deps = 1 }", "3:13", "did you mean 'gvn-max-num-deps'"),
        ("options = { gvn-max-num-deps = true }", "3:32", "expected a number"),
        ("codegen-opt-level = 4", "3:21", "must be 0, 1, 2 or 3, found 4"),
        ("features = '+avx'", "3:12", "expected a sequence"),
        ("backend = 'x87'", "3:11", "generic"),
        ("backend = 'generic'", "3:11", "requires a table 'atomics'"),
        ("atomics = { max-bits = 32 }", "3:11", "backend = \"generic\""),
        #[cfg(feature = "x86")]
        ("cpu = 'skylak'", "3:7", "did you mean 'skylake'"),
        #[cfg(feature = "x86")]
        ("features = ['+avx', '+avx3']", "3:21", "did you mean 'avx"),
    ] {
        directory.write("targets.toml", format!("[profile.p]\ntriple = 'x86_64'\n{line}\n"));
        let error = directory.run_failing("preisel -S -profile=p tally.ll");
        assert!(error.starts_with(&format!("targets.toml:{location}: error: ")), "{error}");
        assert_contains(&error, expected);
    }
    for (atomics, expected) in [("max-bits = 48", "max-bits"), ("max-bits = 64, native-rmw = ['addd']", "'add'")] {
        directory.write("targets.toml", format!("{RISCV}atomics = {{ {atomics} }}"));
        let error = directory.run_failing("preisel -S -profile=p tally.ll");
        assert!(error.starts_with("targets.toml:5:"), "{error}");
        assert_contains(error.lines().next().unwrap(), expected);
    }
}

#[test]
fn line_endings_bom_and_whitespace_do_not_affect_profiles() {
    let directory = TestDirectory::new();
    let (original, line) = (directory.read("targets.toml"), "preisel -S -profile=riscv64 tally.ll");
    let expected = directory.run_ok(line);
    for variant in [
        original.replace('\n', "\r\n"),
        format!("\u{feff}{original}"),
        original.replace(" = ", "\t=\t"),
        format!("# größer\n{}\n[profile.'größer']\ntriple = 'mips'", original.trim_end()),
    ] {
        directory.write("targets.toml", variant);
        assert_eq!(directory.run_ok(line), expected);
    }
    directory.write("targets.toml", original.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<u8>>());
    assert_contains(&directory.run_failing(line), "UTF-16");
}

#[test]
fn the_flags_for_llc_follow_the_profile_the_flags_and_a_named_module() {
    let directory = TestDirectory::new();
    let print_flags = |flags: &str| directory.run_ok(&format!("preisel -print-llc-flags {flags}"));
    assert_eq!(print_flags("-profile=gpu < counter.c"), "-O2 -mcpu=gfx1030\n");
    assert_eq!(print_flags("-profile=riscv64 -mattr=zba -codegen-opt-level=3"), "-O3 -mattr=+m,+a,+f,+d,+c,+zba\n");
    directory.write("a.ll", "define void @f() \"target-cpu\"=\"gfx900\" {\n  ret void\n}");
    assert_eq!(print_flags("-profile=gpu a.ll"), "-O2 -mcpu=gfx900\n");
    if cfg!(feature = "amdgpu") {
        assert_contains(
            &directory.run_failing("preisel -print-llc-flags -profile=gpu -mcpu=gfx1"),
            "unknown CPU 'gfx1'",
        );
    }
}

#[test]
fn mtriple_overrides_a_conflicting_triple_and_data_layout() {
    let directory = TestDirectory::new();
    let text = directory.run_ok("preisel -S -profile=riscv64 -passes= -mtriple=x86_64-linux counter.ll");
    assert_contains(&text, "target triple = \"x86_64-unknown-linux\"");
}
