//! Something that went wrong, or needs attention, without making the operation fail.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

use super::error::Error;

/// A problem that an operation returns beside its result. The interface shows the text, with the
/// hint below it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub text: String,
    /// What to do about it.
    pub hint: Option<String>,
}

impl Warning {
    pub fn new(text: impl Display) -> Self {
        Self { text: text.to_string(), hint: None }
    }

    /// A consequence of `error`, worded as `consequence: cause`, with the error's own hint.
    pub fn caused_by(consequence: impl Display, error: &Error) -> Self {
        Self { text: format!("{consequence}: {error}"), hint: error.hint() }
    }

    /// The text and its hint, for a place that has room for only one line.
    pub fn on_one_line(&self) -> String {
        self.hint
            .as_ref()
            .map_or_else(|| self.text.clone(), |hint| format!("{}; {hint}", self.text))
    }

    #[must_use]
    pub fn with_hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }
}

impl From<&Error> for Warning {
    fn from(error: &Error) -> Self {
        Self { text: error.to_string(), hint: error.hint() }
    }
}

/// Writes the text and its hint as plain lines, for output that has no colours or styles.
impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.hint.iter().try_for_each(|hint| write!(f, "\nhint: {hint}"))
    }
}

/// The `--json` documents have warnings as strings. Their hints go to stderr.
impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}
