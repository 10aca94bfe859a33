//! Notes and receipts as values, and the rules for the fields of their marker lines.

use std::fmt;

use serde::{Serialize, Serializer};

use super::provenance::Base;
use crate::model::note_id::NoteId;
use crate::model::task_id::TaskId;
use crate::model::time::{is_date_or_time, is_time};

/// A block whose marker has this name after `note:` is a receipt. Any other block is a note.
pub const RECEIPT_NAME: &str = "read";

/// What a valid block in an inbox contains.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Note(Note),
    Receipt(Receipt),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Note {
    pub id: NoteId,
    pub from: Sender,
    /// Whether the sender was shown to hold the task in `from` when the note was sent.
    pub verified: bool,
    pub at: String,
    #[serde(flatten)]
    pub base: Base,
    /// Whether the sender's checkout had uncommitted changes: `yes`, `no` or `unknown`. A migrated
    /// note does not record this.
    pub dirty: Option<String>,
    pub body: String,
}

/// A block that acknowledges the notes in `ids`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Receipt {
    pub id: NoteId,
    pub by: TaskId,
    pub at: String,
    pub mode: ReceiptMode,
    pub ids: Vec<NoteId>,
}

/// Who acknowledged: a person, or an unattended run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ReceiptMode {
    Explicit,
    Auto,
}

/// The task a note comes from: `t7`, or `web#t7` in another project.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sender {
    pub task: TaskId,
    pub project: Option<String>,
    /// Whether the sender was typed as `web#7`. That form is valid too, and is written back without
    /// the `t`.
    omits_t: bool,
}

impl Entry {
    pub fn id(&self) -> &NoteId {
        match self {
            Self::Note(note) => &note.id,
            Self::Receipt(receipt) => &receipt.id,
        }
    }

    /// The entry that a marker stands for, if it is valid. A note's body is left empty.
    pub(super) fn from_marker(name: &str, mut fields: MarkerFields) -> Option<Self> {
        let id = fields.take("id")?.parse().ok()?;
        let at = fields.take("at").filter(|at| is_time(at))?.into();
        let entry = match name {
            RECEIPT_NAME => Self::Receipt(Receipt::from_fields(id, at, &mut fields)?),
            _ => Self::Note(Note::from_fields(id, at, name, &mut fields)?),
        };
        // Any key that is left over is unknown, and makes the block invalid, as it does in aitasks.
        fields.0.is_empty().then_some(entry)
    }
}

impl Note {
    fn from_fields(id: NoteId, at: String, name: &str, fields: &mut MarkerFields) -> Option<Self> {
        let stored = fields.take("from")?;
        let from = Sender::parse(stored).filter(|from| from.task.marker() == name)?;
        require(from.project.is_some() || stored == name)?;

        let base = fields.take("base")?;
        let (branch, merge_base) = (fields.take("base_branch"), fields.take("base_mergebase"));
        let base = match (base, branch, merge_base) {
            ("none", None, None) => Base::None,
            ("unknown", None, None) => Base::Unknown,
            (id, branch, merge_base) => Base::Commit {
                id: id.parse().ok()?,
                branch: branch?.into(),
                merge_base: merge_base.map(str::parse).transpose().ok()?,
            },
        };

        let (mut verified, mut dirty) = (None, None);
        if let Some(migrated) = fields.take("migrated") {
            require(migrated == "yes" && is_date_or_time(fields.take("claimed_at")?))?;
        } else {
            fields.take("host")?;
            (verified, dirty) = (fields.take("from_verified"), fields.take("dirty"));
            let allowed: &[_] = if base == Base::None { &["unknown"] } else { &["yes", "no"] };
            require(allowed.contains(&dirty?) && verified.is_none_or(|value| value == "yes"))?;
        }
        Some(Self {
            id,
            from,
            verified: verified.is_some(),
            at,
            base,
            dirty: dirty.map(String::from),
            body: String::new(),
        })
    }
}

impl Receipt {
    fn from_fields(id: NoteId, at: String, fields: &mut MarkerFields) -> Option<Self> {
        let by = fields.take("by").filter(|by| by.starts_with('t'))?.parse().ok()?;
        let mode = ReceiptMode::parse(fields.take("mode")?)?;
        let ids = fields.take("ids")?.split(',').map(|id| id.parse().ok());
        Some(Self { id, by, at, mode, ids: ids.collect::<Option<_>>()? })
    }
}

impl ReceiptMode {
    pub fn parse(text: &str) -> Option<Self> {
        [Self::Explicit, Self::Auto].into_iter().find(|mode| mode.as_str() == text)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Explicit => "explicit",
            Self::Auto => "auto",
        }
    }
}

impl Sender {
    pub fn local(task: TaskId) -> Self {
        Self { task, project: None, omits_t: false }
    }

    pub fn in_project(project: String, task: TaskId) -> Self {
        Self { task, project: Some(project), omits_t: false }
    }

    /// Reads a task id or `<project>#<id>`.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((project, task)) = text.split_once('#') else {
            return text.parse().ok().map(Self::local);
        };
        require(is_project_name(project))?;
        let sender = Self::in_project(project.into(), task.parse().ok()?);
        Some(Self { omits_t: !task.starts_with('t'), ..sender })
    }
}

impl fmt::Display for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(project) = &self.project {
            write!(f, "{project}#")?;
        }
        write!(f, "{}{}", if self.omits_t { "" } else { "t" }, self.task)
    }
}

impl Serialize for Sender {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A marker's `key=value` pairs, in order.
pub struct MarkerFields<'a>(pub Vec<(&'a str, &'a str)>);

impl<'a> MarkerFields<'a> {
    /// Removes every occurrence of `key`, and returns the last value.
    fn take(&mut self, key: &str) -> Option<&'a str> {
        self.0.extract_if(.., |(name, _)| *name == key).last().map(|(_, value)| value)
    }
}

pub fn is_project_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
