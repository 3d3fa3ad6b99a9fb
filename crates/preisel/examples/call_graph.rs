//! Prints the callees of each function, with the source line of each call.
//!
//!     cargo run --example call_graph -- samples/counter.ll

use std::error::Error;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args().nth(1).ok_or("usage: call_graph FILE")?;
    let module = preisel::read(&path, fs::read(&path)?)?;
    for function in module.bodies() {
        println!("{}", module.global(function.id()).display_name());
        let calls = function.all_insts().filter_map(|inst| function.call(inst));
        for call in calls.filter(|call| call.intrinsic(&module).is_none()) {
            let callee = call.direct_callee(&module).map_or("a pointer".into(), |callee| callee.display_name());
            match module.source_position(function.location(call.inst)) {
                Some(position) => println!("  calls {callee} at {position}"),
                None => println!("  calls {callee}"),
            }
        }
    }
    Ok(())
}
