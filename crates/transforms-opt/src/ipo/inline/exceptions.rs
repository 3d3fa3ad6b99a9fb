//! Connects a body that is inlined at an `invoke` to the unwind destination of that.

use ir_core::{Block, Editor, Inst, InstFlags, Op, Value};
use ir_transform_utils::remove_phi_entries;
use smallvec::SmallVec;

/// The unwind edge of the `invoke` that is being inlined.
pub(super) struct UnwindEdge {
    pub(super) destination: Block,
    /// Each PHI of `destination`, with its value on the edge.
    phi_values: SmallVec<(Inst, Value), 4>,
    /// A block outside the layout, whose entries keep the PHIs from becoming empty when the edge is removed.
    placeholder: Option<Block>,
    pad: Inst,
    /// The block after the landing pad, with a PHI for each of `phi_values` and then one for the exception.
    handler: Option<(Block, SmallVec<Inst, 4>)>,
}

impl UnwindEdge {
    /// The edge of `invoke` to `destination`. `has_resume` is whether the callee has a `resume`.
    pub(super) fn new(editor: &mut Editor<'_>, invoke: Inst, destination: Block, has_resume: bool) -> UnwindEdge {
        let pad: Inst = editor.first_non_phi(destination).expect("an unwind destination has a pad");
        // This comes first because it replaces values that `invoke` or its edge may use.
        let handler = has_resume.then(|| split_handler(editor, destination, pad));
        let source: Block = editor.block_of(invoke);
        let get_value = |phi: Inst| (phi, editor.incoming_from(phi, source).expect("a PHI has an entry for each edge"));
        let phi_values: SmallVec<(Inst, Value), 4> = editor.phis(destination).map(get_value).collect();
        let placeholder: Option<Block> = (!phi_values.is_empty()).then(|| editor.create_block());
        let edge = UnwindEdge { destination, phi_values, placeholder, pad, handler };
        placeholder.into_iter().for_each(|placeholder| edge.add_source(editor, placeholder));
        edge
    }

    /// Removes the placeholder entries. If nothing unwinds to the destination any more, its PHIs go with them.
    pub(super) fn finish(self, editor: &mut Editor<'_>) {
        self.placeholder.into_iter().for_each(|placeholder| remove_phi_entries(editor, placeholder, self.destination));
    }

    /// Adds the PHI entries for a new edge from `source` to the destination.
    pub(super) fn add_source(&self, editor: &mut Editor<'_>, source: Block) {
        self.phi_values.iter().for_each(|&(phi, value)| editor.add_incoming(phi, value, source));
    }

    /// Makes `inner_pad`, a cloned `landingpad`, also receive the exceptions of the outer one.
    pub(super) fn merge_clauses(&self, editor: &mut Editor<'_>, inner_pad: Inst) {
        let mut clauses: SmallVec<Value, 4> = editor.operands(self.pad).into();
        clauses.retain(|clause| !editor.operands(inner_pad).contains(clause));
        editor.push_operands(inner_pad, &clauses);
        if editor.op(self.pad) == (Op::LandingPad { cleanup: true }) {
            editor.set_op(inner_pad, Op::LandingPad { cleanup: true });
        }
    }

    /// Ends `source` with a branch past the outer landing pad, in place of a `resume` of `exception`.
    pub(super) fn forward_resume(&self, editor: &mut Editor<'_>, source: Block, exception: Value) -> Inst {
        let (handler, phis) = self.handler.as_ref().expect("the handler is split for a callee with a resume");
        let values = self.phi_values.iter().map(|&(_, value)| value).chain([exception]);
        phis.iter().zip(values).for_each(|(&phi, value)| editor.add_incoming(phi, value, source));
        editor.builder_at_end(source).jump(*handler)
    }
}

fn split_handler(editor: &mut Editor<'_>, destination: Block, pad: Inst) -> (Block, SmallVec<Inst, 4>) {
    let first: Inst = editor.next_inst(pad).expect("a landingpad is no terminator");
    let handler: Block = editor.split_block(first, "");
    editor.move_trailing_records(destination, first);
    editor.builder_at_end(destination).jump(handler);
    let originals: SmallVec<Inst, 4> = editor.phis(destination).chain([pad]).collect();
    let create_phi = |original: Inst| {
        let (position, ty) = (editor.start_of(handler), editor.result_type(original));
        let phi: Inst = editor.insert(position, Op::Phi, InstFlags::empty(), ty, &[]);
        editor.replace_all_uses_with(original, phi);
        editor.add_incoming(phi, original.into(), destination);
        phi
    };
    (handler, originals.into_iter().map(create_phi).collect())
}
