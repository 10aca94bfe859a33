//! Recognises the command lines that aitasks' scripts also accept, and runs them without clap.
//!
//! They are `note`, `read`, `inbox` and `TASK --from …`. A mistake in them must print aitasks'
//! result line, where clap would print its own usage error.

use std::ffi::OsString;
use std::process::ExitCode;

use super::options::Options;
use super::output::Output;
use super::{inbox, note, read};
use crate::model::TaskId;
use crate::ops::notes;
use crate::report::Result;

/// Runs the command line if it is one of aitasks', and returns `None` if it is for clap. `words`
/// are the arguments after the program's name.
pub fn run(words: &[OsString], is_command: fn(&str) -> bool) -> Option<ExitCode> {
    let skipped = words.iter().take_while(|word| *word == "--json").count();
    let (first, rest) = words[skipped..].split_first()?;
    if rest.first().is_some_and(|word| word == "-h" || word == "--help") && !is_task(first) {
        return None;
    }
    let json = skipped > 0;
    match first.to_str().unwrap_or_default() {
        "inbox" => {
            let output = Output::new(json || rest.iter().any(|word| word == "--json"));
            let run = inbox::Args::read(rest).and_then(|args| inbox::run(args, &output));
            Some(run.unwrap_or_else(|error| output.explain(&error)))
        }
        "read" => Some(with_target(
            json,
            "read",
            notes::receipt::ERROR,
            rest,
            read::Args::read,
            read::run,
        )),
        "note" if !rest.is_empty() => Some(send(json, rest)),
        _ if is_task(first) || has_note_options(first, rest, is_command) => {
            Some(send(json, &words[skipped..]))
        }
        _ => None,
    }
}

fn send(json: bool, words: &[OsString]) -> ExitCode {
    with_target(json, "note", notes::note::ERROR, words, note::Args::read, note::run)
}

/// Parses and runs a command whose first word is a task and whose other words are options.
fn with_target<A: clap::Args>(
    json: bool,
    command: &'static str,
    error_code: &'static str,
    words: &[OsString],
    read: fn(Option<String>, Options) -> Result<A>,
    run: fn(A, &Output) -> Result<ExitCode>,
) -> ExitCode {
    let target = words.first().map(|target| target.to_string_lossy().into_owned());
    let options = Options::read::<A>(command, words.get(1..).unwrap_or_default());
    let output = Output::new(json || options.has("--json"));
    let run = read(target, options).and_then(|args| run(args, &output));
    run.unwrap_or_else(|error| output.fail(error_code, &error))
}

fn is_task(word: &OsString) -> bool {
    word.to_str().is_some_and(|word| word.parse::<TaskId>().is_ok())
}

/// Whether the line is a note whose task id is invalid, which must get a result line. A line
/// without a note's options is more likely a mistyped command, for which clap has a suggestion.
fn has_note_options(first: &OsString, rest: &[OsString], is_command: fn(&str) -> bool) -> bool {
    let first = first.to_string_lossy();
    let is_for_clap = ["help", "-h", "--help", "-V", "--version"].contains(&&*first);
    if is_for_clap || is_command(&first) {
        return false;
    }
    let options = Options::read::<note::Args>("note", rest);
    ["--from", "--text", "--file", "--migrate"].iter().any(|flag| options.has(flag))
}
