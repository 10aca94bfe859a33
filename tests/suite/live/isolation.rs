//! One session that is hidden, foreign or unreadable affects only itself, and broken local state
//! stops no note.

use std::fs;

use super::*;

#[test]
fn a_damaged_session_affects_no_other_and_blocks_no_task() {
    let repo = shop();
    let (damaged, healthy) = (generic_on(&repo, "1"), generic_on(&repo, "3"));
    let sessions = fs::read_dir(repo.world().state_dir().join("sessions")).unwrap().flatten();
    let prefix = format!("{}-", damaged.pid());
    for session in sessions.filter(|it| it.file_name().to_string_lossy().starts_with(&prefix)) {
        fs::write(session.path().join("record"), "{\"agent\":").unwrap();
    }
    repo.taskpost(&["status"]).ok().out_has(&name(&healthy));
    repo.taskpost(&["send", "--live", "main is red"]).ok();
    healthy.generic("after-tool").ok().out_has("| main is red");
    repo.taskpost(&["claim", "1", "--force"]).ok();
    generic_on(&repo, "1");
}

#[test]
#[cfg(target_os = "linux")]
fn a_container_that_has_exited_blocks_no_task() {
    let repo = shop();
    let healthy = generic_on(&repo, "3");
    let inside = "sh -c 'taskpost hook generic start --pid $$; true'";
    let container = format!("bwrap --dev-bind / / --unshare-pid --proc /proc {inside}");
    repo.sh(&container).env("TASKPOST_TASK", "1").ok().out_has("you hold task t1");

    repo.taskpost(&["status"]).ok().out_has(&name(&healthy));
    repo.taskpost(&["send", "--live", "main is red"]).ok();
    healthy.generic("after-tool").ok().out_has("| main is red");
    let next = generic_on(&repo, "1");
    repo.taskpost(&["steer", "1", "start again"]).ok();
    next.generic("before-tool").run().exits(10).out_has("start again");
}

#[test]
#[cfg(target_os = "linux")]
fn a_pid_that_another_users_process_now_has_blocks_no_task() {
    let repo = shop();
    let first = generic_on(&repo, "1");
    first.kill();
    // Process 1 takes the part of the other user's process.
    let (pid, state) = (first.pid(), repo.world().state_dir());
    let reuse = format!(
        "for it in sessions/{pid}-*; do mv $it sessions/1-${{it#*-}}; done
         for it in projects/*/claims/1; do sed 's/:{pid},/:1,/' $it >new; mv new $it; done"
    );
    repo.sh(&reuse).cwd(state).ok();
    // As on macOS or with `hidepid`, that process can be neither inspected nor signalled.
    let hidden = "bwrap --dev-bind / / --tmpfs /proc/1 --dir /proc/1/stat \
                  strace -o /dev/null -e inject=kill:error=EPERM taskpost";
    repo.sh(&format!("{hidden} resolve 1")).ok().out_is("LIVE_NONE:holder_dead");
    let next = started_for(&repo, "1");
    let start = format!("{hidden} hook generic start --pid {}", next.pid());
    repo.sh(&start).env("TASKPOST_TASK", "1").ok().out_has("you hold task t1");
}

#[test]
fn a_paused_call_ends_when_local_state_is_deleted() {
    let repo = shop();
    let agent = generic_on(&repo, "1");
    repo.taskpost(&["pause", "1"]).ok();
    let call = paused_call(&repo, agent.generic("before-tool"));
    fs::remove_dir_all(repo.world().state_dir()).unwrap();
    wait_until("the paused call to end", || !call.is_running());
}

#[test]
fn a_note_is_committed_whatever_is_wrong_with_the_state_folder() {
    let repo = shop();
    let file = repo.world().write("file", "");
    let places = [
        repo.here().env("TASKPOST_STATE_DIR", file.join("state")),
        repo.here().env("TASKPOST_STATE_DIR", &file),
        repo.here().env("TASKPOST_STATE_DIR", &file).env("CLAUDE_CODE_SESSION_ID", "a"),
        repo.here().env("TASKPOST_STATE_DIR", &file).env("CODEX_THREAD_ID", "a"),
    ];
    for place in places {
        let id = place.taskpost(&["send", "1", "still stored"]).ok().field("NOTE_APPENDED", 0);
        assert!(crate::stored::in_head(&repo, "aitasks/t1_cart.md").contains(&id));
    }
}

#[test]
fn a_damaged_steer_blocks_neither_other_mail_nor_the_next_holder() {
    let repo = shop();
    let first = generic_on(&repo, "1");
    let damage = |files: &str| {
        let script = format!("for it in {files}; do test -f $it; echo '{{\"te' >$it; done");
        repo.sh(&script).cwd(repo.world().state_dir()).ok();
    };
    for task in ["1", "2"] {
        repo.taskpost(&["steer", task, "to be damaged"]).ok();
        repo.taskpost(&["guide", task, "still whole"]).ok();
    }
    damage("sessions/*/new/note projects/*/held/2/note");
    repo.taskpost(&["steer", "1", "replaces it"]).ok();
    damage("sessions/*/new/note");
    first.kill();
    for task in ["1", "2"] {
        assert!(turn(&generic_on(&repo, task)).contains("still whole"), "task {task}");
    }
}
