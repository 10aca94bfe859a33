//! A hook never hurts its agent.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::json;
use taskpost::internals::{self, Quirks};
use taskpost::internals::{Action, Event, Step, frame};
use taskpost::internals::{Session, State};

use super::*;
use crate::rig::wait_until;

#[test]
fn any_fault_is_logged_and_lets_the_call_through() {
    let repo = shop();
    let calls: [(&[&str], &str); 6] = [
        (&["claude-code"], ""),
        (&["claude-code"], "{\"hook_event_name\": 7}"),
        (&["clippy"], ""),
        (&["generic"], ""),
        (&["generic", "before-tool", "--pid", "x"], ""),
        (&["generic", "before-tool", "--pid", "4194304"], ""),
    ];
    for (args, input) in calls {
        repo.taskpost(&["hook"]).args(args).stdin(input).ok().out_is("");
    }
    repo.cmd("taskpost-hook", &[]).ok().silent();
    let log = std::fs::read_to_string(repo.world().state_dir().join("faults.log")).unwrap();
    assert_eq!(log.lines().count(), calls.len());
    repo.taskpost(&["doctor"]).run().out_has("\"clippy\" is not an agent");
}

#[test]
fn a_state_folder_that_cannot_be_made_lets_the_call_through() {
    let repo = shop();
    let blocked = repo.write("file", "").join("state");
    repo.taskpost(&["hook", "generic", "before-tool"])
        .env("TASKPOST_STATE_DIR", blocked)
        .ok()
        .out_is("");
}

#[test]
fn local_state_is_private() {
    let repo = shop();
    generic_on(&repo, "1");
    assert_eq!(repo.world().state_dir().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_broken_task_file_does_not_keep_a_steer_back() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    send(&repo, "1", "comes later");
    repo.data().sh("mv aitasks/t1_cart.md kept; mkfifo aitasks/t1_cart.md").ok();
    repo.taskpost(&["steer", "1", "stop"]).ok();
    agent.generic("before-tool").run().exits(10).out_has("stop");
    repo.data().sh("mv kept aitasks/t1_cart.md").ok();
    agent.generic("after-tool").ok().out_has("| comes later");
}

#[test]
fn a_hook_that_cannot_answer_leaves_the_note_for_the_next() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    let id = send(&repo, "1", "not lost");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut hook = repo
        .taskpost(&["hook", "generic", "after-tool", "--pid", &agent.pid().to_string()])
        .into_std();
    assert!(hook.stdout(writer).output().unwrap().status.success());
    assert_eq!(trace(&repo, &id)["state"], "queued");
    agent.generic("after-tool").ok().out_has(&id);
}

#[test]
fn other_programs_that_run_claude_codes_hooks_get_nothing() {
    let repo = shop();
    repo.taskpost(&["steer", "1", "for Claude Code"]).ok();
    let other = started_for(&repo, "1");
    let cursor = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cursor_version": "2.0", "cwd": ""});
    let copilot =
        json!({"hook_event_name": "PreToolUse", "session_id": "s", "timestamp": "2027-01-01"});
    for payload in [format!("\u{feff}{cursor}"), copilot.to_string()] {
        other.cmd("taskpost-hook", &["claude-code"]).stdin(payload).ok().silent();
    }
    repo.taskpost(&["status"]).ok().out_has("No agent is live").out_has("for Claude Code");
}

#[test]
fn no_reply_grants_a_permission() {
    let repo = shop();
    let agent = claude_on(&repo, "1");
    repo.sh("taskpost send 1 plain; taskpost send 1 --urgent urgent; taskpost steer 1 mine").ok();
    agent.claude("PermissionRequest", json!({})).ok().silent();
    repo.taskpost(&["status"]).ok().out_has("awaiting permission");
    for event in ["PreToolUse", "PostToolBatch", "PreToolUse"] {
        agent.claude(event, json!({})).ok().out_lacks("allow");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_known_sessions_idle_hook_starts_nothing_writes_nothing_and_opens_no_repository() {
    let repo = shop().with_origin();
    let agent = claude_on(&repo, "1");
    context(&agent, "UserPromptSubmit");
    for event in ["PreToolUse", "PostToolBatch"] {
        let traced = repo.cmd(
            "strace",
            &["-f", "-e", "trace=file,process,network", "taskpost-hook", "claude-code"],
        );
        let payload = agent.claude_payload(event, json!({})).to_string();
        let calls =
            traced.env("CLAUDE_PID", agent.pid().to_string()).stdin(payload).ok().out_is("").stderr;
        assert_eq!(calls.matches("execve(").count(), 1, "{calls}");
        for sign in [repo.dir().to_str().unwrap(), "clone", "fork", "socket", "O_WRONLY", "rename"]
        {
            assert!(!calls.contains(sign), "{sign} in {calls}");
        }
    }
}

#[test]
fn hooks_answer_while_a_sender_is_stuck_and_git_and_tmux_hang() {
    let repo = shop();
    repo.data().sh("for n in $(seq 4 3000); do : > aitasks/t${n}_filler.md; done; git add .; git commit -qm more").ok();
    let agent = claude_on(&repo, "1");
    send(&repo, "1", "already queued");
    let git = which::which("git").unwrap();
    let hang = "touch \"$HOME/stuck\"; exec sleep 600";
    repo.world()
        .program("git", &format!("case \"$*\" in *commit*) {hang};; esac; exec {git:?} \"$@\""));
    let sender = repo.taskpost(&["send", "1", "never committed"]).spawn();
    wait_until("the sender to hang, holding its locks", || repo.world().has("stuck"));
    for program in ["git", "tmux"] {
        repo.world().program(program, hang);
    }

    agent.claude("PreToolUse", json!({})).ok().silent();
    let told = context(&agent, "PostToolBatch");
    assert!(told.contains("already queued") && !told.contains("never committed"));
    agent.claude("PostToolBatch", json!({})).ok().silent();
    started_for(&repo, "2").generic("start").ok().out_has("you hold task t2");
    assert!(sender.is_running());
}

#[test]
fn a_paused_call_is_refused_before_the_agent_would_give_up_on_the_hook() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    repo.taskpost(&["pause", "1"]).ok();
    let state = State::at(repo.world().state_dir());
    let mut session = Session::of(&state, agent.process()).unwrap().unwrap();
    let step = Step::new(Event::BeforeTool { tool: "Bash".into(), batch: None }, 0);
    let quirks = Quirks { pause_limit: Some(Duration::from_millis(20)), ..Quirks::default() };
    let action =
        internals::run_step(&state, &mut session, &step, &quirks, |_, it| Ok(it.action.clone()));
    assert_eq!(action.unwrap(), Action::Refuse(frame::still_paused("Bash")));
}
