//! Reads the module block, and merges the results of the worker threads.

use std::sync::atomic::AtomicU32;

use hashbrown::HashMap;
use ir_core::{
    AsmProperties, Block, BlockAddressId, Constant, EntityRef, GlobalId, GlobalKind, Module, NamedMetadata,
    ReadOptions, Str, Threads,
};
use ir_upgrade::Origin;

use super::body::{BodyReader, ModuleContext};
use super::constants::ValueTable;
use super::container::Container;
use super::globals::Globals;
use super::metadata::{MetadataTable, ModuleMetadata};
use super::types::{TypeTable, format_type};
use super::{Tables, attributes, auto_upgrade, check_expansion};
use crate::bits::{BLOCK_INFO, BlockSpan, Entry, ParseResult, Record, format_error, require};
use crate::format::MODULE_VERSION;
use crate::format::codes::{block, metadata, module as code, table};

/// The approximate size of a batch of function bodies, in bits.
const BITS_PER_BATCH: usize = 8 << 15;

struct ModuleReader<'r, 'a> {
    container: &'r Container<'a>,
    options: &'r ReadOptions,
    module: Module,
    tables: Tables,
    groups: attributes::Groups,
    globals: Globals<'a>,
    values: ValueTable<'static>,
    /// The data layout string of the input, until `resolve_layout` parses it.
    layout: Option<String>,
    is_layout_resolved: bool,
    /// The properties of the next fragment of module-level assembly.
    asm_properties: AsmProperties,
    metadata_blocks: Vec<BlockSpan>,
    bodies: Vec<BlockSpan>,
}

/// Reads the module in `container`. Returns `None` to request a single-threaded retry if there are duplicate nodes:
/// which duplicate is kept depends on node numbers, which multiple `threads` assign nondeterministically.
pub(super) fn read(container: &Container<'_>, options: &ReadOptions, threads: Threads) -> ParseResult<Option<Module>> {
    let mut reader = ModuleReader {
        container,
        options,
        module: Module::new(&options.name),
        tables: Tables::default(),
        groups: attributes::Groups::new(),
        globals: Globals::default(),
        values: ValueTable::default(),
        layout: None,
        is_layout_resolved: false,
        asm_properties: AsmProperties::default(),
        metadata_blocks: Vec::new(),
        bodies: Vec::new(),
    };
    let span = tracing::debug_span!("globals").entered();
    container.stream.for_each_entry(container.module, |entry| match entry {
        Entry::Record(record) => reader.read_record(record),
        Entry::Block(inner) => reader.read_block(inner),
    })?;
    let finished = reader.resolve_layout().and_then(|()| reader.resolve_global_operands());
    drop(span);
    finished
        .and_then(|()| reader.finish(threads))
        .map_err(|error| error.with_offset(container.stream.offset(container.module)))
}

fn decode_utf8(bytes: Vec<u8>, description: &str) -> ParseResult<String> {
    String::from_utf8(bytes).map_err(|error| {
        format_error!("the {description} '{text}' is not UTF-8", text = error.as_bytes().escape_ascii())
    })
}

impl ModuleReader<'_, '_> {
    fn read_record(&mut self, record: &mut Record<'_>) -> ParseResult<()> {
        let fields = &mut record.fields;
        match record.code {
            code::VERSION => match fields.take()? {
                MODULE_VERSION => {}
                version => {
                    return Err(format!(
                        "the module has format version {version}; LLVM 14 and later write {MODULE_VERSION}"
                    )
                    .into());
                }
            },
            code::TRIPLE | code::DATA_LAYOUT if self.is_layout_resolved => {
                return Err("the triple and the data layout must precede the globals and constants".into());
            }
            code::TRIPLE => self.module.triple = decode_utf8(fields.take_text(), "triple")?,
            code::DATA_LAYOUT => self.layout = Some(decode_utf8(fields.take_text(), "data layout")?),
            code::SOURCE_FILENAME => self.module.source_filename = fields.take_text(),
            code::ASM => self.module.append_inline_asm(&fields.take_text(), std::mem::take(&mut self.asm_properties)),
            code::ASM_PROPERTY => {
                let text = fields.take_text();
                let length = text.iter().position(|&byte| byte == 0).ok_or_else(|| {
                    format_error!("the module asm property '{name}' has no value", name = text.escape_ascii())
                })?;
                let (name, value) = (&text[..length], &text[length + 1..]);
                let unknown = || format!("unknown module asm property '{}'", name.escape_ascii());
                *self.asm_properties.get_mut(name).ok_or_else(unknown)? = self.module.string(value);
            }
            code::SECTION_NAME => self.globals.sections.push(self.module.string(fields.take_text())),
            code::GC_NAME => self.globals.gc_names.push(self.module.string(fields.take_text())),
            code::COMDAT => self.globals.read_comdat(self.container, &mut self.module, fields)?,
            code::VARIABLE | code::FUNCTION | code::ALIAS | code::TYPED_POINTER_ALIAS | code::IFUNC => {
                self.resolve_layout()?;
                let id =
                    self.globals.read_global(self.container, &mut self.module, &self.tables, record.code, fields)?;
                self.values.values.local.push(id.into());
            }
            // The first two describe the file, the third duplicates `!guid`, and LLVM ignores the last.
            code::NAMES_OFFSET | code::HASH | code::GUID_LIST | code::DEPENDENT_LIBRARY => _ = fields.take_rest(),
            _ => return Err(record.unknown_code_error("the module block")),
        }
        Ok(())
    }

    fn read_block(&mut self, inner: BlockSpan) -> ParseResult<()> {
        let stream = &self.container.stream;
        match inner.id {
            BLOCK_INFO => stream.read_block_info(inner)?,
            block::TYPES => self.tables.types = TypeTable::read(stream, inner, &self.module)?,
            block::ATTRIBUTE_GROUPS => {
                self.groups = attributes::read_groups(stream, inner, &self.module, &self.tables.types)?;
            }
            block::ATTRIBUTE_LISTS => {
                self.tables.attribute_lists = attributes::read_lists(stream, inner, &self.module, &self.groups)?;
            }
            block::CONSTANTS => {
                self.resolve_layout()?;
                self.values.read_block(stream, inner, &self.module, &self.tables)?;
            }
            block::METADATA_KINDS => stream.for_each_record(inner, |record| {
                if record.code != metadata::KIND {
                    return Err(record.unknown_code_error("a metadata kind"));
                }
                let (id, name) = (record.fields.take()?, record.fields.take_text());
                require!(!name.is_empty(), "the metadata kind {id} has no name")?;
                let kind = self.module.md_kind(name);
                self.module.declare_md_kind(kind);
                require!(self.tables.md_kinds.insert(id, kind).is_none(), "the metadata kind {id} is defined twice")
            })?,
            block::BUNDLE_TAGS => self.tables.bundle_tags = self.read_strings(inner)?,
            block::SYNC_SCOPES => self.tables.sync_scopes = self.read_strings(inner)?,
            block::METADATA => self.metadata_blocks.push(inner),
            block::FUNCTION => self.bodies.push(inner),
            // Function offsets, use-list orders and LTO summaries are not preserved.
            block::NAMES | block::USE_LISTS | block::MODULE_PATHS | block::SUMMARY | block::FULL_LTO_SUMMARY => {}
            _ => return Err(inner.unexpected_error()),
        }
        Ok(())
    }

    fn read_strings(&self, block: BlockSpan) -> ParseResult<Vec<Str>> {
        let mut strings = Vec::new();
        self.container.stream.for_each_record(block, |record| {
            strings.push(self.module.string(record.fields.take_text()));
            if record.code == table::ENTRY { Ok(()) } else { Err(record.unknown_code_error("a name")) }
        })?;
        Ok(strings)
    }

    fn resolve_layout(&mut self) -> ParseResult<()> {
        if !std::mem::replace(&mut self.is_layout_resolved, true) {
            self.options.apply_triple(&mut self.module.triple);
            let layout = ir_upgrade::data_layout(self.layout.as_deref(), &self.module.triple, Origin::Bitcode);
            self.module.set_layout(layout.parse()?);
        }
        Ok(())
    }

    fn resolve_global_operands(&mut self) -> ParseResult<()> {
        for operands in self.globals.operands.chunk_by(|a, b| a.0 == b.0) {
            for (position, &(id, operand)) in operands.iter().enumerate() {
                let (value, module) = (self.values.get_constant(operand)?, &mut self.module);
                let (ty, global) = (module.type_of(value), module.global(id));
                let has_valid_type = match global.kind {
                    GlobalKind::Variable(_) => ty == global.value_type,
                    GlobalKind::Alias(_) => ty == module.type_of(id.into()),
                    GlobalKind::IFunc(_) => ty.is_ptr(),
                    GlobalKind::Function(_) => true,
                };
                let is_asm = matches!(module.constant(value), Some(Constant::InlineAsm(_)));
                require!(!is_asm, "an operand of '@{name}' is inline assembly", name = global.name().escape_ascii())?;
                require!(
                    has_valid_type,
                    "the operand of '@{name}' cannot have the type {ty}",
                    name = global.name().escape_ascii(),
                    ty = format_type(module, ty)
                )?;
                module.global_mut(id).operands_mut().skip(position).take(1).for_each(|operand| *operand = value);
            }
        }
        Ok(())
    }

    fn finish(self, threads: Threads) -> ParseResult<Option<Module>> {
        let progress = self.options.progress.as_deref();
        let ModuleReader { container, mut module, tables, globals, mut values, metadata_blocks, bodies, .. } = self;
        require!(
            bodies.len() == globals.defined.len(),
            "the module has {actual} function bodies, but defines {expected} functions",
            actual = bodies.len(),
            expected = globals.defined.len()
        )?;
        let (stream, next_number) = (&container.stream, AtomicU32::new(0));
        let arg_count = |&id: &GlobalId| module.as_function(module.global(id).value_type).map_or(0, |f| f.params.len());
        check_expansion(globals.defined.iter().map(arg_count).sum(), stream.len() * 8, "arguments")?;

        let finished =
            |first, last| progress.into_iter().for_each(|progress| progress.finished(stream.extent(first, last)));

        let span = tracing::debug_span!("metadata").entered();
        let (mut metadata, mut roots) = (MetadataTable::new(&next_number), ModuleMetadata::default());
        for block in metadata_blocks {
            metadata.read_block(stream, block, &module, &tables, &values, Some(&mut roots))?;
            finished(block, block);
        }
        let mut batches = metadata.take_nodes();
        drop(span);

        let span = tracing::debug_span!("bodies").entered();
        let bodies: Vec<(GlobalId, BlockSpan)> = globals.defined.into_iter().zip(bodies).collect();
        let threads = threads.for_work(bodies.iter().map(|body| body.1.bit_count()).sum(), BITS_PER_BATCH);
        let shared = ModuleContext { stream, module: &module, tables: &tables, values: &values, metadata: &metadata };
        let body_batches = crate::split_into_batches(&bodies, BITS_PER_BATCH, |body| body.1.bit_count());
        let read_batch = |reader: &mut BodyReader<'_>, batch: &[(GlobalId, BlockSpan)]| {
            reader.read_batch(batch).inspect(|_| finished(batch[0].1, batch[batch.len() - 1].1))
        };
        let body_batches = threads.map(body_batches.into_iter(), || BodyReader::new(shared), read_batch);
        drop((span, metadata));

        let _span = tracing::debug_span!("link").entered();
        let mut profiled = Vec::new();
        for batch in body_batches {
            let batch = batch?;
            for (body, attachments) in batch.bodies {
                module.global_mut(body.id()).attachments = attachments;
                module.set_body(body);
            }
            batches.extend(batch.nodes);
            profiled.extend(batch.profiled);
            values.block_addresses.extend(batch.block_addresses);
        }
        for (function, label) in values.block_addresses {
            bind_block_address(&mut module, function, label)?;
        }
        add_roots(&mut module, roots);
        let loaded = module.load_nodes(batches).map_err(|number| format_error!("node {number} is defined twice"))?;
        if loaded.has_duplicates {
            if threads != Threads::ONE {
                return Ok(None);
            }
            module.unique_nodes();
        }
        auto_upgrade::drop_invalid_branch_weights(&mut module, profiled);
        Ok(Some(module))
    }
}

/// Binds `label`, which is a block index, to that block of `function`.
fn bind_block_address(module: &mut Module, function: GlobalId, label: BlockAddressId) -> ParseResult<()> {
    let body = module.body_mut(function).ok_or("a blockaddress refers to a global that has no body")?;
    let block = Some(label.0 as usize).filter(|&index| index < body.block_id_bound()).map(Block::new);
    body.bind_block_address(
        label,
        block
            .filter(|&block| body.is_in_layout(block))
            .ok_or_else(|| format_error!("a blockaddress refers to the undefined block {index}", index = label.0))?,
    );
    Ok(())
}

fn add_roots(module: &mut Module, roots: ModuleMetadata) {
    for (id, attachment) in roots.attachments {
        module.global_mut(id).attachments.push(attachment);
    }
    let mut positions = HashMap::new();
    for named in roots.named {
        let position = *positions.entry(named.name).or_insert_with_key(|name| {
            module.named_metadata.push(NamedMetadata { name: name.clone(), nodes: Vec::new() });
            module.named_metadata.len() - 1
        });
        module.named_metadata[position].nodes.extend(named.nodes);
    }
}
