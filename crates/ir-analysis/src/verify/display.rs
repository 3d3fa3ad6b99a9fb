//! Displays IR entities in error messages, in a form close to the text syntax.
//!
//! The entities may be malformed, cyclic or huge, so every function tolerates that, and elides with `...`.

use std::fmt::{self, Display, Formatter, from_fn};

use ir_core::{
    ApInt, CallingConv, Constant, DwarfSet, EntityRef, Function, Global, GlobalKind, Inst, Md, MetadataOperand, Module,
    NodeKind, Place, Type, TypeKind, Value, ValueKind,
};

const MAX_LIST_LENGTH: usize = 10;
const MAX_TYPE_DEPTH: u32 = 3;
const MAX_METADATA_DEPTH: u32 = 2;
const MAX_STRING_LENGTH: usize = 80;

/// Displays the name or string `bytes` with ASCII escapes.
pub(super) fn escape_name(bytes: &[u8]) -> impl Display {
    bytes.escape_ascii()
}

/// Displays the first few `items`, separated by commas.
pub(super) fn display_list(items: impl Iterator<Item: Display> + Clone) -> impl Display {
    from_fn(move |f| {
        for (index, item) in items.clone().enumerate() {
            match index {
                0 => write!(f, "{item}")?,
                MAX_LIST_LENGTH => return f.write_str(", ..."),
                _ => write!(f, ", {item}")?,
            }
        }
        Ok(())
    })
}

pub(super) fn display_type(module: &Module, ty: Type) -> impl Display {
    from_fn(move |f| write_type(f, module, ty, MAX_TYPE_DEPTH))
}

/// Writes `ty`, with at most `depth` levels of derived types.
fn write_type(f: &mut Formatter<'_>, module: &Module, ty: Type, depth: u32) -> fmt::Result {
    let display_inner = |inner: Type| from_fn(move |f| write_type(f, module, inner, depth - 1));
    match module.type_kind(ty) {
        _ if !module.struct_name(ty).is_empty() => write!(f, "%{}", escape_name(module.struct_name(ty))),
        TypeKind::Void => f.write_str("void"),
        TypeKind::Label => f.write_str("label"),
        TypeKind::Metadata => f.write_str("metadata"),
        TypeKind::Token => f.write_str("token"),
        TypeKind::X86Amx => f.write_str("x86_amx"),
        TypeKind::Opaque => f.write_str("opaque"),
        TypeKind::Float(kind) => f.write_str(kind.keyword()),
        TypeKind::Int(bits) => write!(f, "i{bits}"),
        TypeKind::Byte(bits) => write!(f, "b{bits}"),
        TypeKind::Pointer(0) => f.write_str("ptr"),
        TypeKind::Pointer(address_space) => write!(f, "ptr addrspace({address_space})"),
        _ if depth == 0 => f.write_str("..."),
        TypeKind::Vector(vector) => {
            let prefix = if vector.scalable { "vscale x " } else { "" };
            write!(f, "<{prefix}{} x {}>", vector.len, display_inner(vector.element))
        }
        TypeKind::Array(element, length) => write!(f, "[{length} x {}]", display_inner(element)),
        TypeKind::Struct(body) => {
            let (open, close) = if body.packed { ("<{", "}>") } else { ("{", "}") };
            write!(f, "{open} {} {close}", display_list(body.fields.iter().copied().map(display_inner)))
        }
        TypeKind::Function(signature) => {
            let params = display_list(signature.params.iter().copied().map(display_inner));
            let suffix = match (signature.variadic, signature.params) {
                (false, _) => "",
                (true, []) => "...",
                (true, _) => ", ...",
            };
            write!(f, "{} ({params}{suffix})", display_inner(signature.result))
        }
        TypeKind::Target(target) => {
            write!(f, "target(\"{}\"", escape_name(module.bytes(target.name)))?;
            if !target.types.is_empty() {
                write!(f, ", {}", display_list(target.types.iter().copied().map(display_inner)))?;
            }
            if !target.ints.is_empty() {
                write!(f, ", {}", display_list(target.ints.iter()))?;
            }
            f.write_str(")")
        }
    }
}

/// Displays `integer` as a signed decimal. Converting a huge one would take quadratic time, so it is elided.
pub(super) fn display_integer(integer: &ApInt) -> impl Display {
    from_fn(move |f| match integer.to_i64() {
        _ if integer.bits() == 1 => write!(f, "{}", integer.is_one()),
        Some(value) => write!(f, "{value}"),
        None if integer.bits() <= 128 => write!(f, "{}", integer.to_decimal(true)),
        None => f.write_str("..."),
    })
}

/// Displays `global` as `@name`, or with the number that the printer assigns to it.
pub(super) fn display_global(module: &Module, global: &Global) -> impl Display {
    from_fn(move |f| {
        if !global.name().is_empty() {
            return write!(f, "@{}", escape_name(global.name()));
        }
        let mut unnamed: Vec<&Global> =
            module.globals().map(|(_, other)| other).filter(|other| other.name().is_empty()).collect();
        unnamed.sort_by_key(|other| match other.kind {
            GlobalKind::Variable(_) => 0,
            GlobalKind::Alias(_) => 1,
            GlobalKind::IFunc(_) => 2,
            GlobalKind::Function(_) => 3,
        });
        match unnamed.iter().position(|&other| std::ptr::eq(other, global)) {
            Some(number) => write!(f, "@{number}"),
            None => f.write_str("@<removed>"),
        }
    })
}

/// Displays the constant `value`: a global by its name, any other with its type and without its operands.
pub(super) fn display_constant(module: &Module, value: Value) -> impl Display {
    from_fn(move |f| {
        let constant = match module.constant(value) {
            None => return f.write_str("<function-local value>"),
            Some(Constant::Global(id)) if id.index() >= module.global_count() => {
                return write!(f, "@<invalid ID {}>", id.index());
            }
            Some(Constant::Global(id)) => return display_global(module, module.global(id)).fmt(f),
            Some(Constant::InlineAsm(_)) => return f.write_str("inline assembly"),
            Some(constant) => constant,
        };
        let ty = module.type_of(value);
        write!(f, "{} ", display_type(module, ty))?;
        match constant {
            Constant::Int(integer) => display_integer(&integer).fmt(f),
            Constant::Float(bits) if ty == Type::FLOAT => write!(f, "{:?}", f32::from_bits(bits as u32)),
            Constant::Float(bits) if ty == Type::DOUBLE => write!(f, "{:?}", f64::from_bits(bits as u64)),
            Constant::Float(bits) => write!(f, "{bits:#x}"),
            Constant::Zero if ty.is_ptr() => f.write_str("null"),
            Constant::Zero if ty == Type::TOKEN => f.write_str("none"),
            Constant::Zero => f.write_str("zeroinitializer"),
            Constant::Undef => f.write_str("undef"),
            Constant::Poison => f.write_str("poison"),
            Constant::Expr(expression) => write!(f, "{} (...)", expression.op.keyword()),
            _ => f.write_str("..."),
        }
    })
}

/// Displays `value` as an operand in `function`. An unnamed local has the number that the printer assigns to it.
pub(super) fn display_value(module: &Module, function: &Function, value: impl Into<Value>) -> impl Display {
    let value = value.into();
    from_fn(move |f| match value.kind() {
        ValueKind::Global(_) | ValueKind::Constant => display_constant(module, value).fmt(f),
        ValueKind::MetadataAsValue(wrapped) => match function.get_metadata_operand(wrapped) {
            MetadataOperand::Md(md) => display_metadata(module, md).fmt(f),
            MetadataOperand::Value(_) => f.write_str("a value as metadata"),
            MetadataOperand::ArgList(_) => f.write_str("!DIArgList(...)"),
        },
        _ if !function.name(value).is_empty() => write!(f, "%{}", escape_name(function.name(value))),
        _ => match find_slot_number(function, value) {
            Some(number) => write!(f, "%{number}"),
            None => f.write_str("%<unnamed>"),
        },
    })
}

/// Returns the number of the unnamed local `value`, or `None` if it is not in `function`.
fn find_slot_number(function: &Function, value: Value) -> Option<usize> {
    let get_block_values = |block| {
        let results = function.insts(block).filter(|&inst| function.result_type(inst) != Type::VOID);
        std::iter::once(Value::from(block)).chain(results.map(Value::from))
    };
    let locals = function.args().map(Value::from).chain(function.blocks().flat_map(get_block_values));
    locals.filter(|&local| function.name(local).is_empty()).position(|local| local == value)
}

/// Displays `md`: a tuple with its operands, and a debug info node with its name or line.
pub(super) fn display_metadata(module: &Module, md: Md) -> impl Display {
    from_fn(move |f| write_metadata(f, module, md, MAX_METADATA_DEPTH))
}

/// Writes `md`, with at most `depth` levels of tuples.
fn write_metadata(f: &mut Formatter<'_>, module: &Module, md: Md, depth: u32) -> fmt::Result {
    if let Some(bytes) = module.md_as_bytes(md) {
        return write!(f, "!{}", display_string(bytes));
    }
    if let Some(value) = module.md_as_constant(md) {
        return display_constant(module, value).fmt(f);
    }
    let Some(node) = module.node(md) else {
        return f.write_str(if md.is_null() { "null" } else { "<undefined node>" });
    };
    if node.is_distinct() {
        f.write_str("distinct ")?;
    }
    if node.kind() == NodeKind::Tuple {
        if depth == 0 && !node.operands().is_empty() {
            return f.write_str("!{...}");
        }
        let display_operand =
            |&operand: &Md| {
                from_fn(move |f| {
                    if operand == md { f.write_str("<self>") } else { write_metadata(f, module, operand, depth - 1) }
                })
            };
        return write!(f, "!{{{}}}", display_list(node.operands().iter().map(display_operand)));
    }
    write!(f, "!{}", node.kind().keyword())?;
    let find_field = |name| node.kind().schema().fields.iter().find(|field| field.name == name);
    let name = find_field("name").and_then(|field| module.md_as_bytes(*node.operands().get(field.operand_index()?)?));
    match (name, find_field("line").map_or(0, |&field| node.int(field))) {
        (Some(name), _) => write!(f, "(name: {})", display_string(name)),
        (None, 0) => Ok(()),
        (None, line) => write!(f, "(line: {line})"),
    }
}

/// Displays the start of `bytes` in quotes.
fn display_string(bytes: &[u8]) -> impl Display {
    let (prefix, rest) = bytes.split_at(bytes.len().min(MAX_STRING_LENGTH));
    from_fn(move |f| write!(f, "\"{}{}\"", escape_name(prefix), if rest.is_empty() { "" } else { "..." }))
}

pub(super) fn display_convention(conv: CallingConv) -> impl Display {
    from_fn(move |f| match conv.keyword() {
        Some(keyword) => f.write_str(keyword),
        None => write!(f, "cc{}", conv.0),
    })
}

/// Displays the name of `number` in `set`, or `number` if it has none.
pub(super) fn display_dwarf(set: DwarfSet, number: u64) -> impl Display {
    from_fn(move |f| match set.name(number) {
        Some(name) => f.write_str(name),
        None => number.fmt(f),
    })
}

/// Displays the entity `place` as the subject of a message. An instruction's function is not included.
pub(super) fn display_place(module: &Module, place: Place) -> impl Display {
    from_fn(move |f| match place {
        Place::Module => f.write_str("module"),
        Place::Node(md) => display_metadata(module, md).fmt(f),
        Place::Global(id) => {
            let kind = match module.global(id).kind {
                GlobalKind::Variable(_) => "variable",
                GlobalKind::Function(_) => "function",
                GlobalKind::Alias(_) => "alias",
                GlobalKind::IFunc(_) => "ifunc",
            };
            write!(f, "{kind} {}", display_global(module, module.global(id)))
        }
        Place::Inst(id, inst) => module.body(id).map_or(Ok(()), |function| write_inst(f, module, function, inst)),
    })
}

/// Writes the result, the operation, the callee and the block of `inst`.
fn write_inst(f: &mut Formatter<'_>, module: &Module, function: &Function, inst: Inst) -> fmt::Result {
    if function.result_type(inst) != Type::VOID {
        write!(f, "{} = ", display_value(module, function, inst))?;
    }
    f.write_str(function.op(inst).keyword())?;
    if let (Some(_), Some(&callee)) = (function.op(inst).call_site(), function.operands(inst).first()) {
        write!(f, " {}", display_value(module, function, callee))?;
    }
    write!(f, " in block {}", display_value(module, function, function.block_of(inst)))
}
