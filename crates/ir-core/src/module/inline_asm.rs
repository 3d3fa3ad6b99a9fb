//! Module-level inline assembly, as fragments with properties.

use crate::{Module, Str};

/// The subtarget for which a fragment of `module asm` is assembled. An empty string means that the property is unset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AsmProperties {
    /// `target_features`
    pub target_features: Str,
    /// `target_cpu`
    pub target_cpu: Str,
}

impl AsmProperties {
    /// Returns the name and the value of each property that is set, in printing order.
    pub fn iter(self) -> impl Iterator<Item = (&'static str, Str)> {
        let all = [("target_features", self.target_features), ("target_cpu", self.target_cpu)];
        all.into_iter().filter(|(_, value)| !value.is_empty())
    }

    /// Returns the property called `name`, if there is one.
    pub fn get_mut(&mut self, name: &[u8]) -> Option<&mut Str> {
        match name {
            b"target_features" => Some(&mut self.target_features),
            b"target_cpu" => Some(&mut self.target_cpu),
            _ => None,
        }
    }
}

impl Module {
    /// Appends `text` to [`Module::inline_asm`], with a trailing newline if it lacks one. It extends the last fragment
    /// if that has the same `properties`.
    pub fn append_inline_asm(&mut self, text: &[u8], properties: AsmProperties) {
        if text.is_empty() {
            return;
        }
        if properties != self.inline_asm_properties.last().map_or_default(|&(_, current)| current) {
            self.inline_asm_properties.push((self.inline_asm.len(), properties));
        }
        self.inline_asm.extend_from_slice(text);
        self.inline_asm.extend((!text.ends_with(b"\n")).then_some(b'\n'));
    }

    /// Returns the text and the properties of each fragment of [`Module::inline_asm`] that is not empty.
    pub fn inline_asm_fragments(&self) -> impl Iterator<Item = (&[u8], AsmProperties)> {
        let changes = self.inline_asm_properties.iter().copied();
        let ends = changes.clone().map(|(offset, _)| offset).chain([usize::MAX]);
        let starts = [(0, AsmProperties::default())].into_iter().chain(changes);
        starts.zip(ends).filter_map(|((start, properties), end)| {
            let text: &[u8] = self.inline_asm.get(start..end.min(self.inline_asm.len()))?;
            (!text.is_empty()).then_some((text, properties))
        })
    }
}
