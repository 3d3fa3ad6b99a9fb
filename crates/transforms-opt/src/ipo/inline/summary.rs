//! The properties of a finished callee that do not depend on the call site.

use ir_analysis::Query;
use ir_core::{AttrKind, AttrSlot, Function, Inst, Intrinsic, Module, Op, TailCallKind, Type};

use super::cost::{INSTRUCTION_COST, estimate_inst_cost};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct CalleeSummary {
    /// Why the function can never be inlined.
    pub(super) obstruction: Option<&'static str>,
    /// The cost of all its instructions.
    pub(super) cost: i64,
    pub(super) inst_count: usize,
    pub(super) is_single_block: bool,
    pub(super) static_alloca_bytes: u64,
    pub(super) has_dynamic_alloca: bool,
    pub(super) has_landing_pad: bool,
    pub(super) has_resume: bool,
    pub(super) has_funclet: bool,
    /// Whether it passes or receives a vector or an aggregate in a call, whose ABI may depend on target features.
    pub(super) has_vector_call: bool,
}

/// The size of `inst` in bytes, if it is an `alloca` that is part of the frame of `function`.
pub(super) fn get_static_alloca_size(module: &Module, function: &Function, inst: Inst) -> Option<u64> {
    let Op::Alloca(alloca) = function.op(inst) else { return None };
    let count: u64 = module.as_u64(function.operand(inst, 0))?;
    (!alloca.inalloca && Some(function.block_of(inst)) == function.entry())
        .then(|| module.alloc_size(alloca.ty).saturating_mul(count))
}

impl CalleeSummary {
    pub(super) fn new(module: &Module, body: &Function) -> CalleeSummary {
        let query = Query::new(module, body);
        let mut summary = CalleeSummary { is_single_block: body.blocks().nth(1).is_none(), ..Default::default() };
        if body.blocks().any(|block| body.has_address_taken(block)) {
            summary.obstruction = Some("the address of one of its blocks is taken");
        }
        for inst in body.insts_since(0) {
            summary.inst_count += 1;
            summary.cost += estimate_inst_cost(query, inst, body.operands(inst));
            match body.op(inst) {
                Op::Alloca(_) => match get_static_alloca_size(module, body, inst) {
                    Some(size) => summary.static_alloca_bytes = summary.static_alloca_bytes.saturating_add(size),
                    None => (summary.has_dynamic_alloca, summary.cost) = (true, summary.cost + INSTRUCTION_COST),
                },
                Op::LandingPad { .. } => summary.has_landing_pad = true,
                Op::Resume => (summary.has_landing_pad, summary.has_resume) = (true, true),
                Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad => summary.has_funclet = true,
                Op::IndirectBr => summary.obstruction = Some("it has an indirectbr"),
                _ => summary.add_call(query, inst),
            }
        }
        summary
    }

    fn add_call(&mut self, query: Query<'_>, inst: Inst) {
        use Intrinsic as I;
        let (module, Some(call)) = (query.module, query.function.call(inst)) else { return };
        let intrinsic: Option<Intrinsic> = call.intrinsic(module);
        let obstruction: Option<&str> = match intrinsic {
            Some(I::VA_START) => Some("it reads variadic arguments"),
            Some(I::LOCALESCAPE | I::ICALL_BRANCH_FUNNEL | I::GCROOT | I::STACKPROTECTOR | I::SPONENTRY)
            | Some(I::EXPERIMENTAL_DEOPTIMIZE | I::EXPERIMENTAL_GUARD | I::EXPERIMENTAL_CONVERGENCE_ENTRY)
            | Some(I::EXPERIMENTAL_CONVERGENCE_ANCHOR | I::CALL_PREALLOCATED_SETUP) => {
                Some("it calls an intrinsic that depends on its frame")
            }
            _ if call.callee == query.function.id().into() => Some("it is recursive"),
            _ if call.site.tail == Some(TailCallKind::MustTail) => Some("it has a musttail call"),
            _ if query.may_return_twice(&call) => Some("it has a call that returns twice"),
            _ if call.has_attribute(module, AttrSlot::Function, AttrKind::NoDuplicate) => {
                Some("it has a noduplicate call")
            }
            _ => None,
        };
        self.obstruction = self.obstruction.or(obstruction);
        let is_vector_like = |ty: Type| ty.is_vector() || ty.is_aggregate() && has_vector_part(module, ty);
        self.has_vector_call |= intrinsic.is_none()
            && (is_vector_like(query.ty(inst)) || call.args.iter().any(|&arg| is_vector_like(query.ty(arg))));
    }
}

/// False only for an aggregate of scalars.
fn has_vector_part(module: &Module, aggregate: Type) -> bool {
    module.contained_types(aggregate).any(|part| part.is_vector() || part.is_aggregate())
}
