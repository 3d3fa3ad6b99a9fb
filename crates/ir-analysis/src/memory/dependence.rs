//! Finds the dependence of a load within one block: the last preceding instruction that defines or may clobber its
//! bytes.

use hashbrown::HashMap;
use ir_core::{
    AllocKind, AttrKind, AttrSlot, Attribute, Block, Call, Editor, EntityRef, FloatKind, Inst, Intrinsic, MdKind,
    MetadataOperand, Module, Op, Ordering, Type, Value,
};

use super::alias::DecomposedPointerId;
use super::calls::get_written_location;
use super::objects::ObjectKind;
use super::{AliasAnalysis, Dominance, Flow, Location, LocationSize};
use crate::Query;

/// The minimum length of a cached scan. Repeating a shorter one is faster than a lookup.
const MIN_CACHED_SCAN_LENGTH: u32 = 16;

/// How many users of an address are searched for an access with `!invariant.group`.
const MAX_GROUP_USERS: usize = 256;

/// The properties of a load that determine its dependence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoadQuery {
    /// The loaded memory.
    pub location: Location,
    /// Its type.
    pub ty: Type,
    /// Whether it is `unordered`.
    pub is_atomic: bool,
    /// Whether it has `!invariant.load`.
    pub is_invariant: bool,
}

impl LoadQuery {
    /// Returns the query for `inst`, if that is a load, is not volatile, and is at most `unordered`.
    pub fn of(editor: &Editor<'_>, inst: Inst) -> Option<LoadQuery> {
        let Op::Load(access) = editor.op(inst) else { return None };
        let location = Location::of(editor, inst).filter(|_| access.is_unordered())?;
        let is_invariant = editor.attachment(inst, MdKind::INVARIANT_LOAD).is_some();
        Some(LoadQuery { location, ty: editor.result_type(inst), is_atomic: access.is_atomic(), is_invariant })
    }
}

/// The source of the value of a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AvailableValue {
    /// The value of this load or store, starting at this byte offset.
    Access(Inst, u64),
    /// The byte of this `memset`, repeated.
    Fill(Inst),
    /// This constant, defined by this allocation, `llvm.lifetime.start` or copy from constant memory.
    Constant(Inst, Value),
    /// The address is this `select`, and these accesses provide the values at its two operands.
    Select(Inst, [Inst; 2]),
}

impl AvailableValue {
    /// Returns the instruction at which the value becomes available.
    pub fn inst(self) -> Inst {
        let (AvailableValue::Access(inst, _)
        | AvailableValue::Fill(inst)
        | AvailableValue::Constant(inst, _)
        | AvailableValue::Select(inst, _)) = self;
        inst
    }

    /// Returns the loads and stores whose values it is made from.
    pub fn accesses(&self) -> &[Inst] {
        match self {
            AvailableValue::Access(inst, _) => std::slice::from_ref(inst),
            AvailableValue::Select(_, arms) => arms,
            AvailableValue::Fill(_) | AvailableValue::Constant(..) => &[],
        }
    }
}

/// The result of a backward scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemDepResult {
    /// The value is available.
    Def(AvailableValue),
    /// This instruction may modify the bytes, or accesses them in a form that cannot be forwarded.
    Clobber(Inst),
    /// The scan reached its limit.
    Unknown,
    /// There is no dependence in the block.
    NonLocal {
        /// Whether the scan passed the declaration of one of the load's alias scopes, which are not valid before it.
        scopes_end: bool,
    },
}

/// Scans the blocks of one function for what loads depend on.
///
/// It remains valid under the same changes as its [`AliasAnalysis`]. Results for whole blocks are cached per query;
/// call [`MemoryDependence::block_changed`] after adding a load.
pub struct MemoryDependence {
    /// The underlying alias analysis.
    pub aliases: AliasAnalysis,
    scan_limit: u32,
    cache: HashMap<(Block, u32, LoadQuery), MemDepResult>,
    /// For each block, the version in the keys of its cached results. It is even while there are none.
    versions: Vec<u32>,
}

impl MemoryDependence {
    /// Creates an analysis that scans at most `scan_limit` instructions of a block.
    pub fn new(editor: &Editor<'_>, scan_limit: u32) -> MemoryDependence {
        MemoryDependence {
            aliases: AliasAnalysis::new(editor),
            scan_limit,
            cache: HashMap::new(),
            versions: Vec::new(),
        }
    }

    /// Invalidates the cached results for `block`.
    pub fn invalidate_block(&mut self, block: Block) {
        self.versions.get_mut(block.index()).into_iter().for_each(|version| *version += *version % 2);
    }

    /// Invalidates the cached results for all blocks.
    pub fn clear_cache(&mut self) {
        self.cache = HashMap::new();
    }

    /// Returns the dependence of the load `query`, if it executed immediately before `inst`.
    pub fn find_dependence_before(
        &mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        query: &LoadQuery,
        inst: Inst,
    ) -> MemDepResult {
        self.scan(editor, flow, *query, editor.previous_inst(inst), true).0
    }

    /// Returns the dependence of the load `query`, if it executed at the end of `block`.
    pub fn find_dependence_at_end(
        &mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        query: &LoadQuery,
        block: Block,
    ) -> MemDepResult {
        let version = self.versions.get(block.index()).copied().unwrap_or(0);
        let is_current = |cached: &&MemDepResult| match cached {
            MemDepResult::Def(source) => {
                !source.accesses().iter().chain([&source.inst()]).any(|&i| editor.is_erased(i))
            }
            _ => true,
        };
        if version % 2 == 1
            && let Some(&cached) = self.cache.get(&(block, version, *query)).filter(is_current)
        {
            return cached;
        }
        let (dependence, steps) = self.scan(editor, flow, *query, editor.last_inst(block), true);
        if steps >= MIN_CACHED_SCAN_LENGTH {
            self.versions.resize(editor.block_id_bound(), 0);
            self.versions[block.index()] = version | 1;
            self.cache.insert((block, version | 1, *query), dependence);
        }
        dependence
    }

    /// Finds the earliest access with `!invariant.group` that dominates `load`, has the same address, and can provide
    /// its value.
    pub fn find_in_invariant_group(
        &self,
        editor: &Editor<'_>,
        flow: &Flow,
        query: &LoadQuery,
        load: Inst,
    ) -> Option<AvailableValue> {
        editor.attachment(load, MdKind::INVARIANT_GROUP)?;
        let precedes = |a: Inst, b: Inst| match (editor.block_of(a), editor.block_of(b)) {
            (block_a, block_b) if block_a == block_b => editor.comes_before(a, b),
            (block_a, block_b) => flow.dominates(block_a, block_b),
        };
        let address = Some(query.location.address).filter(|address| !address.is_constant())?;
        let members = editor.users(address).take(MAX_GROUP_USERS).filter(|&user| {
            editor.address(user) == Some(address)
                && editor.attachment(user, MdKind::INVARIANT_GROUP).is_some()
                && precedes(user, load)
                && Location::of(editor, user)
                    .is_some_and(|accessed| self.can_forward(editor, user, accessed.size, 0, query))
        });
        members.reduce(|a, b| if precedes(a, b) { a } else { b }).map(|member| AvailableValue::Access(member, 0))
    }

    /// Returns the dependence of `query`, and the number of scanned instructions.
    fn scan(
        &mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        mut query: LoadQuery,
        mut next: Option<Inst>,
        follow_select: bool,
    ) -> (MemDepResult, u32) {
        let (tags, pointer_id) = (query.location.tags, self.aliases.get_or_decompose(editor, &query.location));
        let is_constant = query.is_invariant || self.aliases.is_constant(editor, &query.location, pointer_id);
        let mut steps = 0;
        while let Some(inst) = next.filter(|&inst| !matches!(editor.op(inst), Op::Phi)) {
            if steps == self.scan_limit {
                return (MemDepResult::Unknown, steps);
            }
            (steps, next) = (steps + 1, editor.previous_inst(inst));
            let (source, synchronises, may_write) = match editor.op(inst) {
                Op::Load(access) => {
                    (self.find_covering_access(editor, inst, &query, pointer_id), access.ordering.acquires(), false)
                }
                Op::Store(_) => (self.find_covering_access(editor, inst, &query, pointer_id), false, true),
                Op::AtomicRmw(_, access) => (None, access.ordering.acquires(), true),
                Op::CmpXchg { access, failure, .. } => (None, access.ordering.acquires() || failure.acquires(), true),
                Op::Fence(ordering, _) => (None, ordering != Ordering::Release, false),
                Op::VaArg | Op::CatchPad | Op::CatchRet => (None, false, true),
                Op::Alloca(_) if self.aliases.base(pointer_id) == inst.into() => {
                    (Some(AvailableValue::Constant(inst, editor.module.undef(query.ty))), false, false)
                }
                Op::Select if follow_select && query.location.address == inst.into() => {
                    (self.find_selected_value(editor, flow, &query, inst), false, false)
                }
                Op::Call(_) | Op::Invoke(_) | Op::CallBr(..) => {
                    match self.find_call_dependence(editor, inst, &mut query, pointer_id) {
                        Some(dependence) => return (dependence, steps),
                        None => (None, false, true),
                    }
                }
                _ => continue,
            };
            if let Some(source) = source {
                return (MemDepResult::Def(source), steps);
            } else if !is_constant
                && (synchronises
                    || may_write && self.aliases.may_write_decomposed(editor, flow, inst, &query.location, pointer_id))
            {
                return (MemDepResult::Clobber(inst), steps);
            }
        }
        (MemDepResult::NonLocal { scopes_end: query.location.tags != tags }, steps)
    }

    #[inline]
    fn find_covering_access(
        &mut self,
        editor: &Editor<'_>,
        inst: Inst,
        query: &LoadQuery,
        pointer_id: DecomposedPointerId,
    ) -> Option<AvailableValue> {
        let address = editor.address(inst)?;
        let start = Location::new(address, LocationSize::Onward);
        let offset = u64::try_from(self.aliases.distance(editor, &start, &query.location, pointer_id)?).ok()?;
        self.can_forward(editor, inst, Location::of(editor, inst)?.size, offset, query)
            .then_some(AvailableValue::Access(inst, offset))
    }

    /// Returns whether the value of `access`, which has `size` and starts `offset` bytes before the load `query`, can
    /// be forwarded to it.
    fn can_forward(
        &self,
        editor: &Editor<'_>,
        access: Inst,
        size: LocationSize,
        offset: u64,
        query: &LoadQuery,
    ) -> bool {
        let (value, is_atomic) = match editor.op(access) {
            Op::Load(properties) => (access.into(), properties.is_atomic()),
            Op::Store(properties) => (editor.operand(access, 0), properties.is_atomic()),
            _ => return false,
        };
        (is_atomic || !query.is_atomic)
            && self.covers(size, offset, query.location.size)
            && can_reinterpret(editor, value, offset, query.ty)
            && !(value == access.into() && may_propagate_poison(editor, access, offset, query.ty))
    }

    fn covers(&self, outer: LocationSize, offset: u64, inner: LocationSize) -> bool {
        self.aliases.vscales.iter().all(|&vscale| {
            let end = inner.bytes_at(vscale).flatten().and_then(|bytes| bytes.checked_add(offset));
            end.zip(outer.bytes_at(vscale).flatten()).is_some_and(|(end, outer_size)| end <= outer_size)
        })
    }

    /// Returns the dependence on a call that does not result from its writes.
    fn find_call_dependence(
        &mut self,
        editor: &Editor<'_>,
        inst: Inst,
        query: &mut LoadQuery,
        pointer_id: DecomposedPointerId,
    ) -> Option<MemDepResult> {
        let (module, call, base) = (editor.module, editor.call(inst)?, self.aliases.base(pointer_id));
        if Query::of(editor).get_bundle_effects(&call).writes() {
            return None;
        } else if base == inst.into() {
            return get_initial_value(module, &call, query.ty)
                .map(|value| MemDepResult::Def(AvailableValue::Constant(inst, value)));
        }
        match call.intrinsic(module)? {
            Intrinsic::LIFETIME_START if call.args[0] == base => {
                Some(MemDepResult::Def(AvailableValue::Constant(inst, module.undef(query.ty))))
            }
            // Even an invariant load cannot be hoisted before the start of its object's lifetime.
            Intrinsic::LIFETIME_START => {
                let may_be_it = |value, origin| value == call.args[0] || origin == ObjectKind::Unknown;
                let mut objects = self.aliases.objects(pointer_id).iter();
                objects.any(|object| may_be_it(object.value, object.origin)).then_some(MemDepResult::Clobber(inst))
            }
            Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL => {
                let (tags, declared) =
                    (&mut query.location.tags, editor.get_metadata_operand(call.args[0].as_wrapped()?));
                if matches!(declared, MetadataOperand::Md(list) if tags.may_use_any_scope(module, list)) {
                    *tags = tags.without_scopes();
                }
                None
            }
            intrinsic => {
                self.find_covering_intrinsic(editor, &call, intrinsic, query, pointer_id).map(MemDepResult::Def)
            }
        }
    }

    fn find_covering_intrinsic(
        &mut self,
        editor: &Editor<'_>,
        call: &Call<'_>,
        intrinsic: Intrinsic,
        query: &LoadQuery,
        pointer_id: DecomposedPointerId,
    ) -> Option<AvailableValue> {
        let (module, range) = (editor.module, get_written_location(editor, call, Some(intrinsic))?);
        let offset = u64::try_from(self.aliases.distance(editor, &range, &query.location, pointer_id)?).ok()?;
        let is_volatile = Query::of(editor).is_volatile(call.inst);
        if is_volatile || query.is_atomic || !self.covers(range.size, offset, query.location.size) {
            None
        } else if !matches!(intrinsic, Intrinsic::MEMSET | Intrinsic::MEMSET_INLINE) {
            Query::of(editor)
                .fold_constant_load_at(query.ty, call.args[1], offset)
                .map(|value| AvailableValue::Constant(call.inst, value))
        } else if module.is_zero(call.args[1]) && is_numeric(module, query.ty) {
            Some(AvailableValue::Constant(call.inst, module.zero(query.ty)))
        } else {
            (has_plain_bits(module, query.ty) && !query.ty.is_scalable_vector())
                .then_some(AvailableValue::Fill(call.inst))
        }
    }

    /// Searches for the value at each operand of `select`, through the chain of unique predecessors.
    fn find_selected_value(
        &mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        query: &LoadQuery,
        select: Inst,
    ) -> Option<AvailableValue> {
        let mut access_of = |arm| {
            let location = Location { address: editor.operand(select, arm), ..query.location };
            let mut query = LoadQuery { location, ..*query };
            query.location.tags = query.location.tags.without_scopes();
            let (mut block, mut start, mut steps) = (editor.block_of(select), editor.previous_inst(select), 0);
            while steps < self.scan_limit {
                match (self.scan(editor, flow, query, start, false), flow.predecessors(block)) {
                    ((MemDepResult::Def(AvailableValue::Access(access, 0)), _), _) => return Some(access),
                    ((MemDepResult::NonLocal { .. }, taken), &[predecessor]) => {
                        (block, start, steps) = (predecessor, editor.last_inst(predecessor), steps + taken);
                    }
                    _ => break,
                }
            }
            None
        };
        Some(AvailableValue::Select(select, [access_of(1)?, access_of(2)?]))
    }
}

/// Returns the value of a load of `ty` from the memory that `call` has just allocated.
fn get_initial_value(module: &Module, call: &Call<'_>, ty: Type) -> Option<Value> {
    let Attribute::Int(_, bits) = call.attribute(module, AttrSlot::Function, AttrKind::AllocKind)? else { return None };
    let kind = AllocKind::from_bits_truncate(bits as u8);
    if kind.contains(AllocKind::REALLOC) || !call.has_attribute(module, AttrSlot::Result, AttrKind::NoAlias) {
        None
    } else if kind.contains(AllocKind::ZEROED) {
        (is_numeric(module, ty) || ty.is_aggregate()).then(|| module.zero(ty))
    } else {
        kind.contains(AllocKind::UNINITIALIZED).then(|| module.undef(ty))
    }
}

fn is_numeric(module: &Module, ty: Type) -> bool {
    let scalar = module.scalar_type(ty);
    scalar.is_int() || scalar.is_float() || scalar.is_ptr()
}

/// Returns whether `ty` can be cast to and from an integer with the same bytes. The halves of a `ppc_fp128` may be
/// swapped.
fn has_plain_bits(module: &Module, ty: Type) -> bool {
    let scalar = module.scalar_type(ty);
    is_numeric(module, ty)
        && scalar.float_kind() != Some(FloatKind::PpcFp128)
        && !scalar.address_space().is_some_and(|space| module.layout().is_non_integral(space))
        && module.size_in_bits(ty) <= (ir_core::limits::MAX_INT_BITS).into()
}

/// Returns whether the part of `load` at `offset` may be poison where a load of `ty` from those bytes is not. One
/// poison byte makes a whole scalar or lane poison, so each lane of `ty` must consist of whole lanes of `load`, and
/// `ty` must have no padding bits.
fn may_propagate_poison(editor: &Editor<'_>, load: Inst, offset: u64, ty: Type) -> bool {
    let (module, source) = (editor.module, editor.result_type(load));
    let lane_bits = |ty| module.size_in_bits(module.scalar_type(ty));
    let has_whole_lanes = || {
        module.size_in_bits(ty).is_multiple_of(8)
            && [8 * offset, lane_bits(ty)].iter().all(|bits| bits.is_multiple_of(lane_bits(source)))
    };
    source != ty && !has_whole_lanes() && !Query::of(editor).has_noundef(load.into())
}

/// Returns whether the bytes of `value` from `offset` on, which must cover `ty`, can be reinterpreted as `ty`.
fn can_reinterpret(editor: &Editor<'_>, value: Value, offset: u64, ty: Type) -> bool {
    let (module, source) = (editor.module, editor.ty(value));
    if source == ty && offset == 0 {
        true
    } else if module.size_in_bits(source) % 8 != 0 || !is_numeric(module, source) || !is_numeric(module, ty) {
        false
    } else if module.is_zero(value) {
        true
    } else if !has_plain_bits(module, source) || !has_plain_bits(module, ty) {
        false
    } else {
        match (source.is_scalable_vector(), ty.is_scalable_vector()) {
            (false, false) => true,
            (true, true) => offset == 0 && module.size_in_bits(source) == module.size_in_bits(ty),
            (true, false) => offset == 0 && module.scalar_type(source) == module.scalar_type(ty),
            (false, true) => false,
        }
    }
}
