//! Random structured control flow, and the functions that contain it.

use super::writer::{Family, Variables, Writer};

/// The source of an edge, with the variables on it.
type Edge = (String, Variables);

impl Writer {
    pub(super) fn write_module(mut self) -> String {
        let (ty, byte_order) = (self.ty.clone(), self.choose(&["e", "e", "E"]));
        self.text = format!("target datalayout = \"{byte_order}-i64:64-n8:16:32:64\"\n");
        if self.has_memory() {
            self.text += &self.format_globals();
        }
        self.text += &format!(
            "declare void @observe({ty}) memory(inaccessiblemem: readwrite)\ndeclare {ty} @unknown()\n\
             declare {ty} @pure({ty}) memory(none) nounwind willreturn\ndeclare void @capture(ptr)\n\
             declare void @access(ptr captures(none)) memory(argmem: readwrite, inaccessiblemem: readwrite)\n\
             declare void @update(ptr captures(none)) memory(argmem: readwrite) nounwind willreturn\n"
        );
        for index in 0..if self.family == Family::Calls { self.rng.usize(1..3) } else { 0 } {
            let attribute: &str = self.choose(&["", "", "", "noinline", "alwaysinline"]);
            self.write_function(&format!("internal {ty} @callee{index}"), attribute, 3);
            self.callee_count += 1;
        }
        self.write_function(&format!("{{{ty}, {ty}, {ty}}} @f"), "", 7);
        self.text
    }

    fn has_memory(&self) -> bool {
        matches!(self.family, Family::Loops | Family::Memory | Family::Calls)
    }

    fn write_function(&mut self, header: &str, attribute: &str, statement_count: u32) {
        let ty: String = self.ty.clone();
        let [a, b] = [(); 2].map(|()| self.choose_flag(&["noundef"]));
        let pointers: &str = match self.has_memory() {
            true => self.choose(&[", ptr %p, ptr %q", ", ptr align 8 dereferenceable(8) %p, ptr nonnull %q"]),
            false => "",
        };
        self.text += &format!("define {header}({ty} {a} %a, {ty} {b} %b{pointers}) {attribute} {{\n");
        self.start_block("entry");
        self.variables = ["%a".to_owned(), "%b".to_owned(), self.choose_constant()];
        self.conditions.clear();
        if self.has_memory() {
            self.emit_allocas();
        }
        (0..self.rng.u32(statement_count / 2..=statement_count)).for_each(|_| self.emit_statement(2));
        if header.starts_with("internal") {
            let result: String = self.choose_variable();
            self.emit(format!("ret {ty} {result}"));
        } else {
            let result: String = (0..3).fold("poison".to_owned(), |result, index| {
                self.define(format!(
                    "insertvalue {{{ty}, {ty}, {ty}}} {result}, {ty} {}, {index}",
                    self.variables[index]
                ))
            });
            self.emit(format!("ret {{{ty}, {ty}, {ty}}} {result}"));
        }
        self.text += "}\n";
    }

    /// Emits a statement that contains up to `depth` levels of control flow.
    fn emit_statement(&mut self, depth: u32) {
        // The weights of diamonds, switches, loops, memory accesses, calls, assumptions and arithmetic.
        let mut weights: [u32; 7] = match self.family {
            Family::Branches => [10, 4, 0, 0, 2, 1, 14],
            Family::Loops => [4, 1, 8, 8, 2, 0, 10],
            Family::Memory => [4, 1, 1, 22, 3, 0, 3],
            Family::Calls => [3, 1, 1, 7, 12, 0, 6],
            Family::StraightLine | Family::Graph => [0, 0, 0, 0, 0, 1, 40],
        };
        weights[..3].iter_mut().for_each(|weight| *weight = *weight * depth / 2);
        let mut sample: u32 = self.rng.u32(..weights.iter().sum::<u32>());
        match weights.iter().position(|&weight| sample.checked_sub(weight).map(|rest| sample = rest).is_none()) {
            Some(0) => self.emit_diamond(depth - 1),
            Some(1) => self.emit_switch(depth - 1),
            Some(2) => self.emit_loop(depth - 1),
            Some(3) => self.emit_memory_statement(),
            Some(4) if self.has_memory() => self.emit_call(),
            Some(4) => {
                let value: String = self.choose_operand();
                self.emit(format!("call void @observe({} {value})", self.ty));
            }
            Some(5) => {
                let condition: String = self.emit_condition();
                self.emit(format!("call void @llvm.assume(i1 {condition})"));
            }
            _ => {
                let value: String = if self.is_one_in(10) { self.choose_constant() } else { self.emit_expression() };
                self.assign(value);
            }
        }
    }

    fn get_edge(&self) -> Edge {
        (self.block.clone(), self.variables.clone())
    }

    fn emit_join(&mut self, label: &str, edges: &[Edge]) {
        self.start_block(label);
        self.variables = std::array::from_fn(|index| {
            if edges.iter().all(|edge| edge.1[index] == edges[0].1[index]) && !self.is_one_in(8) {
                return edges[0].1[index].clone();
            }
            let entries: Vec<String> =
                edges.iter().map(|(block, values)| format!("[{}, %{block}]", values[index])).collect();
            self.define(format!("phi {} {}", self.ty, entries.join(", ")))
        });
    }

    /// Emits the successors `targets` of the current block, and `join`, which may be among them.
    fn emit_arms(&mut self, targets: &[String], join: &str, depth: u32) {
        let (head, condition_count) = (self.get_edge(), self.conditions.len());
        let mut edges: Vec<Edge> = Vec::new();
        for (index, target) in targets.iter().enumerate() {
            if target == join {
                edges.push(head.clone());
            } else if !targets[..index].contains(target) {
                self.start_block(target);
                self.variables = head.1.clone();
                (0..self.rng.u8(..3)).for_each(|_| self.emit_statement(depth));
                self.conditions.truncate(condition_count);
                if !edges.is_empty() && self.is_one_in(16) {
                    self.emit("unreachable");
                } else {
                    self.emit(format!("br label %{join}"));
                    edges.push(self.get_edge());
                }
            }
        }
        self.emit_join(join, &edges);
    }

    fn emit_diamond(&mut self, depth: u32) {
        let (condition, join) = (self.emit_condition(), self.create_name("join"));
        let targets: [String; 2] =
            [(); 2].map(|()| if self.is_one_in(4) { join.clone() } else { self.create_name("arm") });
        self.emit(format!("br i1 {condition}, label %{}, label %{}", targets[0], targets[1]));
        self.emit_arms(&targets, &join, depth);
    }

    fn emit_switch(&mut self, depth: u32) {
        let (value, join) = (self.choose_variable(), self.create_name("join"));
        let mut labels: Vec<String> = (0..4).map(|_| self.create_name("case")).collect();
        labels.push(join.clone());
        let mut cases: Vec<u32> = (0..1 << self.width).collect();
        self.rng.shuffle(&mut cases);
        cases.truncate(self.rng.usize(1..6));
        let targets: Vec<String> = (0..=cases.len()).map(|_| labels[self.rng.usize(..5)].clone()).collect();
        let format_case = |(case, target): (&u32, &String)| format!("{} {case}, label %{target} ", self.ty);
        let cases: String = cases.iter().zip(&targets[1..]).map(format_case).collect();
        self.emit(format!("switch {} {value}, label %{} [ {cases}]", self.ty, targets[0]));
        self.emit_arms(&targets, &join, depth);
    }

    /// Emits a loop with an induction variable. It is tested in the header or the latch, and may have a second exit.
    fn emit_loop(&mut self, depth: u32) {
        let (ty, (preheader, initial)) = (self.ty.clone(), self.get_edge());
        let [header, latch, exit] = ["header", "latch", "exit"].map(|prefix| self.create_name(prefix));
        let (counter, next) = (self.create_name("%i"), self.create_name("%next"));
        let start: String = if self.is_one_in(3) { self.choose_operand() } else { "0".to_owned() };
        let (bound, condition_count) = (self.choose_operand(), self.conditions.len());
        let (step, predicate) =
            self.choose(&[(1, "ult"), (1, "slt"), (1, "ne"), (1, "ult"), (-1, "ne"), (-1, "sgt"), (3, "ne")]);
        let (step, is_rotated) = (if self.width == 1 { 1 } else { step }, self.rng.bool());
        self.emit(format!("br label %{header}"));
        self.start_block(&header);
        let phi_offset: usize = self.text.len();
        let phis: Variables = std::array::from_fn(|_| self.create_name("%phi"));
        self.variables = phis.clone();
        self.counters.push(counter.clone());
        let mut exit_edges: Vec<Edge> = Vec::new();
        if !is_rotated {
            let (condition, body) =
                (self.define(format!("icmp {predicate} {ty} {counter}, {bound}")), self.create_name("body"));
            self.emit(format!("br i1 {condition}, label %{body}, label %{exit}"));
            exit_edges.push(self.get_edge());
            self.start_block(&body);
        }
        (0..self.rng.u8(1..4)).for_each(|_| self.emit_statement(depth));
        if self.is_one_in(4) {
            let condition: String = self.emit_condition();
            self.emit(format!("br i1 {condition}, label %{latch}, label %{exit}"));
            exit_edges.push(self.get_edge());
            self.start_block(&latch);
        }
        let flag: &str = self.choose_flag(if step == 1 { &["nsw", "nuw"] } else { &["nsw"] });
        self.emit(format!("{next} = add {flag} {ty} {counter}, {step}"));
        if is_rotated {
            let condition: String = self.define(format!("icmp {predicate} {ty} {next}, {bound}"));
            self.emit(format!("br i1 {condition}, label %{header}, label %{exit}"));
            exit_edges.push(self.get_edge());
        } else {
            self.emit(format!("br label %{header}"));
        }
        let (latch, last) = self.get_edge();
        let entries = (0..3).map(|i| [&phis[i], &initial[i], &last[i]]).chain([[&counter, &start, &next]]);
        let phi_text: String = entries
            .map(|[phi, first, last]| format!("  {phi} = phi {ty} [{first}, %{preheader}], [{last}, %{latch}]\n"))
            .collect();
        self.text.insert_str(phi_offset, &phi_text);
        self.counters.pop();
        self.conditions.truncate(condition_count);
        self.emit_join(&exit, &exit_edges);
        if self.is_one_in(3) {
            self.assign(counter);
        }
    }
}
