//! Reads instruction operands: forward references, metadata and legacy constant expressions.
//!
//! Until the end of the body, the placeholder of a forward reference is an argument whose index is past the real ones.

use hashbrown::{HashMap, HashSet};
use ir_core::{Arg, Block, EntityRef, InsertPoint, InstFlags, MetadataAsValue, MetadataOperand, Op, Type, Value};
use smallvec::SmallVec;

use super::body::BodyReader;
use super::check_expansion;
use super::constants::{LazyConstantKind, canonicalize_shuffle_mask};
use super::metadata::Slot;
use super::types::require_type;
use crate::bits::{Fields, ParseResult, decode_signed, format_error, require};

const EDGE_NAME: &str = "phi.constexpr";

impl BodyReader<'_> {
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        match value.as_arg().and_then(|arg| arg.index().checked_sub(self.arg_count)) {
            Some(forward) => self.forward_refs[forward].1,
            None => self.function.type_of(self.module, value),
        }
    }

    /// Converts `distance`, a 32-bit offset back from the next value ID, to an absolute ID.
    #[inline]
    pub fn absolute_id(&self, distance: u64) -> u64 {
        (self.values.values.len() as u32).wrapping_sub(distance as u32).into()
    }

    #[inline]
    fn create_forward_ref(&mut self, id: u64, ty: Type) -> Value {
        self.forward_refs.push((id, ty));
        Arg::new(self.arg_count + self.forward_refs.len() - 1).into()
    }

    /// Returns the value with `id`. For a forward reference, `ty` is called to get its type.
    #[inline(always)]
    pub fn get_value(&mut self, id: u64, ty: impl FnOnce() -> ParseResult<Type>) -> ParseResult<Value> {
        match self.values.values.get(id) {
            Some(&entry) if entry.as_wrapped().is_none() => Ok(entry),
            Some(&entry) => self.expand_lazy_constant(entry, Block::new(self.current_block)),
            None => Ok(self.create_forward_ref(id, ty()?)),
        }
    }

    /// Reads a relative value ID, followed by a type ID if it is a forward reference.
    #[inline(always)]
    pub fn read_typed_value(&mut self, fields: &mut Fields<'_>) -> ParseResult<Value> {
        let tables = self.tables;
        self.get_value(self.absolute_id(fields.take()?), || tables.read_type(fields))
    }

    #[inline(always)]
    pub fn push_typed(&mut self, fields: &mut Fields<'_>) -> ParseResult<Value> {
        self.read_typed_value(fields).inspect(|&value| self.operands.push(value))
    }

    /// Reads and pushes an operand of the known type `ty`.
    #[inline(always)]
    pub fn push_value(&mut self, fields: &mut Fields<'_>, ty: Type) -> ParseResult<()> {
        self.get_value(self.absolute_id(fields.take()?), || Ok(ty)).map(|value| self.operands.push(value))
    }

    #[inline]
    pub fn read_block_operand(&self, fields: &mut Fields<'_>) -> ParseResult<Value> {
        let index = fields.take()?;
        require!(
            index < self.block_count as u64,
            "basic block {index} is not defined: the function has {count} blocks",
            count = self.block_count
        )
        .map(|()| Block::new(index as usize).into())
    }

    #[inline]
    pub fn push_block(&mut self, fields: &mut Fields<'_>) -> ParseResult<()> {
        self.read_block_operand(fields).map(|block| self.operands.push(block))
    }

    /// Reads and pushes one incoming value and block of a PHI of type `ty`.
    #[inline]
    pub fn push_incoming(&mut self, fields: &mut Fields<'_>, ty: Type) -> ParseResult<()> {
        let (id, from) = (self.absolute_id(decode_signed(fields.take()?) as u64), self.read_block_operand(fields)?);
        let entry = self.values.values.get(id).copied().unwrap_or_else(|| self.create_forward_ref(id, ty));
        let is_plain = entry.as_wrapped().is_none() && self.edges.split_edges.is_empty();
        let value = if is_plain { entry } else { self.expand_on_edge(entry, from)? };
        self.operands.extend([value, from]);
        Ok(())
    }

    /// Returns the `metadata` operand for the metadata ID `id`.
    pub fn get_metadata_operand(&mut self, id: u64) -> ParseResult<MetadataAsValue> {
        Ok(match self.metadata.get_slot(id)? {
            Slot::Md(md) if !md.is_constant() => self.function.create_metadata_operand(MetadataOperand::Md(md)),
            Slot::ArgList(index) => {
                self.check_expansion()?;
                let ids = self.metadata.arg_lists[index as usize].clone();
                let values =
                    ids.iter().map(|&id| self.get_metadata_value(id)).collect::<ParseResult<SmallVec<_, 4>>>()?;
                self.function.create_metadata_operand(MetadataOperand::ArgList(&values))
            }
            _ => self
                .get_metadata_value(id)
                .map(|value| self.function.create_metadata_operand(MetadataOperand::Value(value)))?,
        })
    }

    fn get_metadata_value(&mut self, id: u64) -> ParseResult<Value> {
        let not_a_value = move || format_error!("metadata {id} in a DIArgList is not a value");
        let (id, ty) = match self.metadata.get_slot(id)? {
            Slot::Md(md) => return self.module.md_as_constant(md).ok_or_else(not_a_value),
            Slot::Local(index) => self.metadata.local_values[index as usize],
            Slot::ArgList(_) => return Err(not_a_value()),
        };
        let value = match self.values.values.get(id) {
            Some(&entry) => self.values.get_metadata_value(self.module, entry),
            None => self.create_forward_ref(id, ty),
        };
        require_type(self.module, "a value in metadata", self.type_of(value), ty).map(|()| value)
    }

    pub fn resolve_forward_refs(&mut self) -> ParseResult<()> {
        if self.forward_refs.is_empty() {
            return Ok(());
        }
        self.operands.clear();
        for &(id, ty) in &self.forward_refs {
            let value = self.values.get(id)?;
            let inst = value
                .as_inst()
                .ok_or_else(|| format_error!("the forward-referenced value {id} is not an instruction"))?;
            require_type(self.module, "a forward-referenced value", self.function.result_type(inst), ty)?;
            self.operands.push(value);
        }
        let (resolved, first) = (&self.operands, self.arg_count);
        self.function.map_operands(|value| {
            value.as_arg().and_then(|arg| arg.index().checked_sub(first)).map_or(value, |forward| resolved[forward])
        });
        Ok(())
    }

    fn check_expansion(&self) -> ParseResult<()> {
        check_expansion(self.function.operand_pool().len(), self.bit_count, "operands")
    }

    /// Appends to `block` the instructions that compute the lazy constant `root`, and returns the last one.
    #[cold]
    fn expand_lazy_constant(&mut self, root: Value, block: Block) -> ParseResult<Value> {
        self.has_untracked_names = true;
        let (mut expanded, mut stack) = (HashMap::<Value, Value>::new(), vec![root]);
        while let Some(&entry) = stack.last() {
            let Some(lazy_constant) = self.values.get_lazy_constant(entry).filter(|_| !expanded.contains_key(&entry))
            else {
                stack.pop();
                continue;
            };
            let operand = |&id: &u32| self.values.get(id.into()).map(|entry| *expanded.get(&entry).unwrap_or(&entry));
            let mut operands = lazy_constant.operands.iter().map(operand).collect::<ParseResult<Vec<_>>>()?;
            let depth = stack.len();
            stack.extend(operands.iter().rev().filter(|operand| operand.as_wrapped().is_some()));
            if stack.len() > depth {
                continue;
            }
            let (module, ty) = (self.module, lazy_constant.ty);
            let mut append = |op, flags, operands: &[Value], name| {
                let inst = self.function.insert(InsertPoint::End(block), op, flags, ty, operands);
                self.function.set_name(inst, name);
                Value::from(inst)
            };
            let value = match lazy_constant.form {
                LazyConstantKind::Expression(op, flags, _) => {
                    canonicalize_shuffle_mask(module, op, &mut operands);
                    append(op, flags, &operands, "constexpr")
                }
                _ => operands.iter().zip(0..).fold(module.poison(ty), |aggregate, (&element, index)| {
                    let op = if ty.is_vector() { Op::InsertElement } else { Op::InsertValue };
                    append(
                        op,
                        InstFlags::empty(),
                        &[aggregate, element, module.const_int(Type::I32, index)],
                        "constexpr.ins",
                    )
                }),
            };
            expanded.insert(entry, value);
            self.check_expansion()?;
        }
        Ok(expanded[&root])
    }

    #[cold]
    fn expand_on_edge(&mut self, entry: Value, from: Value) -> ParseResult<Value> {
        let edge =
            [from.as_block().ok_or("the predecessor in a PHI is not a basic block")?, Block::new(self.current_block)];
        let existing = self.edges.blocks_by_edge.get(&edge).copied();
        let block = existing.unwrap_or_else(|| {
            *self.edges.scratch_block.get_or_insert_with(|| {
                let block = self.function.create_block();
                self.function.set_name(block, EDGE_NAME);
                block
            })
        });
        if entry.as_wrapped().is_none() {
            return Ok(entry);
        }
        if existing.is_none() {
            self.edges.scratch_block = None;
            self.edges.blocks_by_edge.insert(edge, block);
            self.edges.split_edges.push([edge[0], edge[1], block]);
        } else if let Some(previous) = self.operands.chunks(2).rfind(|previous| previous[1] == from) {
            // All entries for one predecessor must have the same value.
            return Ok(previous[0]);
        }
        self.expand_lazy_constant(entry, block)
    }

    /// Splits each edge in [`BodyReader::edges`] with its block.
    pub fn insert_edge_blocks(&mut self) {
        let (function, edges) = (&mut self.function, &self.edges);
        for &[_, to, edge_block] in &edges.split_edges {
            function.move_block_after(edge_block, function.previous_block(to));
            function.insert(InsertPoint::End(edge_block), Op::Br, InstFlags::empty(), Type::VOID, &[to.into()]);
        }
        edges.scratch_block.into_iter().for_each(|scratch_block| function.set_name(scratch_block, ""));
        for inst in (0..if edges.split_edges.is_empty() { 0 } else { function.inst_id_bound() }).map(ir_core::Inst::new)
        {
            let (parent, is_phi) = (function.block_of(inst), function.op(inst) == Op::Phi);
            for index in 0..function.operands(inst).len() {
                let Some(other) = function.operand(inst, index).as_block() else { continue };
                if let Some(&edge_block) =
                    edges.blocks_by_edge.get(&if is_phi { [other, parent] } else { [parent, other] })
                {
                    function.set_operand(inst, index, edge_block);
                }
            }
            if is_phi {
                // Parallel edges from one block now share one edge block.
                let mut seen = HashSet::new();
                let is_kept = |&(_, from): &(Value, Block)| from.index() < self.block_count || seen.insert(from);
                let kept = function.incoming(inst).filter(is_kept).flat_map(|(value, from)| [value, from.into()]);
                function.set_operands(inst, &kept.collect::<Vec<_>>());
            }
        }
    }
}
