//! Finds the blocks at which threads reconverge after a divergent branch, and the divergent exits of cycles.
//!
//! Each successor of the branch propagates itself as a tag along the edges, in an order in which each cycle is
//! contiguous, with its header last. A block that receives two different tags is a join, and propagates itself as a new
//! tag.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use ir_core::{Block, EntityRef};

use crate::{Cfg, Cycle, CycleInfo};

/// The exits of a cycle, each with whether it has several predecessors in the cycle.
type Exits = Box<[(Block, bool)]>;

/// All searches in one function may take this many steps, and as many again for each block. Each branch can cost a
/// step for every block, so without a bound a huge function would take quadratic time.
const BASE_STEPS: usize = 1 << 22;
const STEPS_PER_BLOCK: usize = 64;

#[derive(Default)]
pub(super) struct Found {
    pub(super) joins: Vec<Block>,
    pub(super) exits: Vec<Block>,
    /// The exits that threads can also reach by different edges.
    pub(super) joined_exits: Vec<Block>,
}

pub(super) struct Search<'a> {
    cfg: &'a Cfg,
    cycles: &'a CycleInfo,
    order_indices: Vec<u32>,
    /// Indexed by cycle.
    exits: Vec<OnceCell<Exits>>,
    tags: Tags,
    steps_left: usize,
    found: Found,
}

#[derive(Default)]
struct Tags {
    of: SecondaryMap<Block, Option<Block>>,
    tagged: Vec<Block>,
    is_pending: SecondaryMap<Block, bool>,
    pending: BinaryHeap<(Reverse<u32>, u32)>,
    steps: usize,
}

impl Tags {
    /// Propagates `tag` to `block`, and returns whether `block` already has a different tag.
    fn propagate(&mut self, tag: Block, block: Block, order_indices: &[u32]) -> bool {
        self.steps += 1;
        let old = self.of[block];
        let clashes = old.is_some_and(|old| old != tag);
        self.of[block] = Some(if clashes { block } else { tag });
        self.tagged.extend(old.is_none().then_some(block));
        if self.of[block] != old && !std::mem::replace(&mut self.is_pending[block], true) {
            self.pending.push((Reverse(order_indices[block.index()]), block.as_u32()));
        }
        clashes
    }

    fn take_earliest(&mut self) -> Option<(Block, Block)> {
        let block = Block::from_u32(self.pending.pop()?.1);
        self.is_pending[block] = false;
        Some((block, self.of[block]?))
    }

    fn clear(&mut self) {
        self.pending.clear();
        for block in self.tagged.drain(..) {
            (self.of[block], self.is_pending[block]) = (None, false);
        }
    }
}

/// Computes the index of each reachable block in the search order.
///
/// In the reverse postorder of the walk that defines the cycles, the blocks and the headers of the children of each
/// cycle are in topological order already. It only remains to keep each cycle together.
fn compute_order_indices(cfg: &Cfg, cycles: &CycleInfo) -> Vec<u32> {
    let (mut order_indices, mut next_in_cycle, mut next_outside) =
        (vec![0; cfg.block_count()], SecondaryMap::<Cycle, u32>::new(), 0);
    for &block in cfg.reverse_postorder() {
        let headed_cycle = cycles.innermost(block).filter(|&cycle| cycles.header(cycle) == block);
        let around = headed_cycle.map_or(cycles.innermost(block), |cycle| cycles.parent(cycle));
        let len = headed_cycle.map_or(1, |cycle| cycles.blocks(cycle).len() as u32);
        let next = around.map_or(&mut next_outside, |cycle| &mut next_in_cycle[cycle]);
        let start = std::mem::replace(next, *next + len);
        order_indices[block.index()] = start + len - 1;
        headed_cycle.into_iter().for_each(|cycle| next_in_cycle[cycle] = start);
    }
    order_indices
}

fn find_exits(cfg: &Cfg, cycles: &CycleInfo, cycle: Cycle) -> Box<[(Block, bool)]> {
    let (mut exits, mut first_edges) = (Vec::new(), HashMap::new());
    for &block in cycles.blocks(cycle) {
        for &exit in cfg.successors(block).iter().filter(|&&next| !cycles.contains(cycle, next)) {
            let &mut (position, first) = first_edges.entry(exit).or_insert((exits.len(), block));
            exits.extend((position == exits.len()).then_some((exit, false)));
            exits[position].1 |= first != block;
        }
    }
    exits.into()
}

impl<'a> Search<'a> {
    pub(super) fn new(cfg: &'a Cfg, cycles: &'a CycleInfo) -> Search<'a> {
        let exits = cycles.all().map(|_| OnceCell::new()).collect();
        let steps_left = BASE_STEPS + STEPS_PER_BLOCK * cfg.block_count();
        Search {
            cfg,
            cycles,
            order_indices: compute_order_indices(cfg, cycles),
            exits,
            tags: Tags::default(),
            steps_left,
            found: Found::default(),
        }
    }

    /// Finds the joins and divergent exits of `branch`. Returns `None` once the step budget is exhausted.
    pub(super) fn run(&mut self, branch: Block) -> Option<&Found> {
        let Search { cfg, cycles, order_indices, exits, tags, found, .. } = self;
        let find_exits = |cycle: Cycle, steps: &mut usize| {
            exits[cycle.index()].get_or_init(|| {
                *steps += cycles.blocks(cycle).len();
                find_exits(cfg, cycles, cycle)
            })
        };
        tags.clear();
        [&mut found.joins, &mut found.exits, &mut found.joined_exits].into_iter().for_each(Vec::clear);
        for &next in cfg.successors(branch) {
            tags.propagate(next, next, order_indices);
            found
                .exits
                .extend(cycles.innermost(branch).is_some_and(|cycle| !cycles.contains(cycle, next)).then_some(next));
        }
        let irreducible_cycle = cycles.iter_enclosing(branch).take_while(|&cycle| !cycles.is_reducible(cycle)).last();
        while let Some((block, tag)) = tags.take_earliest() {
            if tags.pending.is_empty() && !irreducible_cycle.is_some_and(|cycle| cycles.contains(cycle, block)) {
                break;
            }
            if let Some(cycle) = cycles.innermost(block).filter(|&cycle| cycles.entries(cycle) == [block]) {
                let holds_branch = cycles.contains(cycle, branch);
                for &(exit, has_several_edges) in find_exits(cycle, &mut tags.steps) {
                    if tags.propagate(tag, exit, order_indices) {
                        if holds_branch { &mut found.exits } else { &mut found.joins }.push(exit);
                        found.joined_exits.extend((holds_branch && has_several_edges).then_some(exit));
                    }
                }
            } else if block != branch {
                found
                    .joins
                    .extend(cfg.successors(block).iter().filter(|&&next| tags.propagate(tag, next, order_indices)));
            }
        }
        for cycle in cycles.iter_enclosing(branch).filter(|&cycle| !cycles.is_reducible(cycle)) {
            let exits = find_exits(cycle, &mut tags.steps);
            tags.steps += exits.len();
            found.exits.extend(
                exits.iter().map(|&(exit, _)| exit).filter(|&exit| tags.of[exit] != tags.of[cycles.header(cycle)]),
            );
        }
        // The caller walks the cycles around each block that was found.
        let depth = |block: &Block| cycles.innermost(*block).map_or(0, |cycle| cycles.depth(cycle) as usize);
        tags.steps += found.joins.iter().map(depth).sum::<usize>() + (1 + found.exits.len()) * depth(&branch);
        self.steps_left = self.steps_left.checked_sub(std::mem::take(&mut tags.steps))?;
        Some(&self.found)
    }
}
