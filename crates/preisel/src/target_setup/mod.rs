//! Applies a profile's triple, CPU and features to a module, so that the code generator uses them too.

mod abi;
mod riscv;

use std::collections::{HashMap, HashSet};

use ir_core::{Arch, AttrList, AttrSlot, Attribute, GlobalId, Module, Subtarget, Triple};
use ir_upgrade::Origin;

use crate::{Backend, Error, Profile};

/// Creates an empty module `name` for `triple`, with LLVM's default data layout for it.
///
/// ```
/// let module = preisel::new_module("firmware", "thumbv7em-none-eabi");
/// assert_eq!(module.layout().pointer_bits(0), 32);
/// ```
pub fn new_module(name: impl AsRef<[u8]>, triple: &str) -> Module {
    let mut module = Module::new(name);
    set_triple(&mut module, &Triple::normalize(triple));
    module
}

/// Sets the triple of `module`, and its default data layout unless `module` has one.
fn set_triple(module: &mut Module, triple: &str) {
    module.triple = triple.to_owned();
    if module.layout().as_str().is_empty() {
        let layout = ir_upgrade::data_layout(None, triple, Origin::Text);
        module.set_layout(
            layout.parse().unwrap_or_else(|error| {
                panic!("the default data layout '{layout}' of '{triple}' is invalid: {error:?}")
            }),
        );
    }
}

/// Returns the triple that the passes will use. Fails if the triple of `profile` would change the ABI of `module`.
pub(crate) fn resolve_triple(profile: &Profile, module: &Module) -> Result<Triple, Error> {
    let Some(requested) = &profile.triple else { return Ok(Triple::new(&module.triple)) };
    let check = || {
        let triple = abi::merge_triples(module, requested)?;
        if !profile.is_retargeted {
            abi::check_layout(module, &triple)?;
        }
        if writes_module_flags(profile) {
            riscv::check_abi(module, &triple, &normalize_features(&profile.features))?;
        }
        Ok(triple)
    };
    check().map_err(|conflict: String| {
        let module_triple = if module.triple.is_empty() { "unknown" } else { &module.triple };
        let message = format!(
            "the module is for '{module_triple}' and the profile for '{requested}', which differ in {conflict}; \
             use another profile, or compile for this one"
        );
        profile.create_error(requested, message)
    })
}

/// `-mtriple` without a profile changes no module flag, as in `opt`.
fn writes_module_flags(profile: &Profile) -> bool {
    profile.backend.is_some() || profile.triple.is_some() && !profile.is_retargeted
}

/// Returns the `llc` flags for the level, CPU and features of `profile`.
pub(crate) fn format_llc_flags(profile: &Profile, module: Option<&Module>) -> Vec<String> {
    let cpu = module.and_then(find_common_cpu).or(profile.cpu.as_deref()).unwrap_or_default();
    let settings = [
        ("-O", &*profile.codegen_opt_level.to_string()),
        ("-mcpu=", cpu),
        ("-mattr=", &normalize_features(&profile.features)),
    ]
    .map(|(flag, value)| (!value.is_empty()).then(|| [flag, value].concat()));
    settings.into_iter().flatten().collect()
}

/// Returns the `"target-cpu"` that all definitions of `module` name, if it is one word that a shell leaves unchanged.
fn find_common_cpu(module: &Module) -> Option<&str> {
    let mut cpus = collect_definitions(module).into_iter().map(|id| {
        module.string_attribute(module.attr_set_at(module.global(id).attributes, AttrSlot::Function), "target-cpu")
    });
    let first = cpus.next()??;
    let is_word = first.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.+".contains(byte));
    str::from_utf8(first).ok().filter(|_| is_word && cpus.all(|cpu| cpu == Some(first)))
}

/// Returns one defined function for each distinct set of function attributes.
fn collect_definitions(module: &Module) -> Vec<GlobalId> {
    let mut seen = HashSet::new();
    let is_new = |&id: &GlobalId| seen.insert(module.attr_set_at(module.global(id).attributes, AttrSlot::Function));
    module.bodies().map(|body| body.id()).filter(is_new).collect()
}

/// Rejects a CPU or feature of `profile` that `backend` does not support for `triple`.
pub(crate) fn check_cpu_and_features(profile: &Profile, backend: &Backend, triple: &Triple) -> Result<(), Error> {
    let Some(processors) = backend.target.processors(triple) else { return Ok(()) };
    if let Some(cpu) = &profile.cpu {
        let message = |unknown| match cpu.as_str() {
            "native" => "the CPU 'native' is not supported; name one that -mcpu=help lists".to_owned(),
            _ => unknown,
        };
        processors.check_cpu(cpu).map_err(|unknown| profile.create_error(cpu, message(unknown)))?;
        backend.target.check_triple_cpu(triple, cpu).map_err(|message| profile.create_error(cpu, message))?;
    }
    profile.features.iter().try_for_each(|list| {
        processors.check_features(&list.to_ascii_lowercase()).map_err(|unknown| profile.create_error(list, unknown))
    })
}

pub(crate) fn apply_profile(profile: &Profile, backend: Option<&Backend>, triple: &Triple, module: &mut Module) {
    if module.triple != triple.as_str() {
        set_triple(module, triple.as_str());
    }
    let (cpu, features) = (profile.cpu.as_deref().unwrap_or_default(), normalize_features(&profile.features));
    let has_target = triple.arch != Arch::Unknown || backend.is_some();
    if has_target && !(cpu.is_empty() && features.is_empty()) {
        set_attributes(module, cpu, &features);
    }
    if writes_module_flags(profile) {
        riscv::write_flags(module, &Subtarget { cpu: cpu.to_owned(), features, ..Subtarget::new(triple.clone()) });
    }
}

/// Joins the comma-separated `lists`, with each feature in lower case and with a sign.
fn normalize_features(lists: &[String]) -> String {
    let features = lists.iter().flat_map(|list| list.split(',')).filter(|feature| !feature.is_empty());
    let signed = features.map(|feature| [if feature.starts_with(['+', '-']) { "" } else { "+" }, feature].concat());
    signed.collect::<Vec<_>>().join(",").to_ascii_lowercase()
}

fn set_attributes(module: &mut Module, cpu: &str, features: &str) {
    let functions: Vec<GlobalId> = module.globals().filter(|(_, g)| g.is_function()).map(|(id, _)| id).collect();
    let mut cache = HashMap::new();
    for id in functions {
        let attributes = module.global(id).attributes;
        // Functions whose parameters differ still share this set.
        let old_set = module.attr_set_at(attributes, AttrSlot::Function);
        let new_set = *cache.entry(old_set).or_insert_with(|| {
            let old = module.with_attr_set(AttrList::EMPTY, AttrSlot::Function, old_set);
            let get_existing = |key| module.string_attribute(old_set, key);
            let add_attribute = |list, key: &str, value: &[u8]| {
                let attribute = Attribute::String(module.string(key), module.string(value));
                module.with_attribute(list, AttrSlot::Function, attribute)
            };
            let list = if cpu.is_empty() || get_existing("target-cpu").is_some() {
                old
            } else {
                add_attribute(old, "target-cpu", cpu.as_bytes())
            };
            let list = match get_existing("target-features").unwrap_or_default() {
                _ if features.is_empty() => list,
                [] => add_attribute(list, "target-features", features.as_bytes()),
                first => add_attribute(list, "target-features", &[first, b",", features.as_bytes()].concat()),
            };
            module.attr_set_at(list, AttrSlot::Function)
        });
        module.global_mut(id).attributes = module.with_attr_set(attributes, AttrSlot::Function, new_set);
    }
}
