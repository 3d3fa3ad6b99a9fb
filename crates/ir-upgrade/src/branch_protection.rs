//! Moves ARM's branch protection defaults from module flags to function attributes.
//!
//! A flag value of 1 is such a default. A value of 2 means that the functions already have their attributes.

use hashbrown::HashMap;
use ir_core::{AttrList, AttrSlot, Attribute, GlobalId, Module, Triple, Type};

use crate::attributes;
use crate::flags::{self, MergeBehavior};

const BOOLEAN_KEYS: [&str; 3] = ["branch-target-enforcement", "branch-protection-pauth-lr", "guarded-control-stack"];
const SIGN: &str = "sign-return-address";
const SIGN_ALL: &str = "sign-return-address-all";
const SIGN_WITH_B_KEY: &str = "sign-return-address-with-bkey";
const SIGN_KEY: &str = "sign-return-address-key";

pub(crate) fn upgrade(module: &mut Module) {
    let arch = Triple::new(&module.triple).arch;
    let keys = BOOLEAN_KEYS.into_iter().chain([SIGN, SIGN_ALL, SIGN_WITH_B_KEY]);
    let get_flag_value = |key: &str| module.flag(key).and_then(|value| module.md_as_u64(value));
    if !(arch.is_arm_or_thumb() || arch.is_aarch64()) || keys.clone().any(|key| get_flag_value(key) == Some(2)) {
        return;
    }
    let is_enabled =
        |key: &str| get_flag_value(key) == Some(1) && (!key.starts_with(SIGN) || get_flag_value(SIGN) == Some(1));
    let defaults: Vec<&str> = keys.filter(|key| is_enabled(key)).collect();
    let mut upgraded_lists = HashMap::new();
    for id in module.bodies().map(|body| body.id()).collect::<Vec<GlobalId>>() {
        let old = module.global(id).attributes;
        module.global_mut(id).attributes =
            *upgraded_lists.entry(old).or_insert_with(|| apply_defaults(module, old, &defaults));
    }
    for key in defaults {
        flags::set_flag(module, MergeBehavior::Min, key, flags::create_int_metadata(module, Type::I32, 2));
    }
}

fn apply_defaults(module: &Module, old: AttrList, defaults: &[&str]) -> AttrList {
    let get_original_value = |key| module.string_attribute(module.attr_set_at(old, AttrSlot::Function), key);
    let mut list = old;
    let mut set = |key: &str, value: Option<&str>| {
        attributes::take_string_attribute(module, &mut list, key);
        if let Some(value) = value {
            list = module.with_attribute(
                list,
                AttrSlot::Function,
                Attribute::String(module.string(key), module.string(value)),
            );
        }
    };
    if defaults.contains(&SIGN) {
        let scope = if defaults.contains(&SIGN_ALL) { "all" } else { "non-leaf" };
        let key = if defaults.contains(&SIGN_WITH_B_KEY) { "b_key" } else { "a_key" };
        for (name, value) in
            [(SIGN, scope), (SIGN_KEY, key)].into_iter().filter(|&(name, _)| get_original_value(name).is_none())
        {
            set(name, Some(value));
        }
    } else if get_original_value(SIGN) == Some(b"none") {
        set(SIGN, None);
        set(SIGN_KEY, None);
    }
    for key in BOOLEAN_KEYS {
        match get_original_value(key) {
            Some(b"false") => set(key, None),
            Some(b"true") => set(key, Some("")),
            None if defaults.contains(&key) => set(key, Some("")),
            _ => {}
        }
    }
    list
}
