//! Opens a task's text in the person's own editor, and keeps what they typed if it cannot be saved.

use std::fs;
use std::io::{IsTerminal, Write, stdin};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use crate::model::TaskId;
use crate::ops::tasks::Opened;
use crate::report::{Error, Explain, IoContext, Result};
use crate::store::Project;
use crate::sys::env;

#[derive(Debug, thiserror::Error)]
enum EditorError {
    #[error("there is no terminal, and neither VISUAL nor EDITOR is set")]
    Missing,
    #[error("the editor `{0}` ended with {1}, so the task is as it was")]
    Failed(String, ExitStatus),
    #[error("{cause}")]
    Kept { cause: Error, task: TaskId, copy: PathBuf },
}

impl Explain for EditorError {
    fn reason(&self) -> String {
        match self {
            Self::Missing => "no-editor".into(),
            Self::Failed(..) => "editor-failed".into(),
            Self::Kept { cause, .. } => cause.reason(),
        }
    }

    fn hint(&self) -> Option<String> {
        let Self::Kept { cause, task, copy } = self else {
            return Some("set EDITOR, or give the text with --text or --file".into());
        };
        let remedy = cause.hint().map(|hint| format!("{hint}. ")).unwrap_or_default();
        let copy = copy.display();
        Some(format!("{remedy}What you typed is kept: taskpost edit {task} --file {copy}"))
    }
}

/// Opens a temporary copy of the text in the editor, and passes the result to `save`. If editing or
/// saving fails, a copy with changes in it is kept, and the error's hint names it.
pub fn edit<T>(
    project: &Project,
    opened: &Opened,
    save: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<T> {
    let fallback = || stdin().is_terminal().then(|| "vi".into());
    let editor = env::text("VISUAL").or_else(|| env::text("EDITOR")).or_else(fallback);
    let editor = editor.ok_or(EditorError::Missing)?;
    let write = || {
        let prefix = format!("taskpost-{}-", opened.file.id.marker());
        let mut copy = tempfile::Builder::new().prefix(&prefix).suffix(".md").tempfile()?;
        copy.write_all(&opened.text)?;
        std::io::Result::Ok(copy.keep()?.1)
    };
    let copy = write().context("write in", std::env::temp_dir())?;

    let typed = || fs::read(&copy).context("read", &copy);
    let is_worth_keeping = |text: Vec<u8>| text != opened.text && !text.trim_ascii().is_empty();
    match run(&editor, &copy).and_then(|()| save(&typed()?)) {
        Err(cause) if typed().is_ok_and(is_worth_keeping) => {
            let task = project.follow(&opened.file).unwrap_or_else(|_| opened.file.clone()).id;
            Err(EditorError::Kept { cause, task, copy }.into())
        }
        outcome => {
            let _ = fs::remove_file(copy);
            outcome
        }
    }
}

/// Runs the editor through the shell, as git does, so that it can have arguments: `code --wait`.
fn run(editor: &str, file: &Path) -> Result<()> {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{editor} \"$@\""), editor]).arg(file);
    let status = shell.status().context("run", "sh")?;
    if status.success() { Ok(()) } else { Err(EditorError::Failed(editor.into(), status).into()) }
}
