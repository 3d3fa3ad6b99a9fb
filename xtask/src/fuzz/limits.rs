//! Checks, within 2 GiB of memory, that inputs past a limit are rejected quickly with a located error, and that long
//! valid inputs do not overflow the stack.

use anyhow::{Result, ensure};
use ir_generators::shapes;
use xshell::{Cmd, Shell, cmd};

use super::{FuzzRun, Verdict};
use crate::process::capture_stdout;

const DEPTH: usize = 100_000;

fn format_nested(open: &str, core: &str, close: &str) -> String {
    format!("{}{core}{}", open.repeat(DEPTH), close.repeat(DEPTH))
}

fn format_chain(link: impl Fn(usize, usize) -> String) -> String {
    (0..DEPTH).map(|i| link(i, i + 1)).collect()
}

type Input = (&'static str, fn() -> String);

const REJECTED: &[Input] = &[
    ("nested arrays", || format!("@g = external global {}", format_nested("[1 x ", "i8", "]"))),
    ("nested structs", || format!("@g = external global {}", format_nested("{", "i8", "}"))),
    ("nested function types", || format!("declare {}", format_nested("void (", "", ")"))),
    ("nested target types", || format!("@g = external global {}", format_nested("target(\"t\", ", "i8", ")"))),
    ("nested named structs", || {
        format_chain(|i, j| format!("%t{i} = type {{ %t{j} }}\n"))
            + &format!("%t{DEPTH} = type {{ i8 }}\n@g = global %t0 undef")
    }),
    ("nested expressions", || format!("@g = global {}", format_nested("ptr getelementptr (i8, ", "ptr @g", ", i8 1)"))),
    ("nested metadata", || format!("!0 = {}", format_nested("!{", "", "}"))),
    ("nested debug info", || format!("!0 = {}", format_nested("!DIDerivedType(tag: 15, baseType: ", "null", ")"))),
    ("a wide integer type", || "@g = global i8388609 0".into()),
    ("a long number", || format!("@g = global i8388608 {}", "9".repeat(2_525_224))),
    ("a high address space", || "@g = addrspace(16777216) global i8 0".into()),
    ("a high alignment", || "@g = global i8 0, align 8589934592".into()),
    ("a long vector", || "@g = global <4294967296 x i8> undef".into()),
    ("a long array", || "@g = global [18446744073709551616 x i8] undef".into()),
    ("a high node number", || "!4294967296 = !{}".into()),
    ("a short initialiser", || "@g = global [4000000000 x i64] [i64 1]".into()),
];

const ACCEPTED: &[Input] = &[
    ("a million linked nodes", || shapes::get_shape("linked-nodes").generate_module(1_000_000)),
    ("a million nodes in a cycle", || shapes::get_shape("nodes-in-a-cycle").generate_module(1_000_000)),
    ("blocks", || shapes::get_shape("blocks").generate_module(DEPTH)),
    ("cases", || shapes::get_shape("cases").generate_module(DEPTH)),
    ("diamonds", || shapes::get_shape("diamonds").generate_module(DEPTH / 3)),
    ("nested loops", || shapes::get_shape("nested-loops").generate_module(DEPTH / 2)),
    ("PHIs of PHIs", || shapes::get_shape("phis").generate_module(DEPTH)),
    ("operands in a chain", || shapes::get_shape("operands-in-a-chain").generate_module(DEPTH)),
    ("inlined locations", || shapes::get_shape("inlined-locations").generate_module(DEPTH)),
    ("globals that point to each other", || shapes::get_shape("globals").generate_module(DEPTH)),
    ("aliases of aliases", || {
        format_chain(|i, j| format!("@a{i} = alias i8, ptr @a{j}\n")) + &format!("@a{DEPTH} = global i8 0")
    }),
    ("the widest integer", || "@g = global i8388608 -1".into()),
    ("many of the widest integers", || (0..2500).map(|i| format!("@g{i} = global i8388608 -{i}\n")).collect()),
    ("the longest number", || format!("@g = global i8388608 {}", "1".repeat(2_525_223))),
    ("arithmetic on the widest integers", || {
        let steps = (0..3000).map(|i| format!("%x{} = add i8388608 %x{i}, %x0\n", i + 1)).collect::<String>();
        format!("define i8388608 @f() {{ %x0 = lshr i8388608 -1, 1\n{steps} ret i8388608 %x3000 }}")
    }),
    ("high numbers", || "@4000000000 = global i8 0, !a !4000000000\n!4000000000 = !{}".into()),
    ("a long name", || format!("@{} = global i8 0", "a".repeat(10_000_000))),
    ("a huge zeroinitializer", || {
        "@g = constant [1000000000000 x i64] zeroinitializer
         define i64 @f() {
           %n = call i64 @strlen(ptr @g)
           %x = load i64, ptr getelementptr (i64, ptr @g, i64 999999999999)
           %y = add i64 %x, %n
           ret i64 %y
         }
         declare i64 @strlen(ptr)"
            .into()
    }),
    ("a huge vector of zeros", || {
        "define <1000000000 x i8> @f() {
           %x = call <1000000000 x i8> @llvm.ctpop(<1000000000 x i8> zeroinitializer)
           %y = add <1000000000 x i8> %x, zeroinitializer
           ret <1000000000 x i8> %y
         }"
        .into()
    }),
];

pub fn run_suite(fuzz_run: &FuzzRun<'_>) -> Result<String> {
    let count = REJECTED.len() + ACCEPTED.len();
    fuzz_run.run_cases(count, |sh, number| {
        let index = number as usize % count;
        let (name, text) =
            REJECTED.iter().chain(ACCEPTED).nth(index).expect("the index is reduced modulo the input count");
        sh.write_file("case.ll", text())?;
        let result = if index < REJECTED.len() { expect_rejection(sh, fuzz_run) } else { expect_success(sh, fuzz_run) };
        result.map(|()| Verdict::Passed).map_err(|error| error.context(*name))
    })
}

fn create_limited_command<'a>(sh: &'a Shell, fuzz_run: &FuzzRun<'_>, cpu_seconds: &str) -> Cmd<'a> {
    let preisel = fuzz_run.preisel;
    cmd!(sh, "prlimit --as=2147483648 --cpu={cpu_seconds} {preisel} -threads=4")
}

fn expect_rejection(sh: &Shell, fuzz_run: &FuzzRun<'_>) -> Result<()> {
    let output = create_limited_command(sh, fuzz_run, "2").args(["-S", "case.ll"]).quiet().ignore_status().output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    let is_located_error = message.starts_with("case.ll:") && message.contains(": error: ") && message.len() < 2000;
    ensure!(
        output.status.code() == Some(1) && is_located_error,
        "expected exit status 1 and a short located error, found {}: {message:.500}",
        output.status
    );
    Ok(())
}

fn expect_success(sh: &Shell, fuzz_run: &FuzzRun<'_>) -> Result<()> {
    let steps = [
        "case.ll -o case.bc",
        "case.bc -S -o /dev/null -mtriple=x86_64-linux -passes=default",
        "case.ll -disable-output -mtriple=amdgcn-amd-amdhsa -passes=simplify,dce,default",
    ];
    steps.iter().try_for_each(|flags| {
        capture_stdout(create_limited_command(sh, fuzz_run, "20").args(flags.split(' '))).map(drop)
    })
}
