//! The interface of upgrade rules. The module is not verified yet, so operations that depend on a type return `Option`.

use std::ops::{Deref, DerefMut};

use ir_core::{
    AttrList, Builder, CallSite, CastOp, GlobalId, Inst, Intrinsic, Md, MdKind, Module, Op, PassError, Place, Type,
    Value, VectorType,
};
use smallvec::SmallVec;

/// Builds the replacement of one call. For a `void` call, the returned value is ignored.
pub(super) type Rule = fn(&mut LegacyCall<'_>) -> Option<Value>;

/// The successful result of a rule for a `void` call.
pub(super) const VOID_RESULT: Option<Value> = Some(Value::TRUE);

pub(super) type Values = SmallVec<Value, 8>;

/// A call of a legacy intrinsic, with a builder positioned before it.
pub(super) struct LegacyCall<'a> {
    builder: Builder<'a>,
    pub inst: Inst,
    pub site: CallSite,
    /// The name of the legacy intrinsic, without `llvm.`.
    pub callee_name: &'a str,
    pub args: Values,
    pub result: Type,
    /// The function that [`Plan::Retype`](super::Plan::Retype) declared.
    replacement: Option<GlobalId>,
    /// Whether the new result takes the name of the legacy call.
    pub keeps_name: bool,
    new_kinds: Vec<MdKind>,
}

impl<'a> Deref for LegacyCall<'a> {
    type Target = Builder<'a>;
    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for LegacyCall<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

/// A pending rewrite of the call `inst` of `old` in `function`.
#[derive(Clone, Copy)]
pub(super) struct Rewrite {
    pub function: GlobalId,
    pub inst: Inst,
    pub old: GlobalId,
    pub rule: Rule,
    pub replacement: Option<GlobalId>,
}

impl Rewrite {
    /// Replaces the call with the instructions that the rule builds.
    pub fn run(self, module: &mut Module) -> Result<(), PassError> {
        let place = Place::Inst(self.function, self.inst);
        replace_call(module, self)
            .ok_or_else(|| super::create_upgrade_error(module, self.old, place, super::CALL_MISMATCH))
    }
}

fn replace_call(module: &mut Module, Rewrite { function, inst, old, rule, replacement }: Rewrite) -> Option<()> {
    let new_kinds = module.edit(function, |editor| {
        let call = editor.call(inst)?;
        let (site, args, result) = (call.site, call.args.into(), editor.result_type(inst));
        // A rule with a replacement would cast the result, and hide a mismatch between the call and its declaration.
        let declared = editor.module.as_function(editor.module.global(old).value_type)?.result;
        (replacement.is_none() || declared == result).then_some(())?;
        let callee_name = &str::from_utf8(editor.module.global(old).name()).ok()?["llvm.".len()..];
        let (builder, keeps_name) = (editor.builder_before(inst), replacement.is_some());
        let mut call = LegacyCall {
            builder,
            inst,
            site,
            callee_name,
            args,
            result,
            replacement,
            keeps_name,
            new_kinds: Vec::new(),
        };
        let value = rule(&mut call)?;
        if result != Type::VOID {
            (call.ty(value) == result).then_some(())?;
            if call.keeps_name && !call.args.contains(&value) {
                call.take_name(value, inst);
            }
            call.replace_all_uses_with(inst, value);
        }
        call.erase_unused(inst);
        Some(call.new_kinds)
    })?;
    new_kinds.into_iter().for_each(|kind| module.declare_md_kind(kind));
    Some(())
}

impl LegacyCall<'_> {
    /// Returns the first `N` arguments.
    pub fn get_args<const N: usize>(&self) -> Option<[Value; N]> {
        self.args.first_chunk().copied()
    }

    pub fn arg(&self, index: usize) -> Option<Value> {
        self.args.get(index).copied()
    }

    /// Returns the argument at `index` if it is an integer constant.
    pub fn get_immediate(&self, index: usize) -> Option<u64> {
        self.module.as_u64(self.arg(index)?)
    }

    /// Returns `value` as a constant of the integer or integer vector type `ty`.
    pub fn const_int(&self, ty: Type, value: i64) -> Option<Value> {
        self.module.scalar_type(ty).is_int().then(|| self.module.const_int(ty, value))
    }

    pub fn get_vector_type(&self, value: Value) -> Option<VectorType> {
        self.module.as_vector(self.ty(value))
    }

    pub fn bitcast(&mut self, value: Value, to: Type) -> Value {
        self.cast(CastOp::Bitcast, value, to)
    }

    /// Emits `xor value, -1`.
    pub fn invert(&mut self, value: Value) -> Option<Value> {
        self.module.scalar_type(self.ty(value)).is_int().then(|| self.not(value))
    }

    /// Calls `intrinsic` with the overloaded types that the result and the arguments imply.
    pub fn call(&mut self, intrinsic: Intrinsic, result: Type, args: &[Value]) -> Option<Value> {
        let params: SmallVec<Type, 8> = args.iter().map(|&arg| self.ty(arg)).collect();
        let ty = self.module.function_type(result, &params);
        let overloads = intrinsic.overloads_of(self.module, ty)?;
        let callee = self.declare_intrinsic(intrinsic, &overloads);
        Some(self.call_with(CallSite::new(ty), callee.into(), args).into())
    }

    /// Calls `intrinsic` with a result of the type of the first of `args`.
    pub fn call_with_same_type(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Value> {
        self.call(intrinsic, self.ty(*args.first()?), args)
    }

    /// Calls the function that the plan declared.
    pub fn call_replacement(&mut self, args: &[Value]) -> Option<Value> {
        let replacement = self.replacement?;
        Some(self.call_function(replacement, args).into())
    }

    /// Returns the current intrinsic that has the name of the legacy callee.
    pub fn find_replacement_by_name(&self) -> Option<Intrinsic> {
        self.module.global(self.operand(self.inst, 0).as_global()?).intrinsic()
    }

    /// Returns the parameter types of the function that the plan declared.
    fn get_replacement_params(&self) -> Option<SmallVec<Type, 8>> {
        Some(self.module.as_function(self.module.global(self.replacement?).value_type)?.params.into())
    }

    /// The rule that calls the replacement with each argument cast to its new type, and zero for added parameters.
    pub fn convert_call(call: &mut LegacyCall<'_>) -> Option<Value> {
        let mut args = Values::new();
        for (index, ty) in call.get_replacement_params()?.into_iter().enumerate() {
            let arg = call.arg(index).unwrap_or_else(|| call.module.zero(ty));
            args.push(call.coerce(arg, ty));
        }
        let new = call.call_replacement(&args)?;
        let old = call.inst;
        call.take_name(new, old);
        call.keeps_name = false;
        Some(call.coerce(new, call.result))
    }

    /// Casts `value` to the type `to` with an integer resize, an address space cast or a bitcast.
    pub fn coerce(&mut self, value: Value, to: Type) -> Value {
        match self.ty(value) {
            from if from.is_int() && to.is_int() => self.resize(value, to, true),
            from if from.is_ptr() && to.is_ptr() => self.cast(CastOp::AddrSpaceCast, value, to),
            _ => self.bitcast(value, to),
        }
    }

    /// Names `new` after the legacy call, with a numeric suffix.
    pub fn copy_name_with_suffix(&mut self, new: Value) -> Value {
        let name = self.name(self.inst).to_vec();
        self.set_name(new, name);
        new
    }

    /// Sets the `attributes` of the call `new`.
    pub fn set_attributes(&mut self, new: Value, attributes: AttrList) -> Option<Value> {
        let inst = new.as_inst()?;
        let site = self.op(inst).call_site()?;
        self.set_op(inst, Op::Call(CallSite { attributes, ..site }));
        Some(new)
    }

    /// Copies the attachments and the tail marker of the legacy call to the call `new`.
    pub fn copy_call_properties(&mut self, new: Value) -> Option<Value> {
        let (inst, attachments) = (new.as_inst()?, self.attachments(self.inst).to_vec());
        let site = CallSite { tail: self.site.tail, ..self.op(inst).call_site()? };
        self.set_op(inst, Op::Call(site));
        self.set_attachments(inst, &attachments);
        Some(new)
    }

    /// Attaches `node` to `inst`, under a kind that may be new to the module.
    pub fn attach_metadata(&mut self, inst: Inst, kind: &str, node: Md) {
        let kind = self.module.md_kind(kind);
        self.new_kinds.push(kind);
        self.set_attachment(inst, kind, node);
    }
}
