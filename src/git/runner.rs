//! The one way that taskpost runs the `git` program.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use super::confinement::{self, Confinement};
use super::error::GitError;
use super::repo::Repo;
use crate::model::CommitId;
use crate::sys::command::output_from;
use crate::sys::{env, hostname};

/// The time limit for a git that does not use the network. A git that hung could otherwise keep the
/// write lock for ever. No healthy command comes near the limit.
pub const LOCAL_LIMIT: Duration = Duration::from_secs(120);
/// How long confinement waits for git to list the repository's settings, in case that git hangs.
const SETTINGS_LIMIT: Duration = Duration::from_secs(5);

/// Variables that are removed from git's environment. taskpost may be called from a git hook and
/// inherit them, and they would send a command to another repository or index, or change what a
/// path means.
const INHERITED: [&str; 14] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_REFLOG_ACTION",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Settings for every command: sync all writes, start no background maintenance, and neither warn
/// nor fail over line endings.
const ALWAYS: [&str; 4] =
    ["core.fsync=all", "maintenance.auto=false", "gc.auto=0", "core.safecrlf=false"];

/// Git in one checkout. Its writes are fsynced, and it starts no background maintenance.
#[derive(Clone, Debug)]
pub struct Git {
    repo: Repo,
    confinement: Option<Confinement>,
    hooks: bool,
}

impl Git {
    /// A `confined` git acts for a sandboxed agent. It runs no hooks, and follows the rules in
    /// [`confinement`].
    pub fn new(repo: Repo, confined: bool) -> Self {
        Self { repo, confinement: confined.then(Confinement::default), hooks: !confined }
    }

    #[must_use]
    pub fn without_hooks(self) -> Self {
        Self { hooks: false, ..self }
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn is_confined(&self) -> bool {
        self.confinement.is_some()
    }

    /// `git`, at the top of the work tree, ready for a subcommand.
    pub fn command(&self) -> Result<Command, GitError> {
        self.command_within(SETTINGS_LIMIT)
    }

    /// As [`Self::command`], but waits at most `limit` for the settings that a confined git must
    /// read first.
    pub fn command_within(&self, limit: Duration) -> Result<Command, GitError> {
        let plain = || {
            let mut command = Command::new("git");
            // Some callers match the text of git's messages, so git must not translate them.
            command.current_dir(&self.repo.work_tree).env("LANGUAGE", "en");
            for name in INHERITED {
                command.env_remove(name);
            }
            command.args(ALWAYS.iter().flat_map(|setting| ["-c", setting]));
            if !self.hooks {
                command.args(["-c", "core.hooksPath=/dev/null"]);
            }
            command
        };
        self.confinement
            .as_ref()
            .map_or_else(|| Ok(plain()), |it| it.command(&self.repo, plain, limit))
    }

    /// Runs a local command, whatever its exit status.
    pub fn output(&self, args: &[impl AsRef<OsStr>]) -> Result<Output, GitError> {
        finish(self.command()?, args, Stdio::null(), LOCAL_LIMIT)
    }

    /// Runs a local command that must succeed, and gives its output without the final newline.
    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Result<String, GitError> {
        stdout_of(args, &self.output(args)?)
    }

    /// As [`Self::run`], with a file for stdin.
    pub(super) fn run_with_input(
        &self,
        args: &[&str],
        input: std::fs::File,
    ) -> Result<String, GitError> {
        stdout_of(args, &finish(self.command()?, args, input.into(), LOCAL_LIMIT)?)
    }

    /// As [`Self::run`], with more environment variables.
    pub(super) fn run_with(
        &self,
        args: &[&str],
        variables: &[(&str, &str)],
    ) -> Result<String, GitError> {
        let mut command = self.command()?;
        command.envs(variables.iter().copied());
        stdout_of(args, &finish(command, args, Stdio::null(), LOCAL_LIMIT)?)
    }

    /// The NUL-ended records that a local command prints, byte for byte.
    pub fn records(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<OsString>, GitError> {
        let output = self.output(args)?;
        if !output.status.success() {
            return Err(GitError::failed(&verb_in(args), &output));
        }
        let records = output.stdout.split(|&byte| byte == 0).filter(|record| !record.is_empty());
        Ok(records.map(|record| OsStr::from_bytes(record).into()).collect())
    }

    /// Runs a local command whose exit status 1 means "not found", such as `rev-parse -q --verify`,
    /// and returns `None` for that status.
    pub fn query(&self, args: &[impl AsRef<OsStr>]) -> Result<Option<String>, GitError> {
        let output = self.output(args)?;
        if output.status.code() == Some(1) { Ok(None) } else { stdout_of(args, &output).map(Some) }
    }

    /// As [`Self::run`], for a command that reaches a remote. It never prompts.
    pub fn network(&self, args: &[impl AsRef<OsStr>], limit: Duration) -> Result<String, GitError> {
        let mut command = self.command()?;
        command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
        // With `false` as the askpass program, git and ssh fail instead of asking for a password.
        command.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force");
        if !env::is_set("GIT_ASKPASS") {
            command.env("GIT_ASKPASS", "false");
        }
        stdout_of(args, &finish(command, args, Stdio::null(), limit)?)
    }

    /// Reads a file from a commit with `git cat-file`, or returns `None` if the commit lacks it.
    /// `form` is `blob` for the stored bytes, or `--filters` for the checked-out form.
    pub fn file_at(
        &self,
        commit: &CommitId,
        path: &Path,
        form: &str,
    ) -> Result<Option<Vec<u8>>, GitError> {
        let object: OsString =
            [commit.as_str().as_ref(), ":".as_ref(), path.as_os_str()].into_iter().collect();
        let output = self.output(&["cat-file".as_ref(), form.as_ref(), &*object])?;
        let said = String::from_utf8_lossy(&output.stderr);
        if output.status.success() {
            Ok(Some(output.stdout))
        } else if said.contains("does not exist in") || said.contains("but not in") {
            Ok(None)
        } else {
            Err(GitError::failed("cat-file", &output))
        }
    }

    /// If git is confined, fails when a symlink or a changed `commondir` file could lead it out of
    /// the repository.
    pub fn check_not_redirected(&self) -> Result<(), GitError> {
        self.confinement.as_ref().map_or(Ok(()), |_| confinement::check(&self.repo))
    }

    /// Fails if one of `paths` has a filter that a confined git does not run. The filter may be
    /// what encrypts the file, which would then be committed as plain text.
    pub fn check_unfiltered(&self, paths: &[PathBuf]) -> Result<(), GitError> {
        let Some(confinement) = &self.confinement else { return Ok(()) };
        // Making a command is what loads the list of skipped filters.
        self.command()?;
        let skipped = confinement.skipped_filters();
        if skipped.is_empty() {
            return Ok(());
        }
        let ask = ["check-attr", "-z", "filter", "--"].map(Path::new).into_iter();
        let answers =
            self.records(&Vec::from_iter(ask.chain(paths.iter().map(PathBuf::as_path))))?;
        match answers.chunks_exact(3).find(|answer| skipped.iter().any(|name| answer[2] == *name)) {
            Some(answer) => Err(GitError::Filtered(answer[0].clone().into())),
            None => Ok(()),
        }
    }
}

/// The name on a commit when git has no identity configured.
pub const FALLBACK_NAME: &str = "taskpost";

pub fn fallback_email() -> String {
    format!("{FALLBACK_NAME}@{}", hostname())
}

/// A pathspec that matches exactly this path. `--literal-pathspecs` is not used, because the user's
/// git hooks would inherit it and their patterns would stop matching.
pub fn literal(path: &Path) -> OsString {
    [":(literal)".as_ref(), path.as_os_str()].into_iter().collect()
}

fn finish(
    mut command: Command,
    args: &[impl AsRef<OsStr>],
    input: Stdio,
    limit: Duration,
) -> Result<Output, GitError> {
    output_from(command.args(args), input, limit).map_err(|error| match error.kind() {
        io::ErrorKind::TimedOut => GitError::TimedOut { verb: verb_in(args), limit },
        _ => GitError::Unavailable(error),
    })
}

fn stdout_of(args: &[impl AsRef<OsStr>], output: &Output) -> Result<String, GitError> {
    if !output.status.success() {
        return Err(GitError::failed(&verb_in(args), output));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
}

/// Finds the subcommand in `args`, skipping any `-c key=value` and other options.
pub fn verb_in(args: &[impl AsRef<OsStr>]) -> String {
    let mut words = args.iter().map(|arg| arg.as_ref().to_string_lossy());
    words.find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or_default().into()
}
