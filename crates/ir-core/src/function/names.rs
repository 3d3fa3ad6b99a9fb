//! The names of arguments, blocks and instructions. They are unique within a function.

use smallvec::SmallVec;

use super::Function;
use super::name_table::NameRef;
use super::undo::Undo;
use crate::Value;

/// The maximum length of a local name, in bytes. LLVM truncates longer names.
const MAX_NAME: usize = 1024;

impl Function {
    /// The longest name of a local value, in bytes.
    pub const MAX_NAME_LEN: usize = MAX_NAME;

    /// Returns the name of the argument, block or instruction `value`; empty if it is numbered.
    #[inline]
    pub fn name(&self, value: impl Into<Value>) -> &[u8] {
        self.names.get_text(self.names.get_ref(value.into()))
    }

    /// Returns whether any value may have a name.
    #[doc(hidden)]
    pub fn has_names(&self) -> bool {
        !self.names.is_empty()
    }

    /// Sets the `name` of the argument, block or instruction `value`, with a numeric suffix if it is already in use. An
    /// empty `name` removes the old one, and a NUL byte terminates `name`. Has no effect on constants and on
    /// instructions without a result.
    pub fn set_name(&mut self, value: impl Into<Value>, name: impl AsRef<[u8]>) {
        let (value, name) = (value.into(), name.as_ref().split(|&byte| byte == 0).next().unwrap_or_default());
        if value.is_constant() || value.as_inst().is_some_and(|inst| self.result_type(inst) == crate::Type::VOID) {
            return;
        }
        self.write_name(value, NameRef::default());
        let mut unique = SmallVec::<u8, 64>::from(&name[..name.len().min(MAX_NAME)]);
        while !unique.is_empty() && self.names.is_in_use(&unique) {
            self.names.last_suffix += 1;
            let mut digits = core::fmt::NumBuffer::new();
            let suffix = self.names.last_suffix.format_into(&mut digits).as_bytes();
            unique.truncate(name.len().min(MAX_NAME - suffix.len()));
            unique.extend_from_slice_copy(suffix);
        }
        self.set_unique_name(value, &unique);
    }

    /// Like [`Function::set_name`], for a `name` that is known to be unused and within the length limit.
    #[inline]
    #[doc(hidden)]
    pub fn set_unique_name(&mut self, value: Value, name: &[u8]) {
        if !name.is_empty() {
            let start: NameRef = self.names.push_text(name);
            self.write_name(value, start);
        }
    }

    /// Moves the name of `from` to the instruction `to`; does nothing if `to` is anything else.
    pub fn take_name(&mut self, to: Value, from: impl Into<Value>) {
        let from = from.into();
        if to.as_inst().is_some_and(|inst| self.result_type(inst) != crate::Type::VOID) {
            self.move_name(from, to);
        }
    }

    pub(super) fn move_name(&mut self, from: Value, to: Value) {
        let name = self.names.get_ref(from);
        self.write_name(from, NameRef::default());
        self.write_name(to, name);
    }

    #[inline]
    pub(super) fn write_name(&mut self, value: Value, name: NameRef) {
        if let Some(old) = self.names.replace(value, name) {
            self.log(Undo::Name(value, old));
        }
    }
}
