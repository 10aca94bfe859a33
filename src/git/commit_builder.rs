//! Building commits aside. No branch, index or file changes, so a crash leaves only unused objects.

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

#[derive(PartialEq, Eq)]
pub enum NewContent {
    Gone,
    Stored(TreeEntry),
    New(Vec<u8>),
}

/// All of a commit but its files and parent. People are in git's `name <email> time zone` form.
pub struct CommitDetails {
    pub author: Vec<u8>,
    pub committer: Vec<u8>,
    pub message: Vec<u8>,
}

impl CommitDetails {
    /// For a commit that the user makes now.
    pub fn new(reader: &Reader, subject: &str) -> Self {
        let person = reader.git().run(&["var", "GIT_COMMITTER_IDENT"]).unwrap_or_else(|_| {
            let now = jiff::Timestamp::now().as_second();
            format!("{FALLBACK_NAME} <{}> {now} +0000", fallback_email())
        });
        let message = format!("{subject}\n").into();
        Self { author: person.clone().into(), committer: person.into(), message }
    }
}

/// A line of commits, made by one `git fast-import` however long it is.
pub struct CommitBuilder<'a> {
    reader: &'a Reader,
    onto: Option<&'a CommitId>,
    folder: PathBuf,
    stream: BufWriter<File>,
    commits: Vec<CommitDetails>,
}

/// It is never written: the stream ends by resetting it.
const BRANCH: &str = "refs/taskpost/aside";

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

    /// The last commit, if any was added.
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

    /// `fast-import` cannot sign, so each commit is made again from its tree.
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

/// Every byte as an octal escape, so that no name can end its line.
fn quoted(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    format!("\"{}\"", bytes.map(|byte| format!("\\{byte:03o}")).collect::<String>())
}
