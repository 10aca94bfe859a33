//! What a running draft reports to its interface.

/// An event in a running draft. Its text may come from the model, so an interface must pass it
/// through [`crate::report::text::printable`] before showing it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DraftEvent {
    /// A `#name` that fits no task, and so stays plain text.
    Unmatched(String),
    /// Every check has passed, and the first request goes out.
    Asking,
    /// The next piece of what the model writes.
    Text(String),
    /// The model calls a tool. Any text so far was only commentary; the reply is still to come.
    Tool { name: String, argument: String },
}
