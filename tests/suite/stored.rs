//! What the tests of the durable writer share.

use taskpost::internals::{Entry, blocks};

use crate::rig::*;

pub const CART: &str = "aitasks/t1_cart.md";
pub const DOCS: &str = "aitasks/t2_docs.md";

/// Two tasks, `1` and `2`.
pub fn shop(world: &World) -> RepoBuilder {
    world.repo("shop").task("1", "Cart").task("2", "Docs")
}

pub fn note(place: impl Place, task: &str, text: &str) -> Cmd {
    place.taskpost(&[task, "--from", "7", "--text", text])
}

/// Sends a note, which must be committed, and gives its id.
#[track_caller]
pub fn sent(place: impl Place, task: &str, text: &str) -> String {
    note(place, task, text).ok().field("NOTE_APPENDED", 0)
}

pub fn read(place: impl Place, task: &str, ids: &str) -> Cmd {
    place.taskpost(&["read", task, "--by", task, "--ids", ids])
}

#[track_caller]
pub fn in_head(repo: &Repo, path: &str) -> String {
    repo.data().cmd("git", &["show", &format!("HEAD:{path}")]).ok().stdout
}

/// Every block of a file, repeats too. All must be valid.
#[track_caller]
pub fn entries(file: &str) -> Vec<Entry> {
    blocks(file.as_bytes()).map(|block| block.entry.expect("a valid block")).collect()
}

#[track_caller]
pub fn bodies(file: &str) -> Vec<String> {
    let body = |entry| if let Entry::Note(note) = entry { Some(note.body) } else { None };
    entries(file).into_iter().filter_map(body).collect()
}

pub fn subject(repo: &Repo) -> String {
    repo.data().git(&["log", "-1", "--format=%s"])
}

pub fn status(place: impl Place) -> String {
    place.git(&["--no-optional-locks", "status", "--porcelain", "-uall"])
}

pub fn hook(repo: &Repo, name: &str, script: &str) {
    let program = repo.world().program(name, script);
    std::fs::create_dir_all(repo.path(".git/hooks")).unwrap();
    std::fs::rename(program, repo.path(".git/hooks").join(name)).unwrap();
}

/// A valid note from `t7`, with `number` in its id and its body.
pub fn block(number: usize) -> String {
    format!(
        "> **✉ note:t7** id={} from=t7 at=2026-03-02T09:07:13Z base=unknown dirty=no host=a\n>\n\
         > | Note {number}.\n",
        id(number)
    )
}

pub fn id(number: usize) -> String {
    format!("2026-03-02T09:07:13Z.{number:024x}")
}
