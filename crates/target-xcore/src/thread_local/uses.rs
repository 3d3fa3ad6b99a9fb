//! Computes the address of the current thread's copy at each use. It is never hoisted, because a coroutine may change
//! threads.

use cranelift_entity::EntitySet;
use hashbrown::HashMap;
use ir_analysis::FunctionAnalyses;
use ir_core::{
    Block, Builder, Constant, Editor, GlobalId, Inst, InstFlags, IntPredicate, Intrinsic, Linkage, Module, Op, Type,
    Value,
};

const THREAD_NUMBER: Intrinsic = Intrinsic::named("xcore.getid");

pub(super) struct Rewriter {
    /// The variables, which have already been replaced by arrays.
    arrays: EntitySet<GlobalId>,
    /// For each visited constant with operands: whether it contains a variable.
    contains_variable_cache: HashMap<Value, bool>,
    /// The replacement of a constant immediately before an instruction of the current function.
    computed: HashMap<(Inst, Value), Value>,
    analyses: FunctionAnalyses,
}

impl Rewriter {
    pub(super) fn new(arrays: EntitySet<GlobalId>) -> Rewriter {
        Rewriter {
            arrays,
            contains_variable_cache: HashMap::new(),
            computed: HashMap::new(),
            analyses: FunctionAnalyses::default(),
        }
    }

    fn contains_variable(&mut self, module: &Module, value: Value) -> bool {
        if let Some(id) = value.as_global() {
            return self.arrays.contains(id);
        }
        let Some(constant) = module.constant(value).filter(|constant| !constant.operands().is_empty()) else {
            return false;
        };
        self.contains_variable_cache.get(&value).copied().unwrap_or_else(|| {
            let holds = constant.operands().iter().any(|&operand| self.contains_variable(module, operand));
            *self.contains_variable_cache.entry(value).or_insert(holds)
        })
    }

    pub(super) fn rewrite(&mut self, editor: &mut Editor<'_>) {
        let module = editor.module;
        if !editor.operand_pool().iter().any(|&operand| self.contains_variable(module, operand)) {
            return;
        }
        self.computed.clear();
        self.computed.shrink_to(16);
        let mut accesses = Vec::new();
        for inst in editor.all_insts().collect::<Vec<_>>() {
            for index in 0..editor.operands(inst).len() {
                let operand = editor.operand(inst, index);
                if self.contains_variable(module, operand) {
                    let before = self.find_insertion_point(editor, inst, index);
                    let value = self.compute(&mut editor.builder_before(before), before, operand);
                    editor.set_operand(inst, index, value);
                }
            }
            if let Some(call) = editor.call(inst).filter(|_| matches!(editor.op(inst), Op::Call(_)))
                && call.intrinsic(module) == Some(Intrinsic::THREADLOCAL_ADDRESS)
            {
                accesses.push((inst, call.args[0]));
            }
        }
        accesses.into_iter().for_each(|(call, address)| editor.replace_and_erase(call, address));
        // No single address is valid for a debug record.
        editor.map_metadata_operand_values(|value| {
            if self.contains_variable(module, value) { module.poison(module.type_of(value)) } else { value }
        });
    }

    /// Returns the instruction before which the operand `index` of `inst` is computed.
    fn find_insertion_point(&self, editor: &Editor<'_>, inst: Inst, index: usize) -> Inst {
        let mut block = match editor.op(inst) {
            Op::Phi => editor.operand(inst, index + 1).as_block().expect("a predecessor"),
            op if op.is_exception_pad() => self.dominator(editor, editor.block_of(inst)),
            _ => return inst,
        };
        loop {
            match editor.terminator(block).expect("a terminator") {
                terminator if editor.op(terminator).is_exception_pad() => block = self.dominator(editor, block),
                terminator => return terminator,
            }
        }
    }

    /// Returns the immediate dominator of `block`, or the entry if it has none.
    fn dominator(&self, editor: &Editor<'_>, block: Block) -> Block {
        self.analyses
            .dominators(editor)
            .immediate_dominator(block)
            .or(editor.entry())
            .expect("a function body must have an entry block")
    }

    fn compute(&mut self, builder: &mut Builder<'_>, before: Inst, value: Value) -> Value {
        let module = builder.module;
        if !self.contains_variable(module, value) {
            return value;
        }
        if let Some(&cached) = self.computed.get(&(before, value)) {
            return cached;
        }
        let ty = module.type_of(value);
        let result = match module.constant(value) {
            Some(Constant::Global(array)) => emit_thread_copy_address(builder, array),
            Some(Constant::Expr(expr)) => {
                let operands: Vec<Value> =
                    expr.operands.iter().map(|&operand| self.compute(builder, before, operand)).collect();
                builder.create_inst(expr.op, expr.flags, ty, &operands).into()
            }
            Some(Constant::Splat(lane)) => {
                let lane = self.compute(builder, before, lane);
                let first = builder.insert_element(module.poison(ty), lane, 0);
                let operands = [first, module.poison(ty), module.zero(module.with_scalar(ty, Type::I32))];
                builder.create_inst(Op::ShuffleVector, InstFlags::empty(), ty, &operands).into()
            }
            Some(Constant::Aggregate(elements)) => self.compute_aggregate(builder, before, ty, elements),
            _ => unreachable!("the legality check must reject the variable in the constant {value:?}"),
        };
        *self.computed.entry((before, value)).or_insert(result)
    }

    fn compute_aggregate(&mut self, builder: &mut Builder<'_>, before: Inst, ty: Type, elements: &[Value]) -> Value {
        let module = builder.module;
        let computed: Vec<Value> = elements.iter().map(|&element| self.compute(builder, before, element)).collect();
        let fixed = computed
            .iter()
            .map(|&element| if element.is_constant() { element } else { module.poison(builder.ty(element)) });
        let mut aggregate = module.const_aggregate(ty, &fixed.collect::<Vec<_>>());
        for (index, element) in (0..).zip(computed).filter(|(_, element)| !element.is_constant()) {
            aggregate = if ty.is_vector() {
                builder.insert_element(aggregate, element, index)
            } else {
                builder.insert_value(aggregate, element, index)
            };
        }
        aggregate
    }
}

fn emit_thread_copy_address(builder: &mut Builder<'_>, array: GlobalId) -> Value {
    let (module, global) = (builder.module, builder.module.global(array));
    let thread = builder.call_intrinsic(THREAD_NUMBER, &[], &[]).into();
    let copy = builder.gep(global.value_type, InstFlags::GEP_INBOUNDS, array.into(), &[module.zero(Type::I64), thread]);
    if global.linkage != Linkage::ExternWeak {
        return copy;
    }
    // A weak variable that is absent is null in every thread.
    let null = module.zero(builder.ty(copy));
    let is_absent =
        builder.create_inst(Op::ICmp(IntPredicate::Eq), InstFlags::empty(), Type::I1, &[array.into(), null]);
    builder.select(is_absent.into(), null, copy)
}
