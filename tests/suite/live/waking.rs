//! Urgent notes start a turn, always, once, and not for ever.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::*;
use crate::rig::Cmd;

/// How many turns urgent notes may start, as `docs/steering.md` promises.
const WAKE_BUDGET: u32 = 8;

/// A stand-in that watches its bell as Claude Code does.
struct Sleeper {
    agent: StandIn,
    bell: PathBuf,
    heard: Option<Vec<u8>>,
}

impl Sleeper {
    fn on(repo: &Repo, task: &str) -> Self {
        let agent = started_for(repo, task);
        let reply = agent.claude("SessionStart", json!({})).ok().json();
        let bell = reply["hookSpecificOutput"]["watchPaths"][0].as_str().unwrap().into();
        Self { agent, bell, heard: None }
    }

    /// If the bell has rung and the hook asks for a turn, starts it and gives its context.
    fn wake(&mut self) -> Option<String> {
        let rung = std::fs::read(&self.bell).ok();
        if std::mem::replace(&mut self.heard, rung.clone()) == rung {
            return None;
        }
        let asked = self.agent.claude("FileChanged", json!({"file_path": self.bell})).run();
        if asked.stderr.is_empty() {
            return None;
        }
        let prompt = format!("<task-notification>\n{}", asked.exits(2).stderr);
        let woken = self.agent.claude("UserPromptSubmit", json!({"prompt": prompt})).ok();
        Some(specific(&woken, "additionalContext"))
    }
}

fn send_urgent(repo: &Repo, text: &str) -> Cmd {
    repo.taskpost(&["send", "1", "--from", "2", "--urgent", text])
}

#[test]
fn one_urgent_note_extends_a_turn_once_and_stays_unread() {
    let repo = shop();
    let agent = claude_on(&repo, "1");
    context(&agent, "UserPromptSubmit");
    send_urgent(&repo, "look now").ok();
    assert!(context(&agent, "Stop").contains("| look now"));
    agent.claude("Stop", json!({"stop_hook_active": true})).ok().silent();
    repo.taskpost(&["inbox", "1"]).ok().out_has("INBOX_UNREAD:");
}

#[test]
fn an_urgent_note_at_the_instant_a_turn_ends_always_arrives() {
    const ROUNDS: u32 = 200;
    let repo = shop();
    let mut sleeper = Sleeper::on(&repo, "1");
    let (mut delay, mut by_wake) = (Duration::ZERO, 0);
    for round in 0..ROUNDS {
        let text = format!("round {round}.");
        context(&sleeper.agent, "UserPromptSubmit");
        let sending = send_urgent(&repo, &text).spawn();
        std::thread::sleep(delay);
        let at_turn_end = context(&sleeper.agent, "Stop");
        sending.wait().exits(0);
        let woken = sleeper.wake().unwrap_or_default();
        assert_eq!([at_turn_end, woken.clone()].concat().matches(&text).count(), 1, "{text}");
        assert_eq!(context(&sleeper.agent, "Stop"), "");

        // Each round moves the hook towards the moment at which the note is queued.
        let step = Duration::from_millis(1) + delay / 10;
        delay = if woken.is_empty() { delay.saturating_sub(step) } else { delay + step };
        by_wake += u32::from(!woken.is_empty());
    }
    assert!((1..ROUNDS).contains(&by_wake), "both sides of the race were run");
}

#[test]
fn where_it_cannot_wake_it_is_reported_queued_until_the_next_prompt() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    let id = send_urgent(&repo, "look now").ok().err_has("cannot be woken").field("LIVE_QUEUED", 1);
    repo.taskpost(&["trace", &id]).ok().out_has("queued").out_has("cannot be woken");
    agent.generic("prompt").ok().out_has("| look now");
}

/// Each agent answers whatever it sees, to the next in the ring. Gives the number of turns taken.
fn pass_around(ring: usize, flags: &str) -> u32 {
    let repo = shop();
    let mut sleepers: Vec<_> =
        (1..=ring).map(|task| Sleeper::on(&repo, &task.to_string())).collect();
    send_urgent(&repo, "ping").ok();
    let mut turns = 0;
    for index in (0..ring).cycle() {
        let Some(seen) = sleepers[index].wake() else { break };
        let id = seen.split("[PEER NOTE ").nth(1).unwrap().split(' ').next().unwrap();
        let next = (index + 1) % ring + 1;
        let agent = &sleepers[index].agent;
        agent
            .claude_tool(&format!(
                "taskpost ack {id}; taskpost send {next} --reply-to {id} {flags} pong"
            ))
            .ok();
        assert_eq!(context(agent, "Stop"), "");
        turns += 1;
    }
    assert!(sleepers.iter_mut().all(|sleeper| sleeper.wake().is_none()));
    let last = repo.taskpost(&["inbox", "1", "2", "3"]).ok().field("INBOX_UNREAD", 1);
    let why = trace(&repo, &last)["waiting"].to_string();
    assert_eq!(why.contains("budget of wakes"), !flags.is_empty(), "{why}");
    turns
}

#[test]
fn replies_are_not_urgent_and_receipts_start_nothing() {
    for ring in [2, 3] {
        assert_eq!(pass_around(ring, ""), 1);
    }
}

#[test]
fn urgent_replies_die_out_at_the_budget() {
    for ring in [2, 3] {
        assert_eq!(pass_around(ring, "--urgent"), WAKE_BUDGET * ring as u32);
    }
}
