//! A custom pass in a pipeline with built-in ones. It inserts `void trace_call(ptr callee, i32 line)` before each call.
//!
//!     cargo run --example instrument -- samples/counter.ll

use std::error::Error;
use std::{env, fs};

use preisel::Pipeline;
use preisel::ir::{AttrList, Editor, FunctionPass, PassError, Report, Type};

struct TraceCalls {
    hook: &'static str,
}

impl FunctionPass for TraceCalls {
    fn name(&self) -> &str {
        "trace-calls"
    }

    // This runs on many functions concurrently. The result does not depend on the thread count.
    fn run(&self, function: &mut Editor<'_>, report: &mut Report) -> Result<bool, PassError> {
        let module = function.module;
        if function.global().name() == self.hook.as_bytes() {
            return Ok(false);
        }
        let calls = function.all_insts().filter_map(|inst| function.call(inst));
        let calls = calls.filter(|call| call.intrinsic(module).is_none() && !call.is_inline_asm(module));
        let calls: Vec<_> = calls.map(|call| (call.inst, call.callee)).collect();

        for &(inst, callee) in &calls {
            let signature = module.function_type(Type::VOID, &[function.ty(callee), Type::I32]);
            let hook = function.declare_function(self.hook, signature, AttrList::EMPTY);
            let line = module.source_position(function.location(inst)).map_or(0, |position| position.line);
            function.builder_before(inst).call_function(hook, &[callee, module.const_int(Type::I32, line.into())]);
            report.count("calls traced");
        }
        Ok(!calls.is_empty())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args().nth(1).ok_or("usage: instrument FILE")?;
    let mut module = preisel::read(&path, fs::read(&path)?)?;
    let mut pipeline = Pipeline::new("call-combine")?;
    pipeline.add_function_pass(TraceCalls { hook: "trace_call" }).add("atomic-expand")?;
    pipeline.run(&mut module)?;
    print!("{}", preisel::to_text(&module));
    Ok(())
}
