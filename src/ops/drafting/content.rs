//! The part of a task that a draft may change and a revert restores: title, type and text.

use std::ops::Range;
use std::path::Path;

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::model::task::lines::{self, is_space};
use crate::model::task::{Parts, keys, task_text};
use crate::model::{TaskId, inbox};

const TYPE_KEY: &str = "issue_type";

/// A task's title (as the slug of its file name), type and text. Two values are equal if they
/// differ only in line endings and in the whitespace around the text.
#[derive(Clone, Debug)]
pub struct TaskContent {
    pub slug: String,
    pub issue_type: Option<String>,
    /// Kept as bytes, so that a revert can restore a text that is not UTF-8.
    pub(super) text: Vec<u8>,
}

impl TaskContent {
    pub(super) fn of(id: &TaskId, path: &Path, file: &[u8]) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let parts = parts_of(file);
        Self {
            slug: id.slug_in(&name).unwrap_or_default().into(),
            issue_type: parts.fields().ok().and_then(|fields| fields.issue_type),
            text: parts.text(),
        }
    }

    pub fn title(&self) -> String {
        self.slug.replace('_', " ")
    }

    /// The text, for showing.
    pub fn body(&self) -> String {
        String::from_utf8_lossy(&task_text::normalized(&self.text)).trim_end().into()
    }

    /// The task file `file` with its text and type replaced by these. The text gets the file's line
    /// endings, and every other part of the file keeps its bytes.
    pub(super) fn applied_to(&self, file: &[u8]) -> Vec<u8> {
        let parts = parts_of(file);
        let ending = lines::ending_in(file);
        let file = if lines::ending_in(&self.text) == ending {
            parts.with_text(&self.text)
        } else {
            parts.with_text(&lines::ended_by(&self.text, ending))
        };
        match (parts.fields(), &self.issue_type) {
            (Ok(fields), wanted) if fields.issue_type == *wanted => file,
            (Ok(_), Some(wanted)) => keys::set(&file, TYPE_KEY, &yaml_scalar(wanted)),
            (Ok(_), None) => keys::unset(&file, TYPE_KEY),
            (Err(_), _) => file,
        }
    }
}

impl Serialize for TaskContent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({"title": self.title(), "issue_type": self.issue_type, "body": self.body()})
            .serialize(serializer)
    }
}

impl PartialEq for TaskContent {
    fn eq(&self, other: &Self) -> bool {
        (&self.slug, &self.issue_type) == (&other.slug, &other.issue_type)
            && task_text::normalized(&self.text) == task_text::normalized(&other.text)
    }
}

/// Writes `value` as YAML. A single word gets no quotes, because that is the form that aitasks
/// reads. Anything else becomes a JSON string, which is valid YAML.
fn yaml_scalar(value: &str) -> String {
    let is_word = value.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
    if is_word { value.into() } else { json!(value).to_string() }
}

/// Splits a task file like [`Parts::of`], and also finds notes, receipts and gate records outside
/// their sections. That happens when a person adds a heading below the gate records. Such records
/// still count, so a draft must not replace them along with the text around them.
fn parts_of(file: &[u8]) -> Parts<'_> {
    let mut parts = Parts::of(file);
    let sections = parts.records();
    let mut strays: Vec<Range<usize>> = Vec::new();
    let mut in_stray = false;
    for line in lines::aitasks(file).filter(|line| line.range.start >= parts.front_matter.end) {
        if sections.iter().any(|section| section.contains(&line.range.start)) {
            in_stray = false;
        } else if is_record(&line) {
            in_stray = true;
            strays.push(line.range);
        } else if in_stray && (line.bytes.starts_with(b">") || line.is_blank()) {
            strays.last_mut().into_iter().for_each(|stray| stray.end = line.range.end);
        } else {
            in_stray = false;
        }
    }
    parts.strays = strays;
    parts
}

/// Whether the line starts a gate record, a note or a receipt.
fn is_record(line: &lines::Line) -> bool {
    let is_gate = |text: &str| {
        let bold = text[1..].trim_start_matches(is_space).strip_prefix("**")?;
        Some(bold.split_once(is_space)?.1.trim_start_matches(is_space).starts_with("gate:"))
    };
    line.bytes.starts_with(b">")
        && (is_gate(&line.text()) == Some(true)
            || inbox::blocks(line.bytes).any(|block| block.entry.is_some()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn content(file: &str) -> TaskContent {
        TaskContent::of(&"1".parse().unwrap(), Path::new("aitasks/t1_cart.md"), file.as_bytes())
    }

    fn rewritten(file: &str, text: &str) -> String {
        let new = TaskContent { text: text.into(), ..content(file) };
        String::from_utf8(new.applied_to(file.as_bytes())).unwrap()
    }

    #[test]
    fn a_first_note_makes_no_new_version() {
        assert_eq!(content("---\n---\nA\nB"), content("---\r\n---\r\nA\r\nB\r\n\r\n## Inbox\r\n"));
        assert_ne!(content("A\nB"), content("A\n\nB"));
    }

    #[test]
    fn a_windows_file_stays_one() {
        let file = "\u{feff}---\r\nstatus: Ready\r\n---\r\nOld.\r\n";
        assert_eq!(rewritten(file, "A\nB\n"), file.replace("Old.", "A\r\nB"));
    }

    #[test]
    fn a_record_outside_its_section_is_kept_in_order() {
        let (failed, passed) =
            ("> **x gate:t** status=fail\n\n", "> **v gate:t** status=pass\n> ok\n");
        let file = format!("Old.\n\n## Gate Runs\n{failed}## Later\nMore.\n{passed}");
        assert_eq!(content(&file).body(), "Old.\n\n## Later\nMore.");
        assert_eq!(rewritten(&file, "New.\n"), format!("New.\n\n## Gate Runs\n{failed}{passed}"));
    }
}
