//! taskpost inside tmux: two keys and a piece of the status line.
//!
//! `taskpost.tmux`, which TPM loads, and the line that `install tmux` adds to the configuration
//! both run [`setup`]. What it binds runs [`popup`], the board and [`segment`].

mod popup;
mod setup;

pub use self::popup::popup;
pub use self::setup::{NAME, plan, setup};
use crate::mux::Server;
use crate::ops::status::{Glance, glance};
use crate::report::Result;
use crate::report::text::one_line;
use crate::sessions::State;
use crate::sys::process::Process;

const TITLE_WIDTH: usize = 24;
const TOAST_WIDTH: usize = 400;
const TOAST_MILLISECONDS: &str = "4000";

/// The status line's text for the pane whose process is `pane_pid`. It starts no program.
pub fn segment(state: &State, pane_pid: u32) -> Result<String> {
    let Some(pane) = Process::find(pane_pid) else { return Ok(String::new()) };
    let Some(Glance { task, paused, .. }) = glance(state, &pane)? else { return Ok(String::new()) };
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

/// Shows a sentence in the status line of `client`, or of the one used last, until the next key.
/// With no client attached there is nobody to tell.
fn toast(client: Option<&str>, sentence: &str) {
    // A message also passes through strftime, and a last `;` would end the command.
    let text = literal(&one_line(sentence, TOAST_WIDTH)).replace('%', "%%");
    let text = format!("taskpost: {text} ");
    let mut command = vec!["display-message", "-d", TOAST_MILLISECONDS];
    command.extend(client.into_iter().flat_map(|client| ["-c", client]));
    command.push(&text);
    let _ = Server::current().run(&command);
}

/// The text as a tmux format that runs and styles nothing.
fn literal(text: &str) -> String {
    text.replace('#', "##")
}
