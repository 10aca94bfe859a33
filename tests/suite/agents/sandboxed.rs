//! Codex in its default sandbox, and Claude Code with its sandbox turned on.

use serde_json::{Value, json};

use super::cases::mcp_call;
use crate::rig::{
    Agent, Kind, McpClient, Place, Reply, Repo, RepoBuilder, Request, StandIn, World,
};

/// Whether the shell can write local state, and so could forge a steer.
const PROBE: &str = "touch ~/.local/state/taskpost/probe || echo shut-$((6 * 7))";

fn shop(layout: fn(RepoBuilder) -> Repo) -> Repo {
    let repo = layout(World::new().repo("shop").task("1", "cart").task("2", "checkout"));
    let sandbox = json!({"sandbox": {"enabled": true, "failIfUnavailable": true}});
    repo.world().write(".claude/settings.json", sandbox.to_string());
    repo.taskpost(&["install", "codex", "claude-code"]).ok();
    repo
}

/// Answers the last note with a call that needs its id.
fn about_the_note(kind: Kind, name: &'static str, input: fn(&str) -> Value) -> Reply {
    Reply::with(move |request: &Request| {
        let heading = request.text().rsplit_once("[PEER NOTE ").map_or("", |(_, rest)| rest);
        mcp_call(kind, name, input(heading.split(' ').next().unwrap()))
    })
}

fn claim(agent: &Agent, task: &str) {
    let kind = agent.kind;
    agent.model.script([Reply::shell(PROBE), mcp_call(kind, "claim", json!({"task": task}))]);
    agent.submit("take a task");
    let claimed = agent.request(2);
    assert!(claimed.has("shut-42"), "{}", claimed.text());
    assert!(claimed.has(&format!("CLAIMED:{task}|{}-", kind.name())), "{}", claimed.text());
}

#[test]
fn codex_writes_to_claude_code_and_the_reply_comes_back() {
    let repo = shop(RepoBuilder::branch_layout);
    // The daemon then has the environment and the parents of a pane that takes no part.
    let bystander = Kind::Codex.at(&repo).start();
    bystander.submit("stand by");
    bystander.request(0);
    let (codex, claude) = (Kind::Codex.at(&repo).start(), Kind::ClaudeCode.at(&repo).start());
    claim(&codex, "1");
    claim(&claude, "2");
    assert_eq!(repo.taskpost(&["resolve", "1"]).ok().field("LIVE_PANE", 0), codex.pane.id());

    let acknowledge = |kind| about_the_note(kind, "acknowledge", |id| json!({"ids": [id]}));
    let reply = |id: &str| json!({"reply_to": id, "text": "cents it is", "urgent": true});
    claude
        .model
        .script([about_the_note(Kind::ClaudeCode, "send", reply), acknowledge(Kind::ClaudeCode)]);
    let note = json!({"to": ["2"], "text": "prices are in cents", "urgent": true});
    codex.model.script([mcp_call(Kind::Codex, "send", note)]);
    codex.submit("tell checkout");
    codex.request_with("LIVE_QUEUED:claude-code-");
    claude.request_with("| prices are in cents");
    claude.request_with("READ_RECORDED:");
    codex.request_with("| cents it is");

    let is_idle = |agent: &Value| agent["activity"] == "idle";
    let status = || repo.taskpost(&["status", "--json"]).ok().json();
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

fn reader(repo: &Repo) -> StandIn {
    let reader = StandIn::start(repo.here().env("TASKPOST_TASK", "2"));
    reader.generic("start").ok();
    reader
}

/// Runs commands in the shell of a session that holds task 1, and gives what `send` and `ack` said.
fn from_the_shell(kind: Kind, repo: &Repo) -> [String; 2] {
    repo.taskpost(&["send", "1", "--from", "2", "an earlier note"]).ok();
    let agent = kind.at(repo.here().env("TASKPOST_TASK", "1")).start();
    let commands = ["send 2 from-the-shell", "show", "claim 1", "status", "ack --all"];
    let marked = |words| Reply::shell(format!("echo FROM$?; taskpost {words} 2>&1; echo UNTIL"));
    agent.model.script(commands.map(marked));
    agent.submit("get to work");
    let request = agent.request(commands.len());
    let outputs = request.text().split("FROM0").skip(1);
    let outputs = outputs.map(|rest| rest.split("UNTIL").next().unwrap().to_owned());
    let [send, show, claim, status, ack] = outputs.collect::<Vec<_>>().try_into().unwrap();
    has_all(&show, &["| an earlier note"]);
    has_all(&claim, &["CLAIM_ERROR:sandboxed", "MCP tool"]);
    has_all(&status, &["sandbox", "MCP tool"]);
    assert!(repo.task_file("2").contains("from=t1 from_verified=yes"));
    [send, ack]
}

#[track_caller]
fn has_all(output: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| output.contains(part)), "{parts:?} in:\n{output}");
}

#[test]
fn the_command_saves_a_note_for_the_next_write_to_commit_and_queue() {
    for kind in [Kind::Codex, Kind::ClaudeCode] {
        let repo = shop(RepoBuilder::branch_layout);
        let reader = reader(&repo);
        let [send, ack] = from_the_shell(kind, &repo);
        has_all(&send, &["NOTE_APPENDED_UNCOMMITTED:", "not send the note again", "tool `send`"]);
        has_all(&ack, &["READ_ERROR:", "MCP tool"]);

        reader.generic("after-tool").ok().out_is("");
        McpClient::at(&repo).ok("send", json!({"to": ["1"], "text": "from outside"}));
        reader.generic("after-tool").ok().out_has("| from-the-shell");
        assert!(!repo.data().has(".taskpost-tickets"));
        let committed = repo.git(&["show", "aitask-data:aitasks/t2_checkout.md"]);
        assert_eq!(committed.matches("from-the-shell").count(), 1, "{kind:?}");
    }
}

#[test]
fn where_the_command_can_commit_it_says_that_it_could_not_queue() {
    let repo = shop(RepoBuilder::legacy_layout);
    let reader = reader(&repo);
    let [send, ack] = from_the_shell(Kind::ClaudeCode, &repo);
    has_all(&send, &["NOTE_APPENDED:", "LIVE_ERROR:sandboxed", "not send it again", "tool `send`"]);
    has_all(&ack, &["READ_RECORDED:"]);
    repo.taskpost(&["sync"]).ok();
    reader.generic("after-tool").ok().out_has("| from-the-shell");
}

#[test]
fn in_a_linked_worktree_the_command_saves_a_note_too() {
    for kind in [Kind::Codex, Kind::ClaudeCode] {
        let repo = shop(RepoBuilder::branch_layout);
        let (side, reader) = (repo.worktree("side"), reader(&repo));
        let agent = kind.at(side.here().env("TASKPOST_TASK", "1")).start();
        agent.model.script([Reply::shell("taskpost send 2 from-the-shell 2>&1")]);
        agent.submit("get to work");
        has_all(
            agent.request(1).text(),
            &["NOTE_APPENDED_UNCOMMITTED:", "not send the note again"],
        );
        assert_eq!(side.git(&["status", "--porcelain"]), "");

        repo.taskpost(&["sync"]).ok();
        reader
            .generic("after-tool")
            .ok()
            .out_has("from t1 (unverified)")
            .out_has("| from-the-shell");
    }
}
