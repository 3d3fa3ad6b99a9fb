//! Generates modules whose function `@f` has narrow integer parameters, so that it can run on all inputs.

mod control_flow;
mod expressions;
mod graphs;
mod memory;
mod pairs;
mod writer;

pub use graphs::generate_graph;
pub use pairs::enumerate_instruction_pairs;
pub use writer::Family;

use self::writer::Writer;

/// Returns the text of a random module of `family`.
pub fn generate_module(family: Family, seed: u64) -> String {
    match family {
        Family::Graph => generate_graph(seed),
        _ => Writer::new(family, seed).write_module(),
    }
}
