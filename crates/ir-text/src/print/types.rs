//! Prints types.

use ir_core::{StructType, Type, TypeKind};

use super::Writer;
use super::out::Out;

impl Writer<'_> {
    #[inline(always)]
    pub fn print_type(&mut self, ty: Type) {
        match ty {
            Type::PTR => self.put("ptr"),
            Type::I64 => self.put("i64"),
            Type::I32 => self.put("i32"),
            _ => self.print_other_type(ty),
        }
    }

    fn print_other_type(&mut self, ty: Type) {
        match (ty, ty.derived_index()) {
            (Type::I8, _) => self.put("i8"),
            (Type::I1, _) => self.put("i1"),
            (Type::I16, _) => self.put("i16"),
            (Type::FLOAT, _) => self.put("float"),
            (Type::DOUBLE, _) => self.put("double"),
            (Type::VOID, _) => self.put("void"),
            (Type::LABEL, _) => self.put("label"),
            (_, Some(index)) => {
                self.print_cached(|w| (&mut w.types, &mut w.out), index, |writer| writer.print_type_uncached(ty))
            }
            _ => self.print_type_uncached(ty),
        }
    }

    #[inline(never)]
    pub fn print_type_uncached(&mut self, ty: Type) {
        match self.module.type_kind(ty) {
            TypeKind::Void => self.put("void"),
            TypeKind::Label => self.put("label"),
            TypeKind::Metadata => self.put("metadata"),
            TypeKind::Token => self.put("token"),
            TypeKind::X86Amx => self.put("x86_amx"),
            TypeKind::Float(kind) => self.put(kind.keyword()),
            TypeKind::Int(bits) => {
                self.put("i");
                self.print_number(bits);
            }
            TypeKind::Byte(bits) => {
                self.put("b");
                self.print_number(bits);
            }
            TypeKind::Pointer(space) => {
                self.put("ptr");
                self.print_address_space(space, false);
            }
            TypeKind::Vector(vector) => {
                self.put(if vector.scalable { "<vscale x " } else { "<" });
                self.print_sequence(vector.len.into(), vector.element, ">");
            }
            TypeKind::Array(element, len) => {
                self.put("[");
                self.print_sequence(len, element, "]");
            }
            TypeKind::Struct(body) if !ty.is_named_struct() => self.print_struct_body(body),
            TypeKind::Struct(_) | TypeKind::Opaque => self.print_struct_name(ty),
            TypeKind::Function(signature) => {
                self.print_type(signature.result);
                self.put(" (");
                self.print_separated(", ", signature.params, |writer, &param| writer.print_type(param));
                self.print_parameters_end(signature.variadic, signature.params.len());
            }
            TypeKind::Target(target) => {
                self.put("target(");
                self.print_string(self.module.bytes(target.name));
                for &ty in target.types {
                    self.put(", ");
                    self.print_type(ty);
                }
                for &int in target.ints {
                    self.put(", ");
                    self.print_number(int);
                }
                self.put(")");
            }
        }
    }

    #[inline]
    pub fn print_parameters_end(&mut self, variadic: bool, count: usize) {
        if variadic {
            self.put(if count > 0 { ", ..." } else { "..." });
        }
        self.put(")");
    }

    /// Prints ` addrspace(N)` if `space` is nonzero or `is_forced` is set.
    #[inline]
    pub fn print_address_space(&mut self, space: u32, is_forced: bool) {
        if space != 0 || is_forced {
            self.put(" addrspace(");
            self.print_number(space);
            self.put(")");
        }
    }

    /// Prints the address space `space` of a function or a callee.
    #[inline]
    pub fn print_code_address_space(&mut self, space: u32) {
        self.print_address_space(space, self.module.layout().program_address_space() != 0);
    }

    fn print_sequence(&mut self, len: u64, element: Type, close: &str) {
        self.print_number(len);
        self.put(" x ");
        self.print_type(element);
        self.put(close);
    }

    fn print_struct_name(&mut self, ty: Type) {
        self.put("%");
        match (self.module.struct_name(ty), self.slot_tracker.struct_numbers.get(&ty)) {
            ([], Some(&number)) => self.print_number(number),
            ([], None) => self.put("?"),
            (name, _) => self.print_name(name),
        }
    }

    fn print_struct_body(&mut self, body: StructType<'_>) {
        self.print_braced(body.packed, body.fields, |writer, &field| writer.print_type(field));
    }

    /// Prints the `fields` of a struct type or constant in braces, each with `write`.
    pub fn print_braced<T>(&mut self, packed: bool, fields: &[T], write: impl FnMut(&mut Self, &T)) {
        self.put_if(packed, "<");
        self.put(if fields.is_empty() { "{" } else { "{ " });
        self.print_separated(", ", fields, write);
        self.put(if fields.is_empty() { "}" } else { " }" });
        self.put_if(packed, ">");
    }

    pub fn print_struct_definition(&mut self, ty: Type) {
        self.print_struct_name(ty);
        self.put(" = type ");
        match self.module.as_struct(ty) {
            Some(body) => self.print_struct_body(body),
            None => self.put("opaque"),
        }
    }
}
