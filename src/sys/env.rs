//! Environment variables. One that is set but empty counts as unset.

use std::path::PathBuf;

pub fn text(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn is_set(name: &str) -> bool {
    path(name).is_some()
}

/// An XDG base directory: the variable's absolute path, else `default` under the home folder.
pub fn xdg(name: &str, default: &str) -> Option<PathBuf> {
    let chosen = path(name).filter(|path| path.is_absolute());
    chosen.or_else(|| Some(std::env::home_dir()?.join(default)))
}
