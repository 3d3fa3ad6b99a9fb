//! Rejects coroutines: the code generator requires them to be split, and no pass does that.

use ir_core::{AttrKind, AttrSlot, Function, Module, ModulePass, PassError, Place, Report, Value};

/// The pass `reject-coroutines`.
pub(super) struct RejectCoroutines;

impl ModulePass for RejectCoroutines {
    fn name(&self) -> &str {
        "reject-coroutines"
    }

    fn run(&self, module: &mut Module, _: &mut Report) -> Result<bool, PassError> {
        let is_intrinsic = |id| module.global(id).name().starts_with(b"llvm.coro.");
        let has_intrinsics: bool = module.globals().any(|(id, _)| is_intrinsic(id));
        let find_cause = |body: &Function| {
            if module.attributes_at(body.get_attributes(module), AttrSlot::Function).has(AttrKind::PresplitCoroutine) {
                return Some("is a presplitcoroutine".to_owned());
            }
            let callees = body
                .insts_since(0)
                .take_while(|_| has_intrinsics)
                .filter_map(|inst| body.call(inst))
                .map(|call| call.callee);
            let intrinsic = callees.filter_map(Value::as_global).find(|&id| is_intrinsic(id))?;
            Some(format!("calls @{}", module.global(intrinsic).name().escape_ascii()))
        };
        let Some((id, cause)) = module.bodies().find_map(|body| Some((body.id(), find_cause(body)?))) else {
            return Ok(false);
        };
        let name = module.global(id).name().escape_ascii();
        let message: String = format!(
            "function @{name} {cause}, and preisel does not lower coroutines; \
             run opt -passes='coro-early,cgscc(coro-split),coro-cleanup' first"
        );
        Err(PassError::new(Place::Global(id), message))
    }
}
