//! What `send` and `ack` take, and what they report.

use super::*;
use crate::rig::wait_until;

#[test]
fn each_task_gets_its_own_true_lines() {
    let repo = shop();
    let (silent, dead) = (generic_on(&repo, "1"), generic_on(&repo, "2"));
    dead.kill();
    let sent = repo.taskpost(&["send", "1", "9", "2", "3", "t1", "hello"]).run().exits(1);
    let codes: Vec<_> =
        sent.lines().iter().map(|line| line.split(['|', ':']).next().unwrap()).collect();
    let [stored, none] = ["NOTE_APPENDED", "LIVE_NONE"];
    assert_eq!(codes, [stored, "LIVE_QUEUED", "NOTE_TARGET_MISSING", stored, none, stored, none]);
    let id = sent.field(stored, 0);
    assert_eq!(sent.lines()[1], format!("LIVE_QUEUED:generic-{}|{id}", silent.pid()));
    assert_eq!([sent.lines()[4], sent.lines()[6]], ["LIVE_NONE:holder_dead", "LIVE_NONE:unlocked"]);
    assert_eq!(trace(&repo, &id)["state"], "queued");
}

#[test]
fn a_refused_note_writes_nothing() {
    let repo = shop();
    let before = repo.data().git(&["rev-parse", "HEAD"]);
    let over = "x".repeat(8193);
    let refusals: [(&[&str], _); 7] = [
        (&["1", &over], "NOTE_ERROR:body-too-large:8193>8192"),
        (&["1", "2"], "NOTE_ERROR:missing-body"),
        (&["hello"], "NOTE_ERROR:missing-target"),
        (&["1", "two", "words"], "NOTE_ERROR:bad-task-id:two"),
        (&["1", "--from", "1", "hello"], "NOTE_SELF:1"),
        (&["1", "--reply-to", "abcdef12", "hello"], "NOTE_ERROR:unknown-note-id:abcdef12"),
        (&["1", "--live", "hello"], "NOTE_ERROR:tasks-not-valid-with-broadcast"),
    ];
    for (args, line) in refusals {
        repo.taskpost(&["send"]).args(args).run().exits(1).out_is(line).err_has("hint: ");
    }
    assert_eq!(repo.data().git(&["rev-parse", "HEAD"]), before);
    assert_eq!(repo.data().git(&["status", "--porcelain"]), "");
}

#[test]
fn the_sender_is_the_callers_task_or_else_unidentified() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    agent.tool("taskpost send 2 mine; taskpost send 2 --from 3 borrowed").ok();
    let anonymous = repo.taskpost(&["send", "1", "who am I"]).ok().field("NOTE_APPENDED", 0);
    assert!(repo.task_file("2").contains("from=t1 from_verified=yes at="));
    assert!(repo.task_file("2").contains("from=t3 at="));

    agent.generic("prompt").ok().out_has("from unidentified sender").out_lacks("--reply-to");
    let reply = agent.tool(&format!("taskpost send --reply-to {anonymous} hello")).fails();
    reply.out_has("NOTE_ERROR:sender-takes-no-replies");
}

#[test]
fn a_person_in_a_bound_worktree_can_write_to_its_task() {
    let repo = shop();
    repo.taskpost(&["claim", "1"]).ok();
    repo.sh("taskpost send 1 inward; taskpost send 2 outward").ok();
    assert!(repo.task_file("1").contains("from=t0 at="));
    assert!(repo.task_file("2").contains("from=t1 at="));
}

#[test]
fn a_retry_with_a_key_is_not_injected_again() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    let attempt = || repo.taskpost(&["send", "1", "--key", "k", "once"]).ok().stdout;
    let first = attempt();
    agent.generic("after-tool").ok().out_has("| once");
    assert_eq!(attempt(), first);
    agent.generic("after-tool").ok().silent();
}

#[test]
fn a_note_is_queued_before_a_hanging_remote_is_tried() {
    let repo = shop().with_origin();
    let agent = generic_on(&repo, "1");
    let hang = repo.world().program("hang", "touch \"$HOME/reached\"; exec sleep 600");
    for key in ["receivepack", "uploadpack"] {
        repo.git(&["config", &format!("remote.origin.{key}"), hang.to_str().unwrap()]);
    }
    let sending = repo.taskpost(&["send", "1", "no waiting"]).spawn();
    wait_until("the push to start", || repo.world().has("reached"));
    assert!(sending.stdout().contains("LIVE_QUEUED:"));
    agent.generic("after-tool").ok().out_has("| no waiting");
    sending.wait().exits(0).err_has("not pushed");
}

#[test]
fn sending_and_acknowledging_leave_the_users_changes_alone() {
    let repo = World::new().repo("shop").task("1", "cart").legacy_layout();
    repo.sh("echo a > staged; echo b >> src/main.txt; git add .; echo c >> src/main.txt; echo key > .env").ok();
    let changes = || repo.sh("git status --porcelain; git diff; git diff --cached").ok().stdout;
    let before = changes();
    send(&repo, "1", "hello");
    repo.taskpost(&["ack", "1", "--all"]).ok().out_has("READ_RECORDED:");
    assert_eq!(changes(), before);
    assert_eq!(repo.git(&["diff", "--name-only", "HEAD~2", "HEAD"]), "aitasks/t1_cart.md");
}

#[test]
fn ack_takes_short_ids_and_records_who_acknowledged() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    let [by_agent, by_person] = ["one", "two"].map(|text| send(&repo, "1", text));
    repo.taskpost(&["ack", "--all"]).fails().out_is("READ_ERROR:no-task");
    for too_short in ["2", &by_agent[21..24], &by_agent[..24]] {
        let refused = repo.taskpost(&["ack", "1", too_short]).fails();
        refused.out_has("READ_ERROR:unknown-note-id:").err_has("at least 4 digits");
    }
    agent.tool(&format!("taskpost ack {}", &by_agent[21..29])).ok();
    repo.taskpost(&["ack", &by_person[21..29]]).ok();
    assert!(repo.task_file("1").contains(&format!("mode=auto ids={by_agent}")));
    assert!(repo.task_file("1").contains(&format!("mode=explicit ids={by_person}")));
    agent.tool("taskpost ack --all").ok().out_is("READ_NOOP:1");
}

#[test]
fn a_notes_text_never_drives_the_terminal() {
    let repo = shop();
    let id = send(&repo, "1", "clear\x1b[2J\x07screen");
    for command in [["show", "1"], ["trace", &id]] {
        repo.taskpost(&command).ok().out_has("clear\u{fffd}[2J\u{fffd}screen");
    }
}
