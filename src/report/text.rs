//! Formatting small pieces of text for people and models, and making untrusted text safe to show.

use std::borrow::Cow;

use jiff::Timestamp;

/// Replaces with U+FFFD each character that could control a terminal, reorder text or act as a
/// hidden line break. Tabs and LF are kept.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(is_hidden) {
        Cow::Owned(text.replace(is_hidden, "\u{fffd}"))
    } else {
        Cow::Borrowed(text)
    }
}

/// The text on one line of at most `width` characters, with `…` where it was cut.
pub fn one_line(text: &str, width: usize) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = printable(&words);
    if line.chars().count() <= width {
        return line.into_owned();
    }
    line.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

/// A count with its noun: `1 note`, `2 notes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number of seconds in its largest whole unit: `40s`, `3m`, `2h`, `5d`.
pub fn age(seconds: i64) -> String {
    match seconds.max(0) {
        s @ ..60 => format!("{s}s"),
        s @ ..3_600 => format!("{}m", s / 60),
        s @ ..86_400 => format!("{}h", s / 3_600),
        s => format!("{}d", s / 86_400),
    }
}

/// How long ago a moment was: `3m ago`.
pub fn ago(moment: Timestamp) -> String {
    format!("{} ago", age(Timestamp::now().duration_since(moment).as_secs()))
}

/// Bytes as lowercase hex.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn is_hidden(c: char) -> bool {
    let separator_or_bidi = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    separator_or_bidi || (c.is_control() && !matches!(c, '\n' | '\t'))
}

/// Whether `text` is exactly `length` lowercase hex digits.
pub fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_never_pass() {
        assert_eq!(
            printable("a\x1b[2J\u{9b}\u{202e}\r\tb\n"),
            "a\u{fffd}[2J\u{fffd}\u{fffd}\u{fffd}\tb\n"
        );
    }

    #[test]
    fn one_line_folds_and_cuts() {
        assert_eq!(one_line("a\n  b", 3), "a b");
        assert_eq!(one_line("héllo world", 6), "héllo…");
    }

    #[test]
    fn age_uses_the_largest_unit() {
        assert_eq!([-5, 59, 60, 7_200, 200_000].map(age), ["0s", "59s", "1m", "2h", "2d"]);
    }
}
