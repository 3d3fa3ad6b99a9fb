//! Modules that bitcode can represent and text cannot. The reader rejects each, because it could not be printed.

use ir_bitcode::tree::{Item, read_blocks, write_blocks};
use preisel::Threads;

use super::{bitcode, read};

const MODULE: u32 = 8;
const CONSTANTS: u32 = 11;
const FUNCTION: u32 = 12;
const METADATA: u32 = 15;

/// Finds the fields of the first record with `record_id`, a block id and a code, in the `items` of the block `outer`.
fn find_fields(items: &mut [Item], outer: u32, record_id: (u32, u32)) -> Option<&mut Vec<u64>> {
    items.iter_mut().find_map(|item| match item {
        Item::Block(id, inner) => find_fields(inner, *id, record_id),
        Item::Record(code, fields, _) => ((outer, *code) == record_id).then_some(fields),
    })
}

#[track_caller]
fn assert_rejected(text: &str, record: (u32, u32), change: impl Fn(&mut Vec<u64>), message: &str) {
    let one = Threads::new(1);
    let mut blocks = read_blocks(&bitcode(&read(text.as_bytes(), one).unwrap(), one).unwrap()).unwrap();
    read(&write_blocks(&blocks), one).expect("it is valid before the change");
    change(find_fields(&mut blocks, 0, record).expect("the record is there"));
    let error = read(&write_blocks(&blocks), one).expect_err("it is rejected").to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn a_definition_is_not_extern_weak() {
    const EXTERN_WEAK: u64 = 7;
    let message = "only a declaration can have extern_weak linkage";
    assert_rejected("@g = global i8 0", (MODULE, 7), |variable| variable[5] = EXTERN_WEAK, message);
    assert_rejected("define void @f() { ret void }", (MODULE, 8), |function| function[5] = EXTERN_WEAK, message);
}

#[test]
fn an_alias_has_a_type_and_no_attachment() {
    let text = "@g = global i8 0, !note !{}  @a = alias i8, ptr @g";
    let with_void = "declare void @f()  define void @g() { ret void }  @a = alias void (), ptr @g";
    // The result of a function type is numbered just before it.
    assert_rejected(with_void, (MODULE, 14), |alias| alias[2] -= 1, "a global cannot have the type void");
    assert_rejected(text, (METADATA, 36), |attachment| attachment[0] = 1, "an alias cannot have an attachment");
}

#[test]
fn only_code_has_a_local_equivalent() {
    let text = "@g = global ptr dso_local_equivalent @f  declare void @f()";
    assert_rejected(text, (CONSTANTS, 27), |constant| constant[1] = 0, "dso_local_equivalent needs a function");
}

#[test]
fn a_required_field_is_not_null() {
    let text = "!keep = !{!0}  !0 = !DILexicalBlockFile(scope: !0, discriminator: 0)";
    assert_rejected(text, (METADATA, 23), |node| node[1] = 0, "the field 'scope' of a debug-info node is not valid");
}

#[test]
fn void_is_not_indexed() {
    let text = "define void @f(ptr %p) { %q = getelementptr i8, ptr %p  ret void }";
    // The second field is the number of the indexed type.
    assert_rejected(text, (FUNCTION, 43), |gep| gep[1] = 2, "only the result of a function can be void");
}

#[test]
fn typing_error_names_the_opcode_and_the_types() {
    const TRUNC: u64 = 0;
    let text = "define i16 @f(i8 %x) { %y = zext i8 %x to i16  ret i16 %y }";
    let message = "invalid 'trunc': the source and destination types are not valid for the cast: \
                   found the operand types (i8) and the result type i16";
    assert_rejected(text, (FUNCTION, 3), |cast| cast[2] = TRUNC, message);
}
