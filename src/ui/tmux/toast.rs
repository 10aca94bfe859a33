//! Shows text in tmux's status line, escaped so that tmux expands none of it as a format.

use crate::mux::Server;
use crate::report::text::one_line;

const TOAST_WIDTH: usize = 400;
const TOAST_MILLISECONDS: &str = "4000";

/// Shows a sentence in the status line of `client`, or of the client used last, for a few seconds
/// or until a key. Errors are ignored, since with no client attached there is nobody to tell.
pub fn toast(client: Option<&str>, sentence: &str) {
    // tmux 3.3a also passes a message through strftime, so `%` is doubled. The space at the end
    // keeps a final `;` from being read as the end of the command.
    let text = literal(&one_line(sentence, TOAST_WIDTH)).replace('%', "%%");
    let text = format!("taskpost: {text} ");
    let mut command = vec!["display-message", "-d", TOAST_MILLISECONDS];
    command.extend(client.into_iter().flat_map(|client| ["-c", client]));
    command.push(&text);
    let _ = Server::current().run(&command);
}

/// Escapes `text` for a tmux format, so that it can neither run a command nor set a style.
pub fn literal(text: &str) -> String {
    text.replace('#', "##")
}
