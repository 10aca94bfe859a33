//! What a running draft reports to its interface.

/// Progress, in order. A door must pass its text through [`crate::report::text::printable`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DraftEvent {
    /// A `#name` that fits no task, and so stays plain text.
    Unmatched(String),
    /// Every check has passed, and the first request goes out.
    Asking,
    /// The next piece of what the model writes.
    Text(String),
    /// The model calls a tool. Any text so far was an aside, and the reply is still to come.
    Tool { name: String, argument: String },
}
