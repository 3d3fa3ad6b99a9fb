//! Reads and writes the `branch_weights` of terminators.

use ir_core::{Editor, Inst, Md, MdKind, Module, Type};
use smallvec::SmallVec;

/// One weight for each successor. The type is wide enough for sums of products of the 32-bit weights.
pub(super) type Weights = SmallVec<u128, 2>;

/// The percentage from which an edge counts as predictable.
const PREDICTABLE_PERCENTAGE: u128 = 99;

/// The weights of `terminator`, if it has one for each successor.
pub(super) fn get_weights(editor: &Editor<'_>, terminator: Inst) -> Option<Weights> {
    let module: &Module = editor.module;
    let (&name, entries) = module.md_operands(editor.attachment(terminator, MdKind::PROF)?).split_first()?;
    let weights: Weights =
        entries.iter().filter_map(|&entry| module.md_as_u64(entry)).map(|weight| (weight as u32).into()).collect();
    let successor_count: usize = editor.successors(editor.block_of(terminator)).count();
    (module.md_as_bytes(name) == Some(b"branch_weights") && weights.len() == successor_count).then_some(weights)
}

/// The weights of two terminators that are combined. If only one has any, the edges of the other are equally likely.
pub(super) fn get_weight_pair(editor: &Editor<'_>, first: Inst, second: Inst) -> Option<(Weights, Weights)> {
    let get_uniform = |inst: Inst| editor.successors(editor.block_of(inst)).map(|_| 1).collect::<Weights>();
    match (get_weights(editor, first), get_weights(editor, second)) {
        (None, None) => None,
        (a, b) => Some((a.unwrap_or_else(|| get_uniform(first)), b.unwrap_or_else(|| get_uniform(second)))),
    }
}

/// Sets the `!prof` of `inst` to `weights`, scaled to 32 bits, or removes it.
pub(super) fn set_weights(editor: &mut Editor<'_>, inst: Inst, weights: Option<&[u128]>) {
    let module: &Module = editor.module;
    let node: Md = weights.map_or(Md::NULL, |weights| {
        let shift: u32 = weights.iter().max().map_or(0, |max| (u128::BITS - max.leading_zeros()).saturating_sub(31));
        let entries = weights.iter().map(|weight| module.const_int(Type::I32, (weight >> shift) as i64));
        let mut operands: Vec<Md> = vec![module.md_string("branch_weights")];
        operands.extend(entries.map(|entry| module.md_constant(entry)));
        module.md_tuple(&operands)
    });
    editor.set_attachment(inst, MdKind::PROF, node);
}

/// The index of the successor that `terminator` almost always takes.
pub(super) fn find_predictable_edge(editor: &Editor<'_>, terminator: Inst) -> Option<usize> {
    let weights: Weights = get_weights(editor, terminator)?;
    let total: u128 = weights.iter().sum();
    let index = weights.iter().position(|weight| total > 0 && weight * 100 >= total * PREDICTABLE_PERCENTAGE);
    index.filter(|_| editor.attachment(terminator, MdKind::UNPREDICTABLE).is_none())
}
