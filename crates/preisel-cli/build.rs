//! Sets link options that reduce startup time: for a small module, loading the binary is a third of the run.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_native = env::var("HOST") == env::var("TARGET");
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is_native && !is_static && env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        // A fixed address avoids relocations, and a static unwinder avoids loading one shared library.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
