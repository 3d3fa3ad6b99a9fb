//! Random functions over any graph, irreducible ones included, behave after `load-pre` as they did before.

use std::fmt::Write;

use fastrand::Rng;
use ir_core::{FunctionPass, Module, Report, ReportOptions, Threads};
use preisel_transforms_generic::{LoadPre, Simplify};
use refinement::{Argument, Input, Specification, Verdict};

use crate::{parse, print};

const DECLARATIONS: &str = "
@a = global [4096 x i8] zeroinitializer
@b = global [4096 x i8] zeroinitializer
@slots = global [4096 x i8] zeroinitializer
declare i1 @coin() memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @note(...) memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @tick() memory(inaccessiblemem: readwrite)
declare void @publish(ptr) memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @poke(ptr captures(none)) memory(argmem: write) nounwind willreturn
declare void @scribble() nounwind willreturn
";

const ENTRY: &str = "
define void @f(ptr %x, ptr %y, i64 %n, i8 %m, i1 %c) {
entry:
  %local = alloca [4096 x i8]
  %l = getelementptr i8, ptr %local, i64 2048
  call void @llvm.memset(ptr %local, i8 7, i64 4096, i1 false)
  store ptr %x, ptr @slots
  br label %b0
";

/// Each block starts with a PHI for every variable, of which `simplify` leaves those that are needed.
const VARIABLES: [&str; 5] = ["ptr", "ptr", "ptr", "i64", "i8"];

struct Writer {
    rng: Rng,
    text: String,
    values: usize,
    variables: [String; 5],
    /// The seeds of the addresses that this function favours, so that accesses overlap.
    shapes: [u64; 3],
}

impl Writer {
    fn define(&mut self, text: String) -> String {
        self.values += 1;
        writeln!(self.text, "  %v{} = {text}", self.values).unwrap();
        format!("%v{}", self.values)
    }

    fn address(&mut self) -> String {
        let mut shape = Rng::with_seed(self.shapes[self.rng.usize(..3)]);
        let (base, nudge) = (self.variables[shape.usize(..3)].clone(), self.rng.choice([0, 0, 0, 0, 1, -1]).unwrap());
        let (step, wrap) = (shape.i32(-1..2) + nudge, self.rng.choice(["", "", "nsw", "nuw"]).unwrap());
        let index = match shape.u8(..6) {
            0 if nudge == 0 => return base,
            0..3 => step.to_string(),
            3 => self.variables[3].clone(),
            4 => self.define(format!("add i64 {}, {step}", self.variables[3])),
            _ => {
                let sum = self.define(format!("add {wrap} i8 {}, {step}", self.variables[4]));
                self.define(format!("{} i8 {sum} to i64", shape.choice(["sext", "zext"]).unwrap()))
            }
        };
        let (flags, ty) =
            (self.rng.choice(["", "inbounds"]).unwrap(), shape.choice(["i8", "i8", "i16", "i32"]).unwrap());
        self.define(format!("getelementptr {flags} {ty}, ptr {base}, i64 {index}"))
    }

    fn statement(&mut self) {
        let (ty, number) = (self.rng.choice(["i8", "i16", "i16", "i16", "i16", "i32"]).unwrap(), self.rng.i8(..));
        let (kind, pointer, address) = (self.rng.u8(..32), self.rng.usize(..3), self.address());
        let line = match kind {
            0..14 => {
                let metadata = match kind {
                    0 => format!(", !range !{{{ty} 0, {ty} 100}}"),
                    1 | 2 => ", !noundef !{}".to_owned(),
                    _ => String::new(),
                };
                format!(
                    "call void (...) @note({ty} {})",
                    self.define(format!("load {ty}, ptr {address}, align 1{metadata}"))
                )
            }
            14 => format!("store i8 poison, ptr {address}"),
            15..19 => format!("store {ty} {number}, ptr {address}, align 1"),
            19 => {
                let source = self.address();
                format!(
                    "store {ty} {}, ptr {address}, align 1",
                    self.define(format!("load {ty}, ptr {source}, align 1"))
                )
            }
            20 => {
                format!("call void @llvm.memset(ptr {address}, i8 {}, i64 {}, i1 false)", self.variables[4], number & 7)
            }
            21 => format!("call void @{}(ptr {address})", self.rng.choice(["poke", "publish"]).unwrap()),
            22 => "call void @scribble()".to_owned(),
            23 => format!("store ptr {address}, ptr @slots"),
            24 => return self.variables[pointer] = self.define("load ptr, ptr @slots".to_owned()),
            25 => {
                return self.variables[pointer] =
                    self.define(format!("select i1 %c, ptr {address}, ptr {}", self.variables[pointer]));
            }
            26 | 27 => return self.variables[pointer] = address,
            28 => return self.variables.swap(0, 1),
            _ => {
                let index = self.rng.usize(3..5);
                return self.variables[index] =
                    self.define(format!("add {} {}, 1", VARIABLES[index], self.variables[index]));
            }
        };
        writeln!(self.text, "  {line}").unwrap();
    }
}

pub(crate) fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (count, order) = (rng.usize(2..8), rng.choice(["e", "E"]).unwrap());
    let globals = ["a", "b"].map(|name| format!("getelementptr (i8, ptr @{name}, i64 2048)"));
    let pointer = |_| rng.choice(["%x", "%y", "%l", "%l", &globals[0], &globals[1]]).unwrap().to_owned();
    let [p, q, r] = std::array::from_fn(pointer);
    let mut edges = vec![("entry".to_owned(), 0, [p, q, r, "%n".to_owned(), "%m".to_owned()])];
    let shapes = [(); 3].map(|()| rng.u64(..));
    let mut writer = Writer { rng, text: String::new(), values: 0, variables: Default::default(), shapes };
    let mut bodies = Vec::new();
    for block in 0..count {
        writer.variables = std::array::from_fn(|variable| format!("%b{block}.{variable}"));
        (0..writer.rng.u8(..5)).for_each(|_| writer.statement());
        let targets = [block + 1, writer.rng.usize(..=count)];
        let targets = &targets[..writer.rng.usize(1..=2)];
        if targets.iter().any(|&target| target <= block) || writer.rng.u8(..8) == 0 {
            writer.text += "  call void @tick()\n";
        }
        let end = match targets {
            [first, second] => {
                format!("br i1 {}, label %b{first}, label %b{second}", writer.define("call i1 @coin()".to_owned()))
            }
            _ => format!("br label %b{}", block + 1),
        };
        edges.extend(targets.iter().map(|&target| (format!("b{block}"), target, writer.variables.clone())));
        bodies.push(std::mem::take(&mut writer.text) + "  " + &end);
    }
    let mut text = format!("target datalayout = \"{order}\"{DECLARATIONS}{ENTRY}");
    for (block, body) in bodies.iter().enumerate() {
        writeln!(text, "b{block}:").unwrap();
        for (variable, ty) in VARIABLES.iter().enumerate() {
            let entries = edges
                .iter()
                .filter(|edge| edge.1 == block)
                .map(|(from, _, values)| format!("[ {}, %{from} ]", values[variable]));
            writeln!(text, "  %b{block}.{variable} = phi {ty} {}", entries.collect::<Vec<_>>().join(", ")).unwrap();
        }
        writeln!(text, "{body}").unwrap();
    }
    text + &format!("b{count}:\n  ret void\n}}\n")
}

pub(crate) fn apply(module: &mut Module, pass: &dyn FunctionPass, report: &mut Report) {
    crate::run_pass(module, pass, report);
    ir_analysis::verify(module, Threads::ONE).unwrap_or_else(|error| panic!("{error:?}\n{}", print(module)));
}

/// The pointers may overlap each other and a global, or be invalid.
fn create_inputs(seed: u64) -> Vec<Input> {
    let mut rng = Rng::with_seed(seed);
    let create_input = |_| {
        let pointers = [(); 2].map(|()| match rng.choice(["a", "a", "a", "a", "b", "b", "b", ""]).unwrap() {
            "" => Argument::Integer(1),
            name => Argument::Pointer(name.to_owned(), 2048 + rng.u64(..3)),
        });
        let integers = [rng.u64(..2), rng.choice([0, 1, 126, 127, 128, 255]).unwrap(), rng.u64(..2)];
        Input { arguments: pointers.into_iter().chain(integers.map(Argument::Integer)).collect(), seed: rng.u64(..) }
    };
    (0..8).map(create_input).collect()
}

#[test]
fn random_functions_keep_their_behaviour() {
    let cases = std::env::var("PREISEL_CASES").map_or(400, |cases| cases.parse().unwrap());
    let (mut report, mut defined) = (Report::new(ReportOptions { statistics: true, ..Default::default() }), 0);
    for seed in 0..cases {
        let mut module = parse(&program(seed));
        apply(&mut module, &Simplify, &mut Report::default());
        let (original, source) = (print(&module), Specification::new(&module, "f", create_inputs(seed)));
        apply(&mut module, &LoadPre::default(), &mut report);
        assert_eq!(source.check(&module), Verdict::Refines, "seed {seed}\n{original}\n{}", print(&module));
        defined += source.count_defined_inputs() as u64;
    }
    assert!(defined > 4 * cases, "most runs must be defined, and {defined} are");
    for counter in ["loads forwarded", "loads redundant across blocks", "loads partly redundant", "edges split"] {
        assert!(report.statistics[counter] > cases / 50, "too few {counter}: {:?}", report.statistics);
    }
}
