//! `xcore-lower-thread-local`. XCore has a fixed number of threads and no thread-local storage, so each thread-local
//! variable becomes an array with one copy for each thread.

mod legality;
mod uses;

use cranelift_entity::EntitySet;
use ir_core::{
    Global, GlobalId, GlobalKind, Module, ModulePass, OptionKind, Pass, PassError, PassInfo, PassOption, Report, Str,
    Type, Value,
};

const MAX_THREADS: PassOption = PassOption {
    name: "xcore-max-threads",
    summary: "the number of copies of each thread-local variable",
    kind: OptionKind::Number { default: 8, min: 1, max: 65536 },
};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "xcore-lower-thread-local",
    summary: "replace each thread-local variable with an array of one copy per thread",
    needs_target: false,
    options: &[MAX_THREADS],
    create: |_, options| Pass::Module(Box::new(LowerThreadLocal { threads: options.number(&MAX_THREADS) })),
};

/// The pass `xcore-lower-thread-local`.
#[derive(Clone, Copy, Debug)]
pub struct LowerThreadLocal {
    /// The number of copies of each variable. It must be equal in all modules of a program.
    pub threads: u32,
}

fn is_thread_local_variable(global: &Global) -> bool {
    global.thread_local.is_some() && global.as_variable().is_some()
}

impl ModulePass for LowerThreadLocal {
    fn name(&self) -> &str {
        PASS.name
    }

    fn run(&self, module: &mut Module, report: &mut Report) -> Result<bool, PassError> {
        let variables: Vec<GlobalId> =
            module.globals().filter(|(_, global)| is_thread_local_variable(global)).map(|(id, _)| id).collect();
        if module.globals().all(|(_, global)| global.thread_local.is_none()) {
            return Ok(false);
        }
        legality::check(module, &variables)?;
        // The array reuses the variable's id, so metadata and lists such as `@llvm.used` still refer to it.
        let mut arrays = EntitySet::new();
        for variable in variables {
            arrays.insert(variable);
            *module.global_mut(variable) = self.create_array(module, variable);
            module.move_to_end(variable);
            report.count("thread-local variables lowered");
        }
        let mut rewriter = uses::Rewriter::new(arrays);
        for function in module.bodies().map(|body| body.id()).collect::<Vec<_>>() {
            module.edit(function, |editor| rewriter.rewrite(editor));
        }
        Ok(true)
    }
}

impl LowerThreadLocal {
    /// Creates the array that replaces `variable`.
    fn create_array(&self, module: &Module, variable: GlobalId) -> Global {
        let old = module.global(variable);
        // Every copy must have the variable's alignment, not just the first.
        let size = module.alloc_size(old.value_type);
        let padding = old.align.map_or(0, |align| align.round_up(size).wrapping_sub(size));
        let padding = (padding > 0).then(|| module.array_type(Type::I8, padding));
        let element = padding.map_or(old.value_type, |padding| module.struct_type(&[old.value_type, padding]));
        let ty = module.array_type(element, self.threads.into());
        let repeat = |first: Value| {
            let copy = padding.map_or(first, |padding| module.const_aggregate(element, &[first, module.zero(padding)]));
            module.const_aggregate(ty, &vec![copy; self.threads as usize])
        };
        let mut kind = old.kind.clone();
        if let GlobalKind::Variable(variable) = &mut kind {
            variable.initializer = variable.initializer.map(repeat);
        }
        let section = module.bytes(old.section);
        let is_thread_section =
            [&b".tdata"[..], b".tbss"].iter().any(|name| matches!(section.strip_prefix(*name), Some([] | [b'.', ..])));

        let mut array = Global::new(old.name(), ty, kind);
        array.address_space = old.address_space;
        array.linkage = old.linkage;
        array.visibility = old.visibility;
        array.dll_storage = old.dll_storage;
        array.unnamed_addr = old.unnamed_addr;
        array.dso_local = old.dso_local;
        array.section = if is_thread_section { Str::EMPTY } else { old.section };
        array.partition = old.partition;
        array.comdat = old.comdat;
        array.align = old.align;
        array.attributes = old.attributes;
        array
    }
}
