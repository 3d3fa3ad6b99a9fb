//! Builds one random function, `void @caseN(ptr %in, ptr %out)`, with the input rows that it runs on.
//!
//! Execution cannot detect `poison`, so a case must not let it reach the output.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::types::{I1, I8, I32, Lane, PTR, Type, Value};

/// The number of inputs that each function runs on.
pub const ROW_COUNT: usize = 16;

pub struct Case {
    pub rng: Rng,
    number: usize,
    body: String,
    value_count: usize,
    inputs: Vec<Type>,
    /// The lanes of the constants generated so far, which inputs often reuse.
    constants: Vec<(Lane, String)>,
    output_size: u32,
    entities: BTreeSet<String>,
}

/// Returns a module of `count` cases built by `generate`, and a module with the table and inputs that the driver reads.
pub fn generate_modules(triple: &str, generate: fn(&mut Case), seed: u64, count: usize) -> [String; 2] {
    const ENTRY: &str = "{ ptr, ptr, i64, i64, i64 }";
    let header = format!("target triple = \"{triple}\"\n");
    let (mut functions, mut table, mut entries) = (header.clone(), header, String::new());
    let (mut seeds, mut entities) = (Rng::with_seed(seed), BTreeSet::new());
    for number in 0..count {
        let (body, inputs, constants) = Default::default();
        let mut case =
            Case { rng: seeds.fork(), number, body, value_count: 0, inputs, constants, output_size: 0, entities };
        generate(&mut case);
        functions += &format!(
            "define void @case{number}(ptr %in, ptr %out) {{\n{}  br label %end\nend:\n  ret void\n}}\n",
            case.body
        );
        let row_type = format!("{{ {} }}", case.inputs.iter().map(|ty| format!("{ty}")).collect::<Vec<_>>().join(", "));
        let rows: Vec<String> = (0..ROW_COUNT).map(|_| format!("{row_type} {{ {} }}", case.generate_row())).collect();
        table += &format!(
            "declare void @case{number}(ptr, ptr)\n@rows{number} = global [{ROW_COUNT} x {row_type}] [{}]\n",
            rows.join(", ")
        );
        let stride = format!("ptrtoint (ptr getelementptr ({row_type}, ptr null, i32 1) to i64)");
        entries += &format!(
            "{ENTRY} {{ ptr @case{number}, ptr @rows{number}, i64 {stride}, i64 {ROW_COUNT}, i64 {} }},\n",
            case.output_size
        );
        entities = case.entities;
    }
    functions.extend(entities.into_iter().map(|entity| entity + "\n"));
    table += &format!("@cases = constant [{} x {ENTRY}] [\n{entries}{ENTRY} zeroinitializer]\n", count + 1);
    [functions, table]
}

impl Case {
    fn generate_row(&mut self) -> String {
        let Case { rng, constants, .. } = self;
        let mut used = constants.clone();
        let field = |&ty: &Type| {
            let value = ty.constant(|| {
                let known =
                    rng.choice(&used).filter(|known| known.0 == ty.lane && rng.bool()).map(|known| known.1.clone());
                let lane = known.unwrap_or_else(|| ty.generate_lane(rng));
                used.push((ty.lane, lane.clone()));
                lane
            });
            value.to_string()
        };
        self.inputs.iter().map(field).collect::<Vec<_>>().join(", ")
    }

    /// Picks one of `choices`.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Returns `scalar` or, with probability 1/5, a short vector of it.
    pub fn pick_scalar_or_vector(&mut self, scalar: Type) -> Type {
        if self.rng.u8(..5) == 0 { scalar.with_lane_count(self.pick(&[2, 4])) } else { scalar }
    }

    /// Adds a line without a result.
    pub fn emit_line(&mut self, text: &str) {
        self.body += &format!("  {text}\n");
    }

    /// Adds the instruction `text`, and returns the name of its result.
    pub fn emit_named(&mut self, text: &str) -> String {
        self.value_count += 1;
        self.emit_line(&format!("%v{} = {text}", self.value_count));
        format!("%v{}", self.value_count)
    }

    /// Adds an instruction whose result has the type `ty`.
    pub fn emit(&mut self, ty: Type, text: &str) -> Value {
        Value { ty, text: self.emit_named(text) }
    }

    /// Adds the declaration or definition `text` to the module, unless it exists. Intrinsics need no declaration.
    pub fn declare(&mut self, text: &str) {
        self.entities.insert(text.into());
    }

    /// Adds a global; `definition` is the text after the `=`.
    pub fn add_global(&mut self, definition: &str) -> Value {
        self.value_count += 1;
        let text = format!("@global{}.{}", self.number, self.value_count);
        self.declare(&format!("{text} = {definition}"));
        Value { ty: PTR, text }
    }

    /// Loads a value of type `ty` that differs between input rows.
    pub fn add_input(&mut self, ty: Type) -> Value {
        self.inputs.push(ty);
        let fields = self.inputs.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        let address =
            self.emit(PTR, &format!("getelementptr {{ {fields} }}, ptr %in, i32 0, i32 {}", self.inputs.len() - 1));
        self.emit(ty, &format!("load {ty}, {address}, align 1"))
    }

    /// Returns a random constant of type `ty`. A vector is often a splat.
    pub fn constant(&mut self, ty: Type) -> Value {
        let (first, is_splat) = (ty.generate_lane(&mut self.rng), self.rng.bool());
        self.constants.push((ty.lane, first.clone()));
        ty.constant(|| if is_splat { first.clone() } else { ty.generate_lane(&mut self.rng) })
    }

    /// Returns an input or a constant of type `ty`.
    pub fn pick_operand(&mut self, ty: Type) -> Value {
        if self.rng.u8(..3) == 0 { self.constant(ty) } else { self.add_input(ty) }
    }

    /// Emits the binary operation or comparison `op`, which may include flags.
    pub fn emit_binary(&mut self, op: &str, left: &Value, right: &Value) -> Value {
        let ty = if op.contains("cmp") { left.ty.with_element(I1) } else { left.ty };
        self.emit(ty, &format!("{op} {left}, {}", right.text))
    }

    pub fn cast(&mut self, op: &str, value: &Value, to: Type) -> Value {
        self.emit(to, &format!("{op} {value} to {to}"))
    }

    pub fn select(&mut self, condition: &Value, if_true: &Value, if_false: &Value) -> Value {
        self.emit(if_true.ty, &format!("select {condition}, {if_true}, {if_false}"))
    }

    /// Emits a call of `@name`. An intrinsic is named without its type suffixes.
    pub fn call(&mut self, ty: Type, name: &str, args: &[&Value]) -> Value {
        self.emit(ty, &format!("call {ty} @{name}({})", format_arguments(args)))
    }

    /// Emits a call of `@llvm.name` whose result has the type of the first argument.
    pub fn call_intrinsic(&mut self, name: &str, args: &[&Value]) -> Value {
        self.call(args[0].ty, &format!("llvm.{name}"), args)
    }

    /// Emits a `void` call of `@name`.
    pub fn call_void(&mut self, name: &str, args: &[&Value]) {
        self.emit_line(&format!("call void @{name}({})", format_arguments(args)));
    }

    /// Emits an early return unless `condition` is true in every lane.
    pub fn exit_unless(&mut self, condition: &Value) {
        let all =
            if condition.ty == I1 { condition.clone() } else { self.call(I1, "llvm.vector.reduce.and", &[condition]) };
        self.value_count += 1;
        self.body += &format!("  br {all}, label %next{0}, label %end\nnext{0}:\n", self.value_count);
    }

    /// Returns the address of `size` bytes that are printed after the run. They are aligned to 16 and initialised to
    /// 0xa5.
    pub fn allocate_output(&mut self, size: u32) -> Value {
        let offset = self.output_size.next_multiple_of(16);
        self.output_size = offset + size;
        self.emit(PTR, &format!("getelementptr i8, ptr %out, {}", I32.const_int(offset.into())))
    }

    /// Outputs the exact bits of `value`.
    pub fn emit_output_bits(&mut self, value: &Value) {
        // A store of less than a byte leaves the remaining bits unspecified.
        let bits = value.ty.bits().next_power_of_two().max(I8.bits());
        let widened = if bits == value.ty.bits() {
            value.clone()
        } else {
            self.cast("zext", value, value.ty.with_element(Type::int(bits)))
        };
        let address = self.allocate_output(bits / 8 * value.ty.lanes.unwrap_or(1));
        self.emit_line(&format!("store {widened}, {address}, align 1"));
    }

    /// Outputs `value`, with every NaN canonicalized.
    pub fn emit_output(&mut self, value: &Value) {
        if !value.ty.is_float() {
            return self.emit_output_bits(value);
        }
        let is_nan = self.emit_binary("fcmp uno", value, value);
        let canonical = self.select(&is_nan, &value.ty.const_float(f64::NAN), value);
        self.emit_output_bits(&canonical);
    }
}

fn format_arguments(args: &[&Value]) -> String {
    args.iter().map(|arg| arg.to_string()).collect::<Vec<_>>().join(", ")
}
