//! `-print-changed=diff`: the changes of a pass to the text of the module.
//!
//! One new metadata node or attribute group renumbers all later ones, so their numbers do not count as a change.

use std::borrow::Cow;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

use crate::diagnostics::{Style, colorize};

/// The unchanged lines that are shown around a change.
const CONTEXT: u32 = 3;

/// Returns a unified diff from `before` to `after`, with the enclosing function in each hunk header.
pub fn diff(before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|text| Vec::from_iter(text.lines().map(preisel::escape_control_characters)));
    let [old, new] = [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(String::as_str)));
    let mut input = InternedInput::default();
    input.update_before(old.iter().map(|line| strip_numbers(line)));
    input.update_after(new.iter().map(|line| strip_numbers(line)));
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let hunks: Vec<Hunk> = diff.hunks().collect();

    let (mut text, mut function, mut scanned) = (String::new(), "", 0);
    for part in hunks.chunk_by(|a, b| b.after.start - a.after.end <= 2 * CONTEXT) {
        let (first, last) = (&part[0], &part[part.len() - 1]);
        function = lines(&new, scanned..first.after.start).iter().fold(function, get_enclosing_function);
        scanned = first.after.start;
        let (leading_count, trailing_count) =
            (CONTEXT.min(first.after.start), CONTEXT.min(new.len() as u32 - last.after.end));
        let span = |start: u32, end: u32| {
            format!("{},{}", start - leading_count + 1, end - start + leading_count + trailing_count)
        };
        let (from, to) = (span(first.before.start, last.before.end), span(first.after.start, last.after.end));
        text += &(colorize(Style::Note, format!("@@ -{from} +{to} @@ {function}").trim_end()) + "\n");
        let mut shown = first.after.start - leading_count;
        for hunk in part {
            text.extend(lines(&new, shown..hunk.after.start).iter().map(|line| format!(" {line}\n")));
            text.extend(
                lines(&old, hunk.before.clone()).iter().map(|line| format_changed_line(Style::Error, '-', line)),
            );
            text.extend(
                lines(&new, hunk.after.clone()).iter().map(|line| format_changed_line(Style::Success, '+', line)),
            );
            shown = hunk.after.end;
        }
        text.extend(lines(&new, shown..shown + trailing_count).iter().map(|line| format!(" {line}\n")));
    }
    text
}

fn lines<'a>(all: &'a [&'a str], range: Range<u32>) -> &'a [&'a str] {
    &all[range.start as usize..range.end as usize]
}

fn format_changed_line(style: Style, sign: char, line: &str) -> String {
    colorize(style, format_args!("{sign}{line}")) + "\n"
}

/// Returns the function that is open after `line`, if `current` was open before it.
fn get_enclosing_function<'a>(current: &'a str, line: &&'a str) -> &'a str {
    match line.strip_prefix("define ").and_then(|header| header[header.find('@')?..].split('(').next()) {
        Some(name) => name,
        None if *line == "}" => "",
        None => current,
    }
}

/// Returns `line` with `!12` replaced by `!` and `#3` by `#`, outside quotes.
fn strip_numbers(line: &str) -> Cow<'_, str> {
    if !line.contains(['!', '#']) {
        return line.into();
    }
    let (mut in_quotes, mut in_number) = (false, false);
    let is_kept = |&c: &char| {
        in_quotes ^= c == '"';
        let is_dropped = in_number && c.is_ascii_digit();
        in_number = is_dropped || !in_quotes && matches!(c, '!' | '#');
        !is_dropped
    };
    line.chars().filter(is_kept).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renumbered_metadata_is_no_change() {
        assert_eq!(strip_numbers(r#"call @"a!1"(i8 2) #3, !dbg !45"#), r#"call @"a!1"(i8 2) #, !dbg !"#);
        assert_eq!(diff("ret void, !dbg !1\n", "ret void, !dbg !20\n"), "");
    }
}
