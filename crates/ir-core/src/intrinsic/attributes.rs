//! The attributes and argument names of intrinsics.
//!
//! In the table, commas separate the attributes of the function, the result and each parameter. An attribute is its
//! keyword, with `=` before each integer argument.

use smallvec::SmallVec;

use super::Intrinsic;
use crate::{AttrKind, AttrList, AttrSet, Attribute, Module, Type};

/// The name of an argument, which the text format prints in a comment before a constant.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct ArgumentName {
    /// The index of the argument.
    pub index: usize,
    /// The name.
    pub name: &'static str,
    /// The description of each value, indexed by the value. It is empty if the comment has only the name.
    pub values: &'static [&'static str],
}

impl Intrinsic {
    /// Returns the attributes of the declaration with `function_type`, which must be valid for the intrinsic.
    pub fn attributes(self, module: &Module, function_type: Type) -> AttrList {
        let types = std::iter::once(Type::VOID).chain(module.contained_types(function_type));
        let [_, attributes] = self.get_details(module.llvm_version()).unwrap_or_default();
        let sets = attributes.split(',').zip(types).map(|(words, ty)| {
            let parsed = words.split_ascii_whitespace().filter_map(|word| parse_attribute(module, word, ty));
            module.attr_set(&parsed.collect::<SmallVec<Attribute, 12>>())
        });
        module.attr_list(&sets.collect::<SmallVec<AttrSet, 16>>())
    }

    /// Returns the arguments that are printed as `/* name=meaning */ i32 1`. Few intrinsics have any.
    #[doc(hidden)]
    pub fn argument_names(self) -> &'static [ArgumentName] {
        macro_rules! names {
            ($($intrinsic:literal { $($index:literal $name:literal [$($value:literal)*])* })*) => {$(
                if self == const { Intrinsic::named($intrinsic) } {
                    return &[$(ArgumentName { index: $index, name: $name, values: &[$($value),*] }),*];
                }
            )*};
        }
        names! {
            "nvvm.st.async.gpu" { 2 "isMultimem" [] }
            "nvvm.st.async.sys" { 2 "isMultimem" [] }
            "nvvm.tcgen05.mma.tensor" {
                5 "kind" ["f16" "tf32" "f8f6f4" "i8"]
                6 "cta_group" []
                7 "collector" ["discard" "lastuse" "fill" "use"]
            }
            "nvvm.tensormap.replace.elemtype" {
                1 "elemtype" [
                    "u8" "u16" "u32" "s32" "u64" "s64" "f16" "f32" "f32.ftz" "f64" "bf16" "tf32" "tf32.ftz" "b4x16"
                    "b4x16_p64" "b6x16_p32"
                ]
            }
            "nvvm.tensormap.replace.fill.mode" { 1 "fill_mode" ["Zero fill" "OOB-NaN fill"] }
            "nvvm.tensormap.replace.interleave.layout" {
                1 "interleave_layout" ["No interleave" "16B interleave" "32B interleave"]
            }
            "nvvm.tensormap.replace.swizzle.atomicity" { 1 "swizzle_atomicity" ["16B" "32B" "32B + 8B flip" "64B"] }
            "nvvm.tensormap.replace.swizzle.mode" {
                1 "swizzle_mode" ["No swizzling" "32B swizzling" "64B swizzling" "128B swizzling" "96B swizzling"]
            }
        }
        &[]
    }
}

/// Parses the table entry `word` for a value of type `ty`. Returns `None` for a range on a non-integer type.
fn parse_attribute(module: &Module, word: &str, ty: Type) -> Option<Attribute> {
    let (keyword, numbers) = word.split_once('=').unwrap_or((word, ""));
    let kind = AttrKind::from_keyword(keyword.as_bytes())
        .unwrap_or_else(|| panic!("unknown attribute '{keyword}' in the intrinsic table"));
    let number = |digits: &str| {
        digits.parse::<i64>().unwrap_or_else(|_| panic!("invalid integer '{digits}' in the intrinsic table"))
    };
    match numbers.split_once('=') {
        Some((low, high)) => {
            let ty = Some(module.scalar_type(ty)).filter(|ty| ty.is_int())?;
            Some(Attribute::Range(module.const_int(ty, number(low)), module.const_int(ty, number(high))))
        }
        None if numbers.is_empty() => Some(Attribute::Flag(kind)),
        None => Some(Attribute::Int(kind, number(numbers) as u64)),
    }
}
