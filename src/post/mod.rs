//! Notes between tasks: storing, delivering and acknowledging them.

pub mod migrate;
pub mod note;
pub mod projects;
pub mod proof;
pub mod receipt;
