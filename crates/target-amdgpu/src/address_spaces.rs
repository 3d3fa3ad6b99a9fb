//! The address spaces of `amdgcn`.

pub(crate) const FLAT: u32 = 0;
pub(crate) const GLOBAL: u32 = 1;
pub(crate) const LDS: u32 = 3;
pub(crate) const PRIVATE: u32 = 5;
pub(crate) const BUFFER_FAT_POINTER: u32 = 7;
pub(crate) const BUFFER_STRIDED_POINTER: u32 = 9;

/// Returns whether `space` is global memory, constant memory with either pointer size, or user-defined.
pub(crate) fn is_global(space: u32) -> bool {
    matches!(space, GLOBAL | 4 | 6 | 10..)
}
