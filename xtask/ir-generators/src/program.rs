//! Generates random programs of loads, stores and atomics, whose addresses pass through PHIs, selects, memory and
//! calls.
//!
//! The programs have no undefined behaviour. Each object is 128 initialised bytes. A pointer in scope is aligned to 8
//! and at most [`MAX_OFFSET`] into its object, and an access ends at most 64 bytes after its pointer. Pointers are
//! never hashed, and only stored in `@slots`. There are few objects and offsets, so that accesses often alias.

use fastrand::Rng;

const MAX_OFFSET: u32 = 64;

/// Types that are loaded and stored, each with its size in bytes.
#[rustfmt::skip]
const TYPES: &[(&str, u32)] = &[
    ("i32", 4), ("i32", 4), ("i32", 4), ("i64", 8), ("i64", 8), ("i8", 1), ("i16", 2), ("float", 4), ("double", 8),
    ("<2 x i32>", 8), ("<4 x i8>", 4), ("<2 x i16>", 4),
];
const ATOMIC_TYPES: &[(&str, u32)] = &[("i8", 1), ("i16", 2), ("i32", 4), ("i64", 8)];
#[rustfmt::skip]
const RMW_OPERATIONS: &[&str] = &[
    "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "uinc_wrap", "udec_wrap",
    "usub_cond", "usub_sat",
];
const ORDERINGS: &[&str] = &["monotonic", "acquire", "release", "acq_rel", "seq_cst"];

/// Generates a program for `triple` with `functions` random functions. Its `main` prints a result hash for each.
pub fn generate_program(seed: u64, triple: &str, functions: u32) -> String {
    let mut writer = ProgramWriter { rng: Rng::with_seed(seed), ..ProgramWriter::default() };
    let mut main = String::new();
    for number in 0..functions {
        writer.emit_function(number);
        main += &format!("  call void @exercise(i32 {number}, ptr @f{number})\n");
    }
    let (runtime, functions) = (include_str!("runtime.ll"), writer.text);
    format!("target triple = \"{triple}\"\n{runtime}{functions}define i32 @main() {{\n{main}  ret i32 0\n}}\n")
}

#[derive(Clone)]
struct Pointer {
    name: String,
    /// The maximum offset of the pointer within its object.
    offset: u32,
}

/// The values that dominate the insertion point.
#[derive(Clone, Default)]
struct Scope {
    block: String,
    /// An `i64` hash of all loaded values.
    hash: String,
    pointers: Vec<Pointer>,
    /// `i32` values from 0 to 3.
    indices: Vec<String>,
}

/// How an access computes its address from a pointer.
#[derive(Clone, Copy)]
struct AccessPattern {
    ty: (&'static str, u32),
    /// The constant offset, in elements.
    constant: u32,
    /// The extension of the variable index, if there is one.
    cast: Option<&'static str>,
}

#[derive(Default)]
struct ProgramWriter {
    rng: Rng,
    text: String,
    name_count: u32,
    scope: Scope,
    /// The access patterns that the current function prefers.
    patterns: Vec<AccessPattern>,
}

/// Emits an instruction that has a result, and returns the result's name.
macro_rules! value {
    ($writer:ident, $($format:tt)*) => {{
        let instruction = format!($($format)*);
        let name = $writer.create_name("%v");
        $writer.text += &format!("  {name} = {instruction}\n");
        name
    }};
}

/// Emits an instruction that has no result.
macro_rules! effect {
    ($writer:ident, $($format:tt)*) => {{
        let instruction = format!($($format)*);
        $writer.text += &format!("  {instruction}\n");
    }};
}

impl ProgramWriter {
    fn create_name(&mut self, stem: &str) -> String {
        self.name_count += 1;
        format!("{stem}{}", self.name_count)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn start_block(&mut self, block: String) {
        self.text += &format!("{}:\n", &block[1..]);
        self.scope.block = block;
    }

    fn emit_function(&mut self, number: u32) {
        self.text += &format!("define i64 @f{number}(ptr %p, ptr %q, ptr noalias %own, i32 %x) {{\n");
        self.start_block("%entry".into());
        let mut objects = vec!["%p", "%q", "%own", "@g0", "@g1", "%a", "%b"];
        self.rng.shuffle(&mut objects);
        objects.truncate(self.rng.usize(2..5));
        self.scope.pointers = objects.iter().map(|&name| Pointer { name: name.into(), offset: 8 }).collect();
        effect!(self, "%a = alloca [128 x i8], align 16\n  %b = alloca [128 x i8], align 16");
        effect!(self, "call void @llvm.memcpy.p0.p0.i32(ptr %a, ptr @pattern, i32 128, i1 false)");
        effect!(self, "call void @llvm.memset.p0.i32(ptr %b, i8 -93, i32 128, i1 false)");
        self.scope.hash = value!(self, "zext i32 %x to i64");
        self.scope.indices = vec!["1".into(), value!(self, "lshr i32 %x, 30")];
        self.patterns = (0..self.rng.usize(1..4)).map(|_| self.create_pattern()).collect();
        for _ in 0..3 {
            self.emit_statements(3);
        }
        effect!(self, "ret i64 {}\n}}", self.scope.hash);
    }

    fn emit_statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(..5) {
            match self.rng.u32(if depth == 0 { 9..40 } else { 0..40 }) {
                0..6 => self.emit_branch(depth - 1),
                6..9 => self.emit_loop(depth - 1),
                9..24 => self.emit_load(),
                24..30 => self.emit_store(),
                30..33 => self.emit_pointer(),
                33..35 => self.emit_memory_intrinsic(),
                35..37 => self.emit_call(),
                _ => self.emit_atomic(),
            }
        }
    }

    /// Emits a value below `2^bits` that depends on the input or on the hash.
    fn emit_selector(&mut self, bits: u32) -> String {
        let source = if self.rng.bool() { "%x".into() } else { value!(self, "trunc i64 {} to i32", self.scope.hash) };
        let shifted = value!(self, "lshr i32 {source}, {}", self.rng.u32(8..30));
        value!(self, "and i32 {shifted}, {}", (1 << bits) - 1)
    }

    fn emit_condition(&mut self) -> String {
        value!(self, "icmp eq i32 {}, 0", self.emit_selector(1))
    }

    /// Emits a branch with two or three arms. The first may be a direct edge to the join block, which a switch
    /// duplicates.
    fn emit_branch(&mut self, depth: u32) {
        let join = self.create_name("%join");
        let mut targets: Vec<_> = (0..self.pick(&[2, 2, 3])).map(|_| self.create_name("%arm")).collect();
        if self.rng.bool() {
            targets[0] = join.clone();
        }
        match &targets[..] {
            [a, b] => effect!(self, "br i1 {}, label {a}, label {b}", self.emit_condition()),
            _ => {
                let cases =
                    format!("i32 0, label {} i32 1, label {} i32 2, label {}", targets[0], targets[1], targets[2]);
                effect!(self, "switch i32 {}, label {} [{cases}]", self.emit_selector(2), targets[0]);
            }
        }
        let before = self.scope.clone();
        let mut edges = Vec::new();
        for target in &targets {
            if *target != join {
                self.start_block(target.clone());
                self.emit_statements(depth);
                effect!(self, "br label {join}");
            }
            let edge = (self.scope.block.clone(), self.scope.hash.clone(), self.pick_pointer(), self.pick_index());
            edges.extend(vec![edge; if *target == join { targets.len() - 1 } else { 1 }]);
            self.scope = before.clone();
        }
        self.start_block(join);
        let entries = |values: Vec<&String>| {
            let entries: Vec<_> =
                values.iter().zip(&edges).map(|(value, edge)| format!("[{value}, {}]", edge.0)).collect();
            entries.join(", ")
        };
        self.scope.hash = value!(self, "phi i64 {}", entries(edges.iter().map(|edge| &edge.1).collect()));
        let name = value!(self, "phi ptr {}", entries(edges.iter().map(|edge| &edge.2.name).collect()));
        self.scope.pointers.push(Pointer { name, offset: edges.iter().map(|edge| edge.2.offset).fold(0, u32::max) });
        let index = value!(self, "phi i32 {}", entries(edges.iter().map(|edge| &edge.3).collect()));
        self.scope.indices.push(index);
        self.emit_load();
    }

    /// Emits a loop of one to four iterations, with a counter and a pointer that may advance.
    fn emit_loop(&mut self, depth: u32) {
        let (last, start) = (self.emit_selector(2), self.pick_pointer());
        let step = if start.offset + 24 <= MAX_OFFSET { self.pick(&[0, 8]) } else { 0 };
        let (entry, header, hash) = (self.scope.block.clone(), self.create_name("%loop"), self.scope.hash.clone());
        effect!(self, "br label {header}");
        self.start_block(header.clone());
        self.scope.hash = value!(self, "phi i64 [{hash}, {entry}], [{header}.hash, {header}.latch]");
        let counter = value!(self, "phi i32 [0, {entry}], [{header}.counter, {header}.latch]");
        let pointer = value!(self, "phi ptr [{}, {entry}], [{header}.pointer, {header}.latch]", start.name);
        self.scope.indices.push(counter.clone());
        self.scope.pointers.push(Pointer { name: pointer.clone(), offset: start.offset + 3 * step });
        self.emit_load();
        self.emit_statements(depth);
        effect!(self, "br label {header}.latch");
        self.start_block(format!("{header}.latch"));
        effect!(self, "{header}.hash = add i64 {}, 1", self.scope.hash);
        effect!(self, "{header}.counter = add nuw nsw i32 {counter}, 1");
        effect!(self, "{header}.pointer = getelementptr inbounds i8, ptr {pointer}, i32 {step}");
        let continues = value!(self, "icmp ult i32 {counter}, {last}");
        effect!(self, "br i1 {continues}, label {header}, label {header}.exit");
        self.start_block(format!("{header}.exit"));
    }

    /// Picks an index below `count`, with a bias towards the last.
    fn pick_recent_index(&mut self, count: usize) -> usize {
        if self.rng.bool() { count - 1 } else { self.rng.usize(..count) }
    }

    fn pick_pointer(&mut self) -> Pointer {
        let index = self.pick_recent_index(self.scope.pointers.len());
        self.scope.pointers[index].clone()
    }

    fn pick_index(&mut self) -> String {
        let index = self.pick_recent_index(self.scope.indices.len());
        self.scope.indices[index].clone()
    }

    fn emit_pointer(&mut self) {
        let (Pointer { name: a, offset }, Pointer { name: b, offset: other }) =
            (self.pick_pointer(), self.pick_pointer());
        let slot = self.pick(&["@slots", "getelementptr (ptr, ptr @slots, i32 1)"]);
        let (name, offset) = match self.rng.u32(..6) {
            0 if offset < MAX_OFFSET => (value!(self, "getelementptr inbounds i8, ptr {a}, i32 8"), offset + 8),
            1 => return effect!(self, "store ptr {a}, ptr {slot}"),
            2 => (value!(self, "load ptr, ptr {slot}"), MAX_OFFSET),
            3 => (value!(self, "call ptr @same(ptr {a})"), offset),
            _ => (value!(self, "select i1 {}, ptr {a}, ptr {b}", self.emit_condition()), offset.max(other)),
        };
        self.scope.pointers.push(Pointer { name, offset });
    }

    fn create_pattern(&mut self) -> AccessPattern {
        let cast = self.pick(&[None, None, None, Some("sext"), Some("zext")]);
        AccessPattern { ty: self.pick(TYPES), constant: self.pick(&[0, 0, 1, 1, 2, 3]), cast }
    }

    fn pick_pattern(&mut self) -> AccessPattern {
        if self.rng.u32(..5) == 0 { self.create_pattern() } else { self.pick(&self.patterns.clone()) }
    }

    fn emit_address(&mut self, AccessPattern { ty: (ty, _), constant, cast }: AccessPattern) -> String {
        let base = self.pick_pointer().name;
        let index = match cast {
            None if constant == 0 => return base,
            None => constant.to_string(),
            Some(cast) => {
                let sum = value!(self, "add nsw i32 {}, {constant}", self.pick_index());
                value!(self, "{cast} i32 {sum} to i64")
            }
        };
        let flags = self.pick(&["", "inbounds ", "inbounds ", "inbounds nuw "]);
        value!(self, "getelementptr {flags}{ty}, ptr {base}, i64 {index}")
    }

    fn mix_into_hash(&mut self, value: &str, (ty, size): (&str, u32)) {
        let bits = format!("i{}", size * 8);
        let value = if ty == bits { value.into() } else { value!(self, "bitcast {ty} {value} to {bits}") };
        let value = if size == 8 { value } else { value!(self, "zext {bits} {value} to i64") };
        let scaled = value!(self, "mul i64 {}, 1099511628211", self.scope.hash);
        self.scope.hash = value!(self, "add i64 {scaled}, {value}");
    }

    fn emit_operand(&mut self, (ty, size): (&str, u32)) -> String {
        let (bits, hash) = (format!("i{}", size * 8), self.scope.hash.clone());
        let value = match self.rng.u32(..6) {
            0 => self.pick(&["0", "1", "-1"]).into(),
            1 => (self.rng.i64(..) >> (64 - size * 8)).to_string(),
            _ if size == 8 => hash,
            _ => value!(self, "trunc i64 {hash} to {bits}"),
        };
        if ty == bits { value } else { value!(self, "bitcast {bits} {value} to {ty}") }
    }

    fn pick_volatility(&mut self) -> &'static str {
        if self.rng.u32(..25) == 0 { "volatile " } else { "" }
    }

    fn emit_load(&mut self) {
        let pattern @ AccessPattern { ty: (ty, size), .. } = self.pick_pattern();
        let loaded =
            value!(self, "load {}{ty}, ptr {}, align {size}", self.pick_volatility(), self.emit_address(pattern));
        self.mix_into_hash(&loaded, pattern.ty);
    }

    fn emit_store(&mut self) {
        let pattern @ AccessPattern { ty: (ty, size), .. } = self.pick_pattern();
        let (value, address) = (self.emit_operand(pattern.ty), self.emit_address(pattern));
        effect!(self, "store {}{ty} {value}, ptr {address}, align {size}", self.pick_volatility());
    }

    fn emit_memory_intrinsic(&mut self) {
        let to =
            value!(self, "getelementptr i8, ptr {}, i32 {}", self.pick_pointer().name, self.pick(&[0, 0, 1, 4, 8]));
        let length = self.pick(&[0, 1, 2, 3, 4, 8, 12, 16, 32, 40]);
        let (name, source) = match self.rng.u32(..3) {
            0 => ("memset.p0", format!("i8 {}", self.emit_operand(("i8", 1)))),
            1 => ("memcpy.p0.p0", format!("ptr getelementptr (i8, ptr @pattern, i32 {})", self.rng.u32(..64))),
            _ => ("memmove.p0.p0", format!("ptr {}", self.pick_pointer().name)),
        };
        effect!(self, "call void @llvm.{name}.i32(ptr {to}, {source}, i32 {length}, i1 false)");
    }

    fn emit_call(&mut self) {
        let (pointer, hash) = (self.pick_pointer().name, self.scope.hash.clone());
        match self.pick(&["clobber", "poke", "peek"]) {
            "peek" => {
                let read = value!(self, "call i64 @peek(ptr {pointer})");
                self.mix_into_hash(&read, ("i64", 8));
            }
            name => effect!(self, "call void @{name}(ptr {pointer}, i64 {hash})"),
        }
    }

    fn emit_atomic(&mut self) {
        let pattern @ AccessPattern { ty: (ty, size), .. } =
            AccessPattern { ty: self.pick(ATOMIC_TYPES), ..self.pick_pattern() };
        let (address, new, order) = (self.emit_address(pattern), self.emit_operand(pattern.ty), self.pick(ORDERINGS));
        let old = match self.rng.u32(..10) {
            0 => return effect!(self, "fence {}", self.pick(&ORDERINGS[1..])),
            1 => {
                let order = self.pick(&["unordered", "monotonic", "release", "seq_cst"]);
                return effect!(self, "store atomic {ty} {new}, ptr {address} {order}, align {size}");
            }
            2 => {
                let order = self.pick(&["unordered", "monotonic", "acquire", "seq_cst"]);
                value!(self, "load atomic {ty}, ptr {address} {order}, align {size}")
            }
            3 => return self.emit_float_rmw(order),
            4 | 5 => {
                let (current, mismatch) =
                    (value!(self, "load {ty}, ptr {address}, align {size}"), self.emit_operand(pattern.ty));
                let expected = value!(self, "select i1 {}, {ty} {current}, {ty} {mismatch}", self.emit_condition());
                let failure = self.pick(&["monotonic", "acquire", "seq_cst"]);
                let pair = value!(self, "cmpxchg ptr {address}, {ty} {expected}, {ty} {new} {order} {failure}");
                let success = value!(self, "extractvalue {{ {ty}, i1 }} {pair}, 1");
                let success = value!(self, "zext i1 {success} to i8");
                self.mix_into_hash(&success, ("i8", 1));
                value!(self, "extractvalue {{ {ty}, i1 }} {pair}, 0")
            }
            _ => value!(self, "atomicrmw {} ptr {address}, {ty} {new} {order}", self.pick(RMW_OPERATIONS)),
        };
        if self.rng.u32(..4) > 0 {
            self.mix_into_hash(&old, pattern.ty);
        }
    }

    /// Updates a dedicated global that never holds a NaN or a negative zero, for which results are nondeterministic.
    fn emit_float_rmw(&mut self, order: &str) {
        let float @ (ty, _) = self.pick(&[("float", 4), ("double", 8)]);
        let update = self.pick(&["xchg", "fadd", "fsub", "fmax", "fmin"]);
        let old = value!(self, "atomicrmw {update} ptr @cell.{ty}, {ty} {}.25 {order}", self.rng.i8(..));
        self.mix_into_hash(&old, float);
    }
}
