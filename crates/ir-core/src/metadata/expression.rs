//! The operations of a `DIExpression`.

use super::{DwarfSet, Node};

/// One operation of a `DIExpression`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DwarfOperation {
    /// The opcode, a number in [`DwarfSet::Operation`].
    pub code: u64,
    arguments: [u64; 2],
    len: usize,
}

impl DwarfOperation {
    /// Returns the arguments. Some are missing if the expression is truncated.
    pub fn arguments(&self) -> &[u64] {
        &self.arguments[..self.len]
    }
}

macro_rules! operations {
    ($($constant:ident $name:literal)*) => { $(const $constant: u64 = DwarfSet::Operation.named(concat!("DW_OP_", $name));)* };
}

operations! {
    REG0 "reg0" BREG0 "breg0" BREG31 "breg31" FRAGMENT "LLVM_fragment" STACK_VALUE "stack_value" SWAP "swap"
    ENTRY_VALUE "LLVM_entry_value" ARG "LLVM_arg"
}

/// Returns the number of arguments of the operation `code`, or `None` if LLVM does not allow it.
fn get_argument_count(code: u64) -> Option<usize> {
    match code {
        REG0..BREG0 => return Some(0),
        BREG0..=BREG31 => return Some(1),
        _ => {}
    }
    match DwarfSet::Operation.name(code)?.strip_prefix("DW_OP_")? {
        "deref" | "dup" | "over" | "swap" | "rot" | "xderef" | "abs" | "and" | "div" | "minus" | "mod" | "mul"
        | "neg" => Some(0),
        "not" | "or" | "plus" | "shl" | "shr" | "shra" | "xor" | "eq" | "ge" | "gt" | "le" | "lt" | "ne" | "lit0" => {
            Some(0)
        }
        "push_object_address" | "stack_value" | "LLVM_implicit_pointer" => Some(0),
        "constu" | "consts" | "plus_uconst" | "regx" | "deref_size" => Some(1),
        "LLVM_tag_offset" | "LLVM_arg" | "LLVM_entry_value" => Some(1),
        "bregx" | "LLVM_convert" | "LLVM_fragment" | "LLVM_extract_bits_sext" | "LLVM_extract_bits_zext" => Some(2),
        _ => None,
    }
}

impl<'a> Node<'a> {
    /// Returns the operations of a `DIExpression`. Any other node has none.
    pub fn operations(self) -> impl Iterator<Item = DwarfOperation> + Clone + use<'a> {
        let mut elements = self.expression();
        std::iter::from_fn(move || {
            let mut operation = DwarfOperation { code: elements.next()?, arguments: [0; 2], len: 0 };
            for argument in elements.by_ref().take(get_argument_count(operation.code).unwrap_or(0)) {
                operation.arguments[operation.len] = argument;
                operation.len += 1;
            }
            Some(operation)
        })
    }

    /// Returns whether this `DIExpression` is valid. As in LLVM, the operations after a register or an entry value are
    /// not checked.
    pub fn is_valid_expression(self) -> bool {
        let mut operations = self.operations().enumerate().peekable();
        while let Some((index, operation)) = operations.next() {
            let next = operations.peek().map(|(_, next)| next.code);
            match operation.code {
                code if get_argument_count(code) != Some(operation.len) => return false,
                REG0..=BREG31 => return true,
                FRAGMENT => return next.is_none(),
                STACK_VALUE if next.is_some_and(|next| next != FRAGMENT) => return false,
                SWAP if self.expression().len() == 1 => return false,
                ENTRY_VALUE => {
                    let first = usize::from(self.expression().take(2).eq([ARG, 0]));
                    return index == first && operation.arguments() == [1];
                }
                _ => {}
            }
        }
        true
    }
}
