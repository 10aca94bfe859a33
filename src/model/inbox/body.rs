//! A note's text, checked and split into the lines that will be stored.

use crate::model::task::lines::{BOM, RARE_BREAKS};
use crate::report::Explain;

/// A note's text, ready to be stored. No line contains a character that taskpost or aitasks reads
/// as a line ending. Such a character would start an unquoted line, which could forge a note or a
/// receipt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    lines: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadBody {
    #[error("the note has no text")]
    Missing,
    #[error("the note contains a NUL byte, so it is binary or UTF-16")]
    Nul,
    #[error("the note has at least {0} bytes, and the limit is {max}", max = Body::MAX_BYTES)]
    TooLarge(u64),
    #[error("the note is not valid UTF-8 at byte {0}")]
    NotUtf8(usize),
}

impl Explain for BadBody {
    fn reason(&self) -> String {
        match self {
            Self::Missing => "missing-body".into(),
            Self::Nul => "body-contains-nul".into(),
            Self::TooLarge(bytes) => format!("body-too-large:{bytes}>{}", Body::MAX_BYTES),
            Self::NotUtf8(_) => "body-not-utf8".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Missing => "say what the reader should know: taskpost send TASK \"TEXT\"",
            Self::Nul | Self::NotUtf8(_) => "save or convert the text as UTF-8",
            Self::TooLarge(_) => "put the details in a file, and name that file in the note",
        };
        Some(hint.into())
    }
}

impl Body {
    /// The same limit as in aitasks.
    pub const MAX_BYTES: usize = 8192;

    /// A body given as an argument, which must not be empty.
    pub fn from_text(text: impl AsRef<[u8]>) -> Result<Self, BadBody> {
        match checked(text.as_ref())? {
            "" => Err(BadBody::Missing),
            text => Ok(Self::split(text)),
        }
    }

    /// A body read from a file, which may be empty. Its final newlines are dropped.
    pub fn from_file(bytes: &[u8]) -> Result<Self, BadBody> {
        let start = if bytes.starts_with(BOM) { BOM.len() } else { 0 };
        Ok(Self::split(checked(bytes)?[start..].trim_end_matches('\n')))
    }

    fn split(text: &str) -> Self {
        let text = text.replace('\r', "").replace(RARE_BREAKS, "\n");
        Self { lines: text.split_terminator('\n').map(String::from).collect() }
    }

    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    /// The body as it will be read back from the inbox.
    pub fn text(&self) -> String {
        self.lines.join("\n")
    }
}

fn checked(bytes: &[u8]) -> Result<&str, BadBody> {
    if bytes.contains(&0) {
        return Err(BadBody::Nul);
    }
    if bytes.len() > Body::MAX_BYTES {
        return Err(BadBody::TooLarge(bytes.len() as u64));
    }
    str::from_utf8(bytes).map_err(|error| BadBody::NotUtf8(error.valid_up_to()))
}
