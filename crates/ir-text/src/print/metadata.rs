//! Prints metadata. The fields of a debug-info node are printed according to its schema.

use ir_core::di::{compile_unit, derived_type, enumerator, fixed_point_type, subprogram};
use ir_core::{Attachment, DwarfSet, Field, FieldType, Md, MetadataAsValue, MetadataOperand, Node, NodeKind};

use super::Writer;
use super::out::Out;
use super::references::for_each_attachment;

const CONSTS: u64 = DwarfSet::Operation.named("DW_OP_consts");
const CONVERT: u64 = DwarfSet::Operation.named("DW_OP_LLVM_convert");
const PTRAUTH_TYPE: u64 = DwarfSet::Tag.named("DW_TAG_LLVM_ptrauth_type");
const SIGNED_FIXED: u64 = DwarfSet::Encoding.named("DW_ATE_signed_fixed");
const RATIONAL: u64 = DwarfSet::FixedPointKind.named("Rational");
const VIRTUALITY: u64 = DwarfSet::SpFlag.named("DISPFlagVirtual") | DwarfSet::SpFlag.named("DISPFlagPureVirtual");
const ACCESS: u64 = DwarfSet::DiFlag.named("DIFlagPublic");
const INHERITANCE: u64 = DwarfSet::DiFlag.named("DIFlagVirtualInheritance");
const INDIRECT_VIRTUAL_BASE: u64 = DwarfSet::DiFlag.named("DIFlagIndirectVirtualBase");

/// Returns whether `field` of `node` is printed if that depends on other fields, or `None` for the default rule.
#[inline(always)]
fn get_presence_override(kind: NodeKind, field: Field, node: Node<'_>) -> Option<bool> {
    match (kind, field.name) {
        (NodeKind::Subprogram, "virtualIndex") => (node.int(subprogram::SP_FLAGS) & VIRTUALITY != 0).then_some(true),
        (NodeKind::CompileUnit, "language") => Some(node.int(compile_unit::SOURCE_LANGUAGE_NAME) == 0),
        (NodeKind::DerivedType, _) if matches!(field.ty, FieldType::Bool) => {
            Some(node.int(derived_type::TAG) == PTRAUTH_TYPE)
        }
        (NodeKind::FixedPointType, _) if matches!(field.ty, FieldType::BigInt) => {
            (node.int(fixed_point_type::KIND) != RATIONAL).then_some(false)
        }
        _ => None,
    }
}

impl Writer<'_> {
    /// Prints `md` as an operand.
    #[inline(always)]
    pub fn print_metadata(&mut self, md: Md) {
        match self.slot_tracker.nodes.number(self.module, md) {
            Some(number) => self.print_node_reference(number),
            None => self.print_inline_metadata(md),
        }
    }

    fn print_node_reference(&mut self, number: u32) {
        self.put("!");
        self.print_number(number);
    }

    fn print_inline_metadata(&mut self, md: Md) {
        if let Some(node) = self.module.node_of(NodeKind::Expression, md) {
            self.print_dwarf_expression(node);
        } else if let Some(bytes) = self.module.md_as_bytes(md) {
            self.put("!");
            self.print_string(bytes);
        } else if let Some(value) = self.module.md_as_constant(md) {
            self.print_typed_value(value);
        } else {
            self.put(if md.is_null() { "null" } else { "<badref>" });
        }
    }

    pub fn print_metadata_operand(&mut self, wrapped: MetadataAsValue) {
        match self.body.map(|body| body.get_metadata_operand(wrapped)) {
            Some(MetadataOperand::Md(md)) => self.print_metadata(md),
            Some(MetadataOperand::Value(value)) => self.print_typed_value(value),
            Some(MetadataOperand::ArgList(values)) => {
                self.put("!DIArgList(");
                self.print_typed_values(values);
                self.put(")");
            }
            None => self.put("<badref>"),
        }
    }

    #[inline(always)]
    pub fn print_attachments(&mut self, separator: &str, attachments: &[Attachment]) {
        if !attachments.is_empty() {
            self.print_nonempty_attachments(separator, attachments);
        }
    }

    fn print_nonempty_attachments(&mut self, separator: &str, attachments: &[Attachment]) {
        for_each_attachment(self.module, attachments, |&Attachment { kind, node }| {
            self.put(separator);
            let name = |writer: &mut Self| {
                writer.print_metadata_name(writer.module.md_kind_name(kind));
                writer.put(" ");
            };
            match kind.fixed_number() {
                Some(number) => self.print_cached(|writer| (&mut writer.md_kinds, &mut writer.out), number, name),
                None => name(self),
            }
            self.print_metadata(node);
        });
    }

    pub fn print_named_metadata(&mut self, index: usize) {
        let named = &self.module.named_metadata[index];
        self.print_metadata_name(&named.name);
        self.put(" = !");
        self.print_md_list(&named.nodes);
    }

    fn print_md_list(&mut self, operands: &[Md]) {
        self.put("{");
        self.print_separated(", ", operands, |writer, &md| writer.print_metadata(md));
        self.put("}");
    }

    pub fn print_node_definition(&mut self, number: usize) {
        let Some(node) = self.module.node(self.slot_tracker.nodes.nodes[number]) else { return };
        self.print_node_reference(number as u32);
        if node.is_distinct() {
            self.put(" = distinct !")
        } else {
            self.put(" = !")
        }
        let kind = node.kind();
        if kind == NodeKind::Tuple {
            return self.print_md_list(node.operands());
        }
        self.put(kind.keyword());
        self.put("(");
        let start = self.out.len();
        kind.for_each_field(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |kind, field| self.print_field(kind, field, node),
        );
        // Remove the separator after the last field.
        self.out.truncate(start.max(self.out.len() - 2));
        self.put(")");
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn print_field(&mut self, kind: NodeKind, field: Field, node: Node<'_>) {
        let is_set = match field.ty {
            FieldType::OperandList => Some(node.operands().len()) > field.operand_index(),
            FieldType::Size => node.get(field).non_null().is_some_and(|md| self.module.md_as_u64(md) != Some(0)),
            _ if field.ty.is_operand() => !node.get(field).is_null(),
            _ => node.int(field) != field.default,
        };
        if !get_presence_override(kind, field, node).unwrap_or(is_set || field.always || field.required) {
            return;
        }
        self.put(field.name);
        self.put(": ");
        match field.ty {
            FieldType::Metadata | FieldType::TypedBound => self.print_metadata(node.get(field)),
            FieldType::String | FieldType::OptionalString => self.print_string_field(node.get(field)),
            FieldType::Size => self.print_64_bit_field(node.get(field), None),
            FieldType::Bound => self.print_64_bit_field(node.get(field), Some(field.min_bound())),
            FieldType::BigInt if kind == NodeKind::Enumerator => {
                self.print_number_field(node.get(field), node.int(enumerator::IS_UNSIGNED) == 0);
            }
            FieldType::BigInt => {
                self.print_number_field(node.get(field), node.int(fixed_point_type::ENCODING) == SIGNED_FIXED)
            }
            FieldType::ExpressionBound => self.print_expression_bound(node.get(field)),
            FieldType::OperandList => self.print_md_list(&node.operands()[field.operand_index().unwrap_or(0)..]),
            FieldType::Bool => self.put(if node.int(field) == 0 { "false" } else { "true" }),
            FieldType::Uint(_) | FieldType::OptionalUint => self.print_scalar_field(node.int(field)),
            FieldType::Int => self.print_signed((node.int(field) as i32).into()),
            FieldType::Named(set) => self.print_named_number(set, node.int(field)),
            FieldType::Flags(set) => self.print_named_flags(set, node.int(field)),
        }
        self.put(", ");
    }

    fn print_scalar_field(&mut self, number: u64) {
        self.print_number(number);
    }

    fn print_string_field(&mut self, md: Md) {
        self.print_string(self.module.md_as_bytes(md).unwrap_or_default());
    }

    fn print_number_field(&mut self, md: Md, signed: bool) {
        match self.module.md_as_constant(md) {
            Some(value) => self.print_integer(value, signed),
            None => self.print_metadata(md),
        }
    }

    /// Prints `md` without its type if it is an integer that parses back that way: a signed 64-bit value of at least
    /// `min`, or an unsigned one if `min` is `None`.
    fn print_64_bit_field(&mut self, md: Md, min: Option<i64>) {
        let module = self.module;
        let is_in_range =
            |&value: &_| min.map_or(module.as_u64(value).is_some(), |min| module.as_i64(value) >= Some(min));
        match module.md_as_constant(md).filter(is_in_range) {
            Some(value) => self.print_integer(value, min.is_some()),
            None => self.print_metadata(md),
        }
    }

    fn print_expression_bound(&mut self, md: Md) {
        let elements = self.module.node(md).map_or_else(Vec::new, |node| node.expression().collect());
        match elements[..] {
            [CONSTS, number] => self.print_signed(number as i64),
            _ => self.print_metadata(md),
        }
    }

    fn print_named_number(&mut self, set: DwarfSet, number: u64) {
        match set.name(number).filter(|_| set.get_first_version(number) <= self.module.llvm_version()) {
            Some(name) => self.put(name),
            None => self.print_number(number),
        }
    }

    fn print_named_flags(&mut self, set: DwarfSet, flags: u64) {
        let (start, mut rest) = (self.out.len(), flags);
        let mut take = |writer: &mut Self, mask: u64| {
            if let Some(name) = Some(rest & mask).filter(|&bits| bits != 0).and_then(|bits| set.name(bits)) {
                writer.put(name);
                writer.put(" | ");
                rest &= !mask;
            }
        };
        if set == DwarfSet::DiFlag {
            take(self, ACCESS);
            take(self, INHERITANCE);
            if flags & INDIRECT_VIRTUAL_BASE == INDIRECT_VIRTUAL_BASE {
                take(self, INDIRECT_VIRTUAL_BASE);
            }
        }
        let mut bits = flags;
        while bits != 0 {
            take(self, 1 << bits.trailing_zeros());
            bits &= bits - 1;
        }
        if rest != 0 || self.out.len() == start {
            self.print_number(rest);
        } else {
            self.out.truncate(self.out.len() - " | ".len());
        }
    }

    fn print_dwarf_expression(&mut self, node: Node<'_>) {
        self.put("!DIExpression(");
        if node.expression().len() == 0 {
            return self.put(")");
        }
        if node.is_valid_expression() {
            self.print_separated(", ", node.operations(), |writer, operation| {
                writer.print_named_number(DwarfSet::Operation, operation.code);
                for (index, &argument) in operation.arguments().iter().enumerate() {
                    writer.put(", ");
                    match (operation.code, index) {
                        (CONVERT, 1) => writer.print_named_number(DwarfSet::Encoding, argument),
                        _ => writer.print_number(argument),
                    }
                }
            });
        } else {
            self.print_separated(", ", node.expression(), Self::print_scalar_field);
        }
        self.put(")");
    }
}
