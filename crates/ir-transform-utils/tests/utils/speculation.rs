//! Which instructions may execute on more paths, and what they lose when they do.

use ir_analysis::Query;
use ir_core::Module;
use preisel_ir_transform_utils::{drop_ub_implying_annotations, is_safe_to_speculate};

use crate::support::{assert_contains, edit_f, find_inst, parse_valid};

/// A function with `inst` in a conditional block, and `prologue` before the branch.
fn create_module(prologue: &str, inst: &str) -> Module {
    parse_valid(&format!(
        "declare ptr @speculatable(ptr) speculatable memory(none) nounwind willreturn
         declare i8 @strict(i8 noundef) speculatable memory(none) nounwind willreturn
         declare i8 @pure(i8) memory(none) nounwind willreturn
         declare void @unknown()
         define void @f(i1 %c, i8 %x, <2 x i8> %v, ptr %p, ptr align 4 dereferenceable(8) %valid) {{
           {prologue}
           br i1 %c, label %then, label %exit
         then:
           %inst = {inst}
           ret void
         exit:
           ret void
         }}"
    ))
}

fn is_safe(prologue: &str, inst: &str) -> bool {
    edit_f(&mut create_module(prologue, inst), |editor| {
        let insert_point = editor.terminator(editor.entry().unwrap()).unwrap();
        is_safe_to_speculate(Query::of(editor), find_inst(editor, "inst"), insert_point)
    })
}

#[test]
fn instructions_without_undefined_behavior_are_safe() {
    for inst in [
        "shl nuw i8 %x, %x",
        "udiv i8 %x, -1",
        "srem <2 x i8> %v, splat (i8 3)",
        "getelementptr inbounds i8, ptr %p, i8 %x",
        "extractelement <2 x i8> %v, i8 %x",
        "load i32, ptr %valid",
        "call i8 @llvm.umin(i8 noundef %x, i8 3)",
        "call ptr @speculatable(ptr %p)",
    ] {
        assert!(is_safe("", inst), "{inst}");
    }
}

#[test]
fn instructions_with_effects_or_undefined_behavior_are_unsafe() {
    for inst in [
        "udiv i8 1, %x",
        "urem i8 %x, 0",
        "udiv i8 %x, undef",
        "sdiv i8 %x, -1",
        "srem i1 %c, true",
        "udiv <2 x i8> %v, <i8 1, i8 poison>",
        "udiv <2 x i8> %v, <i8 1, i8 0>",
        "load i8, ptr %p",
        "load i64, ptr %valid, align 8",
        "load i128, ptr %valid, align 4",
        "load volatile i32, ptr %valid",
        "load atomic i32, ptr %valid acquire, align 4",
        "alloca i8",
        "atomicrmw add ptr %valid, i32 0 monotonic",
        "call i8 @pure(i8 %x)",
        "call i8 @strict(i8 %x)",
        "call ptr @speculatable(ptr %p) convergent",
        "call ptr @speculatable(ptr %p) [\"tag\"()]",
        "call i8 @speculatable(i8 %x)",
    ] {
        assert!(!is_safe("", inst), "{inst}");
    }
}

#[test]
fn a_call_that_may_free_ends_dereferenceability() {
    assert!(!is_safe("call void @unknown()", "load i32, ptr %valid"));
}

#[test]
fn only_annotations_that_yield_poison_are_kept() {
    for (inst, expected) in [
        (
            "load ptr, ptr %p, !nonnull !{}, !noundef !{}, !dereferenceable !{i64 4}, !invariant.load !{}",
            "load ptr, ptr %p, align 8, !nonnull !0",
        ),
        (
            "call noundef nonnull ptr @speculatable(ptr noundef align 4 dereferenceable(4) %p)",
            "call nonnull ptr @speculatable(ptr align 4 %p)",
        ),
        ("add nsw i8 %x, 1", "add nsw i8 %x, 1"),
    ] {
        let mut module = create_module("", inst);
        edit_f(&mut module, |editor| drop_ub_implying_annotations(editor, find_inst(editor, "inst")));
        assert_contains(&module, &format!("%inst = {expected}\n"));
    }
}
