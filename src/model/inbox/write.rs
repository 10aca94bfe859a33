//! Making blocks, and putting them into a task file without touching its other bytes.

use super::body::Body;
use super::entry::{RECEIPT_NAME, Receipt, Sender};
use super::parse::blocks;
use super::provenance::{Base, Provenance, word};
use crate::model::note_id::NoteId;
use crate::model::task::Parts;

/// The first lines of a new inbox section, exactly as aitasks writes them.
const HEAD: &str =
    "## Inbox\n<!-- Appended by the note framework. Do not edit by hand; use `./ait note`. -->\n";

pub fn note_block(
    id: &NoteId,
    from: &Sender,
    at: &str,
    provenance: &Provenance,
    body: &Body,
) -> String {
    let mut block = format!("> **\u{2709} note:{}** id={id} from={from}", from.task.marker());
    block += &match provenance {
        Provenance::Observed { verified, base, dirty, host } => {
            let verified = if *verified { " from_verified=yes" } else { "" };
            let dirty = match (base, dirty) {
                (Base::None, _) => "unknown",
                (_, true) => "yes",
                (_, false) => "no",
            };
            format!("{verified} at={at} {} dirty={dirty} host={}\n", base.fields(), word(host))
        }
        Provenance::Migrated { claimed_at, base } => {
            format!(" at={at} claimed_at={} {} migrated=yes\n", word(claimed_at), base.fields())
        }
    };
    if !body.lines().is_empty() {
        block += ">\n";
    }
    block.extend(body.lines().iter().flat_map(|line| ["> | ", line, "\n"]));
    block
}

pub fn receipt_block(Receipt { id, by, at, mode, ids }: &Receipt) -> String {
    let (by, mode) = (by.marker(), mode.as_str());
    let ids = ids.iter().map(NoteId::as_str).collect::<Vec<_>>().join(",");
    format!("> **\u{1f441} note:{RECEIPT_NAME}** id={id} by={by} at={at} mode={mode} ids={ids}\n")
}

/// Returns the file with `block` at the end of its inbox, which is created if there is none. A new
/// inbox goes above `## Gate Runs`: aitasks always adds gate records at the end of the file, so
/// they would land in an inbox that came last.
pub fn insert(file: &[u8], block: &[u8]) -> Vec<u8> {
    let parts = Parts::of(file);
    let at = match (&parts.inbox, &parts.gate_runs) {
        (Some(inbox), _) => inbox.end,
        (None, Some(gate_runs)) => gate_runs.start,
        (None, None) => file.len(),
    };
    let (before, after) = file.split_at(at);
    let mut new = Vec::with_capacity(file.len() + HEAD.len() + block.len() + 16);
    new.extend_from_slice(before);
    if after.is_empty() {
        end_line(&mut new);
    }
    // Closes a code fence that was left open, so that the new inbox is not inside it.
    if let Some(fence) = parts.open_fence.filter(|fence| parts.inbox.is_none() && fence.end <= at) {
        new.extend_from_slice(&file[fence]);
        new.push(b'\n');
    }
    if after.is_empty() {
        new.push(b'\n');
    }
    if parts.inbox.is_none() {
        new.extend_from_slice(HEAD.as_bytes());
        new.push(b'\n');
    }
    new.extend_from_slice(block);
    if !after.is_empty() {
        new.push(b'\n');
        new.extend_from_slice(after);
        end_line(&mut new);
    }
    new
}

fn end_line(file: &mut Vec<u8>) {
    if file.last().is_some_and(|&last| last != b'\n') {
        file.push(b'\n');
    }
}

/// Returns the file without the block that has this id, and without the blank line that [`insert`]
/// added with it. Returns `None` if there is no such block.
pub fn remove(file: &[u8], id: &NoteId) -> Option<Vec<u8>> {
    let block = blocks(file).find(|block| block.entry.as_ref().is_some_and(|e| e.id() == id))?;
    let (before, after) = (&file[..block.range.start], &file[block.range.end..]);
    Some(match after.strip_prefix(b"\n") {
        Some(after) => [before, after].concat(),
        None if before.ends_with(b"\n\n") => [&before[..before.len() - 1], after].concat(),
        None => [before, after].concat(),
    })
}
