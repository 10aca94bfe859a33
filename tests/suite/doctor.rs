//! `doctor` tells what is so, and how to mend it.

use serde_json::{Value, json};

use crate::live::{claude_on, shop};
use crate::rig::{Place, World};

/// The findings on one subject, as `level: text`.
fn findings(place: impl Place, subject: &str) -> Vec<String> {
    let all = place.taskpost(&["doctor", "--json"]).run().json();
    let all = all.as_array().unwrap();
    assert!(
        all.iter().all(
            |it| it["level"] == "fine" || it["fix"].as_str().is_some_and(|fix| !fix.is_empty())
        )
    );
    let line =
        |it: &Value| format!("{}: {}", it["level"].as_str().unwrap(), it["text"].as_str().unwrap());
    all.iter().filter(|it| it["subject"] == subject).map(line).collect()
}

#[test]
fn configured_is_not_seen_running() {
    let repo = shop();
    let claude = || findings(&repo, "claude-code").remove(0);
    assert_eq!(claude(), "fine: not on this machine");
    repo.world().cd(".claude");
    assert_eq!(claude(), "notice: not configured");
    repo.taskpost(&["install", "claude-code"]).ok();
    assert_eq!(claude(), "notice: configured, but never seen running");
    let agent = claude_on(&repo, "1");
    assert_eq!(claude(), "fine: configured, and seen running (1 live)");
    agent.claude("SessionEnd", json!({})).ok();
    assert!(claude().ends_with("s ago"));
    repo.taskpost(&["doctor"]).ok();

    repo.world().sh("rm .claude/skills/taskpost/hooks/mod.js").ok();
    repo.taskpost(&["doctor"]).run().exits(1).out_has("fix: run `taskpost install claude-code`");
    repo.world().write(".claude/settings.json", "{ broken");
    assert!(claude().starts_with("problem: ") && claude().contains("settings.json"));
}

#[test]
fn it_finds_what_would_keep_a_note_from_being_stored_or_read() {
    let repo = shop();
    repo.data().write("aitasks/t1_twin.md", "");
    repo.data().write("aitasks/t2_checkout.md", "## Inbox\n\n> **✉ note:t1** id=lost\n");
    let found = findings(&repo, "repository").join("\n");
    assert!(
        found.contains("problem: aitasks/t1_") && found.contains("have the same id"),
        "{found}"
    );
    assert!(found.contains("notice: aitasks/t2_checkout.md:3 is not a valid block"), "{found}");
    repo.data().git(&["checkout", "-q", "--detach"]);
    assert!(findings(&repo, "repository")[0].contains("on no branch"));
}

#[test]
fn it_works_anywhere_and_changes_nothing() {
    let world = World::new();
    let listing = || world.sh("find .").ok().stdout;
    let before = listing();
    world.taskpost(&["doctor"]).ok().out_has("not inside a git repository");
    assert_eq!(listing(), before);
    world.repo("bare").code_only().taskpost(&["doctor"]).ok().out_has("taskpost init");
    world.program("git", "echo git version 2.30.1");
    assert_eq!(
        findings(&world, "git"),
        ["problem: git version 2.30.1 cannot sync its commits to disk"]
    );
}
