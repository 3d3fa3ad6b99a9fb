//! The types of generated values, and constants that are biased towards edge cases.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    Int(u32),
    Float,
    Double,
    Pointer,
}

/// A scalar type, or a vector type if `lanes` is set.
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub lane: Lane,
    pub lanes: Option<u32>,
}

pub const I1: Type = Type::int(1);
pub const I8: Type = Type::int(8);
pub const I32: Type = Type::int(32);
pub const I64: Type = Type::int(64);
pub const FLOAT: Type = Type { lane: Lane::Float, lanes: None };
pub const DOUBLE: Type = Type { lane: Lane::Double, lanes: None };
pub const PTR: Type = Type { lane: Lane::Pointer, lanes: None };

/// A typed operand. It displays with its type.
#[derive(Clone, PartialEq)]
pub struct Value {
    pub ty: Type,
    pub text: String,
}

impl Type {
    pub const fn int(bits: u32) -> Type {
        Type { lane: Lane::Int(bits), lanes: None }
    }

    pub const fn with_lane_count(self, lanes: u32) -> Type {
        Type { lanes: Some(lanes), ..self }
    }

    /// Returns this type with the element type of `scalar`.
    pub fn with_element(self, scalar: Type) -> Type {
        Type { lane: scalar.lane, ..self }
    }

    /// Returns the bit width of a lane.
    pub fn bits(self) -> u32 {
        match self.lane {
            Lane::Int(bits) => bits,
            Lane::Float => 32,
            Lane::Double | Lane::Pointer => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.lane, Lane::Float | Lane::Double)
    }

    /// Returns the constant whose lanes are the results of `lane`.
    pub fn constant(self, mut lane: impl FnMut() -> String) -> Value {
        let scalar = Type { lanes: None, ..self };
        let lanes =
            |len| format!("<{}>", (0..len).map(|_| format!("{scalar} {}", lane())).collect::<Vec<_>>().join(", "));
        Value { ty: self, text: self.lanes.map(lanes).unwrap_or_else(lane) }
    }

    /// Returns a splat of `number`, truncated to the lane width.
    pub fn const_int(self, number: i128) -> Value {
        self.constant(|| self.format_int(number))
    }

    /// Returns a splat of `number`.
    pub fn const_float(self, number: f64) -> Value {
        self.constant(|| self.format_float(number))
    }

    pub fn format_int(self, number: i128) -> String {
        let unused = 128 - self.bits();
        (number << unused >> unused).to_string()
    }

    fn format_float(self, number: f64) -> String {
        format!("0x{:016X}", if self.lane == Lane::Float { f64::from(number as f32) } else { number }.to_bits())
    }

    /// Generates the text of one random lane. A NaN is always quiet.
    pub fn generate_lane(self, rng: &mut Rng) -> String {
        if self.is_float() {
            let (least, greatest) = if self.lane == Lane::Float {
                (f32::MIN_POSITIVE.into(), f32::MAX.into())
            } else {
                (f64::MIN_POSITIVE, f64::MAX)
            };
            let edges = [0.0, 0.0, 1.0, 1.0, 0.5, 1.5, 2.0, 2.5, least, least / 4.0, greatest, f64::INFINITY, f64::NAN];
            let magnitude =
                if rng.u8(..3) > 0 { edges[rng.usize(..edges.len())] } else { rng.f64() * 2f64.powi(rng.i32(-4..66)) };
            return self.format_float(if rng.bool() { -magnitude } else { magnitude });
        }
        let (bits, near) = (self.bits(), rng.i128(-1..=1));
        self.format_int(match rng.u8(..8) {
            0 | 1 => near,
            2 => (1i128 << (bits - 1)).wrapping_add(near),
            3 => (1i128 << rng.u32(..bits)).wrapping_add(near),
            4 => -1 << rng.u32(..bits),
            5 => rng.i128(0..=2 * i128::from(bits)),
            _ => rng.i128(..),
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.lane) {
            (Some(lanes), _) => write!(f, "<{lanes} x {}>", Type { lanes: None, ..*self }),
            (_, Lane::Int(bits)) => write!(f, "i{bits}"),
            (_, Lane::Float) => f.write_str("float"),
            (_, Lane::Double) => f.write_str("double"),
            (_, Lane::Pointer) => f.write_str("ptr"),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}
