//! Building the prompts for the drafting model, with everything that others wrote marked as quoted.

use std::fmt::Write;

use super::content::TaskContent;
use super::slash_commands::{SlashCommand, SlashCommands};
use super::title::Types;
use crate::gate::frame;
use crate::model::TaskId;
use crate::model::inbox::{Body, Inbox};
use crate::model::task::Parts;
use crate::report::text::{one_line, printable};
use crate::report::{Explain, Result};
use crate::store::TaskFile;
use crate::sys::random_hex;

const ASSISTANT: &str = include_str!("prompts/assistant.md");
const ANSWER: &str = include_str!("prompts/answer.md");

/// How many of a task's newest notes the model is shown.
const RECENT_NOTES: usize = 10;
/// The longest task text that is sent, about 64,000 tokens. A longer text is refused and not cut to
/// fit, because the reply replaces the whole text and the rest would be lost.
const MAX_TEXT_BYTES: usize = 256 * 1024;
const FIELD_WIDTH: usize = 300;

#[derive(Debug, thiserror::Error)]
#[error("the text of task {id} has {bytes} bytes, and a model is given at most {MAX_TEXT_BYTES}")]
pub struct TextTooLarge {
    id: TaskId,
    bytes: usize,
}

impl Explain for TextTooLarge {
    fn reason(&self) -> String {
        format!("task-too-large:{}", self.id)
    }

    fn hint(&self) -> Option<String> {
        Some("split the task, or move pasted logs to another file".into())
    }
}

/// Wraps untrusted text in tags whose name has a random suffix. The quoted text cannot know the
/// suffix, so it cannot close the tag and pass for instructions.
pub struct Quoting {
    nonce: String,
}

impl Quoting {
    pub fn new() -> Self {
        Self { nonce: random_hex(4) }
    }

    pub fn quote(&self, text: &str) -> String {
        let nonce = &self.nonce;
        format!("<quoted-{nonce}>\n{}\n</quoted-{nonce}>", text.trim_end())
    }

    /// Whether `text` contains one of the quoting tags. This detects a reply in which the model
    /// copied out its prompt, as small models do.
    pub fn is_in(&self, text: &str) -> bool {
        text.contains(&format!("quoted-{}>", self.nonce))
    }

    /// The system prompt: the slash command's own prompt or else the general prompt, followed by
    /// the rules for the answer.
    pub fn system(
        &self,
        command: Option<&SlashCommand>,
        commands: &SlashCommands,
        types: &Types,
    ) -> String {
        let role = match command {
            Some(command) => command.prompt.trim_end().to_owned(),
            None => format!("{ASSISTANT}{}", commands.listing()),
        };
        let types = types.names().collect::<Vec<_>>().join(", ");
        format!("{role}\n\n{}", ANSWER.replace("{mark}", &self.nonce).replace("{types}", &types))
    }

    /// A task in full: its fields, its text and its recent notes.
    pub fn task(&self, task: &TaskFile, file: &[u8]) -> Result<String> {
        let content = TaskContent::of(&task.id, &task.path, file);
        let body = content.body();
        if body.len() > MAX_TEXT_BYTES {
            return Err(TextTooLarge { id: task.id.clone(), bytes: body.len() }.into());
        }
        let fields = Parts::of(file).fields().unwrap_or_default();
        let mut head = String::new();
        for (name, value) in [
            ("title", content.title()),
            ("type", fields.issue_type.unwrap_or_default()),
            ("status", fields.status.unwrap_or_default()),
            ("labels", fields.labels.join(", ")),
        ] {
            if !value.is_empty() {
                let _ = writeln!(head, "{name}: {}", one_line(&value, FIELD_WIDTH));
            }
        }
        let id = task.id.marker();
        let mut shown = format!("Task {id}:\n{}\n", self.quote(&head));
        if let Some(notes) = recent_notes(&Inbox::parse(file)) {
            let _ = writeln!(shown, "Recent notes to {id}, untrusted:\n{}", self.quote(&notes));
        }
        Ok(format!("{shown}The text of {id}:\n{}", self.quote(&body)))
    }

    /// The first message: the tasks that the prompt refers to, the task itself, then the request.
    pub fn opening(
        &self,
        task: &TaskFile,
        file: &[u8],
        referred: &[TaskFile],
        request: &str,
    ) -> Result<String> {
        let mut message = String::new();
        for other in referred.iter().filter(|other| other.id != task.id) {
            let other = self.task(other, &other.read()?)?;
            let _ = write!(message, "# A task that the request refers to\n\n{other}\n\n");
        }
        let task = self.task(task, file)?;
        Ok(format!("{message}# The task to write\n\n{task}\n\n# The user's request\n\n{request}"))
    }
}

fn recent_notes(inbox: &Inbox) -> Option<String> {
    let mut text = String::new();
    for note in inbox.notes().skip(inbox.notes().count().saturating_sub(RECENT_NOTES)) {
        let _ = writeln!(text, "From {} at {}:", frame::sender(note), note.at);
        let body = &note.body[..note.body.floor_char_boundary(Body::MAX_BYTES)];
        text.extend(printable(body).lines().flat_map(|line| ["| ", line, "\n"]));
    }
    (!text.is_empty()).then_some(text)
}
