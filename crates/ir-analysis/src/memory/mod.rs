//! Alias analysis and memory dependence analysis.

mod alias;
mod calls;
mod dependence;
mod escape;
mod flow;
mod objects;
mod offsets;
mod overlap;
mod reads;
mod tags;
mod visibility;

pub use alias::{AliasAnalysis, AliasResult, Location, LocationSize};
pub use dependence::{AvailableValue, LoadQuery, MemDepResult, MemoryDependence};
pub use flow::{Dominance, Flow};
pub use tags::AaMetadata;
