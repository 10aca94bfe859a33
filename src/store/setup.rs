//! Giving a repository task data. Each step first checks whether it is needed, so running `init`
//! again completes a set-up that was cut short.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::project::Project;
use super::recovery::begin_write;
use super::remote::Upstream;
use super::write_lock;
use crate::git::{
    CommitBuilder, CommitDetails, Git, NewContent, Reader, checkout_at, folder_sync, stale_locks,
};
use crate::model::{CommitId, DATA_BRANCH, DATA_FOLDER, Layout, PLAN_DIR, SETUP_FILE};
use crate::report::{Error, Explain, IoContext, Result};
use crate::sys::flock::Share;
use crate::sys::fs::{if_found, names_in, remove, write_durably};

/// The files in the data branch's first commit: paths inside the task folder, and their text.
const METADATA: [(&str, &str); 3] = [
    ("metadata/project_config.yaml", "# aitasks knows a project by this file.\n{}\n"),
    ("metadata/task_types.txt", "bug\nchore\ndocumentation\nfeature\nrefactor\ntest\n"),
    (
        SETUP_FILE,
        "# Made by `taskpost init`. Remove it if you start using aitasks here.\nversion: 1\n",
    ),
];

/// Where the task data came from.
#[derive(Debug)]
pub enum TaskDataSource {
    /// It was in this repository already.
    Here,
    /// It was fetched from the remote with this name.
    Remote(String),
    /// It was newly created. The error, if any, is why the remote could not be checked for existing
    /// task data.
    New(Option<Error>),
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("{} is in the way of the task data", .0.display())]
    InTheWay(PathBuf),
    #[error("the repository has no remote to share tasks through")]
    NoRemote,
    #[error("the repository has several remotes, and none is `origin`")]
    SeveralRemotes,
    #[error("these tasks are committed beside the code, and taskpost never pushes code")]
    BesideCode,
}

impl Explain for SetupError {
    fn reason(&self) -> String {
        match self {
            Self::InTheWay(path) => format!("in-the-way:{}", path.display()),
            Self::NoRemote => "no-remote".into(),
            Self::SeveralRemotes => "remote-ambiguous".into(),
            Self::BesideCode => "tasks-beside-code".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::InTheWay(_) => "move it elsewhere, and run `taskpost init` again",
            Self::NoRemote => "add one with `git remote add origin URL`, or leave out --share",
            Self::SeveralRemotes => "choose one with `git config remote.pushDefault NAME`",
            Self::BesideCode => "your own `git push` and `git pull` share them",
        };
        Some(hint.into())
    }
}

/// Sets up the data branch, its worktree and the links into it. With `share`, the branch also gets
/// an upstream; nothing is pushed here.
pub fn init(project: &Project, share: bool) -> Result<TaskDataSource> {
    let is_plain = fs::symlink_metadata(project.root().join(project.task_dir()))
        .is_ok_and(|found| found.is_dir());
    if is_plain && project.layout() == Layout::BesideCode {
        return if share { Err(SetupError::BesideCode.into()) } else { Ok(TaskDataSource::Here) };
    }
    let reader = Reader::open(project.root_git()?.without_hooks());
    // Keeps two runs of `init` apart. The data worktree, whose git folder carries the usual write
    // lock, may not exist yet.
    let _alone = write_lock::take(&reader.git().repo().common_dir, Share::Exclusive)?;
    let remote = match choose_remote(&reader)? {
        RemoteChoice::One(name) => Some(name),
        RemoteChoice::None if share => return Err(SetupError::NoRemote.into()),
        RemoteChoice::Several if share => return Err(SetupError::SeveralRemotes.into()),
        RemoteChoice::None | RemoteChoice::Several => None,
    };
    let mut links = vec![project.task_dir()];
    check_free(project, project.task_dir())?;

    let source = match reader.resolve(&branch())? {
        Some(_) => TaskDataSource::Here,
        None => start_branch(project, &reader, remote.as_deref())?,
    };
    exclude(reader.git(), project, &[&format!("{DATA_FOLDER}/")])?;
    add_worktree(project, reader.git())?;
    fill_worktree(project)?;
    let has_plans = project.data_top().join(PLAN_DIR).is_dir();
    links.extend(
        Some(Path::new(PLAN_DIR)).filter(|it| has_plans && check_free(project, it).is_ok()),
    );
    links.into_iter().try_for_each(|name| link(reader.git(), project, name))?;
    if let (true, Some(remote), None) = (share, remote, Upstream::of(project)?) {
        track(reader.git(), &remote)?;
    }
    Ok(source)
}

fn branch() -> String {
    format!("refs/heads/{DATA_BRANCH}")
}

enum RemoteChoice {
    None,
    One(String),
    Several,
}

/// `origin`, else the remote that git pushes to, else the only one.
fn choose_remote(reader: &Reader) -> Result<RemoteChoice> {
    let listed = reader.git().run(&["remote"])?;
    let names: Vec<_> = listed.lines().collect();
    let chosen = reader.setting("remote.pushDefault")?;
    let named =
        [Some("origin"), chosen.as_deref()].into_iter().flatten().find(|it| names.contains(it));
    Ok(match (named, &names[..]) {
        (Some(name), _) | (None, &[name]) => RemoteChoice::One(name.into()),
        (None, []) => RemoteChoice::None,
        (None, _) => RemoteChoice::Several,
    })
}

/// Creates the data branch from the remote's, if there is one, and otherwise from a new first
/// commit.
fn start_branch(
    project: &Project,
    reader: &Reader,
    remote: Option<&str>,
) -> Result<TaskDataSource> {
    let (git, since) = (reader.git(), folder_sync::just_now());
    let (mut tip, mut unasked) = (None, None);
    if let Some(remote) = remote {
        let upstream = Upstream::new(git.clone(), remote, &branch());
        unasked = upstream.fetch().err();
        tip = reader.resolve(upstream.tracking())?;
    }
    let source = match (remote, &tip) {
        (Some(remote), Some(_)) => {
            track(git, remote)?;
            TaskDataSource::Remote(remote.into())
        }
        _ => {
            let mut builder = CommitBuilder::new(reader, None)?;
            let file = |(name, text): (&str, &str)| {
                (project.task_dir().join(name), NewContent::New(text.into()))
            };
            builder
                .add(CommitDetails::new(reader, "ait: Start the task data"), &METADATA.map(file))?;
            tip = builder.finish()?;
            TaskDataSource::New(unasked)
        }
    };
    // The branch does not exist, so its lock can only be that of an `init` that died.
    let lock = git.repo().common_dir.join(branch() + ".lock");
    stale_locks::clear_abandoned([lock], ..);
    git.run(&["update-ref", &branch(), tip.as_ref().map_or("", CommitId::as_str), ""])?;
    folder_sync::sync_folders(reader, since)?;
    Ok(source)
}

/// Gives the data branch an upstream. The settings are written directly, because `git branch -u`
/// refuses if the remote has no such branch yet (git 2.47).
fn track(git: &Git, remote: &str) -> Result<()> {
    git.run(&["config", &format!("branch.{DATA_BRANCH}.merge"), &branch()])?;
    git.run(&["config", &format!("branch.{DATA_BRANCH}.remote"), remote])?;
    Ok(())
}

/// Makes sure that the data branch has a worktree. [`fill_worktree`] checks out its files.
fn add_worktree(project: &Project, git: &Git) -> Result<()> {
    let top = project.root().join(DATA_FOLDER);
    let has_files = || Ok::<_, Error>(names_in(&top)?.iter().any(|name| name != ".git"));
    if has_files()? {
        if checkout_at(&top).is_none() {
            // Moving a repository breaks the links between it and its worktrees.
            git.output(&["worktree".as_ref(), "repair".as_ref(), top.as_os_str()])?;
        }
        return checkout_at(&top).map(drop).ok_or_else(|| SetupError::InTheWay(top).into());
    }
    forget_worktree(git, &top)?;
    let add = ["worktree", "add", "-q", "--no-checkout"].map(AsRef::as_ref);
    git.run(&[&add[..], &[top.as_os_str(), DATA_BRANCH.as_ref()]].concat())?;
    Ok(())
}

/// Removes git's record of a data worktree that has no files, because it was only half made or
/// `git clean` deleted it. `git worktree prune` could remove the records of the user's other
/// worktrees too.
fn forget_worktree(git: &Git, top: &Path) -> Result<()> {
    let (link, records) = (top.join(".git"), git.repo().common_dir.join("worktrees"));
    for name in names_in(&records)?.iter().filter(|name| name.contains(DATA_BRANCH)) {
        let record = records.join(name);
        let named = fs::read_to_string(record.join("gitdir")).unwrap_or_default();
        if named.is_empty() || Path::new(named.trim_end()) == link {
            fs::remove_dir_all(&record).context("remove", record)?;
        }
    }
    Ok(remove(&link)?)
}

/// Checks out the data worktree's files, unless it has an index. The index is put in place only
/// after every file is written, so a checkout that was interrupted is done again.
fn fill_worktree(project: &Project) -> Result<()> {
    if !project.data_git()?.repo().git_dir.join("index").exists() {
        let check_out = ["read-tree", "--reset", "-u", "--no-sparse-checkout", "HEAD"];
        begin_write(project)?.with_index(&[], |index| Ok(index.git(&check_out)?))?;
    }
    let tasks = project.data_top().join(project.task_dir());
    Ok(fs::create_dir_all(&tasks).context("create", tasks)?)
}

fn link_target(name: &Path) -> PathBuf {
    let up: PathBuf = name.components().skip(1).map(|_| "..").collect();
    up.join(DATA_FOLDER).join(name)
}

/// Fails if `name` exists in the root as anything but the symlink that [`link()`] makes.
fn check_free(project: &Project, name: &Path) -> Result<(), SetupError> {
    let path = project.root().join(name);
    let is_ours = fs::read_link(&path).is_ok_and(|target| target.ends_with(link_target(name)));
    if is_ours || fs::symlink_metadata(&path).is_err() {
        Ok(())
    } else {
        Err(SetupError::InTheWay(path))
    }
}

/// Makes `name` in the root a symlink into the data worktree, and hides the link from git.
fn link(git: &Git, project: &Project, name: &Path) -> Result<()> {
    // Exclude rules apply in every worktree. The second rule matches only a folder, and keeps the
    // real folder in the data worktree from being ignored along with the link.
    let rule = name.display();
    exclude(git, project, &[&format!("{rule}"), &format!("!{rule}/")])?;
    let path = project.root().join(name);
    if fs::symlink_metadata(&path).is_err() {
        symlink(link_target(name), &path).context("create", path)?;
    }
    Ok(())
}

/// Adds ignore rules for names in the root to `info/exclude`, so that `git status` stays clean
/// without a change to the user's `.gitignore`.
fn exclude(git: &Git, project: &Project, rules: &[&str]) -> Result<()> {
    let folder = git.repo().common_dir.join("info");
    fs::create_dir_all(&folder).context("create", &folder)?;
    // The file may be a symlink to one that several repositories share, so write to its target.
    let path = folder.join("exclude");
    let path = path.canonicalize().unwrap_or(path);
    let old = if_found(fs::read(&path)).context("read", &path)?.unwrap_or_default();
    let root = Path::new("/").join(git.repo().relative(project.root()));
    let mut new = old.clone();
    for rule in rules {
        let (negation, name) = rule.split_at(usize::from(rule.starts_with('!')));
        let rule = format!("{negation}{}", root.join(name).display());
        if !old.split(|&byte| byte == b'\n').any(|line| line.trim_ascii_end() == rule.as_bytes()) {
            new.extend(new.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
            new.extend(rule.bytes().chain(*b"\n"));
        }
    }
    Ok(if new == old { Ok(()) } else { write_durably(&path, &new) }?)
}
