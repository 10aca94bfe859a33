//! Splitting a task file into lines, each with its byte range. The file need not be valid UTF-8.

use std::borrow::Cow;
use std::ops::Range;

pub const BOM: &[u8] = "\u{feff}".as_bytes();

/// The characters besides LF and CR at which aitasks ends a line when it reads an inbox.
pub const RARE_BREAKS: [char; 8] =
    ['\u{b}', '\u{c}', '\u{1c}', '\u{1d}', '\u{1e}', '\u{85}', '\u{2028}', '\u{2029}'];

#[derive(Clone, Debug)]
pub struct Line<'a> {
    /// The line's content, without its ending.
    pub bytes: &'a [u8],
    /// Where the line is in the file, including its ending.
    pub range: Range<usize>,
}

impl<'a> Line<'a> {
    pub fn text(&self) -> Cow<'a, str> {
        // For a valid line, which is the usual case, `from_utf8` is several times faster than
        // `from_utf8_lossy`.
        str::from_utf8(self.bytes).map_or_else(|_| String::from_utf8_lossy(self.bytes), Cow::from)
    }

    pub fn is_blank(&self) -> bool {
        !self.bytes.first().is_some_and(u8::is_ascii_graphic) && self.text().chars().all(is_space)
    }
}

/// Whether aitasks treats this character as white space when it reads an inbox.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{1c}'..='\u{1f}')
}

/// Splits into lines as Markdown does: at LF, CRLF or CR.
pub fn markdown(file: &[u8]) -> impl Iterator<Item = Line<'_>> + Clone {
    split(file, |rest| memchr::memchr2(b'\n', b'\r', rest).map(|at| (at, 1)))
}

/// Splits into lines as aitasks does: at LF, CRLF or CR, and also at the [`RARE_BREAKS`].
pub fn aitasks(file: &[u8]) -> impl Iterator<Item = Line<'_>> + Clone {
    split(file, |rest| {
        let mut at = 0;
        loop {
            at += rest[at..].iter().position(|byte| matches!(byte, ..0x1f | 0xc2 | 0xe2))?;
            match rest[at..] {
                [b'\n'..=b'\r' | 0x1c..=0x1e, ..] => return Some((at, 1)),
                [0xc2, 0x85, ..] => return Some((at, 2)),
                [0xe2, 0x80, 0xa8 | 0xa9, ..] => return Some((at, 3)),
                _ => at += 1,
            }
        }
    })
}

/// Splits `file` into lines, skipping a byte order mark. `next_break` returns the offset and the
/// length of the first line ending in the bytes that it is given.
fn split(
    file: &[u8],
    next_break: impl Fn(&[u8]) -> Option<(usize, usize)> + Clone,
) -> impl Iterator<Item = Line<'_>> + Clone {
    let mut next = if file.starts_with(BOM) { BOM.len() } else { 0 };
    std::iter::from_fn(move || {
        let (start, rest) = (next, &file[next..]);
        let (length, ending) = next_break(rest).unwrap_or((rest.len(), 0));
        next += length + ending + usize::from(rest[length..].starts_with(b"\r\n"));
        (!rest.is_empty()).then(|| Line { bytes: &rest[..length], range: start..next })
    })
}

/// The line ending that the file's first line has.
pub fn ending_in(file: &[u8]) -> &'static str {
    let first = markdown(file).next();
    if first.is_some_and(|line| file[line.range].ends_with(b"\r\n")) { "\r\n" } else { "\n" }
}

/// The text with every line, the last too, ended by `ending`.
pub fn ended_by(text: &[u8], ending: &str) -> Vec<u8> {
    markdown(text).flat_map(|line| [line.bytes, ending.as_bytes()]).collect::<Vec<_>>().concat()
}
