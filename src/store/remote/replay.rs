//! Rebuilding the local commits (`mine`) on top of the remote's (`theirs`). No branch or file is
//! touched, so a conflict changes nothing.
//!
//! Each local version of a file is merged against the common base, not against the version before
//! it. A conflict counts only if it is still there in the file's last version, so the user can
//! resolve a conflict by committing an edit that agrees with the remote.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::error::SyncError;
use super::file_keys::{self, FileKey, FileKeys};
use super::id_clashes::renumber_clashes;
use crate::git::unpushed_commits::{self, CommitChanges};
use crate::git::{CommitBuilder, CommitDetails, NewContent, Reader, TreeEntry, TreeFile, files_of};
use crate::model::CommitId;
use crate::model::merge::merge_task_files;
use crate::model::merge::three_way::{self, Keep, Sides};
use crate::model::task::Renumbering;
use crate::report::Result;
use crate::store::document_path::{Document, DocumentPath};
use crate::store::project::Project;

/// The local and the remote history, when each has commits that the other lacks.
pub struct Divergence<'a> {
    /// Their last common commit. There is none if two clones each ran `taskpost init`.
    pub base: Option<&'a CommitId>,
    pub mine: &'a CommitId,
    pub theirs: &'a CommitId,
}

/// Rebuilds the local commits on top of `theirs`. Returns the last new commit, or `None` if the
/// remote already has all their changes, and the ids that had to be renumbered.
pub fn replay(
    project: &Project,
    reader: &Reader,
    Divergence { base, mine, theirs }: Divergence,
    keep: Option<Keep>,
) -> Result<(Option<CommitId>, Renumbering)> {
    let list = |commit| files_of(reader.git(), commit);
    let trees = Sides {
        base: base.map_or(Ok(Vec::new()), list)?,
        mine: list(mine)?,
        theirs: list(theirs)?,
    };
    if base.is_none() && !trees.theirs.iter().any(|it| it.path.starts_with(project.task_dir())) {
        return Err(SyncError::NotTaskData.into());
    }
    let renumbering = renumber_clashes(project, trees.as_ref())?;
    let mut keys = FileKeys::new(project);
    keys.learn(trees.base.iter().map(|file| &file.path));
    keys.learn(trees.theirs.iter().map(|file| &file.path));
    keys.learn(
        trees.mine.iter().map(|file| file_keys::renumbered(project, &renumbering, &file.path)),
    );
    let mut replay = Replay {
        project,
        reader,
        keep,
        renumbering: &renumbering,
        base: keys.index(trees.base),
        theirs: keys.index(trees.theirs),
        keys,
        mine: HashMap::new(),
        placed: HashMap::new(),
        conflicts: BTreeMap::new(),
    };
    let mut builder = CommitBuilder::new(reader, Some(theirs))?;
    for CommitChanges { details, changes } in unpushed_commits::between(reader, theirs, mine)? {
        let files = replay.apply(changes)?;
        if !files.is_empty() {
            builder.add(
                CommitDetails { message: renumbering.in_message(&details.message), ..details },
                &files,
            )?;
        }
    }
    if !replay.conflicts.is_empty() {
        return Err(SyncError::Conflict(replay.conflicts.into_values().collect()).into());
    }
    Ok((builder.finish()?, renumbering))
}

/// Merges a task file part by part, and any other file line by line. Returns `None` on a conflict.
pub fn merge_file(
    project: &Project,
    path: &Path,
    sides: Sides<&[u8]>,
    keep: Option<Keep>,
) -> Option<Vec<u8>> {
    match DocumentPath::of(project, path) {
        Some(DocumentPath { document: Document::Task, .. }) => merge_task_files(sides, keep),
        _ => three_way::text(sides, keep),
    }
}

struct Replay<'a> {
    project: &'a Project,
    reader: &'a Reader,
    keep: Option<Keep>,
    renumbering: &'a Renumbering,
    keys: FileKeys<'a>,
    base: BTreeMap<FileKey, TreeFile>,
    theirs: BTreeMap<FileKey, TreeFile>,
    /// The local files for each key, as of the commit being replayed, with the latest last. A key
    /// can have two files, because a move may add the new name in one commit and delete the old in
    /// the next.
    mine: HashMap<FileKey, Vec<TreeFile>>,
    /// The path of each file that the rebuilt commits have changed so far, or `None` if they
    /// deleted it.
    placed: HashMap<FileKey, Option<PathBuf>>,
    /// The files whose latest local version conflicts with the remote's.
    conflicts: BTreeMap<FileKey, PathBuf>,
}

impl Replay<'_> {
    /// Turns the changes of one local commit into the changes that it makes on top of the remote's
    /// history. A file that conflicts is left out, and added to `conflicts`.
    fn apply(
        &mut self,
        changes: Vec<(PathBuf, Option<TreeEntry>)>,
    ) -> Result<Vec<(PathBuf, NewContent)>> {
        let mut versions = BTreeMap::new();
        for (path, blob) in changes {
            let path = file_keys::renumbered(self.project, self.renumbering, &path);
            let key = self.keys.of(&path);
            let from_base = || self.base.get(&key).cloned().into_iter().collect();
            let files = self.mine.entry(key.clone()).or_insert_with(from_base);
            files.retain(|file| file.path != path);
            files.extend(blob.map(|blob| TreeFile { path, blob }));
            versions.insert(key, files.last().cloned());
        }
        let (mut gone, mut written) = (Vec::new(), Vec::new());
        for (key, mine) in versions {
            let theirs = self.theirs.get(&key);
            let merged = match (&mine, self.base.get(&key), theirs) {
                (Some(mine), base, _) => match self.merge(base, mine, theirs)? {
                    Some(content) => Some((self.path(base, mine, theirs), content)),
                    None => {
                        self.conflicts.insert(key, mine.path.clone());
                        continue;
                    }
                },
                // The file was deleted here and changed on the remote. The change wins, since it
                // may be a note.
                (None, base, Some(theirs)) if base != Some(theirs) => {
                    Some((theirs.path.clone(), NewContent::Stored(theirs.blob.clone())))
                }
                (None, ..) => None,
            };
            self.conflicts.remove(&key);
            let their_own =
                theirs.map(|file| (file.path.clone(), NewContent::Stored(file.blob.clone())));
            if !self.placed.contains_key(&key) && merged == their_own {
                continue;
            }
            let path = merged.as_ref().map(|(path, _)| path.clone());
            let before = self.placed.insert(key, path.clone()).unwrap_or(their_own.map(|it| it.0));
            gone.extend(
                before.filter(|it| Some(it) != path.as_ref()).map(|it| (it, NewContent::Gone)),
            );
            written.extend(merged);
        }
        Ok(gone.into_iter().chain(written).collect())
    }

    /// The path of a merged file. Its title and whether it is archived are merged separately,
    /// because one side may have archived a task that the other retitled.
    fn path(&self, base: Option<&TreeFile>, mine: &TreeFile, theirs: Option<&TreeFile>) -> PathBuf {
        let parse = |file: &TreeFile| DocumentPath::of(self.project, &file.path);
        let (Some(base), Some(own), Some(theirs)) =
            (base.and_then(parse), parse(mine), theirs.and_then(parse))
        else {
            return mine.path.clone();
        };
        let archived = if own.archived == base.archived { theirs.archived } else { own.archived };
        let slug = if own.slug == base.slug { theirs.slug } else { own.slug };
        DocumentPath { archived, slug, ..theirs }.path(self.project)
    }

    /// Merges one file's content, and applies the renumbering to it. Returns `None` on a conflict.
    fn merge(
        &self,
        base: Option<&TreeFile>,
        mine: &TreeFile,
        theirs: Option<&TreeFile>,
    ) -> Result<Option<NewContent>> {
        let stored = |file: &TreeFile| Some(NewContent::Stored(file.blob.clone()));
        let is_renumbered =
            !self.renumbering.is_empty() && DocumentPath::of(self.project, &mine.path).is_some();
        let differs =
            |file: &&TreeFile| file.blob != mine.blob && base.is_none_or(|it| it.blob != file.blob);
        let conflicting = theirs.filter(differs);
        if !mine.is_plain() || conflicting.is_some_and(|file| !file.is_plain()) {
            return Ok(match (conflicting, self.keep) {
                (None, _) | (_, Some(Keep::Mine)) => stored(mine),
                (Some(theirs), Some(Keep::Theirs)) => stored(theirs),
                _ => None,
            });
        }
        if conflicting.is_none() && !is_renumbered {
            return Ok(stored(mine));
        }
        let read = |file: Option<&TreeFile>| {
            file.map_or(Ok(Vec::new()), |it| self.reader.object("blob", &it.blob.id))
        };
        let (base, mut own) = (read(base)?, read(Some(mine))?);
        if is_renumbered {
            own = self.renumbering.in_file(&own, &base);
        }
        let Some(conflicting) = conflicting else { return Ok(Some(NewContent::New(own))) };
        let theirs = read(Some(conflicting))?;
        let sides = Sides { base: &base[..], mine: &own, theirs: &theirs };
        let merged = merge_file(self.project, &mine.path, sides, self.keep);
        Ok(merged.and_then(|bytes| {
            if bytes == theirs { stored(conflicting) } else { Some(NewContent::New(bytes)) }
        }))
    }
}
