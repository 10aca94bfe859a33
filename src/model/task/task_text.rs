//! Reading and replacing a task's text, and turning its title into the slug of its file name.

use std::collections::HashSet;

use super::lines::{self, Line, is_space};
use super::parts::{GATE_RUNS, INBOX, Parts, is_heading};

/// Leaves room for the id within the limit on a file name's length, and keeps listings readable.
const MAX_SLUG_BYTES: usize = 72;

/// The title's words in lower case, joined by `_`. Letters of every script stay.
pub fn slug(title: &str) -> String {
    let title = title.to_lowercase().replace(['\'', '\u{2019}'], "");
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("_");
    let cut = &slug[..slug.floor_char_boundary(MAX_SLUG_BYTES)];
    let is_mid_word = slug[cut.len()..].starts_with(char::is_alphanumeric);
    match cut.rsplit_once('_').filter(|_| is_mid_word).map_or(cut, |(whole, _)| whole) {
        "" => "task".into(),
        slug => slug.into(),
    }
}

/// The text of the `# ` heading that the task's own text starts with.
pub fn heading(file: &[u8], parts: &Parts) -> Option<String> {
    let first = lines::markdown(&file[parts.front_matter.end..]).find(|line| !line.is_blank())?;
    Some(first.text().strip_prefix("# ")?.trim().into())
}

/// The text with LF endings and no blank lines around it, so that equal texts compare equal.
pub fn normalized(text: &[u8]) -> Vec<u8> {
    let first = lines::markdown(text).find(|line| !line.is_blank());
    let start = first.map_or(text.len(), |line| line.range.start);
    lines::ended_by(text[start..].trim_ascii_end(), "\n")
}

/// Returns the file with the task's text replaced by `text`. A new line that could pass for a note,
/// a receipt or a gate record is indented by one space. Markdown does not show that space, but the
/// line is then no longer read as a record.
pub fn replace(file: &[u8], text: &[u8]) -> Vec<u8> {
    let (old, text) = (of(file), normalized(text));
    if old == text {
        return file.into();
    }
    let markers: HashSet<_> = lines::aitasks(&old).filter(is_marker).map(|it| it.bytes).collect();
    put(file, &escape_markers(&text, |marker| markers.contains(marker)))
}

/// The task's text in `file`, [`normalized`].
pub fn of(file: &[u8]) -> Vec<u8> {
    normalized(&Parts::of(file).text())
}

/// Like [`replace`], but escapes nothing. Use it only for text that was read from a task file.
pub fn put(file: &[u8], text: &[u8]) -> Vec<u8> {
    let parts = Parts::of(file);
    let gap: &[u8] = if parts.yaml.start > 0 { b"\n" } else { b"" };
    parts.with_text(&lines::ended_by(&[gap, text].concat(), lines::ending_in(file)))
}

/// Indents by one space each `## Inbox` or `## Gate Runs` heading, and each marker line that
/// `may_stay` does not accept. Lines inside code fences are indented too, because aitasks does not
/// recognise fences and would take those lines for real records.
pub fn escape_markers(text: &[u8], may_stay: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let mut safe = Vec::with_capacity(text.len());
    for line in lines::aitasks(text) {
        let is_new_marker = is_marker(&line) && !may_stay(line.bytes);
        if is_new_marker || is_heading(&line, INBOX) || is_heading(&line, GATE_RUNS) {
            safe.push(b' ');
        }
        safe.extend_from_slice(&text[line.range]);
    }
    safe
}

/// Whether the line looks like the marker (the first line) of a note, a receipt or a gate record.
fn is_marker(line: &Line) -> bool {
    let text = line.text();
    let quoted = text.strip_prefix('>').map(|rest| rest.trim_start_matches(is_space));
    quoted.is_some_and(|it| it.starts_with("**") && (it.contains("note:") || it.contains("gate:")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_title_gives_a_plain_name() {
        for (title, expected) in [
            ("Don't break the API!", "dont_break_the_api"),
            ("../../.git/$(rm -rf)\n\u{202e}*", "git_rm_rf"),
            ("Größe 日本語", "größe_日本語"),
            ("🎉 !", "task"),
        ] {
            assert_eq!(slug(title), expected);
        }
        assert_eq!(slug(&"語".repeat(500)), "語".repeat(24));
        assert_eq!(slug(&"seven77 ".repeat(500)), ["seven77"; 9].join("_"));
    }

    #[test]
    fn new_text_takes_the_line_endings_of_the_file() {
        let file = replace(b"---\r\na: 1\r\n---\r\nOld\r\n", "\u{feff}One\nTwo".as_bytes());
        assert_eq!(file, b"---\r\na: 1\r\n---\r\n\r\nOne\r\nTwo\r\n");
    }
}
