//! Escapes input text for display on a terminal.

use std::fmt::Write;

/// Returns `text` with each byte of a control character, other than a tab, or of invalid UTF-8 escaped as `\XX`.
///
/// ```
/// assert_eq!(preisel::escape_control_characters(b"a\x1b[2J\n\xff"), r"a\1B[2J\0A\FF");
/// ```
pub fn escape_control_characters(text: impl AsRef<[u8]>) -> String {
    let mut result = String::with_capacity(text.as_ref().len());
    let push_escaped =
        |result: &mut String, bytes: &[u8]| bytes.iter().for_each(|byte| _ = write!(result, "\\{byte:02X}"));
    for chunk in text.as_ref().utf8_chunks() {
        for character in chunk.valid().chars() {
            if is_printable(character) {
                result.push(character);
            } else {
                push_escaped(&mut result, character.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
        push_escaped(&mut result, chunk.invalid());
    }
    result
}

/// Line separators and bidirectional overrides rearrange a message, and YAML forbids the last two code points.
fn is_printable(character: char) -> bool {
    character == '\t'
        || !character.is_control()
            && !matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}
