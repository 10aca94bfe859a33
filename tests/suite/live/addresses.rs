//! Every command reads the same addresses, and mail belongs to its address.

use super::*;

#[test]
fn a_sessions_name_or_pane_stands_for_it_in_every_command() {
    let repo = shop();
    let agent = StandIn::in_pane(&repo.world().tmux(), repo.here().env("TASKPOST_TASK", "1"));
    agent.generic("start").ok();
    let person = agent.pane().around(&repo);
    for address in [name(&agent).as_str(), agent.pane().id()] {
        person.taskpost(&["steer", address, "stop there"]).ok();
        agent.generic("before-tool").run().exits(10).out_has("stop there");
        person.taskpost(&["send", address, "into the inbox"]).ok().out_has("aitasks/t1_cart.md");
        person.taskpost(&["show", address]).ok().out_has("| into the inbox");
        person.taskpost(&["ack", address, "--all"]).ok().out_has("READ_RECORDED:");
        person.taskpost(&["history", address]).ok();
    }
    agent.tool("taskpost show .").ok().out_has("cart");
    person.taskpost(&["release", &name(&agent)]).ok().out_is("RELEASED:1");
    person.taskpost(&["done", &name(&agent)]).fails().err_has("holds no task");
    person.taskpost(&["send", "generic-1", "nobody"]).fails().out_is("NOTE_ERROR:no-session");
}

#[test]
fn a_tasks_steer_and_guidance_follow_it_however_it_changes_hands() {
    let ways: [fn(&Repo, &StandIn) -> Cmd; 3] = [
        |repo, _| repo.taskpost(&["release", "1"]),
        |repo, _| repo.taskpost(&["claim", "1", "--force"]),
        |_, old| old.tool("taskpost claim 3"),
    ];
    for hand_over in ways {
        let repo = shop();
        let old = generic_on(&repo, "1");
        repo.taskpost(&["steer", "1", "task's steer"]).ok();
        repo.taskpost(&["guide", "1", "task's guidance"]).ok();
        repo.taskpost(&["guide", &name(&old), "session's guidance"]).ok();
        hand_over(&repo, &old).ok();

        let told = turn(&old) + &turn(&old);
        assert!(told.contains("session's guidance") && !told.contains("task's"), "{told}");
        let told = turn(&generic_on(&repo, "1"));
        assert!(told.contains("task's steer") && told.contains("task's guidance"), "{told}");
    }
}

#[test]
fn a_sessions_steer_and_its_new_tasks_steer_both_arrive() {
    let repo = shop();
    let agent = StandIn::start(&repo);
    agent.generic("start").ok();
    repo.taskpost(&["steer", "1", "the earlier"]).ok();
    repo.taskpost(&["steer", &name(&agent), "the later"]).ok();
    agent.tool("taskpost claim 1").ok();
    let told = turn(&agent);
    assert!(told.contains("NOTE]\nthe later") && told.contains("GUIDANCE]\nthe earlier"), "{told}");
}

#[test]
fn finishing_a_task_ends_its_loop_and_leaves_a_paused_session_resumable() {
    let repo = shop();
    let (paused, looping) = (generic_on(&repo, "1"), generic_on(&repo, "2"));
    repo.taskpost(&["pause", "1"]).ok();
    let call = paused_call(&repo, paused.generic("before-tool"));
    repo.taskpost(&["loop", "2", "--prompt", "once more", "--max", "50"]).ok();
    looping.generic("turn-end").run().exits(10);

    repo.taskpost(&["done", "1"]).ok();
    repo.taskpost(&["done", "2"]).ok();
    looping.generic("turn-end").ok().out_lacks("once more");
    repo.taskpost(&["resume", &name(&paused)]).ok();
    call.wait().exits(0);
}

#[test]
fn a_loop_ends_with_the_task_it_was_started_on_though_its_session_holds_another() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    repo.taskpost(&["loop", "1", "--prompt", "once more", "--max", "5"]).ok();
    agent.tool("taskpost claim 3").ok();
    repo.taskpost(&["done", "2"]).ok();
    agent.generic("turn-end").run().exits(10).out_has("once more");
    repo.taskpost(&["done", "1"]).ok();
    agent.generic("turn-end").ok().out_lacks("once more");
}

#[test]
fn writing_to_a_finished_task_says_that_it_is_finished() {
    let repo = shop();
    repo.taskpost(&["done", "1"]).ok();
    for command in
        ["send 1 late", "1 --from 2 --text late", "steer 1 late", "guide 1 late", "claim 1"]
    {
        repo.sh(&format!("taskpost {command}")).ok().err_has("task 1 is finished");
    }
    repo.taskpost(&["send", "2", "in time"]).ok().err_lacks("finished");
}
