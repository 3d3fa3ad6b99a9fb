//! `SsaUpdater` agrees with a construction that has a PHI in every block.

use std::collections::HashSet;
use std::sync::Arc;

use fastrand::Rng;
use ir_analysis::{Cfg, CycleInfo, DominanceFrontiers, DominatorTree};
use ir_core::{Block, Editor, EntityRef, InsertPoint, InstFlags, Module, Op, Type, Value};
use preisel_ir_transform_utils::SsaUpdater;

use crate::support::assert_valid;

/// The successors of each block. No edge enters block 0.
type Graph = Vec<Vec<usize>>;

/// Calls `test` on a function with the edges of `graph`, in which each block starts with a `freeze`.
fn with_function<R>(graph: &Graph, test: impl FnOnce(&mut Editor<'_>) -> R) -> (Module, R) {
    let mut module = Module::new("");
    let id = module.add_function("f", Type::VOID, &[Type::I32]);
    let result = module.edit(id, |editor| {
        let (blocks, argument) = (Vec::from_iter(graph.iter().map(|_| editor.append_block(""))), editor.arg(0));
        for (&block, targets) in blocks.iter().zip(graph) {
            editor.insert(InsertPoint::End(block), Op::Freeze, InstFlags::empty(), Type::I32, &[argument]);
            let cases =
                (0..).zip(targets).map(|(case, &target)| (editor.module.const_int(Type::I32, case), blocks[target]));
            match cases.collect::<Vec<_>>().split_first() {
                Some((default, cases)) => editor.builder_at_end(block).switch(argument, default.1, cases),
                None => editor.builder_at_end(block).ret(None),
            };
        }
        test(editor)
    });
    (module, result)
}

fn generate_graph(rng: &mut Rng) -> Graph {
    let count = rng.usize(2..14);
    let choose_target =
        |rng: &mut Rng, block: usize| if rng.bool() { (block + 1).min(count - 1) } else { rng.usize(1..count) };
    (0..count)
        .map(|block| (0..[0, 1, 1, 2, 2, 2, 3][rng.usize(..7)]).map(|_| choose_target(rng, block)).collect())
        .collect()
}

struct Variable {
    cfg: Arc<Cfg>,
    definitions: Vec<Option<Value>>,
}

impl Variable {
    fn generate(editor: &Editor<'_>, rng: &mut Rng) -> Variable {
        let define = |block| (rng.u8(..3) == 0).then(|| editor.first_non_phi(block).unwrap().into());
        Variable { cfg: Arc::new(Cfg::new(editor)), definitions: editor.blocks().map(define).collect() }
    }

    fn load_into(&self, updater: &mut SsaUpdater, has_cfg: bool) {
        updater.reset(Type::I32, has_cfg.then(|| self.cfg.clone()));
        for (index, value) in self.definitions.iter().enumerate() {
            value.iter().for_each(|&value| updater.add_definition(Block::new(index), value));
        }
    }

    /// Whether `value` equals, on every path from the entry, the PHI that the naive construction has in `block`.
    fn is_naive_phi(
        &self,
        editor: &Editor<'_>,
        value: Value,
        block: Block,
        assumed: &mut HashSet<(Value, Block)>,
    ) -> bool {
        if Some(block) == editor.entry() {
            return value == editor.module.undef(Type::I32);
        }
        let phi = editor.phis(block).find(|&phi| value == phi.into());
        !assumed.insert((value, block))
            || self.cfg.predecessors(block).iter().filter(|&&source| self.cfg.is_reachable(source)).all(|&source| {
                let input = phi.map_or(value, |phi| editor.incoming_from(phi, source).unwrap());
                self.definitions[source.index()]
                    .map_or_else(|| self.is_naive_phi(editor, input, source, assumed), |definition| definition == input)
            })
    }
}

/// Makes the `freeze` of `block` use the variable, and returns the value.
fn rewrite_freeze(updater: &mut SsaUpdater, editor: &mut Editor<'_>, block: Block) -> Value {
    let user = editor.first_non_phi(block).unwrap();
    updater.rewrite_use(editor, ir_core::Use { user, index: 0 });
    editor.operand(user, 0)
}

#[test]
fn values_equal_those_of_the_naive_construction() {
    let (mut updater, mut phi_count) = (SsaUpdater::default(), 0);
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let (module, ()) = with_function(&generate_graph(&mut rng), |editor| {
            // Later variables meet the PHIs of earlier ones, which they must not mistake for their own.
            for _ in 0..3 {
                let (variable, mut blocks) = (Variable::generate(editor, &mut rng), Vec::from_iter(editor.blocks()));
                variable.load_into(&mut updater, rng.bool());
                updater.reuses_phis = rng.bool();
                rng.shuffle(&mut blocks);
                for block in blocks {
                    let value = rewrite_freeze(&mut updater, editor, block);
                    let is_correct = variable.is_naive_phi(editor, value, block, &mut HashSet::new());
                    assert!(is_correct || !variable.cfg.is_reachable(block), "seed {seed}, {block}");
                    assert_eq!(
                        updater.get_value_at_end(editor, block),
                        variable.definitions[block.index()].unwrap_or(value)
                    );
                }
                phi_count += updater.inserted_phis().len();
            }
        });
        assert_valid(&module);
    }
    assert!(phi_count > 1000, "{phi_count}");
}

#[test]
fn phis_of_a_reducible_graph_are_in_the_iterated_frontier() {
    let mut phi_count = 0;
    for seed in 0..1000 {
        let (mut rng, mut updater) = (Rng::with_seed(seed), SsaUpdater::default());
        with_function(&generate_graph(&mut rng), |editor| {
            let (variable, cycles) = (Variable::generate(editor, &mut rng), CycleInfo::new(editor));
            if !cycles.all().all(|cycle| cycles.is_reducible(cycle)) {
                return;
            }
            let mut blocks = variable.cfg.preorder().to_vec();
            let frontier = DominanceFrontiers::new(&variable.cfg, &DominatorTree::new(&variable.cfg))
                .compute_iterated_frontier(
                    blocks.iter().copied().filter(|block| variable.definitions[block.index()].is_some()),
                );
            variable.load_into(&mut updater, true);
            rng.shuffle(&mut blocks);
            blocks.into_iter().for_each(|block| _ = updater.get_value_at_start(editor, block));
            let actual = HashSet::<Block>::from_iter(updater.inserted_phis().iter().map(|&phi| editor.block_of(phi)));
            assert_eq!(actual, HashSet::from_iter(frontier), "seed {seed}");
            assert_eq!(actual.len(), updater.inserted_phis().len());
            phi_count += actual.len();
        });
    }
    assert!(phi_count > 200, "{phi_count}");
}

#[test]
fn a_repeated_query_reuses_its_phis() {
    for seed in 0..500 {
        let (mut rng, mut updater) = (Rng::with_seed(seed), SsaUpdater::default());
        with_function(&generate_graph(&mut rng), |editor| {
            let (variable, has_cfg) = (Variable::generate(editor, &mut rng), rng.bool());
            let block = *rng.choice(variable.cfg.preorder()).unwrap();
            let [first, second] = [(); 2].map(|()| {
                variable.load_into(&mut updater, has_cfg);
                updater.get_value_at_start(editor, block)
            });
            assert_eq!((first, updater.inserted_phis()), (second, &[][..]), "seed {seed}");
        });
    }
}

/// The graphs are so large that a quadratic algorithm does not finish, and a recursive one overflows its stack.
const LARGE_SIZE: usize = 20_000;

/// Asserts that a definition in the entry reaches `block` without a PHI.
fn assert_no_phi_is_inserted(graph: &Graph, block: usize) {
    with_function(graph, |editor| {
        let mut updater = SsaUpdater::default();
        updater.reset(Type::I32, Some(Arc::new(Cfg::new(editor))));
        updater.add_definition(Block::new(0), editor.arg(0));
        assert_eq!(updater.get_value_at_start(editor, Block::new(block)), editor.arg(0));
        assert_eq!(updater.inserted_phis(), []);
    });
}

#[test]
fn a_deep_loop_nest_needs_no_phi() {
    // Block `n` is a header, and `LARGE_SIZE - n` its latch.
    let get_targets =
        |block| if block > LARGE_SIZE / 2 { vec![LARGE_SIZE - block, block + 1] } else { vec![block + 1] };
    let graph: Graph = (0..LARGE_SIZE).map(get_targets).chain([vec![]]).collect();
    for block in [1, LARGE_SIZE / 4, LARGE_SIZE / 2, LARGE_SIZE] {
        assert_no_phi_is_inserted(&graph, block);
    }
}

#[test]
fn a_long_chain_with_bypass_edges_needs_no_phi() {
    let graph: Graph = (0..=LARGE_SIZE).map(|block| (block + 1..=LARGE_SIZE).take(3).collect()).collect();
    assert_no_phi_is_inserted(&graph, LARGE_SIZE);
}

#[test]
fn a_switch_whose_cases_fall_through_in_any_order_needs_no_phi() {
    let ascending = Vec::from_iter(1..LARGE_SIZE);
    let mut shuffled = ascending.clone();
    Rng::with_seed(1).shuffle(&mut shuffled);
    for cases in [&ascending, &ascending.iter().copied().rev().collect(), &shuffled] {
        let mut graph: Graph = vec![vec![LARGE_SIZE]; LARGE_SIZE];
        graph[0] = ascending.clone();
        graph.push(vec![]);
        cases.windows(2).for_each(|pair| graph[pair[0]].push(pair[1]));
        assert_no_phi_is_inserted(&graph, LARGE_SIZE);
    }
}
