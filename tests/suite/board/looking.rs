//! What the board shows, and that it follows changes with no key pressed.

use serde_json::json;

use super::*;

#[test]
fn an_agent_is_followed_from_its_start_to_its_crash() {
    let repo = shop();
    let board = board(&repo, &[]);
    let agent = StandIn::in_pane(&repo.world().tmux(), repo.here().env("TASKPOST_TASK", "2"));
    let shows =
        |state| wait_for_line(&board, &["t2", "Ready", "claude-code", agent.pane().id(), state]);

    agent.claude("SessionStart", json!({})).ok();
    agent.claude("UserPromptSubmit", json!({})).ok();
    shows("working");
    agent.claude("PermissionRequest", json!({})).ok();
    shows("! permission");
    agent.claude("Stop", json!({})).ok();
    shows("idle");
    repo.taskpost(&["loop", "2", "--prompt", "again", "--max", "5"]).ok();
    shows("loop 0/5");
    repo.taskpost(&["pause", "2"]).ok();
    let screen = shows("paused");
    assert!(screen.find("Fix the lexer") < screen.find("Add a cart"), "held first:\n{screen}");
    assert!(screen.contains("▌t1"), "the cursor stays on its task:\n{screen}");

    agent.kill();
    wait_until_gone(&board, "claude-code");
}

#[test]
fn a_note_is_followed_through_its_four_states() {
    let repo = shop();
    let board = board(&repo, &[]);
    send(&repo, "2", "1", "prices are cents");
    wait_for_line(&board, &["from t2", "stored"]);
    board.wait_for("1 unread");
    repo.taskpost(&["ack", "1", "--all"]).ok();
    wait_for_line(&board, &["from t2", "acknowledged"]);
    wait_until_gone(&board, "1 unread");

    let agent = agent_on(&repo, "1");
    send(&repo, "3", "1", "the docs moved");
    wait_for_line(&board, &["from t3", "queued"]);
    agent.generic("after-tool").ok().out_has("the docs moved");
    wait_for_line(&board, &["from t3", "injected"]);
}

#[test]
fn a_thread_has_the_answers_from_the_other_inbox() {
    let repo = shop();
    let question = send(&repo, "2", "1", "which currency?");
    let answer = repo.taskpost(&["send", "--from", "1", "--reply-to", &question, "euros"]).ok();
    let answer = answer.field("NOTE_APPENDED", 0);
    repo.taskpost(&["send", "--from", "2", "--reply-to", &answer, "thank you"]).ok();
    send(&repo, "1", "2", "something else");

    let screen = board(&repo, &[]).wait_for("thank you");
    let order = ["which currency?", "↳ to t2", "euros", "↳ from t2", "thank you"];
    assert!(order.map(|text| screen.find(text).expect(text)).is_sorted(), "{screen}");
    assert!(!screen.contains("something else") && !screen.contains("Re:"), "{screen}");
}

#[test]
fn a_note_goes_stale_when_a_commit_moves_its_line() {
    let repo = shop();
    send(&repo, "2", "1", "see src/main.txt:1");
    let board = board(&repo, &[]);
    wait_for_line(&board, &["from t2", "fresh"]);
    repo.write("src/main.txt", "one\ntwo\ncode\n");
    repo.git(&["commit", "-qam", "more"]);
    wait_for_line(&board, &["from t2", "stale"]);
    wait_for_line(&board, &["~", "src/main.txt", "3"]);
}

#[test]
fn tasks_come_and_go_in_either_layout() {
    for repo in [shop(), World::new().repo("old").task("1", "Add a cart").legacy_layout()] {
        let board = board(&repo, &[]);
        repo.taskpost(&["new", "Ship it"]).ok();
        board.wait_for("Ship it");
        repo.taskpost(&["done", "1"]).ok();
        wait_until_gone(&board, "Add a cart");
        board.keys(&["."]);
        wait_for_line(&board, &["Add a cart", "Done"]);
    }
}

#[test]
fn the_filter_finds_one_of_five_thousand_as_it_is_typed() {
    let repo = shop();
    for id in 4..=5000 {
        repo.write(format!("aitasks/t{id}_chore.md"), task_text("Chore"));
    }
    let board = board(&repo, &["2500"]);
    board.wait_for_all(&["5000 tasks", "▌t2500"]);
    board.keys(&["End"]);
    board.wait_for("▌t5000");
    board.type_text("/LEX");
    board.wait_for("1 of 5000 tasks");
    board.wait_for("# Fix the lexer");
    board.type_text("x");
    board.wait_for("No task matches");
    board.keys(&["C-u", "4", "9"]);
    board.wait_for("▌t49 ");
    board.keys(&["Escape"]);
    wait_until_gone(&board, "of 5000");
}

#[test]
fn a_note_taller_than_the_screen_can_be_read_to_its_end() {
    let repo = shop();
    send(&repo, "2", "1", "the older note");
    send(&repo, "3", "1", &(1..=40).map(|line| format!("line {line}.\n")).collect::<String>());
    let board = board(&repo, &[]);
    assert!(!board.wait_for("line 1.").contains("line 40."));
    board.keys(&["Enter"]);
    board.type_text(&"j".repeat(40));
    board.wait_for_all(&["▌│ the older note", "line 40."]);
    board.keys(&["Home"]);
    board.wait_for("▌│ line 1.");
}

#[test]
fn the_keys_are_listed_whole_at_80_by_24() {
    let board = board(shop(), &[]);
    board.keys(&["?"]);
    board.wait_for_all(&[
        "reply to this note",
        "steer: replace its next call",
        "history and revert",
        "any key",
    ]);
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let repo = shop();
    repo.write(repo.task_path("1"), b"\xff\xfea\0");
    let board = board(&repo, &[]);
    wait_for_line(&board, &["t1", "unreadable"]);
    board.wait_for("saved as UTF-16");
}
