//! The abbreviations for the common records of the module block and of function blocks.

use super::value_enumerator::ValueEnumerator;
use crate::bits::Encoding::{self, Char6, Fixed, Literal, Vbr};
use crate::bits::{AbbreviationSet, Tail};
use crate::format::call;
use crate::format::codes::{block, constant, function, metadata, module, name};

pub(super) const BYTES: Tail = Tail::Array(Fixed(8));
/// The encoding of an unbounded value that is usually small.
const N: Encoding = Vbr(6);
const ZERO: Encoding = Literal(0);
const END: Tail = Tail::None;

/// Returns the narrowest fixed-width encoding that can represent `max_value`.
pub(super) fn get_fixed_encoding(max_value: usize) -> Encoding {
    Fixed((max_value.max(1).ilog2() + 1).min(32) as u8)
}

pub(super) struct Abbreviations {
    pub module: AbbreviationSet,
    pub function: AbbreviationSet,
    pub constants: AbbreviationSet,
    pub names: AbbreviationSet,
    /// Not in `BLOCKINFO`, where it would also apply to the module-level metadata block.
    pub local_metadata: AbbreviationSet,
    pub attachments: AbbreviationSet,
}

impl Abbreviations {
    pub fn new(ids: &ValueEnumerator<'_>) -> Abbreviations {
        let (ty, md, value) = (
            get_fixed_encoding(ids.types.len()),
            get_fixed_encoding(ids.metadata.len()),
            get_fixed_encoding(ids.value_count()),
        );
        let kind = get_fixed_encoding(ids.md_kinds.keys.len());
        let function_start =
            [N, N, ty, N, Fixed(1), Fixed(5), N, Fixed(3), ZERO, Fixed(2), ZERO, Fixed(2), ZERO, ZERO, N];
        let variable_start = [N, N, ty, N, N, Fixed(5), Fixed(4), ZERO, Fixed(2), ZERO, Fixed(2), ZERO, ZERO, N];
        Abbreviations {
            module: AbbreviationSet::new(block::MODULE)
                .with(module::FUNCTION, &[&function_start[..], &[ZERO, N, Fixed(1), ZERO, ZERO, ZERO]].concat(), END)
                .with(module::VARIABLE, &[&variable_start[..], &[ZERO, Fixed(1), ZERO, ZERO, ZERO, ZERO]].concat(), END)
                .with(module::COMDAT, &[N, N, Fixed(3)], END)
                .with(module::ASM, &[], BYTES),
            function: create_function_abbreviations(ty, md),
            constants: AbbreviationSet::new(block::CONSTANTS)
                .with(constant::SET_TYPE, &[ty], END)
                .with(constant::INTEGER, &[N], END)
                .with(constant::NULL, &[], END)
                .with(constant::UNDEF, &[], END)
                .with(constant::POISON, &[], END)
                .with(constant::AGGREGATE, &[], Tail::Array(value))
                .with(constant::C_STRING, &[], Tail::Array(Char6))
                .with(constant::C_STRING, &[], Tail::Array(Fixed(7)))
                .with(constant::C_STRING, &[], BYTES)
                .with(constant::STRING, &[], Tail::Array(Fixed(7)))
                .with(constant::STRING, &[], BYTES)
                .with(constant::CAST, &[Fixed(4), ty, N], END),
            names: AbbreviationSet::new(block::NAMES)
                .with(name::VALUE, &[N], Tail::Array(Char6))
                .with(name::VALUE, &[N], BYTES)
                .with(name::BLOCK, &[N], Tail::Array(Char6))
                .with(name::BLOCK, &[N], BYTES),
            local_metadata: AbbreviationSet::new(block::METADATA).with(metadata::VALUE, &[ty, N], END),
            attachments: AbbreviationSet::new(block::ATTACHMENTS)
                .with(metadata::ATTACHMENT, &[N, kind, md], END)
                .with(metadata::ATTACHMENT, &[N, kind, md, kind, md], END)
                .with(metadata::ATTACHMENT, &[kind, md], END),
        }
    }
}

fn create_function_abbreviations(ty: Encoding, md: Encoding) -> AbbreviationSet {
    use function::*;
    let numbers = Tail::Array(N);
    AbbreviationSet::new(block::FUNCTION)
        .with(LOAD, &[N, ty, Fixed(3), ZERO], END)
        .with(STORE, &[N, N, Fixed(3), ZERO], END)
        .with(ALLOCA, &[ty, ty, N, Fixed(7)], END)
        .with(GEP, &[Fixed(3), ty], numbers)
        .with(BINARY, &[N, N, Fixed(4)], END)
        .with(BINARY, &[N, N, Fixed(4), N], END)
        .with(CAST, &[N, ty, Fixed(4)], END)
        .with(CAST, &[N, ty, Fixed(4), N], END)
        .with(COMPARE, &[N, N, Fixed(6)], END)
        .with(SELECT, &[N, N, N], END)
        .with(EXTRACT_VALUE, &[N, Fixed(2)], END)
        .with(PHI, &[ty], numbers)
        .with(CALL, &[N, Literal(call::HAS_TYPE), ty], numbers)
        .with(CALL, &[N, Literal(call::HAS_TYPE | call::TAIL), ty], numbers)
        .with(CALL, &[N, Fixed(18)], numbers)
        .with(INVOKE, &[N, Literal(call::INVOKE_HAS_TYPE), N, N, ty], numbers)
        .with(BR, &[N], END)
        .with(BR, &[N, N, N], END)
        .with(RET, &[], END)
        .with(RET, &[N], END)
        .with(UNREACHABLE, &[], END)
        .with(LOCATION, &[N, N, md, ZERO], END)
        .with(LOCATION, &[N, N, md, md], END)
        .with(DEBUG_LOC_AGAIN, &[], END)
        .with(DEBUG_VALUE_SIMPLE, &[md, md, md, N], END)
        .with(DEBUG_VALUE, &[md, md, md, N], END)
        .with(DEBUG_DECLARE, &[md, md, md, N], END)
        .with(DEBUG_ASSIGN, &[md, md, md, N, md, md, N], END)
}
