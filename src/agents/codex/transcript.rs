//! What only a thread's transcript tells: where one model reply ends, and whether a turn runs.
//!
//! It is read from its end, and no further back than the answer. Its format is Codex's own affair,
//! so no answer is relied on for long.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use memchr::memmem;

use crate::sessions::Session;

// Within a string these would have their quotes escaped, so no tool's output can pass for one.
/// Written when the calls of a reply have their results.
const REPLY_END: &str = r#""payload":{"type":"token_count""#;
const TURN_START: &str = r#""payload":{"type":"task_started""#;
const TURN_END: &str = r#""payload":{"type":"task_complete""#;
const TURN_ABORT: &str = r#""payload":{"type":"turn_aborted""#;

const CHUNK: usize = 16 * 1024;

/// How long a user note holds the calls of its batch at most, and where batches cannot be told.
const REFUSAL_LIMIT: Duration = Duration::from_secs(120);
const REFUSAL_LIMIT_WITHOUT_TRANSCRIPT: Duration = Duration::from_secs(2);

/// Names the model reply whose calls are running, by the place where the one before it ended.
pub fn batch(path: Option<&str>, session: Option<&Session>) -> Option<String> {
    let (batch, limit) = match path.and_then(running_batch) {
        Some(running_batch) => (running_batch, REFUSAL_LIMIT),
        None => (String::new(), REFUSAL_LIMIT_WITHOUT_TRANSCRIPT),
    };
    let steered = session.filter(|it| it.record.memory.steered_batch.as_ref() == Some(&batch));
    // Refusing a held call changes nothing in the record, so its age is that of the hold.
    let lapsed = steered.and_then(Session::unchanged_for).is_some_and(|age| age > limit);
    (!lapsed).then_some(batch)
}

/// The batch that is running by now, in the transcript of an `earlier` one.
pub fn batch_after(earlier: &str) -> Option<String> {
    running_batch(earlier.split_once('@')?.1)
}

pub fn shows_a_running_turn(path: &str) -> bool {
    let last = last_of(path, &[TURN_START, TURN_END, TURN_ABORT]);
    matches!(last, Ok(Some((_, TURN_START))))
}

fn running_batch(path: &str) -> Option<String> {
    let (offset, _) = last_of(path, &[REPLY_END, TURN_START]).ok().flatten()?;
    Some(format!("{offset}@{path}"))
}

/// The offset of whichever mark comes last in the file.
fn last_of(path: &str, marks: &[&'static str]) -> io::Result<Option<(u64, &'static str)>> {
    let file = File::open(path)?;
    let overlap = marks.iter().map(|mark| mark.len() as u64).max().unwrap_or(0);
    let mut buffer = [0; CHUNK];
    let mut end = file.metadata()?.len();
    loop {
        let start = end.saturating_sub(CHUNK as u64);
        let chunk = &mut buffer[..(end - start) as usize];
        file.read_exact_at(chunk, start)?;
        let find = |mark: &&'static str| {
            Some((start + memmem::rfind(chunk, mark.as_bytes())? as u64, *mark))
        };
        let last = marks.iter().filter_map(find).max();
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
    fn a_mark_is_found_wherever_the_chunks_divide() {
        for after in (CHUNK - 40..CHUNK + 4).chain([0, 5 * CHUNK]) {
            let text = format!("{TURN_START}...{REPLY_END}{}", "x".repeat(after));
            let last = with_file(&text, |path| last_of(path, &[REPLY_END, TURN_START]).unwrap());
            assert_eq!(last, Some((TURN_START.len() as u64 + 3, REPLY_END)), "{after}");
        }
    }

    #[test]
    fn output_that_quotes_a_mark_ends_no_turn() {
        let quoted = serde_json::to_string(TURN_END).unwrap();
        assert!(with_file(&format!("{TURN_START}\n{quoted}\n"), shows_a_running_turn));
        assert!(!with_file(&format!("{TURN_START}\n{TURN_ABORT}\n"), shows_a_running_turn));
    }
}
