//! Notes between tasks: storing, delivering and acknowledging them.

pub mod note;
pub mod receipt;
