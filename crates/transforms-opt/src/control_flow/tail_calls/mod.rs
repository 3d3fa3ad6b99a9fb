//! `tailcallelim`: marks the calls that cannot access the caller's stack frame as `tail`, and turns tail recursion
//! into a loop.
//!
//! A call can access the frame through an argument that is derived from an `alloca` or a by-value parameter, or
//! through any pointer once such an address has escaped on a path to the call.

mod recursion;

use ir_analysis::Query;
use ir_core::{
    AttrKind, AttrSlot, Attribute, Block, Call, CallSite, Captures, CastOp, Editor, EntityRef, Inst, Intrinsic, Op,
    TailCallKind, Use, Value,
};
use ir_transform_utils::{Optimization, OptimizationContext, impl_function_pass, remove_unreachable_blocks};

/// The pass `tailcallelim`.
pub(crate) struct TailCallElim;

impl_function_pass!(TailCallElim);

/// How an instruction uses the stack frame.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FrameUse {
    /// No operand is an address in the frame.
    Unrelated,
    /// An operand is such an address.
    Access,
    /// Any later instruction may know such an address.
    Escape,
}

/// The tables of the escape analysis.
#[derive(Default)]
pub(crate) struct FrameAnalysis {
    frame_uses: Vec<FrameUse>,
    /// For each block, whether an address may have escaped at its start.
    escaped_blocks: Vec<bool>,
    addresses: Vec<Value>,
    escapes: Vec<Inst>,
    blocks: Vec<Block>,
}

/// Whether `argument` points to memory that the caller allocated for this call.
fn is_stack_argument(query: Query<'_>, argument: Value) -> bool {
    [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated]
        .iter()
        .any(|&kind| query.attribute_of(argument, kind).is_some())
}

/// Whether `intrinsic` exposes the frame without an `alloca` as its operand.
fn exposes_frame(intrinsic: Intrinsic) -> bool {
    use Intrinsic as I;
    matches!(
        intrinsic,
        I::VA_START
            | I::STACKSAVE
            | I::FRAMEADDRESS
            | I::ADDRESSOFRETURNADDRESS
            | I::SPONENTRY
            | I::LOCALADDRESS
            | I::LOCALESCAPE
            | I::EH_DWARF_CFA
    )
}

/// Whether a `tail` marker is allowed on `call`, and may let the code generator emit a jump.
fn is_candidate(editor: &Editor<'_>, call: &Call<'_>) -> bool {
    let is_library_call: bool = match call.intrinsic(editor.module) {
        Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET) => true,
        Some(_) => editor.result_type(call.inst).is_float(),
        None => !call.is_inline_asm(editor.module),
    };
    is_library_call
        && call.site.tail.is_none()
        && call.bundle_shapes.is_empty()
        && matches!(editor.op(call.inst), Op::Call(_))
}

impl Optimization for TailCallElim {
    const NAME: &'static str = "tailcallelim";
    type Scratch = FrameAnalysis;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, FrameAnalysis>) -> bool {
        let (frame, query) = (context.scratch, Query::of(editor));
        frame.addresses.clear();
        frame.escapes.clear();
        let (mut has_candidates, mut is_recursive) = (false, false);
        for inst in editor.insts_since(0) {
            if let Op::Alloca(_) = editor.op(inst) {
                frame.addresses.push(inst.into());
            } else if let Some(call) = editor.call(inst) {
                if query.may_return_twice(&call) {
                    return false;
                }
                frame.escapes.extend(call.intrinsic(editor.module).is_some_and(exposes_frame).then_some(inst));
                has_candidates = has_candidates || is_candidate(editor, &call);
                is_recursive |= call.callee == editor.id().into();
            }
        }
        if !(has_candidates || is_recursive) || editor.string_attribute("disable-tail-calls") == Some(b"true") {
            return false;
        }
        frame.addresses.extend(editor.args().map(Value::from).filter(|&argument| is_stack_argument(query, argument)));
        let allows_loop: bool = is_recursive && frame.escapes.is_empty();
        frame.find_escapes(editor);

        let mut is_changed: bool = false;
        let mut next_block: Option<Block> = editor.entry();
        while let Some(block) = next_block {
            next_block = editor.next_block(block);
            let mut next: Option<Inst> = editor.first_inst(block).filter(|_| !frame.escaped_blocks[block.index()]);
            while let Some(inst) = next.filter(|inst| frame.frame_uses[inst.index()] != FrameUse::Escape) {
                next = editor.next_inst(inst);
                if frame.frame_uses[inst.index()] == FrameUse::Unrelated
                    && let Some(Call { site, .. }) = editor.call(inst).filter(|call| is_candidate(editor, call))
                {
                    editor.set_op(inst, Op::Call(CallSite { tail: Some(TailCallKind::Tail), ..site }));
                    context.report.count("calls marked as tail");
                    is_changed = true;
                }
            }
        }
        if allows_loop && recursion::eliminate_recursion(editor, context.report) {
            let cfg = context.analyses.cfg(editor);
            remove_unreachable_blocks(editor, &cfg);
            is_changed = true;
        }
        is_changed
    }
}

impl FrameAnalysis {
    /// Follows `self.addresses` to their users, and marks the blocks that an escape reaches.
    fn find_escapes(&mut self, editor: &Editor<'_>) {
        self.frame_uses.clear();
        self.frame_uses.resize(editor.inst_id_bound(), FrameUse::Unrelated);
        self.escaped_blocks.clear();
        self.escaped_blocks.resize(editor.block_id_bound(), false);
        while let Some(address) = self.addresses.pop() {
            for used in editor.uses(address) {
                let state: &mut FrameUse = &mut self.frame_uses[used.user.index()];
                match editor.op(used.user) {
                    Op::Gep(_) | Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) | Op::Phi | Op::Select => {
                        self.addresses.extend((*state == FrameUse::Unrelated).then_some(Value::from(used.user)));
                    }
                    _ => self.escapes.extend(is_escape(editor, used).then_some(used.user)),
                }
                *state = FrameUse::Access;
            }
        }
        for escape in self.escapes.drain(..) {
            self.frame_uses[escape.index()] = FrameUse::Escape;
            self.blocks.push(editor.block_of(escape));
        }
        self.blocks.sort_unstable_by_key(|block| block.index());
        self.blocks.dedup();
        while let Some(block) = self.blocks.pop() {
            let successors = editor.successors(block);
            self.blocks.extend(successors.filter(|to| !std::mem::replace(&mut self.escaped_blocks[to.index()], true)));
        }
    }
}

fn is_escape(editor: &Editor<'_>, Use { user, index }: Use) -> bool {
    match (editor.op(user), index) {
        (Op::Load(access), _) | (Op::Store(access), 1) => access.volatile,
        (Op::ICmp(_), _) => false,
        _ => !editor.call(user).is_some_and(|call| {
            let Some(index) = index.checked_sub(1).filter(|&index| index < call.args.len()) else { return false };
            let get = |kind: AttrKind| call.attribute(editor.module, AttrSlot::Param(index), kind);
            get(AttrKind::ByVal).is_some()
                || matches!(get(AttrKind::Captures), Some(Attribute::Int(_, bits)) if Captures::from_bits(bits) == Captures::NONE)
        }),
    }
}
