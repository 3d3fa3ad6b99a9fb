//! Debug info does not change the code that a pass generates.

use std::path::Path;

use ir_core::{
    Attachment, DebugRecord, FunctionPass, Inst, MdKind, MetadataOperand, Module, NodeBuf, NodeKind, Op, RecordKind,
    Report, Type, di,
};
use preisel_transforms_generic::{CallCombine, Dce, LoadPre, Simplify};

use crate::load_pre::{apply, program};
use crate::{parse, print};

/// Adds a subprogram to each function of `module`, a unique location to each instruction, and a debug record for each
/// value.
fn add_debug_info(module: &mut Module) {
    let mut file = NodeBuf::new(NodeKind::File);
    let file = module.make_node(file.set(di::file::FILENAME, module.md_string("test.c")));
    let mut unit = NodeBuf::new(NodeKind::CompileUnit);
    let unit = module.make_node(unit.set_distinct(true).set(di::compile_unit::FILE, file));
    let functions: Vec<_> = module.edit_all(ir_core::Threads::ONE, |(), _| ());
    for (id, ()) in functions {
        let mut subprogram = NodeBuf::new(NodeKind::Subprogram);
        let scope = module.make_node(subprogram.set_distinct(true).set(di::subprogram::UNIT, unit));
        let variable = module.make_node(NodeBuf::new(NodeKind::LocalVariable).set(di::local_variable::SCOPE, scope));
        let expression = module.make_node(&NodeBuf::expression(&[]));
        module.global_mut(id).attachments.push(Attachment { kind: MdKind::DBG, node: scope });
        module.edit(id, |editor| {
            for (line, inst) in (1..).zip(editor.all_insts().collect::<Vec<Inst>>()) {
                let location = editor.module.make_node(&NodeBuf::location(line, 1, scope));
                editor.set_location(inst, location);
                let next = editor.next_inst(inst).filter(|&next| editor.op(next) != Op::Phi);
                if let Some(next) = next.filter(|_| ![Type::VOID, Type::TOKEN].contains(&editor.ty(inst))) {
                    let is_alloca = matches!(editor.op(inst), Op::Alloca(_));
                    let kind = if is_alloca { RecordKind::Declare } else { RecordKind::Value };
                    let value = Some(editor.create_metadata_operand(MetadataOperand::Value(inst.into())));
                    editor.add_record(next, DebugRecord { kind, value, variable, expression, assign: None, location });
                }
            }
        });
    }
}

/// Returns the lines of `module` without debug info, and without the numbers of other nodes, which debug info shifts.
fn print_code(module: &Module) -> Vec<String> {
    let text = print(module);
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('!') && !line.contains("#dbg_"));
    let strip_line = |line: &str| {
        let parts = line.split('!').map(|part| part.trim_start_matches(|digit: char| digit.is_ascii_digit()));
        parts.collect::<Vec<_>>().join("!").replace(", !dbg !", "").replace(" !dbg !", "")
    };
    lines.map(strip_line).collect()
}

fn check_same_code(text: &str, subject: &str) {
    let (mut plain, mut with_debug_info) = (parse(text), parse(text));
    add_debug_info(&mut with_debug_info);
    let passes: [&dyn FunctionPass; 4] = [&CallCombine::default(), &LoadPre::default(), &Simplify, &Dce];
    for pass in passes {
        apply(&mut plain, pass, &mut Report::default());
        crate::run_pass(&mut with_debug_info, pass, &mut Report::default());
        let (expected, actual) = (print_code(&plain), print_code(&with_debug_info));
        let difference = expected.iter().zip(&actual).find(|(expected, actual)| expected != actual);
        assert_eq!((difference, actual.len()), (None, expected.len()), "{subject}, after {}", pass.name());
    }
}

#[test]
fn random_functions_get_the_same_code() {
    (0..100).for_each(|seed| check_same_code(&program(seed), &format!("seed {seed}")));
}

#[test]
fn lit_inputs_get_the_same_code() {
    let mut file_count = 0;
    for directory in ["call-combine", "load-pre"] {
        for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests").join(directory).read_dir().unwrap() {
            let path = entry.unwrap().path();
            let text = std::fs::read_to_string(&path).unwrap();
            if path.extension().is_some_and(|extension| extension == "ll") && !text.contains("!dbg") {
                check_same_code(&text, &path.display().to_string());
                file_count += 1;
            }
        }
    }
    assert!(file_count > 30, "only {file_count} inputs were found");
}
