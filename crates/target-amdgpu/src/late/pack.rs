//! Packs vectors of small integers into 32-bit words across blocks, where each lane would otherwise occupy a register.
//!
//! A value is packed once, after its definition, and unpacked once in each block that uses it. A PHI is replaced by a
//! PHI of the packed type, and connected PHIs are replaced together.

use hashbrown::{HashMap, HashSet};
use ir_core::{
    Block, Builder, CastOp, Editor, InsertPoint, Inst, Module, Op, RemarkKind, Report, Type, Value, VectorType,
};

use super::profitability::PackingProfitability;

pub(super) struct LiveRegOptimizer<'a> {
    profitability: &'a PackingProfitability,
    /// The packed form of each value, and the packed PHI of each PHI.
    packed: HashMap<Value, Inst>,
    unpacked: HashMap<(Value, Block), Value>,
    /// For each block, the insertion point of its next unpacking.
    unpack_points: HashMap<Block, Inst>,
}

/// A vector type and its packed form.
struct Shape {
    vector: VectorType,
    bits: u32,
    packed: Type,
    /// The number of lanes that would fill the packed type.
    padded_len: u32,
}

impl Shape {
    fn of(module: &Module, ty: Type) -> Shape {
        let (vector, bits) =
            (module.as_vector(ty).expect("a packing candidate must be a vector"), module.size_in_bits(ty) as u32);
        let words = bits.div_ceil(32);
        let packed = if words == 1 { Type::I32 } else { module.vector_type(Type::I32, words) };
        Shape { vector, bits, packed, padded_len: words * 32 / (bits / vector.len) }
    }
}

/// Returns the name of `value` with `suffix`.
fn derive_name(editor: &Editor<'_>, value: impl Into<Value>, suffix: &str) -> Vec<u8> {
    [editor.name(value), suffix.as_bytes()].concat()
}

fn emit_named_bitcast(builder: &mut Builder<'_>, value: Value, to: Type, name_source: Value) -> Inst {
    let cast = builder.create_inst(Op::Cast(CastOp::Bitcast), Default::default(), to, &[value]);
    let name = derive_name(builder, name_source, ".bc");
    builder.set_name(cast, name);
    cast
}

/// Returns a builder that inserts before `inst` and its debug records, with its location.
fn create_builder_before_records<'e>(editor: &'e mut Editor<'_>, inst: Inst) -> Builder<'e> {
    let mut builder = editor.builder_before(inst);
    builder.position = InsertPoint::BeforeDebugRecords(inst);
    builder
}

impl<'a> LiveRegOptimizer<'a> {
    pub(super) fn new(profitability: &'a PackingProfitability) -> LiveRegOptimizer<'a> {
        LiveRegOptimizer {
            profitability,
            packed: HashMap::new(),
            unpacked: HashMap::new(),
            unpack_points: HashMap::new(),
        }
    }

    /// Packs a profitable value. The PHIs that are superseded by packed PHIs are added to `replaced`.
    pub(super) fn visit(
        &mut self,
        editor: &mut Editor<'_>,
        value: Inst,
        replaced: &mut Vec<Inst>,
        report: &mut Report,
    ) {
        let is_phi = |inst: Inst| editor.op(inst) == Op::Phi;
        if is_phi(value) && self.packed.contains_key(&Value::from(value)) {
            return;
        }
        if self.profitability.is_blocked(value) || editor.users(value).any(|user| self.profitability.is_blocked(user)) {
            return report.remark(RemarkKind::Missed, "VectorNotPacked", editor, value, || {
                "kept a small vector unpacked: a connected phi has an argument or a constant other than zero as an input".into()
            });
        }
        let (phis, definitions, users) = self.collect_connected(editor, value);
        for &definition in &definitions {
            if !self.packed.contains_key(&Value::from(definition)) {
                let packed = pack(editor, definition);
                self.record_packed(editor, definition, packed, report);
            }
        }
        for &phi in &phis {
            let (ty, name) = (Shape::of(editor.module, editor.ty(phi)).packed, derive_name(editor, phi, ".tc"));
            let packed_phi = editor.builder(InsertPoint::BeforeDebugRecords(phi)).phi(ty, &[]);
            editor.set_name(packed_phi, name);
            self.record_packed(editor, phi, packed_phi, report);
        }
        for &phi in &phis {
            let packed_phi = self.packed[&Value::from(phi)];
            let packed = |input| {
                self.packed
                    .get(&input)
                    .map_or_else(|| editor.module.zero(editor.ty(packed_phi)), |&packed| packed.into())
            };
            let operands: Vec<Value> =
                editor.incoming(phi).flat_map(|(input, block)| [packed(input), block.into()]).collect();
            editor.set_operands(packed_phi, &operands);
        }
        users.into_iter().for_each(|user| self.rewrite(editor, user));
        replaced.extend(phis);
    }

    fn record_packed(&mut self, editor: &Editor<'_>, value: Inst, packed: Inst, report: &mut Report) {
        self.packed.insert(value.into(), packed);
        report.count("vectors packed");
        report.remark(RemarkKind::Passed, "VectorPacked", editor, value, || {
            let Shape { vector, bits, .. } = Shape::of(editor.module, editor.ty(value));
            format!("packed {} lanes into {} bits, to carry them between blocks", vector.len, bits.next_multiple_of(32))
        });
    }

    /// Collects, from `start`, the PHIs to pack, the other values to pack, and the users that need an unpacked value.
    fn collect_connected(&self, editor: &Editor<'_>, start: Inst) -> (Vec<Inst>, Vec<Inst>, Vec<Inst>) {
        let (mut phis, mut definitions, mut users) = (Vec::new(), Vec::new(), Vec::new());
        let (mut pending, mut visited) = (vec![start], HashSet::new());
        let is_phi = |inst: Inst| editor.op(inst) == Op::Phi;
        while let Some(value) = pending.pop() {
            let has_packed_phi = is_phi(value) && self.packed.contains_key(&Value::from(value));
            if has_packed_phi || !self.profitability.is_profitable(value) || !visited.insert(value) {
                continue;
            }
            if is_phi(value) {
                phis.push(value);
                for input in editor.incoming(value).filter_map(|(input, _)| input.as_inst()) {
                    if is_phi(input) { &mut pending } else { &mut definitions }.push(input);
                }
            }
            for user in editor.users(value) {
                if is_phi(user) {
                    pending.push(user);
                } else if is_phi(value) || editor.block_of(user) != editor.block_of(value) {
                    users.push(user);
                    definitions.extend((!is_phi(value)).then_some(value));
                }
            }
        }
        visited.clear();
        users.retain(|&user| !editor.op(user).is_exception_pad() && visited.insert(user));
        (phis, definitions, users)
    }

    fn rewrite(&mut self, editor: &mut Editor<'_>, user: Inst) {
        let block = editor.block_of(user);
        for index in 0..editor.operands(user).len() {
            let operand = editor.operand(user, index);
            let is_available = |&&packed: &&Inst| editor.op(packed) == Op::Phi || editor.block_of(packed) != block;
            let Some(&packed) = self.packed.get(&operand).filter(is_available) else { continue };
            let unpacked = *self.unpacked.entry((operand, block)).or_insert_with(|| {
                let top = self.unpack_points.entry(block).or_insert_with(|| find_first_ordinary_inst(editor, block));
                unpack(editor, packed.into(), editor.ty(operand), top)
            });
            editor.set_operand(user, index, unpacked);
        }
    }
}

/// Returns the first instruction of `block` that is neither a PHI nor an exception pad. There must be one.
fn find_first_ordinary_inst(editor: &Editor<'_>, block: Block) -> Inst {
    let is_ordinary = |&inst: &Inst| editor.op(inst) != Op::Phi && !editor.op(inst).is_exception_pad();
    editor.insts(block).find(is_ordinary).unwrap_or_else(|| panic!("{block} has only PHIs and exception pads"))
}

fn pack(editor: &mut Editor<'_>, value: Inst) -> Inst {
    let (module, ty) = (editor.module, editor.ty(value));
    let Shape { vector, packed, padded_len, .. } = Shape::of(module, ty);
    let builder = &mut create_builder_before_records(
        editor,
        editor.next_inst(value).unwrap_or_else(|| panic!("the packing candidate {value} is a terminator")),
    );
    let mut whole = value.into();
    if padded_len > vector.len {
        whole = builder.shuffle(whole, module.poison(ty), (0..padded_len).map(|lane| Some(lane.min(vector.len))));
    }
    emit_named_bitcast(builder, whole, packed, value.into())
}

/// Unpacks `packed` to `ty` before `top`, and sets `top` to the first new instruction.
fn unpack(editor: &mut Editor<'_>, packed: Value, ty: Type, top: &mut Inst) -> Value {
    let (module, first_new) = (editor.module, Inst::from_u32(editor.inst_id_bound() as u32));
    let Shape { vector, bits, padded_len, .. } = Shape::of(module, ty);
    let builder = &mut create_builder_before_records(editor, std::mem::replace(top, first_new));
    if padded_len == vector.len {
        emit_named_bitcast(builder, packed, ty, packed).into()
    } else if bits < 32 {
        let exact = builder.cast(CastOp::Trunc, packed, Type::int(bits));
        builder.cast(CastOp::Bitcast, exact, ty)
    } else {
        let padded = module.vector_type(vector.element, padded_len);
        let whole = builder.cast(CastOp::Bitcast, packed, padded);
        builder.shuffle(whole, module.poison(padded), (0..vector.len).map(Some))
    }
}
