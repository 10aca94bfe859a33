use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use super::body;
use super::output::Output;
use crate::agents;
use crate::model::TaskId;
use crate::model::inbox::BadBody;
use crate::ops::address::task_at;
use crate::ops::caller::Caller;
use crate::ops::notes::note;
use crate::ops::notes::send::{Progress, send};
use crate::ops::notes::send_request::{Recipients, SendError, SendRequest};
use crate::report::{Result, Warning};

/// Commit a note to a task's inbox, then queue it to the task's holder
///
/// Prints NOTE_APPENDED for each task, then LIVE_QUEUED, LIVE_NONE or LIVE_ERROR. The exit status
/// depends only on the commit. Whatever the LIVE_ line says, do not send the note again.
///
/// In place of a task, name a session as `status` does, or its pane. The note goes to the task that
/// the session holds. If it holds none, the note is kept on this machine, and NOTE_KEPT is printed.
#[derive(clap::Args)]
#[command(override_usage = "taskpost send [OPTIONS] <TASK>... <TEXT>
       taskpost send [OPTIONS] <TASK>... (--text <TEXT> | --file <FILE>)")]
#[command(after_help = "Examples:
  taskpost send 12 \"the parser moved to src/parse.rs\"
  taskpost send 12 13 --urgent --file findings.md
  taskpost send --reply-to 6b86b273 \"thanks, rebased\"
  taskpost send --live \"main is red; do not rebase yet\"")]
pub struct Args {
    /// The tasks, sessions or panes, then the note
    #[arg(value_name = "TASK")]
    words: Vec<OsString>,

    /// The note, of at most 8192 bytes
    #[arg(long, allow_hyphen_values = true, conflicts_with = "file")]
    text: Option<OsString>,

    /// Read the note from a file; - is stdin
    #[arg(long)]
    file: Option<PathBuf>,

    /// The sending task [default: the caller's own, else t0]
    #[arg(long, value_name = "TASK")]
    from: Option<String>,

    /// Wake the session if it is idle
    #[arg(long)]
    urgent: bool,

    /// Reply to this note; TASK defaults to its sender
    #[arg(long, value_name = "ID")]
    reply_to: Option<String>,

    /// Make retries safe: repeating a key returns the first note, and writes no second one
    #[arg(long)]
    key: Option<String>,

    /// In place of TASK: every other task with a live holder
    #[arg(long, conflicts_with = "children")]
    live: bool,

    /// In place of TASK: the open children of this task
    #[arg(long, value_name = "TASK")]
    children: Option<String>,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let tell = |progress: Progress| {
        progress.line().inspect(|line| output.line(line));
        match (&progress, progress.warning()) {
            (Progress::Refused(error), _) => _ = output.explain(error),
            // The note is committed, so a problem with queuing it is not labelled as a warning.
            (Progress::Live(_), Some(Warning { text, hint })) => {
                output.say(text);
                hint.inspect(|hint| output.hint(hint));
            }
            (_, Some(warning)) => output.warn(&warning),
            (_, None) => {}
        }
    };
    let sent = agents::caller().and_then(|caller| send(&caller, args.request(&caller)?, tell));
    let committed = sent.inspect_err(|error| output.line(&note::error_line(error)))?;
    Ok(if committed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Args {
    fn request(mut self, caller: &Caller) -> Result<SendRequest> {
        // If the last word is a task id, the text was probably forgotten, so that word is not sent.
        let is_text = |word: &mut OsString| word.to_string_lossy().parse::<TaskId>().is_err();
        let body = match (self.text, self.file) {
            (Some(text), _) => body::from_text(&text)?,
            (_, Some(file)) => body::from_file(&file)?,
            _ => body::from_text(&self.words.pop_if(is_text).ok_or(BadBody::Missing)?)?,
        };
        let addresses = self
            .words
            .iter()
            .map(|word| word.to_string_lossy().parse())
            .collect::<Result<Vec<_>, _>>()?;
        let to = match (self.live, self.children) {
            (false, None) => Recipients::Named(addresses),
            _ if !addresses.is_empty() => return Err(SendError::TasksInBroadcast.into()),
            (_, Some(parent)) => Recipients::ChildrenOf(task_at(caller, &parent)?),
            (true, None) => Recipients::Live,
        };
        let from = self.from.map(|typed| task_at(caller, &typed)).transpose()?;
        Ok(SendRequest {
            to,
            from,
            body,
            urgent: self.urgent,
            reply_to: self.reply_to,
            key: self.key,
        })
    }
}
