//! The table of passes. Help, the parsing of `-passes`, options and timing all come from it.
//!
//! A pass that serves every target has a row in [`GENERIC`]. The optimiser has its own table. A backend lists its passes in
//! [`Target::passes`], and defines `default` in [`Target::default_pipeline`].

mod dot;
mod syntax;
mod uniformity;

use std::sync::Arc;

use ir_core::{
    FunctionPass, Module, ModulePass, OptLevel, Pass, PassError, PassInfo, PassOption, PassOptions, Report, Subtarget,
    Target, Threads, format_unknown_name_error,
};
pub(crate) use syntax::{PipelineEntry, parse_pipeline};
use transforms_generic::LoadPre;

use crate::backends::format_missing_backend_error;
use crate::{Backend, Error, Registry};

const GENERIC: &[RegisteredPass] = &[
    RegisteredPass {
        name: "call-combine",
        summary: "fold calls, intrinsics and library calls",
        options: &[],
        factory: PassFactory::Generic(|cx| {
            let folds = cx.backend.and_then(|backend| backend.folds.clone());
            Ok(Pass::Function(Box::new(transforms_generic::CallCombine::new(folds))))
        }),
    },
    RegisteredPass {
        name: "simplify",
        summary: "replace instructions by constants and existing values",
        options: &[],
        factory: PassFactory::Generic(|_| Ok(Pass::Function(Box::new(transforms_generic::Simplify)))),
    },
    RegisteredPass {
        name: "dce",
        summary: "erase unused instructions that have no effect",
        options: &[],
        factory: PassFactory::Generic(|_| Ok(Pass::Function(Box::new(transforms_generic::Dce)))),
    },
    RegisteredPass {
        name: "load-pre",
        summary: "remove loads whose value is known, and move partly redundant ones",
        options: LoadPre::OPTIONS,
        factory: PassFactory::Generic(|cx| Ok(Pass::Function(Box::new(LoadPre::new(cx.options))))),
    },
    RegisteredPass {
        name: "atomic-expand",
        summary: "rewrite atomics into what the target can select",
        options: &[],
        factory: PassFactory::Generic(|cx| {
            let pass = transforms_generic::AtomicExpand::new(cx.target("atomic-expand")?.clone(), cx.subtarget.clone());
            Ok(Pass::Function(Box::new(pass)))
        }),
    },
    RegisteredPass {
        name: "strip-debug",
        summary: "remove all debug info",
        options: &[],
        factory: PassFactory::Generic(|_| Ok(Pass::Module(Box::new(StripDebugPass)))),
    },
    RegisteredPass {
        name: "verify",
        summary: "check the module at this point",
        options: &[],
        factory: PassFactory::Generic(|cx| Ok(Pass::Module(Box::new(VerifyPass(cx.threads))))),
    },
    RegisteredPass {
        name: uniformity::NAME,
        summary: "print which values differ between the threads of a GPU's wave",
        options: &[],
        factory: PassFactory::Generic(uniformity::create),
    },
    RegisteredPass {
        name: "dot-cfg",
        summary: "draw each function's blocks in .NAME.dot",
        options: &[],
        factory: PassFactory::Generic(|_| Ok(Pass::Module(Box::new(dot::DotCfg)))),
    },
];

/// The passes of LLVM that this build may lack, each with the closest registered pass.
const CLOSEST_PASSES: &[(&str, &str)] = &[
    ("instcombine", "call-combine"),
    ("aggressive-instcombine", if cfg!(feature = "opt") { "instcombine" } else { "call-combine" }),
    ("gvn", "load-pre"),
    ("newgvn", if cfg!(feature = "opt") { "gvn" } else { "load-pre" }),
    ("instsimplify", "simplify"),
    ("adce", "dce"),
];

/// A pass that `-passes` can name.
#[derive(Clone, Copy, Debug)]
pub struct RegisteredPass {
    /// The name in `-passes`.
    pub name: &'static str,
    /// What it does, in a few words.
    pub summary: &'static str,
    /// Its options.
    pub options: &'static [PassOption],
    factory: PassFactory,
}

#[derive(Clone, Copy, Debug)]
enum PassFactory {
    Generic(fn(&Context<'_>) -> Result<Pass, Error>),
    /// A pass of the backend at this index in the registry.
    OfBackend(usize, PassInfo),
    #[cfg(feature = "opt")]
    Optimizer(fn(&transforms_opt::OptSettings) -> Pass),
}

/// The inputs for creating passes, once the module is known.
pub(crate) struct Context<'a> {
    pub registry: &'a Registry,
    /// The backend for the module's triple.
    pub backend: Option<&'a Backend>,
    /// It has no CPU or features: those are in the functions' attributes by the time that passes run.
    pub subtarget: Subtarget,
    pub options: &'a PassOptions,
    pub threads: Threads,
}

impl Context<'_> {
    /// The module's target, for a `pass` that requires one.
    pub fn target(&self, pass: &str) -> Result<&Arc<dyn Target>, Error> {
        let missing = || Error::new(format_missing_backend_error(pass, self.subtarget.triple.as_str()));
        Ok(&self.backend.ok_or_else(missing)?.target)
    }

    /// The [guard passes](Target::guard_passes) of every backend that accepts the triple. They concern the code
    /// generator, so they do not depend on which backend lowers the module.
    pub fn create_guard_passes(&self) -> Result<Vec<Box<dyn FunctionPass>>, Error> {
        let registered = self.registry.backends.iter().filter(|backend| backend.target.accepts(&self.subtarget.triple));
        let mut passes: Vec<Box<dyn FunctionPass>> = Vec::new();
        for &name in registered.chain(self.backend).flat_map(|backend| backend.target.guard_passes(&self.subtarget)) {
            if passes.iter().all(|pass| pass.name() != name) {
                let Pass::Function(pass) = self.registry.pass(name)?.create(self, OptLevel::default())? else {
                    return Err(Error::new(format!("the guard pass '{name}' must be a function pass")));
                };
                passes.push(pass);
            }
        }
        Ok(passes)
    }
}

impl RegisteredPass {
    #[cfg_attr(not(feature = "opt"), expect(unused_variables))]
    pub(crate) fn create(&self, cx: &Context<'_>, level: OptLevel) -> Result<Pass, Error> {
        match self.factory {
            PassFactory::Generic(create) => create(cx),
            #[cfg(feature = "opt")]
            PassFactory::Optimizer(create) => Ok(create(&transforms_opt::OptSettings {
                level,
                backend: cx.backend.cloned(),
                subtarget: cx.subtarget.clone(),
                options: cx.options.clone(),
                threads: cx.threads,
            })),
            PassFactory::OfBackend(position, info) => {
                let (owner, triple) = (&cx.registry.backends[position].target, &cx.subtarget.triple);
                if info.needs_target && !owner.accepts(triple) {
                    cx.target(self.name)?;
                    let (pass, owner, triple) = (self.name, owner.name(), triple.as_str());
                    return Err(Error::new(format!("{pass} is for {owner}, and the module is for '{triple}'")));
                }
                Ok((info.create)(&cx.subtarget, cx.options))
            }
        }
    }
}

impl Registry {
    /// Every pass: those for all targets, then those of each backend.
    pub fn passes(&self) -> impl Iterator<Item = RegisteredPass> {
        let of_backends = self.backends.iter().enumerate().flat_map(|(position, backend)| {
            backend.target.passes().iter().map(move |&info| {
                let PassInfo { name, summary, options, .. } = info;
                RegisteredPass { name, summary, options, factory: PassFactory::OfBackend(position, info) }
            })
        });
        let generic = GENERIC.iter().copied();
        #[cfg(feature = "opt")]
        let generic = generic.chain(transforms_opt::iter_passes().map(|info| {
            let transforms_opt::OptPassInfo { name, summary, options, create } = *info;
            RegisteredPass { name, summary, options, factory: PassFactory::Optimizer(create) }
        }));
        generic.chain(of_backends)
    }

    /// The options of all passes.
    pub fn options(&self) -> impl Iterator<Item = &'static PassOption> {
        self.passes().flat_map(|pass| pass.options)
    }

    /// The pass `name`. The error lists similar names and all passes.
    pub fn pass(&self, name: &str) -> Result<RegisteredPass, Error> {
        self.passes().find(|pass| pass.name == name).ok_or_else(|| {
            let llvm_name = name.split('<').next().unwrap_or_default();
            Error::new(match CLOSEST_PASSES.iter().find(|(llvm_pass, _)| *llvm_pass == llvm_name) {
                Some((_, nearest_pass)) => {
                    format!("there is no pass '{llvm_name}'; the nearest is '{nearest_pass}', which does less")
                }
                None => Registry::describe_disabled_backend(name)
                    .unwrap_or_else(|| unknown_choice("pass", name, self.passes().map(|p| p.name).chain(["default"]))),
            })
        })
    }

    /// The option `name`. The error lists similar names and all options.
    pub fn option(&self, name: &str) -> Result<&'static PassOption, Error> {
        let unknown = || unknown_choice("option", name, self.options().map(|option| option.name));
        let found = self.options().find(|option| option.name == name);
        found.ok_or_else(|| Error::new(Registry::describe_disabled_backend(name).unwrap_or_else(unknown)))
    }
}

/// The message for a `name` of `kind` that is none of `choices`.
pub(crate) fn unknown_choice<'a>(kind: &str, name: &str, choices: impl Iterator<Item = &'a str>) -> String {
    let choices: Vec<&str> = choices.collect();
    let all = if choices.is_empty() { "there are none".into() } else { format!("choices: {}", choices.join(", ")) };
    format!("{} ({all})", format_unknown_name_error(kind, name, choices))
}

struct VerifyPass(Threads);

impl ModulePass for VerifyPass {
    fn name(&self) -> &str {
        "verify"
    }

    fn run(&self, module: &mut Module, _: &mut Report) -> Result<bool, PassError> {
        ir_analysis::verify(module, self.0).map_err(|error| PassError::new(error.place, error.message))?;
        Ok(false)
    }
}

struct StripDebugPass;

impl ModulePass for StripDebugPass {
    fn name(&self) -> &str {
        "strip-debug"
    }

    fn run(&self, module: &mut Module, _: &mut Report) -> Result<bool, PassError> {
        Ok(ir_upgrade::strip_debug_info(module))
    }
}
