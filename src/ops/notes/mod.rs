//! Notes between tasks: storing, sending, showing and acknowledging them.
//!
//! `note` stores a note in an inbox and commits it. `send` builds on that: it chooses the
//! recipients, then queues and pushes the note. In the same way, `receipt` commits a receipt and
//! `ack` chooses the notes for it, within what `recipient` allows an agent. `show`, `thread` and
//! `trace` change no task, and use `note_state` to tell how far each note has got.

pub mod ack;
mod checkout_state;
mod find;
pub mod note;
pub mod note_state;
pub mod other_projects;
pub mod receipt;
mod recipient;
mod replies;
mod routes;
pub mod send;
pub mod send_request;
pub mod show;
pub mod thread;
mod to_session;
pub mod trace;
