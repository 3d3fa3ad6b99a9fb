//! `memcpyopt`: forwards and removes copies of memory.
//!
//! A copy is redirected to where its bytes came from, or its source and destination become the same memory. The
//! writes that this leaves unread are for `dse`. Instructions are visited in reverse postorder, so a chain of copies
//! collapses in one run. The control-flow graph does not change.

mod call_slot;
mod forwarding;
mod stack_move;
mod stores;

use ir_analysis::Query;
use ir_core::{Align, Alloca, AttrKind, AttrSlot, Call, Editor, Inst, MdKind, Op, RemarkKind, Value};
use ir_transform_utils::{Optimization, OptimizationContext, erase_dead_recursively, impl_function_pass};

use super::intrinsics::{AlignedPointer, MemoryIntrinsic, get_static_alloca_size, is_lifetime_marker};
use super::search::{MemorySearch, has_returns_twice_call};

/// How often a copy that replaces another is optimized in turn.
const MAX_REWRITES_PER_COPY: usize = 4;

/// The pass `memcpyopt`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MemCpyOpt;

impl_function_pass!(MemCpyOpt);

#[derive(Default)]
pub(crate) struct Scratch {
    candidates: Vec<Inst>,
    dead_candidates: Vec<Inst>,
}

/// A transformation that was made. The driver erases the instruction that it was made for.
struct Rewrite {
    /// The name in statistics and remarks.
    description: &'static str,
    /// The memory intrinsic that replaces the instruction, if one is needed.
    replacement: Option<Inst>,
}

impl Optimization for MemCpyOpt {
    const NAME: &'static str = "memcpyopt";
    type Scratch = Scratch;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, Scratch>) -> bool {
        let OptimizationContext { report, analyses, scratch: Scratch { candidates, dead_candidates }, .. } = context;
        let mut is_changed: bool = stores::merge_constant_stores(editor, report, dead_candidates);
        let is_copy = |inst: Inst| {
            MemoryIntrinsic::from_inst(editor, inst).is_some_and(|call| call.get_source_pointer().is_some())
                || stores::find_copied_load(editor, inst).is_some()
        };
        if editor.all_insts().any(is_copy) && !has_returns_twice_call(editor) {
            let mut search = MemorySearch::new(editor, analyses);
            let insts = search.flow.reverse_postorder().iter().flat_map(|&block| editor.insts(block));
            candidates
                .extend(insts.filter(|&inst| matches!(editor.op(inst), Op::Store(_) | Op::Call(_) | Op::Invoke(_))));
            for mut inst in candidates.drain(..) {
                if editor.is_erased(inst) {
                    continue;
                }
                if forwarding::forward_arguments(editor, &mut search, inst) {
                    report.count("arguments forwarded");
                    is_changed = true;
                }
                for _ in 0..MAX_REWRITES_PER_COPY {
                    let Some(Rewrite { description, replacement }) = optimize_copy(editor, &mut search, inst) else {
                        break;
                    };
                    report.remark(RemarkKind::Passed, "Copy", editor, inst, || description.to_owned());
                    report.count(description);
                    ir_transform_utils::erase_and_queue_operands(editor, inst, dead_candidates);
                    is_changed = true;
                    let Some(replacement) = replacement else { break };
                    inst = replacement;
                }
            }
        }
        erase_dead_recursively(editor, dead_candidates);
        is_changed
    }
}

fn optimize_copy(editor: &mut Editor<'_>, search: &mut MemorySearch, inst: Inst) -> Option<Rewrite> {
    let Some(copy) = MemoryIntrinsic::from_inst(editor, inst) else {
        return stores::convert_aggregate_copy(editor, search, inst);
    };
    let source: AlignedPointer = copy.get_source_pointer()?;
    let create_erasure = |description: &'static str| Rewrite { description, replacement: None };
    if copy.size == Some(0) || source.pointer == copy.destination.pointer {
        return Some(create_erasure("no-op copies erased"));
    }
    if let Some(rewrite) = forwarding::convert_memmove(editor, search, &copy, source) {
        return Some(rewrite);
    }
    let last_write: Option<Inst> = search.find_last_write(editor, inst, &copy.get_location(source));
    if let Some(write) = last_write.filter(|&write| !is_lifetime_marker(editor, write)) {
        if let Some(rewrite) = forwarding::forward_source(editor, search, &copy, source, write) {
            return Some(rewrite);
        }
        if call_slot::redirect_write(editor, search, &copy, source, write).is_some() {
            return Some(create_erasure("call slots redirected"));
        }
    } else if search.is_uninitialized(editor, inst, &copy.get_location(source)) {
        return Some(create_erasure("copies of uninitialized memory erased"));
    }
    stack_move::merge_allocas(editor, search, &copy, source).map(|()| create_erasure("allocas merged"))
}

fn has_parameter_attribute(editor: &Editor<'_>, call: &Call<'_>, index: usize, kind: AttrKind) -> bool {
    call.has_attribute(editor.module, AttrSlot::Param(index), kind)
}

/// Ensures that `address` has the alignment `align`, if necessary by raising that of its `alloca`. Changes nothing if it
/// returns `None`.
fn enforce_alignment(editor: &mut Editor<'_>, address: AlignedPointer, align: Align) -> Option<()> {
    if address.align >= align || Query::of(editor).known_alignment(address.pointer) >= align {
        return Some(());
    }
    let (base, offset): (Value, i64) = Query::of(editor).strip_offsets(address.pointer);
    let (inst, (Op::Alloca(alloca), _)) = (base.as_inst()?, editor.defining_op(base)?) else { return None };
    get_static_alloca_size(editor, base).filter(|_| align.at_offset(offset as u64) == align)?;
    editor.set_op(inst, Op::Alloca(Alloca { align: align.max(alloca.align), ..alloca }));
    Some(())
}

/// Removes the attachments of `inst` that describe the memory which it accessed until now.
fn drop_alias_metadata(editor: &mut Editor<'_>, inst: Inst) {
    use MdKind as Kind;
    for kind in [
        Kind::TBAA,
        Kind::TBAA_STRUCT,
        Kind::ALIAS_SCOPE,
        Kind::NOALIAS,
        Kind::INVARIANT_LOAD,
        Kind::INVARIANT_GROUP,
        Kind::ACCESS_GROUP,
    ] {
        if editor.attachment(inst, kind).is_some() {
            editor.set_attachment(inst, kind, ir_core::Md::NULL);
        }
    }
}
