//! Upgrades Objective-C section names, and reference counting calls that predate the ARC intrinsics.

use ir_core::{CallSite, GlobalId, Inst, Intrinsic, Module, Op, Value};

use crate::flags::{self, MergeBehavior};

const MARKER: &str = "clang.arc.retainAutoreleasedReturnValueMarker";

/// The runtime functions `objc_NAME` that are now `llvm.objc.NAME`.
const RUNTIME_FUNCTIONS: &str = "autorelease autoreleasePoolPop autoreleasePoolPush autoreleaseReturnValue copyWeak destroyWeak \
    initWeak loadWeak loadWeakRetained moveWeak release retain retainAutorelease retainAutoreleaseReturnValue \
    retainAutoreleasedReturnValue retainBlock storeStrong storeWeak unsafeClaimAutoreleasedReturnValue retainedObject \
    unretainedObject unretainedPointer retain_autorelease sync_enter sync_exit arc_annotation_topdown_bbstart \
    arc_annotation_topdown_bbend arc_annotation_bottomup_bbstart arc_annotation_bottomup_bbend";

/// Removes the spaces after the commas in the section names of category lists.
pub(crate) fn upgrade_category_sections(module: &mut Module) {
    let old = module.globals().filter(|(_, global)| {
        !global.section.is_empty()
            && global.as_variable().is_some()
            && module.bytes(global.section).starts_with(b"__DATA, __objc_catlist")
    });
    for (id, section) in old.map(|(id, global)| (id, global.section)).collect::<Vec<_>>() {
        let parts: Vec<&[u8]> = module.bytes(section).split(|&byte| byte == b',').map(<[u8]>::trim_ascii).collect();
        module.global_mut(id).section = module.string(parts.join(&b','));
    }
}

/// Converts runtime calls to intrinsics if `module` predates them, which a marker in named metadata indicates.
pub(crate) fn upgrade_reference_counting(module: &mut Module) {
    redirect_calls(module, "clang.arc.use", Intrinsic::OBJC_CLANG_ARC_USE);
    let marker =
        module.named_nodes(MARKER).first().and_then(|&node| module.md_as_bytes(*module.md_operands(node).first()?));
    let Some(marker) = marker else { return };
    // The comment in the marker's assembly now starts with `;`.
    let parts: Vec<&[u8]> = marker.split(|&byte| byte == b'#').collect();
    let marker = module.md_string(parts.join(if parts.len() == 2 { &b';' } else { &b'#' }));
    flags::set_flag(module, MergeBehavior::Error, MARKER, marker);
    module.named_metadata.retain(|named| *named.name != *MARKER.as_bytes());
    for name in RUNTIME_FUNCTIONS.split(' ') {
        let intrinsic = Intrinsic::find(["objc.", &name.replace('_', ".")].concat().as_bytes())
            .unwrap_or_else(|| panic!("the runtime function objc_{name} has no intrinsic"));
        redirect_calls(module, &["objc_", name].concat(), intrinsic);
    }
}

/// Redirects the calls of the function `name` to `intrinsic`. Calls of another type are unchanged, and keep the
/// function.
fn redirect_calls(module: &mut Module, name: &str, intrinsic: Intrinsic) -> Option<()> {
    let old = module.find_global(name).filter(|&id| module.global(id).is_function())?;
    let ty = intrinsic.function_type(module, &[])?;
    let new = crate::intrinsics::declare(module, intrinsic, ty)?;
    let is_variadic = module.as_function(ty)?.variadic;
    let callers = module.bodies().filter(|body| body.operand_pool().contains(&old.into()));
    for id in callers.map(|body| body.id()).collect::<Vec<GlobalId>>() {
        let body = module.body_mut(id)?;
        for inst in body.insts_since(0).collect::<Vec<Inst>>() {
            if let (Op::Call(site), Some(&callee)) = (body.op(inst), body.operands(inst).first())
                && callee == old.into()
                && (site.ty == ty || is_variadic && body.result_type(inst) == ir_core::Type::VOID)
            {
                body.set_op(inst, Op::Call(CallSite { tail: site.tail, ..CallSite::new(ty) }));
                body.set_operand(inst, 0, new);
                body.set_attachments(inst, &[]);
            }
        }
    }
    if module.global(old).is_declaration() && !is_used(module, old) {
        module.remove_global(old);
    }
    Some(())
}

fn is_used(module: &Module, id: GlobalId) -> bool {
    let mut seen = hashbrown::HashSet::new();
    let in_bodies = module.bodies().flat_map(|body| body.insts_since(0).flat_map(|inst| body.operands(inst)));
    let in_metadata = module.nodes().flat_map(|(_, node)| node.operands()).filter_map(|&md| module.md_as_constant(md));
    let roots = in_bodies.copied().chain(in_metadata).chain(module.globals().flat_map(|(_, global)| global.operands()));
    let mut worklist: Vec<Value> = roots.filter(|&value| value.is_constant() && seen.insert(value)).collect();
    while let Some(constant) = worklist.pop().and_then(|value| module.constant(value)) {
        if constant.global() == Some(id) {
            return true;
        }
        worklist.extend(constant.operands().iter().filter(|&&operand| seen.insert(operand)));
    }
    false
}
