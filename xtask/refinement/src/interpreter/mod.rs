//! Runs one function with one combination of choices.

mod accesses;
mod annotations;
mod calls;
mod environment;
mod execute;
mod machine;
mod pointers;
mod values;

use ir_core::{GlobalId, Module, Type};

use self::machine::Machine;
use crate::behavior::Behavior;
use crate::choices::Choices;
use crate::input::{Argument, Input};
use crate::value::{RuntimeValue, Stop};

/// Runs the function `name` of `module` for at most `step_limit` instructions.
pub(crate) fn run_function(
    module: &Module,
    name: &str,
    input: &Input,
    choices: &mut Choices,
    step_limit: u32,
) -> Behavior {
    let mut machine = Machine::new(module, input.seed, choices, step_limit);
    let stop: Option<Stop> = machine.run_entry_point(find_global(module, name), input).err();
    Behavior { events: machine.events, stop }
}

fn find_global(module: &Module, name: &str) -> GlobalId {
    module.find_global(name).unwrap_or_else(|| panic!("the module has no global @{name}"))
}

impl Machine<'_> {
    fn run_entry_point(&mut self, id: GlobalId, input: &Input) -> Result<(), Stop> {
        self.create_globals()?;
        let module: &Module = self.module;
        let params: &[Type] = module.as_function(module.global(id).value_type).map_or(&[], |ty| ty.params);
        let create_argument = |(argument, &ty): (&Argument, &Type)| match argument {
            Argument::Integer(value) => Ok(RuntimeValue::from_integer(*value)),
            Argument::Poison => self.evaluate_constant(module.poison(ty)),
            Argument::Undef => self.evaluate_constant(module.undef(ty)),
            Argument::Pointer(name, offset) => Ok(self.get_global_address(find_global(module, name), *offset)),
        };
        let args: Vec<RuntimeValue> =
            input.arguments.iter().zip(params).map(create_argument).collect::<Result<_, _>>()?;
        let result: RuntimeValue = self.call_global(id, module.global(id).attributes, args)?;
        self.record_return(result);
        Ok(())
    }
}
