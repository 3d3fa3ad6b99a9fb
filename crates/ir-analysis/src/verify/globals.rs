//! The rules for all globals, and for variables, aliases, ifuncs and comdats.

use hashbrown::HashSet;
use ir_core::{
    AttrSlot, Constant, DllStorage, EntityRef, Global, GlobalId, GlobalKind, Linkage, Md, MdKind, Module, ObjectFormat,
    Place, Type, TypeKind, Value, Variable, Visibility,
};

use super::attachments::check_is_node;
use super::display::{display_constant, display_global, display_metadata, display_type, escape_name};
use super::ranges::{RangeKind, check_ranges};
use super::structure::symbols;
use super::values::is_reserved;
use super::values::{are_target_types_allowed, as_global, strip_aliases, strip_casts};
use super::{
    CheckResult, VerifierCache, VerifierContext, VerifyResult, attributes, constants, headers, llvm23, locate_error,
};

/// Checks the global `id`, except for its body and debug info.
pub(super) fn check_global(context: &VerifierContext<'_>, id: GlobalId, cache: &mut VerifierCache) -> CheckResult {
    let (module, global) = (context.module, context.module.global(id));
    for operand in global.operands() {
        ensure!(operand.is_constant(), "operand is a function-local value, expected a constant");
        constants::check_constant_use(context, operand, cache)?;
    }
    check_linkage(module, global)?;
    ensure!(global.value_type != Type::VOID, "a global cannot have the type void");
    symbols::check_global(module, id)?;
    let is_alias = matches!(global.kind, GlobalKind::Alias(_));
    ensure!(
        !is_alias || global.attachments.is_empty(),
        "an alias cannot have an attachment, found !{}",
        escape_name(module.md_kind_name(global.attachments[0].kind))
    );
    for attachment in &global.attachments {
        check_is_node(module, attachment.kind, attachment.node)?;
        check_attachment(module, id, attachment.kind, attachment.node)?;
    }
    match &global.kind {
        GlobalKind::Variable(variable) => check_variable(module, global, variable, cache),
        GlobalKind::Function(header) => headers::check_header(context, global, header, cache),
        GlobalKind::Alias(aliasee) => check_alias(module, global, *aliasee),
        GlobalKind::IFunc(resolver) => check_ifunc(module, global, *resolver),
    }?;
    context.llvm23.as_ref().map_or(Ok(()), |llvm23| llvm23::globals::check_global(context, llvm23, global))
}

/// Whether the module emits no definition of `global`.
fn is_defined_elsewhere(global: &Global) -> bool {
    global.is_declaration() || global.linkage == Linkage::AvailableExternally
}

fn check_linkage(module: &Module, global: &Global) -> CheckResult {
    let linkage = global.linkage;
    if global.is_declaration() {
        let is_external = matches!(linkage, Linkage::External | Linkage::ExternWeak);
        ensure!(is_external, "declaration has {} linkage, expected external or extern_weak", linkage.keyword());
    } else {
        ensure!(
            linkage != Linkage::ExternWeak,
            "has a definition, but only a declaration can have extern_weak linkage"
        );
    }
    let is_array = global.as_variable().is_some() && global.value_type.is_array();
    ensure!(
        linkage != Linkage::Appending || is_array,
        "has appending linkage and type {}, expected a variable of array type",
        display_type(module, global.value_type)
    );
    ensure!(
        linkage != Linkage::Common || global.as_variable().is_some(),
        "has common linkage, which is valid only on a variable"
    );
    if let Some(comdat) = global.comdat {
        ensure!(
            !is_defined_elsewhere(global),
            "is in the comdat ${}, which is not valid for a declaration or available_externally linkage",
            escape_name(&module.comdat(comdat).name)
        );
    }
    if linkage.is_local() {
        ensure!(
            global.visibility == Visibility::Default,
            "has {} linkage and {} visibility, expected default visibility",
            linkage.keyword(),
            global.visibility.keyword()
        );
        if let Some(storage) = global.dll_storage {
            bail!("has {} linkage and is {}, expected no DLL storage class", linkage.keyword(), storage.keyword());
        }
    }
    match global.dll_storage {
        Some(DllStorage::Export) => {
            ensure!(
                global.visibility != Visibility::Hidden,
                "is dllexport with hidden visibility, expected default or protected"
            );
        }
        Some(DllStorage::Import) => {
            ensure!(
                global.visibility == Visibility::Default,
                "is dllimport with {} visibility, expected default",
                global.visibility.keyword()
            );
            ensure!(!global.dso_local, "is both dllimport and dso_local, expected at most one");
            ensure!(
                is_defined_elsewhere(global),
                "is a dllimport definition with {} linkage, expected a declaration or available_externally",
                linkage.keyword()
            );
        }
        None => {}
    }
    Ok(())
}

fn check_attachment(module: &Module, id: GlobalId, kind: MdKind, node: Md) -> CheckResult {
    let global = module.global(id);
    match kind {
        MdKind::ASSOCIATED | MdKind::IMPLICIT_REF => {
            let target = if let [only] = *module.md_operands(node) { module.md_as_constant(only) } else { None };
            let target = target.filter(|&target| module.type_of(target).is_ptr());
            ensure!(
                target.is_some(),
                "!{} is {}, expected exactly one pointer",
                escape_name(module.md_kind_name(kind)),
                display_metadata(module, node)
            );
            ensure!(
                target.map(|v| strip_aliases(module, v)) != Some(id.into()),
                "!{} is {}, which refers to the global itself",
                escape_name(module.md_kind_name(kind)),
                display_metadata(module, node)
            );
            ensure!(
                kind == MdKind::ASSOCIATED || !global.is_declaration(),
                "!{} is on a declaration, expected a definition",
                escape_name(module.md_kind_name(kind))
            );
        }
        MdKind::ABSOLUTE_SYMBOL => {
            check_ranges(
                module,
                kind,
                node,
                module.int_ptr_type(Type::ptr(global.address_space)),
                RangeKind::MayBeFull,
            )?;
        }
        MdKind::DBG | MdKind::PROF => {
            ensure!(
                !matches!(global.kind, GlobalKind::IFunc(_)),
                "!{} is not valid on an ifunc",
                escape_name(module.md_kind_name(kind))
            );
        }
        _ => {}
    }
    Ok(())
}

fn check_variable(module: &Module, global: &Global, variable: &Variable, cache: &mut VerifierCache) -> CheckResult {
    attributes::check_variable_attributes(module, module.attr_set_at(global.attributes, AttrSlot::Function), cache)?;
    let ty = global.value_type;
    let is_storable = ty.is_first_class() && !matches!(ty, Type::LABEL | Type::METADATA | Type::TOKEN | Type::X86_AMX);
    ensure!(is_storable, "type {} is not valid for a global variable", display_type(module, ty));
    ensure!(!module.is_scalable(ty), "type {} is scalable, expected a fixed size", display_type(module, ty));
    let is_allowed = are_target_types_allowed(module, ty, |info| info.can_be_global, &mut cache.global_types);
    ensure!(
        is_allowed,
        "type {} contains a target extension type that is not valid in a global variable",
        display_type(module, ty)
    );
    if let Some(initializer) = variable.initializer {
        ensure!(
            module.type_of(initializer) == ty,
            "initializer has type {}, expected {}",
            display_type(module, module.type_of(initializer)),
            display_type(module, ty)
        );
        ensure!(
            module.is_sized(ty),
            "has an initializer and the unsized type {}, expected a sized type",
            display_type(module, ty)
        );
        if global.linkage == Linkage::Common {
            ensure!(
                module.is_zero(initializer),
                "has common linkage and the initializer {}, expected zero",
                display_constant(module, initializer)
            );
            ensure!(!variable.is_constant, "has common linkage and is constant, expected a mutable variable");
            if let Some(comdat) = global.comdat {
                bail!(
                    "has common linkage and is in the comdat ${}, expected no comdat",
                    escape_name(&module.comdat(comdat).name)
                );
            }
        }
    }
    if is_reserved(global) { check_reserved_list(module, global, variable.initializer) } else { Ok(()) }
}

/// Checks `llvm.used`, `llvm.compiler.used`, `llvm.global_ctors` or `llvm.global_dtors`.
fn check_reserved_list(module: &Module, global: &Global, initializer: Option<Value>) -> CheckResult {
    ensure!(
        initializer.is_none() || global.linkage == Linkage::Appending,
        "has {} linkage, expected appending",
        global.linkage.keyword()
    );
    let TypeKind::Array(element, _) = module.type_kind(global.value_type) else { return Ok(()) };
    if global.name().ends_with(b"tors") {
        let function = Type::ptr(module.layout().program_address_space());
        let fields = module.as_struct(element).map_or(&[][..], |body| body.fields);
        let is_valid = matches!(*fields, [Type::I32, second, third] if second == function && third.is_ptr());
        ensure!(
            is_valid,
            "element type is {}, expected {{ i32, {}, ptr }}: a priority, a function and data",
            display_type(module, element),
            display_type(module, function)
        );
        return Ok(());
    }
    ensure!(element.is_ptr(), "element type is {}, expected a pointer", display_type(module, element));
    let Some(initializer) = initializer else { return Ok(()) };
    let is_named = |&member: &Value| {
        as_global(module, strip_casts(module, None, member))
            .is_some_and(|member| !member.name().is_empty() && !matches!(member.kind, GlobalKind::IFunc(_)))
    };
    let Some(Constant::Aggregate(members)) = module.constant(initializer) else {
        bail!("initializer is {}, expected an array of globals", display_constant(module, initializer));
    };
    for (index, &member) in members.iter().enumerate() {
        ensure!(
            is_named(&member),
            "element {index} is {}, expected a named variable, function or alias",
            display_constant(module, member)
        );
    }
    Ok(())
}

fn check_alias(module: &Module, alias: &Global, aliasee: Value) -> CheckResult {
    ensure!(
        module.type_of(aliasee) == Type::ptr(alias.address_space),
        "aliasee has type {}, expected {}",
        display_type(module, module.type_of(aliasee)),
        display_type(module, Type::ptr(alias.address_space))
    );
    let is_address = matches!(module.constant(aliasee), Some(Constant::Global(_) | Constant::Expr(_)));
    ensure!(is_address, "aliasee is {}, expected a global or a constant expression", display_constant(module, aliasee));
    let is_available_externally = alias.linkage == Linkage::AvailableExternally;
    if is_available_externally {
        let is_valid = as_global(module, aliasee).is_some_and(|target| target.linkage == Linkage::AvailableExternally);
        ensure!(
            is_valid,
            "is available_externally with the aliasee {}, expected an available_externally global",
            display_constant(module, aliasee)
        );
    }
    for target in collect_globals(module, aliasee).into_iter().map(|id| module.global(id)) {
        ensure!(
            is_available_externally || !is_defined_elsewhere(target),
            "aliasee {} is a declaration or available_externally, expected a definition",
            display_global(module, target)
        );
        let is_alias = matches!(target.kind, GlobalKind::Alias(_));
        ensure!(
            !is_alias || !module.is_interposable(target),
            "aliasee {} is an interposable alias with {} linkage",
            display_global(module, target),
            target.linkage.keyword()
        );
    }
    Ok(())
}

fn collect_globals(module: &Module, value: Value) -> Vec<GlobalId> {
    if let Some(id) = value.as_global() {
        return vec![id];
    }
    let (mut found, mut seen, mut worklist) = (Vec::new(), HashSet::new(), vec![value]);
    while let Some(value) = worklist.pop() {
        if let Some(constant) = module.constant(value).filter(|_| seen.insert(value)) {
            found.extend(constant.global());
            worklist.extend(constant.operands());
        }
    }
    found
}

pub(super) fn check_alias_cycles(module: &Module) -> VerifyResult {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Unvisited,
        InProgress,
        Done,
    }
    let (mut states, mut stack) = (vec![State::Unvisited; module.global_count()], Vec::new());
    for (root, _) in module.globals().filter(|(_, global)| matches!(global.kind, GlobalKind::Alias(_))) {
        stack.push((root, State::InProgress));
        while let Some((id, next)) = stack.pop() {
            let GlobalKind::Alias(aliasee) = module.global(id).kind else { continue };
            match (states[id.index()], next) {
                (State::InProgress, State::InProgress) => {
                    return Err(locate_error(Place::Global(id))(error_message!(
                        "aliasee {} is in a cycle of aliases",
                        display_constant(module, aliasee)
                    )));
                }
                (State::Unvisited, _) => {
                    states[id.index()] = State::InProgress;
                    stack.push((id, State::Done));
                    stack
                        .extend(collect_globals(module, aliasee).into_iter().map(|target| (target, State::InProgress)));
                }
                _ => states[id.index()] = State::Done,
            }
        }
    }
    Ok(())
}

fn check_ifunc(module: &Module, ifunc: &Global, resolver: Value) -> CheckResult {
    ensure!(
        ifunc.linkage != Linkage::AvailableExternally,
        "has available_externally linkage, which is not valid on an ifunc"
    );
    let function = as_global(module, strip_aliases(module, resolver)).filter(|function| function.is_function());
    let function = function
        .ok_or_else(|| error_message!("resolver is {}, expected a function", display_constant(module, resolver)))?;
    ensure!(
        !is_defined_elsewhere(function),
        "resolver {} is a declaration or available_externally, expected a definition",
        display_global(module, function)
    );
    let returns_pointer = module.as_function(function.value_type).is_some_and(|signature| signature.result.is_ptr());
    ensure!(
        returns_pointer,
        "resolver {} has type {}, expected a pointer result",
        display_global(module, function),
        display_type(module, function.value_type)
    );
    let is_same_address_space = module.type_of(resolver) == Type::ptr(ifunc.address_space);
    ensure!(
        is_same_address_space,
        "resolver is a {}, expected {}",
        display_type(module, module.type_of(resolver)),
        display_type(module, Type::ptr(ifunc.address_space))
    );
    Ok(())
}

pub(super) fn check_comdats(context: &VerifierContext<'_>) -> CheckResult {
    let module = context.module;
    for (_, comdat) in module.comdats().filter(|_| context.triple.object_format == ObjectFormat::Coff) {
        let is_private =
            module.find_global(&comdat.name).is_some_and(|id| module.global(id).linkage == Linkage::Private);
        ensure!(
            !is_private,
            "comdat ${} has the name of a private global, which is not valid in COFF",
            escape_name(&comdat.name)
        );
    }
    Ok(())
}
