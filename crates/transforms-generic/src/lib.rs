//! The target-independent passes of preisel.

mod atomic_expand;
mod call_combine;
mod generic_target;
mod load_pre;
mod phi_translation;

pub use atomic_expand::AtomicExpand;
pub use call_combine::{CallCombine, CombineTables, Dce, InstructionFolds, Simplify, combine_instructions};
pub use generic_target::{GenericAtomics, GenericTarget};
pub use load_pre::LoadPre;
pub use phi_translation::{PhiTranslation, PhiTranslationError};
