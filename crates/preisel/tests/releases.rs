//! Tests of writing for a given LLVM release through the library.

use std::io::ErrorKind;

use preisel::ir::Module;
use preisel::{LlvmVersion, Threads, Writer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn write_text(module: &Module, version: LlvmVersion) -> String {
    let mut text = Vec::new();
    Writer::new(version).write_text(module, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// Writes `module` for `version` in one format, and reads the result.
fn reread(module: &Module, version: LlvmVersion, is_bitcode: bool) -> Module {
    let (writer, mut bytes) = (Writer::new(version), Vec::new());
    if is_bitcode { writer.write_bitcode(module, &mut bytes) } else { writer.write_text(module, &mut bytes) }.unwrap();
    let mut reader = preisel::Reader::new("a.ll");
    reader.llvm_version = version;
    reader.read(&bytes).unwrap().module
}

#[test]
fn writer_leaves_the_module_unchanged() {
    let module = preisel::read("a.ll", "declare void @f() flatten nosync").unwrap();
    assert!(!write_text(&module, LlvmVersion::V22).contains("nosync"));
    assert!(write_text(&module, LlvmVersion::V23).contains("{ flatten nosync }"));
    assert_eq!(module.llvm_version(), LlvmVersion::V23);
}

#[test]
fn rejected_conversion_writes_and_changes_nothing() {
    let source = "declare void @f() flatten\ndefine void @g() { call void @llvm.looptrap() ret void }";
    let mut module = preisel::read("a.ll", source).unwrap();
    let (expected, mut output) = (write_text(&module, LlvmVersion::V23), Vec::new());

    let error = preisel::write_bitcode(&module, Threads::all(), &mut output).unwrap_err();
    assert_eq!((error.kind(), output.len()), (ErrorKind::InvalidInput, 0));
    assert!(error.to_string().contains("llvm.looptrap"), "{error}");
    assert!(preisel::convert(&mut module, LlvmVersion::V22, Threads::all()).is_err());
    assert_eq!(preisel::to_text(&module), expected);
}

/// Random bits, of which the low ones are often zero, so that short decimal literals, infinities and zeros occur.
fn generate_float_literal() -> impl Strategy<Value = String> {
    let types = prop::sample::select(vec![("half", 16), ("bfloat", 16), ("float", 32), ("double", 64), ("fp128", 128)]);
    (types, any::<u128>(), 0..128u32).prop_map(|((name, width), bits, zero_count)| {
        let bits = bits >> (128 - width) >> (zero_count % width) << (zero_count % width);
        format!("{name} f0x{bits:0digit_count$X}", digit_count = width as usize / 4)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(23), ..ProptestConfig::default() })]

    #[test]
    fn float_constants_keep_their_bits(literal in generate_float_literal(), is_bitcode: [bool; 2]) {
        let original = preisel::read("a.ll", format!("@g = global {literal}")).unwrap();
        let converted = reread(&reread(&original, LlvmVersion::V22, is_bitcode[0]), LlvmVersion::V23, is_bitcode[1]);
        // Bitcode states the bits exactly, so a literal that loses some cannot hide in both results.
        let [expected, actual] = [original, converted].map(|module| {
            let mut bytes = Vec::new();
            Writer::new(LlvmVersion::V23).write_bitcode(&module, &mut bytes).map(|()| bytes).unwrap()
        });
        prop_assert_eq!(actual, expected);
    }

    #[test]
    fn denormal_modes_survive_llvm_22(modes in prop::array::uniform4(0..4usize)) {
        let [a, b, c, d] = modes.map(|index| ["ieee", "preservesign", "positivezero", "dynamic"][index]);
        prop_assume!(modes != [0; 4]);
        let source = format!("declare void @f() denormal_fpenv({a}|{b}, float: {c}|{d})");
        let original = preisel::read("a.ll", source).unwrap();
        let converted = reread(&original, LlvmVersion::V22, true);
        prop_assert_eq!(converted.llvm_version(), LlvmVersion::V22);
        prop_assert_eq!(write_text(&converted, LlvmVersion::V23), write_text(&original, LlvmVersion::V23));
    }
}
