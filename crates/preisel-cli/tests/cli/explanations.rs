use crate::{TestDirectory, assert_contains};

/// The generic backend is in every build.
const LOWER: &str = "preisel -disable-output -profile=riscv64 -passes=dce,atomic-expand";

#[test]
fn remarks_are_filtered_by_pass() {
    let directory = TestDirectory::new();
    let remarks = directory.run_ok(&format!("{LOWER} -pass-remarks=^atomic tally.ll 2>&1"));
    assert_contains(&remarks, "tally.ll: remark: in 'record': ");
    assert_contains(&remarks, "[atomic-expand]\n");
    assert_eq!(directory.run_ok(&format!("{LOWER} -pass-remarks=load-pre tally.ll 2>&1")), "");
}

#[test]
#[cfg(feature = "arm")]
fn remarks_have_their_source_location() {
    let directory = TestDirectory::new();
    directory.write(
        "a.ll",
        directory.read("counter.ll").replace("filename: \"counter.c\"", "filename: \"it's: {a}\\0A.c\""),
    );
    let line = "preisel -disable-output -passes=atomic-expand -pass-remarks=. -pass-remarks-output=r.yaml a.ll 2>&1";
    assert_contains(&directory.run_ok(line), "it's: {a}\\0A.c:14:9: remark: ");
    let yaml = directory.read("r.yaml");
    assert_contains(&yaml, "--- !Passed\nPass:            atomic-expand\n");
    assert_contains(&yaml, "{ File: 'it''s: {a}\\0A.c', Line: 14, Column: 9 }\nFunction:        'record'\n");
}

#[test]
fn the_module_is_printed_after_a_pass_whole_or_as_a_diff() {
    let directory = TestDirectory::new();
    let explain = |flags| directory.run_ok(&format!("{LOWER} {flags} tally.ll 2>&1"));
    let after = explain("-print-after=dce");
    assert!(after.starts_with("; *** IR after dce ***\n") && !after.contains("cmpxchg"), "{after}");
    assert_eq!(explain("-print-after-all"), after + &explain("-print-changed"));
    let diff = explain("-print-changed=diff");
    assert!(diff.starts_with("--- before atomic-expand\n+++ after atomic-expand\n@@ "), "{diff}");
    assert_contains(&diff, "@@ @record\n");
    assert_contains(&diff, "\n-  %old = atomicrmw fadd");
    assert!(!diff.contains('\x1b'));
}

#[test]
fn time_is_reported_per_phase() {
    let times = TestDirectory::new().run_ok(&format!("{LOWER} -time-passes -verify-each tally.ll 2>&1"));
    let phases: Vec<&str> = times.lines().skip(1).filter_map(|line| line.split(' ').next_back()).collect();
    assert_eq!(phases, ["load", "read", "verify", "dce", "atomic-expand", "total"]);
}

#[test]
fn explanations_are_the_same_at_every_thread_count() {
    let directory = TestDirectory::new();
    directory.write_many_functions();
    let [one, four] = [1, 4].map(|threads| {
        let flags = "-stats -pass-remarks=. -pass-remarks-missed=. -pass-remarks-output=-";
        directory.run_ok(&format!("PREISEL_LOG=debug {LOWER} {flags} -threads={threads} many.ll 2>&1"))
    });
    assert!(one == four);
    assert_contains(&one, "   13000 atomic-expand - ");
    assert_contains(&one, "changed function=f12999");
}

#[test]
fn graphs_get_safe_and_distinct_file_names() {
    let directory = TestDirectory::new();
    let names = ["\"../a\"", "\".._a\"", "0", &"x".repeat(300)];
    let body = "(i1 %c) {\n  br i1 %c, label %\"a&b\", label %2\n\"a&b\":\n  ret void\n2:\n  ret void\n}\n";
    directory.write("a.ll", names.map(|name| format!("define void @{name}{body}")).concat());
    directory.run_ok("mkdir out; preisel -disable-output -passes=dot-cfg -cfg-dot-filename-prefix=out/g a.ll 2>&1");
    assert_eq!(directory.run_ok("ls out"), format!("g.+2.dot\ng..._a+1.dot\ng..._a.dot\ng.{}.dot\n", "x".repeat(140)));
    let graph = directory.read("out/g..._a.dot");
    assert_contains(&graph, "[label=\"\\\"a&amp;b\\\":\\l\"\n    + \"  ret void\\l\"];");
    assert_contains(&graph, "[label=\" false\"];");
}

#[test]
fn no_explanation_contains_control_characters_of_the_input() {
    let directory = TestDirectory::new();
    let name = r#""a\1B[2J\0Ab\C2\9B\9B""#;
    let body = format!("{name}:\n  %old = atomicrmw nand ptr %p, i8 1 seq_cst\n  ret void");
    directory.write("a\x1b.ll", format!("define void @{name}(ptr %p) \"target-cpu\"={name} {{\n{body}\n}}"));
    let flags = "-pass-remarks=. -pass-remarks-output=- -print-after-all -print-changed=diff";
    let passes = "'-passes=print<uniformity>,atomic-expand,dot-cfg' '-cfg-dot-filename-prefix=\x1b'";
    let triple = if cfg!(feature = "amdgpu") { "-mtriple=amdgcn" } else { "" };
    let text = directory.run_ok(&format!("PREISEL_LOG=debug {LOWER} {triple} {flags} {passes} 'a\x1b.ll' 2>&1"));
    assert!(!text.contains(|character: char| character.is_control() && character != '\n'), "{text:?}");
    assert_contains(&text, r"UniformityInfo for function 'a\1B[2J\0Ab\C2\9B\9B':");
}

#[test]
fn a_remark_names_an_unnamed_function_by_its_number() {
    let directory = TestDirectory::new();
    directory.write("a.ll", directory.read("tally.ll").replace("@count", "@0").replace("@record", "@1"));
    let text = directory.run_ok(&format!("{LOWER} -pass-remarks=. -pass-remarks-output=- a.ll 2>&1"));
    assert_contains(&text, "a.ll: remark: in '@1': ");
    assert_contains(&text, "\nFunction:        '@1'\n");
}

#[test]
fn long_names_and_case_values_are_split_for_graphviz() {
    let directory = TestDirectory::new();
    let (name, value) = ("~".repeat(17_000), "9".repeat(17_000));
    let body = format!("switch i60000 %x, label %end [i60000 {value}, label %end]\nend:\n  ret void");
    directory.write("a.ll", format!("define void @\"{name}\"(i60000 %x) {{\n  {body}\n}}"));
    let graph = directory.run_ok("preisel -disable-output -passes=dot-cfg a.ll 2> /dev/null; cat .*.dot");
    assert_eq!(graph.matches('~').count(), name.len());
    assert!(graph.lines().all(|line| line.len() < 200));
}
