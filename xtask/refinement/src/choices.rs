//! Enumerates the nondeterministic choices of a function depth-first, with one run for each combination.

/// The choices of the current run. Those of the previous run are replayed, up to the one that was advanced.
#[derive(Default)]
pub(crate) struct Choices {
    /// The selected and the largest alternative of each choice.
    path: Vec<(u64, u64)>,
    next_index: usize,
}

impl Choices {
    /// Returns a number from 0 to `maximum`.
    pub(crate) fn choose(&mut self, maximum: u64) -> u64 {
        if self.next_index == self.path.len() {
            self.path.push((0, maximum));
        }
        self.next_index += 1;
        self.path[self.next_index - 1].0
    }

    /// Selects the next combination. Returns false after the last.
    pub(crate) fn advance(&mut self) -> bool {
        self.next_index = 0;
        while self.path.pop_if(|(selected, maximum)| selected == maximum).is_some() {}
        self.path.last_mut().map(|(selected, _)| *selected += 1).is_some()
    }
}
