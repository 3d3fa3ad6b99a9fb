//! Constants, and the instructions without effects.

use std::rc::Rc;

use ir_core::{CastOp, Constant, EntityRef, GlobalId, InstFlags, Op, Type, Value, ValueKind};

use super::machine::{Frame, Machine};
use crate::integer::{evaluate_binary, evaluate_cast, evaluate_comparison};
use crate::value::{Limit, RuntimeValue, Stop, get_mask};

/// The width of an integer or pointer type.
pub(super) fn get_width(ty: Type) -> Result<u32, Limit> {
    let width: Option<u32> = if ty == Type::PTR { Some(64) } else { ty.int_bits() };
    width.filter(|&width| width <= 64).ok_or(Limit::Unsupported("type"))
}

impl Machine<'_> {
    pub(super) fn get_value(&self, frame: &Frame<'_>, value: Value) -> Result<RuntimeValue, Stop> {
        match value.kind() {
            ValueKind::Inst(inst) => Ok(frame.results[inst.index()].clone()),
            ValueKind::Arg(arg) => Ok(frame.args[arg.index()].clone()),
            ValueKind::Block(_) | ValueKind::MetadataAsValue(_) => Ok(RuntimeValue::Poison),
            ValueKind::Global(_) | ValueKind::Constant => self.evaluate_constant(value),
        }
    }

    pub(super) fn get_global_address(&self, id: GlobalId, offset: u64) -> RuntimeValue {
        RuntimeValue::Pointer { object: id.index() as u64, offset }
    }

    pub(super) fn evaluate_constant(&self, value: Value) -> Result<RuntimeValue, Stop> {
        let (module, ty) = (self.module, self.module.type_of(value));
        if ty.is_aggregate() {
            let elements = (0..module.element_count(ty).unwrap_or(0)).filter_map(|i| module.const_element(value, i));
            return elements
                .map(|field| self.evaluate_constant(field))
                .collect::<Result<_, _>>()
                .map(RuntimeValue::Aggregate);
        }
        let width: u32 = get_width(ty)?;
        Ok(match module.constant(value) {
            Some(Constant::Int(integer)) => RuntimeValue::from_integer(integer.low_u64()),
            Some(Constant::Zero) => RuntimeValue::from_integer(0),
            Some(Constant::Undef) => RuntimeValue::create_undef(width),
            Some(Constant::Poison) => RuntimeValue::Poison,
            Some(Constant::Global(id))
                if module.global(id).is_function() || module.global(id).as_variable().is_some() =>
            {
                self.get_global_address(id, 0)
            }
            Some(Constant::Expr(expr)) => {
                let get_operand = |operand: Value| Ok((self.evaluate_constant(operand)?, module.type_of(operand)));
                self.evaluate_operation(expr.op, expr.flags, ty, expr.operands, &get_operand)?
            }
            _ => return Err(Limit::Unsupported("constant").into()),
        })
    }

    /// The result, of type `ty`, of an instruction or constant expression without effects.
    pub(super) fn evaluate_operation(
        &self,
        op: Op,
        flags: InstFlags,
        ty: Type,
        operands: &[Value],
        get_operand: &dyn Fn(Value) -> Result<(RuntimeValue, Type), Stop>,
    ) -> Result<RuntimeValue, Stop> {
        let (first, first_type) = get_operand(*operands.first().ok_or(Limit::Unsupported(op.keyword()))?)?;
        let get = |index: usize| get_operand(operands[index]).map(|(value, _)| value);
        let get_indices = |start: usize| -> Vec<usize> {
            operands[start..]
                .iter()
                .filter_map(|&index| self.module.as_u64(index))
                .map(|index| index as usize)
                .collect()
        };
        Ok(match op {
            Op::Binary(op) => evaluate_binary(op, flags, get_width(ty)?, [&first, &get(1)?])?,
            Op::ICmp(predicate) if first_type.is_ptr() => {
                self.compare_pointers(predicate, flags, [&first, &get(1)?])?
            }
            Op::ICmp(predicate) => evaluate_comparison(predicate, flags, get_width(first_type)?, [&first, &get(1)?])?,
            Op::Cast(op) => {
                let operand: RuntimeValue =
                    if first_type.is_ptr() && !ty.is_ptr() { self.get_address(&first)? } else { first };
                match (op, [get_width(first_type)?, get_width(ty)?]) {
                    (CastOp::Bitcast, _) => operand,
                    (CastOp::IntToPtr, _) => self.find_provenance(operand),
                    (_, widths) => evaluate_cast(op, flags, widths, &operand)?,
                }
            }
            Op::Select => match first {
                RuntimeValue::Poison => self.evaluate_constant(self.module.poison(ty))?,
                RuntimeValue::Bits { ones, undef: 0 } => get(2 - ones as usize)?,
                _ => get(1)?.union_with(&get(2)?)?,
            },
            Op::Gep(source) => {
                let get_term = |term: Option<(Value, u64)>| {
                    let (index, stride) = term.ok_or(Limit::Unsupported("scalable type"))?;
                    let (index, ty) = get_operand(index)?;
                    Ok((evaluate_cast(CastOp::SExt, InstFlags::empty(), [get_width(ty)?, 64], &index)?, stride))
                };
                let terms: Vec<(RuntimeValue, u64)> =
                    self.module.gep_terms(source, &operands[1..]).map(get_term).collect::<Result<_, Stop>>()?;
                terms
                    .iter()
                    .try_fold(first, |base, (index, stride)| self.offset_pointer(base, index, *stride, flags))?
            }
            Op::ExtractValue => get_indices(1).into_iter().fold(first, |value, index| match value {
                RuntimeValue::Aggregate(fields) => fields[index].clone(),
                _ => unreachable!("the operand of extractvalue is {value:?}"),
            }),
            Op::InsertValue => replace_field(first, &get_indices(2), get(1)?),
            _ => return Err(Limit::Unsupported(op.keyword()).into()),
        })
    }

    pub(super) fn freeze_value(&mut self, value: RuntimeValue, ty: Type) -> Result<RuntimeValue, Limit> {
        Ok(match value {
            _ if value.is_well_defined() => value,
            RuntimeValue::Aggregate(fields) => {
                let (module, fields) = (self.module, (0..).zip(&*fields));
                let frozen =
                    fields.map(|(i, field)| self.freeze_value(field.clone(), module.element_type(ty, i).unwrap_or(ty)));
                RuntimeValue::Aggregate(frozen.collect::<Result<_, _>>()?)
            }
            RuntimeValue::Poison => RuntimeValue::from_integer(self.choices.choose(get_mask(get_width(ty)?))),
            _ => {
                let values: Vec<u64> = value.list_values()?;
                RuntimeValue::from_integer(values[self.choices.choose(values.len() as u64 - 1) as usize])
            }
        })
    }
}

fn replace_field(aggregate: RuntimeValue, indices: &[usize], field: RuntimeValue) -> RuntimeValue {
    let (RuntimeValue::Aggregate(mut fields), [index, rest @ ..]) = (aggregate, indices) else { return field };
    Rc::make_mut(&mut fields)[*index] = replace_field(fields[*index].clone(), rest, field);
    RuntimeValue::Aggregate(fields)
}
