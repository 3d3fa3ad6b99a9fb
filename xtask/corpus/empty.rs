//! Cargo requires a target, but only the dependencies of this package are built.
