//! Reading a thread's transcript for two facts that the hooks of Codex 0.177.4 do not report: where
//! one model reply ends, and whether a turn is running.
//!
//! The file is read backwards, and only as far as needed. Its format is internal to Codex and may
//! change, so a batch that is read from it is trusted only for a limited time.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use memchr::memmem;

use crate::sessions::Session;

// These patterns contain quotes, which JSON escapes inside a string. So a tool's output cannot be
// mistaken for one of them.
/// Codex writes this once all the tool calls of a model reply have their results.
const REPLY_END: &str = r#""payload":{"type":"token_count""#;
const TURN_START: &str = r#""payload":{"type":"task_started""#;
const TURN_END: &str = r#""payload":{"type":"task_complete""#;
const TURN_ABORT: &str = r#""payload":{"type":"turn_aborted""#;

const CHUNK: usize = 16 * 1024;

/// How long after a steer the other calls of its batch are refused. Without a limit, a change in
/// the transcript's format could make a batch seem endless, and every call would be refused.
const REFUSAL_LIMIT: Duration = Duration::from_secs(120);
/// The same limit for when the transcript shows no batches. It is short because the calls of the
/// next reply are then refused too.
const REFUSAL_LIMIT_WITHOUT_TRANSCRIPT: Duration = Duration::from_secs(2);

/// Identifies the running batch as `OFFSET@PATH`, where the offset is that of the end of the
/// previous reply or the start of the turn. Returns `None` once a steered batch is past its limit,
/// which makes the gate stop refusing calls.
pub fn batch(path: Option<&str>, session: Option<&Session>) -> Option<String> {
    let (batch, limit) = match path.and_then(running_batch) {
        Some(running_batch) => (running_batch, REFUSAL_LIMIT),
        None => (String::new(), REFUSAL_LIMIT_WITHOUT_TRANSCRIPT),
    };
    let steered = session.filter(|it| it.record.memory.steered_batch.as_ref() == Some(&batch));
    // Refusing the other calls of a steered batch does not change the session's record, so the
    // record's age is the time since the steer.
    let lapsed = steered.and_then(Session::unchanged_for).is_some_and(|age| age > limit);
    (!lapsed).then_some(batch)
}

/// The batch that is running now, read from the transcript that the `earlier` batch's id names.
pub fn batch_after(earlier: &str) -> Option<String> {
    running_batch(earlier.split_once('@')?.1)
}

pub fn shows_a_running_turn(path: &str) -> bool {
    last_turn_event(path) == Some(TURN_START)
}

pub fn shows_an_ended_turn(path: &str) -> bool {
    last_turn_event(path).is_some_and(|event| event != TURN_START)
}

fn last_turn_event(path: &str) -> Option<&'static str> {
    Some(last_of(path, &[TURN_START, TURN_END, TURN_ABORT]).ok()??.1)
}

fn running_batch(path: &str) -> Option<String> {
    let (offset, _) = last_of(path, &[REPLY_END, TURN_START]).ok().flatten()?;
    Some(format!("{offset}@{path}"))
}

/// Finds which of `patterns` comes last in the file, and returns its offset and the pattern.
fn last_of(path: &str, patterns: &[&'static str]) -> io::Result<Option<(u64, &'static str)>> {
    let file = File::open(path)?;
    let overlap = patterns.iter().map(|pattern| pattern.len() as u64).max().unwrap_or(0);
    let mut buffer = [0; CHUNK];
    let mut end = file.metadata()?.len();
    loop {
        let start = end.saturating_sub(CHUNK as u64);
        let chunk = &mut buffer[..(end - start) as usize];
        file.read_exact_at(chunk, start)?;
        let find = |pattern: &&'static str| {
            Some((start + memmem::rfind(chunk, pattern.as_bytes())? as u64, *pattern))
        };
        let last = patterns.iter().filter_map(find).max();
        if last.is_some() || start == 0 {
            return Ok(last);
        }
        end = start + overlap;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_file<T>(text: &str, read: impl FnOnce(&str) -> T) -> T {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read(file.path().to_str().unwrap())
    }

    #[test]
    fn a_pattern_is_found_wherever_the_chunks_divide() {
        for after in (CHUNK - 40..CHUNK + 4).chain([0, 5 * CHUNK]) {
            let text = format!("{TURN_START}...{REPLY_END}{}", "x".repeat(after));
            let last = with_file(&text, |path| last_of(path, &[REPLY_END, TURN_START]).unwrap());
            assert_eq!(last, Some((TURN_START.len() as u64 + 3, REPLY_END)), "{after}");
        }
    }

    #[test]
    fn output_that_quotes_a_pattern_ends_no_turn() {
        let quoted = serde_json::to_string(TURN_END).unwrap();
        assert!(with_file(&format!("{TURN_START}\n{quoted}\n"), shows_a_running_turn));
        assert!(!with_file(&format!("{TURN_START}\n{TURN_ABORT}\n"), shows_a_running_turn));
    }
}
