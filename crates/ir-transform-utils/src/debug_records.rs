//! Describes a variable by its values when the `alloca` that holds it is erased.

use ir_analysis::find_variable_size;
use ir_core::{
    DebugRecord, DwarfSet, Editor, Inst, MetadataOperand, Module, NodeBuf, NodeKind, Op, RecordKind, Type, Value,
};
use smallvec::SmallVec;

/// The most variables of one `alloca` that get a record at each write.
const MAX_DECLARED_VARIABLES: usize = 8;

const DEREF: u64 = DwarfSet::Operation.named("DW_OP_deref");
const FRAGMENT: u64 = DwarfSet::Operation.named("DW_OP_LLVM_fragment");

/// A `#dbg_declare` whose expression is also valid for a `#dbg_value` of the contents of its `alloca`.
#[derive(Clone, Copy, Debug)]
pub struct DeclaredVariable {
    declare: DebugRecord,
    /// Whether the `alloca` holds the address of the variable.
    is_indirect: bool,
}

impl DeclaredVariable {
    /// Inserts a `#dbg_value` before `inst` which states that the `alloca` would now hold `value`.
    pub fn insert_value_record(&self, editor: &mut Editor<'_>, value: Value, inst: Inst) {
        let record: DebugRecord = self.create_value_record(editor, value);
        editor.add_record(inst, record);
    }

    /// Inserts a `#dbg_value` of `phi` at the start of its block, unless a `catchswitch` leaves no position for one.
    pub fn insert_phi_record(&self, editor: &mut Editor<'_>, phi: Inst) {
        let is_insert_point = |&inst: &Inst| editor.op(inst) != Op::Phi && !editor.op(inst).is_exception_pad();
        if let Some(first) = std::iter::successors(Some(phi), |&inst| editor.next_inst(inst)).find(is_insert_point) {
            let record: DebugRecord = self.create_value_record(editor, phi.into());
            editor.prepend_record(first, record);
        }
    }

    /// The part of the variable that is in the `size` bytes at `offset` of the `alloca`, if there is one.
    pub fn get_fragment(&self, module: &Module, offset: u64, size: u64) -> Option<DeclaredVariable> {
        if self.is_indirect {
            let is_pointer: bool = offset == 0 && size == module.store_size(Type::PTR);
            return is_pointer.then_some(*self);
        }
        let mut operations = module.node_of(NodeKind::Expression, self.declare.expression)?.operations();
        let variable_bits: Option<u64> = find_variable_size(module, module.node(self.declare.variable)?);
        let (base_bits, declared_bits): (u64, u64) = match operations.next() {
            Some(fragment) => (*fragment.arguments().first()?, *fragment.arguments().get(1)?),
            None => (0, variable_bits?),
        };
        let offset_bits: u64 = offset.checked_mul(8).filter(|&bits| bits < declared_bits)?;
        let size_bits: u64 = size.checked_mul(8)?.min(declared_bits - offset_bits);
        if size_bits == declared_bits {
            return Some(*self);
        }
        let elements: [u64; 3] = [FRAGMENT, base_bits.checked_add(offset_bits)?, size_bits];
        let expression = module.make_node(&NodeBuf::expression(&elements));
        Some(DeclaredVariable { declare: DebugRecord { expression, ..self.declare }, is_indirect: false })
    }

    /// Inserts a `#dbg_declare` before `inst` which states that the variable is now in `alloca`.
    pub fn insert_declare_record(&self, editor: &mut Editor<'_>, alloca: Inst, inst: Inst) {
        let value = Some(editor.create_metadata_operand(MetadataOperand::Value(alloca.into())));
        editor.add_record(inst, DebugRecord { value, ..self.declare });
    }

    fn create_value_record(&self, editor: &mut Editor<'_>, value: Value) -> DebugRecord {
        let value = Some(editor.create_metadata_operand(MetadataOperand::Value(value)));
        DebugRecord { kind: RecordKind::Value, value, ..self.declare }
    }
}

/// The variables that are declared at `alloca`, or at the address that it holds.
pub fn find_declared_variables(editor: &mut Editor<'_>, alloca: Inst) -> SmallVec<DeclaredVariable, 1> {
    let module = editor.module;
    let classify = |declare: DebugRecord| {
        let operations = module.node_of(NodeKind::Expression, declare.expression)?.operations();
        let mut codes = operations.map(|operation| operation.code).filter(|&code| code != FRAGMENT).peekable();
        let is_indirect: bool = codes.next_if_eq(&DEREF).is_some();
        codes.next().is_none().then_some(DeclaredVariable { declare, is_indirect })
    };
    editor.find_declares(alloca).into_iter().take(MAX_DECLARED_VARIABLES).filter_map(classify).collect()
}

/// Describes the variables in `alloca` by value, before it is erased with all its `writes`. A write other than a
/// `store` of the whole allocation makes the value unknown.
#[doc(alias = "ConvertDebugDeclareToDebugValue")]
pub fn convert_declares_to_values(editor: &mut Editor<'_>, alloca: Inst, writes: &[Inst]) {
    let (module, Op::Alloca(allocation)) = (editor.module, editor.op(alloca)) else { return };
    let get_stored_value = |&write: &Inst| match (editor.op(write), editor.operands(write)) {
        (Op::Store(_), &[value, address]) if address == alloca.into() && editor.ty(value) == allocation.ty => {
            Some(value)
        }
        _ => None,
    };
    if !editor.has_records() || module.as_u64(editor.operand(alloca, 0)) != Some(1) {
        return;
    }
    let stored_values: Vec<Option<Value>> = writes.iter().map(get_stored_value).collect();
    if stored_values.iter().all(Option::is_none) {
        return;
    }
    for variable in find_declared_variables(editor, alloca).into_iter().filter(|variable| !variable.is_indirect) {
        for (&write, value) in writes.iter().zip(&stored_values) {
            variable.insert_value_record(editor, value.unwrap_or_else(|| module.poison(Type::I1)), write);
        }
    }
}
