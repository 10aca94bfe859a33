//! Many writers at once, and the user's own work beside them.

use std::collections::BTreeSet;

use crate::rig::*;
use crate::stored::*;

/// Appends gate records to task 1 until `stop` exists, as aitasks does: under `gate_1`, and by
/// replacing the file.
const GATE_WRITER: &str = r#"
    lock=$AITASKS_LOCK_DIR/gate_1; file=aitasks/t1_cart.md; runs=0
    guarded() {
        until mkdir $lock.gc 2>/dev/null; do sleep 0.01; done
        mkdir $lock.gc/h.$$.1; "$@" && done=0 || done=1; rmdir $lock.gc/h.$$.1 $lock.gc
        return $done
    }
    take() { mkdir $lock 2>/dev/null && echo $$ >$lock/pid && echo gate >$lock/owner; }
    until [ -e ~/stop ]; do
        until guarded take; do sleep 0.01; done
        runs=$((runs + 1))
        { cat $file; printf '\n> **gate:check** run=%s\n' $runs; } >aitasks/.gate
        mv aitasks/.gate $file
        guarded rm -r $lock
        sleep 0.02
    done
    echo $runs"#;

/// A person's git commands fail while the index is locked, and are then tried again.
const USER: &str = r#"
    made=0
    until [ -e ~/stop ]; do
        echo $made >>work.txt; git status --short >/dev/null
        if git add work.txt && git commit -qm work -- work.txt; then made=$((made + 1)); fi
        sleep 0.05
    done
    echo $made"#;

const READER: &str = "until [ -e ~/stop ]; do taskpost inbox 1 2; sleep 0.05; done";

fn crowd(layout: fn(RepoBuilder) -> Repo, tasks: usize) {
    let world = World::new();
    let cart = world.repo("shop").file(CART, task_text("Cart") + "\n## Gate Runs\n");
    let repo = layout((2..=tasks.max(2)).fold(cart, |repo, n| repo.task(&n.to_string(), "Docs")));
    let place = repo.here().env("AITASKS_LOCK_DIR", world.cd("locks").dir());
    let start = repo.data().git(&["rev-parse", "HEAD"]);
    let gates = place.sh(GATE_WRITER).spawn();
    let user = repo.data().sh(USER).spawn();
    let reader = place.sh(READER).spawn();

    let send = |n: usize| {
        let task = (1 + n % tasks).to_string();
        place.taskpost(&["send", &task, "--from", "99", &format!("note {n}")]).spawn()
    };
    let senders: Vec<_> = (0..64).map(send).collect();
    let ids: BTreeSet<_> =
        senders.into_iter().map(|it| it.wait().exits(0).field("NOTE_APPENDED", 0)).collect();
    world.write("stop", "");
    let [gates, user] =
        [gates, user].map(|it| it.wait().exits(0).stdout.trim().parse::<usize>().unwrap());
    reader.wait().exits(0).out_lacks("MALFORMED").out_lacks("ERROR");

    let committed = repo.data().sh("git grep -h '' HEAD -- aitasks").ok().stdout;
    let mut stored: Vec<_> = entries(&committed).iter().map(|it| it.id().to_string()).collect();
    stored.sort();
    assert_eq!(stored, Vec::from_iter(ids));
    assert_eq!(stored.len(), 64);
    assert_eq!(repo.read(CART).matches("gate:check").count(), gates);
    let subjects = repo.data().git(&["log", "--format=%s", &format!("{start}..")]);
    assert_eq!(subjects.lines().filter(|subject| *subject == "work").count(), user);
    let commits = subjects.lines().count() - user;
    eprintln!(
        "64 notes to {tasks} tasks: {commits} commits, {gates} gate records, {user} of the user's"
    );
    assert!(commits < 64, "no commit took more than one note");
}

#[test]
fn sixty_four_senders_to_one_task_are_all_committed_once() {
    crowd(RepoBuilder::branch_layout, 1);
}

#[test]
fn sixty_four_senders_to_many_tasks_are_all_committed_once() {
    crowd(RepoBuilder::legacy_layout, 32);
}

#[test]
fn senders_with_different_mutex_folders_still_take_turns() {
    let world = World::new();
    let repo = shop(&world).branch_layout();
    let send = |n| note(&repo, "1", "hi").env("TMPDIR", world.cd(format!("tmp{n}")).dir()).spawn();
    for sender in Vec::from_iter((0..16).map(send)) {
        sender.wait().exits(0);
    }
    assert_eq!(bodies(&in_head(&repo, CART)).len(), 16);
}

#[test]
fn readers_at_once_make_one_receipt() {
    let repo = shop(&World::new()).branch_layout();
    let id = sent(&repo, "1", "hi");
    let readers: Vec<_> = (0..8).map(|_| read(&repo, "1", &id).spawn()).collect();
    let answers: String = readers.into_iter().map(|it| it.wait().exits(0).stdout).collect();
    assert_eq!(
        (answers.matches("READ_RECORDED").count(), answers.matches("READ_NOOP").count()),
        (1, 7)
    );
    assert_eq!(entries(&in_head(&repo, CART)).len(), 2);
}

#[test]
fn retries_at_once_with_one_key_make_one_note() {
    let repo = shop(&World::new()).branch_layout();
    let keyed = |text| note(&repo, "1", text).args(&["--key", "k"]);
    let senders: Vec<_> = (0..8).map(|_| keyed("hi").spawn()).collect();
    let answers: BTreeSet<_> = senders.into_iter().map(|it| it.wait().exits(0).stdout).collect();
    assert_eq!(answers.len(), 1);
    keyed("other words").fails().out_has("NOTE_ERROR:key-reused:");
    repo.taskpost(&["1", "--from", "8", "--key", "k", "--text", "from 8"]).ok();
    assert_eq!(bodies(&in_head(&repo, CART)), ["hi", "from 8"]);
}

#[test]
fn bursts_of_the_index_lock_are_waited_out_and_a_stuck_one_is_reported() {
    let world = World::new();
    let repo = shop(&world).legacy_layout();
    let bursts = "set -C; until [ -e ~/stop ]; do
                    if true >.git/index.lock; then sleep 0.1; rm .git/index.lock; fi; sleep 0.02
                  done";
    let locker = repo.sh(bursts).spawn();
    for sender in Vec::from_iter((0..16).map(|n| note(&repo, "1", &n.to_string()).spawn())) {
        sender.wait().exits(0);
    }
    world.write("stop", "");
    locker.wait().exits(0);
    assert_eq!(bodies(&in_head(&repo, CART)).len(), 16);

    repo.write(".git/index.lock", "theirs");
    for sender in Vec::from_iter((0..16).map(|n| note(&repo, "2", &n.to_string()).spawn())) {
        let ran = sender.wait().exits(1).out_has("NOTE_APPENDED_UNCOMMITTED:");
        ran.out_has("|git-add-failed").err_has("index.lock").err_has("Do not send the note again");
    }
    assert_eq!(repo.read(".git/index.lock"), "theirs");
    assert_eq!((bodies(&repo.read(DOCS)).len(), bodies(&in_head(&repo, DOCS)).len()), (16, 0));

    repo.sh("rm .git/index.lock").ok();
    sent(&repo, "1", "after");
    assert_eq!((subject(&repo), status(&repo)), ("ait: Record 17 notes".into(), String::new()));
}

#[test]
fn the_users_own_changes_stay_exactly_as_they_were() {
    // With many files, a commit is made another way while nothing is staged.
    let staged = "echo a >staged; echo b >part; git add staged part; echo c >>part";
    for (files, staging) in [(0, staged), (700, staged), (700, "")] {
        let filler = |repo: RepoBuilder, n| repo.file(&format!("filler/file-number-{n}"), "x");
        let repo = (0..files).fold(shop(&World::new()), filler).legacy_layout().with_origin();
        repo.sh(&format!("{staging}\necho d >>src/main.txt; echo secret >.env")).ok();
        let work =
            || repo.sh("git status -s; git diff; git diff --cached; git ls-remote -q").ok().stdout;
        let (before, start) = (work(), repo.git(&["rev-parse", "HEAD"]));

        repo.taskpost(&["send", "1", "2", "--from", "7", "hi"]).ok();
        repo.taskpost(&["ack", "1", "--all"]).ok();
        repo.taskpost(&["sync"]).run();

        assert_eq!(work(), before);
        assert_eq!(repo.git(&["rev-parse", "HEAD~2"]), start);
        let touched = repo.git(&["log", "--format=", "--name-only", "-2"]);
        assert_eq!(touched, [CART, CART, DOCS].join("\n"));
    }
}

#[test]
fn a_note_that_cannot_be_committed_holds_up_no_other() {
    let repo = shop(&World::new()).legacy_layout();
    hook(&repo, "pre-commit", "! git diff --cached | grep -q forbidden");
    note(&repo, "1", "forbidden").fails().out_has("UNCOMMITTED");
    let id = sent(&repo, "2", "fine");
    assert_eq!(subject(&repo), format!("ait: Record note {id} for t2"));
}

#[test]
fn a_note_that_another_program_erases_is_not_reported_stored() {
    let repo = shop(&World::new()).legacy_layout();
    hook(&repo, "pre-commit", &format!("git show HEAD:{CART} >{CART}; git add {CART}"));
    note(&repo, "1", "hi")
        .fails()
        .out_is("NOTE_ERROR:append-write-failed")
        .err_has("send it again");
}
