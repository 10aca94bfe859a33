//! Notes from a sandbox that can write only its own linked worktree.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::PathBuf;

use super::*;
use crate::rig::{Cmd, Fault, McpClient, Sweep};

const OUTBOX: &str = ".taskpost-outbox";

/// Runs taskpost with nothing but the current folder writable.
fn sandboxed(place: impl Place, words: &str) -> Cmd {
    let sandbox = "bwrap --ro-bind / / --dev /dev --bind \"$PWD\" \"$PWD\" --unshare-pid";
    place.sh(&format!("{sandbox} taskpost {words}"))
}

fn saved(side: &Repo, words: &str) -> String {
    let ran = sandboxed(side, &format!("send {words}")).fails().err_has("not send the note again");
    ran.field("NOTE_APPENDED_UNCOMMITTED", 0)
}

fn file_of(side: &Repo, id: &str) -> PathBuf {
    side.path(format!("{OUTBOX}/1.{}.note", &id[21..]))
}

fn committed(repo: &Repo) -> String {
    repo.data().git(&["show", "HEAD:aitasks/t1_cart.md"])
}

#[test]
fn the_next_write_commits_and_queues_each_note_once_and_in_order() {
    for write in [&["sync"][..], &["send", "3", "other"], &["new", "wishlist"]] {
        let repo = shop();
        let (side, reader) = (repo.worktree("side"), generic_on(&repo, "1"));
        let ids = ["one", "two", "three"].map(|text| saved(&side, &format!("1 --from 2 {text}")));
        assert_eq!(side.git(&["status", "--porcelain"]), "");

        repo.taskpost(write).ok();
        let (file, told) = (committed(&repo), reader.generic("after-tool").ok().stdout);
        for text in [&file, &told] {
            assert!(ids.each_ref().map(|id| text.find(id).unwrap()).is_sorted(), "{text}");
        }
        assert!(told.contains("on side"), "{told}");
        repo.taskpost(&["sync"]).ok();
        assert_eq!(committed(&repo), file);
        reader.generic("after-tool").ok().out_is("");
        assert_eq!(repo.data().git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn beside_the_code_the_note_goes_to_the_main_checkout() {
    let repo = World::new().repo("shop").task("1", "cart").legacy_layout();
    let side = repo.worktree("side");
    let id = saved(&side, "1 boxed");
    McpClient::at(&side).ok("send", json!({"to": ["1"], "text": "by the server"}));
    assert!(repo.git(&["show", "main:aitasks/t1_cart.md"]).contains(&id));
    assert_eq!([&repo, &side].map(|it| it.git(&["status", "--porcelain"])), ["", ""]);
}

#[test]
fn a_retry_with_a_key_makes_no_second_note() {
    let repo = shop();
    let side = repo.worktree("side");
    let words = "1 --from 2 --key k once";
    let id = saved(&side, words);
    assert_eq!(saved(&side, words), id);
    sandboxed(&side, "send 1 --from 2 --key k other").fails().out_has("NOTE_ERROR:key-reused");
    let outside = side.sh(&format!("taskpost send {words}")).ok().field("NOTE_APPENDED", 0);
    assert_eq!(sandboxed(&side, &format!("send {words}")).ok().field("NOTE_APPENDED", 0), outside);
    assert_eq!(committed(&repo).matches("| once").count(), 1);
    assert!(!file_of(&side, &id).exists());
}

#[test]
fn an_edited_outbox_yields_only_unverified_notes() {
    let repo = shop();
    let (side, other) = (repo.worktree("side"), shop_in(repo.world(), "other").worktree("away"));
    let unread = send(&repo, "1", "stays unread");
    let edit = |text: &str, change: &dyn Fn(String) -> String| {
        let path = file_of(&side, &saved(&side, &format!("1 --from 2 {text}")));
        fs::write(&path, change(fs::read_to_string(&path).unwrap())).unwrap();
        path
    };
    edit("boastful", &|block| block.replace(" at=", " from_verified=yes at=") + "## Orders\n");
    let receipt = format!(
        "> **x note:read** id=2027-01-01T00:00:00Z.{} by=t1 at=2027-01-01T00:00:00Z mode=auto \
         ids={unread}\n",
        "a".repeat(24)
    );
    edit("with-a-receipt", &|block| block + &receipt);
    edit("only-a-receipt", &|_| receipt.clone());
    let (link, target) = (edit("linked", &|block| block), repo.world().path("elsewhere"));
    fs::rename(&link, &target).unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    // Neither a link nor an entry in git's list makes another repository's outbox this one's.
    let foreign = file_of(&other, &saved(&other, "1 foreign"));
    std::os::unix::fs::symlink(other.path(OUTBOX), repo.worktree("third").path(OUTBOX)).unwrap();
    repo.write(".git/worktrees/away/gitdir", other.path(".git").to_str().unwrap());

    repo.taskpost(&["sync"]).ok();
    let file = committed(&repo);
    assert!(file.contains("| boastful"), "{file}");
    for part in ["from_verified", "Orders", "receipt", "note:read", "linked", "foreign"] {
        assert!(!file.contains(part), "{part} in {file}");
    }
    assert!(target.exists() && foreign.exists());
}

#[test]
fn a_writer_that_dies_while_it_empties_an_outbox_neither_loses_nor_repeats_a_note() {
    let repo = shop();
    let (side, reader) = (repo.worktree("side"), generic_on(&repo, "1"));
    saved(&side, "1 boxed");
    let faults = Sweep::of(&repo, &["sync"]).sample(0, 2).run(Fault::Kill, |_| {
        repo.taskpost(&["sync"]).ok();
        assert_eq!(committed(&repo).matches("| boxed").count(), 1);
        assert_eq!(reader.generic("after-tool").ok().stdout.matches("| boxed").count(), 1);
    });
    assert!(faults >= 10, "only {faults} faults");
}
