//! Replaces a `switch` that only chooses constants for PHIs by arithmetic, a bitmap or a load from a constant table.

use ir_core::{
    Access, ApInt, BinaryOp, Block, Builder, Constant, Global, GlobalKind, Inst, InstFlags, IntPredicate, Linkage,
    MdKind, Module, Op, RemarkKind, Type, UnnamedAddr, Value, Variable,
};

use super::switches::{Switch, find_join_edge};
use super::unreachable::is_unreachable_block;
use crate::control_flow::simplifier::Simplifier;

/// The fewest cases of a `switch` that is replaced.
const MIN_CASES: usize = 3;
/// The most entries of a table.
const MAX_TABLE_LENGTH: u64 = 4096;
/// The most PHIs of the join block.
const MAX_TABLES: usize = 8;
/// The lowest percentage of an array's entries that belong to a case.
const MIN_DENSITY_PERCENTAGE: usize = 40;

/// How the input of one PHI is computed from the index.
enum Lookup {
    /// The same value for every index.
    Uniform(Value),
    /// `offset + index * step`
    Linear { offset: ApInt, step: ApInt },
    /// The entries are the bit fields of this integer, from the lowest.
    Bitmap(ApInt),
    /// The entries of a constant global.
    Array(Vec<Value>),
}

/// Whether `value` can be part of the initializer of a global that all threads share.
fn is_table_entry(module: &Module, value: Value) -> bool {
    match module.constant(value) {
        Some(Constant::Int(_) | Constant::Float(_) | Constant::Zero) => true,
        Some(Constant::Global(id)) => {
            module.global(id).thread_local.is_none() && module.global(id).dll_storage.is_none()
        }
        _ => false,
    }
}

/// Chooses the representation of `entries`, in which `None` may be any value.
fn choose_lookup(module: &Module, ty: Type, entries: &[Option<Value>]) -> Option<Lookup> {
    let Some(first) = entries.iter().flatten().copied().next() else { return Some(Lookup::Uniform(module.undef(ty))) };
    if entries.iter().flatten().all(|&entry| entry == first) {
        return Some(Lookup::Uniform(first));
    }
    if !(ty.is_int() || ty.is_float() || ty.is_ptr())
        || !entries.iter().flatten().all(|&entry| is_table_entry(module, entry))
    {
        return None;
    }
    let filled: Vec<Value> = entries.iter().map(|entry| entry.unwrap_or(first)).collect();
    let Some(width) = ty.int_bits() else { return Some(Lookup::Array(filled)) };
    let numbers: Vec<ApInt> = filled.iter().map(|&entry| module.as_int(entry)).collect::<Option<_>>()?;
    let (offset, step): (ApInt, ApInt) = (numbers[0].clone(), &numbers[1] - &numbers[0]);
    let linear = std::iter::successors(Some(offset.clone()), |previous| Some(previous + &step));
    if linear.zip(&numbers).zip(entries).all(|((expected, actual), entry)| entry.is_none() || expected == *actual) {
        return Some(Lookup::Linear { offset, step });
    }
    let register_width: u32 = module.layout().native_int_widths().iter().copied().max().unwrap_or(32).min(64);
    let bit_count: u64 = u64::from(width) * numbers.len() as u64;
    if bit_count > register_width.into() {
        return Some(Lookup::Array(filled));
    }
    let bits: u64 = numbers.iter().rev().fold(0, |bits, number| bits << width | number.low_u64());
    Some(Lookup::Bitmap(ApInt::new(if bit_count <= 32 { register_width.min(32) } else { register_width }, bits)))
}

/// Emits the entry of type `ty` at `index`, which is in range.
fn emit_lookup(builder: &mut Builder<'_>, lookup: Lookup, ty: Type, index: Value) -> Value {
    let module: &Module = builder.module;
    match lookup {
        Lookup::Uniform(value) => value,
        Lookup::Linear { offset, step } => {
            let mut value: Value = builder.resize(index, ty, false);
            if !step.is_one() {
                value = builder.binary(BinaryOp::Mul, value, module.const_apint(step));
            }
            if offset.is_zero() { value } else { builder.binary(BinaryOp::Add, value, module.const_apint(offset)) }
        }
        Lookup::Bitmap(bits) => {
            let mut shift: Value = builder.resize(index, Type::int(bits.bits()), false);
            if let Some(width @ 2..) = ty.int_bits() {
                shift = builder.binary_imm(BinaryOp::Mul, shift, width.into());
            }
            let field: Value = builder.binary(BinaryOp::LShr, module.const_apint(bits), shift);
            builder.resize(field, ty, false)
        }
        Lookup::Array(entries) => {
            let (array_type, align) = (module.array_type(ty, entries.len() as u64), module.abi_align(ty));
            let initializer: Option<Value> = Some(module.const_aggregate(array_type, &entries));
            let variable = Variable { initializer, is_constant: true, ..Variable::default() };
            let name: Vec<u8> = [b"switch.table.", builder.global().name()].concat();
            let mut global = Global::new(name, array_type, GlobalKind::Variable(variable));
            global.address_space = module.layout().globals_address_space();
            (global.linkage, global.dso_local) = (Linkage::Private, true);
            (global.unnamed_addr, global.align) = (Some(UnnamedAddr::Global), Some(align));
            let index: Value = builder.resize(index, module.index_type(Type::ptr(global.address_space)), false);
            let table: Value = builder.add_global(global).into();
            let address: Value = builder.gep(ty, InstFlags::GEP_INBOUNDS | InstFlags::NUW, table, &[index]);
            builder.load(ty, address, Access::plain(align)).into()
        }
    }
}

impl Simplifier<'_, '_> {
    pub(super) fn convert_switch_to_lookup(&mut self, terminator: Inst) -> bool {
        self.try_convert_switch_to_lookup(terminator, &Switch::read(self.editor, terminator)).is_some()
    }

    fn try_convert_switch_to_lookup(&mut self, terminator: Inst, switch: &Switch) -> Option<()> {
        let (editor, module, head) = (&*self.editor, self.editor.module, self.editor.block_of(terminator));
        let (join, _) = find_join_edge(editor, head, switch.cases.get(MIN_CASES - 1)?.target);
        let find_source = |target: Block| match find_join_edge(editor, head, target) {
            _ if target == join => Some(head),
            (block, source) => (block == join).then_some(source),
        };
        let sources: Vec<Block> = switch.cases.iter().map(|case| find_source(case.target)).collect::<Option<_>>()?;
        let width: u32 = editor.ty(switch.condition).int_bits().filter(|&width| width <= 64)?;
        let values: Vec<ApInt> = switch.cases.iter().map(|case| module.as_int(case.value)).collect::<Option<_>>()?;
        let get_range = |order: fn(&ApInt, &ApInt) -> std::cmp::Ordering| {
            let start: &ApInt = values.iter().min_by(|a, b| order(a, b))?;
            Some(((values.iter().max_by(|a, b| order(a, b))? - start).low_u64(), start))
        };
        let (last_index, start) =
            std::cmp::min_by_key(get_range(ApInt::ucmp)?, get_range(ApInt::scmp)?, |range| range.0);
        let phis: Vec<Inst> = editor.phis(join).take(MAX_TABLES + 1).collect();
        if last_index >= MAX_TABLE_LENGTH || phis.is_empty() || phis.len() > MAX_TABLES {
            return None;
        }
        let length: usize = last_index as usize + 1;
        let is_exhaustive: bool = is_unreachable_block(editor, switch.default);
        let hole_source: Option<Block> =
            if is_exhaustive || length == values.len() { None } else { Some(find_source(switch.default)?) };
        let choose = |&phi: &Inst| {
            let get_entry =
                |source: Block| editor.incoming_from(phi, source).filter(|&value| !module.is_undef_or_poison(value));
            let mut entries: Vec<Option<Value>> = vec![hole_source.and_then(get_entry); length];
            for (value, &source) in values.iter().zip(&sources) {
                entries[(value - start).low_u64() as usize] = get_entry(source);
            }
            // An instruction may be poison, which cannot replace `undef`.
            let has_undefined_case: bool =
                sources.iter().chain(&hole_source).any(|&source| get_entry(source).is_none());
            choose_lookup(module, editor.result_type(phi), &entries).filter(|lookup| {
                !has_undefined_case || !matches!(lookup, Lookup::Uniform(value) if !is_table_entry(module, *value))
            })
        };
        let lookups: Vec<Lookup> = phis.iter().map(choose).collect::<Option<_>>()?;
        if lookups.iter().any(|lookup| matches!(lookup, Lookup::Array(_)))
            && (values.len() * 100 < length * MIN_DENSITY_PERCENTAGE
                || editor.string_attribute("no-jump-tables") == Some(b"true")
                || !self.get_costs().allows_lookup_tables)
        {
            return None;
        }

        self.report.remark(RemarkKind::Passed, "SwitchToLookup", self.editor, terminator, || {
            format!("replaced a switch of {} cases by a lookup of {length} entries", values.len())
        });
        self.bypass_case_blocks(terminator, switch, join);
        let name: &str = if self.editor.name(head).is_empty() { "" } else { "switch.lookup" };
        let body: Block = self.editor.insert_block_after(head, name);
        let mut builder = self.editor.builder_before(terminator);
        let index: Value = if start.is_zero() {
            switch.condition
        } else {
            builder.binary(BinaryOp::Sub, switch.condition, module.const_apint(start.clone()))
        };
        let needs_range_check: bool = !is_exhaustive && 1usize.checked_shl(width) != Some(length);
        let is_in_range: Option<Value> = needs_range_check
            .then(|| builder.icmp(IntPredicate::Ult, index, module.const_apint(ApInt::new(width, length as u64))));
        builder.switch_to(body);
        for (&phi, lookup) in phis.iter().zip(lookups) {
            let ty: Type = builder.result_type(phi);
            let value: Value = emit_lookup(&mut builder, lookup, ty, index);
            builder.add_incoming(phi, value, body);
        }
        let jump: Inst = builder.jump(join);
        self.editor.copy_attachments(terminator, jump, &[MdKind::LOOP]);
        if let Some(is_in_range) = is_in_range {
            let weights: [u128; 2] = [switch.cases.iter().map(|case| case.weight).sum(), switch.default_weight];
            self.set_terminator(
                terminator,
                Op::Br,
                &[is_in_range, body.into(), switch.default.into()],
                switch.has_weights.then_some(&weights),
            );
        } else {
            self.set_jump(terminator, body);
        }
        self.queue_value(index);
        // The dead case blocks would make the join block look shared.
        switch.cases.iter().for_each(|case| _ = self.remove_dead_block(case.target));
        self.report.count("switches converted to lookups");
        Some(())
    }
}
