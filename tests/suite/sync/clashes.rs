//! Two clones that each gave one id to a new task.

use super::*;

#[test]
fn new_prints_the_id_that_the_task_ends_up_with() {
    let (ann, bob) = pair();
    ann.taskpost(&["new", "Same", "--text", "Ann's."]).ok().out_has("TASK_CREATED:3|");
    let made = bob.taskpost(&["new", "Same", "--text", "Bob's."]).ok();
    made.out_is("TASK_CREATED:4|aitasks/t4_same.md");
    ann.taskpost(&["sync"]).ok();
    assert_level(&ann, &[&bob]);
    assert!(ann.task_file("3").contains("Ann's.") && ann.task_file("4").contains("Bob's."));
    assert_eq!(ann.data().git(&["log", "-1", "--format=%s"]), "ait: Add task t4: Same");
}

#[test]
fn children_plans_notes_and_the_claim_move_with_the_task() {
    let (ann, bob) = pair();
    ann.sh("taskpost new Anns; taskpost send 3 'for ann'").ok();
    offline(&bob).sh("taskpost new Bobs; taskpost new Fourth").ok();
    bob.write("aitasks/t3/t3_1_part.md", "---\ndepends: [3, t2]\n---\nA part of t3.\n");
    bob.data().write("aiplans/p3_bobs.md", "---\nTask: t3_bobs.md\n---\n");
    let agent = StandIn::start(offline(&bob).env("TASKPOST_TASK", "3"));
    agent.generic("start").ok();
    let read = send(offline(&bob), "3", "read already");
    agent.tool(&format!("taskpost ack {read}; taskpost send 1 'from bob'")).ok();
    send(offline(&bob), "3", "for bob");
    bob.taskpost(&["steer", "3", "meant for this task"]).ok();

    bob.taskpost(&["sync"]).ok().err_has("task 3 is now task 5");
    ann.taskpost(&["sync"]).ok();
    assert_level(&ann, &[&bob]);
    let files = ann.data().git(&["ls-files", ":!*/metadata/*"]).replace('\n', " ");
    let expected = "aiplans/p5_bobs.md aitasks/t1_cart.md aitasks/t2_docs.md aitasks/t3_anns.md \
                    aitasks/t4_fourth.md aitasks/t5/t5_1_part.md aitasks/t5_bobs.md";
    assert_eq!(files, expected);
    assert_eq!(ann.task_file("5_1"), "---\ndepends: [5, t2]\n---\nA part of t3.\n");
    assert_eq!(ann.data().read("aiplans/p5_bobs.md"), "---\nTask: t5_bobs.md\n---\n");
    assert!(ann.task_file("5").contains(" by=t5 "));
    ann.taskpost(&["inbox", "1"]).ok().out_has("|t5|yes|");

    let told = agent.generic("after-tool").ok().out_has("is now t5").out_has("for bob");
    told.out_lacks("for ann").out_lacks("read already");
    bob.taskpost(&["send", "5", "again"]).ok().out_has("LIVE_QUEUED:");
    bob.taskpost(&["send", "3", "other"]).ok().out_has("LIVE_NONE:unlocked");
    agent.kill();
    bob.taskpost(&["status"]).ok().out_has("t5: a steer waits");
}

#[test]
fn a_child_gets_the_next_number_among_its_siblings() {
    let (ann, bob) = pair();
    for (clone, name) in [(&ann, "model"), (&bob, "view")] {
        clone.write(format!("aitasks/t1/t1_1_{name}.md"), task_text(name));
        clone.taskpost(&["sync"]).ok();
    }
    assert!(bob.has("aitasks/t1/t1_1_model.md") && bob.has("aitasks/t1/t1_2_view.md"));
}

#[test]
fn clones_that_were_set_up_apart_can_join() {
    let ann = World::new().repo("ann").code_only().with_origin();
    let bob = ann.clone_origin("bob");
    ann.sh("taskpost init; taskpost new Anns").ok();
    let apart = bob.here().env("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z");
    apart.sh("taskpost init; taskpost new Bobs; taskpost done 1").ok();
    ann.taskpost(&["init", "--share"]).ok();
    bob.taskpost(&["init", "--share"]).ok().err_has("task 1 is now task 2");
    ann.taskpost(&["sync"]).ok();
    assert_level(&ann, &[&bob]);
    assert!(ann.has("aitasks/t1_anns.md") && ann.has("aitasks/archived/t2_bobs.md"));
}

#[test]
fn an_uncommitted_task_does_not_become_a_second_file_for_an_id() {
    let (ann, bob) = pair();
    ann.taskpost(&["new", "Anns"]).ok();
    bob.write("aitasks/t3_by_hand.md", task_text("By hand"));
    bob.taskpost(&["send", "1", "hello"]).ok().err_has("t3_by_hand.md has uncommitted changes");
    bob.taskpost(&["sync"]).ok();
    assert!(bob.has("aitasks/t3_anns.md") && bob.has("aitasks/t4_by_hand.md"));
}

/// Each has a task 3 of the same title, and Bob's will be task 4 once he syncs.
fn twins() -> (Repo, Repo) {
    let (ann, bob) = pair();
    ann.taskpost(&["new", "Same", "--text", "Ann's."]).ok();
    offline(&bob).taskpost(&["new", "Same", "--text", "Bob's."]).ok();
    (ann, bob)
}

#[track_caller]
fn assert_only_bobs_is_rewritten(ann: &Repo, bob: &Repo) {
    ann.taskpost(&["sync"]).ok();
    assert_level(ann, &[bob]);
    assert!(ann.task_file("3").ends_with("Ann's.\n"), "{}", ann.task_file("3"));
    assert!(ann.task_file("4").ends_with("Rewritten.\n"), "{}", ann.task_file("4"));
}

#[test]
fn a_draft_under_way_follows_its_task() {
    let (ann, bob) = twins();
    let (model, cue) = (Model::start(), Cue::new());
    model.script([Reply::text("Re").and_wait(&cue).and_text("written.\n")]);
    let draft = bob.taskpost(&["draft", "3", "improve it"]).env("TASKPOST_MODEL", "scripted");
    let running = draft.env("TASKPOST_BASE_URL", model.url()).spawn();
    wait_until("the reply to begin", || !model.requests().is_empty());
    bob.taskpost(&["sync"]).ok().err_has("task 3 is now task 4");
    cue.give();
    running.wait().exits(0).err_lacks("was edited");
    assert_only_bobs_is_rewritten(&ann, &bob);
}

#[test]
fn an_edit_under_way_follows_its_task() {
    let (ann, bob) = twins();
    let edit = bob.taskpost(&["edit", "3"]).env("EDITOR", "taskpost sync >&2; echo Rewritten. >");
    edit.ok().err_has("task 3 is now task 4").out_has("aitasks/t4_same.md");
    assert_only_bobs_is_rewritten(&ann, &bob);
}

#[test]
fn the_remedy_for_a_failed_edit_names_the_new_id() {
    let (_ann, bob) = twins();
    let editor = "taskpost sync; taskpost edit 4 --text Other.; echo Rewritten. >";
    let edit = bob.taskpost(&["edit", "3"]).env("EDITOR", editor);
    edit.run().exits(1).err_has("is kept: taskpost edit 4 --file");
}
