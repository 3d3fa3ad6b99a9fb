//! `arm-isolate-cmpxchg`: copies the expected value of a narrow `cmpxchg` to a separate register.
//!
//! For an `i8` or `i16`, `llc-22 -O0` clears the upper bits of that value's register in place, even if the register
//! also holds a wider value that is still needed: the source of a `trunc`, the result of a `sext`, an equal constant.
//! Any pass that reuses a value can bring that about, so every pipeline ends with this one.

use ir_core::{
    AttrKind, AttrSlot, CallSite, CastOp, Constant, Editor, EntityRef, FunctionPass, InlineAsm, Inst, Op, Pass,
    PassError, PassInfo, RemarkKind, Report, Subtarget, Type, Value, ValueKind,
};

pub(crate) const INFO: PassInfo = PassInfo {
    name: "arm-isolate-cmpxchg",
    summary: "copy the expected value of a narrow cmpxchg, whose register llc overwrites at -O0",
    needs_target: false,
    options: &[],
    create: |subtarget, _| Pass::Function(Box::new(Isolate { applies: is_required(subtarget) })),
};

/// Returns whether the code generator has the bug on `subtarget`.
pub(crate) fn is_required(subtarget: &Subtarget) -> bool {
    subtarget.triple.arch.is_arm_or_thumb() && subtarget.level == 0
}

const EXPECTED: usize = 1;

struct Isolate {
    applies: bool,
}

impl FunctionPass for Isolate {
    fn name(&self) -> &str {
        INFO.name
    }

    fn scheduling(&self) -> ir_core::Scheduling {
        ir_core::Scheduling::Sequence
    }

    fn run(&self, editor: &mut Editor<'_>, report: &mut Report) -> Result<bool, PassError> {
        if !self.applies || !editor.may_have_atomics() {
            return Ok(false);
        }
        let exchanges = editor.all_insts().filter(|&inst| matches!(editor.op(inst), Op::CmpXchg { .. }));
        let at_risk: Vec<Inst> = exchanges.filter(|&exchange| may_be_clobbered(editor, exchange)).collect();
        for &exchange in &at_risk {
            copy_expected(editor, exchange);
            report.count("expected values copied");
            report.remark(RemarkKind::Passed, "Isolated", editor, exchange, || {
                "copied the expected value of a narrow cmpxchg, because llc overwrites its register at -O0".to_owned()
            });
        }
        Ok(!at_risk.is_empty())
    }
}

/// Returns whether the expected value is narrow, and another value may need bits above it that are set in its register.
fn may_be_clobbered(editor: &Editor<'_>, exchange: Inst) -> bool {
    let value = editor.operand(exchange, EXPECTED);
    let (module, ty) = (editor.module, editor.ty(value));
    if ty != Type::I8 && ty != Type::I16 {
        return false;
    }
    match value.kind() {
        ValueKind::Arg(arg) => {
            module.attributes_at(editor.global().attributes, AttrSlot::Param(arg.index())).has(AttrKind::SignExt)
        }
        ValueKind::Inst(_) if is_retry_value(editor, value, exchange) => false,
        ValueKind::Inst(inst) => editor.call(inst).is_none_or(|call| call.callee != create_opaque_copy(editor, ty)),
        // A constant is sign-extended into its register.
        _ => module.as_i64(value).is_none_or(|number| number < 0),
    }
}

/// Returns whether `value` is the PHI of a retry loop around `exchange`, or a cast of that PHI to an integer. Such a
/// PHI has a separate register, whereas another PHI may be folded to its only input.
fn is_retry_value(editor: &Editor<'_>, value: Value, exchange: Inst) -> bool {
    let strip_bitcast = |value| match editor.defining_op(value) {
        Some((Op::Cast(CastOp::Bitcast), &[source])) => source,
        _ => value,
    };
    let source = strip_bitcast(value);
    let Some(phi) = source.as_inst().filter(|&inst| editor.op(inst) == Op::Phi) else { return false };
    let retried = editor.incoming(phi).next_back().and_then(|(input, _)| editor.defining_op(strip_bitcast(input)));
    matches!(retried, Some((Op::ExtractValue, &[result, ..])) if result == exchange.into())
        && (source == value || editor.users(value).all(|user| user == exchange))
}

/// Returns empty inline assembly whose result of type `ty` is its operand. The code generator eliminates every simpler
/// copy.
fn create_opaque_copy(editor: &Editor<'_>, ty: Type) -> Value {
    let module = editor.module;
    let asm = InlineAsm {
        ty: module.function_type(ty, &[ty]),
        text: module.string(""),
        constraints: module.string("=r,0"),
        side_effects: false,
        align_stack: false,
        intel_dialect: false,
        unwind: false,
    };
    module.make_constant(Type::PTR, Constant::InlineAsm(asm))
}

fn copy_expected(editor: &mut Editor<'_>, exchange: Inst) {
    let (module, expected) = (editor.module, editor.operand(exchange, EXPECTED));
    let ty = editor.ty(expected);
    let mut site = CallSite::new(module.function_type(ty, &[ty]));
    site.attributes = module.with_attribute(site.attributes, AttrSlot::Function, AttrKind::NoUnwind);
    if editor.function_attributes().has(AttrKind::StrictFp) {
        site.attributes = module.with_attribute(site.attributes, AttrSlot::Function, AttrKind::StrictFp);
    }
    let callee = create_opaque_copy(editor, ty);
    let copy = editor.builder_before(exchange).call_with(site, callee, &[expected]);
    editor.set_operand(exchange, EXPECTED, copy);
}
