//! An implementation of the FileCheck directives and options that the tests use. Others are errors.

mod matcher;
mod pattern;

use std::io::{self, Read};
use std::path::Path;
use std::{env, fs, process};

use anyhow::{Context, Result, bail, ensure};
use pattern::Pattern;

pub(crate) const NAME: &str = "FileCheck";

/// If this process was started under the name `FileCheck`, runs the matcher and exits.
pub fn run_if_invoked() {
    let mut arguments = env::args();
    if !arguments.next().is_some_and(|name| Path::new(&name).ends_with(NAME)) {
        return;
    }
    let fail = |status, error: anyhow::Error| {
        eprintln!("{NAME}: {error:#}");
        process::exit(status)
    };
    let (checks, input) = load_files(arguments).unwrap_or_else(|error| fail(2, error));
    checks.check(&input).unwrap_or_else(|error| drop(fail(1, error)));
    process::exit(0);
}

fn load_files(arguments: impl Iterator<Item = String>) -> Result<(Checks, String)> {
    let options = Options::parse(arguments)?;
    let file = options.file.as_ref().context("expected a check file argument")?;
    let checks = Checks::parse(&String::from_utf8_lossy(&fs::read(file)?), &options)?;
    let mut input = Vec::new();
    match &options.input_file {
        Some(file) => input = fs::read(file)?,
        None => drop(io::stdin().read_to_end(&mut input)?),
    }
    ensure!(options.allow_empty || !input.is_empty(), "the input is empty");
    Ok((checks, String::from_utf8_lossy(&input).into_owned()))
}

/// A command line of FileCheck.
#[derive(Default)]
pub struct Options {
    file: Option<String>,
    input_file: Option<String>,
    prefixes: Vec<String>,
    implicit_nots: Vec<String>,
    match_full_lines: bool,
    strict_whitespace: bool,
    allow_empty: bool,
}

impl Options {
    /// Parses `arguments`, which exclude the program name.
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self::default();
        while let Some(argument) = arguments.next() {
            if !argument.starts_with('-') {
                ensure!(options.file.replace(argument).is_none(), "expected one check file, found several");
                continue;
            }
            let option = argument.trim_start_matches('-');
            let (name, attached) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            let mut value = || {
                attached
                    .map(str::to_owned)
                    .or_else(|| arguments.next())
                    .with_context(|| format!("`{argument}` requires a value"))
            };
            match name {
                "check-prefix" | "check-prefixes" => options.prefixes.extend(value()?.split(',').map(str::to_owned)),
                "implicit-check-not" => options.implicit_nots.push(value()?),
                "input-file" => options.input_file = Some(value()?),
                "match-full-lines" => options.match_full_lines = true,
                "strict-whitespace" => options.strict_whitespace = true,
                "allow-empty" => options.allow_empty = true,
                _ => bail!("the option `{argument}` is not supported"),
            }
        }
        Ok(options)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// This many consecutive matches.
    Plain(u32),
    Next,
    Same,
    Empty,
    Label,
    Not,
    Dag,
}

impl Kind {
    /// Parses the `suffix` between the prefix and the colon.
    pub(crate) fn parse(suffix: &str) -> Option<Self> {
        Some(match suffix {
            "" => Self::Plain(1),
            "-NEXT" => Self::Next,
            "-SAME" => Self::Same,
            "-EMPTY" => Self::Empty,
            "-LABEL" => Self::Label,
            "-NOT" => Self::Not,
            "-DAG" => Self::Dag,
            _ => Self::Plain(suffix.strip_prefix("-COUNT-")?.parse().ok().filter(|&count| count > 0)?),
        })
    }
}

#[derive(Clone)]
struct Directive {
    kind: Kind,
    pattern: Pattern,
    /// The line number and text, for error messages.
    description: String,
}

/// A directive that is matched in order, with the `NOT` and `DAG` directives that precede it.
struct Step {
    unordered: Vec<Directive>,
    /// `None` for the end of the input.
    ordered: Option<Directive>,
}

/// The directives of a check file.
pub struct Checks {
    steps: Vec<Step>,
    strict_whitespace: bool,
}

impl Checks {
    /// Parses the check file `text`. Fails if a directive is malformed, or a prefix has no directive.
    pub fn parse(text: &str, options: &Options) -> Result<Self> {
        let mut implicit_nots = Vec::new();
        for text in &options.implicit_nots {
            let pattern = Pattern::parse(text.trim_end(), Kind::Not, 0, options)?;
            implicit_nots.push(Directive {
                kind: Kind::Not,
                pattern,
                description: format!("--implicit-check-not={text}"),
            });
        }
        let mut unused: Vec<&str> = options.prefixes.iter().map(String::as_str).collect();
        let prefixes = if unused.is_empty() { vec!["CHECK"] } else { unused.clone() };
        if unused.is_empty() && implicit_nots.is_empty() {
            unused.push("CHECK");
        }
        let (mut steps, mut unordered) = (Vec::new(), implicit_nots.clone());
        for (number, line) in (1..).zip(canonicalize_whitespace(text, options.strict_whitespace).lines()) {
            let description = format!("line {number}, `{}`", line.trim());
            let Some((prefix, kind, text)) = find_directive(line, &prefixes).context(description.clone())? else {
                continue;
            };
            unused.retain(|&other| other != prefix);
            let keeps_margins = options.strict_whitespace && options.match_full_lines;
            let text = if keeps_margins { text } else { text.trim_matches([' ', '\t']) };
            let pattern = Pattern::parse(text, kind, number, options).context(description.clone())?;
            let needs_previous_match = matches!(kind, Kind::Next | Kind::Same | Kind::Empty);
            ensure!(!needs_previous_match || !steps.is_empty(), "{description} has no directive to follow");
            let directive = Directive { kind, pattern, description };
            if matches!(kind, Kind::Not | Kind::Dag) {
                unordered.push(directive);
            } else {
                steps.push(Step { unordered, ordered: Some(directive) });
                unordered = implicit_nots.clone();
            }
        }
        ensure!(unused.is_empty(), "no directive has the prefix {}", unused.join(" or "));
        steps.push(Step { unordered, ordered: None });
        Ok(Self { steps, strict_whitespace: options.strict_whitespace })
    }

    /// Fails with the first directive that `input` does not satisfy.
    pub fn check(&self, input: &str) -> Result<()> {
        matcher::run(&self.steps, &canonicalize_whitespace(input, self.strict_whitespace))
    }
}

/// Returns `text` with LF line ends and, unless `strict`, one space for each run of spaces and tabs.
fn canonicalize_whitespace(text: &str, strict: bool) -> String {
    let mut result = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        if strict || !matches!(character, ' ' | '\t') {
            result.push(character);
        } else if !result.ends_with(' ') {
            result.push(' ');
        }
    }
    result
}

/// Returns the prefix, kind and pattern of the first directive in `line` that has one of `prefixes`.
fn find_directive<'a>(line: &'a str, prefixes: &[&'a str]) -> Result<Option<(&'a str, Kind, &'a str)>> {
    let is_word = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
    for (colon, _) in line.match_indices(':') {
        let (before, pattern) = (&line[..colon], &line[colon + 1..]);
        ensure!(!before.ends_with("{LITERAL}"), "the modifier {{LITERAL}} is not supported");
        let word = &before[before.trim_end_matches(is_word).len()..];
        if matches!(word, "RUN" | "COM") {
            break;
        }
        for &prefix in prefixes {
            if let Some(kind) = word.strip_prefix(prefix).and_then(Kind::parse) {
                return Ok(Some((prefix, kind, pattern)));
            }
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::{Checks, Options};

    fn parse(checks: &str, flags: &[&str]) -> anyhow::Result<Checks> {
        Checks::parse(checks, &Options::parse(flags.iter().map(|flag| flag.to_string()))?)
    }

    #[test]
    fn each_directive_accepts_one_input_and_rejects_another() {
        let cases: &[(&str, &[&str], &str, &str)] = &[
            ("CHECK: a  b\nCHECK: c", &[], "a\tb c", "c a b"),
            ("CHECK: a\nCHECK-NEXT: b", &[], "a\nb", "a\n\nb"),
            ("CHECK: a\nCHECK-SAME: b", &[], "a b", "a\nb"),
            ("CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b", &[], "a\n\nb", "a\n \nb"),
            ("CHECK: a\nCHECK-NOT: b\nCHECK: c", &[], "b a c b", "a b c"),
            ("CHECK-DAG: a\nCHECK-DAG: a\nCHECK-DAG: b", &[], "b a a", "b a"),
            ("CHECK-COUNT-2: a", &[], "a a", "a"),
            ("CHECK-LABEL: f\nCHECK: a\nCHECK-LABEL: g", &[], "f a g", "f g a g"),
            ("CHECK: [[X:%[a-z]+]] = [[X]],\nCHECK: ret [[X]]", &[], "%a = %a, ret %a", "%a = %b, ret %a"),
            ("\nCHECK: :[[@LINE-1]]:{{[0-9]+$}}", &[], ":1:7\n", ":2:7\n"),
            ("A: a\nB: b", &["--check-prefix", "B", "-implicit-check-not=c"], "b", "b c"),
            ("CHECK: a", &["--match-full-lines"], " a\n", "ab\n"),
        ];
        for (checks, flags, accepted, rejected) in cases {
            let parsed = parse(checks, flags).unwrap();
            assert!(parsed.check(accepted).is_ok() && parsed.check(rejected).is_err(), "{checks}");
        }
    }

    #[test]
    fn unsupported_syntax_is_an_error() {
        for checks in ["", "CHECK:", "CHECK-NEXT: a", "CHECK: {{a", "CHECK: [[#%x,A:]]", "CHECK{LITERAL}: a"] {
            assert!(parse(checks, &[]).is_err(), "{checks}");
        }
        assert!(parse("CHECK: a", &["--ignore-case"]).is_err());
        assert!(parse("A: a", &["--check-prefixes=A,B"]).is_err());
    }
}
