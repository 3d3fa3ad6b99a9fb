//! Which memory other threads may access.

use ir_core::Editor;

use super::{AliasAnalysis, Flow, Location};

impl AliasAnalysis {
    /// Whether `location` is in local objects whose address never escapes, so that synchronization cannot affect it.
    pub fn is_unescaped_local(&mut self, editor: &Editor<'_>, flow: &Flow, location: &Location) -> bool {
        let pointer = self.get_or_decompose(editor, location);
        (0..self.objects(pointer).len()).all(|index| {
            let object = self.objects(pointer)[index];
            object.is_local() && self.escape(editor, flow, object.value).for_reading.is_never()
        })
    }
}
