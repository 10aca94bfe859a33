//! The prompt bar, against a scripted model.

use super::*;

fn board_with(model: &Model, repo: &Repo) -> Pane {
    board(repo, &["--model", "scripted", "--base-url", &model.url()])
}

#[test]
fn a_completed_prompt_streams_and_can_be_reverted() {
    let (repo, model, cue) = (shop(), Model::start(), Cue::new());
    let before = repo.task_file("1");
    let start = Reply::text("TITLE: shopping-basket\n---\nHold \x1b[31mitems");
    model.script([start.and_wait(&cue).and_text(" for a week.\n")]);
    let board = board_with(&model, &repo);

    board.type_text("d/sto");
    board.wait_for("/generate-story");
    board.keys(&["Tab"]);
    board.type_text("like #lex");
    board.wait_for("t2 fix the lexer");
    board.keys(&["Enter"]);
    board.wait_for("› /generate-story like #fix-the-lexer");
    board.keys(&["Enter"]);
    board.wait_for("Hold \u{fffd}[31mitems");
    assert!(model.saw("Fix the lexer"));
    assert_eq!(repo.task_file("1"), before);

    cue.give();
    board.wait_for("t1 is drafted");
    board.wait_for("t1 shopping basket");
    board.keys(&["h"]);
    board.wait_for_all(&["Version 1: add a cart", "Some work."]);
    board.keys(&["Enter"]);
    board.wait_for("t1 is back at version 1");
    assert_eq!(repo.task_file("1"), before);
}

#[test]
fn escape_cancels_a_draft() {
    let (repo, model, never) = (shop(), Model::start(), Cue::new());
    let before = repo.task_file("1");
    model.script([Reply::text("Half a thought").and_wait(&never)]);
    let board = board_with(&model, &repo);
    board.enter("dshorter");
    board.wait_for("Half a thought");
    board.keys(&["Escape"]);
    board.wait_for_all(&["the draft was cancelled", "Some work."]);
    assert_eq!(repo.task_file("1"), before);
    never.give();
}

#[test]
fn with_no_model_it_says_how_to_choose_one() {
    let board = board(shop(), &[]);
    board.enter("dshorter");
    board.wait_for("TASKPOST_MODEL");
}
