//! The state of a run.

use ir_core::{Function, MemoryEffects, Module};

use crate::behavior::Event;
use crate::choices::Choices;
use crate::memory::Memory;
use crate::value::RuntimeValue;

pub(super) struct Machine<'a> {
    pub(super) module: &'a Module,
    pub(super) seed: u64,
    pub(super) choices: &'a mut Choices,
    pub(super) remaining_steps: u32,
    /// The index of a global's object is that of its ID.
    pub(super) memory: Memory,
    pub(super) events: Vec<Event>,
    pub(super) escaped_count: u64,
    /// One for each active call.
    pub(super) contracts: Vec<Contract>,
}

/// What the attributes of an active call promise.
pub(super) struct Contract {
    pub(super) effects: MemoryEffects,
    pub(super) will_return: bool,
    pub(super) argument_objects: Vec<usize>,
    /// The objects from this index on are local to the call.
    pub(super) first_local_object: usize,
}

/// The values of one call of `function`.
pub(super) struct Frame<'a> {
    pub(super) function: &'a Function,
    pub(super) args: Vec<RuntimeValue>,
    pub(super) results: Vec<RuntimeValue>,
}

impl<'a> Machine<'a> {
    pub(super) fn new(module: &'a Module, seed: u64, choices: &'a mut Choices, remaining_steps: u32) -> Machine<'a> {
        let (memory, events, contracts) = Default::default();
        Machine { module, seed, choices, remaining_steps, memory, events, escaped_count: 0, contracts }
    }
}
