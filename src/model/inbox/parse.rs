//! Finding the blocks, which are the notes and receipts, in a task file.

use std::ops::Range;

use super::entry::{Entry, MarkerFields};
use crate::model::task::lines::{self, Line, is_space};

/// A marker line and the quoted lines that follow it.
#[derive(Clone, Debug)]
pub struct Block {
    /// From the marker through the last quoted line's ending.
    pub range: Range<usize>,
    /// The line number of the marker, counted from 1.
    pub line: usize,
    /// What follows `note:` in the marker.
    pub name: String,
    /// `None` if the block is not valid.
    pub entry: Option<Entry>,
}

/// Every block in the file, in order. As in aitasks, a block counts wherever it is in the file, not
/// only under the inbox heading.
pub fn blocks(file: &[u8]) -> impl Iterator<Item = Block> {
    let mut lines = (1..).zip(lines::aitasks(file));
    let mut next = None;
    std::iter::from_fn(move || {
        let mut block =
            next.take().or_else(|| lines.find_map(|(number, line)| marker(number, &line)))?;
        let mut body = String::new();
        for (number, line) in lines.by_ref().filter(|(_, line)| !line.is_blank()) {
            next = marker(number, &line);
            if next.is_some() || !line.bytes.starts_with(b">") {
                break;
            }
            block.range.end = line.range.end;
            if let Some(text) = unquoted(&line.text()) {
                body.extend([text, "\n"]);
            }
        }
        if let Some(Entry::Note(note)) = &mut block.entry {
            body.pop();
            note.body = body;
        }
        Some(block)
    })
}

/// Parses a marker line, `> **<icon> note:<name>** <fields>`, into a block that has no body yet.
/// Returns `None` for any other line.
fn marker(number: usize, line: &Line) -> Option<Block> {
    if !line.bytes.starts_with(b">") || line.bytes.starts_with(b"> |") {
        return None;
    }
    let text = line.text();
    let bold = text[1..].trim_start_matches(is_space).strip_prefix("**")?;
    let (_icon, rest) = bold.split_once(is_space).filter(|(icon, _)| !icon.is_empty())?;
    let rest = rest.trim_start_matches(is_space).strip_prefix("note:")?;
    let (name, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
    let fields = rest.strip_prefix("**").filter(|_| !name.is_empty())?;
    let entry =
        Entry::from_marker(name, MarkerFields(fields.split(is_space).filter_map(field).collect()));
    Some(Block { range: line.range.clone(), line: number, name: name.into(), entry })
}

/// The first `key=value` in a word. Whatever stands before the key is skipped.
fn field(word: &str) -> Option<(&str, &str)> {
    word.match_indices('=').find_map(|(at, _)| {
        let key = word[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
        let value = &word[at + 1..];
        (!key.is_empty() && !value.is_empty()).then_some((key, value))
    })
}

/// Strips the `> | ` from a line of a note's body. The prefix may be incomplete, since editors trim
/// trailing spaces. Returns `None` for a bare `>`, which is not part of the body.
fn unquoted(line: &str) -> Option<&str> {
    let quoted = line[1..].trim_start_matches(is_space);
    match quoted.strip_prefix('|') {
        Some(text) => Some(text.strip_prefix(' ').unwrap_or(text)),
        None => Some(quoted).filter(|text| !text.is_empty()),
    }
}
