//! The pattern of a directive: literal text, `{{expressions}}` and `[[variables]]`.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use fancy_regex::{Regex, escape};

use super::{Kind, Options};

pub type Variables = HashMap<String, String>;

#[derive(Clone)]
enum Segment {
    Literal(String),
    Expression(String),
    Definition { name: String, expression: String },
    Use(String),
}

#[derive(Clone)]
pub struct Pattern(Vec<Segment>);

impl Pattern {
    pub fn parse(mut text: &str, kind: Kind, line: usize, options: &Options) -> Result<Self> {
        ensure!(
            text.is_empty() == (kind == Kind::Empty),
            "EMPTY requires an empty pattern and other directives a non-empty one, found `{text}`"
        );
        if kind == Kind::Empty {
            return Ok(Self(vec![Segment::Expression(r"\n$".to_owned())]));
        }
        let mut segments = Vec::new();
        while !text.is_empty() {
            if let Some(rest) = text.strip_prefix("{{") {
                let (expression, rest) = rest.split_once("}}").context("unterminated `{{`")?;
                segments.push(Segment::Expression(translate_posix_regex(expression)?));
                text = rest;
            } else if let Some(rest) = text.strip_prefix("[[").filter(|rest| !rest.starts_with('[')) {
                let end = find_variable_end(rest).context("unterminated `[[`")?;
                segments.push(parse_variable(&rest[..end], line)?);
                text = &rest[end + 2..];
            } else {
                let is_special = |&offset: &usize| text[offset..].starts_with("{{") || text[offset..].starts_with("[[");
                let end = text.char_indices().skip(1).map(|(offset, _)| offset).find(is_special).unwrap_or(text.len());
                segments.push(Segment::Literal(text[..end].to_owned()));
                text = &text[end..];
            }
        }
        let has_variable =
            segments.iter().any(|segment| matches!(segment, Segment::Definition { .. } | Segment::Use(_)));
        ensure!(!has_variable || kind != Kind::Label, "a label cannot have variables");
        if options.match_full_lines && kind != Kind::Not {
            let margin = if options.strict_whitespace { "" } else { " *" };
            segments.insert(0, Segment::Expression(format!("^{margin}")));
            segments.push(Segment::Expression(format!("{margin}$")));
        }
        Ok(Self(segments))
    }

    /// Returns the range of the first match in `text`, and sets the `variables` that the pattern defines.
    pub fn find(&self, text: &str, variables: &mut Variables) -> Result<Option<Range<usize>>> {
        if let [Segment::Literal(literal)] = &self.0[..] {
            return Ok(text.find(literal).map(|start| start..start + literal.len()));
        }
        let mut source = String::from("(?m)");
        let mut defined = Vec::new();
        for segment in &self.0 {
            source += &match segment {
                Segment::Literal(literal) => escape(literal).into_owned(),
                Segment::Expression(expression) => format!("(?:{expression})"),
                Segment::Definition { name, expression } => {
                    defined.push(name);
                    format!("({expression})")
                }
                Segment::Use(name) => match defined.iter().rposition(|&earlier| earlier == name) {
                    Some(index) => format!(r"(?:\{})", index + 1),
                    None => escape(variables.get(name).with_context(|| format!("the variable {name} is undefined"))?)
                        .into_owned(),
                },
            };
        }
        let Some(captures) = Regex::new(&source)?.captures(text)? else { return Ok(None) };
        for (group, name) in (1..).zip(defined) {
            variables.insert(name.clone(), captures[group].to_owned());
        }
        Ok(captures.get(0).map(|whole| whole.range()))
    }
}

/// Returns the offset of the first `]]` in `text` that is outside all brackets.
fn find_variable_end(text: &str) -> Option<usize> {
    let mut depth = 0u32;
    let mut characters = text.char_indices();
    while let Some((offset, character)) = characters.next() {
        match character {
            ']' if depth == 0 => return text[offset..].starts_with("]]").then_some(offset),
            ']' => depth -= 1,
            '[' => depth += 1,
            '\\' => drop(characters.next()),
            _ => {}
        }
    }
    None
}

fn parse_variable(text: &str, line: usize) -> Result<Segment> {
    if let Some(offset) = text.trim_start_matches('#').strip_prefix("@LINE") {
        let offset: isize = if offset.is_empty() { 0 } else { offset.replace(' ', "").parse()? };
        return Ok(Segment::Literal(line.saturating_add_signed(offset).to_string()));
    }
    let (name, expression) = text.split_once(':').map_or((text, None), |(name, rest)| (name, Some(rest)));
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    ensure!(is_name, "`[[{text}]]` is not supported: only string variables and @LINE are");
    Ok(match expression {
        Some(expression) => {
            Segment::Definition { name: name.to_owned(), expression: translate_posix_regex(expression)? }
        }
        None => Segment::Use(name.to_owned()),
    })
}

/// Translates a POSIX extended `expression` to the syntax of the regex crates, with non-capturing groups.
fn translate_posix_regex(expression: &str) -> Result<String> {
    let mut result = String::new();
    let mut characters = expression.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some(escaped) if escaped.is_ascii_punctuation() => result += &escape(&escaped.to_string()),
                _ => bail!("in an expression, a backslash must come before punctuation"),
            },
            '(' => result += "(?:",
            '{' if !characters.as_str().starts_with(|next: char| next.is_ascii_digit()) => result += r"\{",
            '[' => {
                characters =
                    translate_bracket_expression(characters.as_str(), &mut result).context("unterminated `[`")?.chars()
            }
            _ => result.push(character),
        }
    }
    Ok(result)
}

/// Translates the bracket expression whose `[` precedes `text` into `result`, and returns the remaining text.
fn translate_bracket_expression<'a>(text: &'a str, result: &mut String) -> Option<&'a str> {
    let members = text.strip_prefix('^').unwrap_or(text);
    let is_negated = members.len() < text.len();
    *result += if is_negated { "[^" } else { "[" };
    let mut rest = members;
    while rest.len() == members.len() || !rest.starts_with(']') {
        let length = if rest.starts_with("[:") { rest.find(":]")? + 2 } else { rest.chars().next()?.len_utf8() };
        let (member, after) = rest.split_at(length);
        if matches!(member, "[" | "]" | "\\" | "&" | "~") || member == "-" && after.starts_with(']') {
            result.push('\\');
        }
        *result += member;
        rest = after;
    }
    *result += if is_negated { r"\n]" } else { "]" };
    Some(&rest[1..])
}
