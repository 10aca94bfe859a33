//! Notes between tasks: storing, delivering and acknowledging them.

pub mod ack;
mod checkout_state;
mod find;
pub mod note;
pub mod note_state;
pub mod other_projects;
pub mod receipt;
mod replies;
pub mod send;
pub mod show;
pub mod thread;
pub mod trace;
