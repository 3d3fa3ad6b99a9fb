//! Formats diagnostics and writes them to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use preisel::{Error, Location, escape_control_characters};

use crate::streams::{self, BlockingStream};

/// The characters of a long line that are shown on each side of the caret.
const CONTEXT_WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub enum Style {
    Location = 1,
    Error = 31,
    Success = 32,
    Warning = 35,
    Note = 36,
}

/// Returns `text` in the colour of `style` if standard error is a terminal with colour enabled.
pub fn colorize(style: Style, text: impl Display) -> String {
    static COLOUR: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        let variable = |name| std::env::var_os(name).unwrap_or_default();
        io::stderr().is_terminal() && variable("NO_COLOR").is_empty() && variable("TERM") != "dumb"
    });
    if *COLOUR { format!("\x1b[{}m{text}\x1b[0m", style as u8) } else { text.to_string() }
}

/// Writes `text` to standard error. A write error is ignored, as it cannot be reported.
pub fn print(text: impl AsRef<[u8]>) {
    if !text.as_ref().is_empty() {
        let _ = streams::duplicate(io::stderr()).and_then(|file| BlockingStream(&file).write_all(text.as_ref()));
    }
}

/// Prints lines that may quote the input, with their control characters escaped.
pub fn print_escaped(text: impl AsRef<[u8]>) {
    print(text.as_ref().split(|&byte| byte == b'\n').map(escape_control_characters).collect::<Vec<_>>().join("\n"));
}

/// Writes log lines to standard error.
pub struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        print_escaped(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Formats `LOCATION: SEVERITY: MESSAGE`, with a newline.
pub fn format_line(location: impl Display, style: Style, severity: &str, message: &str) -> String {
    let location = colorize(Style::Location, escape_control_characters(format!("{location}:")));
    format!("{location} {} {}\n", colorize(style, format_args!("{severity}:")), escape_control_characters(message))
}

pub fn print_warning(file: &[u8], message: &str) {
    print(format_line(String::from_utf8_lossy(file), Style::Warning, "warning", message));
}

pub fn print_error(error: &Error) {
    print(format_error(error));
}

pub fn format_error(error: &Error) -> String {
    let prefix = error.location.as_ref().map_or_else(|| "preisel".to_owned(), ToString::to_string);
    let mut text: String =
        error.message.lines().map(|cause| format_line(&prefix, Style::Error, "error", cause)).collect();
    if let Some(location) = error.location.as_ref().filter(|location| !location.text.is_empty()) {
        text += &format_excerpt(location);
    }
    text
}

/// Formats the source line of `location` with a caret below it. The caret line repeats tabs to align at any tab width.
fn format_excerpt(location: &Location) -> String {
    let column = location.column.saturating_sub(1);
    let skipped = column.saturating_sub(CONTEXT_WIDTH);
    let mut rest = location.text.chars().skip(skipped);
    let mut before = if skipped > 0 { "...".to_owned() } else { String::new() };
    before.extend(rest.by_ref().take(column - skipped));
    let after: String = rest.by_ref().take(CONTEXT_WIDTH).collect();
    let (before, after, ellipsis) = (
        escape_control_characters(&before),
        escape_control_characters(&after),
        if rest.next().is_some() { "..." } else { "" },
    );
    let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
    format!("{before}{after}{ellipsis}\n{indent}{}\n", colorize(Style::Success, '^'))
}
