mod built_modules;

use ir_core::{LlvmVersion, Module, Place, ReadOptions, Threads};
use preisel_ir_analysis::{verify, verify_functions};

use crate::variants::variants;

fn parse_module(text: &str) -> Module {
    ir_text::read(text.as_bytes(), &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}\n{text}")).module
}

/// Checks each variant of `template`, the contents of `file`, against its expectation: `; error:` with the verifier's
/// message, or `; reader error:` with a fragment of the reader's. `only_debug_info` applies to every verifier error.
fn check_rules(file: &str, template: &str, only_debug_info: bool) {
    let (valid, invalid) = variants(template);
    let llvm_version = if file.ends_with("-23") { LlvmVersion::V23 } else { LlvmVersion::V22 };
    let options = ReadOptions { llvm_version, ..ReadOptions::default() };
    assert_eq!(verify(&ir_text::read(valid.as_bytes(), &options).unwrap().module, Threads::ONE), Ok(()));
    let expectations: Vec<(&str, &str)> = template
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("; ")?.split_once(": "))
        .filter(|(kind, _)| matches!(*kind, "error" | "reader error"))
        .collect();
    assert_eq!(expectations.len(), invalid.len(), "{file}: expected one expectation for each invalid alternative");
    for ((alternative, text), (kind, expected)) in invalid.into_iter().zip(expectations) {
        let context = format!("{file}: with `{alternative}`, expected the {kind} `{expected}`");
        match ir_text::read(text.as_bytes(), &options) {
            Ok(read) => {
                let error = verify(&read.module, Threads::ONE).expect_err(&context);
                assert_eq!(
                    ("error", &*error.message, error.only_debug_info),
                    (kind, expected, only_debug_info),
                    "{context}"
                );
            }
            Err(error) => {
                assert!(kind == "reader error" && error.to_string().contains(expected), "{context}, got `{error}`")
            }
        }
    }
}

macro_rules! rule_tests {
    ($($name:ident $file:literal $only_debug_info:literal)*) => {$(
        #[test]
        fn $name() {
            check_rules($file, include_str!(concat!("rules/", $file, ".txt")), $only_debug_info);
        }
    )*};
}

rule_tests! {
    call_rules "calls" false
    debug_info_rules "debug-info" true
    exception_rules "exceptions" false
    global_rules "globals" false
    header_rules "headers" false
    instruction_rules "instructions" false
    intrinsic_rules "intrinsics" false
    debug_info_rules_in_llvm_23 "debug-info-23" true
    global_rules_in_llvm_23 "globals-23" false
    instruction_rules_in_llvm_23 "instructions-23" false
    intrinsic_rules_in_llvm_23 "intrinsics-23" false
}

#[test]
fn errors_display_the_function_once_and_escape_names() {
    let get_error = |text| verify(&parse_module(text), Threads::ONE).unwrap_err().to_string();
    assert_eq!(
        get_error(r#"define i8 @"f\0A"() { "b\1B": %0 = add i8 %0, 0 ret i8 0 }"#),
        r"%0 = add in block %b\x1b: operand %0 is the result of this instruction, which only a phi can use (in function 'f\n')"
    );
    assert_eq!(get_error("declare void @0() jumptable"), "function @0: jumptable requires unnamed_addr");
}

#[test]
fn debug_info_errors_have_the_lowest_priority() {
    let module = parse_module(
        "define void @a() !dbg !1 { ret void }
         define void @b() { %x = add i32 %x, 1 ret void }
         !llvm.module.flags = !{!0}
         !0 = !{i32 2, !\"Debug Info Version\", i32 3}
         !1 = !{}",
    );
    let error = verify(&module, Threads::ONE).unwrap_err();
    assert_eq!((error.function_name.as_deref(), error.only_debug_info), (Some("b"), false));
}

#[test]
fn the_first_error_is_the_same_at_every_thread_count() {
    let format_function = |index: usize| {
        let operand = if index % 1000 == 999 { "%x" } else { "0" };
        format!("define void @f{index}() {{ %x = add i32 {operand}, 1 ret void }}\n")
    };
    let module = parse_module(&(0..20_000).map(format_function).collect::<String>());
    let find_global = |name| module.find_global(name).unwrap();
    for threads in [1, 2, 7].map(Threads::new) {
        assert!(
            matches!(verify(&module, threads).unwrap_err().place, Place::Inst(found, _) if found == find_global("f999"))
        );
    }
    assert_eq!(verify_functions(&module, &[find_global("f998")], Threads::ONE), Ok(()));
    assert!(verify_functions(&module, &[find_global("f998"), find_global("f1999")], Threads::ONE).is_err());
}

#[test]
fn cyclic_scopes_and_locations_are_rejected() {
    for location in ["scope: !2", "scope: !1, inlinedAt: !3"] {
        let module = parse_module(&format!(
            "define void @f() !dbg !1 {{ ret void, !dbg !3 }}
             !llvm.module.flags = !{{!0}}
             !0 = !{{i32 2, !\"Debug Info Version\", i32 3}}
             !1 = distinct !DISubprogram(spFlags: DISPFlagDefinition, unit: !4)
             !2 = distinct !DILexicalBlock(scope: !2)
             !3 = distinct !DILocation({location})
             !4 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: \"a\", directory: \"\"))"
        ));
        let error = verify(&module, Threads::ONE).unwrap_err();
        assert!(error.only_debug_info && error.message.contains("debug location belongs to no subprogram"), "{error}");
    }
}

#[test]
fn convergence_tokens_in_huge_irreducible_cycles_are_rejected() {
    // The innermost block has `DEPTH` edges from the entry block, which enter each of the `DEPTH` nested cycles.
    const DEPTH: usize = 1500;
    let format_each = |format: fn(usize) -> String| (0..DEPTH).map(format).collect::<String>();
    let module = parse_module(&format!(
        "define void @f(i32 %x) {{
           %token = call token @llvm.experimental.convergence.anchor()
           switch i32 %x, label %b0 [ {} i32 -1, label %b0 ]
           {}
         b{DEPTH}:
           switch i32 %x, label %b0 [ {} ]
         }}",
        format_each(|index| format!("i32 {index}, label %b{DEPTH} ")),
        format_each(|index| format!("b{index}: br label %b{} ", index + 1)),
        format_each(|index| format!("i32 {index}, label %b{index} ")),
    ));
    assert_eq!(
        verify(&module, Threads::ONE).unwrap_err().message,
        "function @f: irreducible cycles among 1502 blocks exceed the size limit for verifying convergence tokens"
    );
}
