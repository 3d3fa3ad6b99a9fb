//! Changes of a function's own attributes and personality. Its [`Global`](crate::Global) is shared with other threads,
//! so the body holds the new values until the deferred edits are applied.

use super::{Editor, Function};
use crate::{AttrList, DeferredModuleEdit, Module, Value};

#[derive(Clone, Copy, Default)]
pub(crate) struct PendingHeader {
    attributes: Option<AttrList>,
    personality: Option<Value>,
}

impl Function {
    /// The attributes of this function, including a pending change.
    #[inline]
    pub fn get_attributes(&self, module: &Module) -> AttrList {
        self.pending_header.attributes.unwrap_or_else(|| module.global(self.id).attributes)
    }

    /// The personality of this function, including a pending change.
    pub fn get_personality(&self, module: &Module) -> Option<Value> {
        self.pending_header.personality.or_else(|| module.global(self.id).as_function()?.personality)
    }

    fn assert_no_mark(&self) {
        assert!(self.journal.is_none(), "the header of {} cannot change while a mark is open", self.id);
    }
}

impl Editor<'_> {
    /// Replaces the attributes of this function. [`Editor::global`] has the old ones until the deferred edits are
    /// applied.
    ///
    /// # Panics
    /// If a mark is open.
    pub fn set_function_attributes(&mut self, attributes: AttrList) {
        self.assert_no_mark();
        let id = self.id();
        self.pending_header.attributes = Some(attributes);
        self.deferred_edits.push(DeferredModuleEdit::SetAttributes(id, attributes));
    }

    /// Like [`Editor::set_function_attributes`], for the `personality`.
    pub fn set_personality(&mut self, personality: Value) {
        self.assert_no_mark();
        let id = self.id();
        self.pending_header.personality = Some(personality);
        self.deferred_edits.push(DeferredModuleEdit::SetPersonality(id, personality));
    }
}
