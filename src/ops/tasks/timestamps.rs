//! The times that aitasks keeps in a task's front matter.

use crate::model::task::{Parts, keys};

/// Local time, as aitasks writes it.
pub fn now() -> String {
    jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M").to_string()
}

/// Whether the front matter of the task file has `key`.
pub fn has_key(file: &[u8], key: &str) -> bool {
    keys::find(&file[Parts::of(file).yaml], key).is_some()
}

/// The file with its `updated_at` renewed, if it has one.
pub fn touched(file: Vec<u8>) -> Vec<u8> {
    if has_key(&file, "updated_at") { keys::set(&file, "updated_at", &now()) } else { file }
}
