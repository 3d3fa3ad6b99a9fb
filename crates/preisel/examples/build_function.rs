//! Builds and prints a program that sums 1 to 10 in an atomic variable, and exits with the sum.
//!
//!     cargo run --example build_function

use preisel::ir::{Access, Align, BinaryOp, IntPredicate, Ordering, RmwOp, Type};

fn main() -> Result<(), preisel::Error> {
    let mut module = preisel::new_module("sum", "x86_64-linux-gnu");
    let sum = module.add_variable("sum", module.zero(Type::I32));
    let main = module.add_function("main", Type::I32, &[]);

    module.edit(main, |function| {
        let [entry, body, done] = ["entry", "loop", "done"].map(|name| function.append_block(name));
        let [one, ten] = [1, 10].map(|number| function.module.const_int(Type::I32, number));
        let atomic = Access::atomic(Align::at_least(4), Ordering::SeqCst);

        let mut b = function.builder_at_end(entry);
        b.jump(body);

        b.switch_to(body);
        let phi = b.phi(Type::I32, &[(one, entry)]);
        let i = b.named(phi, "i");
        b.atomic_rmw(RmwOp::Add, sum.into(), i, atomic);
        let next = b.binary(BinaryOp::Add, i, one);
        b.add_incoming(phi, next, body);
        let more = b.icmp(IntPredicate::Sle, next, ten);
        b.branch(more, body, done);

        b.switch_to(done);
        let result = b.load(Type::I32, sum.into(), atomic);
        b.ret(Some(result.into()));
    });

    preisel::verify(&module)?;
    print!("{}", preisel::to_text(&module));
    Ok(())
}
