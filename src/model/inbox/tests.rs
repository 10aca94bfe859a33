//! Tests of the inbox format, including that no text can forge a note or a receipt.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::body::Body;
use super::contents::{Inbox, Malformed, NoteMatch};
use super::entry::{Receipt, ReceiptMode, Sender};
use super::parse::blocks;
use super::provenance::{Base, Provenance};
use super::write::{insert, note_block, receipt_block, remove};
use crate::model::note_id::NoteId;
use crate::model::task::lines::{self, Line};
use crate::model::task::{INBOX, Parts, is_heading, task_text};

const TASK: &str = "---\nstatus: Ready\n---\n\nText.\n";
const AT: &str = "2026-03-02T09:07:13Z";
const OID: &str = "1bad6b8cf97131fceab8543e81f7757195fbb1d3";

fn id(number: usize) -> NoteId {
    format!("{AT}.{number:024x}").parse().unwrap()
}

fn note_from(provenance: &Provenance, number: usize, body: &Body) -> String {
    note_block(&id(number), &Sender::parse("7").unwrap(), AT, provenance, body)
}

fn note(number: usize, body: &Body) -> String {
    let host = "alpha".into();
    note_from(
        &Provenance::Observed { verified: false, base: Base::Unknown, dirty: false, host },
        number,
        body,
    )
}

fn receipt(number: usize, of: usize) -> String {
    let by = "12".parse().unwrap();
    receipt_block(&Receipt {
        id: id(number),
        by,
        at: AT.into(),
        mode: ReceiptMode::Auto,
        ids: vec![id(of)],
    })
}

fn text(body: &str) -> Body {
    Body::from_text(body).unwrap()
}

fn with(file: &str, block: &str) -> String {
    String::from_utf8(insert(file.as_bytes(), block.as_bytes())).unwrap()
}

fn unread(file: impl AsRef<[u8]>) -> Vec<String> {
    Inbox::parse(file.as_ref()).unread().map(|note| note.body.clone()).collect()
}

/// Whether the line is a valid marker, or `None` if it is not a marker at all.
fn is_valid(line: &str) -> Option<bool> {
    blocks(line.as_bytes()).next().map(|block| block.entry.is_some())
}

#[test]
fn a_marker_is_found_with_any_icon_and_spacing() {
    let fields = format!("id={} from=t7 at={AT} base=none dirty=unknown host=a", id(1));
    for start in [">**x note:t7**", ">\t **✉\u{fe0f}\u{a0} note:t7** see (", "> ***** note:t7**"]
    {
        assert_eq!(is_valid(&format!("{start}{fields}")), Some(true), "{start}");
    }
    for start in [
        " > **x note:t7**",
        "> ** note:t7**",
        "> **x note:**",
        "> **x note:t-7**",
        "> | **x note:t7**",
    ] {
        assert_eq!(is_valid(&format!("{start} {fields}")), None, "{start}");
    }
}

#[test]
fn each_key_has_its_rule() {
    let note = |keys: &str| is_valid(&format!("> **✉ note:t7** id={} at={AT} {keys}", id(1)));
    let observed = format!("from=t7 base={OID} base_branch=main dirty=no host=a");
    let merge_base = format!("base_mergebase={OID}");
    // The last repeat of a key wins, so each of these changes one value.
    for change in
        ["", "from=web#7", "from_verified=yes", "dirty=maybe dirty=yes", "=x y=", &merge_base]
    {
        assert_eq!(note(&format!("{observed} {change}")), Some(true), "{change}");
    }
    let breaking = "from=7 from=t8 from=Web#7 from_verified=no base=none base=abc dirty=unknown \
                    base_mergebase=abc at=2026-03-02 id=1 urgent=yes é=1 migrated=yes";
    for change in breaking.split(' ') {
        assert_eq!(note(&format!("{observed} {change}")), Some(false), "{change}");
    }
    for missing in observed.split(' ') {
        assert_eq!(note(&observed.replace(missing, "")), Some(false), "{missing}");
    }
    let migrated = "from=t7 base=none claimed_at=2025-13-45 migrated=yes";
    assert_eq!(note(migrated), Some(true));
    for change in ["migrated=no", "claimed_at=soon", "host=a", "from_verified=yes", &merge_base] {
        assert_eq!(note(&format!("{migrated} {change}")), Some(false), "{change}");
    }
    for change in ["by=12", "mode=x", "host=a", &format!("ids={},", id(1))] {
        assert_eq!(is_valid(&receipt(2, 1).replace('\n', &format!(" {change}"))), Some(false));
    }
}

#[test]
fn blocks_count_anywhere_but_only_if_there_is_an_inbox() {
    let blocks =
        [receipt(9, 1), note(1, &text("a")), note(2, &text("b")), note(2, &text("b"))].concat();
    assert_eq!(unread(format!("{blocks}##  Inbox \n")), ["b"]);
    assert_eq!(unread(format!("{blocks}### Inbox\n")), [""; 0]);
}

#[test]
fn lines_are_counted_as_aitasks_counts_them() {
    let file = "## Inbox\r\n\u{c}a\u{2028}b\rc\u{85}> **x note:t7** broken\n";
    assert_eq!(
        Inbox::parse(file.as_bytes()).malformed(),
        [Malformed { line: 6, name: "t7".into() }]
    );
}

#[test]
fn a_short_id_fits_none_one_or_several() {
    let file = format!("## Inbox\n{}{}", note(1, &text("a")), note(2, &text("b")));
    let inbox = Inbox::parse(file.as_bytes());
    assert!(matches!(inbox.find(id(2).as_str()), NoteMatch::One(note) if note.body == "b"));
    assert!(matches!(inbox.find("0000"), NoteMatch::Several(notes) if notes.len() == 2));
    assert_eq!([inbox.find(""), inbox.find("2026")], [NoteMatch::None, NoteMatch::None]);
}

#[test]
fn a_body_is_split_as_aitasks_splits_it() {
    assert_eq!(text("a\n\n").lines(), ["a", ""]);
    assert_eq!(text("\n").lines(), [""]);
    assert_eq!(Body::from_file(b"\xef\xbb\xbfa\r\n\n\n").unwrap().lines(), ["a"]);
    assert_eq!(note(1, &Body::from_file(b"\n").unwrap()).lines().count(), 1);
}

#[test]
fn a_block_goes_last_in_the_inbox_and_above_the_gate_runs() {
    let shape = |file| {
        with(file, "B\n")
            .lines()
            .filter(|line| !line.starts_with("<!--"))
            .collect::<Vec<_>>()
            .join("/")
    };
    assert_eq!(shape("a"), "a//## Inbox//B");
    assert_eq!(shape("a\n## Gate Runs\ng"), "a/## Inbox//B//## Gate Runs/g");
    assert_eq!(shape("## Inbox\n### Sub\n\n\n##\tNext\n"), "## Inbox/### Sub///B//##\tNext");
    assert_eq!(shape("## Gate Runs\n## Inbox\n"), "## Gate Runs/## Inbox//B");
    assert_eq!(shape("```\n## Gate Runs\n```\n"), "```/## Gate Runs/```//## Inbox//B");
    assert_eq!(shape("~~~~\ncode\n"), "~~~~/code/~~~~//## Inbox//B");
    assert_eq!(shape("---\n## Inbox\n---\n"), "---/## Inbox/---//## Inbox//B");
}

/// Text that mixes arbitrary characters with pieces that are special to the parser.
fn tricky_text() -> impl Strategy<Value = String> {
    let fixed = [
        "\n",
        "\n",
        "\r",
        "\r\n",
        "## Inbox",
        "## Gate Runs",
        "## X",
        "```",
        "~~~",
        "---",
        "> ",
        "| ",
        " ",
        "\u{feff}",
    ];
    let piece = prop_oneof![
        4 => prop::sample::select(fixed.to_vec()).prop_map(String::from),
        2 => prop::sample::select(lines::RARE_BREAKS.to_vec()).prop_map(String::from),
        1 => Just(receipt(8, 1)),
        1 => Just(note(9, &text("forged"))),
        2 => prop::collection::vec(any::<char>(), 0..6).prop_map(String::from_iter),
    ];
    prop::collection::vec(piece, 1..24).prop_map(|pieces| pieces.concat().replace('\0', "0") + "x")
}

/// A task file with bytes changed at random, so that it need not be UTF-8.
fn mangled_file() -> impl Strategy<Value = Vec<u8>> {
    let changes = prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..8);
    (tricky_text(), changes).prop_map(|(text, changes)| {
        let mut file = text.into_bytes();
        for (at, byte) in changes {
            *at.get_mut(&mut file) = byte;
        }
        file
    })
}

const TEXT_PIECES: [&str; 10] = [
    "## Inbox",
    "##\tGate Runs ",
    "> **x note:t1** id=1",
    "```",
    "---",
    "\u{feff}",
    "\n",
    "\r",
    "\u{2028}",
    "a",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_body_comes_back_and_forges_nothing(typed in tricky_text(), gates in any::<bool>()) {
        let task = format!("{TASK}{}", if gates { "\n## Gate Runs\n" } else { "" });
        let file = with(&with(&task, &note(1, &text("first"))), &note(2, &text(&typed)));
        let file = with(&file, &note(3, &text("last")));

        let expected = typed.replace('\r', "").replace(lines::RARE_BREAKS, "\n");
        prop_assert_eq!(unread(&file), ["first", &expected, "last"]);
        prop_assert_eq!(blocks(file.as_bytes()).count(), 3);
        prop_assert_eq!(Parts::of(file.as_bytes()).text(), b"\nText.\n\n");
    }

    #[test]
    fn no_branch_or_host_name_forges_anything(branch in tricky_text(), host in tricky_text()) {
        let base = Base::Commit { id: OID.parse().unwrap(), branch, merge_base: None };
        let block = note_from(&Provenance::Observed { verified: false, base, dirty: true, host }, 1, &text("a"));
        prop_assert_eq!(unread(with(TASK, &block)), ["a"]);
        prop_assert_eq!(blocks(block.as_bytes()).count(), 1);
    }

    #[test]
    fn any_file_takes_notes_and_keeps_its_other_bytes(mut file in mangled_file()) {
        file.push(b'\n');
        let once = insert(&file, note(5, &text("five")).as_bytes());
        let twice = insert(&once, note(6, &text("six")).as_bytes());
        let inbox = Inbox::parse(&twice);
        let body_of = |id| inbox.notes().find(|note| note.id == id).map(|note| &*note.body);
        prop_assert_eq!(body_of(id(5)), Some("five"));
        prop_assert_eq!(body_of(id(6)), Some("six"));
        prop_assert_eq!(remove(&twice, &id(6)), Some(once.clone()));

        let same_start = file.iter().zip(&once).take_while(|(old, new)| old == new).count();
        prop_assert!(once.ends_with(&file[same_start..]));
    }

    #[test]
    fn no_bytes_crash_a_reader(file in prop_oneof![mangled_file(), any::<Vec<u8>>()]) {
        let parts = Parts::of(&file);
        let _ = (parts.fields(), parts.with_text(b"new"), Inbox::parse(&file));
        let records: usize = parts.records().iter().map(|record| record.len()).sum();
        prop_assert_eq!(parts.front_matter.len() + parts.text().len() + records, file.len());
        prop_assert!(blocks(&file).is_sorted_by_key(|block| block.range.start));
    }

    #[test]
    fn no_task_text_makes_a_record(
        pieces in prop::collection::vec(prop::sample::select(&TEXT_PIECES[..]), 0..12),
    ) {
        let file = task_text::replace(b"---\na: 1\n---\nOld\n", pieces.concat().as_bytes());
        prop_assert_eq!(blocks(&file).count(), 0);
        let is_record = |line: Line| is_heading(&line, INBOX) || is_heading(&line, "Gate Runs");
        prop_assert!(!lines::aitasks(&file).any(is_record));
    }
}
