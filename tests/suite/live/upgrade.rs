//! Local state in format version 1, as 0.1.0 wrote it, opens whole.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::*;

const WRITTEN: &str = "2027-01-04T19:33:20.057518411Z";
const GUIDANCE: &str = "guide.1799091200057518411";

fn only_folder_in(folder: PathBuf) -> PathBuf {
    fs::read_dir(folder).unwrap().next().unwrap().unwrap().path()
}

/// Replaces the state with that of 0.1.0: `agent` is running and holds task 1, with a steer,
/// guidance and a loop. A steer and guidance wait for task 2, and task 3 is bound to `side`.
fn write_version_1(repo: &Repo, agent: &StandIn, side: &Repo) {
    let state = repo.world().state_dir();
    let [session, project] = ["sessions", "projects"].map(|it| only_folder_in(state.join(it)));
    let folder_name = session.file_name().unwrap().to_str().unwrap();
    let [.., boot, namespace] = folder_name.split('-').collect::<Vec<_>>()[..] else { panic!() };
    let identity = json!({
        "process": {"pid": agent.pid(), "start": agent.process().start},
        "boot": boot,
        "namespace": namespace.parse::<u64>().unwrap(),
    });
    fs::remove_dir_all(&state).unwrap();
    let write = |path: PathBuf, value: Value| drop(repo.write(path, value.to_string()));

    let checkout = |work_tree: PathBuf, git_dir: &str| json!({"work_tree": work_tree, "git_dir": repo.path(git_dir), "common_dir": repo.path(".git")});
    let record = json!({
        "agent": "generic", "conversation": null,
        "project": {
            "root": repo.dir(),
            "own": checkout(repo.dir(), ".git"),
            "code": checkout(repo.dir(), ".git"),
            "data": checkout(repo.data().dir(), ".git/worktrees/-aitask-data"),
            "task_dir": "aitasks", "archived_dir": "aitasks/archived",
        },
        "task": "1", "started_with": "1", "nested": false, "mark": "fc7d138b", "since": WRITTEN,
        "wake": "never",
        "memory": {
            "activity": "idle", "turn": null, "epoch": 0, "watched": false, "held_batch": null,
            "wakes": 0, "streak": 0, "looping": {"prompt": "once more", "max": 3, "iteration": 0},
        },
    });
    write(session.join("record"), record);
    for (task, holder, worktree) in [("1", &identity, None), ("3", &Value::Null, Some(side.dir()))]
    {
        let claim =
            json!({"holder": holder, "ended": false, "conversation": null, "worktree": worktree});
        write(project.join("claims").join(task), claim);
    }
    let mailboxes =
        [("1", session.join("new"), identity), ("2", project.join("held/2"), Value::Null)];
    for (task, mailbox, addressee) in mailboxes {
        for (file, kind) in [("note", "steer"), (GUIDANCE, "guidance")] {
            let (text, home) = (format!("{kind} for {task}"), project.join("held").join(task));
            let message =
                json!({"text": text, "written": WRITTEN, "home": home, "addressee": addressee});
            write(mailbox.join(file), message);
        }
    }
}

fn upgraded() -> (Repo, StandIn, Repo) {
    let repo = shop();
    let (agent, side) = (generic_on(&repo, "1"), repo.worktree("side"));
    write_version_1(&repo, &agent, &side);
    (repo, agent, side)
}

#[test]
fn a_running_session_goes_on_and_waiting_mail_and_claims_are_kept() {
    let (repo, agent, side) = upgraded();
    send(&repo, "1", "a new note");
    let told = turn(&agent);
    for text in ["steer for 1", "guidance for 1", "once more", "| a new note", "fc7d138b"] {
        assert!(told.contains(text), "{text}: {told}");
    }
    assert!(!told.contains("before this session took the task"), "{told}");
    let told = turn(&generic_on(&repo, "2"));
    assert!(told.contains("steer for 2") && told.contains("guidance for 2"), "{told}");
    StandIn::start(&side).generic("start").ok().out_has("you hold task t3");
}

#[test]
fn its_mail_follows_the_task_to_the_next_holder() {
    let (repo, _agent, _side) = upgraded();
    repo.taskpost(&["release", "1"]).ok();
    let told = turn(&generic_on(&repo, "1"));
    assert!(told.contains("steer for 1") && told.contains("guidance for 1"), "{told}");
}

#[test]
fn a_ledger_without_a_version_uninstalls_and_a_newer_one_is_refused() {
    let world = World::new();
    world.taskpost(&["install", "gemini"]).ok();
    let path = world.state_dir().join("install/ledger.json");
    let mut ledger: Value = world.read(&path).parse().unwrap();
    ledger["version"] = json!(99);
    world.write(&path, ledger.to_string());
    world.taskpost(&["uninstall", "gemini"]).fails().err_has("newer taskpost");

    ledger.as_object_mut().unwrap().remove("version");
    world.write(&path, ledger.to_string());
    world.taskpost(&["uninstall", "gemini"]).ok();
    assert!(!world.has(".gemini"));
}
