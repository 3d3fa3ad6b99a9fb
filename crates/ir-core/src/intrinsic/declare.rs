//! Declaring and calling intrinsics.

use crate::{Builder, Editor, GlobalId, Inst, Intrinsic, Type, Value};

impl Editor<'_> {
    /// Returns the declaration of `intrinsic` for the types `overloads`, and adds it to the module if it is absent.
    ///
    /// # Panics
    /// If `overloads` is invalid for `intrinsic`, in which case [`Intrinsic::function_type`] returns `None`.
    pub fn declare_intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[Type]) -> GlobalId {
        let module = self.module;
        let name = intrinsic.mangled_name(module, overloads);
        module.find_global(&name).unwrap_or_else(|| {
            let ty = intrinsic
                .function_type(module, overloads)
                .unwrap_or_else(|| panic!("invalid overloaded types in {}", String::from_utf8_lossy(&name)));
            self.declare_function(name, ty, intrinsic.attributes(module, ty))
        })
    }
}

impl Builder<'_> {
    /// Creates a `call` of `intrinsic` with `args`, declared by [`Editor::declare_intrinsic`] for `overloads`.
    pub fn call_intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[Type], args: &[Value]) -> Inst {
        let callee = self.declare_intrinsic(intrinsic, overloads);
        self.call_function(callee, args)
    }
}
