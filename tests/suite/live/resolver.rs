//! From a task to the right pane, and to no other.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use taskpost::internals::process::Process;

use super::*;
use crate::rig::Tmux;

fn in_pane_on(tmux: &Tmux, repo: &Repo, task: &str) -> StandIn {
    let agent = StandIn::in_pane(tmux, repo.here().env("TASKPOST_TASK", task));
    agent.generic("start").ok();
    agent
}

/// Locks a task for a process as aitasks does: on `origin`, and so in the tracking branch too.
fn lock(repo: &Repo, task: &str, process: &Process) {
    let Process { pid, start } = process;
    let record = format!(
        "hostname: {}\npid: {pid}\npid_starttime: {start}\n",
        taskpost::internals::hostname()
    );
    let script = format!(
        "tree=$(printf '100644 blob %s\\tt{task}_lock.yaml\\n' $(git hash-object -w --stdin) | git mktree)
         git push -qf origin $(git commit-tree -m lock $tree):refs/heads/aitask-locks"
    );
    repo.sh(&script).stdin(record).ok();
}

#[test]
fn a_holder_is_found_on_any_server_with_no_remote() {
    let repo = shop();
    let agent = in_pane_on(&repo.world().tmux_named("elsewhere"), &repo, "1");
    let target = agent.pane().format("#{session_name}:#{window_id}.#{pane_id}");
    repo.taskpost(&["resolve", "1"])
        .ok()
        .out_is(&format!("LIVE_PANE:%0|{target}|{}|agent=generic", agent.pid()));
}

#[test]
fn a_session_with_no_pane_still_gets_notes() {
    let repo = shop();
    let _agent = generic_on(&repo, "1");
    repo.taskpost(&["resolve", "1"]).ok().out_is("LIVE_NONE:no_pane");
    repo.taskpost(&["send", "1", "hello"]).ok().out_has("LIVE_QUEUED:");
}

#[test]
fn a_reused_pane_id_finds_nobody() {
    let repo = shop();
    let (here, there) = (repo.world().tmux(), repo.world().tmux_named("second"));
    let first = in_pane_on(&here, &repo, "1");
    here.kill();
    let (successor, namesake) = (in_pane_on(&here, &repo, "2"), in_pane_on(&there, &repo, "3"));
    assert_eq!([&first, &successor, &namesake].map(|agent| agent.pane().id()), ["%0"; 3]);

    repo.taskpost(&["send", "1", "for the first"]).ok().out_has("LIVE_NONE:holder_dead");
    namesake.pane().around(&repo).taskpost(&["steer", "%0", "this server only"]).ok();
    successor.generic("before-tool").ok().silent();
    namesake.generic("before-tool").run().exits(10).out_lacks("for the first");
}

#[test]
fn a_stopped_server_is_an_error_and_not_an_absence() {
    let repo = shop();
    let agent = in_pane_on(&repo.world().tmux(), &repo, "1");
    let server = Pid::from_raw(agent.pane().format("#{pid}").parse().unwrap());
    kill(server, Signal::SIGSTOP).unwrap();
    let (resolved, sent) =
        (repo.taskpost(&["resolve", "1"]).run(), repo.taskpost(&["send", "1", "hi"]).run());
    kill(server, Signal::SIGCONT).unwrap();
    resolved.exits(2).out_is("LIVE_ERROR:tmux_timeout");
    sent.exits(0).out_has("LIVE_QUEUED:");
}

#[test]
fn an_unreachable_remote_is_an_error_only_when_it_is_needed() {
    let repo = shop().with_origin();
    let shell = StandIn::in_pane(&repo.world().tmux(), &repo);
    lock(&repo, "1", shell.process());
    repo.git(&["remote", "set-url", "origin", "../gone.git"]);
    repo.taskpost(&["resolve", "1"]).ok().out_has("LIVE_PANE:%0|");
    repo.taskpost(&["resolve", "2"]).run().exits(2).out_has("LIVE_ERROR:");
    repo.taskpost(&["send", "2", "kept"])
        .ok()
        .out_has("LIVE_ERROR:")
        .err_has("do not send it again");
}

#[test]
fn an_aitasks_lock_leads_to_the_session_below_its_anchor() {
    let repo = shop().with_origin();
    let shell = StandIn::in_pane(&repo.world().tmux(), &repo);
    let agent = StandIn::start(&shell);
    agent.generic("start").ok();
    repo.taskpost(&["steer", "1", "left before the lock"]).ok().out_is("STEER_HELD:1");
    lock(&repo, "1", shell.process());

    repo.taskpost(&["send", "1", "by the lock"])
        .ok()
        .out_has(&format!("LIVE_QUEUED:generic-{}|", agent.pid()));
    agent.generic("prompt").ok().out_has("| by the lock").out_has("left before the lock");
    agent.generic("start").ok().out_has("you hold task t1");
    agent.tool("taskpost ack --all").ok().out_has("READ_RECORDED:");
    repo.taskpost(&["claim", "1"]).fails().out_has("held-by:");
}

#[test]
fn wrong_arguments_get_a_result_line() {
    let repo = shop();
    repo.taskpost(&["resolve"]).run().exits(2).out_is("LIVE_ERROR:usage");
    repo.taskpost(&["resolve", "1", "2"]).run().exits(2).out_is("LIVE_ERROR:usage");
    repo.taskpost(&["resolve", "-x"]).run().exits(2).out_is("LIVE_ERROR:bad_task_id");
    repo.taskpost(&["resolve", "1_2_3"]).ok().out_is("LIVE_NONE:unlocked");
    assert_eq!(repo.taskpost(&["resolve", "1", "--json"]).ok().json()["reason"], "unlocked");
}

#[test]
fn a_sender_is_told_to_install_until_some_agent_has_run_a_hook() {
    let repo = shop();
    let agent = started_for(&repo, "t1");
    let sent = repo.taskpost(&["send", "1", "hello"]).ok();
    sent.out_has("LIVE_NONE:unlocked").err_has("taskpost install");

    agent.generic("start").ok().out_has("| hello");
    agent.tool("taskpost release 1").ok();
    repo.taskpost(&["resolve", "1"]).ok().out_is("LIVE_NONE:unlocked");
    repo.taskpost(&["send", "1", "again"]).ok().err_lacks("taskpost install");
}
