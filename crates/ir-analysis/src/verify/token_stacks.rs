//! The stacks of live convergence tokens at the program points of one function.
//!
//! A token is pushed once, so the stacks form a tree, and a stack is identified by its top. Each entry also has a
//! skew-binary jump pointer to an ancestor, which makes every search logarithmic.

use ir_core::Inst;

/// A stack. The default is empty.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct TokenStack(usize);

#[derive(Clone, Copy, Default)]
struct Entry {
    token: Option<Inst>,
    height: usize,
    parent: TokenStack,
    jump: TokenStack,
}

pub(super) struct TokenStacks(Vec<Entry>);

impl TokenStacks {
    pub(super) fn new() -> TokenStacks {
        TokenStacks(vec![Entry::default()])
    }

    pub(super) fn push(&mut self, parent: TokenStack, token: Inst) -> TokenStack {
        let first = self.0[parent.0];
        let second = self.0[first.jump.0];
        let has_equal_jumps = first.height - second.height == second.height - self.0[second.jump.0].height;
        let jump = if has_equal_jumps { second.jump } else { parent };
        self.0.push(Entry { token: Some(token), height: first.height + 1, parent, jump });
        TokenStack(self.0.len() - 1)
    }

    /// Pops from `stack` until `is_kept` is true. It must then be true for all ancestors too.
    fn pop_until(&self, mut stack: TokenStack, is_kept: impl Fn(TokenStack) -> bool) -> TokenStack {
        while !is_kept(stack) {
            let Entry { parent, jump, .. } = self.0[stack.0];
            stack = if is_kept(jump) { parent } else { jump };
        }
        stack
    }

    /// Returns the tokens of `stack` that satisfy `is_kept`, which must be a prefix of it.
    pub(super) fn get_prefix(&self, stack: TokenStack, is_kept: impl Fn(Inst) -> bool) -> TokenStack {
        self.pop_until(stack, |rest| self.0[rest.0].token.is_none_or(&is_kept))
    }

    pub(super) fn starts_with(&self, stack: TokenStack, prefix: TokenStack) -> bool {
        self.pop_until(stack, |rest| self.0[rest.0].height <= self.0[prefix.0].height) == prefix
    }

    /// Returns the longest common prefix of `a` and `b`.
    pub(super) fn find_common_prefix(&self, a: TokenStack, b: TokenStack) -> TokenStack {
        self.pop_until(a, |rest| self.starts_with(b, rest))
    }
}

#[cfg(test)]
mod tests {
    use ir_core::EntityRef;

    use super::*;

    #[test]
    fn stacks_match_vectors() {
        let (mut stacks, mut all) = (TokenStacks::new(), vec![(TokenStack::default(), Vec::new())]);
        for token in 0..150_usize {
            let (parent, tokens) = all[token.saturating_sub(token * token % 13 / 5)].clone();
            all.push((stacks.push(parent, Inst::new(token)), [tokens, vec![token]].concat()));
        }
        for ((a, in_a), (b, in_b)) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
            assert_eq!(stacks.starts_with(*a, *b), in_a.starts_with(in_b));
            let common = stacks.find_common_prefix(*a, *b);
            assert!(all[common.0].1.iter().eq(in_a.iter().filter(|token| in_b.contains(token))));
            assert!(stacks.get_prefix(*a, |token| in_b.contains(&token.index())) == common);
        }
    }
}
