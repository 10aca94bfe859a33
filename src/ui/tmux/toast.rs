//! Showing text in tmux's status line, so that tmux takes none of it for a format.

use crate::mux::Server;
use crate::report::text::one_line;

const TOAST_WIDTH: usize = 400;
const TOAST_MILLISECONDS: &str = "4000";

/// Shows a sentence in the status line of `client`, or of the one used last, until the next key.
/// With no client attached there is nobody to tell.
pub fn toast(client: Option<&str>, sentence: &str) {
    // A message also passes through strftime, and a last `;` would end the command.
    let text = literal(&one_line(sentence, TOAST_WIDTH)).replace('%', "%%");
    let text = format!("taskpost: {text} ");
    let mut command = vec!["display-message", "-d", TOAST_MILLISECONDS];
    command.extend(client.into_iter().flat_map(|client| ["-c", client]));
    command.push(&text);
    let _ = Server::current().run(&command);
}

/// The text as a tmux format that runs and styles nothing.
pub fn literal(text: &str) -> String {
    text.replace('#', "##")
}
