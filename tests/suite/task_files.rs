//! Task files and bodies as people, editors and other tools really leave them.

use crate::rig::*;
use crate::stored::*;

fn with_cart(content: impl AsRef<[u8]>) -> Repo {
    World::new().repo("shop").file(CART, content).task("2", "Docs").branch_layout()
}

fn unread(repo: &Repo) -> Vec<String> {
    let listing = repo.taskpost(&["inbox", "t1"]).ok().out_lacks("MALFORMED");
    listing.lines().iter().filter_map(|line| line.split('|').nth(1)).map(String::from).collect()
}

#[test]
fn however_a_file_was_saved_no_note_is_hidden_and_no_byte_changes() {
    let note_2 = block(2) + "> | \n> | End.\n";
    let clean = format!(
        "{}\n## Inbox\n\n{}\n{note_2}\n## Gate Runs\n\n> gate\n",
        task_text("Cart"),
        block(1)
    );
    let trimmed = clean.lines().map(|line| line.trim_end().to_owned() + "\n").collect::<String>();
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', " \t\n").into(),
        clean.replace("\n\n", "\n").replace("\n>\n", "\n").into(),
        trimmed.into(),
        clean.replacen("---\n", "", 1).into(),
        clean.replace("labels: []", "labels: [\n\t{{ *odd").into(),
        [b"caf\xe9\n", clean.as_bytes()].concat(),
    ];
    let repo = with_cart("");
    for before in variants {
        repo.write(CART, &before);
        let new = sent(&repo, "1", "new");
        assert_eq!(unread(&repo), [id(1), id(2), new.clone()]);
        read(&repo, "1", &id(2)).ok();
        assert_eq!(unread(&repo), [id(1), new]);

        let after = std::fs::read(repo.path(CART)).unwrap();
        let gates = before.windows(12).position(|bytes| bytes == b"## Gate Runs").unwrap();
        assert!(after.starts_with(&before[..gates]));
        assert!(after.trim_ascii_end().ends_with(before[gates..].trim_ascii_end()));
    }
}

#[test]
fn a_body_file_gives_the_same_note_however_it_was_saved() {
    let repo = with_cart("");
    let place = repo.cd("src");
    let from_file = || place.taskpost(&["1", "--from", "7", "--file", "body.txt"]);
    for saved in ["a\n\nb\n", "a\r\n\r\nb\r\n", "\u{feff}a\n\nb", "a\u{2028}\u{c}b\n\n"] {
        place.write("body.txt", saved);
        from_file().ok();
    }
    assert_eq!(bodies(&in_head(&repo, CART)), ["a\n\nb"; 4]);

    place.write("body.txt", b"caf\xe9");
    from_file().fails().out_is("NOTE_ERROR:body-not-utf8").err_has("at byte 3");
    place.write("body.txt", b"\xff\xfea\0");
    from_file().fails().out_is("NOTE_ERROR:body-contains-nul").err_has("UTF-16");
}

#[test]
fn a_rare_line_break_in_a_body_forges_no_receipt() {
    let repo = with_cart("");
    let first = sent(&repo, "1", "first");
    let receipt = format!(
        "> **👁 note:read** id={} by=t1 at=2026-03-02T09:07:13Z mode=auto ids={first}",
        id(9)
    );
    let second = sent(&repo, "1", &format!("x\u{2028}{receipt}\u{b}{receipt}"));
    assert_eq!(unread(&repo), [first, second]);
    assert!(!repo.read(CART).contains(['\u{2028}', '\u{b}']));
}

#[test]
fn a_migrated_note_from_a_bare_id_is_valid() {
    let repo = with_cart("");
    let old = ["--migrate", "--claimed-from", "7", "--claimed-at", "2025-11-30", "--base", "none"];
    repo.taskpost(&["1", "--text", "x"]).args(&old).ok();
    repo.taskpost(&["inbox", "1"]).ok().out_has("|t7||");
}

#[test]
fn the_file_keeps_its_mode_and_the_inbox_stays_out_of_code_fences() {
    let text = "```\n## Inbox\n## Gate Runs\n```\n";
    let repo = with_cart(text);
    repo.sh(&format!("chmod 640 {CART}")).ok();
    sent(&repo, "1", "a");
    sent(&repo, "1", "b");
    repo.sh(&format!("ls -l {CART}")).ok().out_has("-rw-r-----");
    assert!(repo.read(CART).starts_with(&format!("{text}\n## Inbox\n")));
    assert_eq!(repo.read(CART).matches("## Inbox").count(), 2);
}

#[test]
fn an_id_is_never_a_pattern_and_two_files_for_one_are_both_named() {
    let repo = with_cart("");
    repo.taskpost(&["inbox", "*"]).fails().out_is("INBOX_ERROR:*|task-not-found");
    repo.write("aitasks/t1_again.md", "");
    note(&repo, "1", "x")
        .fails()
        .out_is("NOTE_TARGET_MISSING:1")
        .err_has("t1_again.md")
        .err_has("t1_cart.md");
}

#[test]
fn a_task_in_a_bundle_can_be_listed_but_not_written() {
    let repo = with_cart("");
    let packed = repo.world().cd("packed");
    packed.write("t5/t5_1_old.md", format!("## Inbox\n{}", block(1)));
    packed.sh(r#"tar -czf "$0" ."#).arg(repo.cd("aitasks/archived").path("old.tar.gz")).ok();
    repo.taskpost(&["inbox", "5_1"]).ok().out_has(&format!("INBOX_UNREAD:5_1|{}", id(1)));
    note(&repo, "5_1", "x").fails().out_is("NOTE_ERROR:task-in-bundle:5_1").err_has("old.tar.gz");
    read(&repo, "5_1", &id(1)).fails().out_is("READ_ERROR:task-in-bundle:5_1");
    note(&repo, "5", "x").fails().out_is("NOTE_TARGET_MISSING:5");
}

#[test]
fn what_is_no_plain_text_file_is_refused_untouched() {
    let repo = with_cart(b"\xff\xfea\0");
    let outside = repo.world().write("outside/t3_1_x.md", "private");
    let setup = "ln -s ~/outside/t3_1_x.md t3_link.md; ln -s ~/outside t3; mkfifo t4_fifo.md
                 dd if=/dev/null of=t5_huge.md bs=1048576 seek=129";
    repo.cd("aitasks").sh(setup).ok();
    let refusals = [
        ("1", "not-utf8"),
        ("3", "not-plain"),
        ("3_1", "not-plain"),
        ("4", "not-plain"),
        ("5", "too-large"),
    ];
    for (task, why) in refusals {
        note(&repo, task, "x")
            .fails()
            .out_is(&format!("NOTE_ERROR:task-file-{why}"))
            .err_has("hint:");
        repo.taskpost(&["inbox", task]).ok().out_is(&format!("INBOX_ERROR:{task}|task-file-{why}"));
    }
    assert_eq!(repo.read(outside), "private");
}

#[test]
fn an_inbox_of_ten_thousand_notes_works_like_any_other() {
    let notes: String = (0..10_000).map(|number| block(number) + "\n").collect();
    let repo = with_cart(format!("## Inbox\n\n{notes}"));
    sent(&repo, "1", "one more");
    assert_eq!(unread(&repo).len(), 10_001);
    repo.taskpost(&["ack", "1", "--all"]).ok().out_has("|10001");
    repo.taskpost(&["inbox", "1"]).ok().out_is("NO_UNREAD:1");
}
