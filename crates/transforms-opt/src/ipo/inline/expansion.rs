//! Replaces one call by a clone of the callee's body.
//!
//! Instructions are simplified as they are cloned, and a block is cloned only when a cloned branch reaches it. So the
//! dominators of a block are cloned before it, and only PHIs have forward references.

use ir_analysis::Query;
use ir_core::{
    AttrKind, AttrSlot, Block, BundleShape, CallSite, Editor, EntityRef, Function, InsertPoint, Inst, InstFlags, Md,
    MdKind, NodeBuf, Op, TailCallKind, Type, Value,
};
use ir_transform_utils::{InstCloner, ValueMapper, select_successor};
use smallvec::SmallVec;

use super::exceptions::UnwindEdge;
use super::frame::{InlinedFrame, hoist_static_allocas};
use super::summary::{CalleeSummary, get_static_alloca_size};

/// The tables that are reused from one call to the next.
#[derive(Default)]
pub(super) struct ExpansionTables {
    /// The blocks of the callee that have a clone, in the order in which they are filled.
    blocks: Vec<Block>,
    /// By block of the callee: the clone that has its terminator, and its only successor if that is constant.
    block_ends: Vec<Option<(Block, Option<Block>)>>,
    /// Each PHI of the callee with its clone.
    phis: Vec<(Inst, Inst)>,
    returns: Vec<(Value, Block)>,
    /// The cloned calls about which more is known than in the callee.
    pub(super) refined_calls: Vec<Inst>,
}

pub(super) struct Expansion<'a, 'm> {
    editor: &'a mut Editor<'m>,
    cloner: InstCloner<'a, 'm>,
    tables: &'a mut ExpansionTables,
    callee: &'a Function,
    /// The `call`, which stays in the caller until the end and so stands in for the result.
    call: Inst,
    frame: InlinedFrame,
    position: InsertPoint,
    /// The block that starts with `call`, once the caller's block is split.
    continuation: Option<Block>,
    unwind_edge: Option<UnwindEdge>,
    funclet_bundle: Option<(BundleShape, Value)>,
    is_nounwind: bool,
    keeps_debug_info: bool,
    /// The location for instructions that have none.
    default_location: Md,
}

impl<'a, 'm> Expansion<'a, 'm> {
    /// Inlines `callee`, which has `summary`, at `site`.
    pub(super) fn inline_call(
        editor: &'a mut Editor<'m>,
        mapper: &'a mut ValueMapper<'m>,
        tables: &'a mut ExpansionTables,
        site: Inst,
        callee: &'a Function,
        summary: &CalleeSummary,
    ) {
        let module = editor.module;
        let (call, unwind_edge) = detach_unwind_edge(editor, site, summary.has_resume);
        let subprogram: Option<Md> = editor.global().attachment(MdKind::DBG);
        let location: Md = match (editor.location(call).non_null(), subprogram) {
            (Some(location), Some(_)) => location,
            (None, Some(subprogram)) => module.make_node(&NodeBuf::location(0, 0, subprogram)),
            (_, None) => Md::NULL,
        };
        mapper.start_clone();
        mapper.set_inlined_at(location);
        let frame = InlinedFrame::new(editor, mapper, call, callee, summary.has_dynamic_alloca);
        let view = editor.call(call).expect("the site is a call");
        let has_subprogram: bool = module.global(callee.id()).attachment(MdKind::DBG).is_some();
        let mut expansion = Expansion {
            funclet_bundle: view.bundle_shapes.first().copied().zip(view.bundle_operands.first().copied()),
            is_nounwind: unwind_edge.is_none() && view.has_attribute(module, AttrSlot::Function, AttrKind::NoUnwind),
            keeps_debug_info: !location.is_null(),
            default_location: if has_subprogram { Md::NULL } else { location },
            position: InsertPoint::Before(call),
            continuation: None,
            cloner: InstCloner { mapper, source: Some(callee) },
            editor,
            tables,
            callee,
            call,
            frame,
            unwind_edge,
        };
        expansion.clone_body();
    }

    fn clone_body(&mut self) {
        let tables: &mut ExpansionTables = self.tables;
        tables.blocks.clear();
        tables.blocks.extend(self.callee.entry());
        tables.block_ends.clear();
        tables.block_ends.resize(self.callee.block_id_bound(), None);
        tables.returns.clear();
        let (callee, mut next_block) = (self.callee, 0);
        while let Some(&block) = self.tables.blocks.get(next_block) {
            if next_block > 0 {
                self.position = InsertPoint::End(self.get_or_create_block(block));
            }
            next_block += 1;
            callee.insts(block).for_each(|inst| self.clone_inst(inst));
        }
        self.complete_phis();
        self.unwind_edge.take().into_iter().for_each(|edge| edge.finish(self.editor));
        self.replace_call();
    }

    fn clone_inst(&mut self, inst: Inst) {
        let (op, ty) = (self.callee.op(inst), self.callee.result_type(inst));
        if self.keeps_debug_info {
            self.cloner.clone_records(self.editor, inst, self.position);
        }
        let result: Value = match op {
            Op::Phi => {
                // Until it has its entries it is an opaque operation, from which the simplifier derives nothing.
                let clone: Inst = self.insert_clone(inst, &[]);
                self.editor.set_op(clone, Op::VaArg);
                self.tables.phis.push((inst, clone));
                clone.into()
            }
            Op::Alloca(_) if get_static_alloca_size(self.editor.module, self.callee, inst).is_some() => {
                self.frame.clone_static_alloca(self.editor, &mut self.cloner, inst, self.position).into()
            }
            _ if op.is_terminator() => return self.clone_terminator(inst),
            _ => {
                let operands: SmallVec<Value, 16> = self.cloner.map_operands(self.editor, inst);
                self.simplify(inst, &operands).unwrap_or_else(|| self.clone_operation(inst, operands).into())
            }
        };
        if ty != Type::VOID {
            self.cloner.mapper.insert(inst, result);
        }
    }

    /// Whether an operand of `inst` has become a constant in `operands`. The callee is simplified already.
    fn has_new_constant(&self, inst: Inst, operands: &[Value]) -> bool {
        self.callee.operands(inst).iter().zip(operands).any(|(old, new)| new.is_constant() && !old.is_constant())
    }

    fn simplify(&self, inst: Inst, operands: &[Value]) -> Option<Value> {
        let (op, flags, ty) = (self.callee.op(inst), self.callee.flags(inst), self.callee.result_type(inst));
        (op.call_site().is_none() && self.has_new_constant(inst, operands))
            .then(|| Query::of(self.editor).simplify_operation(op, flags, ty, operands))?
    }

    fn insert_clone(&mut self, inst: Inst, operands: &[Value]) -> Inst {
        let clone: Inst = self.cloner.insert_clone(self.editor, inst, operands, self.position);
        self.set_location(clone, inst);
        clone
    }

    fn set_location(&mut self, clone: Inst, original: Inst) {
        let location: Md = self.callee.location(original);
        if !self.keeps_debug_info || location.is_null() {
            self.editor.set_location(clone, self.default_location);
        } else if self.editor.location(clone).is_null() {
            self.editor.set_location(clone, self.cloner.mapper.map_location(location));
        }
    }

    fn clone_operation(&mut self, inst: Inst, mut operands: SmallVec<Value, 16>) -> Inst {
        let (module, Some(call)) = (self.editor.module, self.callee.call(inst)) else {
            let clone: Inst = self.insert_clone(inst, &operands);
            if let (Op::LandingPad { .. }, Some(edge)) = (self.callee.op(inst), &self.unwind_edge) {
                edge.merge_clauses(self.editor, clone);
            }
            return clone;
        };
        let is_intrinsic: bool = call.intrinsic(module).is_some();
        let is_plain_asm: bool =
            matches!(module.constant(call.callee), Some(ir_core::Constant::InlineAsm(asm)) if !asm.unwind);
        let is_nounwind: bool = call.has_attribute(module, AttrSlot::Function, AttrKind::NoUnwind);
        // The caller's allocas may be among the arguments now, so `tail` no longer holds.
        let mut site = CallSite { tail: call.site.tail.filter(|&tail| tail == TailCallKind::NoTail), ..call.site };
        let mut op: Op = self.callee.op(inst);
        let may_unwind: bool = matches!(op, Op::Call(_)) && !is_nounwind && !is_plain_asm;
        if may_unwind && self.is_nounwind && !is_intrinsic {
            site.attributes = module.with_attribute(site.attributes, AttrSlot::Function, AttrKind::NoUnwind);
        }
        let is_refined: bool = !is_intrinsic && self.has_new_constant(inst, &operands);
        let bundle = self.funclet_bundle.filter(|_| !is_intrinsic || !is_nounwind);
        if let Some((_, pad)) = bundle {
            operands.insert(operands.len() - call.targets.len(), pad);
        }
        let unwind_target = self.unwind_edge.as_ref().map(|edge| edge.destination);
        let mut normal_target: Option<Block> = None;
        if let Some(unwind_target) =
            unwind_target.filter(|_| may_unwind && (!is_intrinsic || can_invoke(&call, module)))
        {
            let block: Block = self.end_in_new_block();
            let normal: Block = *normal_target.insert(self.editor.insert_block_after(block, ""));
            operands.extend([normal, unwind_target].map(Value::from));
            (op, site.tail) = (Op::Invoke(site), None);
            self.unwind_edge.iter().for_each(|edge| edge.add_source(self.editor, block));
        }
        let clone: Inst = self.insert_clone(inst, &operands);
        self.editor.set_op(clone, op.with_call_site(site));
        if let Some((shape, _)) = bundle {
            self.editor.set_bundles(clone, &[call.bundle_shapes, &[shape]].concat());
        }
        if let Some(normal) = normal_target {
            self.editor.set_flags(clone, InstFlags::empty());
            self.editor.set_attachment(clone, MdKind::PROF, Md::NULL);
            self.position = InsertPoint::End(normal);
        }
        self.tables.refined_calls.extend(is_refined.then_some(clone));
        clone
    }

    /// Makes the insertion point the end of a block without a terminator, and returns that block.
    fn end_in_new_block(&mut self) -> Block {
        let block: Block = self.editor.block_at(self.position);
        if self.continuation.is_none() {
            if Some(block) == self.editor.entry() {
                hoist_static_allocas(self.editor, self.call);
            }
            self.continuation = Some(self.editor.split_block(self.call, ""));
            self.position = InsertPoint::End(block);
        }
        block
    }

    fn get_or_create_block(&mut self, original: Block) -> Block {
        self.cloner.mapper.get_local(original).and_then(Value::as_block).unwrap_or_else(|| {
            let (clone, continuation) = (self.editor.create_block(), self.continuation);
            let previous: Option<Block> = continuation.and_then(|block| self.editor.previous_block(block));
            self.editor.move_block_after(clone, previous);
            self.cloner.copy_name(self.editor, original.into(), clone.into());
            self.cloner.mapper.insert(original, clone);
            self.tables.blocks.push(original);
            clone
        })
    }

    fn clone_terminator(&mut self, inst: Inst) {
        let (callee, op) = (self.callee, self.callee.op(inst));
        let mapped: SmallVec<Value, 16> = (callee.operands(inst).iter())
            .map(|&operand| if operand.as_block().is_some() { operand } else { self.cloner.mapper.map_value(operand) })
            .collect();
        if op == Op::Ret {
            return self.clone_return(inst, mapped.first().copied().unwrap_or(Value::FALSE));
        }
        let block: Block = self.end_in_new_block();
        let only_successor: Option<Block> = select_successor(self.editor.module, op, &mapped);
        self.tables.block_ends[callee.block_of(inst).index()] = Some((block, only_successor));
        let clone: Inst = match (only_successor, &self.unwind_edge) {
            (Some(target), _) => {
                let target: Block = self.get_or_create_block(target);
                self.editor.builder_at_end(block).jump(target)
            }
            (None, Some(edge)) if op == Op::Resume => edge.forward_resume(self.editor, block, mapped[0]),
            (None, _) => {
                callee.successors(callee.block_of(inst)).for_each(|target| _ = self.get_or_create_block(target));
                let operands: SmallVec<Value, 16> = self.cloner.map_operands(self.editor, inst);
                let clone: Inst = self.clone_operation(inst, operands);
                self.cloner.mapper.insert(inst, clone);
                clone
            }
        };
        self.set_location(clone, inst);
    }

    fn clone_return(&mut self, inst: Inst, value: Value) {
        let block: Block = self.editor.block_at(self.position);
        self.tables.returns.push((value, block));
        if let Some(continuation) = self.continuation {
            let branch: Inst = self.editor.builder_at_end(block).jump(continuation);
            self.set_location(branch, inst);
        }
    }

    fn complete_phis(&mut self) {
        while let Some((original, clone)) = self.tables.phis.pop() {
            let (block, mut operands) = (self.callee.block_of(original), SmallVec::<Value, 16>::new());
            for (value, predecessor) in self.callee.incoming(original) {
                let Some((source, only_successor)) = self.tables.block_ends[predecessor.index()] else { continue };
                // A folded `switch` keeps one of its edges to `block`.
                let is_kept = |target: Block| target == block && !operands.contains(&source.into());
                if only_successor.is_none_or(is_kept) {
                    operands.extend([self.cloner.mapper.map_value(value), source.into()]);
                }
            }
            self.editor.set_op(clone, Op::Phi);
            self.editor.set_operands(clone, &operands);
        }
    }

    fn replace_call(&mut self) {
        let (ty, editor) = (self.editor.result_type(self.call), &mut *self.editor);
        self.frame.release(editor, self.call);
        let result: Value = match (&self.tables.returns[..], self.continuation) {
            _ if ty == Type::VOID => return editor.erase(self.call),
            (&[(value, _)], _) => value,
            (returns @ [_, ..], Some(continuation)) => {
                let position: InsertPoint = editor.start_of(continuation);
                editor.builder(position).phi(ty, returns).into()
            }
            _ => editor.module.poison(ty),
        };
        editor.replace_and_erase(self.call, result);
    }
}

/// Whether `call`, of an intrinsic, may be an `invoke`.
fn can_invoke(call: &ir_core::Call<'_>, module: &ir_core::Module) -> bool {
    call.intrinsic(module).is_some_and(|intrinsic| {
        ["experimental.gc.statepoint", "experimental.patchpoint", "wasm.throw", "wasm.rethrow", "coro.", "objc."]
            .iter()
            .any(|prefix| intrinsic.name().starts_with(prefix))
    })
}

/// Turns `site` into a `call` if it is an `invoke`. Returns the call, and the edge that it no longer has.
fn detach_unwind_edge(editor: &mut Editor<'_>, site: Inst, has_resume: bool) -> (Inst, Option<UnwindEdge>) {
    let (Op::Invoke(_), &[.., destination]) = (editor.op(site), editor.operands(site)) else { return (site, None) };
    let edge = UnwindEdge::new(editor, site, destination.as_block().expect("an unwind target is a block"), has_resume);
    (ir_transform_utils::convert_invoke_to_call(editor, site), Some(edge))
}
