//! Steers, pauses, guidance and loops.

use serde_json::json;

use super::*;

#[test]
fn a_steer_replaces_one_generic_call_and_the_latest_wins() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    repo.taskpost(&["steer", "1", "first thought"])
        .ok()
        .out_is(&format!("STEER_QUEUED:generic-{}", agent.pid()));
    repo.taskpost(&["steer", "t1", "second", "thought"])
        .ok()
        .err_has("it replaced \"first thought\"");
    agent.generic("after-tool").ok().silent();
    agent.generic("turn-end").ok().silent();

    let refused = agent.generic("before-tool").args(&["--tool", "make"]).run().exits(10);
    let text = "[USER NOTE]\nsecond thought\n[/USER NOTE]\n\nTool \"make\" was not executed -- ";
    assert!(refused.stdout.starts_with(text), "{}", refused.stdout);
    refused.err_has("steer injected");
    agent.generic("before-tool").ok().silent();
}

#[test]
fn calls_that_start_together_are_all_held_and_one_carries_the_note() {
    let repo = shop();
    let agent = claude_on(&repo, "1");
    repo.taskpost(&["steer", "1", "stop"]).ok();
    let replies = agent.at_once((0..8).map(|_| agent.claude("PreToolUse", json!({}))));
    assert!(replies.iter().all(|reply| specific(reply, "permissionDecision") == "deny"));
    assert_eq!(replies.iter().filter(|reply| reply.stdout.contains("[USER NOTE]")).count(), 1);
    // An interrupt skips the batch's end; the next turn's call runs all the same.
    assert_eq!(denial(&agent, json!({"prompt_id": "p2"})), "");
}

#[test]
fn a_subagent_is_stopped_and_the_note_kept_for_the_main_agent() {
    let repo = shop();
    let agent = claude_on(&repo, "1");
    repo.taskpost(&["steer", "1", "change course"]).ok();
    for _ in 0..3 {
        let reason = denial(&agent, json!({"agent_id": "a1"}));
        assert!(reason.contains("stop and report back") && !reason.contains("change course"));
    }
    assert!(denial(&agent, json!({})).contains("change course"));
    assert_eq!(denial(&agent, json!({"agent_id": "a1"})), "");
}

#[test]
fn a_note_waits_for_the_next_holder_and_tells_its_age() {
    let repo = shop();
    repo.taskpost(&["steer", "1", "before anyone"]).ok().out_is("STEER_HELD:1");
    repo.taskpost(&["status"])
        .ok()
        .out_has("t1: a steer waits for the next holder")
        .out_has("before anyone");
    let first = generic_on(&repo, "1");
    first.generic("prompt").ok().out_has("before anyone").out_has("s ago, before this session");

    repo.sh("taskpost steer 1 unheard; taskpost guide 1 later").ok();
    first.kill();
    repo.taskpost(&["status"]).ok().out_has("unheard").out_has("1 piece of guidance queued");
    let second = generic_on(&repo, "1");
    second.generic("before-tool").run().exits(10).out_has("unheard").out_has("s ago");
    second.generic("turn-end").run().exits(10).out_has("later");
}

#[test]
#[cfg(target_os = "linux")]
fn a_note_outlives_a_reboot() {
    let repo = shop();
    let before = generic_on(&repo, "1");
    repo.taskpost(&["steer", "1", "after the reboot"]).ok();
    before.kill();
    // What was not synced may come back empty.
    let (name, boot) = (
        taskpost::internals::ProcessIdentity::of(before.process().clone()).to_string(),
        taskpost::internals::process::boot_id(),
    );
    let earlier = name.replace(&boot, "00000000");
    let state = repo.world().cd(repo.world().state_dir());
    state.sh(&format!("mv sessions/{name} sessions/{earlier}; : > sessions/{earlier}/record")).ok();
    state.sh("for claim in projects/*/claims/1; do : > \"$claim\"; done").ok();
    generic_on(&repo, "1").generic("prompt").ok().out_has("after the reboot");
}

#[test]
fn notes_and_guidance_can_be_withdrawn() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    for task in ["1", "2"] {
        repo.sh(&format!(
            "taskpost steer {task} no; taskpost guide {task} a; taskpost guide {task} b"
        ))
        .ok();
        assert_eq!(repo.taskpost(&["steer", task, "--clear"]).ok().field("STEER_CLEARED", 1), "1");
        assert_eq!(repo.taskpost(&["guide", task, "--clear"]).ok().field("GUIDE_CLEARED", 1), "2");
    }
    for agent in [agent, generic_on(&repo, "2")] {
        agent.generic("before-tool").ok().silent();
        agent.generic("turn-end").ok().silent();
    }
}

#[test]
fn an_agents_tool_call_cannot_steer() {
    let repo = shop();
    let (generic, claude) = (generic_on(&repo, "1"), claude_on(&repo, "2"));
    let lines = [
        "steer 1 x",
        "steer 1 --clear",
        "guide 1 x",
        "pause 1",
        "resume 1",
        "loop 1 --prompt x --max 2",
    ];
    for line in lines.map(|line| format!("taskpost {line}")) {
        let unregistered = repo.sh(&line).env("CLAUDECODE", "1");
        for call in [generic.tool(&line), claude.claude_tool(&line), unregistered] {
            call.run().exits(1).out_has("_ERROR:people-only").err_has("send TASK --urgent");
        }
    }
    let as_the_mod = r#"echo '{"hook_event_name":"Command","command":"note","prompt":"x"}' | taskpost hook claude-code"#;
    claude.claude_tool(as_the_mod).ok().out_has("only a person");
    generic.generic("before-tool").ok().silent();
}

#[test]
fn bad_targets_and_texts_are_refused_with_a_remedy() {
    let repo = shop();
    let _shell = repo.world().tmux().shell(&repo);
    let long = "x".repeat(8193);
    let refusals: [(&[&str], _); 7] = [
        (&["steer", "cart", "x"], "STEER_ERROR:bad-target:cart"),
        (&["steer", "%7", "x"], "STEER_ERROR:no-such-pane:%7"),
        (&["steer", "%0", "x"], "STEER_ERROR:no-session"),
        (&["steer", ".", "x"], "STEER_ERROR:no-session"),
        (&["steer", "1", " "], "STEER_ERROR:missing-text"),
        (&["guide", "1", &long], "GUIDE_ERROR:text-too-large:8193>8192"),
        (&["pause", "1"], "PAUSE_ERROR:no-session"),
    ];
    for (args, line) in refusals {
        repo.taskpost(args).run().exits(1).out_is(line).err_has("hint: ");
    }
    repo.taskpost(&["steer", "9", "x"]).fails().out_has("STEER_ERROR:");
}

#[test]
fn a_pause_holds_every_call_and_a_note_is_the_first_thing_after_it() {
    let repo = shop();
    let agent = claude_on(&repo, "1");
    repo.taskpost(&["pause", "1"]).ok();
    let subagent = paused_call(&repo, agent.claude("PreToolUse", json!({"agent_id": "a1"})));
    let main = paused_call(&repo, agent.claude("PreToolUse", json!({})));
    repo.taskpost(&["steer", "1", "read this first"]).ok();
    repo.taskpost(&["status"]).ok().out_has("paused");
    assert_eq!(
        repo.taskpost(&["status", "--json"]).ok().json()["agents"][0]["activity"],
        "working"
    );
    assert!(main.is_running() && subagent.is_running());
    repo.taskpost(&["resume", "1"]).ok();
    main.wait().exits(0).out_has("read this first");
    subagent.wait().exits(0).out_lacks("read this first");
}

#[test]
#[cfg(target_os = "linux")]
fn a_paused_call_sleeps() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    repo.taskpost(&["pause", "1"]).ok();
    let hook =
        repo.cmd("taskpost-hook", &["generic", "before-tool", "--pid", &agent.pid().to_string()]);
    let paused = paused_call(&repo, hook);
    let switches =
        || repo.sh(&format!("grep ctxt_switches /proc/{}/status", paused.pid())).ok().stdout;
    wait_until("a second in which the hook is never scheduled", || {
        let before = switches();
        std::thread::sleep(std::time::Duration::from_secs(1));
        switches() == before
    });
    // A hook that had exited would not be scheduled either.
    assert_eq!(repo.world().paused_calls(), 1);
    repo.taskpost(&["resume", "1"]).ok();
    paused.wait().exits(0).silent();
}

#[test]
fn a_held_call_whose_turn_is_over_takes_no_note() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    repo.taskpost(&["pause", "1"]).ok();
    let orphan = paused_call(&repo, agent.generic("before-tool"));
    agent.generic("prompt").ok();
    repo.sh("taskpost steer 1 for-the-living; taskpost resume 1").ok();
    orphan.wait().exits(10).out_lacks("for-the-living");
    agent.generic("before-tool").run().exits(10).out_has("for-the-living");
}

#[test]
fn a_loop_takes_one_piece_of_guidance_an_iteration_until_it_is_stopped() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    repo.taskpost(&["loop", "1", "--prompt", "again", "--max", "9"])
        .ok()
        .err_has("cannot be woken");
    repo.sh("taskpost guide 1 first; taskpost guide 1 second; taskpost steer 1 careful").ok();
    let turn = || agent.generic("turn-end").run();
    turn()
        .exits(10)
        .out_has("careful")
        .out_has("first")
        .out_lacks("second")
        .out_has("iteration 1 of 9");
    repo.taskpost(&["status"]).ok().out_has("loop 1/9");
    turn().exits(10).out_has("second").out_has("iteration 2 of 9");
    turn().exits(10).out_lacks("GUIDANCE").out_has("iteration 3 of 9");
    assert_eq!(repo.taskpost(&["loop", "1", "--stop"]).ok().field("LOOP_STOPPED", 1), "3");
    turn().exits(0).silent();
}
