//! The merge behaviors of module flags that constrain the value of a flag.

pub(super) const REQUIRE: u64 = 3;
pub(super) const APPEND: u64 = 5;
pub(super) const APPEND_UNIQUE: u64 = 6;
pub(super) const MAX: u64 = 7;
pub(super) const MIN: u64 = 8;
