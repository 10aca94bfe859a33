//! Comparing notes with one worktree, within one time limit for all of them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use super::checkout::{CheckError, Checkout, FileContent};
use super::cite::{Citation, citations};
use super::finding::{Comparison, Distance, FileChange, Finding, Lines, NamedFile};
use super::follow::Text;
use super::verdict::Staleness;
use crate::model::CommitId;
use crate::model::inbox::Note;
use crate::store::Project;
use crate::sys::env;

/// The environment variable that overrides both limits below, in milliseconds.
const LIMIT_VARIABLE: &str = "TASKPOST_STALENESS_MS";
/// The time limit in a hook. The agent waits for its hook, so a slow repository would stall it.
const DELIVERY_LIMIT: Duration = Duration::from_millis(250);
/// The time limit for showing notes, so that a long inbox or a slow repository cannot hang that.
const SHOW_LIMIT: Duration = Duration::from_secs(2);

/// How alike a missing file and an untracked file must be to count as a rename, in percent. This is
/// git's default threshold.
const RENAME_LIKENESS: usize = 50;

/// Compares notes with the reader's worktree. The time limit starts when the checker is created,
/// but git is not run until a note is checked.
pub struct Checker {
    checkout: Option<Checkout>,
    /// A cache, since many notes share a base. `None` means that this clone lacks the commit.
    distances: RefCell<HashMap<CommitId, Option<Distance>>>,
}

impl Checker {
    pub fn for_delivery(project: &Project) -> Self {
        Self::within(project, DELIVERY_LIMIT)
    }

    pub fn for_showing(project: &Project) -> Self {
        Self::within(project, SHOW_LIMIT)
    }

    fn within(project: &Project, usual: Duration) -> Self {
        let chosen = env::text(LIMIT_VARIABLE).and_then(|text| text.parse::<u32>().ok());
        let deadline = Instant::now() + chosen.map_or(usual, |ms| Duration::from_millis(ms.into()));
        let checkout = project.confined().worktree_git().map(|git| Checkout { git, deadline });
        Self { checkout, distances: RefCell::default() }
    }

    pub fn check(&self, note: &Note) -> Staleness {
        self.judge(note, self.named_in(note))
    }

    /// The sentences to give an agent along with the note. A note that names no file gets none, and
    /// git is not run for it.
    pub fn remarks(&self, note: &Note) -> Vec<String> {
        let named = self.named_in(note);
        if named.is_empty() { Vec::new() } else { self.judge(note, named).sentences }
    }

    /// The note's citations that look like files, or that are files in the worktree.
    fn named_in<'a>(&self, note: &'a Note) -> Vec<Citation<'a>> {
        let Some(checkout) = &self.checkout else { return Vec::new() };
        let is_here = |path: &str| {
            let metadata = || checkout.top().join(path).symlink_metadata();
            !path.starts_with('/') && metadata().is_ok_and(|it| it.is_file())
        };
        let mut named = citations(&note.body);
        named.retain(|citation| citation.looks_like_file() || is_here(citation.path));
        named
    }

    fn judge(&self, note: &Note, named: Vec<Citation>) -> Staleness {
        let not_checked = |why: String| Finding::NotChecked { why };
        Staleness::from(match (note.base.commit(), &self.checkout) {
            (None, _) => Finding::NoBase,
            (_, None) => not_checked("you are in no worktree".into()),
            (Some(id), Some(checkout)) => self
                .compare(&BaseCommit { checkout, id }, note, named)
                .unwrap_or_else(|error| not_checked(error.to_string())),
        })
    }

    fn compare(
        &self,
        base: &BaseCommit,
        note: &Note,
        named: Vec<Citation>,
    ) -> Result<Finding, CheckError> {
        let mut distances = self.distances.borrow_mut();
        if !distances.contains_key(base.id) {
            distances.insert(base.id.clone(), base.checkout.distance(base.id)?);
        }
        let Some(commits) = distances[base.id] else { return Ok(Finding::BaseNotInClone) };
        let uncertain = note.dirty.as_deref() == Some("yes");
        let mut files = Vec::new();
        for (path, lines) in base.locate(named)? {
            files.push(base.compare(path, &lines)?);
        }
        // A file that is in neither the base nor the worktree matters only if the sender had
        // uncommitted changes. Otherwise the sender meant a file yet to be written, or no file at
        // all.
        files.retain(|file| uncertain || file.change != FileChange::Absent);
        Ok(Finding::Compared(Comparison { commits, uncertain, files }))
    }
}

/// The commit that a note was written on.
struct BaseCommit<'a> {
    checkout: &'a Checkout,
    id: &'a CommitId,
}

impl BaseCommit<'_> {
    /// Resolves citations to paths from the top of the worktree, and lists each file once with all
    /// its cited lines. A partial path is completed if exactly one file of the base ends with it.
    fn locate(&self, mut named: Vec<Citation>) -> Result<Vec<(String, Vec<Lines>)>, CheckError> {
        self.make_relative(&mut named)?;
        if named.is_empty() {
            return Ok(Vec::new());
        }
        let paths: Vec<_> = named.iter().map(|citation| citation.path).collect();
        let mut files = self.checkout.files_in(self.id, &paths)?;
        let has = |files: &[String], path: &str| files.iter().any(|file| file == path);
        if !paths.iter().all(|path| has(&files, path)) {
            files = self.checkout.files_in(self.id, &[])?;
        }
        let mut located: Vec<(String, Vec<Lines>)> = Vec::new();
        for citation in named {
            self.checkout.check_time()?;
            let ending = format!("/{}", citation.path);
            let mut longer = files.iter().filter(|file| file.ends_with(&ending));
            let path = match (longer.next(), longer.next()) {
                _ if has(&files, citation.path) => citation.path,
                (Some(only), None) => only,
                (None, _) if citation.is_specific() => citation.path,
                _ => continue,
            };
            match located.iter_mut().find(|(known, _)| known == path) {
                Some((_, lines)) => lines.extend(citation.lines),
                None => located.push((path.into(), citation.lines)),
            }
        }
        Ok(located)
    }

    /// Makes absolute paths relative if they lie in any worktree of this repository, because
    /// senders cite paths in their own worktrees. Any other absolute path is dropped.
    fn make_relative(&self, named: &mut Vec<Citation>) -> Result<(), CheckError> {
        if named.iter().any(|citation| citation.path.starts_with('/')) {
            let tops = self.checkout.siblings()?;
            for Citation { path, .. } in named.iter_mut() {
                let below = tops.iter().filter_map(|top| Path::new(*path).strip_prefix(top).ok());
                // One worktree may lie inside another. The shortest remainder is the innermost's.
                *path = below.filter_map(Path::to_str).min_by_key(|it| it.len()).unwrap_or(path);
            }
            named.retain(|citation| !citation.path.is_empty() && !citation.path.starts_with('/'));
        }
        Ok(())
    }

    fn compare(&self, path: String, lines: &[Lines]) -> Result<NamedFile, CheckError> {
        let plain = |change| Ok(NamedFile { path: path.clone(), change, cited: Vec::new() });
        let old = match self.checkout.committed(self.id.as_str(), &path)? {
            FileContent::Bytes(old) => old,
            FileContent::Opaque => return plain(FileChange::NotCompared),
            FileContent::Missing => {
                let is_absent = matches!(self.checkout.on_disk(&path), FileContent::Missing);
                return plain(if is_absent { FileChange::Absent } else { FileChange::Added });
            }
        };
        let old = Text::new(&old);
        let (mut renamed, mut new) = (None, self.current(&path, &old)?);
        if matches!(new, FileContent::Missing) {
            (renamed, new) = self.successor(&path, &old)?;
        }
        let new = match &new {
            FileContent::Bytes(new) => Text::new(new),
            FileContent::Missing => return plain(FileChange::Deleted),
            FileContent::Opaque => return plain(FileChange::NotCompared),
        };
        let change = match (renamed, old != new) {
            (Some(to), edited) => FileChange::Renamed { to, edited },
            (None, true) => FileChange::Changed,
            (None, false) => FileChange::Unchanged,
        };
        let cited = old.follow(&new, lines, self.checkout.deadline);
        // A diff that hit the deadline would report unchanged lines as changed, so discard it.
        self.checkout.check_time()?;
        Ok(NamedFile { path, change, cited })
    }

    /// The file's current content, normally from the disk. `HEAD`'s version is used if git converts
    /// the file on checkout or a sparse checkout omits it, since the disk would then show a change
    /// that nobody made.
    fn current(&self, path: &str, old: &Text) -> Result<FileContent, CheckError> {
        let on_disk = self.checkout.on_disk(path);
        let use_head = match &on_disk {
            FileContent::Bytes(new) => {
                Text::new(new) != *old && self.checkout.is_converted(path)?
            }
            FileContent::Missing => self.checkout.is_left_out(path)?,
            FileContent::Opaque => false,
        };
        if use_head { self.checkout.committed("HEAD", path) } else { Ok(on_disk) }
    }

    /// The new name and content of a file that is gone, even if git has not been told of the move.
    fn successor(
        &self,
        path: &str,
        old: &Text,
    ) -> Result<(Option<String>, FileContent), CheckError> {
        if let Some(name) = self.checkout.new_name(self.id, path)? {
            let content = self.current(&name, old)?;
            return Ok((Some(name), content));
        }
        let (mut best, mut to_beat) = ((None, FileContent::Missing), RENAME_LIKENESS - 1);
        for name in self.checkout.untracked()? {
            self.checkout.check_time()?;
            let FileContent::Bytes(bytes) = self.checkout.on_disk(&name) else { continue };
            let likeness = old.likeness(&Text::new(&bytes));
            if likeness > to_beat {
                (best, to_beat) = ((Some(name), FileContent::Bytes(bytes)), likeness);
            }
        }
        Ok(best)
    }
}
