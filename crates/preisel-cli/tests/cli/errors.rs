use crate::{TestDirectory, assert_contains};

const INVALID: &str = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n";

#[test]
fn error_shows_source_line_and_caret() {
    let directory = TestDirectory::new();
    directory.write("a.ll", "\u{feff}define i32 @f(i32 %\"é\") {\r\n\t%\"ü\" = add i32 %\"é\", %x\r\n\tret i32 0\r\n}");
    let error = directory.run_failing("preisel -S a.ll");
    assert!(error.starts_with("a.ll:2:23: error: "), "{error}");
    assert!(error.ends_with(&format!("\n\t%\"ü\" = add i32 %\"é\", %x\n\t{}^\n", " ".repeat(21))), "{error}");
}

#[test]
fn long_line_is_truncated_and_control_characters_are_escaped() {
    let directory = TestDirectory::new();
    directory.write("a.ll", format!("@a = global i32 0{0}\x1b[2J{0}", " ".repeat(5000)));
    let error = directory.run_failing("preisel -S a.ll");
    assert!(error.len() < 600 && !error.contains('\x1b'), "{error}");
    assert_contains(&error, "\\1B[2J");
}

#[test]
fn verifier_reports_the_line_unless_disabled() {
    let directory = TestDirectory::new();
    directory.write("a.ll", INVALID);
    assert!(directory.run_failing("preisel -S a.ll").starts_with("a.ll:2:3: error: "));
    assert_contains(&directory.run_ok("preisel -S -disable-verify a.ll"), "%a = add i32 %b, 1");
    assert_contains(&directory.run_failing("preisel -disable-verify a.ll | preisel -S"), "(in function 'f')");
    assert_contains(&directory.run_failing("preisel -S -disable-verify -passes=verify a.ll"), "a.ll:2:3: error: ");
}

#[test]
fn pass_error_is_located_in_a_large_file() {
    let directory = TestDirectory::new();
    directory.write("a.ll", "; padding\n".repeat(200_000) + INVALID);
    assert!(
        directory.run_failing("preisel -S -disable-verify -passes=verify a.ll").starts_with("a.ll:200002:3: error: ")
    );
    assert_contains(
        &directory.run_failing("cat a.ll | preisel -S -disable-verify -passes=verify"),
        "(in function 'f')",
    );
}

#[test]
fn broken_debug_info_is_removed_with_a_warning() {
    let directory = TestDirectory::new();
    directory.write("a.ll", directory.read("counter.ll").replace("column: 9, scope: !18)", "column: 9, scope: !12)"));
    let (status, output, errors) = directory.run("preisel -S a.ll");
    assert_eq!(status, Some(0), "{errors}");
    assert!(output.contains("@record") && !output.contains("!dbg"), "{output}");
    assert_contains(&errors, "a.ll: warning: the debug info is invalid");
}

#[test]
fn non_ir_formats_are_identified() {
    let directory = TestDirectory::new();
    let utf16 = |bom: &str| (bom.to_owned() + INVALID).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(Vec<u8>, &str); 5] = [
        (utf16("\u{feff}"), "UTF-16"),
        (utf16(""), "UTF-16"),
        (b"\x7fELF\x02\x01\x01\0".into(), "an object file"),
        (b"!<arch>\n".into(), "an archive"),
        (b"#include <stdio.h>\nint main() {}\n".into(), "source code"),
    ];
    for (contents, cause) in cases {
        directory.write("a.ll", contents);
        assert_contains(&directory.run_failing("preisel -S a.ll"), cause);
    }
    assert_contains(&directory.run_failing("preisel -S counter.c"), "source code");
    assert_contains(&directory.run_failing("preisel -S absent.ll"), "cannot read 'absent.ll'");
    assert_contains(&directory.run_failing("preisel -S ."), "cannot read '.'");
}

#[test]
fn line_endings_bom_and_whitespace_do_not_affect_the_module() {
    let directory = TestDirectory::new();
    let (original, expected) = (directory.read("counter.ll"), directory.run_ok("preisel -S < counter.ll"));
    for variant in [
        original.replace('\n', "\r\n"),
        format!("\u{feff}{original}"),
        original.replace("\n  ", "\n\t"),
        original.trim_end().to_owned(),
        format!("; größer, 大きい\n{original}"),
    ] {
        directory.write("zähler ü.ll", variant);
        assert_eq!(directory.run_ok("preisel -S < 'zähler ü.ll'"), expected);
        assert_eq!(directory.run_ok("preisel -S 'zähler ü.ll'"), expected.replace("<stdin>", "zähler ü.ll"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_memory_is_an_error() {
    assert_contains(
        &TestDirectory::new().run_failing("ulimit -v 200000; preisel -S < /dev/zero"),
        "error: out of memory",
    );
}
