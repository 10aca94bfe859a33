use super::*;

/// Both have changed one line of task 1, and Bob has a note that waits behind his change.
fn in_dispute() -> (Repo, Repo, String) {
    let (ann, bob) = pair();
    ann.taskpost(&["edit", "1", "--text", "Ann's way."]).ok();
    bob.taskpost(&["edit", "1", "--text", "Bob's way."]).ok().err_has("sync --keep");
    let id = send(&bob, "1", "behind the conflict");
    (ann, bob, id)
}

#[test]
fn a_conflict_stops_with_both_sides_kept() {
    let (ann, bob, _) = in_dispute();
    let state = || bob.data().sh("git rev-parse HEAD; git status; cat aitasks/t1_*").ok().stdout;
    let before = state();
    bob.taskpost(&["sync"]).fails().out_is("SYNC_ERROR:conflict:aitasks/t1_cart.md");
    assert_eq!(state(), before);
    assert!(ann.origin().git(&["show", "aitask-data:aitasks/t1_cart.md"]).contains("Ann's way."));
    let compared = bob.git(&["-C", ".aitask-data", "diff", "HEAD", "@{u}"]);
    assert!(compared.contains("-Bob's way.\n") && compared.contains("+Ann's way."), "{compared}");
}

#[test]
fn each_way_of_settling_it_keeps_the_notes() {
    for (settle, text) in [
        ("taskpost sync --keep mine", "Bob's way."),
        ("taskpost sync --keep theirs", "Ann's way."),
        (
            "taskpost sync --keep both",
            "<<<<<<< mine\nBob's way.\n=======\nAnn's way.\n>>>>>>> theirs",
        ),
        ("taskpost edit 1 --text \"Ann's way.\"", "Ann's way."),
    ] {
        let (ann, bob, id) = in_dispute();
        bob.sh(settle).ok();
        ann.taskpost(&["sync"]).ok();
        assert_level(&ann, &[&bob]);
        let file = ann.task_file("1");
        assert!(file.contains(&format!("---\n\n{text}\n\n## Inbox")), "{settle}: {file}");
        ann.taskpost(&["inbox", "1"]).ok().out_has(&id);
    }
}

#[test]
fn an_uncommitted_change_is_never_overwritten() {
    let (ann, bob) = pair();
    ann.taskpost(&["edit", "1", "--text", "Ann's way."]).ok();
    let typed = bob.task_file("1").replace("Work.", "Bob's way.");
    bob.write("aitasks/t1_cart.md", &typed);
    bob.taskpost(&["send", "2", "hello"]).ok().err_has("t1_cart.md has uncommitted changes");
    assert_eq!(bob.task_file("1"), typed);
}
