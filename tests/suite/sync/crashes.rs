//! One `sync` that merges, moves and renumbers, with a fault at each call that changes a file.

use super::*;

/// All the calls take minutes, so each kind of fault gets its own share of them.
const STEP: usize = 6;

fn sweep(fault: Fault, first: usize) {
    let (ann, bob) = pair();
    let theirs = send(&ann, "1", "theirs");
    ann.taskpost(&["new", "Anns"]).ok();
    let mine = send(offline(&bob), "1", "mine");
    offline(&bob).sh("taskpost new Bobs; taskpost claim 3").ok();
    let before = bob.task_file("1");
    // Packs have fewer files than loose objects, and each file is another run.
    ann.origin().git(&["config", "receive.unpackLimit", "1"]);
    bob.sh("git config fetch.unpackLimit 1; git config fastimport.unpackLimit 1").ok();

    let faults = Sweep::of(&bob, &["sync"]).sample(first, STEP).run(fault, |ran| {
        let file = bob.task_file("1");
        let is_merged = file.contains("> | theirs\n") && file.ends_with("> | mine\n");
        assert!(file == before || is_merged, "torn: {file}");
        let pushed = || ann.origin().git(&["show", "aitask-data:aitasks/t1_cart.md"]);
        assert!(!ran.stdout.starts_with("SYNCED") || pushed().contains(&mine));
        // The remote's own git runs under the same faults, and a real one clears up after itself.
        let _ = std::fs::remove_file(ann.origin().path("refs/heads/aitask-data.lock"));

        let next = send(&bob, "1", "next");
        bob.taskpost(&["sync"]).ok();
        let pushed = pushed();
        assert!([&theirs, &mine, &next].iter().all(|id| pushed.matches(*id).count() == 1));
        let state = "cd .aitask-data; git status --porcelain --ignored; ls aitasks
                     find ../.git -name '*.lock' -o -name '.taskpost-tmp*' -o -name advance
                     ls \"$HOME\"/.local/state/taskpost/projects/*/claims";
        bob.sh(state).ok().out_is("metadata\nt1_cart.md\nt2_docs.md\nt3_anns.md\nt4_bobs.md\n4");
    });
    assert!(faults > 20, "only {faults} faults");
}

#[test]
fn a_sync_killed_anywhere_leaves_no_half_finished_rebase() {
    sweep(Fault::Kill, 0);
}

#[test]
fn a_sync_on_a_full_disk_loses_nothing() {
    sweep(Fault::Fail("ENOSPC"), 2);
}

#[test]
fn a_sync_on_a_failing_disk_loses_nothing() {
    sweep(Fault::Fail("EIO"), 4);
}
