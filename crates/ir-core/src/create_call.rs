//! Creation of calls. Every call that a builder creates goes through [`Builder::create_call`].

use smallvec::SmallVec;

use crate::{
    AttrKind, AttrList, AttrSlot, Builder, BundleShape, Call, CallSite, Funclet, GlobalId, Inst, InstFlags, Module, Op,
    Str, Type, Value,
};

/// The operand bundles of a call that is about to be created.
#[derive(Clone, Debug, Default)]
pub struct OperandBundles {
    shapes: SmallVec<BundleShape, 2>,
    operands: SmallVec<Value, 4>,
}

impl OperandBundles {
    /// Copies the bundles of `call`.
    pub fn from_call(call: &Call<'_>) -> OperandBundles {
        OperandBundles { shapes: call.bundle_shapes.into(), operands: call.bundle_operands.into() }
    }

    /// Appends a bundle with `tag` and `operands`.
    pub fn push(&mut self, tag: Str, operands: &[Value]) {
        self.shapes.push(BundleShape { tag, len: operands.len() as u32 });
        self.operands.extend_from_slice_copy(operands);
    }
}

impl CallSite {
    /// Returns the call site of a direct call of `callee` with the function type `ty` and the callee's calling
    /// convention. An extension in `attributes` that contradicts the callee's declaration is replaced by the declared
    /// one.
    pub fn for_callee(module: &Module, callee: GlobalId, ty: Type, mut attributes: AttrList) -> CallSite {
        use AttrKind::{SignExt, ZeroExt};
        let global = module.global(callee);
        for slot in (0..module.attr_sets(attributes).len()).map(AttrSlot::Param) {
            for (requested, declared) in [(SignExt, ZeroExt), (ZeroExt, SignExt)] {
                if module.attributes_at(attributes, slot).has(requested)
                    && module.attributes_at(global.attributes, slot).has(declared)
                {
                    attributes = module.without_attributes(attributes, slot, |found| found.kind() == Some(requested));
                    attributes = module.with_attribute(attributes, slot, declared);
                }
            }
        }
        CallSite {
            ty,
            attributes,
            conv: global.as_function().map(|header| header.conv).unwrap_or_default(),
            tail: None,
        }
    }
}

impl Builder<'_> {
    /// Creates the `call`, `invoke` or `callbr` that `op` describes; `targets` are its successors.
    ///
    /// Inside a funclet, adds the `"funclet"` bundle if the call requires one and `bundles` has none. The insertion
    /// block must already be reachable, or its funclet is unknown.
    pub fn create_call(
        &mut self,
        op: Op,
        callee: Value,
        args: &[Value],
        mut bundles: OperandBundles,
        targets: &[Value],
    ) -> Inst {
        let (module, block) = (self.module, self.block());
        if self.has_personality()
            && op.call_site().is_some_and(|site| needs_funclet_bundle(module, site, callee))
            && !bundles.shapes.iter().any(|shape| module.bytes(shape.tag) == b"funclet")
            && let Funclet::Pad(pad) = self.find_funclet(block)
        {
            bundles.push(module.string("funclet"), &[pad.into()]);
        }
        let operands: SmallVec<Value, 8> =
            [&[callee], args, &bundles.operands, targets].into_iter().flatten().copied().collect();
        let call = self.create_inst(op, InstFlags::empty(), Type::VOID, &operands);
        if !bundles.shapes.is_empty() {
            self.set_bundles(call, &bundles.shapes);
        }
        call
    }

    /// Creates a `call` of `callee` with `args`, using the callee's function type and calling convention.
    pub fn call_function(&mut self, callee: GlobalId, args: &[Value]) -> Inst {
        let site = CallSite::for_callee(self.module, callee, self.module.global(callee).value_type, AttrList::EMPTY);
        self.call_with(site, callee.into(), args)
    }

    /// Creates a `call` of `callee` with `site` and `args`. Its only bundle is the one that [`Builder::create_call`]
    /// may add.
    pub fn call_with(&mut self, site: CallSite, callee: Value, args: &[Value]) -> Inst {
        self.create_call(Op::Call(site), callee, args, OperandBundles::default(), &[])
    }
}

/// Returns whether the code generator treats a call of `callee` in a funclet as unreachable unless it has the bundle.
/// Inline assembly is exempt, as are the `nounwind` intrinsics outside the Objective-C runtime.
fn needs_funclet_bundle(module: &Module, site: CallSite, callee: Value) -> bool {
    let Some(global) = callee.as_global().map(|id| module.global(id)) else {
        return !matches!(module.constant(callee), Some(crate::Constant::InlineAsm(_)));
    };
    let is_nounwind = |list| module.attributes_at(list, AttrSlot::Function).has(AttrKind::NoUnwind);
    global.intrinsic().is_none_or(|intrinsic| {
        intrinsic.name().starts_with("objc.") || !is_nounwind(global.attributes) && !is_nounwind(site.attributes)
    })
}
