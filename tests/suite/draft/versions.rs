//! `history` and `revert`.

use super::*;

/// Each version's cause and title.
fn versions(drafter: &Drafter) -> Vec<String> {
    let history = drafter.repo.taskpost(&["history", "1", "--json"]).ok().json();
    let row = |it: &serde_json::Value| format!("{} {}", it["cause"], it["title"]).replace('"', "");
    history.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn history_follows_renames_and_skips_notes() {
    let drafter = Drafter::at(shop().task("10", "Other").task("1_1", "Child").branch_layout());
    drafter.repo.taskpost(&["send", "1", "10", "1_1", "a note"]).ok();
    drafter.drafted("1", REPLY);
    drafter.repo.taskpost(&["send", "1", "another"]).ok();
    drafter.repo.sh("cd aitasks; mv t1_shopping_basket.md t1_by_hand.md").ok();
    assert_eq!(versions(&drafter).last().unwrap(), "uncommitted by hand");
    drafter.drafted("1", "Other words.");
    drafter.assert_committed();
    drafter.repo.taskpost(&["done", "1"]).ok();
    assert_eq!(
        versions(&drafter),
        ["created add a cart", "drafted shopping basket", "snapshot by hand", "drafted by hand"]
    );
    drafter.repo.taskpost(&["history", "1"]).ok().out_has("4 (now)").out_has("draft: improve it");
    drafter.repo.taskpost(&["history", "1", "1"]).ok().out_is("# Add a cart\n\nSome work.");
    drafter.repo.taskpost(&["revert", "1", "1"]).ok().out_has("aitasks/archived/t1_add_a_cart.md");
}

#[test]
fn uncommitted_edits_are_in_git_before_the_model_is_asked() {
    let drafter = Drafter::new();
    let edited = b"---\nstatus: Ready\n---\nCaf\xe9, not committed, no final newline";
    drafter.repo.write(CART, edited);
    let (running, cue) = drafter.halfway();
    drafter.assert_committed();
    cue.give();
    running.wait().exits(0);
    drafter.repo.taskpost(&["revert", "1"]).ok().out_is(&format!("REVERTED:1|2|{CART}"));
    assert_eq!(std::fs::read(drafter.repo.path(CART)).unwrap(), edited);
}

#[test]
fn a_task_that_git_has_never_seen_can_be_drafted_and_restored() {
    let drafter = Drafter::at(World::new().repo("new").empty());
    drafter.repo.write(CART, "Mine.\n");
    drafter.drafted("1", REPLY);
    drafter.repo.taskpost(&["revert", "1"]).ok();
    assert_eq!(drafter.repo.read(CART), "Mine.\n");
}

#[test]
fn a_revert_can_be_reverted() {
    let drafter = Drafter::new();
    drafter.drafted("1", REPLY);
    let polished = drafter.repo.task_file("1") + "Polished by hand.\n";
    drafter.repo.write(drafter.repo.task_path("1"), &polished);
    drafter.repo.taskpost(&["revert", "1"]).ok().out_is(&format!("REVERTED:1|1|{CART}"));
    assert_eq!(drafter.repo.read(CART), task_text("Add a cart"));
    drafter.repo.taskpost(&["revert", "1"]).ok().out_has("REVERTED:1|3|");
    assert_eq!(drafter.repo.read("aitasks/t1_shopping_basket.md"), polished);
    drafter.assert_committed();
}

#[test]
fn a_windows_file_comes_back_as_it_was() {
    for autocrlf in ["false", "true"] {
        let drafter = Drafter::new();
        drafter.repo.git(&["config", "core.autocrlf", autocrlf]);
        let file = format!("\u{feff}{}", task_text("Add a cart").replace('\n', "\r\n"));
        drafter.repo.write(CART, &file);
        drafter.drafted("1", REPLY);
        assert!(!drafter.repo.task_file("1").replace("\r\n", "").contains('\n'));
        drafter.repo.taskpost(&["revert", "1"]).ok();
        assert_eq!(drafter.repo.read(CART), file);
    }
}

#[test]
fn a_reply_or_a_version_that_changes_nothing_makes_no_commit() {
    let drafter = Drafter::new();
    let same = "TITLE: task-add-a-cart\n---\n# Add a cart\n\nSome work.";
    drafter.changes_nothing(|| drafter.drafted("1", same)).err_has("nothing changed");
    drafter.changes_nothing(|| drafter.repo.taskpost(&["revert", "1", "1"]).ok());
}

#[test]
fn what_cannot_be_restored_is_named() {
    let drafter = Drafter::new();
    drafter.repo.taskpost(&["revert", "1"]).fails().out_is("REVERT_ERROR:no-draft");
    let unknown = drafter.repo.taskpost(&["revert", "1", "0"]).fails();
    unknown.out_is("REVERT_ERROR:unknown-version:0").err_has("it has 1 version");
    drafter.repo.taskpost(&["revert", "9"]).fails().out_is("REVERT_ERROR:task-not-found:9");
}
