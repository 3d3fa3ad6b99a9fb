//! Rules that the text reader enforces itself, so that only a module edited through the library can violate them.

mod bodies;
mod constants;
mod globals;
mod metadata;

use ir_core::{Global, GlobalId, Module, Threads};
use preisel_ir_analysis::verify_writable;

use super::parse_module;

const VALID_TEXT: &str = "
@variable = global i32 0
@alias = alias i32, ptr @variable
@ifunc = ifunc void (), ptr @resolver
declare void @callee(i32)
declare void @llvm.trap()
define ptr @resolver() { ret ptr null }
define void @f(ptr %p, i32 %x) personality ptr null {
entry:
  %load = load i32, ptr %p
  call void @callee(i32 %x)
  invoke void @callee(i32 %x) to label %exit unwind label %pad
pad:
  %exception = landingpad i32 cleanup
  br label %exit
exit:
  %phi = phi i32 [ 0, %entry ], [ 1, %pad ]
  ret void
}";

fn find_global(module: &Module, name: &str) -> GlobalId {
    module.find_global(name).unwrap_or_else(|| panic!("the module has no global @{name}"))
}

fn get_global<'a>(module: &'a mut Module, name: &str) -> &'a mut Global {
    module.global_mut(find_global(module, name))
}

/// For each of `cases`, calls `apply` with its edit on a valid module, and checks the resulting error message.
fn check_cases<Edit: Copy>(cases: &[(Edit, &str)], apply: impl Fn(&mut Module, Edit)) {
    assert_eq!(verify_writable(&parse_module(VALID_TEXT), Threads::ONE), Ok(()));
    let mut failures = Vec::new();
    for &(edit, expected) in cases {
        let mut module = parse_module(VALID_TEXT);
        apply(&mut module, edit);
        let actual = verify_writable(&module, Threads::ONE).map_or_else(|error| error.message, |()| "no error".into());
        if actual != expected {
            failures.push(format!("expected {expected:?}, got {actual:?}"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
