//! A clone within a module verifies and behaves as its original, and has its own scopes and identifiers.

use fastrand::Rng;
use ir_core::{Block, Editor, Function, Linkage, Md, MdKind, MetadataOperand, Module};
use preisel_ir_transform_utils::{ValueMapper, clone_blocks, clone_function};
use refinement::generate::{Family, generate_module};
use refinement::print_module;

use crate::support::{assert_equivalent, assert_valid, edit_f, find_block, find_inst, parse_valid};

pub const DEBUG_INFO: &str = include_str!("debug_info.ll");

#[test]
fn a_cloned_function_behaves_as_its_original() {
    let mut decided_count = 0;
    for seed in 0..60 {
        let original = parse_valid(&generate_module(Family::ALL[seed as usize % 6], seed));
        let (mut module, id) = (original.clone(), original.find_global("f").unwrap());
        let clone = clone_function(&mut module, id, "clone").unwrap();
        assert_eq!(module.global(clone).linkage, Linkage::Internal);
        module.remove_global(id);
        module.rename_global(clone, "f");
        assert_valid(&module);
        decided_count += usize::from(assert_equivalent(&original, &module));
    }
    assert!(decided_count > 50, "{decided_count}");
}

/// Clones `blocks`, whose values only PHIs use elsewhere, and redirects all edges from the other blocks to the clones.
fn redirect_to_clones(editor: &mut Editor<'_>, blocks: &[Block]) {
    let (mut mapper, others) =
        (ValueMapper::new(editor.module), Vec::from_iter(editor.blocks().filter(|block| !blocks.contains(block))));
    let last = editor.last_block();
    let clones = clone_blocks(&mut mapper, None, editor, blocks, last);
    for &block in &others {
        let terminator = editor.terminator(block).unwrap();
        let operands = Vec::from_iter(editor.operands(terminator).iter().map(|&operand| mapper.map_value(operand)));
        editor.set_operands(terminator, &operands);
        for phi in Vec::from_iter(editor.phis(block)) {
            for (value, source) in Vec::from_iter(editor.incoming(phi)) {
                if let Some(index) = blocks.iter().position(|&original| original == source) {
                    editor.add_incoming(phi, mapper.map_value(value), clones[index]);
                }
            }
        }
    }
    for phi in Vec::from_iter(blocks.iter().flat_map(|&block| editor.phis(block))) {
        editor.retain_incoming(phi, |_, source| blocks.contains(&source));
        if editor.operands(phi).is_empty() {
            editor.erase(phi);
        }
    }
}

#[test]
fn cloned_blocks_behave_as_their_originals() {
    let mut decided_count = 0;
    for seed in 0..60 {
        let (original, mut rng) = (parse_valid(&generate_module(Family::Graph, seed)), Rng::with_seed(seed));
        let mut module = original.clone();
        edit_f(&mut module, |editor| {
            let mut blocks = Vec::from_iter(editor.blocks().skip(1).filter(|_| rng.u8(..3) > 0));
            rng.shuffle(&mut blocks);
            redirect_to_clones(editor, &blocks);
        });
        decided_count += usize::from(assert_equivalent(&original, &module));
    }
    assert!(decided_count > 54, "{decided_count}");
}

/// The loop ID and the alias scope list of the loop `block`. All three mentions of the list must agree.
fn get_identifiers(function: &Function, block: Block) -> [Md; 2] {
    let find = |kind| function.insts(block).find_map(|inst| function.attachment(inst, kind)).unwrap();
    let declared = function
        .get_metadata_operand(function.operand(function.first_non_phi(block).unwrap(), 1).as_wrapped().unwrap());
    assert!(
        matches!(declared, MetadataOperand::Md(list) if list == find(MdKind::ALIAS_SCOPE) && list == find(MdKind::NOALIAS))
    );
    [find(MdKind::LOOP), find(MdKind::ALIAS_SCOPE)]
}

#[test]
fn each_clone_of_a_loop_has_new_identifiers_and_the_same_locations() {
    edit_f(&mut parse_valid(DEBUG_INFO), |editor| {
        let (original, mut mapper) = (find_block(editor, "loop"), ValueMapper::new(editor.module));
        let mut identifiers = vec![get_identifiers(editor, original)];
        for _ in 0..2 {
            mapper.start_clone();
            let clone = clone_blocks(&mut mapper, None, editor, &[original], Some(original))[0];
            for (old, new) in editor.insts(original).zip(editor.insts(clone)) {
                assert_eq!((editor.op(old), editor.location(old)), (editor.op(new), editor.location(new)));
                assert!(
                    editor
                        .records(old)
                        .map(|record| record.variable)
                        .eq(editor.records(new).map(|record| record.variable))
                );
            }
            let [loop_id, scopes] = get_identifiers(editor, clone);
            assert!(identifiers.iter().all(|old| old[0] != loop_id && old[1] != scopes));
            let (old_operands, new_operands) =
                (editor.module.md_operands(identifiers[0][0]), editor.module.md_operands(loop_id));
            assert_eq!((new_operands[0], &new_operands[1..]), (loop_id, &old_operands[1..]));
            identifiers.push([loop_id, scopes]);
            let (phi, entry) = (editor.first_inst(clone).unwrap(), editor.entry().unwrap());
            editor.remove_incoming(phi, entry);
        }
    });
}

#[test]
fn a_mapped_instruction_is_not_cloned() {
    edit_f(&mut parse_valid(DEBUG_INFO), |editor| {
        let (original, mut mapper) = (find_block(editor, "loop"), ValueMapper::new(editor.module));
        mapper.insert(find_inst(editor, "i"), editor.arg(2));
        let clone = clone_blocks(&mut mapper, None, editor, &[original], Some(original))[0];
        let next = mapper.get_local(find_inst(editor, "next")).unwrap().as_inst().unwrap();
        assert_eq!(
            (editor.phis(clone).count(), editor.block_of(next), editor.operand(next, 0)),
            (0, clone, editor.arg(2))
        );
    });
}

#[test]
fn a_cloned_function_has_its_own_subprogram_and_shares_other_debug_info() {
    let mut module = parse_valid(DEBUG_INFO);
    let id = module.find_global("f").unwrap();
    let clone = clone_function(&mut module, id, "clone").unwrap();
    assert_valid(&module);
    let text = print_module(&module);
    parse_valid(&text);
    let duplicated = [
        "DISubprogram(name: \"f\"",
        "DILexicalBlock",
        "name: \"sum\"",
        "DILabel",
        "DIAssignID()",
        "distinct !DILocation",
    ];
    let shared = [
        "DICompileUnit",
        "name: \"inlined\"",
        "name: \"parameter\"",
        "DIBasicType",
        "DISubroutineType",
        "mustprogress",
    ];
    for (expected_count, patterns) in [(2, duplicated), (1, shared)] {
        patterns
            .iter()
            .for_each(|pattern| assert_eq!(text.matches(pattern).count(), expected_count, "{pattern}\n{text}"));
    }
    let [old, new] =
        [id, clone].map(|id| module.body(id).map(|body| get_identifiers(body, find_block(body, "loop"))).unwrap());
    assert!(old[0] != new[0] && old[1] != new[1] && module.global(clone).comdat.is_none());
}

#[test]
fn a_declaration_and_a_function_with_a_block_address_are_rejected() {
    let mut module: Module = parse_valid(
        "declare void @g()
         define ptr @f() {
           br label %target
         target:
           ret ptr blockaddress(@f, %target)
         }",
    );
    for (name, cause) in [("g", "it has no body"), ("f", "a blockaddress refers to one of its blocks")] {
        let id = module.find_global(name).unwrap();
        assert_eq!(
            clone_function(&mut module, id, "clone").unwrap_err().message,
            format!("cannot clone @{name}: {cause}")
        );
    }
    assert_eq!(module.globals().count(), 2);
}
