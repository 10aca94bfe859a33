//! What an agent may acknowledge, by the command and by MCP.

use super::*;
use crate::rig::McpClient;

fn unread(repo: &Repo, task: &str) -> Vec<String> {
    let shown = repo.taskpost(&["show", task, "--json"]).ok().json();
    let body = |note: &Value| note["body"].as_str().unwrap().to_owned();
    shown["notes"].as_array().unwrap().iter().map(body).collect()
}

#[test]
fn an_agent_cannot_acknowledge_another_tasks_notes() {
    let repo = shop();
    let holder = generic_on(&repo, "3");
    let id = send(&repo, "3", "for search");
    let taskless = StandIn::start(&repo);
    taskless.generic("start").ok();
    for agent in [generic_on(&repo, "1"), taskless] {
        agent.tool("taskpost show 3").ok().out_has("| for search").err_lacks("taskpost ack");
        for words in ["3 --all".into(), format!("3 {id}")] {
            agent
                .tool(&format!("taskpost ack {words}"))
                .fails()
                .out_is("READ_ERROR:not-own-task:3");
        }
        agent.tool(&format!("taskpost ack {id}")).fails();
        let refusal = McpClient::at(&agent).fails("acknowledge", json!({"task": "3", "ids": [id]}));
        assert!(refusal.starts_with("READ_ERROR:not-own-task:3"), "{refusal}");
    }
    let without_hooks = repo.here().env("CLAUDECODE", "1").env("TASKPOST_TASK", "3");
    without_hooks.taskpost(&["ack", &id]).fails().out_is("READ_ERROR:not-own-task:3");
    holder.generic("after-tool").ok().out_has("| for search");

    repo.taskpost(&["ack", "3", "--all"]).ok().out_has("READ_RECORDED:");
}

#[test]
fn for_an_agent_all_means_the_notes_that_it_was_shown() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    send(&repo, "1", "injected");
    agent.generic("after-tool").ok().out_has("| injected");
    send(&repo, "1", "asked for");
    agent.tool("taskpost show").ok().out_has("| asked for");
    send(&repo, "1", "unseen");
    // What a person looks at was not shown to the agent.
    assert_eq!(unread(&repo, "1").len(), 3);

    agent.tool("taskpost ack --all").ok().out_has("|2").err_has("1 note that you have not been");
    let again = McpClient::at(&agent).ok("acknowledge", json!({"all": true}));
    assert_eq!(again["result"], "READ_NOOP:1");
    assert!(again["advice"].to_string().contains("not been shown"), "{again}");
    assert_eq!(unread(&repo, "1"), ["unseen"]);
    agent.generic("after-tool").ok().out_has("| unseen");
}

#[test]
fn only_the_page_that_a_tool_gave_counts_as_shown() {
    let bodies = ["a", "b", "c"].map(|letter| letter.repeat(8192));
    for has_hooks in [true, false] {
        let repo = shop();
        let agent = started_for(&repo, "1");
        if has_hooks {
            agent.generic("start").ok();
        }
        for body in &bodies {
            send(&repo, "1", body);
        }
        let client = McpClient::at(&agent);
        client.ok("claim", json!({"task": "1"}));
        assert_eq!(client.ok("show", json!({}))["more"], 1);
        client.ok("acknowledge", json!({"all": true}));
        assert_eq!(unread(&repo, "1"), bodies[2..]);
    }
}
