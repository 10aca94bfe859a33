//! Clones that share task data through a remote.

mod clashes;
mod conflicts;
mod convergence;
#[cfg(target_os = "linux")]
mod crashes;
mod exchange;
mod network;

use crate::rig::*;

/// Two clones with tasks 1 and 2, level with their remote.
fn pair() -> (Repo, Repo) {
    pair_in(World::new().repo("ann").code_only())
}

fn pair_in(repo: Repo) -> (Repo, Repo) {
    let ann = repo.with_origin();
    ann.sh("taskpost init --share; taskpost new Cart --text Work.; taskpost new Docs").ok();
    let bob = joining(&ann, "bob");
    (ann, bob)
}

fn joining(first: &Repo, name: &str) -> Repo {
    let clone = first.clone_origin(name);
    clone.taskpost(&["init"]).ok();
    clone
}

/// The same place, from which no remote can be reached.
fn offline(place: impl Place) -> Spot {
    place.here().env("GIT_ALLOW_PROTOCOL", "none")
}

/// Sends a note, and gives its id.
#[track_caller]
fn send(place: impl Place, task: &str, text: &str) -> String {
    place.taskpost(&["send", task, text]).ok().field("NOTE_APPENDED", 0)
}

/// Each has the remote's commit and nothing besides, and its history has no merge.
#[track_caller]
fn assert_level(first: &Repo, others: &[&Repo]) {
    let tip = first.origin().git(&["rev-parse", "aitask-data"]);
    for clone in [first].iter().chain(others) {
        assert_eq!(clone.data().git(&["rev-parse", "HEAD"]), tip);
        assert_eq!(clone.data().git(&["status", "--porcelain", "--ignored"]), "");
    }
    assert_eq!(first.data().git(&["rev-list", "--merges", "HEAD"]), "");
}
