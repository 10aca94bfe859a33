//! Who holds a task.

use serde_json::json;

use super::*;

fn holder(repo: &Repo, task: &str) -> String {
    repo.taskpost(&["send", task, "who is there"]).ok().field("LIVE_QUEUED", 0)
}

#[test]
fn a_plain_shell_binds_its_worktree_for_the_next_agents() {
    let repo = shop();
    let side = repo.worktree("side");
    side.taskpost(&["claim", "1"]).ok().out_is(&format!("CLAIMED:1|{}", side.dir().display()));
    repo.taskpost(&["status"]).ok().out_has("t1: goes to the next agent to start in");
    StandIn::start(&repo).generic("start").ok().out_lacks("you hold");

    let first = StandIn::start(side.cd("src"));
    first.generic("start").ok().out_has("you hold task t1");
    first.kill();
    started_for(&side, "2").generic("start").ok().out_has("you hold task t2");
    StandIn::start(&side).generic("start").ok().out_has("you hold task t1");
}

#[test]
fn the_first_of_two_live_sessions_keeps_the_task_and_the_second_is_told() {
    let repo = shop();
    let (first, second) = (generic_on(&repo, "1"), started_for(&repo, "1"));
    second.generic("start").ok().out_has(&format!("task 1 is held by {}", name(&first)));
    let refusal = format!("CLAIM_ERROR:held-by:{}", name(&first));
    second.tool("taskpost claim 1").fails().out_is(&refusal);
    repo.taskpost(&["claim", "1"]).fails().out_is(&refusal).err_has("--force");
    for line in ["claim 1 --force", "claim 1 --pane %0", "release 1"] {
        second.tool(&format!("taskpost {line}")).fails().out_is("CLAIM_ERROR:people-only");
    }
    assert_eq!(holder(&repo, "1"), name(&first));
}

#[test]
fn a_person_can_move_a_task_to_another_pane() {
    let repo = shop();
    let first = generic_on(&repo, "1");
    let second = StandIn::in_pane(&repo.world().tmux(), &repo);
    second.generic("start").ok();
    send(&repo, "1", "follows the task");

    let claimed = repo.taskpost(&["claim", "1", "--force", "--pane", second.pane().id()]).ok();
    claimed.out_is(&format!("CLAIMED:1|{}", name(&second)));
    first.generic("after-tool").ok().out_has("you no longer hold task t1").out_lacks("follows");
    second.generic("after-tool").ok().out_has("you hold task t1").out_has("| follows the task");
}

#[test]
fn a_pane_without_hooks_is_found_but_cannot_be_queued_to() {
    let repo = shop();
    let shell = StandIn::in_pane(&repo.world().tmux(), &repo);
    repo.taskpost(&["claim", "1", "--pane", shell.pane().id()]).ok();
    repo.taskpost(&["resolve", "1"]).ok().out_has("LIVE_PANE:%0|");
    let sent = repo.taskpost(&["send", "1", "for later"]).ok();
    sent.out_has("LIVE_NONE:no_session_match").err_has("taskpost install");
    StandIn::start(&shell).generic("start").ok().out_has("| for later");
}

#[test]
fn a_session_holds_one_task_until_it_releases_it() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    send(&repo, "1", "for the old task");
    agent.tool("taskpost claim 3").ok();
    agent.generic("after-tool").ok().out_has("you hold task t3").out_lacks("for the old task");
    repo.taskpost(&["resolve", "1"]).ok().out_is("LIVE_NONE:unlocked");
    agent.tool("taskpost release 3").ok().out_is("RELEASED:3");
    repo.taskpost(&["resolve", "3"]).ok().out_is("LIVE_NONE:unlocked");
    agent.generic("start").ok().out_lacks("you hold task");
    agent.tool("taskpost release 3").fails().out_is("CLAIM_ERROR:not-claimed:3");
}

#[test]
fn a_resumed_conversation_gets_its_task_back() {
    let repo = shop();
    let before = StandIn::start(&repo);
    context(&before, "SessionStart");
    before.claude_tool("taskpost claim 3").ok();
    before.kill();
    assert!(!context(&StandIn::start(&repo), "SessionStart").contains("you hold"));
    let after = StandIn::start(&repo);
    after.set_session_id(&before.session_id());
    after.claude("SessionStart", json!({"source": "resume"})).ok().out_has("you hold task t3");
}

#[test]
fn a_nested_agent_takes_only_a_task_meant_for_it() {
    let repo = shop();
    let parent = generic_on(&repo, "1");
    parent.tool("taskpost claim 2").ok();
    StandIn::start(&parent).generic("start").ok().out_lacks("hold");
    let worker = generic_on(&parent, "3");
    assert_eq!([holder(&repo, "2"), holder(&repo, "3")], [name(&parent), name(&worker)]);
}

#[test]
fn an_agent_is_told_when_its_task_cannot_be_had() {
    let repo = shop();
    for (task, cause) in [("9", "9"), ("twelve", "twelve")] {
        started_for(&repo, task).generic("start").ok().out_has("you hold no task").out_has(cause);
    }
}

#[test]
fn a_session_that_ended_holds_nothing_though_its_process_lives() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    agent.generic("end").ok().silent();
    repo.taskpost(&["resolve", "1"]).ok().out_is("LIVE_NONE:holder_dead");
    repo.taskpost(&["status"]).ok().out_is("No agent is live.");
    generic_on(&repo, "1");
}
