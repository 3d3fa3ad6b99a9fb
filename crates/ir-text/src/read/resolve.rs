//! Merges the results of the worker threads into the module, and resolves block and metadata references.

use hashbrown::HashMap;
use ir_core::{
    Block, Global, GlobalId, LlvmVersion, Md, Module, NamedMetadata, NodeBatch, NodeKind, Place, ReadModule,
    ReadOptions,
};
use ir_upgrade::Source;

use super::body::Body;
use super::cursor::{Name, ParseError, escape_for_message};
use super::parser::{BlockReference, LocateTarget, WorkerOutput};

/// Builds an error message from the token at the error's offset.
type MessageBuilder = Box<dyn FnOnce(&str) -> String>;

pub(super) enum ReadFailure {
    Located(ParseError),
    /// An error whose offset must be found by a second parse.
    Unlocated(LocateTarget, MessageBuilder),
}

/// The result of the last stage for one chunk of entities.
pub(super) struct ParsedChunk<'a> {
    pub globals: Vec<(GlobalId, Global, Option<Body>)>,
    pub nodes: NodeBatch,
    pub output: WorkerOutput<'a>,
}

/// A complete module, before it is upgraded.
pub(super) struct ResolvedModule {
    module: Module,
    source: Source,
    /// The undeclared intrinsics that are called, with the offset of each call.
    implicit_calls: Vec<(GlobalId, usize)>,
}

impl ResolvedModule {
    pub fn new(
        mut module: Module,
        chunks: Vec<ParsedChunk<'_>>,
        source: Source,
    ) -> Result<ResolvedModule, ReadFailure> {
        let _span = tracing::debug_span!("link").entered();
        let has_block_references = chunks.iter().any(|chunk| !chunk.output.block_references.is_empty());
        let (mut batches, mut references_end) = (Vec::with_capacity(chunks.len()), 0);
        let (mut block_references, mut block_numbers, mut implicit_calls) = (Vec::new(), HashMap::new(), Vec::new());
        let mut named_positions = HashMap::new();
        for ParsedChunk { globals, nodes, output } in chunks {
            for (id, global, body) in globals {
                *module.global_mut(id) = global;
                if let Some(body) = body {
                    module.set_body(body.function);
                    block_numbers.extend(has_block_references.then_some((id, body.block_numbers)));
                }
            }
            for (name, nodes) in output.named_metadata {
                let position = *named_positions.entry(name).or_insert_with_key(|name| {
                    module.named_metadata.push(NamedMetadata { name: (**name).into(), nodes: Vec::new() });
                    module.named_metadata.len() - 1
                });
                module.named_metadata[position].nodes.extend(nodes);
            }
            output.md_kinds.into_iter().for_each(|kind| module.declare_md_kind(kind));
            batches.push(nodes);
            references_end = references_end.max(output.node_references_end);
            block_references.extend(output.block_references);
            implicit_calls.extend(output.implicit_calls);
        }
        bind_block_addresses(&mut module, block_references, &block_numbers).map_err(ReadFailure::Located)?;
        load_metadata(&mut module, batches, references_end)?;
        Ok(ResolvedModule { module, source, implicit_calls })
    }

    pub fn upgrade(mut self, options: &ReadOptions) -> Result<ReadModule, ReadFailure> {
        let _span = tracing::debug_span!("upgrade").entered();
        if options.llvm_version >= LlvmVersion::V23 {
            check_locations(&self.module)?;
        }
        // LLVM declares them sorted by their name in the source, and for equal names the last call first.
        let mut first_calls = HashMap::new();
        let calls = self.implicit_calls.iter().rev().filter(|&&(id, offset)| first_calls.insert(id, offset).is_none());
        let mut called: Vec<GlobalId> = calls.map(|&(id, _)| id).collect();
        called.sort_by_key(|&id| self.module.global(id).name());
        let upgraded = ir_upgrade::upgrade(&mut self.module, self.source, &called, options);
        let warnings = upgraded.map_err(|error| match error.place {
            Place::Global(id) if let Some(&offset) = first_calls.get(&id) => {
                ReadFailure::Located(ParseError::new(offset, error.message))
            }
            place => ReadFailure::Unlocated(LocateTarget::Definition(place), Box::new(|_| error.message)),
        })?;
        Ok(ReadModule { module: self.module, warnings })
    }
}

/// Since LLVM 23, a `!dbg` of the wrong kind is a syntax error rather than broken debug info.
fn check_locations(module: &Module) -> Result<(), ReadFailure> {
    for body in module.bodies().filter(|body| body.has_locations()) {
        for inst in body.insts_since(0) {
            if let Some(kind) =
                module.node(body.location(inst)).map(|node| node.kind()).filter(|&kind| kind != NodeKind::Location)
            {
                let message = format!("the !dbg of an instruction is a !{}, expected a !DILocation", kind.keyword());
                return Err(ReadFailure::Unlocated(
                    LocateTarget::Definition(Place::Inst(body.id(), inst)),
                    Box::new(|_| message),
                ));
            }
        }
    }
    Ok(())
}

fn bind_block_addresses(
    module: &mut Module,
    references: Vec<BlockReference<'_>>,
    block_numbers: &HashMap<GlobalId, Vec<(u32, Block)>>,
) -> Result<(), ParseError> {
    let mut blocks: HashMap<GlobalId, HashMap<Name<'_>, Block>> = HashMap::new();
    for BlockReference { offset, function, block, label } in references {
        let (Some(body), Some(numbers)) = (module.body_mut(function), block_numbers.get(&function)) else {
            let name = escape_for_message(module.global(function).name());
            return Err(ParseError::new(offset, format!("cannot refer to a block of '@{name}', which has no body")));
        };
        let blocks = blocks.entry(function).or_insert_with(|| {
            let named = body.blocks().filter(|&block| !body.name(block).is_empty());
            let named = named.map(|block| (Name::Text(body.name(block).to_vec().into()), block));
            named.chain(numbers.iter().map(|&(number, block)| (Name::Number(number), block))).collect()
        });
        let missing = || ParseError::new(offset, format!("the function has no block {}", block.format_with_sigil('%')));
        body.bind_block_address(label, *blocks.get(&block).ok_or_else(missing)?);
    }
    Ok(())
}

fn load_metadata(module: &mut Module, batches: Vec<NodeBatch>, references_end: u32) -> Result<(), ReadFailure> {
    let loaded = module.load_nodes(batches).map_err(|number| {
        let place = Place::Node(Md::loaded(number));
        ReadFailure::Unlocated(LocateTarget::Definition(place), Box::new(|name| format!("'{name}' is defined twice")))
    })?;
    if loaded.has_gaps || references_end > loaded.end {
        let mut references = Vec::new();
        module.map_metadata_roots(|md| {
            references.push(md);
            md
        });
        let node_operands = module.nodes().flat_map(|(_, node)| node.operands());
        if let Some(&md) = references.iter().chain(node_operands).find(|&&md| md.is_node() && module.node(md).is_none())
        {
            return Err(ReadFailure::Unlocated(
                LocateTarget::Reference(md),
                Box::new(|name| format!("'{name}' is not defined")),
            ));
        }
    }
    if loaded.has_duplicates {
        module.unique_nodes();
    }
    Ok(())
}
