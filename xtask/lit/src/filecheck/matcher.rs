//! Matches directives against the input. Labels split it into regions, and other directives match within their region.

use std::ops::Range;

use anyhow::{Context, Result, anyhow};

use super::pattern::Variables;
use super::{Directive, Kind, Step};

const EXCERPT_LINE_COUNT: usize = 20;

pub fn run(steps: &[Step], input: &str) -> Result<()> {
    let mut matcher = Matcher { input, variables: Variables::new() };
    let mut start = 0;
    for region in steps.split_inclusive(|step| as_label(step).is_some()) {
        let end = match region.last().and_then(as_label) {
            Some(label) => matcher.expect(label, start..input.len())?.end,
            None => input.len(),
        };
        region.iter().try_fold(start, |start, step| matcher.match_step(step, start..end))?;
        start = end;
    }
    Ok(())
}

fn as_label(step: &Step) -> Option<&Directive> {
    step.ordered.as_ref().filter(|directive| directive.kind == Kind::Label)
}

struct Matcher<'a> {
    input: &'a str,
    variables: Variables,
}

impl Matcher<'_> {
    /// Matches `step` within a range of the input, and returns the end offset of the match.
    fn match_step(&mut self, step: &Step, Range { mut start, end }: Range<usize>) -> Result<usize> {
        let mut forbidden: &[Directive] = &[];
        for group in step.unordered.chunk_by(|a, b| a.kind == b.kind) {
            if group[0].kind == Kind::Not {
                forbidden = group;
            } else {
                let covered = self.expect_in_any_order(group, start..end)?;
                self.forbid(forbidden, start..covered.start)?;
                (start, forbidden) = (covered.end, &[]);
            }
        }
        let found = match &step.ordered {
            Some(directive) => self.expect_in_order(directive, start..end)?,
            None => end..end,
        };
        self.forbid(forbidden, start..found.start)?;
        Ok(found.end)
    }

    fn expect_in_order(&mut self, directive: &Directive, within: Range<usize>) -> Result<Range<usize>> {
        let mut found = self.expect(directive, within.clone())?;
        if directive.kind == Kind::Empty {
            found.start += 1;
        }
        let newlines = self.input[within.start..found.start].matches('\n').count();
        match directive.kind {
            Kind::Plain(count) => {
                for _ in 1..count {
                    found.end = self.expect(directive, found.end..within.end)?.end;
                }
            }
            Kind::Next | Kind::Empty if newlines != 1 => {
                Err(self.create_error(directive, "does not match on the next line", within.start))?
            }
            Kind::Same if newlines != 0 => Err(self.create_error(directive, "is not on the same line", within.start))?,
            _ => {}
        }
        Ok(found)
    }

    /// Finds non-overlapping matches for the directives of `group`, and returns the range that covers them.
    fn expect_in_any_order(&mut self, group: &[Directive], within: Range<usize>) -> Result<Range<usize>> {
        let mut matches: Vec<Range<usize>> = Vec::new();
        for directive in group {
            let mut found = self.expect(directive, within.clone())?;
            while let Some(other) = matches.iter().find(|other| other.start < found.end && found.start < other.end) {
                found = self.expect(directive, other.end..within.end)?;
            }
            matches.insert(matches.partition_point(|other| other.start < found.start), found);
        }
        Ok(matches[0].start..matches[matches.len() - 1].end)
    }

    fn forbid(&mut self, directives: &[Directive], within: Range<usize>) -> Result<()> {
        for directive in directives {
            if let Some(found) = self.find(directive, within.clone())? {
                return Err(self.create_error(directive, "matches", found.start));
            }
        }
        Ok(())
    }

    fn expect(&mut self, directive: &Directive, within: Range<usize>) -> Result<Range<usize>> {
        self.find(directive, within.clone())?.ok_or_else(|| self.create_error(directive, "has no match", within.start))
    }

    fn find(&mut self, directive: &Directive, within: Range<usize>) -> Result<Option<Range<usize>>> {
        let found = directive.pattern.find(&self.input[within.clone()], &mut self.variables);
        let found = found.with_context(|| directive.description.clone())?;
        Ok(found.map(|found| within.start + found.start..within.start + found.end))
    }

    fn create_error(&self, directive: &Directive, problem: &str, offset: usize) -> anyhow::Error {
        let first = self.input[..offset].matches('\n').count();
        let lines = (1..).zip(self.input.lines()).skip(first).take(EXCERPT_LINE_COUNT);
        let excerpt: String = lines.map(|(number, line)| format!("\n{number:>6} | {line}")).collect();
        anyhow!("{} {problem}. Input from that position:{excerpt}", directive.description)
    }
}
