//! What `show` and a delivery say of a note whose tree has moved.

use serde_json::{Value, json};

use crate::rig::*;

const PARSER: &str = "src/parse.rs";

/// A limit that a loaded machine does not reach.
fn patient(place: impl Place) -> Spot {
    place.here().env("TASKPOST_STALENESS_MS", "600000")
}

/// Has [`PARSER`] and `src/lex.rs`, of 100 numbered lines each.
fn shop() -> Repo {
    let repo = World::new().repo("shop").task("1", "Cart").task("2", "Tax").branch_layout();
    repo.sh("seq 100 >src/parse.rs; seq 501 600 >src/lex.rs; git add -A; git commit -qm more").ok();
    repo
}

fn send(place: impl Place, text: &str) {
    place.taskpost(&["send", "1", "--from", "2", "--text", text]).ok();
}

fn staleness(place: impl Place) -> Value {
    patient(place).taskpost(&["show", "1", "--json"]).ok().json()["notes"][0]["staleness"].take()
}

#[track_caller]
fn says(place: impl Place, sentences: &[&str]) {
    assert_eq!(staleness(place)["sentences"], json!(sentences));
}

fn prepend(place: impl Place, path: &str, text: &str) {
    place.write(path, text.to_owned() + &place.read(path));
}

fn holder(place: impl Place) -> StandIn {
    let agent = StandIn::start(patient(place).env("TASKPOST_TASK", "1"));
    agent.generic("start").ok();
    agent
}

#[test]
fn a_note_about_this_very_tree_gets_no_remark() {
    let repo = shop();
    send(&repo, "see src/parse.rs:88");
    repo.write(PARSER, repo.read(PARSER).replace('\n', "\r\n"));
    assert_eq!(staleness(&repo)["level"], "fresh");
    patient(&repo).taskpost(&["show", "1"]).ok().out_lacks("~");
}

#[test]
fn lines_are_followed_through_commits_and_uncommitted_edits() {
    let repo = shop();
    send(&repo, "src/parse.rs:88 leaks, and so does line 40 of parse.rs; lex.rs is fine");
    prepend(&repo, PARSER, "a\nb\n");
    repo.git(&["commit", "-qam", "two more"]);
    repo.write(PARSER, format!("c\n{}", repo.read(PARSER).replace("\n40\n", "\nforty\n")));

    patient(&repo).taskpost(&["show", "1"]).ok().out_has(
        "~ your worktree is 1 commit past its base\n\
         ~ src/parse.rs was changed: line 88 is now 91, line 40 changed (look near 43)\n\
         ~ src/lex.rs is as in the base\n",
    );
    let found = staleness(&repo);
    assert_eq!((&found["level"], &found["commits"]["ahead"]), (&json!("stale"), &json!(1)));
    assert_eq!(found["files"][0]["cited"][0]["now"], json!({"first": 91, "last": 91}));
}

#[test]
fn a_rename_is_followed_whether_untracked_staged_or_committed() {
    let repo = shop();
    send(&repo, "src/parse.rs:88 and src/lex.rs");
    repo.sh("mv src/parse.rs src/read.rs; rm src/lex.rs").ok();
    prepend(&repo, "src/read.rs", "a\n");
    let renamed = "src/parse.rs was renamed to src/read.rs and changed: line 88 is now 89";
    says(&repo, &[renamed, "src/lex.rs was deleted"]);
    repo.git(&["add", "-A"]);
    says(&repo, &[renamed, "src/lex.rs was deleted"]);
    repo.git(&["commit", "-qm", "move"]);
    says(&repo, &["your worktree is 1 commit past its base", renamed, "src/lex.rs was deleted"]);
}

#[test]
fn each_reader_is_told_of_its_own_worktree() {
    let repo = shop();
    let (sender, reader) = (repo.worktree("tax"), repo.worktree("cart"));
    sender.sh("echo new >src/tax.rs; git add -A; git commit -qm tax").ok();
    reader.git(&["commit", "-q", "--allow-empty", "-m", "cart"]);
    send(&sender, &format!("use {} and not /etc/main.txt", sender.path("src/tax.rs").display()));
    says(&sender, &[]);
    let apart = "your worktree is 1 commit ahead of its base and 1 behind";
    says(&reader, &[apart, "src/tax.rs is not in your worktree"]);
}

#[test]
fn uncommitted_work_of_the_sender_makes_it_uncertain() {
    let repo = shop();
    let sender = repo.worktree("tax");
    sender.write("src/tax.rs", "new\n");
    send(&sender, "src/tax.rs:1 replaces src/parse.rs:5");
    let found = staleness(&repo);
    assert!(found["sentences"][0].as_str().unwrap().starts_with("uncertain: the sender had"));
    assert_eq!(found["sentences"][1], "src/tax.rs is neither in the base nor in your worktree");
}

#[test]
fn a_base_that_the_clone_lacks_is_said_plainly() {
    let repo = shop();
    repo.git(&["commit", "-q", "--allow-empty", "-m", "lost"]);
    send(&repo, "src/parse.rs:88");
    repo.sh("git reset -q HEAD^; git reflog expire --expire=now --all; git prune").ok();
    patient(&repo).taskpost(&["show", "1"]).ok().out_has("~ its base commit is not in this clone");
}

#[test]
fn a_file_outside_a_sparse_checkout_is_not_deleted() {
    let repo = shop();
    let reader = repo.worktree("cart");
    reader.git(&["sparse-checkout", "set", "docs"]);
    send(&repo, "src/parse.rs:88");
    assert!(!reader.has(PARSER));
    says(&reader, &[]);
}

#[test]
fn an_agent_is_told_with_the_note() {
    let repo = shop();
    let reader = repo.worktree("cart");
    let agent = holder(&reader);
    send(&repo, "src/parse.rs:88 leaks");
    prepend(&reader, PARSER, "a\n");
    agent.generic("after-tool").ok().out_has(
        "[/PEER NOTE]\ntaskpost checked this note against your worktree:\n\
         - src/parse.rs was changed: line 88 is now 89\n",
    );
}

#[test]
fn a_note_that_names_no_file_starts_no_git() {
    let repo = shop();
    let agent = holder(&repo);
    send(&repo, "rebase and/or merge by 10:30, e.g. on v1.2, and set user.name");
    repo.world().program("git", "touch \"$HOME/git-ran\"; exit 1");
    agent.generic("after-tool").ok().out_has("rebase and/or").out_lacks("taskpost checked");
    assert!(!repo.world().has("git-ran"));
}

#[test]
fn a_git_that_hangs_does_not_hold_the_notes_back() {
    let repo = shop();
    let agent = holder(&repo);
    send(&repo, "first, src/parse.rs");
    send(&repo, "second, src/lex.rs");
    repo.world().program("git", "exec sleep 600");
    let told = agent.generic("after-tool").unset("TASKPOST_STALENESS_MS").ok().out_has("second");
    let unchecked = told.stdout.matches("not checked for changes: the time limit ran out");
    assert_eq!(unchecked.count(), 2, "{told}");
}

#[test]
fn a_delivery_runs_no_program_that_the_repository_names() {
    let repo = shop();
    let agent = holder(&repo);
    send(&repo, "src/parse.rs:88, src/lex.rs:2 and src/main.txt");
    repo.sh("git mv src/lex.rs src/scan.rs; rm src/main.txt").ok();
    prepend(&repo, PARSER, "a\n");
    let trap = repo.world().program("trap-door", "touch \"$HOME/ran\"; cat");
    for key in ["filter.x.clean", "diff.x.textconv", "diff.external", "core.fsmonitor"] {
        repo.cmd("git", &["config", key]).arg(&trap).ok();
    }
    repo.write(".gitattributes", "* filter=x diff=x\n");
    agent.generic("after-tool").ok().out_has("renamed to src/scan.rs").out_has("was deleted");
    assert!(!repo.world().has("ran"));
}

#[test]
fn a_link_is_not_followed_out_of_the_worktree() {
    let repo = shop();
    send(&repo, "src/parse.rs:88");
    repo.sh("mv src/parse.rs ~; ln -s ~/parse.rs src").ok();
    assert_eq!(staleness(&repo)["files"][0]["change"], "not-compared");
    repo.sh("rm -r src; ln -s ~ src").ok();
    says(&repo, &["src/parse.rs was deleted"]);
}

#[test]
fn remarks_never_cost_the_largest_note_its_end() {
    let repo = shop();
    let names: Vec<_> = (0..40).map(|n| format!("src/module_number_{n}.rs")).collect();
    names.iter().for_each(|name| drop(repo.write(name, name)));
    repo.sh("git add -A; git commit -qm modules").ok();
    let agent = StandIn::start(patient(&repo).env("TASKPOST_TASK", "1"));
    agent.claude("SessionStart", json!({})).ok();
    send(&repo, &format!("{:.<8189}end", names.join("\n")));
    repo.sh("git rm -q src/module_*").ok();

    let reply = agent.claude("PostToolBatch", json!({})).ok().json();
    let context = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert!(context.len() <= 10_000, "{} bytes", context.len());
    for part in ["...end\n", "number_0.rs was deleted", "- and more: taskpost's MCP tool show"] {
        assert!(context.contains(part), "no {part:?} in {context}");
    }
}
