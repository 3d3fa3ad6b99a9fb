//! `inferattrs`: gives the declarations of C library functions the attributes that the standard implies.

use ir_analysis::{LibFunc, Precision, TargetLibraryInfo, is_builtin_allowed};
use ir_core::{
    AttrKind, AttrList, AttrSlot, Attribute, FunctionType, Global, GlobalId, MemoryEffects, MemoryLocation, ModRef,
    Module, ModulePass, PassError, Report, Type,
};

use super::callee_attributes::add_inferred_attribute;

/// The pass `inferattrs`.
pub(crate) struct InferAttrs;

/// The memory that a function accesses, and a letter for each of its first parameters: `r` for a pointer that is only
/// read and not captured, `w` for one that is not captured, and `-` for any other. `None` for any memory, in which
/// case the function may also not return.
type Behavior = (Option<MemoryEffects>, &'static str);

fn get_behavior(function: LibFunc) -> Option<Behavior> {
    use LibFunc::*;
    let [reads, writes] =
        [ModRef::Read, ModRef::ReadWrite].map(|access| Some(MemoryEffects::NONE.with(MemoryLocation::Arg, access)));
    Some(match function {
        Strlen | Strnlen | Wcslen => (reads, "r"),
        Strchr | Strrchr | Memchr | Memrchr => (reads, ""),
        Strstr | Strpbrk => (reads, "-r"),
        Strspn | Strcspn | Strcmp | Strncmp | Memcmp | Bcmp => (reads, "rr"),
        Strcpy | Stpcpy | Strncpy | Stpncpy | Strcat | Strncat | Memcpy | Mempcpy | Memmove => (writes, "-r"),
        Memset => (writes, ""),
        Strtol | Strtoll | Strtoul | Strtoull => (None, "-w"),
        Atoi | Atol | Atoll | Strdup | Strndup | Printf | Puts => (None, "r"),
        Sprintf | Vsprintf => (None, "wr"),
        Snprintf | Vsnprintf => (None, "w-r"),
        Fprintf => (None, "-r"),
        Fputs | Fwrite => (None, "r"),
        Abs | Labs | Llabs | Ffs | Ffsl | Ffsll | Isdigit | Isascii | Toascii => (Some(MemoryEffects::NONE), ""),
        _ if function.is_math() => (Some(MemoryEffects::NONE.with(MemoryLocation::Errno, ModRef::Write)), ""),
        _ => return None,
    })
}

/// The behaviour of the heap function `name`, and whether it returns a new object.
fn get_heap_behavior(name: &[u8], signature: FunctionType<'_>, size: Type) -> Option<(Behavior, bool)> {
    let allocator = MemoryEffects::NONE
        .with(MemoryLocation::Inaccessible, ModRef::ReadWrite)
        .with(MemoryLocation::Errno, ModRef::ReadWrite);
    let with_argument = Some(allocator.with(MemoryLocation::Arg, ModRef::ReadWrite));
    let (result, params, behavior): (Type, &[Type], Behavior) = match name {
        b"malloc" => (Type::PTR, &[size], (Some(allocator), "")),
        b"calloc" => (Type::PTR, &[size, size], (Some(allocator), "")),
        b"realloc" => (Type::PTR, &[Type::PTR, size], (with_argument, "w")),
        b"free" => (Type::VOID, &[Type::PTR], (with_argument, "w")),
        _ => return None,
    };
    (signature == FunctionType { result, params, variadic: false }).then_some((behavior, result == Type::PTR))
}

fn infer_attributes(module: &Module, library: &TargetLibraryInfo, global: &Global) -> Option<AttrList> {
    use AttrKind::*;
    let (name, attributes) = (global.name(), module.attributes_at(global.attributes, AttrSlot::Function));
    let signature: FunctionType<'_> = module.as_function(global.value_type).filter(|_| global.is_declaration())?;
    let heap =
        get_heap_behavior(name, signature, library.size).filter(|_| library.has(LibFunc::Malloc, Precision::Plain));
    let (memory, parameters) =
        heap.map(|heap| heap.0).or_else(|| get_behavior(library.find_function(name, signature)?.0))?;
    if attributes.has(NoBuiltin) || attributes.has(StrictFp) || !is_builtin_allowed(module, attributes, name) {
        return None;
    }
    let mut list: AttrList = global.attributes;
    let mut add = |slot: AttrSlot, attribute: Attribute| list = add_inferred_attribute(module, list, slot, attribute);
    if let Some(memory) = memory {
        [NoUnwind, WillReturn].into_iter().for_each(|kind| add(AttrSlot::Function, kind.into()));
        add(AttrSlot::Function, Attribute::Int(Memory, memory.bits()));
        if heap.is_none() {
            [NoFree, NoSync, NoCallback].into_iter().for_each(|kind| add(AttrSlot::Function, kind.into()));
        }
    }
    if heap.is_some_and(|heap| heap.1) {
        add(AttrSlot::Result, NoAlias.into());
    }
    for (index, letter) in parameters.bytes().enumerate().filter(|&(_, letter)| letter != b'-') {
        add(AttrSlot::Param(index), Attribute::Int(AttrKind::Captures, ir_core::Captures::NONE.bits()));
        if letter == b'r' {
            add(AttrSlot::Param(index), ReadOnly.into());
        }
    }
    Some(list).filter(|&list| list != global.attributes)
}

impl ModulePass for InferAttrs {
    fn name(&self) -> &str {
        "inferattrs"
    }

    fn is_required(&self) -> bool {
        false
    }

    fn run(&self, module: &mut Module, report: &mut Report) -> Result<bool, PassError> {
        // A caller that is compiled without builtins may mean another function of the same name.
        let forbids_builtins = |attribute: Attribute| matches!(attribute, Attribute::String(key, _) if module.bytes(key).starts_with(b"no-builtin"));
        let callers: Vec<AttrList> = match module.has_attribute_anywhere(forbids_builtins) {
            true => module
                .bodies()
                .map(|body| body.get_attributes(module))
                .collect::<hashbrown::HashSet<AttrList>>()
                .into_iter()
                .collect(),
            false => Vec::new(),
        };
        let library = TargetLibraryInfo::of(module);
        let infer = |(id, global): (GlobalId, &Global)| {
            let list: AttrList = infer_attributes(module, &library, global)?;
            let allows_builtin = |&caller: &AttrList| {
                is_builtin_allowed(module, module.attributes_at(caller, AttrSlot::Function), global.name())
            };
            callers.iter().all(allows_builtin).then_some((id, list))
        };
        let changes: Vec<(GlobalId, AttrList)> = module.globals().filter_map(infer).collect();
        for &(id, list) in &changes {
            module.global_mut(id).attributes = list;
            report.count("declarations given attributes");
        }
        Ok(!changes.is_empty())
    }
}
