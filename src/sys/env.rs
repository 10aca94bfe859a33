//! Reading environment variables. A variable that is set but empty counts as unset.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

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

/// Returns `PATH` without its relative folders and without the folders inside any of `trees`, where
/// a sandboxed agent could have put a program. Returns `None` if there is nothing to remove.
pub fn search_path_outside(trees: &[&Path]) -> Option<OsString> {
    let is_inside = |folder: &Path| trees.iter().any(|tree| folder.starts_with(tree));
    let is_unwanted = |folder: &PathBuf| {
        folder.is_relative()
            || is_inside(folder)
            || folder.canonicalize().is_ok_and(|real| is_inside(&real))
    };
    let (dropped, kept): (Vec<_>, Vec<_>) =
        std::env::split_paths(&std::env::var_os("PATH")?).partition(is_unwanted);
    // An empty `PATH` would mean the current folder.
    let kept = if kept.is_empty() { vec!["/usr/bin".into()] } else { kept };
    std::env::join_paths(kept).ok().filter(|_| !dropped.is_empty())
}
