//! `Function::compact` keeps the printed IR, and frees the indices of erased entities.

use fastrand::Rng;
use ir_analysis::Cfg;
use ir_core::{Module, Op};
use preisel_ir_transform_utils::{merge_into_predecessor, remove_unreachable_blocks};
use refinement::generate::{Family, generate_module};
use refinement::print_module;

use crate::clone_blocks::DEBUG_INFO;
use crate::support::{edit_f, parse_valid};

fn print_without_predecessors(module: &Module) -> Vec<String> {
    print_module(module).lines().map(|line| line.split("; preds").next().unwrap().to_owned()).collect()
}

fn check_compaction(text: &str, seed: u64) {
    let (mut module, mut rng) = (parse_valid(text), Rng::with_seed(seed));
    edit_f(&mut module, |editor| {
        let is_movable = |op: Op| !op.is_terminator() && op != Op::Phi;
        for inst in Vec::from_iter(editor.all_insts().filter(|&inst| is_movable(editor.op(inst)))) {
            let block = editor.block_of(inst);
            match rng.u8(..6) {
                0 if matches!(editor.op(inst), Op::Binary(_) | Op::Load(_)) => editor.erase(inst),
                1 | 2 => {
                    let tail = editor.split_block(inst, "tail");
                    editor.builder_at_end(block).jump(tail);
                    assert!(rng.bool() || merge_into_predecessor(editor, tail) == Some(block));
                }
                _ => {}
            }
        }
        let cfg = Cfg::new(editor);
        remove_unreachable_blocks(editor, &cfg);
    });
    let mut expected = module.clone();
    edit_f(&mut module, |editor| {
        editor.compact();
        assert_eq!(
            (editor.inst_id_bound(), editor.block_id_bound()),
            (editor.all_insts().count(), editor.blocks().count())
        );
    });
    // A later name clash gets the same suffix.
    for module in [&mut module, &mut expected] {
        edit_f(module, |editor| [editor.arg(0), editor.arg(1)].map(|argument| editor.set_name(argument, "entry")));
    }
    assert_eq!(print_without_predecessors(&module), print_without_predecessors(&expected));
}

#[test]
fn compaction_keeps_random_functions() {
    (0..60).for_each(|seed| check_compaction(&generate_module(Family::ALL[seed as usize % 6], seed), seed));
}

#[test]
fn compaction_keeps_debug_records_bundles_and_block_addresses() {
    let text = format!("{DEBUG_INFO}\n@label = global ptr blockaddress(@f, %exit)");
    (0..20).for_each(|seed| check_compaction(&text, seed));
}
