//! `history` and `revert`.

use super::*;

/// Each version's cause and title.
fn versions(desk: &Desk) -> Vec<String> {
    let history = desk.repo.taskpost(&["history", "1", "--json"]).ok().json();
    let row = |it: &serde_json::Value| format!("{} {}", it["cause"], it["title"]).replace('"', "");
    history.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn history_follows_renames_and_skips_notes() {
    let desk = Desk::at(shop().task("10", "Other").task("1_1", "Child").branch_layout());
    desk.repo.taskpost(&["send", "1", "10", "1_1", "a note"]).ok();
    desk.drafted("1", REPLY);
    desk.repo.taskpost(&["send", "1", "another"]).ok();
    desk.repo.sh("cd aitasks; mv t1_shopping_basket.md t1_by_hand.md").ok();
    assert_eq!(versions(&desk).last().unwrap(), "uncommitted by hand");
    desk.drafted("1", "Other words.");
    desk.assert_committed();
    desk.repo.taskpost(&["done", "1"]).ok();
    assert_eq!(
        versions(&desk),
        ["created add a cart", "drafted shopping basket", "snapshot by hand", "drafted by hand"]
    );
    desk.repo.taskpost(&["history", "1"]).ok().out_has("4 (now)").out_has("draft: improve it");
    desk.repo.taskpost(&["history", "1", "1"]).ok().out_is("# Add a cart\n\nSome work.");
    desk.repo.taskpost(&["revert", "1", "1"]).ok().out_has("aitasks/archived/t1_add_a_cart.md");
}

#[test]
fn uncommitted_edits_are_in_git_before_the_model_is_asked() {
    let desk = Desk::new();
    let edited = b"---\nstatus: Ready\n---\nCaf\xe9, not committed, no final newline";
    desk.repo.write(CART, edited);
    let (running, cue) = desk.halfway();
    desk.assert_committed();
    cue.give();
    running.wait().exits(0);
    desk.repo.taskpost(&["revert", "1"]).ok().out_is(&format!("REVERTED:1|2|{CART}"));
    assert_eq!(std::fs::read(desk.repo.path(CART)).unwrap(), edited);
}

#[test]
fn a_task_that_git_has_never_seen_can_be_drafted_and_restored() {
    let desk = Desk::at(World::new().repo("new").empty());
    desk.repo.write(CART, "Mine.\n");
    desk.drafted("1", REPLY);
    desk.repo.taskpost(&["revert", "1"]).ok();
    assert_eq!(desk.repo.read(CART), "Mine.\n");
}

#[test]
fn a_revert_can_be_reverted() {
    let desk = Desk::new();
    desk.drafted("1", REPLY);
    let polished = desk.repo.task_file("1") + "Polished by hand.\n";
    desk.repo.write(desk.repo.task_path("1"), &polished);
    desk.repo.taskpost(&["revert", "1"]).ok().out_is(&format!("REVERTED:1|1|{CART}"));
    assert_eq!(desk.repo.read(CART), task_text("Add a cart"));
    desk.repo.taskpost(&["revert", "1"]).ok().out_has("REVERTED:1|3|");
    assert_eq!(desk.repo.read("aitasks/t1_shopping_basket.md"), polished);
    desk.assert_committed();
}

#[test]
fn a_windows_file_comes_back_as_it_was() {
    for autocrlf in ["false", "true"] {
        let desk = Desk::new();
        desk.repo.git(&["config", "core.autocrlf", autocrlf]);
        let file = format!("\u{feff}{}", task_text("Add a cart").replace('\n', "\r\n"));
        desk.repo.write(CART, &file);
        desk.drafted("1", REPLY);
        assert!(!desk.repo.task_file("1").replace("\r\n", "").contains('\n'));
        desk.repo.taskpost(&["revert", "1"]).ok();
        assert_eq!(desk.repo.read(CART), file);
    }
}

#[test]
fn a_reply_or_a_version_that_changes_nothing_makes_no_commit() {
    let desk = Desk::new();
    let same = "TITLE: task-add-a-cart\n---\n# Add a cart\n\nSome work.";
    desk.changes_nothing(|| desk.drafted("1", same)).err_has("nothing changed");
    desk.changes_nothing(|| desk.repo.taskpost(&["revert", "1", "1"]).ok());
}

#[test]
fn what_cannot_be_restored_is_named() {
    let desk = Desk::new();
    desk.repo.taskpost(&["revert", "1"]).fails().out_is("REVERT_ERROR:no-draft");
    let unknown = desk.repo.taskpost(&["revert", "1", "0"]).fails();
    unknown.out_is("REVERT_ERROR:unknown-version:0").err_has("it has 1 version");
    desk.repo.taskpost(&["revert", "9"]).fails().out_is("REVERT_ERROR:task-not-found:9");
}
