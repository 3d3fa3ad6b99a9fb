//! Creates the passes of a profile for one module, and runs them.

use ir_core::{FunctionPass, Module, ModulePass, OptLevel, Pass, PassOptions, Subtarget, Threads, Triple};
use ir_transform_utils::{Observer, PassManager, ScheduledPass, Verify};

use crate::passes::{Context, PipelineEntry, parse_pipeline};
use crate::read::verify_with_threads;
use crate::{Backend, Error, Profile, Reader, RegisteredPass, Registry, Writer, target_setup};

/// Passes with their settings. One pipeline can run on any number of modules, from many threads at once.
///
/// ```
/// let mut module = preisel::read("a.ll", "define void @f(i32 %x) {\n %unused = add i32 %x, 1\n ret void\n}")?;
/// preisel::Pipeline::new("simplify,dce")?.run(&mut module)?;
/// assert!(!preisel::to_text(&module).contains("add"));
/// # Ok::<(), preisel::Error>(())
/// ```
pub struct Pipeline {
    /// How many threads a pass may use; all cores by default.
    pub threads: Threads,
    /// Whether the module is verified first. It is by default; turn it off for one that was just read.
    pub verify_input: bool,
    /// When the changes of the passes are verified.
    pub verify: Verify,
    /// The C library functions that passes must neither recognise nor call, as for `-disable-builtin`.
    pub disabled_builtins: Vec<String>,
    /// The last run of an optimisation that is not skipped, as for `-opt-bisect-limit`. The [`Observer`] gets the
    /// numbered runs as the text of each report.
    pub bisection_limit: Option<u64>,
    registry: Registry,
    profile: Profile,
    options: PassOptions,
    steps: Vec<Step>,
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pipeline").field("profile", &self.profile).finish_non_exhaustive()
    }
}

type GuardPasses = Vec<Box<dyn FunctionPass>>;

/// One entry of the pipeline, with the fields of its [`ScheduledPass`].
struct Step {
    kind: StepKind,
    call_graph_group: Option<usize>,
    change_window: Option<usize>,
}

enum StepKind {
    /// The default pipeline of the module's target.
    Default,
    Registered(RegisteredPass, OptLevel),
    Custom(Pass),
}

impl Pipeline {
    /// A pipeline of `passes`, such as `"default<O2>"` or `"call-combine,atomic-expand"`, for the target of each module.
    pub fn new(passes: &str) -> Result<Pipeline, Error> {
        Pipeline::from_profile(&Profile { passes: vec![passes.to_owned()], ..Profile::default() })
    }

    /// The passes and settings of a profile.
    pub fn from_profile(profile: &Profile) -> Result<Pipeline, Error> {
        Pipeline::with_registry(profile, Registry::default())
    }

    /// Like [`Pipeline::from_profile`], with the backends of `registry`.
    pub fn with_registry(profile: &Profile, registry: Registry) -> Result<Pipeline, Error> {
        let mut options = PassOptions::default();
        for (name, value) in &profile.options {
            let option = registry.option(name).map_err(|error| profile.create_error(name, error.message))?;
            options.set(option, value).map_err(|message| profile.create_error(&format!("{name}={value}"), message))?;
        }
        let mut resolved = profile.clone();
        if let (None, Some(name), Some(triple)) = (&profile.backend, &profile.backend_name, &profile.triple) {
            let backend =
                registry.find_named_backend(name, triple).map_err(|message| profile.create_error(name, message))?;
            resolved.backend = backend.cloned();
        }
        let mut pipeline = Pipeline {
            threads: Threads::all(),
            verify_input: true,
            verify: Verify::AtEnd,
            disabled_builtins: Vec::new(),
            bisection_limit: None,
            registry,
            profile: resolved,
            options,
            steps: Vec::new(),
        };
        if let Some(level) = profile.opt_level {
            pipeline.add_optimizer(level)?;
        }
        for list in &profile.passes {
            pipeline.add(list).map_err(|error| profile.create_error(list, error.message))?;
        }
        Ok(pipeline)
    }

    /// Appends the passes of `passes`, which has the syntax of `-passes`. After an error the pipeline is unchanged.
    pub fn add(&mut self, passes: &str) -> Result<&mut Pipeline, Error> {
        let (entries, first_index) = (parse_pipeline(passes).map_err(Error::new)?, self.steps.len());
        let result = entries.into_iter().try_for_each(|PipelineEntry { name, call_graph_group }| {
            if let Some(level) = name.strip_prefix("default<").and_then(|rest| rest.strip_suffix('>')) {
                return self.add_optimizer(level.parse().map_err(Error::new)?).map(drop);
            }
            let kind: StepKind = match name {
                "default" => StepKind::Default,
                _ => StepKind::Registered(self.registry.pass(name)?, self.profile.opt_level.unwrap_or_default()),
            };
            let call_graph_group: Option<usize> = call_graph_group.map(|group| first_index + group);
            self.steps.push(Step { kind, call_graph_group, change_window: None });
            Ok(())
        });
        result.inspect_err(|_| self.steps.truncate(first_index))?;
        Ok(self)
    }

    /// Appends the optimiser's passes for `level`, as `default<O2>` does. It requires the Cargo feature `opt`.
    pub fn add_optimizer(&mut self, level: OptLevel) -> Result<&mut Pipeline, Error> {
        #[cfg(not(feature = "opt"))]
        return Err(Error::new(format!(
            "-{level} needs the optimiser, {}",
            crate::backends::format_disabled_feature("opt")
        )));
        #[cfg(feature = "opt")]
        {
            for transforms_opt::PipelineStep { name, is_bottom_up, change_window } in
                transforms_opt::create_pipeline(level)
            {
                let kind = StepKind::Registered(self.registry.pass(name)?, level);
                // Module passes enclose the sequence, so any number separates it from other groups.
                self.steps.push(Step { kind, call_graph_group: is_bottom_up.then_some(0), change_window });
            }
            Ok(self)
        }
    }

    /// Appends a custom `pass`, which runs on many functions in parallel.
    pub fn add_function_pass(&mut self, pass: impl FunctionPass + 'static) -> &mut Pipeline {
        self.add_custom_pass(Pass::Function(Box::new(pass)))
    }

    /// Appends a custom `pass`, which gets the whole module.
    pub fn add_module_pass(&mut self, pass: impl ModulePass + 'static) -> &mut Pipeline {
        self.add_custom_pass(Pass::Module(Box::new(pass)))
    }

    fn add_custom_pass(&mut self, pass: Pass) -> &mut Pipeline {
        self.steps.push(Step { kind: StepKind::Custom(pass), call_graph_group: None, change_window: None });
        self
    }

    /// A reader with this pipeline's threads, which uses the profile's triple for a module without one.
    pub fn reader(&self, name: impl AsRef<[u8]>) -> Reader {
        let (default_triple, llvm_version) = (self.profile.triple.clone(), self.profile.llvm_version);
        Reader { default_triple, llvm_version, threads: self.threads, ..Reader::new(name) }
    }

    /// A writer with this pipeline's threads, for the profile's release of LLVM.
    pub fn writer(&self) -> Writer {
        Writer { llvm_version: self.profile.llvm_version, threads: self.threads }
    }

    /// The flags that make `llc` compile for the profile's level, CPU and features. If all functions of `module` name
    /// one CPU, that is the CPU. The triple is in the module.
    pub fn format_llc_flags(&self, module: Option<&Module>) -> Result<Vec<String>, Error> {
        self.select_target(module.unwrap_or(&Module::default()))?;
        Ok(target_setup::format_llc_flags(&self.profile, module))
    }

    /// Like [`read`](crate::read), with [`Pipeline::reader`].
    pub fn read(&self, name: impl AsRef<[u8]>, bytes: impl AsRef<[u8]>) -> Result<Module, Error> {
        Ok(self.reader(name).read(bytes.as_ref())?.module)
    }

    /// Runs the passes, and returns whether any changed `module`. After an error of a pass, the module may be partly
    /// transformed; after any other, it is unchanged.
    pub fn run(&self, module: &mut Module) -> Result<bool, Error> {
        self.run_with(module, &mut ())
    }

    /// Like [`Pipeline::run`], with the callbacks of `observer`.
    pub fn run_with(&self, module: &mut Module, observer: &mut dyn Observer) -> Result<bool, Error> {
        if self.verify_input {
            verify_with_threads(module, self.threads)?;
            observer.after_verifying();
        }
        let (instances, guard_passes) = self.prepare(module)?;
        let passes = self.steps.iter().zip(&instances).flat_map(|(step, instances)| {
            let &Step { ref kind, call_graph_group, change_window } = step;
            let custom: Option<&Pass> = if let StepKind::Custom(pass) = kind { Some(pass) } else { None };
            custom.into_iter().chain(instances).map(move |pass| ScheduledPass { pass, call_graph_group, change_window })
        });
        let manager = PassManager {
            passes: passes.collect(),
            guard_passes: guard_passes.iter().map(|pass| &**pass).collect(),
            threads: self.threads,
            verify: self.verify,
            bisection_limit: self.bisection_limit,
        };
        let builtin_count: usize = module.disabled_builtins.len();
        module.disabled_builtins.extend_from_slice(&self.disabled_builtins);
        let result = manager.run(module, observer);
        module.disabled_builtins.truncate(builtin_count);
        result.map_err(|error| Error::in_module(module, error.place, error.message))
    }

    /// Returns the triple and the backend for `module`, after checking the profile against both.
    fn select_target(&self, module: &Module) -> Result<(Triple, Option<&Backend>), Error> {
        let triple = target_setup::resolve_triple(&self.profile, module)?;
        let backend = self.profile.backend.as_ref().or_else(|| self.registry.backend(&triple));
        backend.map_or(Ok(()), |backend| target_setup::check_cpu_and_features(&self.profile, backend, &triple))?;
        Ok((triple, backend))
    }

    /// Creates the passes of each step and the guard passes, and then applies the profile's target to `module`.
    fn prepare(&self, module: &mut Module) -> Result<(Vec<Vec<Pass>>, GuardPasses), Error> {
        let (registry, profile) = (&self.registry, &self.profile);
        let (triple, backend) = self.select_target(module)?;
        let level = profile.codegen_opt_level;
        tracing::debug!(
            triple = triple.as_str(),
            backend = backend.map(|b| b.target.name()),
            level,
            "chose the target"
        );
        let subtarget = Subtarget { level, ..Subtarget::new(triple) };
        let cx = Context { registry, backend, subtarget, options: &self.options, threads: self.threads };
        let create_passes = |step: &Step| match &step.kind {
            StepKind::Default => {
                let names = cx.target("the pipeline 'default'")?.default_pipeline();
                names.iter().map(|name| registry.pass(name)?.create(&cx, OptLevel::default())).collect()
            }
            StepKind::Registered(pass, level) => Ok(vec![pass.create(&cx, *level)?]),
            StepKind::Custom(_) => Ok(Vec::new()),
        };
        let pass_instances = self.steps.iter().map(create_passes).collect::<Result<_, Error>>()?;
        let guards = cx.create_guard_passes()?;
        target_setup::apply_profile(profile, backend, &cx.subtarget.triple, module);
        Ok((pass_instances, guards))
    }
}
