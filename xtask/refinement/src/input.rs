//! The inputs that a function is run on.

use fastrand::Rng;
use ir_core::{Module, Type};

use crate::value::get_mask;

/// The value of one parameter.
#[derive(Clone, Debug)]
pub enum Argument {
    /// An integer, or a pointer without provenance.
    Integer(u64),
    /// `poison`
    Poison,
    /// `undef`
    Undef,
    /// The address of the global variable with this name, plus an offset.
    Pointer(String, u64),
}

/// The arguments and the environment of a run.
#[derive(Clone, Debug)]
pub struct Input {
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// Determines the contents of mutable external globals, and the results and writes of external functions.
    pub seed: u64,
}

/// Returns every combination of the integer arguments of the function `name`, poison included, or `max_count` random
/// ones if there are more. Each pointer argument is the address of a random external array.
pub fn enumerate_inputs(module: &Module, name: &str, max_count: usize) -> Vec<Input> {
    let signature = module.find_global(name).and_then(|id| module.as_function(module.global(id).value_type));
    let params: &[Type] = signature.unwrap_or_else(|| panic!("@{name} is not a function")).params;
    let arrays = module.globals().filter(|(_, global)| global.value_type.is_array() && !global.linkage.is_local());
    let array_names: Vec<String> = arrays.map(|(_, global)| global.display_name().into_owned()).collect();
    let widths = params.iter().filter_map(|ty| ty.int_bits());
    let combination_count: u128 = widths.fold(1, |count: u128, width| count.saturating_mul((1 << width) + 1));
    let is_exhaustive: bool = combination_count <= max_count as u128;
    let create_input = |seed: u64| {
        let (mut rng, mut combination) = (Rng::with_seed(seed), seed);
        let create_argument = |ty: &Type| match ty.int_bits().map(get_mask) {
            None => rng.choice(&array_names).map_or(Argument::Integer(0), |name| Argument::Pointer(name.clone(), 0)),
            Some(mask) if is_exhaustive => {
                let value: u64 = combination % (mask + 2);
                combination /= mask + 2;
                if value > mask { Argument::Poison } else { Argument::Integer(value) }
            }
            Some(_) if rng.u8(..16) == 0 => Argument::Poison,
            Some(mask) => {
                Argument::Integer([0, 1, mask, mask / 2, mask / 2 + 1, rng.u64(..) & mask][rng.usize(..10).min(5)])
            }
        };
        Input { arguments: params.iter().map(create_argument).collect(), seed }
    };
    (0..combination_count.min(max_count as u128) as u64).map(create_input).collect()
}
