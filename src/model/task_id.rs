//! The id of a task: `12` is a task, and `12_3` is its third child.

use std::cmp::Ordering;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::report::Explain;

/// A task id, stored without the leading `t`. Ids are compared as text, so `012` is not `12`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct TaskId(String);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a task id")]
pub struct BadTaskId(pub String);

impl Explain for BadTaskId {
    fn reason(&self) -> String {
        format!("bad-task-id:{}", self.0)
    }

    fn hint(&self) -> Option<String> {
        Some("ids look like 12, t12 or 12_3; `taskpost list` shows the open tasks".into())
    }
}

impl TaskId {
    /// The folder under `top` that contains this task's file. That is `top` itself, except for a
    /// child task, whose file is in a folder named after its parent, such as `t12`.
    pub fn folder_in(&self, top: &Path) -> PathBuf {
        self.parent().map_or_else(|| top.into(), |parent| top.join(parent.marker()))
    }

    /// `t0`, the sender of a note from someone who works on no task.
    pub fn unidentified() -> Self {
        Self("0".into())
    }

    pub fn is_unidentified(&self) -> bool {
        self.0 == "0"
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id with its leading `t`, as in `t12_3`. File names and the marker lines of notes use
    /// this form.
    pub fn marker(&self) -> String {
        format!("t{}", self.0)
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.split_once('_').map(|(parent, _)| Self(parent.into()))
    }

    /// The id whose last number is one higher.
    #[must_use]
    pub fn next(&self) -> Self {
        let (parent, number) = self.0.split_at(self.0.find('_').map_or(0, |at| at + 1));
        let number = number.trim_start_matches('0');
        let kept = number.trim_end_matches('9');
        let (kept, raised) = match kept.as_bytes() {
            [] => ("", '1'),
            [rest @ .., last] => (&kept[..rest.len()], char::from(last + 1)),
        };
        let zeros = "0".repeat(number.len() - number.trim_end_matches('9').len());
        Self(format!("{parent}{kept}{raised}{zeros}"))
    }

    /// The id that a task file's name starts with. `parent` is the task whose folder the file is
    /// in, if any. Only the folder tells whether `t12_3_x.md` is child 3 of task 12, or task 12
    /// with the title "3 x".
    pub fn of_file(file_name: &str, parent: Option<&Self>) -> Option<Self> {
        let rest = match parent {
            Some(parent) => parent.slug_in(file_name)?,
            None => file_name.strip_prefix('t')?.strip_suffix(".md")?,
        };
        let number = rest.split_once('_').map(|(number, _)| number).filter(|n| is_number(n))?;
        Some(Self(parent.map_or_else(|| number.into(), |parent| format!("{parent}_{number}"))))
    }

    /// The slug, if the file name is `t<id>_<slug>.md`.
    pub fn slug_in<'a>(&self, file_name: &'a str) -> Option<&'a str> {
        file_name.strip_prefix('t')?.strip_prefix(&self.0)?.strip_prefix('_')?.strip_suffix(".md")
    }

    /// The title in this task's file name: `t12_3_fix_the_lexer.md` gives `fix the lexer`.
    pub fn title_in(&self, file_name: &str) -> String {
        self.slug_in(file_name).unwrap_or(file_name).replace('_', " ")
    }

    /// Each number in the id as its length and its digits, without leading zeros. Such pairs sort
    /// by value, even for numbers that are too long for an integer type.
    fn numbers(&self) -> impl Iterator<Item = (usize, &str)> {
        self.0.split('_').map(|number| number.trim_start_matches('0')).map(|n| (n.len(), n))
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl FromStr for TaskId {
    type Err = BadTaskId;

    fn from_str(typed: &str) -> Result<Self, BadTaskId> {
        let bare = typed.strip_prefix('t').unwrap_or(typed);
        if bare.splitn(2, '_').all(is_number) {
            Ok(Self(bare.into()))
        } else {
            Err(BadTaskId(typed.into()))
        }
    }
}

impl TryFrom<String> for TaskId {
    type Error = BadTaskId;

    fn try_from(typed: String) -> Result<Self, BadTaskId> {
        typed.parse()
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Ord for TaskId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.numbers().cmp(other.numbers()).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for TaskId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(text: &str) -> TaskId {
        text.parse().unwrap()
    }

    #[test]
    fn only_one_or_two_numbers_are_an_id() {
        assert_eq!(id("t12_3"), id("12_3"));
        assert_ne!(id("012"), id("12"));
        for bad in ["", "t", "tt1", "1_", "_1", "1_2_3", "1*", " 1", "T1", "١"] {
            assert!(bad.parse::<TaskId>().is_err(), "{bad}");
        }
    }

    #[test]
    fn the_next_id_carries() {
        let next = ["0", "08", "199", "99", "3_9"].map(|it| id(it).next());
        assert_eq!(next, ["1", "9", "200", "100", "3_10"].map(id));
    }

    #[test]
    fn ids_sort_by_value() {
        let mut ids = ["10", "2_10", "2", "2_9", "99999999999999999999999"].map(id);
        ids.sort();
        assert_eq!(ids, ["2", "2_9", "2_10", "10", "99999999999999999999999"].map(id));
    }

    #[test]
    fn the_folder_decides_which_id_a_file_has() {
        assert_eq!(TaskId::of_file("t12_3_x.md", None), Some(id("12")));
        assert_eq!(TaskId::of_file("t12_3_x.md", Some(&id("12"))), Some(id("12_3")));
        assert_eq!(TaskId::of_file("t12_3_x.md", Some(&id("1"))), None);
        assert_eq!(TaskId::of_file("t12.md", None), None);
    }
}
