//! Globals that are cloned into another module verify and print as their originals.

use std::path::{Path, PathBuf};

use ir_core::{GlobalId, Module, ReadOptions, Threads};
use preisel_ir_transform_utils::{CloneError, clone_globals};
use refinement::generate::{Family, generate_module};
use refinement::print_module;

use crate::clone_blocks::DEBUG_INFO;
use crate::support::{assert_contains, assert_equivalent, assert_valid, parse_valid};

fn clone_module(source: &Module) -> Module {
    let mut clone = Module::new("");
    clone.set_llvm_version(source.llvm_version());
    clone.set_layout(source.layout().clone());
    (clone.triple, clone.inline_asm) = (source.triple.clone(), source.inline_asm.clone());
    clone.inline_asm_properties = source.inline_asm_properties.clone();
    clone_globals(&mut clone, source, &Vec::from_iter(source.globals().map(|(id, _)| id))).unwrap();
    clone
}

/// The lines of globals and bodies, without comments and without the numbers of metadata nodes.
fn print_definitions(module: &Module) -> Vec<String> {
    let remove_numbers = |line: &str| {
        let parts = line.split("; preds").next().unwrap().trim_end().split('!');
        let mut parts =
            Vec::from_iter(parts.map(|part| part.trim_start_matches(char::is_numeric).trim_end_matches(", ")));
        // The order of attachments is that in which the module first saw their kinds.
        parts[1..].sort_unstable();
        parts.join("!")
    };
    let is_definition =
        |line: &&str| ["@", "$", "define", "declare", "attributes", "  "].iter().any(|prefix| line.starts_with(prefix));
    print_module(module).lines().filter(is_definition).map(remove_numbers).collect()
}

fn list_files(directory: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { list_files(&path) } else { vec![path] }).collect()
}

#[test]
fn each_valid_test_input_is_cloned_into_an_empty_module() {
    let (mut module_count, mut failures) = (0, Vec::new());
    for path in list_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests")) {
        let Ok(read) = ir_text::read(&std::fs::read(&path).unwrap(), &ReadOptions::default()) else { continue };
        if ir_analysis::verify(&read.module, Threads::ONE).is_err() {
            continue;
        }
        let clone = clone_module(&read.module);
        let [expected, actual] = [&read.module, &clone].map(print_definitions);
        if let Err(error) = ir_analysis::verify(&clone, Threads::ONE) {
            failures.push(format!("{}: {error}", path.display()));
        } else if expected != actual {
            failures.push(format!(
                "{}: {:?}",
                path.display(),
                expected.iter().zip(&actual).find(|(old, new)| old != new)
            ));
        }
        module_count += 1;
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(module_count > 100, "{module_count}");
}

#[test]
fn a_cloned_module_behaves_as_its_original() {
    let originals = (0..30).map(|seed| parse_valid(&generate_module(Family::Calls, seed)));
    assert!(originals.filter(|original| assert_equivalent(original, &clone_module(original))).count() > 24);
}

#[test]
fn a_clone_has_the_same_metadata_graph() {
    let mut source = parse_valid(DEBUG_INFO);
    let mut clone = clone_module(&source);
    assert_valid(&clone);
    source.named_metadata.retain(|named| *named.name != *b"llvm.module.flags");
    (clone.identifier, clone.source_filename) = (source.identifier.clone(), source.source_filename.clone());
    assert_eq!(print_module(&clone), print_module(&source));
}

fn clone_by_name(destination: &mut Module, source: &str, names: &[&str]) -> Result<Vec<GlobalId>, CloneError> {
    let source = parse_valid(source);
    let result = clone_globals(
        destination,
        &source,
        &Vec::from_iter(names.iter().map(|name| source.find_global(name).unwrap())),
    );
    assert_valid(destination);
    result
}

#[test]
fn names_are_resolved_as_a_linker_does() {
    let mut destination = parse_valid(
        "%same = type { i8 }
         %different = type { i8 }
         @local = internal global %same zeroinitializer
         @displaced = internal global %different zeroinitializer
         @shared = global i8 1
         @users = global [3 x ptr] [ptr @local, ptr @displaced, ptr getelementptr (i8, ptr @f, i64 1)]
         declare void @f()",
    );
    let source = "%same = type { i8 }
         %different = type { i16 }
         @local = internal global %same { i8 2 }
         @displaced = global %different { i16 3 }
         @shared = external global i8
         @undefined = weak global i8 4
         @alias = alias void (), ptr @f
         define [5 x ptr] @f() {
           ret [5 x ptr] [ptr @local, ptr @displaced, ptr @shared, ptr @undefined, ptr @alias]
         }";
    clone_by_name(&mut destination, source, &["f", "local", "displaced"]).unwrap();
    for expected in [
        "@local.1 = internal global %same { i8 2 }",
        "@displaced = global %different.0 { i16 3 }",
        "@undefined = external global i8",
        "declare void @alias()",
        "[ptr @local, ptr @displaced.2, ptr getelementptr (i8, ptr @f, i64 1)]",
        "[ptr @local.1, ptr @displaced, ptr @shared, ptr @undefined, ptr @alias]",
    ] {
        assert_contains(&destination, expected);
    }
}

#[test]
fn block_addresses_refer_to_the_cloned_blocks() {
    let mut destination = Module::new("");
    let source = "@targets = global ptr blockaddress(@f, %second)
         define void @f() {
           indirectbr ptr blockaddress(@f, %first), [label %first, label %second]
         first:
           ret void
         second:
           ret void
         }";
    clone_by_name(&mut destination, source, &["targets", "f"]).unwrap();
    assert_eq!(print_definitions(&destination), print_definitions(&parse_valid(source)));
}

#[test]
fn an_error_leaves_the_destination_unchanged() {
    let source = "@defined = global i8 0
         @local = internal global i8 0
         @user = global ptr @local";
    for (name, expected) in [
        ("defined", "cannot clone @defined: the destination defines it too"),
        ("user", "cannot clone @local: it has local linkage, is used, and is not among the definitions"),
    ] {
        let mut destination = parse_valid("@defined = global i8 1");
        let original = print_module(&destination);
        assert_eq!(clone_by_name(&mut destination, source, &[name]).unwrap_err().message, expected);
        assert_eq!(print_module(&destination), original);
    }
}
