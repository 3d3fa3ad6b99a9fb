//! Random integer operations, with all flags.

use super::writer::Writer;

pub(super) const PREDICATES: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

/// Each operation, with the flags that it may have.
pub(super) const BINARY_OPERATIONS: [(&str, &[&str]); 13] = [
    ("add", &["nsw", "nuw", "nuw nsw"]),
    ("sub", &["nsw", "nuw", "nuw nsw"]),
    ("mul", &["nsw", "nuw", "nuw nsw"]),
    ("and", &[]),
    ("or", &["disjoint"]),
    ("xor", &[]),
    ("shl", &["nsw", "nuw", "nuw nsw"]),
    ("lshr", &["exact"]),
    ("ashr", &["exact"]),
    ("udiv", &["exact"]),
    ("sdiv", &["exact"]),
    ("urem", &[]),
    ("srem", &[]),
];

impl Writer {
    pub(super) fn choose_constant(&mut self) -> String {
        let (maximum, random) = ((1u64 << self.width) - 1, self.rng.u64(..1 << self.width));
        self.choose(&[0, 1, 1, maximum, maximum / 2, maximum / 2 + 1, random, random]).to_string()
    }

    pub(super) fn choose_variable(&mut self) -> String {
        match self.rng.usize(..6) {
            0 if let Some(counter) = self.rng.choice(&self.counters) => counter.clone(),
            1 => self.choose(&["%a", "%b"]).to_owned(),
            _ => self.variables[self.rng.usize(..3)].clone(),
        }
    }

    pub(super) fn choose_operand(&mut self) -> String {
        if self.is_one_in(3) { self.choose_constant() } else { self.choose_variable() }
    }

    pub(super) fn choose_flag(&mut self, flags: &[&'static str]) -> &'static str {
        if flags.is_empty() || !self.is_one_in(3) { "" } else { self.choose(flags) }
    }

    pub(super) fn emit_condition(&mut self) -> String {
        let (ty, left, right) = (self.ty.clone(), self.choose_variable(), self.choose_operand());
        let earlier: Option<String> = self.rng.choice(&self.conditions).cloned();
        let inst: String = match (self.rng.u8(..16), earlier) {
            (0 | 1, Some(earlier)) => return earlier,
            (2..6, Some(earlier)) => {
                let other: String = self.emit_condition();
                match self.rng.u8(..5) {
                    0 => format!("select i1 {earlier}, i1 {other}, i1 false"),
                    1 => format!("select i1 {earlier}, i1 true, i1 {other}"),
                    2 => format!("xor i1 {other}, true"),
                    _ => format!("{} i1 {earlier}, {other}", self.choose(&["and", "or"])),
                }
            }
            (6, _) if self.width > 1 => format!("trunc {} {ty} {left} to i1", self.choose_flag(&["nuw", "nsw"])),
            _ => format!(
                "icmp {} {} {ty} {left}, {right}",
                self.choose_flag(&["samesign", ""]),
                self.choose(&PREDICATES)
            ),
        };
        let condition: String = self.define(inst);
        self.conditions.push(condition.clone());
        condition
    }

    pub(super) fn emit_expression(&mut self) -> String {
        let (ty, left, right) = (self.ty.clone(), self.choose_variable(), self.choose_operand());
        let inst: String = match self.rng.u8(..20) {
            0..3 => format!("select i1 {}, {ty} {}, {ty} {right}", self.emit_condition(), self.choose_operand()),
            3 if self.width > 1 => format!("{} i1 {} to {ty}", self.choose(&["zext", "sext"]), self.emit_condition()),
            4 => {
                let wide_type: &str = self.choose(&["i5", "i8"]);
                let [left, right] = [left, right].map(|value| self.emit_extension(&value, wide_type));
                let wide: String = self.emit_binary(wide_type, &left, &right);
                format!("trunc {} {wide_type} {wide} to {ty}", self.choose_flag(&["nuw", "nsw"]))
            }
            5..8 => self.create_intrinsic_call(&left, &right),
            8 if self.is_one_in(2) => format!("freeze {ty} {left}"),
            _ if self.is_one_in(6) => return self.emit_binary(&ty, &right, &left),
            _ => return self.emit_binary(&ty, &left, &right),
        };
        self.define(inst)
    }

    pub(super) fn emit_extension(&mut self, value: &str, to: &str) -> String {
        let op: &str = self.choose(&["zext", "zext", "sext", "sext", "zext nneg"]);
        self.define(format!("{op} {} {value} to {to}", self.ty))
    }

    fn emit_binary(&mut self, ty: &str, left: &str, right: &str) -> String {
        // Shifts and divisions are rarer, because they often end in poison or undefined behaviour.
        let operation_count: usize = self.choose(&[6, 6, 9, 9, 13]);
        let (op, flags) = self.choose(&BINARY_OPERATIONS[..operation_count]);
        let is_shift: bool = matches!(op, "shl" | "lshr" | "ashr");
        let right: String =
            if is_shift && !self.is_one_in(4) { self.rng.u32(..self.width).to_string() } else { right.to_owned() };
        let flag: &str = self.choose_flag(flags);
        self.define(format!("{op} {flag} {ty} {left}, {right}"))
    }

    fn create_intrinsic_call(&mut self, left: &str, right: &str) -> String {
        let ty: String = self.ty.clone();
        let (names, tail): (&[&str], String) = match self.rng.u8(..9) {
            0..3 => (&["umin", "umax", "smin", "smax"], format!(", {ty} {right}")),
            3 => (&["uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"], format!(", {ty} {right}")),
            4 => (&["abs", "ctlz", "cttz"], format!(", i1 {}", self.rng.bool())),
            5 => (&["ctpop", "bitreverse"], String::new()),
            6 => (&["fshl", "fshr"], format!(", {ty} {}, {ty} {right}", self.choose_variable())),
            _ => {
                let (name, pair_type) =
                    (self.choose(&["uadd", "sadd", "usub", "ssub", "umul", "smul"]), format!("{{{ty}, i1}}"));
                let pair: String =
                    self.define(format!("call {pair_type} @llvm.{name}.with.overflow({ty} {left}, {ty} {right})"));
                let overflow: String = self.define(format!("extractvalue {pair_type} {pair}, 1"));
                self.conditions.push(overflow);
                return format!("extractvalue {pair_type} {pair}, 0");
            }
        };
        format!("call {ty} @llvm.{}({ty} {left}{tail})", self.choose(names))
    }
}
