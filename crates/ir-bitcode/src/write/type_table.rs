//! A map from types to integers. Nearly every instruction queries it, so common types are indexed without hashing.

use hashbrown::HashMap;
use ir_core::Type;

const SCALAR_SLOTS: usize = 68;

/// Absent types map to zero.
#[derive(Default)]
pub(super) struct TypeTable {
    dense: Vec<u32>,
    sparse: HashMap<Type, u32>,
}

#[inline(always)]
fn get_dense_index(ty: Type) -> Option<usize> {
    match ty {
        Type::PTR => Some(0),
        Type::VOID => Some(65),
        Type::FLOAT => Some(66),
        Type::DOUBLE => Some(67),
        _ => match ty.int_bits() {
            Some(bits @ ..=64) => Some(bits as usize),
            _ => ty.derived_index().map(|index| SCALAR_SLOTS + index),
        },
    }
}

impl TypeTable {
    #[inline(always)]
    pub fn get(&self, ty: Type) -> u32 {
        match get_dense_index(ty) {
            Some(slot) => self.dense.get(slot).copied().unwrap_or(0),
            None => self.get_sparse(ty),
        }
    }

    #[inline(never)]
    fn get_sparse(&self, ty: Type) -> u32 {
        self.sparse.get(&ty).copied().unwrap_or(0)
    }

    pub fn set(&mut self, ty: Type, number: u32) {
        match get_dense_index(ty) {
            Some(slot) => {
                self.dense.resize(self.dense.len().max(slot + 1), 0);
                self.dense[slot] = number;
            }
            None => _ = self.sparse.insert(ty, number),
        }
    }
}
