//! Computes the value of an address in a predecessor block.

mod step;

use std::fmt;

use ir_analysis::Dominance;
use ir_core::{BinaryOp, Block, Editor, Function, Inst, InstFlags, Op, Value};
use smallvec::SmallVec;
use step::Step;

/// An address that is translated into predecessors, one edge at a time.
///
/// The address is an expression. Its *inputs* are the instructions at the leaves, which are not translated until the
/// address leaves the block that defines them. The instructions between the root and the inputs are *interior*: casts,
/// `getelementptr`s and `add`s of a constant. Clone it once for each predecessor.
///
/// The IR that the address is computed from must not change between steps, except by their insertions.
///
/// ```
/// # use ir_analysis::{Cfg, DominatorTree};
/// # use ir_core::{Block, Editor, Inst, Value};
/// # use preisel_transforms_generic::PhiTranslation;
/// /// The address of `load` as seen at the end of each predecessor, where it exists there.
/// fn translate_to_predecessors(editor: &Editor<'_>, load: Inst) -> Vec<Option<Value>> {
///     let (cfg, block) = (Cfg::new(editor), editor.block_of(load));
///     let dominators = DominatorTree::new(&cfg);
///     let address = PhiTranslation::new(editor.operand(load, 0));
///     let translate = |&from: &Block| address.clone().translate_dominating(editor, &dominators, block, from);
///     cfg.predecessors(block).iter().map(translate).collect()
/// }
/// ```
#[derive(Clone, Debug)]
pub struct PhiTranslation {
    address: Option<Value>,
    inputs: SmallVec<Inst, 4>,
    /// The reused instructions that have more flags than their originals, each with the flags that it may keep.
    flag_restrictions: SmallVec<(Inst, InstFlags), 2>,
    rebuilds_adds: bool,
    has_dropped_flags: bool,
}

/// An error that [`PhiTranslation::check`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PhiTranslationError {
    /// The address is computed from this instruction, which is neither an input nor translatable.
    Untranslatable(Inst),
    /// The address is not computed from this input.
    UnusedInput(Inst),
}

impl fmt::Display for PhiTranslationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            PhiTranslationError::Untranslatable(inst) => write!(f, "{inst} is neither an input nor translatable"),
            PhiTranslationError::UnusedInput(inst) => write!(f, "the input {inst} is not part of the address"),
        }
    }
}

impl std::error::Error for PhiTranslationError {}

fn is_translatable(editor: &Editor<'_>, inst: Inst) -> bool {
    match editor.op(inst) {
        Op::Phi | Op::Gep(_) | Op::Cast(_) => true,
        Op::Binary(BinaryOp::Add) => editor.module.as_int(editor.operand(inst, 1)).is_some(),
        _ => false,
    }
}

/// Collects the instructions of the expression from `root` to `leaves`, each once.
fn collect_expression(function: &Function, root: Value, leaves: &[Inst]) -> SmallVec<Inst, 8> {
    let mut visited: SmallVec<Inst, 8> = root.as_inst().into_iter().collect();
    let mut next = 0;
    while let Some(&inst) = visited.get(next) {
        next += 1;
        let is_interior = matches!(function.op(inst), Op::Gep(_) | Op::Cast(_) | Op::Binary(BinaryOp::Add));
        if is_interior && !leaves.contains(&inst) {
            for operand in function.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
                if !visited.contains(&operand) {
                    visited.push(operand);
                }
            }
        }
    }
    visited
}

impl PhiTranslation {
    /// Creates a translation of `address`, which is the only input if it is an instruction.
    pub fn new(address: Value) -> PhiTranslation {
        let inputs = address.as_inst().into_iter().collect();
        PhiTranslation {
            address: Some(address),
            inputs,
            flag_restrictions: SmallVec::new(),
            rebuilds_adds: false,
            has_dropped_flags: false,
        }
    }

    /// Sets whether [`PhiTranslation::translate_inserting`] may rebuild an `add`. It is disabled by default, because it
    /// is seldom profitable.
    pub fn with_add_rebuilding(self, rebuilds_adds: bool) -> PhiTranslation {
        PhiTranslation { rebuilds_adds, ..self }
    }

    /// Returns the current address; `None` once a step has failed.
    pub fn address(&self) -> Option<Value> {
        self.address
    }

    /// Returns the instructions at the leaves of the address, each once.
    pub fn inputs(&self) -> &[Inst] {
        &self.inputs
    }

    /// Returns whether the address reuses an instruction with flags that the original lacks, so that it may be poison
    /// where the original is not. Only [`PhiTranslation::translate_inserting`] makes it valid for a new access.
    pub fn may_add_poison(&self) -> bool {
        !self.flag_restrictions.is_empty()
    }

    /// Returns whether an insertion has dropped flags of an existing instruction, on which an analysis may have relied.
    pub fn has_dropped_flags(&self) -> bool {
        self.has_dropped_flags
    }

    /// Returns whether `block` defines an input, so that the address may differ in its predecessors.
    #[inline]
    pub fn needs_translation(&self, function: &Function, block: Block) -> bool {
        self.inputs.iter().any(|&input| function.block_of(input) == block)
    }

    /// Returns whether the address is a translatable instruction, or not an instruction.
    pub fn is_potentially_translatable(&self, editor: &Editor<'_>) -> bool {
        self.address.is_some_and(|address| address.as_inst().is_none_or(|inst| is_translatable(editor, inst)))
    }

    /// Checks that the address is made of its inputs by translatable instructions. A failed translation passes.
    pub fn check(&self, editor: &Editor<'_>) -> Result<(), PhiTranslationError> {
        let Some(address) = self.address else { return Ok(()) };
        let visited = collect_expression(editor, address, &self.inputs);
        if let Some(&inst) =
            visited.iter().find(|&&inst| !self.inputs.contains(&inst) && !is_translatable(editor, inst))
        {
            return Err(PhiTranslationError::Untranslatable(inst));
        }
        self.inputs
            .iter()
            .find(|input| !visited.contains(input))
            .map_or(Ok(()), |&input| Err(PhiTranslationError::UnusedInput(input)))
    }

    /// Formats the address and the numbered inputs, one per line, for debugging.
    pub fn display(&self, function: &Function) -> impl fmt::Display {
        let name = |value: Value| match function.name(value) {
            [] => format!("{value:?}"),
            name => format!("%{}", name.escape_ascii()),
        };
        let address = self.address.map_or("no address".to_owned(), |address| format!("address: {}", name(address)));
        let inputs =
            self.inputs.iter().enumerate().map(|(number, &input)| format!("\ninput {number}: {}", name(input.into())));
        inputs.fold(address, |text, line| text + &line)
    }

    /// Translates the address from `block` into its predecessor `from`, using only existing instructions.
    ///
    /// The result is valid for memory queries, but need not be available in `from`. It fails if `from` is unreachable.
    pub fn translate(
        &mut self,
        editor: &Editor<'_>,
        tree: &impl Dominance,
        block: Block,
        from: Block,
    ) -> Option<Value> {
        debug_assert_eq!(self.check(editor), Ok(()));
        let mut step = Step::new(self, tree, block, from);
        let address = self.address.filter(|_| tree.is_reachable(from)).and_then(|root| step.translate(editor, root));
        *self = step.finish(editor, address);
        debug_assert_eq!(self.check(editor), Ok(()));
        address
    }

    /// Like [`PhiTranslation::translate`], but fails unless the result can be used just before the terminator of `from`.
    pub fn translate_dominating(
        &mut self,
        editor: &Editor<'_>,
        tree: &impl Dominance,
        block: Block,
        from: Block,
    ) -> Option<Value> {
        if !self
            .translate(editor, tree, block, from)
            .is_some_and(|address| step::is_usable(editor, tree, address, from))
        {
            *self =
                PhiTranslation { address: None, inputs: SmallVec::new(), flag_restrictions: SmallVec::new(), ..*self };
        }
        self.address
    }

    /// Like [`PhiTranslation::translate_dominating`], but builds what is missing just before the terminator of `from`,
    /// and appends it to `created`. Instructions that it reuses lose the flags that the original lacks.
    ///
    /// On failure, the function and `created` are unchanged.
    pub fn translate_inserting(
        &mut self,
        editor: &mut Editor<'_>,
        tree: &impl Dominance,
        block: Block,
        from: Block,
        created: &mut Vec<Inst>,
    ) -> Option<Value> {
        debug_assert_eq!(self.check(editor), Ok(()));
        let (mark, first_new) = (editor.mark(), editor.inst_id_bound());
        let mut step = Step::new(self, tree, block, from);
        let address = self.address.filter(|_| tree.is_reachable(from)).and_then(|root| step.build(editor, root));
        *self = step.finish(editor, address);
        self.has_dropped_flags |= self.may_add_poison();
        for (found, allowed) in self.flag_restrictions.drain(..) {
            let flags = editor.flags(found) & allowed;
            editor.set_flags(found, flags);
        }
        if address.is_some() {
            editor.keep(mark)
        } else {
            editor.roll_back(mark)
        }
        created.extend(editor.insts_since(first_new));
        debug_assert_eq!(self.check(editor), Ok(()));
        address
    }
}
