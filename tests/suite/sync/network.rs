//! Remotes that are away, slow or hostile to prompts, and senders that crowd one.

use taskpost::internals::Project;

use super::*;

/// Runs `before` each time that a push from this clone reaches the remote.
fn on_push(clone: &Repo, before: &str) {
    let script = format!("{before}\nexec git receive-pack \"$@\"");
    let program = clone.world().program("on-push", &script);
    clone.git(&["config", "remote.origin.receivepack", program.to_str().unwrap()]);
}

#[test]
fn offline_notes_wait_and_status_counts_them() {
    let (ann, _) = pair();
    offline(&ann).taskpost(&["send", "1", "one"]).ok().err_has("committed but not pushed");
    offline(&ann).taskpost(&["sync"]).fails().out_is("SYNC_ERROR:remote-unreachable");
    ann.taskpost(&["status"]).ok().out_has("1 unpushed commit for origin/aitask-data");
    send(&ann, "2", "two");
    ann.taskpost(&["status"]).ok().out_lacks("unpushed");
    assert_level(&ann, &[]);
}

#[test]
fn senders_wait_once_for_a_remote_that_hangs() {
    let (ann, _) = pair();
    on_push(&ann, "echo >>\"$HOME/calls\"; sleep 600");
    let agent = StandIn::start(ann.here().env("TASKPOST_TASK", "1"));
    agent.generic("start").ok();
    let senders: Vec<_> = (0..4).map(|_| ann.taskpost(&["send", "1", "hi"]).spawn()).collect();
    wait_until("all to be queued", || senders.iter().all(|it| it.stdout().contains("LIVE_QUEUED")));
    for sender in senders {
        sender.wait().exits(0).err_has("gave no answer within");
    }
    assert!(ann.world().read("calls").lines().count() <= 2);
}

#[test]
fn senders_that_wait_for_one_push_share_the_next() {
    let (ann, _) = pair();
    on_push(&ann, "echo >>\"$HOME/calls\"; until [ -e \"$HOME/go\" ]; do sleep 0.05; done");
    let senders: Vec<_> = (0..8).map(|_| ann.taskpost(&["send", "1", "hi"]).spawn()).collect();
    wait_until("all to be stored", || senders.iter().all(|it| it.stdout().contains("LIVE_NONE")));
    ann.world().write("go", "");
    senders.into_iter().for_each(|sender| _ = sender.wait().exits(0).err_lacks("not pushed"));
    assert!(ann.world().read("calls").lines().count() <= 2);
    assert_level(&ann, &[]);
}

#[test]
fn crowds_in_two_clones_lose_nothing() {
    let (ann, bob) = pair();
    let start =
        |n: usize| [&ann, &bob][n % 2].taskpost(&["send", "1", &format!("note {n}")]).spawn();
    let senders: Vec<_> = (0..24).map(start).collect();
    let finishing = ann.taskpost(&["done", "1"]).spawn();
    senders.into_iter().for_each(|sender| _ = sender.wait().exits(0).err_lacks("not pushed"));
    finishing.wait().exits(0);
    for clone in [&ann, &bob] {
        clone.taskpost(&["sync"]).ok();
    }
    assert_level(&ann, &[&bob]);
    assert_eq!(bob.read("aitasks/archived/t1_cart.md").matches("\n> | note ").count(), 24);
}

#[test]
fn a_remote_that_refuses_is_told_from_one_that_is_away() {
    let (ann, _) = pair();
    let hook = ann.world().program("pre-receive", "echo protected branch >&2; exit 1");
    ann.origin().cmd("cp", &[]).arg(hook).arg("hooks").ok();
    send(&ann, "1", "hello");
    ann.taskpost(&["sync"]).fails().out_is("SYNC_ERROR:push-refused").err_has("protected branch");
}

#[test]
fn git_is_not_run_for_an_agent_in_a_remote_that_it_can_write() {
    let (ann, _) = pair();
    ann.sh("git clone -q --bare . inside.git; git remote set-url origin inside.git").ok();
    let synced = taskpost::internals::publish(&Project::discover(&ann.dir()).unwrap().confined());
    assert_eq!(synced.line().to_string(), "SYNC_ERROR:remote-in-sandbox");
}
