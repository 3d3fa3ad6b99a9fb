//! Random memory accesses. Narrow integers have their own slots, and arrays are accessed in whole bytes.

use super::writer::Writer;

const ARRAY_SIZE: u64 = 8;

/// `%p` and `%q` point to arrays too.
const ARRAYS: [&str; 10] = ["%x", "%x", "%x", "%y", "%y", "%p", "%p", "%q", "@first", "@private"];

const SLOTS: [&str; 6] = ["%s", "%s", "%t", "%t", "@scalar", "@counter"];

impl Writer {
    pub(super) fn format_globals(&self) -> String {
        format!(
            "@first = global [8 x i8] zeroinitializer, align 8\n@second = global [8 x i8] zeroinitializer, align 8\n\
             @private = internal global [8 x i8] c\"abcdefgh\", align 8\n\
             @table = internal constant [8 x i8] c\"\\01\\02\\03\\05\\08\\0D\\15\\22\", align 8\n\
             @scalar = global {0} 0\n@counter = internal global {0} 1\n",
            self.ty
        )
    }

    pub(super) fn emit_allocas(&mut self) {
        let (ty, array_type) = (self.ty.clone(), self.choose(&["[8 x i8]", "{i32, i16, i8, i8}", "[4 x i16]", "i64"]));
        self.emit(format!("%s = alloca {ty}\n  %t = alloca {ty}"));
        self.emit(format!("%x = alloca {array_type}, align 8\n  %y = alloca [8 x i8], align 8"));
        for (slot, value) in [("%s", "%a"), ("%t", "1")] {
            if !self.is_one_in(5) {
                self.emit(format!("store {ty} {value}, ptr {slot}"));
            }
        }
        self.emit_initialization("%x", "%p");
        self.emit_initialization("%y", "@table");
    }

    fn emit_initialization(&mut self, array: &str, source: &str) {
        if self.is_one_in(3) {
            self.emit(format!("call void @llvm.lifetime.start(ptr {array})"));
        }
        match self.rng.u8(..6) {
            0 => {}
            1..3 if self.has_integer_sized_copies => {
                self.emit(format!("call void @llvm.memcpy(ptr {array}, ptr {source}, i64 8, i1 false)"));
            }
            byte => self.emit(format!("call void @llvm.memset(ptr {array}, i8 {}, i64 8, i1 false)", byte - 1)),
        }
    }

    fn emit_object(&mut self, objects: &[&str]) -> String {
        let [object, other] = [(); 2].map(|()| self.choose(objects));
        if !self.is_one_in(8) {
            return object.to_owned();
        }
        let condition: String = self.emit_condition();
        self.define(format!("select i1 {condition}, ptr {object}, ptr {other}"))
    }

    /// The address of `size` bytes with the alignment `align`. It is rarely outside its array.
    fn emit_address(&mut self, size: u64, align: u64, is_read: bool) -> String {
        let base: String = if is_read && self.is_one_in(12) { "@table".to_owned() } else { self.emit_object(&ARRAYS) };
        let last_index: u64 = (ARRAY_SIZE - size) / align;
        let index: String = if self.is_one_in(if self.counters.is_empty() { 8 } else { 2 }) {
            let variable: String = self.counters.last().cloned().unwrap_or_else(|| self.choose_variable());
            let index: String = self.define(format!("zext {} {variable} to i64", self.ty));
            if last_index == 7 && self.is_one_in(2) {
                index
            } else {
                self.define(format!("and i64 {index}, {last_index}"))
            }
        } else {
            match self.rng.u64(..=last_index) / self.rng.u64(1..3) {
                0 => return base,
                index => index.to_string(),
            }
        };
        let flags: &str = self.choose(&["", "inbounds", "inbounds", "inbounds nuw"]);
        self.define(format!("getelementptr {flags} i{}, ptr {base}, i64 {index}", 8 * align))
    }

    fn emit_stored_value(&mut self, stored_type: &str) -> String {
        if self.is_one_in(3) {
            return self.choose(&["0", "0", "1", "-1", "77"]).to_owned();
        }
        let mut value: String = self.choose_variable();
        if self.has_integer_sized_copies {
            value = self.define(format!("freeze {} {value}", self.ty));
        }
        let op: &str = self.choose(&["zext", "sext"]);
        self.define(format!("{op} {} {value} to {stored_type}", self.ty))
    }

    pub(super) fn emit_memory_statement(&mut self) {
        let (ty, size) = (self.ty.clone(), self.choose(&[1, 1, 1, 2, 2, 4, 8]));
        let (wide_type, align) = (format!("i{}", 8 * size), if self.is_one_in(4) { 1 } else { size });
        let volatile: &str = if self.is_one_in(40) { "volatile" } else { "" };
        match self.rng.u8(..20) {
            0..3 => {
                let (slot, value) = (self.emit_object(&SLOTS), self.choose_operand());
                self.emit(format!("store {volatile} {ty} {value}, ptr {slot}"));
            }
            3..7 => {
                let (slot, metadata) = (self.emit_object(&SLOTS), self.choose_flag(&[", !noundef !{}", ""]));
                let value: String = self.define(format!("load {volatile} {ty}, ptr {slot}{metadata}"));
                self.assign(value);
            }
            7..11 => {
                let (address, value) = (self.emit_address(size, align, false), self.emit_stored_value(&wide_type));
                self.emit(format!("store {volatile} {wide_type} {value}, ptr {address}, align {align}"));
            }
            11..16 => {
                let address: String = self.emit_address(size, align, true);
                let range: String = if self.is_one_in(10) {
                    format!(", !range !{{{wide_type} 0, {wide_type} 100}}")
                } else {
                    String::new()
                };
                let loaded: String =
                    self.define(format!("load {volatile} {wide_type}, ptr {address}, align {align}{range}"));
                let amount: u64 = 8 * self.rng.u64(..size);
                let shifted: String =
                    if amount == 0 { loaded } else { self.define(format!("lshr {wide_type} {loaded}, {amount}")) };
                let value: String = self.define(format!("trunc {wide_type} {shifted} to {ty}"));
                self.assign(value);
            }
            16 => {
                let size: u64 = self.rng.u64(..=ARRAY_SIZE);
                let (address, value) = (self.emit_address(size, 1, false), self.emit_stored_value("i8"));
                self.emit(format!("call void @llvm.memset(ptr {address}, i8 {value}, i64 {size}, i1 false)"));
            }
            _ => self.emit_copy(),
        }
    }

    fn emit_copy(&mut self) {
        let size: u64 =
            self.choose(if self.has_integer_sized_copies { &[2, 3, 4, 4, 8, 8] } else { &[1, 3, 5, 6, 6, 7] });
        let (destination, source) = (self.emit_address(size, 1, false), self.emit_address(size, 1, true));
        if size == 4 && self.is_one_in(2) {
            let pair: String = self.define(format!("load {{i16, i16}}, ptr {source}, align 1"));
            let field: String = self.emit_stored_value("i16");
            let pair: String = self.define(format!("insertvalue {{i16, i16}} {pair}, i16 {field}, 1"));
            return self.emit(format!("store {{i16, i16}} {pair}, ptr {destination}, align 1"));
        }
        let name: &str = self.choose(&["memcpy", "memcpy", "memmove"]);
        self.emit(format!("call void @llvm.{name}(ptr {destination}, ptr {source}, i64 {size}, i1 false)"));
    }

    pub(super) fn emit_call(&mut self) {
        let (ty, left, right) = (self.ty.clone(), self.choose_operand(), self.choose_operand());
        let call: String = match self.rng.u8(..12) {
            0..6 if self.callee_count > 0 => {
                let (callee, p, q) = (self.rng.usize(..self.callee_count), self.choose(&ARRAYS), self.choose(&ARRAYS));
                format!("call {ty} @callee{callee}({ty} {left}, {ty} {right}, ptr {p}, ptr {q})")
            }
            0 | 6 => {
                let (name, address) = (self.choose(&["capture", "access", "update"]), self.emit_address(2, 1, false));
                return self.emit(format!("call void @{name}(ptr {address})"));
            }
            1 | 7 => format!("call {ty} @pure({ty} {left})"),
            2 | 8 => format!("call {ty} @unknown()"),
            _ => return self.emit(format!("call void @observe({ty} {left})")),
        };
        let result: String = self.define(call);
        self.assign(result);
    }
}
