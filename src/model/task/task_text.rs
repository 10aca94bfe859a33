//! A task's own text as people and models give it, and the file name that its title gives it.

use std::collections::HashSet;

use super::lines::{self, Line, is_space};
use super::parts::{GATE_RUNS, INBOX, Parts, is_heading};

/// Leaves room for the id, and keeps listings readable.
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

/// The file with `text` for its own text. No new line of it can pass for a note, a receipt or a
/// gate record: such a line is indented by one space, which Markdown does not show.
pub fn replace(file: &[u8], text: &[u8]) -> Vec<u8> {
    let (old, text) = (of(file), normalized(text));
    if old == text {
        return file.into();
    }
    let markers: HashSet<_> = lines::aitasks(&old).filter(is_marker).map(|it| it.bytes).collect();
    put(file, &escape_markers(&text, |marker| markers.contains(marker)))
}

/// The file's own text, [`normalized`].
pub fn of(file: &[u8]) -> Vec<u8> {
    normalized(&Parts::of(file).text())
}

/// As [`replace`], for text that comes from a task file.
pub fn put(file: &[u8], text: &[u8]) -> Vec<u8> {
    let parts = Parts::of(file);
    let gap: &[u8] = if parts.yaml.start > 0 { b"\n" } else { b"" };
    parts.with_text(&lines::ended_by(&[gap, text].concat(), lines::ending_in(file)))
}

/// The text with a space before each records' heading, and before each marker that `may_stay`
/// does not accept. Code fences are no shelter, as aitasks does not know them.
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
