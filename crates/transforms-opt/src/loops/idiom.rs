//! `loop-idiom`: replaces a store that fills or copies consecutive elements by `memset` or `memcpy` before the loop.
//!
//! The store executes once in every iteration, the trip count is known on entry, and nothing else in the loop accesses
//! the destination object or writes the source object. `loop-deletion` removes the loop if nothing remains in it.

use ir_analysis::{FunctionAnalyses, LibFunc, Location, LocationSize, Precision, Query};
use ir_core::{
    Access, Align, ApInt, AttrSlot, Attribute, BinaryOp, Builder, CallSite, CastOp, Editor, InsertPoint, Inst,
    InstFlags, Intrinsic, Op, RemarkKind, Type, Value,
};
use ir_transform_utils::{
    Optimization, OptimizationContext, erase_and_queue_operands, erase_dead_recursively, impl_function_pass,
};
use smallvec::SmallVec;

use super::canonical_form::{CanonicalLoop, canonicalize_loops};
use super::induction::{BackEdgeCount, InductionVariable};
use super::memory_summary::{AliasContext, MemorySummary};

/// How many instructions may lie between an address and an induction variable.
const MAX_ADDRESS_DEPTH: u32 = 5;
/// The maximum number of stores that are examined in one loop.
const MAX_STORES: usize = 16;

/// The pass `loop-idiom`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LoopIdiom;

impl_function_pass!(LoopIdiom);

impl Optimization for LoopIdiom {
    const NAME: &'static str = "loop-idiom";
    type Scratch = ();

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, ()>) -> bool {
        let OptimizationContext { report, analyses, .. } = context;
        let mut is_changed: bool = false;
        let Some(loops) = canonicalize_loops(editor, analyses, &mut is_changed) else { return false };
        let mut aliases: Option<AliasContext> = None;
        let mut dead_candidates: Vec<Inst> = Vec::new();
        for id in loops.iter() {
            let Some(current) = CanonicalLoop::new(editor, &loops, id) else { continue };
            // In a loop of one block, every instruction executes in every iteration and no inner cycle can diverge.
            if current.blocks().len() != 1 {
                continue;
            }
            let stores = editor.insts(current.header).filter(|&inst| matches!(editor.op(inst), Op::Store(_)));
            let idioms: SmallVec<Idiom, 2> =
                stores.take(MAX_STORES).filter_map(|store| match_idiom(editor, &current, store)).collect();
            if idioms.is_empty() {
                continue;
            }
            let Some(count) = BackEdgeCount::find(editor, analyses, &current) else { continue };
            let mut summary: MemorySummary = MemorySummary::new(editor, &current);
            let aliases: &mut AliasContext = aliases.get_or_insert_with(|| AliasContext::new(editor, analyses));
            for idiom in idioms {
                let index_type: Type = editor.module.index_type(editor.ty(editor.operand(idiom.store, 1)));
                if summary.has_implicit_exit
                    || count.test.variable.get_step_type(editor).int_bits() > index_type.int_bits()
                    || !is_independent(editor, &mut summary, aliases, &idiom)
                {
                    continue;
                }
                let (name, counter) = match idiom.source {
                    Source::Byte(_) => ("memset", "memsets created"),
                    Source::Load(_) => ("memcpy", "memcpys created"),
                };
                report.remark(RemarkKind::Passed, "Replaced", editor, idiom.store, || {
                    format!("replaced the store by {name}")
                });
                report.count(counter);
                create_call(editor, analyses, &current, &count, &idiom);
                erase_and_queue_operands(editor, idiom.store, &mut dead_candidates);
                erase_dead_recursively(editor, &mut dead_candidates);
                aliases.invalidate();
                is_changed = true;
            }
        }
        is_changed
    }
}

/// What a store writes.
#[derive(Clone, Copy)]
enum Source {
    /// This invariant `i8` in every byte.
    Byte(Value),
    /// The result of this load, whose address has the same stride.
    Load(Inst),
}

/// A store whose address advances by its size in each iteration.
struct Idiom {
    store: Inst,
    /// The size of the store, negated if the address decreases.
    stride: i64,
    source: Source,
}

fn match_idiom(editor: &Editor<'_>, current: &CanonicalLoop<'_>, store: Inst) -> Option<Idiom> {
    let module = editor.module;
    let (value, ty) = (editor.operand(store, 0), editor.ty(editor.operand(store, 0)));
    let size: u64 = module.fixed_store_size(ty)?;
    let find_access_stride = |inst: Inst| {
        let address: Value = editor.address(inst).filter(|&address| editor.ty(address) == Type::ptr(0))?;
        editor.op(inst).access().filter(|&access| access == Access::plain(access.align))?;
        find_stride(editor, current, address, InstFlags::empty(), MAX_ADDRESS_DEPTH)
    };
    let stride: i64 = find_access_stride(store).filter(|stride| stride.unsigned_abs() == size && size > 0)?;
    let is_opaque_pointer: bool = module.scalar_type(ty).address_space().is_some_and(|space| space != 0);
    if module.size_in_bits(ty) != 8 * size || is_opaque_pointer || ty.is_target() {
        return None;
    }
    let (source, function, name) = if current.is_invariant(editor, value) {
        (Source::Byte(find_repeated_byte(editor, value)?), LibFunc::Memset, b"memset")
    } else {
        let is_copy = |&load: &Inst| matches!(editor.op(load), Op::Load(_)) && find_access_stride(load) == Some(stride);
        (Source::Load(value.as_inst().filter(is_copy)?), LibFunc::Memcpy, b"memcpy")
    };
    let (query, library) = (Query::of(editor), Query::of(editor).library());
    let own_name: &[u8] = library.get_c_name(editor.global().name());
    // One of these functions may be implemented with another.
    let is_allowed: bool = library.has(function, Precision::Plain)
        && query.allows_builtin(name)
        && !matches!(own_name, b"memset" | b"memcpy" | b"memmove" | b"bzero");
    is_allowed.then_some(Idiom { store, stride, source })
}

/// The `i8` that each byte of `value` equals.
fn find_repeated_byte(editor: &Editor<'_>, value: Value) -> Option<Value> {
    let module = editor.module;
    if editor.ty(value) == Type::I8 {
        return Some(value);
    } else if value.is_constant() && module.is_zero(value) && !module.layout().has_nonzero_null() {
        return Some(module.zero(Type::I8));
    }
    let number: ApInt = module.as_int(value)?;
    let bytes = number.to_le_bytes();
    bytes.iter().all(|&byte| byte == bytes[0]).then(|| module.const_int(Type::I8, bytes[0].into()))
}

/// The constant by which `value` grows in each iteration. All arithmetic must have `wrap_flag`, which an enclosing
/// extension requires.
fn find_stride(
    editor: &Editor<'_>,
    current: &CanonicalLoop<'_>,
    value: Value,
    wrap_flag: InstFlags,
    depth: u32,
) -> Option<i64> {
    if current.is_invariant(editor, value) {
        return Some(0);
    }
    let (module, inst, depth) = (editor.module, value.as_inst()?, depth.checked_sub(1)?);
    let recurse = |operand: Value, wrap_flag: InstFlags| find_stride(editor, current, operand, wrap_flag, depth);
    // Under a zero extension, a constant with its sign bit set is a large positive number.
    let get_constant =
        |constant: Value| module.as_i64(constant).filter(|&number| number >= 0 || wrap_flag != InstFlags::NUW);
    match (editor.op(inst), editor.operands(inst)) {
        (Op::Phi, _) => {
            let variable: InductionVariable = InductionVariable::find(editor, current, value)?;
            get_constant(variable.step).filter(|_| editor.flags(variable.increment).contains(wrap_flag))
        }
        (Op::Cast(CastOp::SExt), &[narrow]) if wrap_flag != InstFlags::NUW => recurse(narrow, InstFlags::NSW),
        (Op::Cast(CastOp::ZExt), &[narrow]) => recurse(narrow, InstFlags::NUW)
            .or_else(|| recurse(narrow, InstFlags::NSW).filter(|_| editor.flags(inst).contains(InstFlags::NNEG))),
        (Op::Binary(op), &[left, right]) if editor.flags(inst).contains(wrap_flag) => match op {
            BinaryOp::Add => recurse(left, wrap_flag)?.checked_add(recurse(right, wrap_flag)?),
            BinaryOp::Sub => recurse(left, wrap_flag)?.checked_sub(recurse(right, wrap_flag)?),
            BinaryOp::Mul => recurse(left, wrap_flag)?.checked_mul(get_constant(right)?),
            BinaryOp::Shl => {
                recurse(left, wrap_flag)?.checked_mul(1 << module.as_u64(right).filter(|&amount| amount < 32)?)
            }
            _ => None,
        },
        (Op::Gep(source), [base, indices @ ..]) => {
            let index_bits: Option<u32> = module.index_type(editor.ty(inst)).int_bits();
            module.gep_terms(source, indices).try_fold(recurse(*base, wrap_flag)?, |stride, term| {
                let (index, scale) = term?;
                let flag = if editor.ty(index).int_bits() < index_bits { InstFlags::NSW } else { InstFlags::empty() };
                stride.checked_add(recurse(index, flag)?.checked_mul(scale.try_into().ok()?)?)
            })
        }
        _ => None,
    }
}

/// Whether the accesses of `idiom` can execute before all other accesses of the loop.
fn is_independent(editor: &Editor<'_>, summary: &mut MemorySummary, aliases: &mut AliasContext, idiom: &Idiom) -> bool {
    let get_object = |inst: Inst| {
        let location: Location = Location::of(editor, inst).expect("the instruction is a load or a store");
        Location { size: LocationSize::Anywhere, ..location }
    };
    let (destination, is_own_store) = (get_object(idiom.store), |inst: Inst| inst == idiom.store);
    let source: Option<Location> = match idiom.source {
        Source::Byte(_) => None,
        Source::Load(load) => Some(get_object(load)),
    };
    !summary.may_write(editor, aliases, destination, is_own_store)
        && !summary.may_read(editor, aliases, destination, is_own_store)
        && source.is_none_or(|source| !summary.may_write(editor, aliases, source, |_| false))
}

/// Computes in the preheader what `value`, which has a stride, is in the first iteration.
fn expand_first_value(builder: &mut Builder<'_>, current: &CanonicalLoop<'_>, value: Value) -> Value {
    let Some(inst) = value.as_inst().filter(|_| !current.is_invariant(builder, value)) else { return value };
    if builder.op(inst) == Op::Phi {
        return current.get_phi_inputs(builder, inst)[0];
    }
    let mut operands: SmallVec<Value, 4> = builder.operands(inst).into();
    operands.iter_mut().for_each(|operand| *operand = expand_first_value(builder, current, *operand));
    let (op, ty) = (builder.op(inst), builder.ty(inst));
    let simplified: Option<Value> = Query::of(builder).simplify_operation(op, InstFlags::empty(), ty, &operands);
    simplified.unwrap_or_else(|| builder.create_inst(op, InstFlags::empty(), ty, &operands).into())
}

fn create_call(
    editor: &mut Editor<'_>,
    analyses: &FunctionAnalyses,
    current: &CanonicalLoop<'_>,
    count: &BackEdgeCount,
    idiom: &Idiom,
) {
    let count: Value = count.expand(editor, analyses, current);
    let (module, pointer_type) = (editor.module, Type::ptr(0));
    let (index_type, location) = (module.index_type(pointer_type), editor.location(idiom.store));
    let position = InsertPoint::Before(current.get_entry_branch(editor));
    let mut builder: Builder<'_> = Builder::new(editor.reborrow(), position, location);
    let count: Value = builder.resize(count, index_type, false);
    let trip_count: Value = builder.binary_imm(BinaryOp::Add, count, 1);
    let length: Value = builder.binary_imm(BinaryOp::Mul, trip_count, idiom.stride.abs());
    let mut alignments: SmallVec<Align, 2> = SmallVec::new();
    let mut expand_lowest_address = |access: Inst| {
        alignments.extend(builder.op(access).access().map(|access| access.align));
        let address: Value = builder.address(access).expect("the instruction is a load or a store");
        let first: Value = expand_first_value(&mut builder, current, address);
        if idiom.stride > 0 {
            return first;
        }
        let offset: Value = builder.binary_imm(BinaryOp::Mul, count, idiom.stride);
        builder.gep(Type::I8, InstFlags::empty(), first, &[offset])
    };
    let destination: Value = expand_lowest_address(idiom.store);
    let (intrinsic, overloads, source): (Intrinsic, &[Type], Value) = match idiom.source {
        Source::Byte(byte) => (Intrinsic::MEMSET, &[pointer_type, index_type], byte),
        Source::Load(load) => {
            (Intrinsic::MEMCPY, &[pointer_type, pointer_type, index_type], expand_lowest_address(load))
        }
    };
    let call: Inst = builder.call_intrinsic(intrinsic, overloads, &[destination, source, length, Value::FALSE]);
    let mut site: CallSite = editor.op(call).call_site().expect("the instruction is a call");
    for (index, align) in alignments.into_iter().enumerate() {
        site.attributes = module.with_attribute(site.attributes, AttrSlot::Param(index), Attribute::align(align));
    }
    editor.set_op(call, Op::Call(site));
}
