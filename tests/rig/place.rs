//! Where a command runs: a folder, an environment and a parent.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::stand_in::Orders;
use super::{Cmd, World};

/// Anything that commands can run in: a world, a repository, a pane or an agent.
pub trait Place {
    fn here(&self) -> Spot;

    fn cmd(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Cmd {
        Cmd::new(self.here(), program.as_ref()).args(args)
    }

    fn taskpost(&self, args: &[&str]) -> Cmd {
        self.cmd("taskpost", args)
    }

    /// A script for `sh -e`.
    fn sh(&self, script: &str) -> Cmd {
        self.cmd("sh", &["-ec", script])
    }

    /// Runs git, which must succeed. Gives its stdout without the last newline.
    #[track_caller]
    fn git(&self, args: &[&str]) -> String {
        self.cmd("git", args).ok().stdout.trim_end_matches('\n').to_owned()
    }

    fn dir(&self) -> PathBuf {
        self.here().dir
    }

    fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.dir().join(relative)
    }

    /// The same place in another folder, which is made if need be.
    fn cd(&self, relative: impl AsRef<Path>) -> Spot {
        let dir = self.path(relative);
        fs::create_dir_all(&dir).unwrap();
        Spot { dir, ..self.here() }
    }

    #[track_caller]
    fn read(&self, relative: impl AsRef<Path>) -> String {
        let path = self.path(relative);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Writes a file, and the folders above it.
    fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn has(&self, relative: impl AsRef<Path>) -> bool {
        self.path(relative).symlink_metadata().is_ok()
    }
}

/// A folder of a world, with changes to the world's environment.
#[derive(Clone)]
pub struct Spot {
    pub(super) world: World,
    pub(super) dir: PathBuf,
    /// `None` removes the variable.
    pub(super) changes: BTreeMap<String, Option<OsString>>,
    /// The stand-in whose children the commands are, if not the test's.
    pub(super) parent: Option<Arc<Orders>>,
}

impl Spot {
    pub(super) fn new(world: &World, dir: PathBuf) -> Self {
        Self { world: world.clone(), dir, changes: BTreeMap::new(), parent: None }
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// A variable as a command here gets it.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        match self.changes.get(name) {
            Some(changed) => changed.as_deref(),
            None => self.world.environment().get(name).map(OsString::as_os_str),
        }
    }

    #[must_use]
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.changes.insert(name.into(), Some(value.as_ref().into()));
        self
    }

    #[must_use]
    pub fn unset(mut self, name: &str) -> Self {
        self.changes.insert(name.into(), None);
        self
    }
}

impl Place for Spot {
    fn here(&self) -> Spot {
        self.clone()
    }
}

impl<P: Place> Place for &P {
    fn here(&self) -> Spot {
        P::here(self)
    }
}
