//! Building commits without changing any branch, index or checked-out file. A crash therefore
//! leaves only unused objects.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use super::error::GitError;
use super::reader::Reader;
use super::runner::{FALLBACK_NAME, fallback_email};
use super::tree::{PLAIN_FILE, TreeEntry};
use crate::model::CommitId;
use crate::report::{IoContext, Result};
use crate::sys::fs::make_plain_folder;

/// What a new commit has at one path.
#[derive(PartialEq, Eq)]
pub enum NewContent {
    /// The file is deleted.
    Gone,
    /// A blob that the repository already has.
    Stored(TreeEntry),
    /// A regular file with these bytes.
    New(Vec<u8>),
}

/// Everything about a commit except its files and parent. The author and committer are in git's
/// `name <email> time zone` form.
pub struct CommitDetails {
    pub author: Vec<u8>,
    pub committer: Vec<u8>,
    pub message: Vec<u8>,
}

impl CommitDetails {
    /// The details of a commit that the user makes now, or that taskpost makes if git knows no
    /// identity.
    pub fn new(reader: &Reader, subject: &str) -> Self {
        let person = reader.git().run(&["var", "GIT_COMMITTER_IDENT"]).unwrap_or_else(|_| {
            let now = jiff::Timestamp::now().as_second();
            format!("{FALLBACK_NAME} <{}> {now} +0000", fallback_email())
        });
        let message = format!("{subject}\n").into();
        Self { author: person.clone().into(), committer: person.into(), message }
    }
}

/// Builds a chain of commits. A single `git fast-import` makes them all, however many there are.
pub struct CommitBuilder<'a> {
    reader: &'a Reader,
    /// The parent of the first commit. `None` starts a new history.
    onto: Option<&'a CommitId>,
    folder: PathBuf,
    /// The input for `git fast-import`, collected in an unnamed temporary file.
    stream: BufWriter<File>,
    commits: Vec<CommitDetails>,
}

/// `git fast-import` needs a branch name to commit to. This reference is never created, because the
/// stream ends by resetting it.
const BRANCH: &str = "refs/taskpost/unwritten";

impl<'a> CommitBuilder<'a> {
    pub fn new(reader: &'a Reader, onto: Option<&'a CommitId>) -> Result<Self> {
        let folder = reader.git().repo().taskpost_folder();
        let open = make_plain_folder(&folder).and_then(|()| tempfile::tempfile_in(&folder));
        let stream = BufWriter::new(open.context("write in", &folder)?);
        Ok(Self { reader, onto, folder, stream, commits: Vec::new() })
    }

    pub fn add(&mut self, details: CommitDetails, files: &[(PathBuf, NewContent)]) -> Result<()> {
        self.write(&details, files).context("write in", &self.folder)?;
        self.commits.push(details);
        Ok(())
    }

    /// Creates the commits and returns the id of the last, or `None` if none was added.
    pub fn finish(mut self) -> Result<Option<CommitId>> {
        if self.commits.is_empty() {
            return Ok(None);
        }
        let mut end = || {
            (1..=self.commits.len()).try_for_each(|n| writeln!(self.stream, "get-mark :{n}"))?;
            write!(self.stream, "reset {BRANCH}\n\ndone\n")?;
            self.stream.rewind()?;
            self.stream.get_ref().try_clone()
        };
        let stream = end().context("write in", &self.folder)?;
        let git = self.reader.git();
        let import = ["fast-import", "--quiet", "--done", "--date-format=raw-permissive"];
        let made = git.run_with_input(&import, stream)?;
        if git.query(&["config", "--type=bool", "commit.gpgSign"])?.as_deref() == Some("true") {
            return Ok(self.signed(made.lines())?);
        }
        Ok(made.lines().last().map(str::parse).transpose().map_err(GitError::from)?)
    }

    fn write(
        &mut self,
        details: &CommitDetails,
        files: &[(PathBuf, NewContent)],
    ) -> io::Result<()> {
        let out = &mut self.stream;
        writeln!(out, "commit {BRANCH}\nmark :{}", self.commits.len() + 1)?;
        let people = [b"author ", &details.author[..], b"\ncommitter ", &details.committer, b"\n"];
        out.write_all(&people.concat())?;
        write_data(out, &details.message)?;
        if let (Some(onto), true) = (self.onto, self.commits.is_empty()) {
            writeln!(out, "from {onto}")?;
        }
        for (path, content) in files {
            let path = quoted(path);
            match content {
                NewContent::Gone => writeln!(out, "D {path}")?,
                NewContent::Stored(TreeEntry { mode, id }) => {
                    writeln!(out, "M {mode} {id} {path}")?
                }
                NewContent::New(bytes) => {
                    writeln!(out, "M {PLAIN_FILE} inline {path}")?;
                    write_data(out, bytes)?;
                }
            }
        }
        writeln!(out)
    }

    /// `git fast-import` cannot sign commits (git 2.47), so this makes each commit again from its
    /// tree with `git commit-tree -S`. Returns the last signed commit.
    fn signed<'b>(
        &self,
        made: impl Iterator<Item = &'b str>,
    ) -> Result<Option<CommitId>, GitError> {
        let mut tip = self.onto.cloned();
        for (commit, details) in made.zip(&self.commits) {
            let [author, message] =
                [&details.author, &details.message].map(|it| String::from_utf8_lossy(it));
            let (name, rest) = author.split_once(" <").unwrap_or_default();
            let (email, time) = rest.split_once("> ").unwrap_or_default();
            let tree = format!("{commit}^{{tree}}");
            let mut args = vec!["commit-tree", "-S", "-m", &message, &tree];
            args.extend(tip.iter().flat_map(|parent| ["-p", parent.as_str()]));
            let author =
                [("GIT_AUTHOR_NAME", name), ("GIT_AUTHOR_EMAIL", email), ("GIT_AUTHOR_DATE", time)];
            tip = Some(self.reader.git().run_with(&args, &author)?.parse()?);
        }
        Ok(tip)
    }
}

fn write_data(out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    writeln!(out, "data {}", bytes.len())?;
    out.write_all(bytes)?;
    writeln!(out)
}

/// Quotes a path with every byte as an octal escape, so that a newline in a file name cannot end
/// the line and start a new command.
fn quoted(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    format!("\"{}\"", bytes.map(|byte| format!("\\{byte:03o}")).collect::<String>())
}
