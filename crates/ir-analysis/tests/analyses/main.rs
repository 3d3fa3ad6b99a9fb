//! Tests of the analyses.

mod cycles;
mod dereferenceable;
mod dominators;
mod frontiers;
mod function_analyses;
mod graphs;
mod known_bits;
mod loops;
mod math;
mod memory;
mod post_dominators;
mod reference_graph;
mod values;
mod variants;
mod verifier;
