//! Steering and delivery, with a fault at every system call that changes a file.

#![cfg(target_os = "linux")]

use super::*;
use crate::rig::{Fault, Sweep};

const KILLED: i32 = 137;
const FAULTS: [Fault; 3] = [Fault::Kill, Fault::Fail("ENOSPC"), Fault::Fail("EIO")];

fn assert_no_litter(repo: &Repo) {
    let state = repo.world().cd(repo.world().state_dir());
    state.sh("find . -name '.taskpost-tmp.?*' -o -name in-flight").ok().out_is("");
}

#[test]
fn a_steer_leaves_the_old_note_or_the_new_and_reports_only_the_new() {
    for (task, code) in [("1", "STEER_QUEUED"), ("2", "STEER_HELD")] {
        let repo = shop();
        let holder = generic_on(&repo, "1");
        let agent = if task == "1" { holder } else { started_for(&repo, task) };
        repo.taskpost(&["steer", task, "the old one"]).ok();
        let sweep = Sweep::of(&repo, &["steer", task, "the new one"]);
        for fault in FAULTS {
            let faults = sweep.run(fault, |ran| {
                let told = agent.generic("before-tool").run().exits(10).stdout;
                assert_eq!(
                    ["the old one", "the new one"]
                        .map(|text| told.matches(text).count())
                        .iter()
                        .sum::<usize>(),
                    1
                );
                assert!(told.contains("the new one") || !ran.stdout.contains(code));
                assert!(ran.lines().len() == 1 || ran.code == KILLED);
                repo.taskpost(&["steer", task, "the next one"]).ok();
                agent.generic("before-tool").run().exits(10).out_has("the next one");
                assert_no_litter(&repo);
            });
            assert!(faults >= 4, "only {faults} faults");
        }
    }
}

#[test]
fn a_steer_is_on_disk_before_it_is_reported() {
    let repo = shop();
    let _agent = generic_on(&repo, "1");
    let trace = Sweep::of(&repo, &["steer", "1", "keep this"]).trace();
    let place = |parts: [&str; 2]| {
        trace.lines().position(|line| parts.iter().all(|part| line.contains(part))).unwrap()
    };
    let steps = [
        ["write(", "keep this"],
        ["fsync(", "-tmp"],
        ["rename", "new/note"],
        ["fsync(", "/new>"],
        ["write(1", "STEER_QUEUED"],
    ];
    assert!(steps.map(place).is_sorted(), "{trace}");
}

/// Whatever a killed hook printed counts for nothing, as in a real agent.
fn sweep_hook(repo: &Repo, agent: &StandIn, event: &str, texts: &[&str]) {
    let sweep = Sweep::of(
        repo.here().env("TASKPOST_TASK", "1"),
        &["hook", "generic", event, "--pid", &agent.pid().to_string()],
    );
    for fault in FAULTS {
        let faults = sweep.run(fault, |ran| {
            assert!([0, KILLED].contains(&ran.code));
            let first = if ran.code == KILLED { "" } else { &ran.stdout };
            let next = agent.generic("prompt").ok().stdout;
            for text in texts {
                assert!(first.contains(text) || next.contains(text), "lost: {text}\n{next}");
            }
            agent.generic("prompt").ok().silent();
            assert_no_litter(repo);
        });
        assert!(faults >= 2, "only {faults} faults");
    }
}

#[test]
fn a_hook_with_one_note_loses_it_nowhere() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    sweep_hook(&repo, &agent, "after-tool", &[&send(&repo, "1", "alone")]);
}

#[test]
fn a_hook_with_several_notes_loses_none() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    let [one, two] = ["one", "two"].map(|text| send(&repo, "1", text));
    repo.taskpost(&["steer", "1", "from the user"]).ok();
    sweep_hook(&repo, &agent, "prompt", &[&one, &two, "from the user"]);
}

#[test]
fn a_first_hook_loses_nothing_that_a_dead_session_left() {
    let repo = shop();
    let dead = generic_on(&repo, "1");
    let id = send(&repo, "1", "left over");
    repo.taskpost(&["steer", "1", "from the user"]).ok();
    dead.kill();
    sweep_hook(
        &repo,
        &started_for(&repo, "1"),
        "prompt",
        &[&id, "from the user", "you hold task t1"],
    );
}
