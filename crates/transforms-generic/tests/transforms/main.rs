//! Tests of the passes and utilities through their public interfaces.

mod constant_size;
mod debug_info;
mod load_pre;
mod phi_translation;
mod salvage;
mod trampoline;

use ir_core::{FunctionPass, Module, ReadOptions, Report};

fn parse(text: &str) -> Module {
    ir_text::read(text.as_bytes(), &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}\n{text}")).module
}

fn print(module: &Module) -> String {
    let mut text = Vec::new();
    ir_text::print(module, ir_core::Threads::ONE, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn run_pass(module: &mut Module, pass: &dyn FunctionPass, report: &mut Report) {
    for id in Vec::from_iter(module.bodies().map(|body| body.id())) {
        module.edit(id, |editor| pass.run(editor, report)).unwrap();
    }
}
