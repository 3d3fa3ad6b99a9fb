//! Source locations from debug info.

use std::fmt;

use super::di::{file, location, subprogram};
use super::{Md, NodeKind};
use crate::Module;

/// A location in a source file. It is displayed as `file:line:column`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourcePosition<'a> {
    /// The file name, as it was passed to the compiler.
    pub file: &'a [u8],
    /// The one-based line number.
    pub line: u32,
    /// The one-based column number, or 0 if it is unknown.
    pub column: u32,
}

impl fmt::Display for SourcePosition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", String::from_utf8_lossy(self.file), self.line, self.column)
    }
}

impl Module {
    /// Returns the source location of the `DILocation` or `DISubprogram` `md`. Returns `None` for any other metadata,
    /// and for line 0.
    pub fn source_position(&self, md: Md) -> Option<SourcePosition<'_>> {
        let node = self.node(md)?;
        let (scope, line, column) = match node.kind() {
            NodeKind::Location => {
                (self.node(node.get(location::SCOPE))?, node.int(location::LINE), node.int(location::COLUMN))
            }
            NodeKind::Subprogram => (node, node.int(subprogram::LINE), 0),
            _ => return None,
        };
        let file = self.md_as_bytes(self.node_of(NodeKind::File, scope.get_named("file"))?.get(file::FILENAME))?;
        (line != 0).then_some(SourcePosition { file, line: line as u32, column: column as u32 })
    }
}
