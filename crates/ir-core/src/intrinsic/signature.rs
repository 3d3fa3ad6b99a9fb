//! The signatures and mangled names of intrinsics.
//!
//! A signature is the result type followed by the parameter types, in prefix notation. A token is a name and a number:
//!
//! | Tokens | Type |
//! |---|---|
//! | `void`, `iN`, `fN`, `bf`, `ppcf`, `pN`, `token`, `metadata`, `amx` | That scalar |
//! | `svcount`, `externref`, `funcref` | That target extension type |
//! | `vN T`, `nxN T`, `sN T...` | A fixed vector, a scalable vector, a struct |
//! | `anyN`, `intN`, `floatN`, `vectorN`, `pointerN` | Overloaded type N, which must be of that class |
//! | `intvectorN`, `floatvectorN`, `pointervectorN`, `scalarintN`, `scalarfloatN` | The same, for narrower classes |
//! | `pointersN M` | Overloaded type N: a vector of pointers as long as type M |
//! | `sameN`, `laneN`, `likeN T` | Type N; its lane; `T` in its shape |
//! | `widerN`, `narrowerN`, `bitsN` | Type N with twice or half the width; with integer lanes |
//! | `halvesN`, `quartersN`, `partN M` | Type N with each lane split in two or four; with one M-th of its lanes |
//! | `...` | Any further arguments |

use smallvec::SmallVec;

use super::Intrinsic;
use crate::limits::MAX_INT_BITS;
use crate::{FloatKind, FunctionType, LlvmVersion, Module, TargetType, Type, TypeKind, VectorType};

/// The types that an overloaded intrinsic is declared for, in the order of the suffixes of its name.
pub type Overloads = SmallVec<Type, 4>;

/// The unparsed remainder of a signature.
struct SignatureParser(&'static str);

impl SignatureParser {
    fn next(&mut self) -> (&'static str, u32) {
        let (mut name_len, mut number, mut len) = (0, 0, 0);
        for byte in self.0.bytes() {
            len += 1;
            match byte {
                b' ' => break,
                b'0'..=b'9' => number = number * 10 + u32::from(byte - b'0'),
                _ => name_len += 1,
            }
        }
        let name = &self.0[..name_len];
        self.0 = &self.0[len..];
        (name, number)
    }

    fn has_type(&self) -> bool {
        !matches!(self.0, "" | "...")
    }

    /// Skips one type, and appends to `overloads` the parts of `actual` that correspond to overloaded types.
    fn collect(&mut self, module: &Module, actual: Type, overloads: &mut Overloads) -> Option<()> {
        match self.next() {
            ("any" | "int" | "float" | "vector" | "pointer", _)
            | ("intvector" | "floatvector" | "pointervector" | "scalarint" | "scalarfloat", _) => {
                overloads.push(actual)
            }
            ("pointers", _) => {
                overloads.push(actual);
                self.next();
            }
            ("part", _) => drop(self.next()),
            ("v" | "nx" | "like", _) => self.collect(module, module.scalar_type(actual), overloads)?,
            ("s", count) => {
                for index in 0..count {
                    self.collect(module, module.element_type(actual, index.into())?, overloads)?;
                }
            }
            _ => {}
        }
        Some(())
    }

    /// Parses one type. Returns `None` if `overloads` is invalid for it.
    fn parse_type(&mut self, module: &Module, overloads: &[Type]) -> Option<Type> {
        let (name, number) = self.next();
        let vector = |element, len, scalable| module.make_type(TypeKind::Vector(VectorType { element, len, scalable }));
        Some(match name {
            "void" => Type::VOID,
            "i" => Type::int(number),
            "f" => Type::float(match number {
                16 => FloatKind::Half,
                32 => FloatKind::Float,
                64 => FloatKind::Double,
                _ => FloatKind::Fp128,
            }),
            "bf" => Type::BFLOAT,
            "ppcf" => Type::float(FloatKind::PpcFp128),
            "p" => Type::ptr(number),
            "token" => Type::TOKEN,
            "metadata" => Type::METADATA,
            "amx" => Type::X86_AMX,
            "svcount" | "externref" | "funcref" => {
                let name = module.string([if name == "svcount" { "aarch64." } else { "wasm." }, name].concat());
                module.make_type(TypeKind::Target(TargetType { name, types: &[], ints: &[] }))
            }
            "v" | "nx" => vector(self.parse_type(module, overloads)?, number, name == "nx"),
            "s" => module
                .struct_type(&(0..number).map(|_| self.parse_type(module, overloads)).collect::<Option<Overloads>>()?),
            _ => self.derive_type(module, name, *overloads.get(number as usize)?, overloads)?,
        })
    }

    /// Returns the type that the token `name` derives from the overloaded type `ty`.
    fn derive_type(&mut self, module: &Module, name: &str, ty: Type, overloads: &[Type]) -> Option<Type> {
        let (lane, shape) = (module.scalar_type(ty), module.as_vector(ty));
        let reshaped = |element, len| Some(module.make_type(TypeKind::Vector(VectorType { element, len, ..shape? })));
        match name {
            "any" | "same" => Some(ty),
            "int" => lane.is_int().then_some(ty),
            "float" => lane.is_float().then_some(ty),
            "vector" => shape.and(Some(ty)),
            "pointer" => ty.is_ptr().then_some(ty),
            "intvector" => (shape.is_some() && lane.is_int()).then_some(ty),
            "floatvector" => (shape.is_some() && lane.is_float()).then_some(ty),
            "pointervector" => (shape.is_some() && lane.is_ptr()).then_some(ty),
            "scalarint" => ty.is_int().then_some(ty),
            "scalarfloat" => ty.is_float().then_some(ty),
            "pointers" => {
                let shape_type = *overloads.get(self.next().1 as usize)?;
                (shape.is_some() && lane.is_ptr() && module.with_scalar(shape_type, lane) == ty).then_some(ty)
            }
            "lane" => shape.and(Some(lane)),
            "like" => Some(module.with_scalar(ty, self.parse_type(module, overloads)?)),
            "wider" => {
                let bits = lane.int_bits().filter(|&bits| bits <= MAX_INT_BITS / 2)?;
                Some(module.with_scalar(ty, Type::int(2 * bits)))
            }
            "narrower" => Some(module.with_scalar(ty, halve_width(lane).filter(|_| shape.is_some() || lane.is_int())?)),
            "bits" => reshaped(Type::int(lane.primitive_bits()?), shape?.len),
            "halves" => reshaped(halve_width(lane)?, shape?.len.checked_mul(2)?),
            "quarters" => reshaped(halve_width(halve_width(lane)?)?, shape?.len.checked_mul(4)?),
            "part" => {
                let (len, parts) = (shape?.len, self.next().1);
                reshaped(lane, (len % parts == 0).then_some(len / parts)?)
            }
            _ => unreachable!("unknown token '{name}' in an intrinsic signature"),
        }
    }
}

fn halve_width(lane: Type) -> Option<Type> {
    match lane {
        Type::DOUBLE => Some(Type::FLOAT),
        Type::FLOAT => Some(Type::HALF),
        _ => lane.int_bits().filter(|&bits| bits > 1).map(|bits| Type::int(bits / 2)),
    }
}

impl Intrinsic {
    /// Returns the function type of the declaration for `overloads`. Returns `None` if an overloaded type is missing or
    /// of the wrong class, or if the LLVM version of `module` lacks the intrinsic.
    pub fn function_type(self, module: &Module, overloads: &[Type]) -> Option<Type> {
        self.function_type_in(module, overloads, module.llvm_version())
    }

    fn function_type_in(self, module: &Module, overloads: &[Type], version: LlvmVersion) -> Option<Type> {
        let mut parser = SignatureParser(self.get_details(version)?[0]);
        let result = parser.parse_type(module, overloads)?;
        let mut params = SmallVec::<Type, 16>::new();
        while parser.has_type() {
            params.push(parser.parse_type(module, overloads)?);
        }
        let variadic = !parser.0.is_empty();
        Some(module.make_type(TypeKind::Function(FunctionType { result, params: &params, variadic })))
    }

    /// Returns the overloaded types of a declaration with `function_type`, or `None` if that type is invalid for the
    /// intrinsic.
    pub fn overloads_of(self, module: &Module, function_type: Type) -> Option<Overloads> {
        self.overloads_in(module, function_type, module.llvm_version())
    }

    /// Like [`Intrinsic::overloads_of`], for LLVM `version` instead of that of `module`.
    pub fn overloads_in(self, module: &Module, function_type: Type, version: LlvmVersion) -> Option<Overloads> {
        let (mut parser, mut overloads) = (SignatureParser(self.get_details(version)?[0]), Overloads::new());
        for actual in module.contained_types(function_type) {
            parser.collect(module, actual, &mut overloads)?;
        }
        (self.function_type_in(module, &overloads, version)? == function_type).then_some(overloads)
    }

    /// Returns the mangled name of the declaration for `overloads`.
    ///
    /// An unnamed struct has no mangling, so a name that contains one ends in the lowest numeric suffix that `module`
    /// does not use for another function type.
    pub fn mangled_name(self, module: &Module, overloads: &[Type]) -> Vec<u8> {
        let mut mangler = Mangler { module, name: Vec::with_capacity(self.name().len() + 32), is_ambiguous: false };
        mangler.push("llvm.").push(self.name());
        for &ty in overloads {
            mangler.push(".").push_type(ty);
        }
        if mangler.is_ambiguous {
            let suffix =
                module.intrinsic_suffixes.find_suffix(module, &mangler.name, self.function_type(module, overloads));
            mangler.push(".").number(suffix);
        }
        mangler.name
    }
}

struct Mangler<'a> {
    module: &'a Module,
    name: Vec<u8>,
    is_ambiguous: bool,
}

impl Mangler<'_> {
    fn push(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.name.extend_from_slice(text.as_ref());
        self
    }

    fn number(&mut self, number: u64) -> &mut Self {
        if number >= 10 {
            self.number(number / 10);
        }
        self.push([b'0' + (number % 10) as u8])
    }

    fn push_types(&mut self, separator: &str, types: &[Type]) -> &mut Self {
        types.iter().fold(self, |mangler, &ty| mangler.push(separator).push_type(ty))
    }

    fn push_type(&mut self, ty: Type) -> &mut Self {
        let module = self.module;
        match module.type_kind(ty) {
            TypeKind::Void => self.push("isVoid"),
            TypeKind::Label => self.push("label"),
            TypeKind::Metadata => self.push("Metadata"),
            TypeKind::Token => self.push("token"),
            TypeKind::X86Amx => self.push("x86amx"),
            TypeKind::Float(FloatKind::BFloat) => self.push("bf16"),
            TypeKind::Float(FloatKind::PpcFp128) => self.push("ppcf128"),
            TypeKind::Float(kind) => self.push("f").number(kind.bits().into()),
            TypeKind::Int(bits) => self.push("i").number(bits.into()),
            TypeKind::Byte(bits) => self.push("b").number(bits.into()),
            TypeKind::Pointer(space) => self.push("p").number(space.into()),
            TypeKind::Vector(vector) => {
                self.push(if vector.scalable { "nxv" } else { "v" }).number(vector.len.into()).push_type(vector.element)
            }
            TypeKind::Array(element, len) => self.push("a").number(len).push_type(element),
            TypeKind::Struct(body) if !ty.is_named_struct() => self.push("sl_").push_types("", body.fields).push("s"),
            TypeKind::Struct(_) | TypeKind::Opaque => {
                self.is_ambiguous |= module.struct_name(ty).is_empty();
                self.push("s_").push(module.struct_name(ty)).push("s")
            }
            TypeKind::Function(signature) => {
                self.push("f_").push_type(signature.result).push_types("", signature.params);
                self.push(if signature.variadic { "varargf" } else { "f" })
            }
            TypeKind::Target(target) => {
                self.push("t").push(module.bytes(target.name)).push_types("_", target.types);
                target.ints.iter().fold(self, |mangler, &int| mangler.push("_").number(int.into())).push("t")
            }
        }
    }
}
