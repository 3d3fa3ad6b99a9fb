//! Tests of round trips and malformed input.

use ir_core::{Module, ReadError, ReadOptions, Threads};
use preisel_ir_bitcode::{is_bitcode, read, write};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

const SAMPLES: [&str; 2] = [include_str!("code.ll"), include_str!("debug.ll")];

fn create_options(threads: usize) -> ReadOptions {
    ReadOptions { name: b"sample".to_vec(), threads: Threads::new(threads), ..ReadOptions::default() }
}

fn parse(text: &str) -> Module {
    let module = ir_text::read(text.as_bytes(), &create_options(1)).unwrap().module;
    ir_analysis::verify(&module, Threads::ONE).unwrap();
    module
}

fn encode(module: &Module, threads: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(module, Threads::new(threads), &mut bytes).unwrap();
    bytes
}

fn decode(bytes: &[u8], threads: usize) -> Result<Module, ReadError> {
    read(bytes, &create_options(threads)).map(|read| read.module)
}

fn print(module: &Module) -> String {
    let mut text = Vec::new();
    ir_text::print(module, Threads::ONE, &mut text).unwrap();
    String::from_utf8_lossy(&text).into_owned()
}

fn assert_round_trip(text: &str) -> Vec<u8> {
    let module = parse(text);
    let bytes = encode(&module, 1);
    let decoded = decode(&bytes, 1).unwrap();
    let (expected, actual) = (print(&module), print(&decoded));
    expected.lines().zip(actual.lines()).for_each(|(expected, actual)| assert_eq!(expected, actual));
    assert_eq!(expected.len(), actual.len());

    bytes
}

#[test]
fn every_construct_round_trips() {
    for text in SAMPLES.into_iter().chain([""]) {
        assert!(is_bitcode(&assert_round_trip(text)));
    }
}

#[test]
fn only_apple_targets_get_the_wrapper() {
    let [plain, wrapped] = SAMPLES.map(|text| encode(&parse(text), 1));
    assert!(plain.starts_with(b"BC\xC0\xDE"));
    assert!(wrapped.starts_with(b"\xDE\xC0\x17\x0B") && wrapped[20..].starts_with(b"BC\xC0\xDE"));
    assert_eq!(wrapped.len() % 16, 0);
}

#[test]
fn output_is_independent_of_thread_count() {
    let function = |n: usize| {
        let body = (0..20).map(|i| {
            let location = format!("!DILocation(line: {i}, scope: !{n})");
            format!("%v{i} = load i{}, ptr %p, !dbg {location}, !k{} !{{i32 {n}}}\n", 1 + n % 90, n % 7)
        });
        let (body, node) = (body.collect::<String>(), format!("distinct !DISubprogram(name: \"f{n}\", unit: !0)"));
        format!("define void @f{n}(ptr %p) !dbg !{n} {{\n{body}ret void\n}}\n!{n} = {node}\n")
    };
    let unit = r#"!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a", directory: ""))
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!1}
        !1 = !{i32 2, !"Debug Info Version", i32 3}"#;
    let bytes = assert_round_trip(&((2..600).map(function).collect::<String>() + unit));
    assert!(encode(&decode(&bytes, 4).unwrap(), 4) == bytes);
}

#[test]
fn long_node_chains_do_not_overflow_the_stack() {
    let chain: String = (0..50_000).map(|n| format!("!{n} = !{{!{}}}\n", n + 1)).collect();
    let bytes = encode(&parse(&(chain + "!50000 = !{}\n!root = !{!0}")), 1);
    assert_eq!(decode(&bytes, 1).unwrap().nodes().count(), 50_001);
}

#[test]
fn unsupported_releases_are_rejected_with_the_producer() {
    for release in ["13", "24"] {
        // The producer string is not byte-aligned, so search at every bit offset.
        let mut bytes = encode(&parse(""), 1);
        let word = |bytes: &[u8], offset: usize| u64::from_le_bytes(*bytes[offset..].first_chunk().unwrap());
        let name = |release: &str| word(format!("LLVM{release}\0\0").as_bytes(), 0);
        let is_name = |bit: &usize| word(&bytes, bit / 8) >> (bit % 8) << 16 == name("22") << 16;
        let bit = (0..256).find(is_name).unwrap();
        let patched = word(&bytes, bit / 8) ^ (name("22") ^ name(release)) << (bit % 8);
        bytes[bit / 8..][..8].copy_from_slice(&patched.to_le_bytes());
        let message = decode(&bytes, 1).unwrap_err().message;
        assert!(message.contains(&format!("by 'LLVM{release}.1")) && message.contains("LLVM 14 to 23"), "{message}");
    }
}

#[test]
fn two_modules_are_rejected() {
    let one = encode(&parse(""), 1);
    assert!(decode(&[&one, &one[4..]].concat(), 1).unwrap_err().message.contains("more than one module"));
}

#[test]
fn every_truncation_is_an_error_with_a_valid_offset() {
    let bytes = encode(&parse(SAMPLES[0]), 1);
    for len in 0..bytes.len() {
        assert!(decode(&bytes[..len], 1).unwrap_err().offset <= len);
    }
}

/// Asserts that a module read from `bytes` can be verified and printed, and that it round-trips if it is valid.
fn assert_no_panic(bytes: &[u8]) {
    match decode(bytes, 1) {
        Err(error) => assert!(error.offset <= bytes.len()),
        Ok(module) if ir_analysis::verify(&module, Threads::ONE).is_err() => drop(print(&module)),
        Ok(module) => assert_eq!(print(&decode(&encode(&module, 1), 1).unwrap()), print(&module)),
    }
}

static ENCODED: std::sync::LazyLock<[Vec<u8>; 2]> =
    std::sync::LazyLock::new(|| SAMPLES.map(|text| encode(&parse(text), 1)));

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn bit_flips_cause_no_panic(sample in 0..2usize, flips in prop::collection::vec(any::<Index>(), 1..3)) {
        let mut bytes = ENCODED[sample].clone();
        for bit in flips.iter().map(|flip| flip.index(ENCODED[sample].len() * 8)) {
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
        assert_no_panic(&bytes);
    }

    #[test]
    fn numbers_and_strings_of_any_width_round_trip(number: u64, shift in 0..64u32, text in "[a-z_.]{0,20}|[ -~]{0,20}|.{0,20}") {
        let escaped: String = text.bytes().map(|byte| format!("\\{byte:02X}")).collect();
        let (number, len) = (number >> shift, text.len() + 1);
        assert_round_trip(&format!("@n = global [2 x i64] [i64 {number}, i64 1]\n@t = global [{len} x i8] c\"{escaped}\\00\""));
    }
}
