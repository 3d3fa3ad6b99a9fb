//! The constraint strings of inline assembly.

use smallvec::SmallVec;

/// The kind of a constraint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstraintKind {
    /// An argument.
    Input,
    /// `=`: a result or, if indirect, an argument that points to one.
    Output,
    /// `~`: a register or memory that is overwritten.
    Clobber,
    /// `!`: an indirect target of a `callbr`.
    Label,
}

/// One of the comma-separated constraints of an `asm` expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constraint<'a> {
    /// The kind of the constraint.
    pub kind: ConstraintKind,
    /// `*`: the operand is the address of the value.
    pub indirect: bool,
    /// The first constraint code, such as `r` or `{eax}`.
    pub first_code: &'a [u8],
}

/// The inputs that are tied to an output, as pairs of an alternative index and an input index.
type Ties = SmallVec<(usize, usize), 1>;

impl<'a> Constraint<'a> {
    /// Parses the constraint string `text`. Returns `None` if it is malformed.
    pub fn parse_all(text: &'a [u8]) -> Option<Vec<Constraint<'a>>> {
        let (mut all, mut ties) = (Vec::new(), Vec::new());
        for part in text.split(|&byte| byte == b',').filter(|_| !text.is_empty()) {
            all.push(Constraint::parse(part, &all, &mut ties)?);
            ties.push(Ties::new());
        }
        Some(all)
    }

    /// Returns whether the constraint corresponds to an argument of the call.
    pub fn takes_argument(&self) -> bool {
        self.kind == ConstraintKind::Input || self.kind == ConstraintKind::Output && self.indirect
    }

    /// Returns whether the constraint corresponds to a part of the call's result.
    pub fn is_result(&self) -> bool {
        self.kind == ConstraintKind::Output && !self.indirect
    }

    fn parse(text: &'a [u8], earlier: &[Constraint<'_>], ties: &mut [Ties]) -> Option<Constraint<'a>> {
        let (kind, rest) = match text {
            [b'~', rest @ ..] => (ConstraintKind::Clobber, Some(rest).filter(|rest| rest.starts_with(b"{"))?),
            [b'=', rest @ ..] => (ConstraintKind::Output, rest),
            [b'!', rest @ ..] => (ConstraintKind::Label, rest),
            _ => (ConstraintKind::Input, text),
        };
        let (indirect, rest) = rest.strip_prefix(b"*").map_or((false, rest), |rest| (true, rest));
        let (modifiers, mut codes) = rest.split_at(rest.iter().position(|byte| !b"&%#*".contains(byte))?);
        match modifiers {
            b"" | b"%" => {}
            b"&" | b"&%" | b"%&" if kind == ConstraintKind::Output => {}
            _ => return None,
        }
        let (mut first_code, mut alternative) = (None, 0);
        while let Some(&first) = codes.first() {
            let len = match first {
                b'{' => codes.iter().position(|&byte| byte == b'}')? + 1,
                b'0'..=b'9' => codes.iter().take_while(|byte| byte.is_ascii_digit()).count(),
                b'^' => 3,
                b'@' => 2 + char::from(*codes.get(1)?).to_digit(10)? as usize,
                _ => 1,
            };
            let code = codes.split_off(..len)?;
            if first.is_ascii_digit() {
                let output: usize = str::from_utf8(code).ok()?.parse().ok()?;
                let is_already_tied = |&(other, input): &(usize, usize)| other == alternative && input != earlier.len();
                let can_tie = kind == ConstraintKind::Input && earlier.get(output)?.kind == ConstraintKind::Output;
                (can_tie && !ties[output].iter().any(is_already_tied)).then_some(())?;
                ties[output].push((alternative, earlier.len()));
            }
            alternative += usize::from(first == b'|');
            first_code.get_or_insert(code);
        }
        Some(Constraint { kind, indirect, first_code: first_code? })
    }
}
