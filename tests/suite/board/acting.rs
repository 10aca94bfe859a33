//! The keys that act.

use super::*;

#[test]
fn a_note_is_sent_with_its_pasted_lines() {
    let repo = shop();
    let agent = agent_on(&repo, "2");
    let board = board(&repo, &["2"]);
    board.keys(&["n", "Tab"]);
    board.wait_for("urgent note to t2");
    board.paste("first line\nquit second");
    board.keys(&["Enter"]);
    board.wait_for("from unidentified sender");
    wait_for_line(&board, &["from", "queued"]);
    agent
        .generic("after-tool")
        .ok()
        .out_has("urgent")
        .out_has("first line\n")
        .out_has("quit second");
}

#[test]
fn a_reply_goes_to_the_sender_and_acknowledges_nothing() {
    let repo = shop();
    let question = send(&repo, "2", "1", "which currency?");
    let board = board(&repo, &[]);
    board.wait_for("which currency?");
    board.enter("reuros");
    board.wait_for("↳ to t2");
    let shown = repo.taskpost(&["show", "2", "--json"]).ok().json();
    assert_eq!(shown["notes"][0]["reply_to"], question);
    assert_eq!(shown["notes"][0]["from"], "t1");
    repo.taskpost(&["inbox", "1"]).ok().out_has(&question);
}

#[test]
fn acknowledging_takes_the_note_under_the_cursor_and_not_a_newcomer() {
    let repo = shop();
    let seen = send(&repo, "2", "1", "read with care");
    let board = board(&repo, &[]);
    board.wait_for("read with care");
    let newer = [send(&repo, "3", "1", "just in"), send(&repo, "3", "1", "and another")];
    board.wait_for("Notes 3");
    board.keys(&["a"]);
    board.wait_for("acknowledged 1 note");
    repo.taskpost(&["inbox", "1"]).ok().out_lacks(&seen).out_has(&newer[0]).out_has(&newer[1]);

    wait_for_line(&board, &["from t2", "acknowledged"]);
    board.keys(&["A"]);
    board.wait_for("acknowledged 2 notes");
    repo.taskpost(&["inbox", "1"]).ok().out_has("NO_UNREAD");
}

#[test]
fn an_agent_is_steered_guided_and_paused() {
    let repo = shop();
    let agent = agent_on(&repo, "1");
    let board = board(&repo, &[]);
    board.enter("snever mind");
    board.wait_for("waiting: your steer \"never mind\"");
    board.keys(&["x"]);
    board.wait_for("withdrew \"never mind\"");

    board.enter("skeep the schema");
    board.wait_for("your steer \"keep the schema\"");
    agent.generic("before-tool").run().exits(10).out_has("[USER NOTE]\nkeep the schema");
    board.enter("gthen the tests");
    board.wait_for("waiting: 1 piece of guidance");
    agent.generic("turn-end").run().exits(10).out_has("then the tests");

    board.keys(&["p"]);
    board.wait_for("‖ paused");
    let call = agent.generic("before-tool").spawn();
    board.keys(&["p"]);
    board.wait_for("t1: resumed");
    call.wait().exits(0);
}

#[test]
fn a_board_that_an_agent_runs_cannot_steer_and_keeps_the_text() {
    let repo = shop();
    let board =
        board(repo.here().env("CLAUDECODE", "1").env("AI_AGENT", "claude-code_2_agent"), &[]);
    board.enter("sdo as I say");
    board.wait_for("only a person may do this");
    repo.taskpost(&["status"]).ok().out_lacks("do as I say");
    board.keys(&["n", "Up"]);
    board.wait_for("note to t1 › do as I say");
}

/// A board in a shell, whose first note is stuck in a git hook until the step is finished.
fn board_in_a_slow_commit() -> (Pane, Step, StandIn) {
    let repo = World::new().repo("shop").task("1", "Add a cart").legacy_layout();
    let (agent, commit) = (agent_on(&repo, "1"), Step::new(&repo));
    let hook = repo.world().program("slow-hook", &commit.command());
    repo.cmd("ln", &["-s"]).arg(hook).arg(".git/hooks/pre-commit").ok();
    let shell = repo.world().tmux().shell(&repo);
    shell.enter("taskpost board");
    shell.wait_for("? keys");
    shell.enter("nworth waiting for");
    commit.wait_started();
    (shell, commit, agent)
}

fn send_too_much(board: &Pane) {
    board.keys(&["n"]);
    board.paste(&format!("{}the last words", "too much ".repeat(1_000)));
    board.keys(&["Enter"]);
}

#[test]
fn a_failure_stays_in_view_while_the_next_note_is_typed() {
    let (board, commit, _agent) = board_in_a_slow_commit();
    send_too_much(&board);
    board.type_text("ntyping");
    board.wait_for("› typing");
    commit.finish();
    board.wait_for("brings your text back");
    board.type_text(" on");
    assert!(board.wait_for("› typing on").contains("brings your text back"));
}

#[test]
fn a_note_that_fails_after_quitting_is_printed() {
    let (shell, commit, _agent) = board_in_a_slow_commit();
    send_too_much(&shell);
    shell.keys(&["q"]);
    shell.wait_for("finishing what you started");
    commit.finish();
    shell.wait_for("too much the last words");
}

#[test]
fn a_slow_commit_holds_up_no_key_and_is_finished_after_quitting() {
    let (shell, commit, agent) = board_in_a_slow_commit();
    shell.enter("sstill answering");
    shell.wait_for("steer queued");
    shell.keys(&["q"]);
    shell.wait_for("finishing what you started");
    commit.finish();
    shell.wait_for("is committed, and queued");
    agent.generic("after-tool").ok().out_has("worth waiting for");
}

#[test]
fn a_jump_shows_the_holders_pane() {
    let repo = shop();
    let agent = agent_on(&repo, "2");
    let board = board(&repo, &["1"]);
    let _terminal = attach(&board);
    board.keys(&["o"]);
    board.wait_for("no agent holds this task");
    board.wait_for(agent.pane().id());
    board.keys(&["Home", "o"]);
    let shown = || board.tmux().run(&["list-clients", "-F", "#{pane_id}"]);
    wait_until("the client to move", || shown() == agent.pane().id());
}

#[test]
fn a_jump_to_another_server_says_how_to_get_there() {
    let repo = shop();
    let other = repo.world().tmux_named("other");
    let agent = StandIn::in_pane(&other, repo.here().env("TASKPOST_TASK", "1"));
    agent.generic("start").ok();
    let board = board(&repo, &[]);
    board.wait_for("in tmux session");
    board.keys(&["o"]);
    board.wait_for("to see it: tmux -S");
}
