//! Views of `call`, `invoke` and `callbr`.

use super::Function;
use super::undo::Undo;
use crate::{AttrKind, AttrSlot, Attribute, CallSite, Global, Inst, Intrinsic, Module, Str, Value};

/// The tag and the operand count of an operand bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BundleShape {
    /// The tag.
    pub tag: Str,
    /// The number of operands.
    pub len: u32,
}

/// The parts of a `call`, `invoke` or `callbr`.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The instruction.
    pub inst: Inst,
    /// Its type, attributes, convention and tail marker.
    pub site: CallSite,
    /// The called value.
    pub callee: Value,
    /// The arguments.
    pub args: &'a [Value],
    /// The shapes of its operand bundles.
    pub bundle_shapes: &'a [BundleShape],
    /// The operands of all its bundles.
    pub bundle_operands: &'a [Value],
    /// Its successors, as operands.
    pub targets: &'a [Value],
}

impl<'a> Call<'a> {
    /// Returns the tag and the operands of each bundle.
    pub fn bundles(&self) -> impl Iterator<Item = (Str, &'a [Value])> + use<'a> {
        let mut rest = self.bundle_operands;
        self.bundle_shapes.iter().map_while(move |shape| Some((shape.tag, rest.split_off(..shape.len as usize)?)))
    }

    /// Returns the callee, if it is a function whose type equals that of the call.
    #[inline(always)]
    pub fn direct_callee<'m>(&self, module: &'m Module) -> Option<&'m Global> {
        Some(module.global(self.callee.as_global()?))
            .filter(|callee| callee.is_function() && callee.value_type == self.site.ty)
    }

    /// Returns the intrinsic that is called.
    #[inline]
    pub fn intrinsic(&self, module: &Module) -> Option<Intrinsic> {
        self.direct_callee(module)?.intrinsic()
    }

    /// Returns whether the callee is inline assembly.
    pub fn is_inline_asm(&self, module: &Module) -> bool {
        matches!(module.constant(self.callee), Some(crate::Constant::InlineAsm(_)))
    }

    /// Returns the attribute `kind` in `slot` of the call site or, if it is absent there, of the direct callee.
    pub fn attribute(&self, module: &Module, slot: AttrSlot, kind: AttrKind) -> Option<Attribute> {
        let of_callee = || module.attributes_at(self.direct_callee(module)?.attributes, slot).get(kind);
        module.attributes_at(self.site.attributes, slot).get(kind).or_else(of_callee)
    }

    /// Returns whether [`Call::attribute`] finds `kind` in `slot`.
    #[inline]
    pub fn has_attribute(&self, module: &Module, slot: AttrSlot, kind: AttrKind) -> bool {
        self.direct_callee(module).is_some_and(|callee| module.attributes_at(callee.attributes, slot).has(kind))
            || module.attributes_at(self.site.attributes, slot).has(kind)
    }
}

impl Function {
    /// Returns the parts of `inst`, if it is a `call`, `invoke` or `callbr` that has its callee and its targets.
    #[inline(always)]
    pub fn call(&self, inst: Inst) -> Option<Call<'_>> {
        let op = self.op(inst);
        let site = op.call_site()?;
        let (&callee, rest) = self.operands(inst).split_first()?;
        let (rest, targets) = rest.split_at(rest.len().checked_sub(op.call_target_count())?);
        let (bundle_shapes, in_bundles) =
            if self.bundles.is_empty() { (&[][..], 0) } else { self.get_bundle_shapes(inst) };
        let (args, bundle_operands) = rest.split_at(rest.len().checked_sub(in_bundles)?);
        Some(Call { inst, site, callee, args, bundle_shapes, bundle_operands, targets })
    }

    /// Returns the shapes of the bundles of `inst`, and their total operand count.
    #[inline(never)]
    fn get_bundle_shapes(&self, inst: Inst) -> (&[BundleShape], usize) {
        let shapes = self.bundles.get(&inst).map_or(&[][..], |shapes| shapes);
        (shapes, shapes.iter().map(|shape| shape.len as usize).sum())
    }

    /// Sets the `shapes` that partition the operands after the arguments of the call `inst` into bundles.
    pub fn set_bundles(&mut self, inst: Inst, shapes: &[BundleShape]) {
        self.write_bundles(inst, (!shapes.is_empty()).then(|| shapes.into()));
    }

    pub(super) fn write_bundles(&mut self, inst: Inst, shapes: Option<Box<[BundleShape]>>) {
        let old = match shapes {
            Some(shapes) => self.bundles.insert(inst, shapes),
            None => self.bundles.remove(&inst),
        };
        self.log(Undo::Bundles(inst, old));
    }
}
