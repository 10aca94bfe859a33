//! A session is a conversation, whichever process it runs in.

use serde_json::json;

use super::*;

#[test]
fn a_moved_conversation_keeps_its_name_task_mail_pause_and_loop() {
    for has_ended in [false, true] {
        let repo = shop();
        let before = claude_on(&repo, "1");
        repo.taskpost(&["steer", "1", "a steer"]).ok();
        repo.taskpost(&["loop", "1", "--prompt", "once more", "--max", "3"]).ok();
        repo.taskpost(&["pause", "1"]).ok();
        if has_ended {
            before.claude("SessionEnd", json!({})).ok();
        }
        let (after, told) = job(&repo, Some(&before));
        assert!(told.contains("you hold task t1") && !told.contains("fork"), "{told}");

        let agents = repo.taskpost(&["status", "--json"]).ok().json()["agents"].take();
        assert_eq!(agents.as_array().unwrap().len(), 1);
        assert_eq!(agents[0]["session"], claude_name(&before));
        assert_eq!(agents[0]["loop"]["prompt"], "once more");
        let call = paused_call(&repo, after.claude("PreToolUse", json!({})));
        repo.taskpost(&["resume", "1"]).ok();
        call.wait().out_has("a steer");
    }
}

#[test]
fn a_fork_is_told_that_it_does_not_hold_its_parents_task() {
    let repo = shop();
    let parent = claude_on(&repo, "1");
    send(&repo, "1", "for the parent");
    let (_fork, told) = job(repo.here().env("TASKPOST_TASK", "1"), None);
    assert!(told.contains("is a fork. You hold no task") && !told.contains("for the parent"));
    assert!(context(&parent, "PostToolBatch").contains("| for the parent"));
}

#[test]
fn a_resumed_conversation_is_told_if_its_task_is_gone() {
    let repo = shop();
    let (holder, twin) = (claude_on(&repo, "1"), StandIn::start(&repo));
    twin.set_session_id(&holder.session_id());
    twin.claude("SessionStart", json!({"source": "resume"})).ok().out_has("holds no task now");
}

#[test]
fn the_person_is_told_when_a_fork_takes_the_place_of_a_holder() {
    let repo = shop();
    let agent = claude_on(&repo, "1");
    agent.renew_session_id();
    let told = agent.claude("SessionStart", json!({"source": "fork"})).ok().json();
    assert!(told["systemMessage"].as_str().unwrap().contains("To go on with task 1"), "{told}");
}

#[test]
fn a_daemons_environment_gives_no_task_and_the_person_is_told() {
    let repo = shop();
    let inherited = repo.here().env("TASKPOST_TASK", "1").env("CLAUDE_JOB_DIR", repo.path("job"));
    let worker = StandIn::start(inherited);
    worker.claude("SessionStart", json!({})).ok().out_lacks("you hold");
    let first_prompt = worker.claude("UserPromptSubmit", json!({})).ok();
    first_prompt.out_lacks("you hold task").out_has("this session holds no task");
    repo.taskpost(&["resolve", "1"]).ok().out_is("LIVE_NONE:unlocked");
}

#[test]
fn a_session_works_in_the_worktree_that_it_has_entered() {
    let repo = shop();
    repo.sh("echo limit >lib.txt; git add lib.txt; git commit -qm 'add it'").ok();
    let agent = claude_on(&repo, "1");
    let side = repo.worktree("side");
    side.sh("git rm -q lib.txt; git commit -qm 'drop it'").ok();
    send(&repo, "1", "the limit is at lib.txt:1");
    let told = agent.claude("PostToolBatch", json!({"cwd": side.dir()})).ok();
    told.out_has("lib.txt").out_has("deleted");
}

#[test]
fn a_claim_on_a_worktree_ends_with_the_worktree() {
    let repo = shop();
    let side = repo.worktree("side");
    side.taskpost(&["claim", "1"]).ok();
    let path = side.dir().display().to_string();
    repo.git(&["worktree", "remove", "--force", &path]);
    repo.taskpost(&["status"]).ok().out_lacks("t1");
    repo.git(&["worktree", "add", "-q", "-b", "later", &path]);
    StandIn::start(&side).generic("start").ok().out_lacks("you hold");
}

#[test]
fn a_person_in_a_tmux_server_that_an_agent_started_is_a_person() {
    let repo = shop();
    let agent = claude_on(&repo, "1");
    repo.world().expect_residents();
    let tmux = "tmux -f /dev/null -L agents";
    let own = "taskpost steer 1 forged >forged 2>&1; sleep 600";
    agent.claude_tool(&format!("{tmux} new-session -d '{own}'")).ok();
    wait_until("the agent's own steer", || repo.has("forged") && !repo.read("forged").is_empty());
    assert!(repo.read("forged").contains("people-only"));

    let typed = "taskpost steer 1 typed; taskpost send 2 hello; touch typed";
    repo.sh(&format!("{tmux} new-session -d -s mine bash --norc")).ok();
    repo.sh(&format!("{tmux} send-keys -t mine '{typed}' Enter")).ok();
    wait_until("the person's commands", || repo.has("typed"));
    assert!(denial(&agent, json!({})).contains("[USER NOTE]\ntyped"));
    assert!(repo.task_file("2").contains("from=t0"));
}
