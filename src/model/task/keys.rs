//! Editing front matter one top-level key at a time, so that all other keys keep their bytes.

use std::ops::Range;

use super::lines::{self, Line};
use super::parts::Parts;

/// A key's line, and the indented lines, list items and comments below it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyLines<'a> {
    /// The key's name. It is empty for any lines that come before the first key.
    pub key: &'a [u8],
    pub range: Range<usize>,
}

/// Splits YAML into its top-level keys, in order, without parsing their values.
pub fn entries(yaml: &[u8]) -> impl Iterator<Item = KeyLines<'_>> {
    let mut lines = lines::markdown(yaml).peekable();
    std::iter::from_fn(move || {
        let first = lines.next()?;
        let mut entry = KeyLines { key: key_on(&first).unwrap_or_default(), range: first.range };
        while let Some(line) = lines.next_if(|line| key_on(line).is_none()) {
            entry.range.end = line.range.end;
        }
        Some(entry)
    })
}

/// The lines of the first entry with this key.
pub fn find(yaml: &[u8], key: &str) -> Option<Range<usize>> {
    entries(yaml).find(|entry| entry.key == key.as_bytes()).map(|entry| entry.range)
}

/// The task file with `key: value` in its front matter, which is made if there is none.
pub fn set(file: &[u8], key: &str, value: &str) -> Vec<u8> {
    let Parts { front_matter, yaml, .. } = Parts::of(file);
    let ending = lines::ending_in(file);
    let line = format!("{key}: {value}{ending}");
    let (place, new) = match lines_of(file, &yaml, key) {
        Some(old) => (old, line),
        None if yaml.start > 0 => (yaml.end..yaml.end, line),
        None => (front_matter.end..front_matter.end, format!("---{ending}{line}---{ending}")),
    };
    [&file[..place.start], new.as_bytes(), &file[place.end..]].concat()
}

/// The task file without this key in its front matter.
pub fn unset(file: &[u8], key: &str) -> Vec<u8> {
    let old = lines_of(file, &Parts::of(file).yaml, key).unwrap_or_default();
    [&file[..old.start], &file[old.end..]].concat()
}

/// The range in `file` of a key and its value, without the comments and blank lines that follow.
fn lines_of(file: &[u8], yaml: &Range<usize>, key: &str) -> Option<Range<usize>> {
    let entry = find(&file[yaml.clone()], key)?;
    let entry = yaml.start + entry.start..yaml.start + entry.end;
    let is_value = |line: &Line| !line.is_blank() && !line.bytes.starts_with(b"#");
    let last = lines::markdown(&file[entry.clone()]).filter(is_value).last();
    Some(entry.start..last.map_or(entry.end, |last| entry.start + last.range.end))
}

/// The top-level key that this line starts, without its quotes.
fn key_on<'a>(line: &Line<'a>) -> Option<&'a [u8]> {
    line.bytes.first().filter(|first| !b" \t#-".contains(first))?;
    let key = line.bytes[..memchr::memchr(b':', line.bytes)?].trim_ascii_end();
    Some(if let [b'"' | b'\'', quoted @ .., b'"' | b'\''] = key { quoted } else { key })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn done(file: &str) -> String {
        String::from_utf8(set(file.as_bytes(), "status", "Done")).unwrap()
    }

    #[test]
    fn only_the_one_value_changes() {
        assert_eq!(
            done("---\na:\n  status: x\n\"status\" :\n  Ready\n\n# why\nb: 1\n---\nstatus: y\n"),
            "---\na:\n  status: x\nstatus: Done\n\n# why\nb: 1\n---\nstatus: y\n"
        );
    }

    #[test]
    fn a_missing_key_or_block_is_added_in_the_style_of_the_file() {
        assert_eq!(done("---\r\na: 1\r\n---\r\n"), "---\r\na: 1\r\nstatus: Done\r\n---\r\n");
        assert_eq!(done("\u{feff}Text"), "\u{feff}---\nstatus: Done\n---\nText");
    }
}
