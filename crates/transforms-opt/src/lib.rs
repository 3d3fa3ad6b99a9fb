//! The optimiser of preisel. Each directory is a family of passes, with its rows of the table of passes.

mod control_flow;
mod instcombine;
mod intrinsics;
mod ipo;
mod loops;
mod memory;
mod pipeline;
mod scalar;
mod settings;

pub use pipeline::{PipelineStep, create_pipeline};
pub use settings::{OptPassInfo, OptSettings};

/// All passes of the optimiser.
pub fn iter_passes() -> impl Iterator<Item = &'static OptPassInfo> {
    [
        memory::PASSES,
        control_flow::PASSES,
        instcombine::PASSES,
        scalar::PASSES,
        loops::PASSES,
        ipo::PASSES,
        intrinsics::PASSES,
    ]
    .into_iter()
    .flatten()
}
