//! Notes between tasks: storing, delivering and acknowledging them.

pub mod ack;
mod find;
pub mod note;
pub mod other_projects;
mod provenance;
pub mod receipt;
pub mod send;
pub mod show;
pub mod thread;
pub mod trace;
