//! A merged instruction keeps only what holds for both.

use ir_core::{Editor, Inst};
use preisel_ir_transform_utils::{merge_for_hoisting, merge_for_replacement};

use crate::support::{assert_contains, edit_f, find_inst, parse_valid};

#[track_caller]
fn assert_merged(merge: fn(&mut Editor<'_>, Inst, Inst), [kept, other, expected]: [&str; 3]) {
    let mut module = parse_valid(&format!(
        "declare ptr @g(ptr)
         define void @f(i8 %x, float %y, ptr %p) {{
           %kept = {kept}
           %other = {other}
           ret void
         }}
         !0 = !{{i8 0, i8 5}}
         !1 = !{{i8 1, i8 9}}"
    ));
    edit_f(&mut module, |editor| merge(editor, find_inst(editor, "kept"), find_inst(editor, "other")));
    assert_contains(&module, &format!("%kept = {expected}\n"));
}

#[test]
fn a_replacement_is_poison_only_where_the_replaced_instruction_is() {
    for case in [
        ["add nuw nsw i8 %x, 1", "add nuw i8 %x, 1", "add nuw i8 %x, 1"],
        ["add i8 %x, 1", "add nsw i8 %x, 1", "add i8 %x, 1"],
        [
            "getelementptr inbounds i8, ptr %p, i8 %x",
            "getelementptr nusw nuw i8, ptr %p, i8 %x",
            "getelementptr nusw i8, ptr %p, i8 %x",
        ],
        ["fadd fast float %y, %y", "fadd nnan float %y, %y", "fadd nnan float %y, %y"],
        ["fdiv float %y, %y, !fpmath !{float 2.5}", "fdiv float %y, %y", "fdiv float %y, %y"],
        ["load i8, ptr %p, !range !0", "load i8, ptr %p, !range !0", "load i8, ptr %p, align 1, !range !0"],
        ["load i8, ptr %p, !range !0", "load i8, ptr %p, !range !1", "load i8, ptr %p, align 1"],
        ["load ptr, ptr %p, !nonnull !{}", "load i8, ptr %p", "load ptr, ptr %p, align 8"],
        [
            "load i8, ptr %p, !range !0, !noundef !{}",
            "load i8, ptr %p",
            "load i8, ptr %p, align 1, !range !0, !noundef !1",
        ],
        ["call nonnull align 8 ptr @g(ptr nonnull %p)", "call align 8 ptr @g(ptr %p)", "call align 8 ptr @g(ptr %p)"],
        [
            "call ptr @g(ptr byval(i8) align 8 %p)",
            "call ptr @g(ptr byval(i8) %p)",
            "call ptr @g(ptr byval(i8) align 8 %p)",
        ],
    ] {
        assert_merged(merge_for_replacement, case);
    }
}

#[test]
fn a_hoisted_load_keeps_noundef_only_if_it_is_not_speculated() {
    let load = "load i8, ptr %p, align 4, !range !0, !noundef !{}";
    let hoist = |editor: &mut Editor<'_>, kept, other| merge_for_hoisting(editor, kept, other, false);
    assert_merged(hoist, [load, load, "load i8, ptr %p, align 4, !range !0, !noundef !1"]);
    assert_merged(hoist, [load, "load i8, ptr %p, align 2, !range !1", "load i8, ptr %p, align 2"]);
    assert_merged(
        |editor, kept, other| merge_for_hoisting(editor, kept, other, true),
        [load, load, "load i8, ptr %p, align 4, !range !0"],
    );
}
