//! The limits that the readers enforce. Code that recurses over types or constants relies on them.

/// The maximum nesting depth of types, constants and inline metadata.
pub const MAX_NESTING: u32 = 256;

/// The maximum number of nodes in a type when everything but named structs is expanded.
pub const MAX_TYPE_PARTS: u32 = 1 << 22;

/// The maximum width of an integer type, in bits.
pub const MAX_INT_BITS: u32 = 1 << 23;

/// The maximum address space.
pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

/// The maximum number of operands of a metadata node.
pub const MAX_NODE_OPERANDS: usize = (1 << 24) - 1;

/// The maximum size of the input, in bytes.
pub const MAX_INPUT_BYTES: usize = 1 << 31;
