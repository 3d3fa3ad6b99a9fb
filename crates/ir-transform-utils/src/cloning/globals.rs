//! Clones a function within its module, and globals into another module.

use std::fmt;

use hashbrown::HashMap;
use ir_core::{
    Comdat, ComdatId, Function, FunctionHeader, Global, GlobalId, GlobalKind, Linkage, Md, MdKind, Module,
    NamedMetadata, Value, Visibility,
};

use super::blocks::clone_body;
use crate::ValueMapper;

/// Why a global cannot be cloned. The destination has no new global.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CloneError {
    /// The global of the source.
    pub global: GlobalId,
    /// The cause, which names the global.
    pub message: String,
}

impl CloneError {
    fn new(source: &Module, global: GlobalId, cause: &str) -> CloneError {
        CloneError {
            global,
            message: format!("cannot clone @{}: {cause}", source.global(global).name().escape_ascii()),
        }
    }
}

impl fmt::Display for CloneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for CloneError {}

/// Adds an internal copy of the defined function `id` to `module`, under `name`. A recursive call in the copy still
/// calls the original.
#[doc(alias = "CloneFunction")]
pub fn clone_function(module: &mut Module, id: GlobalId, name: impl AsRef<[u8]>) -> Result<GlobalId, CloneError> {
    let body: &Function = module.body(id).ok_or_else(|| CloneError::new(module, id, "it has no body"))?;
    if body.blocks().any(|block| body.has_address_taken(block)) {
        return Err(CloneError::new(module, id, "a blockaddress refers to one of its blocks"));
    }
    let (mut mapper, mut header) = (ValueMapper::new(module), module.global(id).clone());
    mapper.duplicate_subprogram(header.attachment(MdKind::DBG).unwrap_or(Md::NULL));
    header.attachments.iter_mut().for_each(|attachment| *attachment = mapper.map_attachment(*attachment));
    (header.linkage, header.visibility, header.dso_local) = (Linkage::Internal, Visibility::Default, true);
    (header.comdat, header.dll_storage) = (None, None);
    let clone: GlobalId = module.reserve_global(header);
    let cloned_body: Function = clone_body(&mut mapper, body, clone);
    module.rename_global(clone, name);
    module.move_to_end(clone);
    module.set_body(cloned_body);
    Ok(clone)
}

/// Copies `definitions` from `source` into `destination`, and returns the copies.
///
/// A definition replaces a declaration of its name. Any other global that they refer to is resolved by name in
/// `destination`, or declared there, so `definitions` must include each local global, aliasee and function with a
/// `blockaddress` that they use. Compile units are copied too; module flags and other named metadata are not.
pub fn clone_globals(
    destination: &mut Module,
    source: &Module,
    definitions: &[GlobalId],
) -> Result<Vec<GlobalId>, CloneError> {
    let mut mapper = ValueMapper::between(source, destination);
    let mut clones: Vec<GlobalId> = Vec::new();
    for &id in definitions {
        let global: &Global = source.global(id);
        let existing = destination.find_global(global.name()).map(|other| destination.global(other));
        if existing
            .is_some_and(|other| !other.is_declaration() && !other.linkage.is_local() && !global.linkage.is_local())
        {
            return Err(CloneError::new(source, id, "the destination defines it too"));
        }
        let clone: GlobalId = destination.reserve_global(mapper.create_declaration(global));
        mapper.insert(id, clone);
        clones.push(clone);
    }
    let mut contents: Vec<(Global, Option<Function>)> = Vec::new();
    for (&id, &clone) in definitions.iter().zip(&clones) {
        mapper.start_clone();
        let body: Option<Function> = source.body(id).map(|body| clone_body(&mut mapper, body, clone));
        contents.push((map_definition(&mut mapper, source.global(id), destination.global(clone)), body));
    }
    let has_debug_info: bool = definitions.iter().any(|&id| source.global(id).attachment(MdKind::DBG).is_some());
    let units = source.named_nodes("llvm.dbg.cu").iter().filter(|_| has_debug_info);
    let units: Vec<Md> = units.map(|&unit| mapper.map_metadata(unit)).collect();
    let mut declarations: Vec<(GlobalId, GlobalId)> = std::iter::from_fn(|| mapper.pop_new_global()).collect();
    declarations.reverse();
    if let Some(&(id, _)) = declarations.iter().find(|&&(id, _)| source.global(id).linkage.is_local()) {
        return Err(CloneError::new(source, id, "it has local linkage, is used, and is not among the definitions"));
    }

    let mut comdats: HashMap<Box<[u8]>, ComdatId> =
        destination.comdats().map(|(id, comdat)| (comdat.name.clone(), id)).collect();
    let mut replaced_declarations: HashMap<Value, Value> = HashMap::new();
    let mut displaced_locals: Vec<(GlobalId, Box<[u8]>)> = Vec::new();
    for ((&id, &clone), (mut global, body)) in definitions.iter().zip(&clones).zip(contents) {
        global.comdat = source.global(id).comdat.map(|comdat| {
            let comdat: &Comdat = source.comdat(comdat);
            *comdats.entry(comdat.name.clone()).or_insert_with(|| destination.add_comdat(comdat.clone()))
        });
        *destination.global_mut(clone) = global;
        replaced_declarations.extend(add_under_own_name(destination, clone, &mut displaced_locals));
        body.into_iter().for_each(|body| destination.set_body(body));
    }
    for (_, declaration) in declarations {
        add_under_own_name(destination, declaration, &mut displaced_locals);
    }
    displaced_locals.into_iter().for_each(|(id, name)| destination.rename_global(id, name));
    if !replaced_declarations.is_empty() {
        destination.replace_constants(replaced_declarations);
    }
    append_compile_units(destination, units);
    destination.unique_nodes();
    Ok(clones)
}

/// `declaration`, the header that is reserved for `original`, with the linkage, operands and metadata of that.
fn map_definition(mapper: &mut ValueMapper<'_>, original: &Global, declaration: &Global) -> Global {
    let mut global: Global = declaration.clone();
    global.linkage = original.linkage;
    global.kind = match &original.kind {
        GlobalKind::Function(header) => {
            GlobalKind::Function(FunctionHeader { gc: mapper.map_string(header.gc), ..*header })
        }
        kind => kind.clone(),
    };
    global.operands_mut().for_each(|operand| *operand = mapper.map_value(*operand));
    global.attachments = original.attachments.iter().map(|&attachment| mapper.map_attachment(attachment)).collect();
    global
}

/// Adds the reserved global `id` to `module`. Unless it is local, it takes its name from a local global, which is
/// appended to `displaced_locals`, or from a declaration, which is removed and returned with its replacement.
fn add_under_own_name(
    module: &mut Module,
    id: GlobalId,
    displaced_locals: &mut Vec<(GlobalId, Box<[u8]>)>,
) -> Option<(Value, Value)> {
    let global: &Global = module.global(id);
    let holder: Option<GlobalId> = module.find_global(global.name()).filter(|_| !global.linkage.is_local());
    let declaration: Option<GlobalId> = holder.filter(|&holder| !module.global(holder).linkage.is_local());
    match (holder, declaration) {
        (_, Some(declaration)) => module.remove_global(declaration),
        (Some(local), None) => {
            displaced_locals.push((local, global.name().into()));
            module.rename_global(local, "");
        }
        (None, None) => {}
    }
    module.move_to_end(id);
    declaration.map(|declaration| (declaration.into(), id.into()))
}

fn append_compile_units(module: &mut Module, units: Vec<Md>) {
    const NAME: &[u8] = b"llvm.dbg.cu";
    match module.named_metadata.iter_mut().find(|named| *named.name == *NAME) {
        Some(named) => named.nodes.extend(units),
        None if units.is_empty() => {}
        None => module.named_metadata.push(NamedMetadata { name: NAME.into(), nodes: units }),
    }
}
