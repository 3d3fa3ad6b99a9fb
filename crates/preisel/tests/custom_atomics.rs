//! A custom backend that emits its compare-exchange loop itself.

use preisel::ir::{
    Arch, Atomic, AtomicKind, Builder, Decision, Editor, Inst, Strategy, Subtarget, Target, TargetLowering, Triple,
};
use preisel::{Backend, Pipeline, Profile, Registry};

struct LoopTarget;

impl Target for LoopTarget {
    fn name(&self) -> &str {
        "loop"
    }

    fn accepts(&self, triple: &Triple) -> bool {
        triple.arch == Arch::Hexagon
    }

    fn lowering(&self, _: &Subtarget) -> Box<dyn TargetLowering> {
        Box::new(LoopTarget)
    }
}

impl TargetLowering for LoopTarget {
    fn max_atomic_bits(&self) -> u64 {
        64
    }

    fn decide(&self, _: &Editor<'_>, atomic: &Atomic) -> Decision {
        match atomic.kind {
            AtomicKind::Rmw(_) => Strategy::Custom.because("the target builds the loop"),
            AtomicKind::Load if atomic.bits == 64 => Strategy::Cas.because("only cmpxchg has 64 bits"),
            _ => Strategy::Keep.because("the target has an instruction for it"),
        }
    }

    fn expand(&self, builder: &mut Builder<'_>, atomic: &Atomic) -> Option<Inst> {
        let AtomicKind::Rmw(op) = atomic.kind else { return None };
        let old = builder.compare_exchange_loop(
            atomic,
            |builder, old| builder.emit_rmw_result(op, old, atomic.value, false),
            |builder, old, new| {
                let pair = builder.cmpxchg(atomic.access, [atomic.pointer, old, new]);
                builder.unpack_cmpxchg(pair.into())
            },
        );
        builder.replace_and_erase(atomic.inst, old);
        None
    }
}

/// Expands an `atomicrmw` of the integer type `ty`, and returns the first instruction of its function.
fn expand_and_get_first_inst(ty: &str) -> String {
    let mut registry = Registry::default();
    registry.add(Backend::new(LoopTarget));
    let mut pipeline = Pipeline::with_registry(&Profile::default(), registry).unwrap();
    pipeline.add("atomic-expand").unwrap();
    let body = format!("atomicrmw add ptr %p, {ty} 1 syncscope(\"singlethread\") seq_cst\nret void");
    let text = format!("target triple = \"hexagon\"\ndefine void @f(ptr %p) {{\n{body}\n}}\n");
    let mut module = pipeline.read("loop.ll", text.as_str()).unwrap();
    pipeline.run(&mut module).unwrap();
    preisel::to_text(&module).lines().find_map(|line| line.strip_prefix("  ")).unwrap().to_owned()
}

#[test]
fn initial_load_is_monotonic() {
    let expected = "%1 = load atomic i32, ptr %p syncscope(\"singlethread\") monotonic, align 4";
    assert_eq!(expand_and_get_first_inst("i32"), expected);
}

#[test]
fn initial_load_is_expanded() {
    let expected = "%1 = cmpxchg ptr %p, i64 0, i64 0 syncscope(\"singlethread\") monotonic monotonic, align 8";
    assert_eq!(expand_and_get_first_inst("i64"), expected);
}
