//! `send --live` and `send --children`.

use crate::rig::*;

const TEXT: &str = "main was rebased";

fn shop() -> Repo {
    let tasks = ["1", "1_1", "1_2", "1_3", "2", "2_1", "3"];
    let repo = World::new().repo("shop");
    tasks.iter().fold(repo, |repo, task| repo.task(task, "Work")).branch_layout()
}

fn holder(repo: &Repo, task: &str) -> StandIn {
    let agent = StandIn::start(repo.here().env("TASKPOST_TASK", task));
    agent.generic("start").ok();
    agent
}

/// The files that the one commit after the repository's set-up changed.
#[track_caller]
fn only_commit(repo: &Repo) -> String {
    assert_eq!(repo.data().git(&["log", "-1", "--format=%s", "HEAD^"]), "tasks");
    repo.data().git(&["diff", "--name-only", "HEAD^"])
}

#[test]
fn live_reaches_every_other_holder_in_one_commit() {
    let repo = shop();
    let [sender, second, third, dead] = ["1", "2", "2_1", "3"].map(|task| holder(&repo, task));
    dead.kill();
    let sent = sender.tool(&format!("taskpost send --live '{TEXT}'")).ok();
    assert_eq!(sent.stdout.matches("LIVE_QUEUED:").count(), 2, "{sent}");
    assert_eq!(only_commit(&repo), "aitasks/t2/t2_1_work.md\naitasks/t2_work.md");
    second.generic("after-tool").ok().out_has(TEXT);
    third.generic("after-tool").ok().out_has(TEXT);
    sender.generic("after-tool").ok().silent();
}

#[test]
fn children_get_it_in_one_commit_live_or_not() {
    let repo = shop();
    let sibling = holder(&repo, "1_3");
    let sent = repo.taskpost(&["send", "--children", "1", "--from", "1_2", TEXT]).ok();
    sent.out_has("LIVE_NONE:").out_has("LIVE_QUEUED:");
    assert_eq!(only_commit(&repo), "aitasks/t1/t1_1_work.md\naitasks/t1/t1_3_work.md");
    sibling.generic("after-tool").ok().out_has(TEXT);
}

#[test]
fn a_broadcast_to_nobody_but_the_sender_writes_nothing() {
    let repo = shop();
    let sender = holder(&repo, "2_1");
    for audience in ["--live", "--children 2"] {
        sender.tool(&format!("taskpost send {audience} '{TEXT}'")).fails().out_has("no-recipients");
    }
    assert_eq!(repo.data().git(&["log", "-1", "--format=%s"]), "tasks");
}

#[test]
fn a_broadcast_that_also_names_a_task_is_refused() {
    let repo = shop();
    let refused = repo.taskpost(&["send", "--children", "1", "3", TEXT]).fails();
    refused.out_has("tasks-not-valid-with-broadcast").err_has("put the note in quotes");
}
