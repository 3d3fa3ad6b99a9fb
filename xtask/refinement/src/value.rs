//! The values of a run. An integer is the set of values that a use of it may see.

use std::rc::Rc;

/// The most operand combinations that one operation enumerates.
const MAX_COMBINATIONS: usize = 4096;

/// Why a run has no known result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// It executes too many instructions or nested calls.
    Steps,
    /// Its `freeze` instructions have too many combinations of results.
    Choices,
    /// An operand that depends on `undef` has too many values.
    UndefValues,
    /// It depends on the address of a local object.
    Address,
    /// The interpreter does not implement this construct.
    Unsupported(&'static str),
}

/// Why a run ends before its function returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// An external function does not return.
    Exit,
    /// Immediate undefined behaviour, with its cause.
    Undefined(&'static str),
    Undecided(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Stop {
        Stop::Undecided(limit)
    }
}

/// A pointer without provenance, such as null, is an integer. A set that contains poison is poison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum RuntimeValue {
    Poison,
    /// Each bit of `undef` varies independently. The masks are disjoint.
    Bits {
        ones: u64,
        undef: u64,
    },
    /// Sorted values that have no representation as `Bits`.
    Set(Rc<[u64]>),
    Pointer {
        object: u64,
        offset: u64,
    },
    Aggregate(Rc<[RuntimeValue]>),
}

use RuntimeValue::{Aggregate, Bits, Poison, Set};

/// Returns the `width` lowest bits.
pub(crate) fn get_mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

impl RuntimeValue {
    pub(crate) const fn from_integer(value: u64) -> RuntimeValue {
        Bits { ones: value, undef: 0 }
    }

    pub(crate) fn create_undef(width: u32) -> RuntimeValue {
        Bits { ones: 0, undef: get_mask(width) }
    }

    pub(crate) fn from_set(mut values: Vec<u64>) -> RuntimeValue {
        values.sort_unstable();
        values.dedup();
        let undef: u64 = values.iter().fold(0, |undef, value| undef | (value ^ values[0]));
        if values.len() as u128 == 1 << undef.count_ones() {
            Bits { ones: values[0], undef }
        } else {
            Set(values.into())
        }
    }

    pub(crate) fn as_integer(&self) -> Option<u64> {
        if let Bits { ones, undef: 0 } = *self { Some(ones) } else { None }
    }

    /// Whether no part is poison or depends on `undef`.
    pub(crate) fn is_well_defined(&self) -> bool {
        match self {
            Aggregate(fields) => fields.iter().all(RuntimeValue::is_well_defined),
            other => matches!(other, Bits { undef: 0, .. } | RuntimeValue::Pointer { .. }),
        }
    }

    /// The values of an integer that is not poison.
    pub(crate) fn list_values(&self) -> Result<Vec<u64>, Limit> {
        match *self {
            Bits { undef, .. } if undef.count_ones() > MAX_COMBINATIONS.ilog2() => Err(Limit::UndefValues),
            Bits { ones, undef } => {
                let subsets = std::iter::successors(Some(undef), |&bits| bits.checked_sub(1).map(|bits| bits & undef));
                Ok(subsets.map(|bits| ones | bits).collect())
            }
            Set(ref values) => Ok(values.to_vec()),
            _ => Err(Limit::Address),
        }
    }

    /// Whether `refined` may replace this value.
    pub(crate) fn allows(&self, refined: &RuntimeValue) -> bool {
        match (self, refined) {
            (Poison, _) | (Bits { undef: u64::MAX, .. }, RuntimeValue::Pointer { .. }) => true,
            (Bits { ones, undef }, Bits { ones: new_ones, undef: new_undef }) => {
                ((ones ^ new_ones) | new_undef) & !undef == 0
            }
            (Bits { ones, undef }, Set(values)) => values.iter().all(|value| value & !undef == *ones),
            (Set(values), _) => {
                refined.list_values().is_ok_and(|list| list.iter().all(|value| values.binary_search(value).is_ok()))
            }
            (Aggregate(fields), Aggregate(new_fields)) => fields.iter().zip(&**new_fields).all(|(a, b)| a.allows(b)),
            _ => self == refined,
        }
    }

    /// The value that a use sees if it may see either `self` or `other`.
    pub(crate) fn union_with(&self, other: &RuntimeValue) -> Result<RuntimeValue, Limit> {
        match (self, other) {
            _ if self.allows(other) => Ok(self.clone()),
            _ if other.allows(self) => Ok(other.clone()),
            _ => Ok(RuntimeValue::from_set([self.list_values()?, other.list_values()?].concat())),
        }
    }
}

/// Applies `compute`, which returns `None` for poison, to each combination of the values of `operands`.
pub(crate) fn map_integers<const N: usize>(
    operands: [&RuntimeValue; N],
    compute: impl Fn([u64; N]) -> Option<u64>,
) -> Result<RuntimeValue, Limit> {
    if operands.iter().any(|operand| matches!(operand, Poison)) {
        return Ok(Poison);
    }
    if operands.iter().all(|operand| operand.as_integer().is_some()) {
        let result: Option<u64> = compute(operands.map(|operand| operand.as_integer().unwrap_or(0)));
        return Ok(result.map_or(Poison, RuntimeValue::from_integer));
    }
    let lists: Vec<Vec<u64>> = operands.iter().map(|operand| operand.list_values()).collect::<Result<_, _>>()?;
    let combination_count: usize = lists.iter().map(Vec::len).product();
    if combination_count > MAX_COMBINATIONS {
        return Err(Limit::UndefValues);
    }
    let compute_combination = |mut combination: usize| {
        compute(std::array::from_fn(|operand| {
            let value: u64 = lists[operand][combination % lists[operand].len()];
            combination /= lists[operand].len();
            value
        }))
    };
    Ok((0..combination_count)
        .map(compute_combination)
        .collect::<Option<Vec<u64>>>()
        .map_or(Poison, RuntimeValue::from_set))
}

/// Like [`map_integers`], without enumeration. Setting an operand bit must never clear a result bit or remove poison,
/// and each operand bit must affect at most one result bit.
pub(crate) fn map_monotonic<const N: usize>(
    operands: [&RuntimeValue; N],
    compute: impl Fn([u64; N]) -> Option<u64>,
) -> Result<RuntimeValue, Limit> {
    let (mut minima, mut maxima) = ([0u64; N], [0u64; N]);
    for (index, operand) in operands.iter().enumerate() {
        let Bits { ones, undef } = **operand else { return map_integers(operands, compute) };
        (minima[index], maxima[index]) = (ones, ones | undef);
    }
    Ok(compute(minima).zip(compute(maxima)).map_or(Poison, |(ones, maximum)| Bits { ones, undef: ones ^ maximum }))
}
