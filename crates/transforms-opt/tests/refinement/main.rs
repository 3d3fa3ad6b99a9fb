//! Every pass refines small generated functions, on all their inputs.
//!
//! `REFINEMENT_CASES` sets the number of functions of each family, and `REFINEMENT_SEED` the seed of the first.

mod harness;
mod instruction_pairs;
mod random_functions;
mod wrong_passes;
