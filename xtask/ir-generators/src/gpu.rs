//! Generates random `amdgcn` functions: control flow for the uniformity analysis, and small vectors and loads for
//! `amdgpu-late-codegenprepare`.

use std::fmt::Write;

use fastrand::Rng;

/// The properties of a generated control-flow graph.
#[derive(Clone, Copy, Debug)]
pub struct FlowOptions {
    /// Whether a cycle may have several entries.
    pub is_irreducible: bool,
    /// Whether each branch and each edge has a separate block. Then no cycle header branches, and no two exit edges of
    /// a cycle have the same destination.
    pub has_split_edges: bool,
}

struct Graph {
    successors: Vec<Vec<usize>>,
    /// The dominators of each block, as a bit set.
    dominators: Vec<BlockSet>,
}

impl Graph {
    /// Generates a graph in which every block is reachable and the last one returns.
    fn generate(rng: &mut Rng, irreducible: bool) -> Graph {
        let len = rng.usize(3..12);
        let mut graph = Graph { successors: vec![Vec::new(); len], dominators: Vec::new() };
        for block in 1..len {
            graph.successors[rng.usize(block.saturating_sub(3)..block)].push(block);
        }
        for (block, successors) in graph.successors[..len - 1].iter_mut().enumerate() {
            if successors.is_empty() || rng.u8(..3) == 0 {
                successors.push(rng.usize(block + 1..len));
            }
        }
        graph.compute_dominators();
        for _ in 0..rng.usize(..5) {
            let from = rng.usize(1..len - 1);
            let targets = (1..=from).filter(|&to| irreducible || graph.dominators[from] >> to & 1 == 1);
            graph.successors[from].extend(rng.choice(targets.collect::<Vec<_>>()));
        }
        graph.successors.iter_mut().for_each(|targets| rng.shuffle(targets));
        graph.compute_dominators();
        graph
    }

    fn split_edges(&self) -> Graph {
        let len = self.successors.len();
        let mut successors: Vec<Vec<usize>> =
            (0..2 * len).map(|block| if block < len { vec![len + block] } else { vec![] }).collect();
        for (block, &target) in
            self.successors.iter().enumerate().flat_map(|(block, all)| all.iter().map(move |one| (block, one)))
        {
            let edge = successors.len();
            successors[len + block].push(edge);
            successors.push(vec![target]);
        }
        let mut graph = Graph { successors, dominators: Vec::new() };
        graph.compute_dominators();
        graph
    }

    fn predecessors(&self, block: usize) -> Vec<usize> {
        let edges = self.successors.iter().enumerate();
        edges.flat_map(|(from, targets)| targets.iter().filter(|&&to| to == block).map(move |_| from)).collect()
    }

    fn compute_dominators(&mut self) {
        let len = self.successors.len();
        self.dominators = (0..len).map(|block| if block == 0 { 1 } else { BlockSet::MAX }).collect();
        for block in (1..len).cycle().take(len * len) {
            let shared =
                self.predecessors(block).iter().fold(BlockSet::MAX, |shared, &from| shared & self.dominators[from]);
            self.dominators[block] = shared | 1 << block;
        }
    }

    /// Picks one of the `per_block` values `%vBLOCK.N` of a dominator of `block`; in `block` itself, one of the first
    /// `defined_count`. Returns `None` if there is none.
    fn pick_value(&self, rng: &mut Rng, block: usize, defined_count: usize, per_block: usize) -> Option<String> {
        let dominators = (0..self.successors.len()).filter(|&other| self.dominators[block] >> other & 1 == 1);
        let values = dominators.flat_map(|other| {
            (0..if other == block { defined_count } else { per_block }).map(move |index| (other, index))
        });
        rng.choice(values.collect::<Vec<_>>()).map(|(block, index)| format!("%v{block}.{index}"))
    }

    /// Formats the entries of a PHI in `block`, with the value that `input` returns for each predecessor.
    fn format_phi_entries(&self, block: usize, mut input: impl FnMut(usize) -> String) -> String {
        let sources = self.predecessors(block);
        let entry = |edges: &[usize]| vec![format!("[ {}, %b{} ]", input(edges[0]), edges[0]); edges.len()];
        sources.chunk_by(|a, b| a == b).flat_map(entry).collect::<Vec<_>>().join(", ")
    }

    /// Formats the terminator of `block`, which selects an edge by the `i32` value `choice`.
    fn format_terminator(&self, block: usize, choice: &str) -> String {
        match self.successors[block][..] {
            [] => "  ret void\n".to_owned(),
            [only] => format!("  br label %b{only}\n"),
            [first, ref rest @ ..] => {
                let cases: String =
                    rest.iter().zip(1..).map(|(to, case)| format!(" i32 {case}, label %b{to}")).collect();
                format!(
                    "  %c{block} = urem i32 {choice}, {}\n  switch i32 %c{block}, label %b{first} [{cases} ]\n",
                    rest.len() + 1
                )
            }
        }
    }
}

type BlockSet = u128;

/// Generates a module of `functions` functions `void (i32 inreg %u, i32 %d)` of `phi`, `add`, `xor`, `urem` and
/// branches. Values are used wherever they are available, so the IR is not in LCSSA form.
pub fn generate_control_flow(seed: u64, functions: usize, flow: FlowOptions) -> String {
    const PER_BLOCK: usize = 3;
    let (mut rng, mut text) = (Rng::with_seed(seed), "target triple = \"amdgcn-amd-amdhsa\"\n".to_owned());
    for function in 0..functions {
        let graph = Graph::generate(&mut rng, flow.is_irreducible);
        let graph = if flow.has_split_edges { graph.split_edges() } else { graph };
        let operand = |rng: &mut Rng, block, defined_count| match rng.u8(..8) {
            0 => "%u".to_owned(),
            1 | 2 => rng.u8(1..8).to_string(),
            _ => graph.pick_value(rng, block, defined_count, PER_BLOCK).unwrap_or("%u".to_owned()),
        };
        _ = writeln!(text, "define void @f{function}(i32 inreg %u, i32 %d) {{");
        for block in 0..graph.successors.len() {
            _ = writeln!(text, "b{block}:");
            for index in 0..PER_BLOCK {
                let definition = if block > 0 && index + 1 < PER_BLOCK {
                    format!("phi i32 {}", graph.format_phi_entries(block, |from| operand(&mut rng, from, PER_BLOCK)))
                } else {
                    let op = if rng.bool() { "add" } else { "xor" };
                    format!("{op} i32 {}, {}", operand(&mut rng, block, index), operand(&mut rng, block, index))
                };
                _ = writeln!(text, "  %v{block}.{index} = {definition}");
            }
            let lane = if rng.u8(..4) == 0 { "%d" } else { "%u" };
            _ = writeln!(text, "  %mix{block} = add i32 {lane}, {}", operand(&mut rng, block, PER_BLOCK));
            text += &graph.format_terminator(block, &format!("%mix{block}"));
        }
        text += "}\n";
    }
    text
}

/// Generates a module of `functions` functions in which vectors of small integers, some loaded from constant memory,
/// are live across blocks.
pub fn generate_small_vectors(seed: u64, functions: usize) -> String {
    const PER_BLOCK: usize = 2;
    const SHAPES: [(u32, u32); 9] = [(2, 8), (2, 8), (3, 8), (4, 8), (6, 8), (8, 8), (2, 16), (3, 16), (8, 4)];
    let (mut rng, mut text) = (Rng::with_seed(seed), "target triple = \"amdgcn-amd-amdhsa\"\n".to_owned());
    for function in 0..functions {
        let (graph, (len, bits)) = (Graph::generate(&mut rng, true), SHAPES[rng.usize(..SHAPES.len())]);
        let (ty, align) = (format!("<{len} x i{bits}>"), [2, 4, 4][rng.usize(..3)]);
        let operand = |rng: &mut Rng, block, defined_count| match rng.u8(..40) {
            0 => "%arg".to_owned(),
            1..4 => "zeroinitializer".to_owned(),
            _ => graph.pick_value(rng, block, defined_count, PER_BLOCK).unwrap_or("%arg".to_owned()),
        };
        _ = writeln!(
            text,
            "define void @f{function}(ptr addrspace(4) inreg align {align} %in, ptr %out, i32 inreg %u, i32 %d, {ty} %arg) {{"
        );
        for block in 0..graph.successors.len() {
            _ = writeln!(text, "b{block}:");
            let phis = if block == 0 { 0 } else { rng.usize(..=PER_BLOCK) };
            for index in 0..PER_BLOCK {
                let (name, [a, b]) = (format!("%v{block}.{index}"), [(); 2].map(|()| operand(&mut rng, block, index)));
                let definition = match rng.u8(..8) {
                    _ if index < phis => {
                        format!(
                            "phi {ty} {}",
                            graph.format_phi_entries(block, |from| operand(&mut rng, from, PER_BLOCK))
                        )
                    }
                    0 => format!("add {ty} {a}, {b}"),
                    1 => format!("mul {ty} {a}, {b}"),
                    2 => format!("insertelement {ty} {a}, i{bits} 1, i32 0"),
                    3 => format!("call {ty} @llvm.umin({ty} {a}, {ty} {b})"),
                    _ => {
                        let (step, offset) = (["0", "0", "%u", "%d"][rng.usize(..4)], 2 * rng.i32(-3..4));
                        _ = writeln!(text, "  {name}.row = getelementptr i32, ptr addrspace(4) %in, i32 {step}");
                        _ = writeln!(text, "  {name}.at = getelementptr i8, ptr addrspace(4) {name}.row, i32 {offset}");
                        format!("load {ty}, ptr addrspace(4) {name}.at, align 2")
                    }
                };
                _ = writeln!(text, "  {name} = {definition}");
            }
            if rng.u8(..4) == 0 {
                _ = writeln!(text, "  store {ty} {}, ptr %out", operand(&mut rng, block, PER_BLOCK));
            }
            text += &graph.format_terminator(block, if rng.bool() { "%u" } else { "%d" });
        }
        text += "}\n";
    }
    text
}
