//! Tests how a profile changes a module's triple, attributes and flags.

use preisel::{Error, Pipeline, Profile};

fn apply_profile(triple: &str, features: &str, text: &str) -> Result<String, Error> {
    let mut profile = Profile::default();
    (profile.triple, profile.features) = (Some(triple.into()), vec![features.into()]);
    let pipeline = Pipeline::from_profile(&profile)?;
    let mut module = pipeline.read("a.ll", text)?;
    pipeline.run(&mut module)?;
    Ok(preisel::to_text(&module))
}

fn format_module(triple: &str) -> String {
    format!("target triple = \"{triple}\"\n@counter = thread_local global i32 0\n")
}

#[test]
fn a_conflict_names_the_property_and_both_triples() {
    for (left, right, property) in [
        ("thumbv7em-none-eabihf", "thumbv7em-none-eabi", "environment"),
        ("thumbv7em", "thumbv7em-none-eabihf", "environment"),
        ("x86_64-pc-windows-msvc", "x86_64-unknown-linux-gnu", "operating system"),
        ("x86_64-unknown-none", "x86_64-unknown-linux-gnu", "operating system"),
        ("x86_64", "x86_64-pc-windows-elf", "operating system"),
        ("amdgcn", "amdgcn-amd-amdhsa", "operating system"),
        ("x86_64-unknown-linux-gnux32", "x86_64-unknown-linux-gnu", "environment"),
        ("x86_64-unknown-linux-musl", "x86_64-unknown-linux-gnu", "environment"),
        ("arm64-apple-ios-simulator", "arm64-apple-ios", "environment"),
        ("arm64e-apple-ios", "arm64-apple-ios", "architecture"),
        ("i686-pc-windows-msvc-elf", "i686-pc-windows-msvc", "object format"),
        ("aarch64-unknown-linux-android21", "aarch64-unknown-linux-android29", "ABI of thread-local"),
    ] {
        for (module, profile) in [(left, right), (right, left)] {
            let message = apply_profile(profile, "", &format_module(module)).unwrap_err().message;
            let expected = format!("for '{module}' and the profile for '{profile}', which differ in the {property}");
            assert!(message.contains(&expected), "{message}");
        }
    }
}

#[test]
fn spellings_of_one_abi_are_accepted_and_no_stated_part_is_lost() {
    for (module, profile, expected) in [
        ("x86_64-pc-linux-gnu", "x86_64-unknown-linux-gnu", "x86_64-unknown-linux-gnu"),
        ("amd64-redhat-linux", "x86_64-linux-gnu", "x86_64-unknown-linux-gnu"),
        ("x86_64-linux-gnu", "x86_64", "x86_64-unknown-linux-gnu"),
        ("powerpc64le", "powerpc64le-linux-gnu", "powerpc64le-unknown-linux-gnu"),
        ("armv7-unknown-unknown-eabi", "thumbv7em-none-eabi", "thumbv7em-unknown-none-eabi"),
        ("riscv32-unknown-elf", "riscv32-unknown-none-elf", "riscv32-unknown-none-elf"),
        ("aarch64-unknown-linux-android29", "aarch64-linux-android", "aarch64-unknown-linux-android29"),
        ("arm64-apple-darwin23", "aarch64-apple-macosx15.0", "aarch64-apple-macosx15.0"),
        ("x86_64-w64-mingw32", "x86_64-pc-windows-gnu", "x86_64-pc-windows-gnu"),
        ("x86_64-pc-windows-msvc19.33", "x86_64-pc-windows", "x86_64-pc-windows-msvc19.33"),
    ] {
        let text = apply_profile(profile, "", &format_module(module)).unwrap();
        assert!(text.contains(&format!("target triple = \"{expected}\"")), "{module}: {text}");
    }
}

#[test]
fn the_data_layout_must_lay_out_memory_as_the_target_does() {
    let apply_to_layout =
        |layout: &str| apply_profile("x86_64-linux-gnu", "", &format!("target datalayout = \"{layout}\""));
    for layout in ["e-m:e-i64:64-f80:128-n8:16:32:64-S128", "e-p:64:64:64-i32:32:32-i64:64:64-f80:128:128"] {
        apply_to_layout(layout).unwrap();
    }
    for layout in
        ["E-m:e-i64:64-f80:128", "e-m:e-p:32:32-i64:64-f80:128", "e-m:e-i64:32-f80:128", "e-m:e-i64:64-f80:32"]
    {
        let message = apply_to_layout(layout).unwrap_err().message;
        assert!(message.contains(&format!("differ in the data layout ('{layout}' and 'e-m:e-")), "{message}");
    }
}

#[test]
fn riscv_flags_state_the_abi_that_the_functions_use() {
    let format_function = |attributes: &str| format!("define void @f() {attributes} {{\n  ret void\n}}");
    for (triple, features, attributes, abi, isa) in [
        ("riscv64-linux-gnu", "+m,+a,+f,+d,+c", "", Some("lp64d"), "rv64imafdc"),
        ("riscv64-linux-gnu", "+v,+zba,+relax", "", Some("lp64d"), "rv64iv_zba"),
        ("riscv32", "+f,+d,-d", "", Some("ilp32f"), "rv32if"),
        ("riscv32", "+c,+m", "", Some("ilp32"), "rv32imc"),
        ("riscv32", "+e,+c", "", Some("ilp32e"), "rv32ec"),
        ("riscv32", "+m", r#""target-features"="+d""#, Some("ilp32d"), "rv32im"),
        ("riscv64", "+m", r#""target-cpu"="sifive-u74""#, None, "rv64im"),
    ] {
        let text = apply_profile(triple, features, &format_function(attributes)).unwrap();
        let actual_abi = text.split_once("!\"target-abi\", !\"").and_then(|(_, rest)| rest.split('"').next());
        assert_eq!(actual_abi, abi, "{text}");
        assert!(text.contains(&format!("!{{!\"{isa}\"}}")), "{text}");
    }
}

#[test]
fn the_abi_flag_of_a_riscv_module_is_kept() {
    let text = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"target-abi\", !\"lp64f\"}";
    let once = apply_profile("riscv64", "+d", text).unwrap();
    assert!(once.contains("lp64f") && !once.contains("lp64d"), "{once}");
    assert_eq!(apply_profile("riscv64", "+d", &once).unwrap(), once);
    assert!(apply_profile("riscv64", "-f", text).unwrap_err().message.contains("floating-point ABI"));
}
