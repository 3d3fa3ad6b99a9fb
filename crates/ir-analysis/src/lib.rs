//! Analyses of preisel's IR, and the verifier.

mod cfg;
mod combine;
mod constant;
mod cycles;
mod dominance_frontiers;
mod dominators;
mod function_analyses;
mod inline_asm;
mod lanes;
mod loops;
mod memory;
mod post_dominators;
mod reference_graph;
mod simplify;
mod uniformity;
mod values;
mod verify;

pub use cfg::Cfg;
pub use combine::{Action, Candidate, Fold, FoldCx, TargetCombine};
pub use constant::{classify_float_min_max, evaluate_math, get_checked_operation, get_rounding_mode};
pub use cycles::{Cycle, CycleInfo};
pub use dominance_frontiers::DominanceFrontiers;
pub use dominators::DominatorTree;
pub use function_analyses::FunctionAnalyses;
pub use inline_asm::{Constraint, ConstraintKind};
pub use lanes::PerLane;
pub use loops::{Loop, LoopInfo};
pub use memory::{
    AaMetadata, AliasAnalysis, AliasResult, AvailableValue, Dominance, Flow, LoadQuery, Location, LocationSize,
    MemDepResult, MemoryDependence,
};
pub use post_dominators::PostDominatorTree;
pub use reference_graph::{Reference, ReferenceGraph, ReferenceKind};
pub use simplify::{classify_int_min_max, is_commutative};
pub use uniformity::{Sources, TargetUniformity, TemporalUse, Uniformity};
pub use values::{
    ALL_LANES, Allocation, AllocationValidity, IntRange, KnownBits, Lanes, LibFunc, OverflowResult, Precision, Query,
    TargetLibraryInfo, is_builtin_allowed,
};
pub use verify::{VerifyError, find_variable_size, is_tbaa_tag, verify, verify_functions, verify_writable};
