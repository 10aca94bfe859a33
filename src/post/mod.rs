//! Notes between tasks: storing, delivering and acknowledging them.

pub mod ack;
pub mod find;
pub mod live;
pub mod migrate;
pub mod note;
pub mod projects;
pub mod proof;
pub mod receipt;
pub mod send;
pub mod show;
pub mod thread;
pub mod trace;
