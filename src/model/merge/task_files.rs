//! Merging two changed copies of one task file. Notes, receipts and gate records are combined
//! without conflict; only the task's text and its front matter can conflict.

use std::collections::HashSet;
use std::ops::Range;

use super::three_way::{self, Keep, Sides};
use crate::model::inbox::{Block, Inbox, blocks, insert};
use crate::model::task::{Parts, lines, task_text};

/// Applies the changes in `sides.mine` to `sides.theirs`. The result has every note and receipt of
/// both sides, each id once. Returns `None` if there is a conflict.
pub fn merge_task_files(sides: Sides<&[u8]>, keep: Option<Keep>) -> Option<Vec<u8>> {
    // If only one side changed the file, there is nothing to combine. A file with NUL bytes, such
    // as an encrypted one, cannot be split into parts.
    if sides.agreed().is_some() || sides.mine.contains(&0) || sides.theirs.contains(&0) {
        return three_way::text(sides, keep);
    }
    let file = with_text(sides, keep)?;
    let file = with_front_matter(file, sides, keep)?;
    let file = with_blocks(with_gate_runs(file, sides), sides);
    // Two edits that are each harmless can together put a code fence around the inbox. A merge that
    // loses a note or a receipt, in that way or any other, counts as a conflict.
    let kept = Inbox::parse(&file).ids();
    [sides.mine, sides.theirs]
        .iter()
        .all(|it| Inbox::parse(it).ids().is_subset(&kept))
        .then_some(file)
}

/// Returns `sides.theirs` with the task's text replaced by the merged text.
fn with_text(sides: Sides<&[u8]>, keep: Option<Keep>) -> Option<Vec<u8>> {
    let texts = sides.map(task_text::of);
    let text = three_way::text(texts.as_ref(), keep)?;
    Some(if text == texts.theirs {
        sides.theirs.into()
    } else {
        task_text::put(sides.theirs, &text)
    })
}

/// Returns `file` with the merged front matter. If `file` has no front matter, one is added.
fn with_front_matter(file: Vec<u8>, sides: Sides<&[u8]>, keep: Option<Keep>) -> Option<Vec<u8>> {
    let yaml = three_way::front_matter(sides.map(|file| &file[Parts::of(file).yaml]), keep)?;
    let Parts { front_matter, yaml: place, .. } = Parts::of(&file);
    let (place, yaml) = match place.start {
        _ if yaml == lines::ended_by(&file[place.clone()], "\n") => return Some(file),
        0 => (front_matter.end..front_matter.end, [b"---\n", &yaml[..], b"---\n"].concat()),
        _ => (place, yaml),
    };
    Some(spliced(&file, place, &yaml))
}

/// Adds the gate records that only `sides.mine` has to the end of `file`'s gate runs. aitasks only
/// ever appends these records, so they cannot conflict.
fn with_gate_runs(file: Vec<u8>, sides: Sides<&[u8]>) -> Vec<u8> {
    let Sides { base, mine, theirs } = sides.map(gate_records);
    let known: HashSet<_> = base.iter().chain(&theirs).collect();
    let section = Parts::of(&file).gate_runs;
    let new: Vec<_> = mine.iter().skip(1).filter(|record| !known.contains(record)).collect();
    if new.is_empty() {
        return file;
    }
    let heading = mine.first().filter(|_| section.is_none());
    let end = section.map_or(file.len(), |section| section.end);
    let start = file[..end].trim_ascii_end().len();
    let mut added = b"\n".to_vec();
    heading.into_iter().chain(new).for_each(|record| added.extend([b"\n", &record[..]].concat()));
    spliced(&file, start..end, &added)
}

/// Splits the `## Gate Runs` section: the first item is its heading, and the rest are its records.
fn gate_records(file: &[u8]) -> Vec<Vec<u8>> {
    let section = &file[Parts::of(file).gate_runs.unwrap_or_default()];
    let lines: Vec<_> = lines::markdown(section).collect();
    let records = lines.chunk_by(|_, next| !next.bytes.starts_with(b"> **"));
    let bytes =
        |lines: &[lines::Line]| &section[lines[0].range.start..lines[lines.len() - 1].range.end];
    records.map(|lines| task_text::normalized(bytes(lines))).collect()
}

/// Adds to `file`'s inbox each block of either side that `file` lacks, and each of the [`remarks`]
/// that is new in `sides.mine`.
fn with_blocks(file: Vec<u8>, sides: Sides<&[u8]>) -> Vec<u8> {
    let mut present: HashSet<_> = blocks(&file).map(|block| identity(&file, &block)).collect();
    let mut missing = Vec::new();
    for side in [sides.theirs, sides.mine].into_iter().filter(|it| Parts::of(it).inbox.is_some()) {
        let new = blocks(side).filter(|block| present.insert(identity(side, block)));
        missing.extend(new.map(|block| lines::ended_by(&side[block.range], "\n")));
    }
    let known: HashSet<_> = remarks(sides.base).chain(remarks(&file)).collect();
    let new = remarks(sides.mine).filter(|line| !known.contains(line));
    missing.extend(new.map(|line| [line, b"\n"].concat()));
    if missing.is_empty() { file } else { insert(&file, &missing.join(&b'\n')) }
}

/// What makes two blocks the same block: the id or, for an invalid block, the marker line.
fn identity(file: &[u8], block: &Block) -> Vec<u8> {
    match &block.entry {
        Some(entry) => entry.id().as_str().into(),
        None => lines::aitasks(&file[block.range.clone()])
            .take(1)
            .flat_map(|it| it.bytes)
            .copied()
            .collect(),
    }
}

/// Lines that a person has written between the blocks of the inbox.
fn remarks(file: &[u8]) -> impl Iterator<Item = &[u8]> {
    let section = &file[Parts::of(file).inbox.unwrap_or_default()];
    let lines = lines::markdown(section).skip(1).filter(|line| !line.is_blank());
    let is_remark =
        |line: &&[u8]| !line.starts_with(b">") && !line.starts_with(b"<!-- Appended by");
    lines.map(|line| line.bytes).filter(is_remark)
}

/// Returns `file` with `new` in place of the range `place`. `new` gets the file's line endings.
fn spliced(file: &[u8], place: Range<usize>, new: &[u8]) -> Vec<u8> {
    [&file[..place.start], &lines::ended_by(new, lines::ending_in(file)), &file[place.end..]]
        .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: &str = "---\nstatus: Ready\nlabels: []\n---\n\nOne.\n\nTwo.\n";

    fn with_note(file: &str, digit: char) -> String {
        let (time, digits) = ("2026-01-01T00:00:00Z", digit.to_string().repeat(24));
        let block = format!(
            "> **x note:t7** id={time}.{digits} from=t7 at={time} base=none dirty=unknown host=h\n\
             >\n> | same\n"
        );
        String::from_utf8(insert(file.as_bytes(), block.as_bytes())).unwrap()
    }

    fn merged(base: &str, mine: &str, theirs: &str) -> Option<String> {
        let file = merge_task_files(Sides { base, mine, theirs }.map(str::as_bytes), None)?;
        Some(String::from_utf8(file).unwrap())
    }

    #[test]
    fn two_first_notes_make_one_inbox() {
        let (mine, theirs) = (with_note(BASE, 'a'), with_note(BASE, 'b'));
        assert_eq!(merged(BASE, &mine, &theirs).unwrap(), with_note(&theirs, 'a'));
    }

    #[test]
    fn text_at_the_end_and_a_first_note_do_not_conflict() {
        let edited = format!("{BASE}\nThree.\n").replace("Ready", "Done");
        let (noted, both) = (with_note(BASE, 'a'), with_note(&edited, 'a'));
        assert_eq!(merged(BASE, &edited, &noted).unwrap(), both);
        assert_eq!(merged(BASE, &noted, &edited).unwrap(), both);
    }

    #[test]
    fn saving_for_windows_is_no_change() {
        let mine = format!("\u{feff}{}", with_note(BASE, 'a').replace('\n', "\r\n"));
        let theirs = BASE.replace("Two", "2");
        assert_eq!(merged(BASE, &mine, &theirs).unwrap(), with_note(&theirs, 'a'));
    }

    #[test]
    fn gate_records_and_remarks_of_both_sides_stay() {
        let gate = |name| format!("\n> **x gate:{name}** status=pass\n>\n> same\n");
        let theirs = format!("{BASE}\n## Gate Runs\n{}", gate("a"));
        let mine = format!("{}\nMind this.\n\n## Gate Runs\n{}", with_note(BASE, 'a'), gate("b"));
        let expected = mine.replace(&gate("b"), &(gate("a") + &gate("b")));
        assert_eq!(merged(BASE, &mine, &theirs).unwrap(), expected);
        assert_eq!(merged(BASE, &expected, &theirs).unwrap(), expected);
    }

    #[test]
    fn one_line_changed_twice_conflicts() {
        assert_eq!(merged(BASE, &BASE.replace("One", "1"), &BASE.replace("One", "I")), None);
    }
}
