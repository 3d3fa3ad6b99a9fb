//! All uses of globals, including those that a [`ReferenceGraph`] does not show.

use cranelift_entity::EntitySet;
use ir_analysis::ReferenceGraph;
use ir_core::{Constant, ConstantWalker, GlobalId, Module, NodeKind, Threads};

/// Searching this many metadata nodes amortizes the cost of starting a thread.
const NODES_PER_THREAD: usize = 8192;

/// A snapshot of the uses of a module's globals.
pub(super) struct GlobalUses {
    pub(super) graph: ReferenceGraph,
    /// The globals that assembly text names, or that metadata other than debug info refers to. A pass must neither
    /// remove them nor assume that it sees all their uses.
    pub(super) hidden: EntitySet<GlobalId>,
}

impl GlobalUses {
    pub(super) fn new(module: &Module, threads: Threads) -> GlobalUses {
        let (graph, hidden) = threads
            .for_work(module.node_count(), NODES_PER_THREAD)
            .join(|| ReferenceGraph::new(module, threads), || find_hidden_uses(module));
        GlobalUses { graph, hidden }
    }
}

fn find_hidden_uses(module: &Module) -> EntitySet<GlobalId> {
    let mut used: EntitySet<GlobalId> = EntitySet::new();
    let inline_asm_texts = module.interned_constants().filter_map(|value| match module.constant(value)? {
        Constant::InlineAsm(asm) => Some(module.bytes(asm.text)),
        _ => None,
    });
    for text in inline_asm_texts.chain([&module.inline_asm[..]]) {
        let is_separator = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"_.$".contains(byte);
        for symbol in text.split(is_separator).filter(|symbol| !symbol.is_empty()) {
            // `$` starts an immediate operand, and some object formats prefix each symbol with `_`.
            let symbol: &[u8] = &symbol[symbol.iter().take_while(|&&byte| byte == b'$').count()..];
            let names = [Some(symbol), symbol.strip_prefix(b"_")].into_iter().flatten();
            used.extend(names.filter_map(|name| module.find_global(name)));
            used.extend(module.find_global([b"\x01", symbol].concat()));
        }
    }
    if module.metadata_constants().any(|value| module.may_contain_global(value)) {
        let mut walker = ConstantWalker::default();
        let tuples = module.nodes().filter(|(_, node)| node.kind() == NodeKind::Tuple);
        let constants =
            tuples.flat_map(|(_, node)| node.operands()).filter_map(|&operand| module.md_as_constant(operand));
        for constant in constants.filter(|&constant| module.may_contain_global(constant)) {
            walker.visit_new(module, constant, |part| used.extend(part.as_global()));
        }
    }
    used
}
