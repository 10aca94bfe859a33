//! taskpost's part of the status line: the task in the current pane.

use super::toast::literal;
use crate::ops::status::{PaneStatus, pane_status};
use crate::report::Result;
use crate::report::text::one_line;
use crate::sessions::State;
use crate::sys::process::Process;

const TITLE_WIDTH: usize = 24;

/// The status line's text for the pane whose process is `pane_pid`. tmux asks for it at every
/// refresh, so it starts no other program.
pub fn segment(state: &State, pane_pid: u32) -> Result<String> {
    let Some(pane) = Process::find(pane_pid) else { return Ok(String::new()) };
    let Some(PaneStatus { task, paused, .. }) = pane_status(state, &pane)? else {
        return Ok(String::new());
    };
    let mut parts = Vec::new();
    if let Some(task) = task {
        parts.push(format!(
            "{} {}",
            task.id.marker(),
            literal(&one_line(&task.title, TITLE_WIDTH))
        ));
        parts.extend((task.unread > 0).then(|| format!("#[bold]{} unread#[nobold]", task.unread)));
    }
    parts.extend(paused.then(|| "#[reverse] paused #[noreverse]".into()));
    Ok(if parts.is_empty() { String::new() } else { parts.join(" · ") + " " })
}
