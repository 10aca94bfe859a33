//! Parses options as aitasks does, for the commands that stand in for aitasks' own.
//!
//! clap cannot do this: a value is whatever follows its flag, there is no `--flag=value`, and each
//! mistake has a fixed result line. The known flags still come from the clap definitions, so they
//! match the help.

use std::ffi::OsString;

use crate::report::Explain;

/// A mistake on the command line, with a `reason` for the result line and a `sentence` for people.
#[derive(Debug, thiserror::Error)]
#[error("{sentence}")]
pub struct Misuse {
    reason: String,
    sentence: String,
    command: &'static str,
}

impl Misuse {
    pub fn new(
        command: &'static str,
        reason: impl Into<String>,
        sentence: impl Into<String>,
    ) -> Self {
        Self { reason: reason.into(), sentence: sentence.into(), command }
    }
}

impl Explain for Misuse {
    fn reason(&self) -> String {
        self.reason.clone()
    }

    fn hint(&self) -> Option<String> {
        let easier = if self.command == "note" { "; or use `taskpost send TASK TEXT`" } else { "" };
        Some(format!("`taskpost help {}` has the options and examples{easier}", self.command))
    }
}

/// The flags that were given, in order, each with its value or an empty one.
pub struct Options {
    command: &'static str,
    given: Vec<(String, OsString)>,
    /// The first unknown or incomplete option. Parsing continues past it, so that a later `--json`
    /// still applies to the error.
    mistake: Option<Misuse>,
}

impl Options {
    pub fn read<A: clap::Args>(command: &'static str, words: &[OsString]) -> Self {
        let definition = A::augment_args(clap::Command::new(command));
        let mut options = Self { command, given: Vec::new(), mistake: None };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let flag = word.to_string_lossy().into_owned();
            let name = flag.strip_prefix("--");
            let known =
                definition.get_arguments().find(|it| name.is_some() && it.get_long() == name);
            let value = match known.map(|option| option.get_action().takes_values()) {
                None if flag != "--json" => Err(("unknown-option", "is not an option here")),
                Some(true) => words.next().cloned().ok_or(("missing-value", "needs a value")),
                _ => Ok(OsString::new()),
            };
            match value {
                Ok(value) => options.given.push((flag, value)),
                Err((reason, fault)) => {
                    let misuse = Misuse::new(
                        command,
                        format!("{reason}:{flag}"),
                        format!("`{flag}` {fault}"),
                    );
                    options.mistake.get_or_insert(misuse);
                }
            }
        }
        options
    }

    /// Fails if an option was unknown or lacked its value.
    pub fn check(&mut self) -> Result<(), Misuse> {
        self.mistake.take().map_or(Ok(()), Err)
    }

    pub fn refuse_repeats(&self, flags: &[&str]) -> Result<(), Misuse> {
        let is_repeated = |flag: &&&str| self.values(flag).count() > 1;
        flags.iter().find(is_repeated).map_or(Ok(()), |flag| {
            let sentence = format!("`{flag}` was given more than once");
            Err(Misuse::new(self.command, format!("duplicate-option:{flag}"), sentence))
        })
    }

    pub fn has(&self, flag: &str) -> bool {
        self.values(flag).next().is_some()
    }

    pub fn value(&self, flag: &str) -> Option<OsString> {
        self.values(flag).next().cloned()
    }

    pub fn text(&self, flag: &str) -> Option<String> {
        self.values(flag).next().map(|value| value.to_string_lossy().into_owned())
    }

    fn values(&self, flag: &str) -> impl Iterator<Item = &OsString> {
        self.given.iter().filter(move |(given, _)| given == flag).map(|(_, value)| value)
    }
}
