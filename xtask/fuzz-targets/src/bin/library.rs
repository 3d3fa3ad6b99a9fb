//! The library benchmark: `library -threads=N build|many INPUT -o OUTPUT`. `library.c` is its equivalent for LLVM.

use std::error::Error;
use std::fs::{self, File};

use preisel::ir::{Access, Align, BinaryOp, Type};
use preisel::{Module, Pipeline, Reader, Threads};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, threads, mode, input, _, output] = &arguments[..] else { return Err("wrong arguments".into()) };
    let threads = Threads::new(threads.trim_start_matches("-threads=").parse()?);
    let mut pipeline = Pipeline::new("atomic-expand")?;
    pipeline.threads = threads;
    let mut output = File::create(output)?;
    if mode == "build" {
        let mut module = build();
        pipeline.run(&mut module)?;
        return Ok(preisel::write_text(&module, threads, &mut output)?);
    }
    let (bytes, mut reader) = (fs::read(input)?, Reader::new(input));
    (reader.threads, pipeline.verify_input) = (threads, false);
    for _ in 0..300 {
        let mut module = reader.read(&bytes)?.module;
        pipeline.run(&mut module)?;
        preisel::write_text(&module, threads, &mut output)?;
    }
    Ok(())
}

fn build() -> Module {
    let mut module = preisel::new_module("built", "x86_64-unknown-linux-gnu");
    let cell = module.add_variable("cell", module.zero(Type::I32)).into();
    let access = Access::plain(Align::at_least(4));
    for number in 0..20_000 {
        let function = module.add_function(format!("f{number}"), Type::I32, &[]);
        module.edit(function, |function| {
            let entry = function.append_block("entry");
            let mut builder = function.builder_at_end(entry);
            let mut value = builder.load(Type::I32, cell, access).into();
            for step in 1..=6 {
                let loaded = builder.load(Type::I32, cell, access).into();
                let scaled = builder.binary_imm(BinaryOp::Mul, value, number + step + 1);
                value = builder.binary(BinaryOp::Add, scaled, loaded);
                builder.store(value, cell, access);
            }
            builder.ret(Some(value));
        });
    }
    module
}
