//! What `new`, `edit` and `done` share: the text that they take, and how they report.

use std::ffi::OsString;
use std::path::PathBuf;

use super::body;
use super::output::Output;
use crate::ops::tasks::{MAX_TEXT_BYTES, Saved};
use crate::report::Result;

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct TextArgs {
    /// The task's text, in Markdown
    #[arg(long, allow_hyphen_values = true)]
    text: Option<OsString>,

    /// Read the text from this file; `-` is stdin
    #[arg(long)]
    file: Option<PathBuf>,
}

impl TextArgs {
    /// The text from `--text` or `--file`, if either was given. A file is read to one byte past the
    /// limit, so that one which is too large is refused and not silently cut.
    pub fn read(self) -> Result<Option<Vec<u8>>> {
        let from_file = self.file.map(|path| body::start_of(&path, MAX_TEXT_BYTES + 1));
        Ok(from_file.transpose()?.or(self.text.map(OsString::into_encoded_bytes)))
    }
}

pub fn report(output: &Output, code: &'static str, saved: &Saved) {
    output.line(&saved.line(code));
    output.published("the task", &saved.synced);
}
