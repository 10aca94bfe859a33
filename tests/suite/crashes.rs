//! Sending and acknowledging, with a fault at every system call that changes a file.

#![cfg(target_os = "linux")]

use nix::sys::signal::Signal;

use crate::rig::*;
use crate::stored::*;

const KILLED: i32 = 137;
const SEND: [&str; 7] = ["send", "1", "--from", "7", "--key", "k", "hello"];
const GATES: &str = "\n## Gate Runs\n\n> **✅ gate:plan** status=pass\n";

/// The user has staged work, and task 1 has an unread note above its gate runs.
fn world_in_use(layout: fn(RepoBuilder) -> Repo) -> Repo {
    let cart = format!("{}\n## Inbox\n\n{}{GATES}", task_text("Cart"), block(1));
    let repo = layout(World::new().repo("shop").file(CART, cart).task("2", "Docs"));
    repo.data().sh("echo mine > staged.txt; git add staged.txt").ok();
    repo
}

/// Not torn: all that was there, and only whole blocks besides.
fn assert_whole(file: &str) {
    assert!(file.starts_with(&task_text("Cart")) && file.ends_with(GATES), "{file}");
    assert!(matches!(&bodies(file).join("|")[..], "Note 1." | "Note 1.|hello"), "{file}");
}

/// A note to another task goes through, and leaves nothing for a person to clear up.
fn assert_next_command_repairs(repo: &Repo) {
    sent(repo, "2", "next");
    assert_eq!(status(repo.data()), "A  staged.txt");
    let litter = "find .git .aitask-data \"$TMPDIR\" -name '*.lock' -o -name '*.ticket' \
                  -o -name '.taskpost-tmp*' -o -path '*/taskpost/index' -o -path '*/taskpost/run'";
    repo.sh(litter).run().out_is("");
    repo.git(&["fsck", "--no-dangling"]);
}

fn sweep_send(layout: fn(RepoBuilder) -> Repo, fault: Fault) {
    let repo = world_in_use(layout);
    let faults = Sweep::of(&repo, &SEND).run(fault, |ran| {
        let file = repo.read(CART);
        assert_whole(&file);
        let results: Vec<_> = ran.lines().into_iter().filter(|l| l.starts_with("NOTE_")).collect();
        assert!(results.len() == 1 || ran.code == KILLED);
        match results.first().and_then(|line| line.split(':').next()) {
            Some("NOTE_APPENDED") => assert!(in_head(&repo, CART).contains("hello")),
            Some("NOTE_APPENDED_UNCOMMITTED") => assert!(file.contains("hello")),
            Some(_) => assert!(!file.contains("hello")),
            None => {}
        }
        assert_next_command_repairs(&repo);
        assert_eq!(in_head(&repo, CART), file);
        repo.taskpost(&SEND).ok();
        assert_eq!(bodies(&in_head(&repo, CART)), ["Note 1.", "hello"]);
    });
    assert!(faults > 20, "only {faults} faults");
}

fn sweep_read(layout: fn(RepoBuilder) -> Repo, fault: Fault) {
    let repo = world_in_use(layout);
    let id = id(1);
    let faults = Sweep::of(&repo, &["read", "1", "--by", "1", "--ids", &id]).run(fault, |ran| {
        assert_whole(&repo.read(CART));
        assert!(ran.lines().len() == 1 || ran.code == KILLED);
        let is_committed = in_head(&repo, CART).contains("note:read");
        let is_unread = || repo.taskpost(&["inbox", "1"]).ok().stdout.contains(&id);
        assert!(is_committed || is_unread(), "an uncommitted receipt hides the note");
        if ran.code != KILLED {
            assert_eq!(ran.stdout.starts_with("READ_RECORDED"), is_committed);
            assert_eq!(is_unread(), !is_committed);
        }
        assert_next_command_repairs(&repo);
        assert_eq!(is_unread(), !is_committed);
        read(&repo, "1", &id).ok();
        assert_eq!(in_head(&repo, CART).matches("note:read").count(), 1);
    });
    assert!(faults > 20, "only {faults} faults");
}

#[test]
fn a_send_killed_anywhere_loses_nothing() {
    sweep_send(RepoBuilder::branch_layout, Fault::Kill);
}

#[test]
fn a_send_whose_git_is_killed_tells_the_truth() {
    sweep_send(RepoBuilder::legacy_layout, Fault::KillGit);
}

#[test]
fn a_send_on_a_full_disk_tells_the_truth() {
    sweep_send(RepoBuilder::legacy_layout, Fault::Fail("ENOSPC"));
}

#[test]
fn a_send_on_a_failing_disk_tells_the_truth() {
    sweep_send(RepoBuilder::branch_layout, Fault::Fail("EIO"));
}

#[test]
fn a_read_killed_anywhere_hides_no_note() {
    sweep_read(RepoBuilder::legacy_layout, Fault::Kill);
}

#[test]
fn a_read_whose_git_is_killed_hides_no_note() {
    sweep_read(RepoBuilder::branch_layout, Fault::KillGit);
}

#[test]
fn a_read_on_a_full_disk_hides_no_note() {
    sweep_read(RepoBuilder::branch_layout, Fault::Fail("ENOSPC"));
}

#[test]
fn a_read_on_a_failing_disk_hides_no_note() {
    sweep_read(RepoBuilder::legacy_layout, Fault::Fail("EIO"));
}

#[test]
fn every_new_file_and_its_folder_are_synced_before_success_is_printed() {
    let repo = world_in_use(RepoBuilder::branch_layout);
    let trace = Sweep::of(&repo, &SEND).trace();
    let calls: Vec<_> = trace.lines().take_while(|call| !call.contains("NOTE_APPENDED:")).collect();
    assert!(calls.len() < trace.lines().count());
    let synced = |calls: &[&str], path: &str| {
        calls.iter().any(|call| call.contains("fsync(") && call.contains(&format!("<{path}>")))
    };
    let mut checked = Vec::new();
    for (at, call) in calls.iter().enumerate() {
        let [_, from, _, to, _] = call.split('"').collect::<Vec<_>>()[..] else { continue };
        let is_kept = to.starts_with(repo.dir().to_str().unwrap()) && !to.contains("/taskpost/");
        if !is_kept || to.ends_with(".lock") {
            continue;
        }
        assert!(synced(&calls[..at], from), "{from} was not synced before it became {to}");
        let folder = to.rsplit_once('/').unwrap().0;
        assert!(synced(&calls[at..], folder), "{folder} was not synced after it got {to}");
        checked.push(to);
    }
    // The task file, its blob, two trees, the commit, the branch and the index.
    assert!(checked.len() >= 7, "{checked:#?}");
}

/// Starts a note whose pre-commit hook waits until the file `go` exists.
fn note_in_its_hook(repo: &Repo) -> Running {
    hook(repo, "pre-commit", "echo $PPID >.git/in-hook; until [ -e .git/go ]; do sleep 0.02; done");
    let running = note(repo, "1", "hello").spawn();
    wait_until("the hook", || {
        repo.has(".git/in-hook") && repo.read(".git/in-hook").ends_with('\n')
    });
    running
}

#[test]
fn the_next_writer_waits_for_a_git_that_outlived_its_taskpost() {
    let repo = world_in_use(RepoBuilder::legacy_layout);
    note_in_its_hook(&repo).kill();
    let next = note(&repo, "2", "early").spawn();
    wait_until("the next note", || repo.read(DOCS).contains("early"));
    repo.write(".git/go", "");
    next.wait().exits(0);
    assert_next_command_repairs(&repo);
    assert_eq!(bodies(&in_head(&repo, CART)), ["Note 1.", "hello"]);
}

#[test]
fn a_polite_signal_leaves_no_lock() {
    let repo = world_in_use(RepoBuilder::legacy_layout);
    let running = note_in_its_hook(&repo);
    running.signal(Signal::SIGTERM);
    repo.write(".git/go", "");
    running.wait().exits(128 + Signal::SIGTERM as i32);
    assert!(!repo.has(".git/index.lock"));
    assert_eq!(status(&repo), "A  staged.txt");
}

#[test]
fn locks_that_others_took_after_a_crash_are_never_removed() {
    let repo = world_in_use(RepoBuilder::legacy_layout);
    note_in_its_hook(&repo).kill();
    repo.sh("kill -9 $(cat .git/in-hook); touch .git/go .git/refs/heads/main.lock").ok();
    note(&repo, "2", "second").fails().out_has("|git-commit-failed");
    assert!(repo.has(".git/refs/heads/main.lock"));

    repo.sh("rm .git/refs/heads/main.lock .git/go .git/in-hook").ok();
    note_in_its_hook(&repo).kill();
    let replace = "kill -9 $(cat .git/in-hook); touch .git/go
                   rm .git/index.lock .git/next-index-*; touch -d '1 hour ago' .git/index.lock";
    repo.sh(replace).ok();
    note(&repo, "2", "third").fails().out_has("|git-add-failed");
    assert!(repo.has(".git/index.lock"));
}

#[test]
fn a_task_is_never_committed_under_two_names_after_done_is_killed() {
    let repo = world_in_use(RepoBuilder::branch_layout);
    let faults = Sweep::of(&repo, &["done", "1"]).run(Fault::Kill, |_| {
        sent(&repo, "1", "next");
        let names = repo.data().git(&["ls-tree", "-r", "--name-only", "HEAD"]);
        assert_eq!(names.matches("t1_").count(), 1, "{names}");
        assert_eq!(status(repo.data()), "A  staged.txt");
    });
    assert!(faults > 20, "only {faults} faults");
}
