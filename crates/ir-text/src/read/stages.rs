//! The stages of the reader, and the module state that each one builds.

use ir_core::{
    AsmProperties, Comdat, ComdatKind, Global, GlobalId, LlvmVersion, Module, Place, ReadOptions, Str, Threads, Type,
    TypeKind,
};
use ir_upgrade::{Origin, Source};

use super::attributes::AttributeOwner;
use super::cursor::{Cursor, Name, ParseError, ParseResult, escape_for_message};
use super::globals::Header;
use super::parser::{LocateTarget, Parser, Symbols};
use super::resolve::{ParsedChunk, ReadFailure, ResolvedModule};
use super::split::{self, CHUNK_BYTES, Entity, EntityKind};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SplitMode {
    ByLines,
    /// This mode also parses serially.
    ByTokens,
}

pub(super) struct Reader<'a> {
    text: &'a [u8],
    options: &'a ReadOptions,
    split_mode: SplitMode,
    locate_target: Option<LocateTarget>,
    threads: Threads,
    module: Module,
    symbols: Symbols<'a>,
    /// Whether the input specifies a data layout.
    has_layout: bool,
    /// The error to report. Later stages still run, because they may find an error at a lower offset.
    parse_error: Option<ParseError>,
}

impl<'a> Reader<'a> {
    pub fn new(
        text: &'a [u8],
        options: &'a ReadOptions,
        split_mode: SplitMode,
        locate_target: Option<LocateTarget>,
    ) -> Reader<'a> {
        let threads = if split_mode == SplitMode::ByLines { options.threads } else { Threads::ONE };
        let module = Module::new(&options.name);
        Reader {
            text,
            options,
            split_mode,
            locate_target,
            threads,
            module,
            symbols: Symbols::default(),
            has_layout: false,
            parse_error: None,
        }
    }

    pub fn read(mut self) -> Result<ResolvedModule, ReadFailure> {
        let chunks = self.run_stages().map_err(ReadFailure::Located)?;
        let has_llvm_23_syntax = self.symbols.has_llvm_23_syntax.into_inner();
        let syntax_version = if has_llvm_23_syntax { LlvmVersion::V23 } else { LlvmVersion::V22 };
        ResolvedModule::new(self.module, chunks, Source::Text { syntax_version, has_layout: self.has_layout })
    }

    /// Returns the offset of the locate target.
    pub fn find_offset(mut self) -> Option<usize> {
        self.run_stages().ok()?.iter().filter_map(|chunk| chunk.output.located_offset).next_back()
    }

    fn run_stages(&mut self) -> Result<Vec<ParsedChunk<'a>>, ParseError> {
        let split = if self.split_mode == SplitMode::ByLines { split::split_by_lines } else { split::split_by_tokens };
        let entities = tracing::debug_span!("split").in_scope(|| split(self.text));
        let of_kind = |kind| entities.iter().filter(|entity| entity.kind == kind).collect::<Vec<_>>();
        let preamble = entities.iter().take_while(|entity| entity.kind == EntityKind::Preamble).count();
        self.parse_preamble(&entities[..preamble])?;
        self.parse_types(&of_kind(EntityKind::Type))?;
        for entity in &entities[preamble..] {
            let read = self.parse_simple_entity(entity);
            self.record_error(read)?;
        }
        let mut headers = self.parse_headers(&of_kind(EntityKind::Global))?.into_iter();
        let with_header = |entity: &'_ Entity| match entity.kind {
            EntityKind::Global => Some((entity.clone(), Some(headers.next().flatten()?))),
            EntityKind::Metadata | EntityKind::UseListOrder => Some((entity.clone(), None)),
            _ => None,
        };
        let chunks = self.parse_contents(&entities.iter().filter_map(with_header).collect::<Vec<_>>())?;
        self.parse_error.take().map_or(Ok(chunks), Err)
    }

    /// Records the error in `result`, if any. With speculative line splitting, the first error aborts the parse.
    fn record_error<T>(&mut self, result: Result<T, ParseError>) -> Result<Option<T>, ParseError> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(parse_error) if self.split_mode == SplitMode::ByLines => Err(parse_error),
            Err(parse_error) => {
                self.parse_error = self.parse_error.take().into_iter().chain([parse_error]).min();
                Ok(None)
            }
        }
    }

    fn create_parser(&self) -> Parser<'a, '_> {
        let mut parser = Parser::new(self.text, &self.module, &self.symbols);
        parser.locate_target = self.locate_target;
        parser.sparse_node_numbers = (self.split_mode == SplitMode::ByTokens).then(Default::default);
        parser
    }

    fn parse_entity<T>(
        &self,
        entity: &Entity,
        parse: impl FnOnce(&mut Parser<'a, '_>) -> ParseResult<T>,
    ) -> Result<T, ParseError> {
        self.create_parser().parse(entity.span.start, Some(entity.span.end), parse)
    }

    /// Runs `parse` on chunks of `items` in parallel. `len_of` estimates the input size of an item.
    fn parse_in_parallel<T: Sync, R: Send>(
        &self,
        items: &[T],
        len_of: impl Fn(&T) -> usize,
        parse: impl Fn(&mut Parser<'a, '_>, &[T]) -> R + Sync,
    ) -> Vec<R> {
        let threads = self.threads.for_work(items.iter().map(&len_of).sum(), CHUNK_BYTES);
        threads.map(
            split::split_into_chunks(items, len_of).into_iter(),
            || Parser { is_memoizing: self.text.len() > CHUNK_BYTES, ..self.create_parser() },
            parse,
        )
    }

    fn parse_preamble(&mut self, entities: &[Entity]) -> Result<(), ParseError> {
        let (mut layout, mut layout_offset) = (None, 0);
        for entity in entities {
            let (key, offset, value) = self.parse_entity(entity, |parser| {
                parser.eat_word("target");
                let key = parser.expect_keyword("'triple' or 'datalayout'", |word| {
                    ["source_filename", "triple", "datalayout"].into_iter().find(|key| key.as_bytes() == word)
                })?;
                parser.expect(b'=')?;
                Ok((key, parser.offset(), parser.parse_string()?.into_owned()))
            })?;
            let text = |value| {
                String::from_utf8(value).map_err(|_| ParseError::new(offset, format!("the {key} is not UTF-8")))
            };
            match key {
                "triple" => self.module.triple = text(value)?,
                "datalayout" => (layout, layout_offset) = (Some(text(value)?), offset),
                _ => self.module.source_filename = value,
            }
        }
        self.options.apply_triple(&mut self.module.triple);
        self.has_layout = layout.as_ref().is_some_and(|layout| !layout.is_empty());
        let layout = ir_upgrade::data_layout(layout.as_deref(), &self.module.triple, Origin::Text).parse();
        self.module.set_layout(layout.map_err(|message: String| ParseError::new(layout_offset, message))?);
        Ok(())
    }

    fn parse_types(&mut self, entities: &[&Entity]) -> Result<(), ParseError> {
        let (mut structs, mut aliases) = (Vec::new(), Vec::new());
        for entity in entities {
            let mut cursor = Cursor::new(self.text, entity.span.start);
            let name = cursor
                .parse_name()
                .and_then(|name| cursor.expect(b'=').and_then(|()| cursor.expect_word("type")).and(Ok(name)));
            let Some(name) = self.record_error(name.map_err(|_| cursor.take_error()))? else { continue };
            let rest = Entity { kind: entity.kind, span: cursor.offset()..entity.span.end };
            if cursor.is_at("opaque") || cursor.is_at_struct_body() {
                let ty = self.module.new_struct(if let Name::Text(text) = &name {
                    self.module.string(text)
                } else {
                    Str::EMPTY
                });
                structs.push((rest, ty));
                self.define_type_name(entity, name, ty)?;
            } else {
                aliases.push((entity, name, rest));
            }
        }
        for (entity, name, rest) in aliases {
            let parsed = self.parse_entity(&rest, |parser| parser.parse_type());
            if let Some(ty) = self.record_error(parsed)? {
                self.define_type_name(entity, name, ty)?;
                structs.push((Entity { span: rest.span.end..rest.span.end, ..rest }, ty));
            }
        }
        let parse_bodies = |parser: &mut Parser<'a, '_>, chunk: &[(Entity, Type)]| {
            let with_body = chunk.iter().filter(|(rest, _)| !rest.span.is_empty());
            with_body
                .filter_map(|(rest, ty)| {
                    parser.parse(rest.span.start, Some(rest.span.end), |p| p.parse_struct_definition(*ty)).err()
                })
                .min()
        };
        let parse_error =
            self.parse_in_parallel(&structs, |(rest, _)| rest.span.len(), parse_bodies).into_iter().flatten().min();
        self.record_error(parse_error.map_or(Ok(()), Err))?;
        // Later stages cannot handle a recursive or too deeply nested type.
        self.module.check_nesting(structs.iter().map(|(_, ty)| *ty)).map_err(|error| {
            ParseError::new(
                structs.iter().find(|entry| entry.1 == error.ty()).map_or(0, |entry| entry.0.span.start),
                error.to_string(),
            )
        })
    }

    fn define_type_name(&mut self, entity: &Entity, name: Name<'a>, ty: Type) -> Result<(), ParseError> {
        if let Err(occupied) = self.symbols.types.try_insert(name, ty) {
            let message = format!("the type {} is defined twice", occupied.entry.key().format_with_sigil('%'));
            self.record_error::<()>(Err(ParseError::new(entity.span.start, message)))?;
        }
        Ok(())
    }

    /// Parses `entity` if it is module assembly, a comdat or an attribute group. Global headers may refer to the last
    /// two.
    fn parse_simple_entity(&mut self, entity: &Entity) -> Result<(), ParseError> {
        let start = entity.span.start;
        match entity.kind {
            EntityKind::ModuleAsm => {
                let (text, properties) =
                    self.parse_entity(entity, |parser| parser.parse_module_asm(self.options.llvm_version))?;
                self.module.append_inline_asm(&text, properties);
            }
            EntityKind::Comdat => {
                let (name, kind) = self.parse_entity(entity, |parser| {
                    let name = parser.parse_comdat_name()?;
                    parser.expect(b'=')?;
                    parser.expect_word("comdat")?;
                    Ok((name, parser.expect_keyword("a selection kind such as 'any'", ComdatKind::from_keyword)?))
                })?;
                let id = self.module.add_comdat(Comdat { name: (*name).into(), kind });
                let defined = self.symbols.comdats.try_insert(name, id);
                defined.map_err(|occupied| {
                    ParseError::new(
                        start,
                        format!("the comdat '${}' is defined twice", escape_for_message(occupied.entry.key())),
                    )
                })?;
            }
            EntityKind::AttributeGroup => {
                let (number, set) = self.parse_entity(entity, |parser| parser.parse_attribute_group())?;
                self.symbols.attribute_groups.insert(number, set);
            }
            EntityKind::Preamble => {
                return Err(ParseError::new(
                    start,
                    "'source_filename' and 'target' must precede all definitions and declarations",
                ));
            }
            EntityKind::Unknown => return self.parse_entity(entity, |parser| parser.fail_expected_entity()),
            EntityKind::Type | EntityKind::Global | EntityKind::Metadata | EntityKind::UseListOrder => {}
        }
        Ok(())
    }

    /// Parses the header of each of `entities`, and adds its global to the module.
    fn parse_headers(&mut self, entities: &[&Entity]) -> Result<Vec<Option<(GlobalId, Header)>>, ParseError> {
        const TYPICAL_HEADER_BYTES: usize = 256;
        let _span = tracing::debug_span!("headers").entered();
        let parsed = self.parse_in_parallel(
            entities,
            |entity| entity.span.len().min(TYPICAL_HEADER_BYTES),
            |parser, chunk| {
                chunk
                    .iter()
                    .map(|entity| parser.parse(entity.span.start, None, Parser::parse_header))
                    .collect::<Vec<_>>()
            },
        );
        let (mut headers, mut next_number) = (Vec::with_capacity(entities.len()), 0);
        for parsed in parsed.into_iter().flatten() {
            let added =
                parsed.and_then(|(global, header)| Ok((self.add_global(global, &header, &mut next_number)?, header)));
            headers.push(self.record_error(added)?);
        }
        self.symbols.has_all_globals = true;
        Ok(headers)
    }

    fn add_global(&mut self, global: Global, header: &Header, next_number: &mut u32) -> Result<GlobalId, ParseError> {
        let name_len = global.name().len();
        let id = self.module.add_global(global);
        let name = self.module.global(id).name();
        // The module appends a suffix to a duplicate name.
        if name.len() != name_len {
            return Err(ParseError::new(
                header.name_offset,
                format!("'@{}' is defined twice", escape_for_message(&name[..name_len])),
            ));
        }
        if name.is_empty() {
            let number = header.number.unwrap_or(*next_number);
            if number < *next_number {
                return Err(ParseError::new(
                    header.name_offset,
                    format!("global numbers must increase: expected @{next_number} or higher, found @{number}"),
                ));
            }
            self.symbols.numbered_globals.insert(number, id);
            *next_number = number.saturating_add(1);
        }
        Ok(id)
    }

    /// Parses initializers, function bodies and metadata.
    fn parse_contents(
        &mut self,
        entities: &[(Entity, Option<(GlobalId, Header)>)],
    ) -> Result<Vec<ParsedChunk<'a>>, ParseError> {
        let _span = tracing::debug_span!("contents").entered();
        let parsed = self.parse_in_parallel(
            entities,
            |(entity, _)| entity.span.len(),
            |parser, chunk| {
                let mut globals = Vec::with_capacity(chunk.len());
                let mut parse_entity = |(entity, header): &(Entity, Option<(GlobalId, Header)>)| {
                    let std::ops::Range { start, end } = entity.span;
                    parser.parse(start, Some(end), |parser| match header {
                        Some((id, header)) => {
                            parser.record_global_locate_match(*id, start);
                            parser
                                .parse_rest_of_global(*id, header, start, end)
                                .map(|(global, body)| globals.push((*id, global, body)))
                        }
                        None if entity.kind == EntityKind::Metadata => parser.parse_metadata_definitions(end),
                        None => parser.parse_use_list_order(),
                    })
                };
                let parse_error = chunk.iter().filter_map(|entity| parse_entity(entity).err()).min();
                if let (Some(progress), Some(first), Some(last)) = (&self.options.progress, chunk.first(), chunk.last())
                {
                    progress.finished(first.0.span.start..last.0.span.end);
                }
                let chunk =
                    ParsedChunk { globals, nodes: parser.nodes.take(), output: std::mem::take(&mut parser.output) };
                parse_error.map_or(Ok(chunk), Err)
            },
        );
        parsed.into_iter().filter_map(|chunk| self.record_error(chunk).transpose()).collect()
    }
}

impl Parser<'_, '_> {
    /// Parses the body after `type` for the named struct `ty`.
    fn parse_struct_definition(&mut self, ty: Type) -> ParseResult<()> {
        let start = self.offset();
        if self.eat_word("opaque") {
            return Ok(());
        }
        self.parse_struct_body(|parser, body| {
            parser
                .create_checked_type(start, TypeKind::Struct(body))
                .map(|_| _ = parser.module.set_struct_body(ty, body))
        })
    }

    /// Parses `module asm` with its properties and strings, with the semantics of LLVM `version` or later.
    fn parse_module_asm(&mut self, version: LlvmVersion) -> ParseResult<(Vec<u8>, AsmProperties)> {
        self.expect_word("module")?;
        self.expect_word("asm")?;
        let mut properties = AsmProperties::default();
        let has_properties = self.peek() == b'(';
        if has_properties {
            self.parse_list(b"()", |parser| {
                let name = parser.peek_word();
                let Some(value) = properties.get_mut(name) else {
                    return parser.fail_expected("'target_features' or 'target_cpu'");
                };
                parser.advance(name.len());
                parser.expect(b':')?;
                parser.parse_interned_string().map(|string| *value = string)
            })?;
        }
        let mut text: Vec<u8> = self.parse_string()?.into_owned();
        if has_properties || self.peek() == b'"' {
            self.record_syntax_version(LlvmVersion::V23);
        } else if version < LlvmVersion::V23 {
            // LLVM 22 ignores an empty string, and adds no second newline.
            return Ok((text, properties));
        }
        text.push(b'\n');
        while self.peek() == b'"' {
            text.extend_from_slice(&self.parse_string()?);
            text.push(b'\n');
        }
        Ok((text, properties))
    }

    fn parse_attribute_group(&mut self) -> ParseResult<(u32, ir_core::AttrSet)> {
        self.expect_word("attributes")?;
        if self.peek() != b'#' {
            return self.fail_expected("'#' and a number");
        }
        let (start, number) = (self.offset(), self.parse_number_after_sigil()?);
        self.expect(b'=')?;
        self.expect(b'{')?;
        let set = self.parse_function_attributes(AttributeOwner::Group)?;
        if !self.eat(b'}') {
            return self.fail_expected("an attribute or '}'");
        }
        self.require(start, set != ir_core::AttrSet::EMPTY, "an attribute group cannot be empty").and(Ok((number, set)))
    }

    /// Records `offset` if the locate target is the global `id` or one of its instructions, which a pass may have
    /// added.
    fn record_global_locate_match(&mut self, id: GlobalId, offset: usize) {
        if let Some(LocateTarget::Definition(Place::Global(target_id) | Place::Inst(target_id, _))) = self.locate_target
            && target_id == id
        {
            self.output.located_offset = Some(offset);
        }
    }
}
