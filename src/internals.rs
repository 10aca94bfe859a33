//! What the tests and benchmarks use from inside the crate. It is no stable interface.

pub use crate::gate::{Action, Event, Step, frame};
pub use crate::model::inbox::{
    Base, Body, Entry, Inbox, Provenance, Sender, blocks, insert, note_block,
};
pub use crate::model::{NoteId, timestamp};
pub use crate::ops::delivery::{Quirks, run_step};
pub use crate::ops::drafting::Completer;
pub use crate::ops::sync::publish;
pub use crate::report::text::counted;
pub use crate::sessions::{ProcessIdentity, Session, State};
pub use crate::store::Project;
pub use crate::sys::{env, fs, hostname, process, random_hex};
