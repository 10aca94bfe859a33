//! `send`: against git's own cost, with a remote that hangs, and many at once.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use crate::TEXT;
use crate::measure::{Job, Operation, Samples, by_full_path, interleave};
use crate::rig::{Place, Repo, RepoBuilder, StandIn, World, wait_until};
use crate::table::{Table, Target};

const QUEUED: &str = "LIVE_QUEUED:";

/// By default git syncs nothing that a commit writes.
const SYNCED: [&str; 2] = ["-c", "core.fsync=all"];

fn with_tasks(count: usize) -> RepoBuilder {
    (1..=count).fold(World::new().repo("shop"), |repo, task| repo.task(&task.to_string(), "Work"))
}

pub fn against_git(table: &mut Table) {
    for (files, rounds) in [(100, 100), (5_000, 100), (50_000, 30)] {
        let layouts = [
            ("tasks beside the code", with_tasks(2).legacy_layout()),
            ("tasks on their branch", with_tasks(2).branch_layout()),
        ];
        for (layout, repo) in layouts {
            add_code(&repo, files);
            let _holder = holder(&repo, 1);
            let [ours, git, synced] = interleave(
                rounds,
                [committed(&repo, "1", QUEUED), by_hand(&repo, &[]), by_hand(&repo, &SYNCED)],
            );
            let what = format!("`send` at {files} files, {layout}");
            table.compare(&what, &ours, ("git", &git), Target::AtMost(1.0));
            table.compare("the same", &ours, ("git with fsync", &synced), Target::None);
        }
    }
    let repo = with_tasks(2).branch_layout();
    let _holder = holder(&repo, 1);
    let [held, unheld] =
        interleave(100, [committed(&repo, "1", QUEUED), committed(&repo, "2", "LIVE_NONE:")]);
    table.compare("`send` to a task that nobody holds", &unheld, ("held", &held), Target::None);
}

pub fn to_many_tasks(table: &mut Table) {
    const RECIPIENTS: usize = 100;
    let repo = with_tasks(5_000).branch_layout();
    let tasks = (1..=RECIPIENTS).fold(repo.taskpost(&["send"]), |it, id| it.arg(id.to_string()));
    let mut send = Job::new(tasks.arg(TEXT));
    let [many] = interleave(15, [Box::new(|| send.prints(RECIPIENTS, "NOTE_APPENDED:"))]);
    table.alone("one `send` to 100 of 5,000 tasks", &many);
}

fn holder(repo: &Repo, task: usize) -> StandIn {
    let agent = StandIn::start(repo.here().env("TASKPOST_TASK", task.to_string()));
    agent.generic("start").ok();
    agent
}

/// Sends a note, which `HEAD` must then have.
fn committed<'a>(repo: &'a Repo, task: &str, outcome: &'a str) -> Operation<'a> {
    let mut send = Job::new(repo.taskpost(&["send", task, TEXT]));
    let file = format!("HEAD:aitasks/t{task}_work.md");
    let (mut show, mut sent) = (Job::new(repo.data().cmd("git", &["show", &file])), 0);
    Box::new(move || {
        let took = send.prints(1, outcome);
        sent += 1;
        show.prints(sent, TEXT);
        took
    })
}

fn add_code(repo: &Repo, files: usize) {
    for file in 0..files {
        repo.write(format!("src/part{}/file{file}.txt", file / 100), format!("code {file}\n"));
    }
    // Git reads every file that is as new as its index, which no settled checkout has.
    let settle = "find src -type f -exec touch -d '1 hour ago' {} +";
    repo.sh(&format!("{settle}; git add -A; git commit -qm code; git gc -q; sync -f .")).ok();
}

/// `git status`, `git add` and `git commit` of a line added to another task.
fn by_hand<'a>(repo: &'a Repo, options: &[&str]) -> Operation<'a> {
    let file = "aitasks/t2_work.md";
    let mut status = Job::new(repo.cmd("git", &["status", "--porcelain"]));
    let git = |args: &[&str]| Job::new(repo.data().cmd("git", options).args(args));
    let (mut add, mut commit) = (git(&["add", file]), git(&["commit", "-qm", "note"]));
    Box::new(move || {
        let mut task = File::options().append(true).open(repo.path(file)).unwrap();
        writeln!(task, "one more line, about as long as a note's body").unwrap();
        status.run().0 + add.is_silent() + commit.is_silent()
    })
}

pub fn while_the_remote_hangs(table: &mut Table) {
    let (shared, alone) =
        (with_tasks(1).branch_layout().with_origin(), with_tasks(1).branch_layout());
    let world = shared.world();
    let hang = "touch ~/reached; until rm ~/release 2>/dev/null; do sleep 0.01; done";
    let receiver = world.program("hang", &format!("{hang}; exec git receive-pack \"$@\""));
    shared.cmd("git", &["config", "remote.origin.receivepack"]).arg(receiver).ok();
    let release = || {
        wait_until("the push to hang", || fs::remove_file(world.path("reached")).is_ok());
        world.write("release", "");
    };
    let [hanging, none] =
        interleave(100, [until_queued(&shared, &release), until_queued(&alone, &|| ())]);
    let what = "`send` until it is queued, while the remote hangs";
    table.compare(what, &hanging, ("no remote", &none), Target::AtMost(1.1));
}

/// Times `send` until it says so. The holder must have the note before `release` is called.
fn until_queued<'a>(repo: &'a Repo, release: &'a dyn Fn()) -> Operation<'a> {
    let agent = holder(repo, 1);
    let mut send = by_full_path(repo.taskpost(&["send", "1", TEXT]));
    send.stdout(Stdio::piped()).stderr(Stdio::null());
    Box::new(move || {
        let start = Instant::now();
        let mut child = send.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().starts_with(QUEUED)));
        let took = start.elapsed();
        agent.generic("after-tool").ok().out_has(TEXT);
        release();
        assert!(child.wait().unwrap().success());
        took
    })
}

pub fn many_at_once(table: &mut Table) {
    let [many, one] = per_note_at_once(100, 15);
    let what = "16 senders at once, per note";
    table.compare(what, &many, ("one sender", &one), Target::TimesFaster(4.0));
    let [many, one] = per_note_at_once(5_000, 5);
    table.compare("the same at 5000 files", &many, ("one sender", &one), Target::None);
}

/// The time per note of 16 senders and of one, in a repository with so many files.
fn per_note_at_once(files: usize, rounds: usize) -> [Samples; 2] {
    const SENDERS: usize = 16;
    const NOTES_EACH: usize = 10;
    let per_note = |senders: usize| -> Operation {
        let repo = with_tasks(SENDERS).branch_layout();
        add_code(&repo, files);
        let job = |task: usize| {
            (Job::new(repo.taskpost(&["send", &task.to_string(), TEXT])), holder(&repo, task))
        };
        let mut jobs: Vec<_> = (1..=senders).map(job).collect();
        Box::new(move || {
            let (before, start) = (repo.data().git(&["rev-parse", "HEAD"]), Instant::now());
            thread::scope(|scope| {
                for (job, _holder) in &mut jobs {
                    scope
                        .spawn(|| (0..NOTES_EACH).map(|_| job.prints(1, QUEUED)).sum::<Duration>());
                }
            });
            let (took, notes) = (start.elapsed(), senders * NOTES_EACH);
            let added = repo.data().git(&["diff", "-U0", &before, "HEAD"]);
            assert_eq!(added.matches(&format!("+> | {TEXT}")).count(), notes);
            took / notes as u32
        })
    };
    interleave(rounds, [per_note(SENDERS), per_note(1)])
}
