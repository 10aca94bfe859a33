//! Everything a command prints: results on stdout, sentences and hints on stderr.
//!
//! Write errors are ignored on purpose. A reader that has closed the pipe, such as `head`, must not
//! stop a command between its commit and its push, or turn a stored note into a failure.

use std::borrow::Borrow;
use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use tabwriter::TabWriter;

use crate::ops::sync::Synced;
use crate::report::text::printable;
use crate::report::{Error, Result, ResultLine, Warning};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTICE: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();

pub struct Output {
    json: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json }
    }

    /// Prints one result line.
    pub fn line(&self, line: &ResultLine) {
        self.lines([line]);
    }

    /// Prints many result lines in one write.
    pub fn lines(&self, lines: impl IntoIterator<Item = impl Borrow<ResultLine>>) {
        let mut text = Vec::new();
        for line in lines {
            let line = line.borrow();
            let _ = if self.json {
                writeln!(text, "{}", to_json(line))
            } else {
                writeln!(text, "{line}")
            };
        }
        let _ = std::io::stdout().write_all(&text);
    }

    /// Prints an operation's one result line, which on failure carries `error_code`.
    pub fn result(&self, error_code: &'static str, result: Result<ResultLine>) -> ExitCode {
        match result {
            Ok(line) => {
                self.line(&line);
                ExitCode::SUCCESS
            }
            Err(error) => self.fail(error_code, &error),
        }
    }

    /// Prints an error's result line under `code`, then explains the error on stderr.
    pub fn fail(&self, code: &'static str, error: &Error) -> ExitCode {
        self.line(&ResultLine::error(code, error));
        self.explain(error)
    }

    /// Prints `value` as JSON under `--json`, and otherwise as `render` formats it. Styles are
    /// dropped if stdout is not a terminal. `render` must pass users' text through [`printable`],
    /// or that text could send escape sequences to the terminal.
    pub fn show<T: Serialize + ?Sized>(
        &self,
        value: &T,
        render: impl FnOnce(&T) -> String,
    ) -> ExitCode {
        let text = if self.json { to_json(value) + "\n" } else { render(value) };
        let _ = anstream::stdout().write_all(text.as_bytes());
        ExitCode::SUCCESS
    }

    /// Names the cause and the remedy on stderr.
    pub fn explain(&self, error: &Error) -> ExitCode {
        labelled(BAD, "error: ", error);
        if let Some(hint) = error.hint() {
            self.hint(hint);
        }
        ExitCode::FAILURE
    }

    /// Prints the warnings from a push, such as that a task was renumbered, or that `what` could
    /// not be pushed. A failed push does not fail the command.
    pub fn published(&self, what: &str, synced: &Synced) {
        synced.warnings(what).for_each(|warning| self.warn(&warning));
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Prints and flushes a piece of streamed text, even part of a line. Does nothing under
    /// `--json`.
    pub fn stream(&self, text: &str) {
        if !self.json {
            let mut stdout = std::io::stdout();
            let _ = stdout.write_all(printable(&text.replace('\r', "")).as_bytes());
            let _ = stdout.flush();
        }
    }

    /// Reports the progress of a long command on stderr.
    pub fn progress(&self, step: impl Display) {
        labelled(DIM, &format!("· {}", printable(&step.to_string())), "");
    }

    pub fn say(&self, sentence: impl Display) {
        labelled(Style::new(), "", sentence);
    }

    pub fn warn(&self, warning: &Warning) {
        labelled(NOTICE, "warning: ", &warning.text);
        warning.hint.iter().for_each(|hint| self.hint(hint));
    }

    pub fn hint(&self, sentence: impl Display) {
        labelled(ACCENT, "hint: ", sentence);
    }
}

/// Aligns rows whose cells are separated by tabs.
pub fn table(rows: &str) -> String {
    let mut aligned = TabWriter::new(Vec::new()).ansi(true);
    let _ = aligned.write_all(rows.as_bytes());
    String::from_utf8_lossy(&aligned.into_inner().unwrap_or_default()).into_owned()
}

fn labelled(style: Style, label: &str, sentence: impl Display) {
    let text = format!("{style}{label}{style:#}{}\n", printable(&sentence.to_string()));
    let _ = anstream::stderr().write_all(text.as_bytes());
}

fn to_json<T: Serialize + ?Sized>(value: &T) -> String {
    serde_json::to_string(value)
        .unwrap_or_else(|error| serde_json::json!({ "error": error.to_string() }).to_string())
}
