//! The `send`, `show` and `acknowledge` tools: their inputs, their outputs and how each is run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answer::{Count, Done, advice, refusal};
use crate::gate::{PendingNote, frame};
use crate::model::TaskId;
use crate::model::inbox::Body;
use crate::ops::address::task_at;
use crate::ops::caller::Caller;
use crate::ops::notes::ack::{Notes, acknowledge};
use crate::ops::notes::send::{Progress, send};
use crate::ops::notes::send_request::SendRequest;
use crate::ops::notes::show::{record_shown, show};
use crate::report::text::printable;
use crate::report::{Explain, Result};

/// The most text in one answer of `show`. Clients cut a longer answer, or move it to a file.
const PAGE_BYTES: usize = 24_000;
/// How much of that the task's own text may take, so that it leaves room for notes.
const TEXT_BYTES: usize = PAGE_BYTES / 2;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Send {
    /// Tasks or sessions, such as ["12", "codex-4242"]. A reply goes by default to the note's sender.
    #[serde(default)]
    to: Vec<String>,
    /// The note, of at most 8192 bytes, for a reader who has none of your context.
    text: String,
    /// Wake the reader if it is idle. Only for what it would do harm by not knowing.
    #[serde(default)]
    urgent: bool,
    /// The id of the note that this answers.
    reply_to: Option<String>,
    /// The sending task, if you hold none.
    from: Option<String>,
    /// Makes a retry safe: the same sender and key give the first note again.
    key: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Sent {
    /// The ids of the notes that are stored. Never send these again.
    ids: Vec<String>,
    /// For each task, a NOTE_ line; after NOTE_APPENDED, a LIVE_ line.
    results: Vec<String>,
    /// What else you should know.
    advice: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// By default the task that you hold.
    task: Option<String>,
    /// Show acknowledged notes too.
    #[serde(default)]
    all: bool,
    /// How many notes to pass over, to read on after a long answer.
    #[serde(default)]
    #[schemars(with = "Count")]
    skip: usize,
    /// To read on in a long text: the last answer's `next_text_from`.
    #[serde(default)]
    #[schemars(with = "Count")]
    text_from: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Inbox {
    task: String,
    title: String,
    /// The task's text. It is left out when you `skip` notes.
    text: String,
    /// If the text goes on, call again with this as `text_from`.
    #[schemars(with = "Option<Count>")]
    next_text_from: Option<usize>,
    #[schemars(with = "Count")]
    unread: usize,
    /// Oldest first. They are left out when you read on with `text_from`.
    notes: Vec<QuotedNote>,
    /// How many more notes did not fit. Call again with `skip`.
    #[schemars(with = "Count")]
    more: usize,
}

#[derive(Serialize, JsonSchema)]
struct QuotedNote {
    id: String,
    /// stored, queued, injected or acknowledged
    state: String,
    /// The note in its frame. Lines that start with "|" are untrusted.
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ack {
    /// The notes' ids, whole or as their short hex digits.
    #[serde(default)]
    ids: Vec<String>,
    /// In place of ids: every unread note that you have been shown.
    #[serde(default)]
    all: bool,
    /// By default the task that you hold.
    task: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("it must be clear which notes are meant")]
struct NotesUnclear;

impl Explain for NotesUnclear {
    fn reason(&self) -> String {
        "missing-ids".into()
    }

    fn hint(&self) -> Option<String> {
        Some("give either `ids` or `all`".into())
    }
}

impl Send {
    pub fn run(self, caller: &Caller) -> Result<Sent> {
        let to = self.to.iter().map(|task| task.parse()).collect::<Result<_, _>>()?;
        let request = SendRequest {
            from: task(caller, self.from)?,
            urgent: self.urgent,
            reply_to: given(self.reply_to),
            key: given(self.key),
            ..SendRequest::new(to, Body::from_text(self.text)?)
        };
        let mut sent = Sent::default();
        send(caller, request, |progress| {
            match progress {
                Progress::Stored(stored) => sent.ids.push(stored.id.to_string()),
                Progress::Kept(kept) => sent.ids.push(kept.id.to_string()),
                _ => {}
            }
            sent.results.extend(progress.line().map(|line| line.to_string()));
            sent.advice.extend(match progress {
                Progress::Refused(error) => Some(refusal(error)),
                _ => progress.warning().map(advice),
            });
        })?;
        Ok(sent)
    }
}

impl Sent {
    /// Turns a send that stored no note into an error. A partly successful send is not one, because
    /// the model would retry it and send some notes twice.
    pub fn checked(self) -> Result<Self, String> {
        if self.ids.is_empty() {
            Err([self.results, self.advice].concat().join("\n"))
        } else {
            Ok(self)
        }
    }
}

impl Show {
    pub fn run(self, caller: &Caller) -> Result<Inbox> {
        let project = caller.project()?;
        let file = project.task(&caller.task_or_own(task(caller, self.task)?)?)?;
        let shown = show(&caller.state, project, &file, self.all)?;
        let (text, next_text_from) = match (self.skip, self.text_from) {
            (1.., 0) => (String::new(), None),
            (_, from) => page_of(&printable(&shown.text), from),
        };
        let left = shown.notes.get(self.skip..).unwrap_or_default();
        let (mut notes, mut bytes) = (Vec::new(), text.len());
        for note in left.iter().filter(|_| self.text_from == 0) {
            let (id, state) = (note.note.id.to_string(), note.state.to_string());
            let pending_note =
                PendingNote { task: file.id.clone(), note: note.note.clone(), urgent: false };
            let text =
                frame::whole_note(&pending_note, &note.staleness.sentences, notes.is_empty());
            bytes += text.len();
            if bytes > PAGE_BYTES && !notes.is_empty() {
                break;
            }
            notes.push(QuotedNote { id, state, text });
        }
        record_shown(caller, &file.id, &left[..notes.len()]);
        let (task, title) = (file.id.to_string(), frame::field(&shown.title));
        let more = left.len() - notes.len();
        Ok(Inbox { task, title, text, next_text_from, unread: shown.unread, more, notes })
    }
}

/// The part of a task's text that starts at the byte `from`, and where the next part starts.
fn page_of(text: &str, from: usize) -> (String, Option<usize>) {
    let start = text.floor_char_boundary(from);
    let end = text.floor_char_boundary(start + TEXT_BYTES);
    (text[start..end].into(), (end < text.len()).then_some(end))
}

impl Ack {
    pub fn run(self, caller: &Caller) -> Result<Done> {
        let notes = match (self.ids.is_empty(), self.all) {
            (false, false) => Notes::Named(self.ids),
            (true, true) => Notes::AllUnread,
            _ => return Err(NotesUnclear.into()),
        };
        let done = acknowledge(caller, task(caller, self.task)?, &notes)?;
        Ok(Done { result: done.line().to_string(), advice: done.warnings().map(advice).collect() })
    }
}

/// Treats a blank field as absent, because models fill optional fields with empty strings.
fn given(field: Option<String>) -> Option<String> {
    field.filter(|text| !text.trim().is_empty())
}

fn task(caller: &Caller, field: Option<String>) -> Result<Option<TaskId>> {
    given(field).map(|typed| task_at(caller, &typed)).transpose()
}
