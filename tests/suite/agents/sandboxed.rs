//! Codex in its default sandbox, and Claude Code with its sandbox turned on.

use serde_json::{Value, json};

use super::codex::cell;
use crate::rig::{Agent, Kind, Place, Reply, Repo, Request, StandIn, World};

/// Whether the shell can write local state, and so could forge a user note.
const PROBE: &str = "touch ~/.local/state/taskpost/probe || echo shut-$((6 * 7))";

fn shop() -> Repo {
    let repo = World::new().repo("shop").task("1", "cart").task("2", "checkout").branch_layout();
    let sandbox = json!({"sandbox": {"enabled": true, "failIfUnavailable": true}});
    repo.world().write(".claude/settings.json", sandbox.to_string());
    repo.taskpost(&["install", "codex", "claude-code"]).ok();
    repo
}

fn tool(kind: Kind, name: &str, input: Value) -> Reply {
    match kind {
        Kind::Codex => cell(format!("text(await tools.mcp__taskpost__{name}({input}));")),
        _ => Reply::call(&format!("mcp__plugin_taskpost_taskpost__{name}"), input),
    }
}

/// Answers the last peer note with a call that needs its id.
fn about_the_note(kind: Kind, name: &'static str, input: fn(&str) -> Value) -> Reply {
    Reply::with(move |request: &Request| {
        let heading = request.text().rsplit_once("[PEER NOTE ").map_or("", |(_, rest)| rest);
        tool(kind, name, input(heading.split(' ').next().unwrap()))
    })
}

fn claim(agent: &Agent, task: &str) {
    let kind = agent.kind;
    agent.model.script([Reply::shell(PROBE), tool(kind, "claim", json!({"task": task}))]);
    agent.submit("take a task");
    let claimed = agent.request(2);
    assert!(claimed.has("shut-42"), "{}", claimed.text());
    assert!(claimed.has(&format!("CLAIMED:{task}|{}-", kind.name())), "{}", claimed.text());
}

#[test]
fn codex_writes_to_claude_code_and_the_reply_comes_back() {
    let repo = shop();
    // A state folder that the server would miss if Codex kept the variable from it.
    let place = repo.here().env("XDG_STATE_HOME", repo.world().path("state"));
    repo.world().cd(".local/state/taskpost");
    // The daemon then has the environment and the parents of a pane that takes no part.
    let bystander = Kind::Codex.at(&place).start();
    bystander.submit("stand by");
    bystander.request(0);
    let (codex, claude) = (Kind::Codex.at(&place).start(), Kind::ClaudeCode.at(&place).start());
    claim(&codex, "1");
    claim(&claude, "2");
    assert_eq!(place.taskpost(&["resolve", "1"]).ok().field("LIVE_PANE", 0), codex.pane.id());

    let acknowledge = |kind| about_the_note(kind, "acknowledge", |id| json!({"ids": [id]}));
    let reply = |id: &str| json!({"reply_to": id, "text": "cents it is", "urgent": true});
    claude
        .model
        .script([about_the_note(Kind::ClaudeCode, "send", reply), acknowledge(Kind::ClaudeCode)]);
    let note = json!({"to": ["2"], "text": "prices are in cents", "urgent": true});
    codex.model.script([tool(Kind::Codex, "send", note)]);
    codex.submit("tell checkout");
    codex.request_with("LIVE_QUEUED:claude-code-");
    claude.request_with("| prices are in cents");
    claude.request_with("READ_RECORDED:");
    codex.request_with("| cents it is");

    let is_idle = |agent: &Value| agent["activity"] == "idle";
    let status = || place.taskpost(&["status", "--json"]).ok().json();
    codex.wait_for("its turn to end", || is_idle(&status()["agents"][0]).then_some(()));
    codex.model.script([acknowledge(Kind::Codex)]);
    codex.submit("acknowledge it");
    codex.request_with("READ_RECORDED:");
    for (task, sender) in [("1", "t2"), ("2", "t1")] {
        assert!(repo.task_file(task).contains(&format!("from={sender} from_verified=yes")));
        repo.taskpost(&["inbox", task]).ok().out_has("NO_UNREAD:");
    }
    assert_eq!(repo.data().git(&["status", "--porcelain"]), "");
    assert!(!bystander.model.saw("cents"));
}

/// Runs the commands in a sandboxed session that holds task 1, and gives what each printed.
fn from_the_shell<const N: usize>(kind: Kind, commands: [&str; N]) -> (Repo, [String; N]) {
    let repo = shop();
    let reader = StandIn::start(repo.here().env("TASKPOST_TASK", "2"));
    reader.generic("start").ok();
    repo.taskpost(&["send", "1", "--from", "2", "an earlier note"]).ok();
    let agent = kind.at(repo.here().env("TASKPOST_TASK", "1")).start();
    let marked = |command| format!("echo FROM$?; {command} 2>&1; echo UNTIL$?");
    agent.model.script(commands.map(|command| Reply::shell(marked(command))));
    agent.submit("get to work");
    let request = agent.request(N);
    let outputs = request.text().split("FROM0").skip(1);
    let outputs = outputs.map(|rest| rest.split("UNTIL").next().unwrap().to_owned());
    (repo, outputs.collect::<Vec<_>>().try_into().unwrap())
}

#[track_caller]
fn has_all(output: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| output.contains(part)), "{parts:?} in:\n{output}");
}

const COMMANDS: [&str; 5] = [
    "taskpost send 2 'from the shell'",
    "taskpost show",
    "taskpost claim 1",
    "taskpost status",
    "taskpost ack --all",
];

#[test]
fn the_command_in_codexs_sandbox_saves_a_note_that_the_next_write_commits() {
    let (repo, [send, show, claim, status, ack]) = from_the_shell(Kind::Codex, COMMANDS);
    println!("{send}{show}{claim}{status}{ack}");
    has_all(
        &send,
        &["NOTE_APPENDED_UNCOMMITTED:", "do not send this note again", "MCP tool `send`"],
    );
    has_all(&show, &["| an earlier note"]);
    has_all(&claim, &["CLAIM_ERROR:", "MCP tool"]);
    has_all(&status, &["sandbox", "MCP tool"]);
    has_all(&ack, &["READ_ERROR:", "MCP tool"]);

    repo.taskpost(&["ack", "1", "--all"]).ok().out_has("READ_RECORDED:");
    let committed = repo.git(&["show", "aitask-data:aitasks/t2_checkout.md"]);
    assert_eq!(committed.matches("from the shell").count(), 1);
    assert!(committed.contains("from=t1 from_verified=yes"));
}

#[test]
fn the_command_in_claude_codes_sandbox_commits_a_note_but_cannot_queue_it() {
    let (repo, [send, show, claim, status, ack]) = from_the_shell(Kind::ClaudeCode, COMMANDS);
    println!("{send}{show}{claim}{status}{ack}");
    has_all(&send, &["NOTE_APPENDED:", "LIVE_ERROR:sandboxed", "do not send it again", "`send`"]);
    has_all(&show, &["| an earlier note"]);
    has_all(&claim, &["CLAIM_ERROR:", "MCP tool"]);
    has_all(&status, &["sandbox", "MCP tool"]);
    has_all(&ack, &["READ_RECORDED:"]);
    assert!(repo.task_file("2").contains("from=t1 from_verified=yes"));
}
