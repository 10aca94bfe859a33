//! Commands that only read, against the tool that a script would use in their place.

use jiff::Timestamp;
use taskpost::internals::{Base, Body, NoteId, Provenance, Sender, insert, note_block, timestamp};

use crate::TEXT;
use crate::measure::{Job, Operation, interleave};
use crate::rig::{Cmd, Place, Repo, StandIn, World, task_text};
use crate::table::{Table, Target};

/// The one task that mentions [`RARE_WORD`].
const RARE_TASK: usize = 42;
pub const RARE_WORD: &str = "zeppelin";

const PARAGRAPH: &str = "When the cart holds goods with different tax rates, the total is rounded \
    once per line and again at the end, so an invoice can be a cent off. Round only the total, keep \
    the old figure on invoices that were already sent, and add a test for each currency.\n\n";

/// Tasks of about a kilobyte each, with so many unread notes each.
pub fn backlog(tasks: usize, notes_each: usize) -> Repo {
    let (now, body) = (Timestamp::now(), Body::from_text(TEXT).unwrap());
    let from = Sender::parse("t0").unwrap();
    let base = Base::Commit {
        id: "5a".repeat(20).parse().unwrap(),
        branch: "main".into(),
        merge_base: None,
    };
    let provenance =
        Provenance::Observed { verified: false, base, dirty: false, host: "desk".into() };
    let note = |_| {
        let id = NoteId::new(now, &taskpost::internals::random_hex(12)).unwrap();
        note_block(&id, &from, &timestamp(now), &provenance, &body)
    };
    let add = |repo: crate::rig::RepoBuilder, task| {
        let word = if task == RARE_TASK { RARE_WORD } else { "" };
        let text = task_text("Round the total") + &PARAGRAPH.repeat(4) + word + "\n";
        let notes = (0..notes_each).map(note).collect::<Vec<_>>().join("\n");
        repo.file(&format!("aitasks/t{task}_round.md"), insert(text.as_bytes(), notes.as_bytes()))
    };
    (1..=tasks).fold(World::new().repo("shop"), add).branch_layout()
}

fn printing(command: Cmd, count: usize, text: &'static str) -> Operation<'static> {
    let mut job = Job::new(command);
    Box::new(move || job.prints(count, text))
}

pub fn against_tmux(table: &mut Table) {
    for panes in [1, 50] {
        let repo = backlog(panes, 1);
        let tmux = repo.world().tmux();
        let start = |task: usize| {
            let agent = StandIn::in_pane(&tmux, repo.here().env("TASKPOST_TASK", task.to_string()));
            agent.generic("start").ok();
            agent
        };
        let agents: Vec<_> = (1..=panes).map(start).collect();
        let person = agents[0].pane().around(&repo);
        let list = person.cmd("tmux", &["list-panes", "-a", "-F", "#{pane_id} #{pane_pid}"]);
        let [list, resolve, status] = interleave(
            200,
            [
                printing(list, panes, "%"),
                printing(person.taskpost(&["resolve", "1"]), 1, "LIVE_PANE:%0"),
                printing(person.taskpost(&["status"]), panes, "%"),
            ],
        );
        let (list, panes) =
            (("`tmux list-panes`", &list), taskpost::internals::counted(panes, "pane"));
        table.compare(&format!("`resolve` with {panes}"), &resolve, list, Target::AtMost(1.5));
        table.compare(&format!("`status` with {panes}"), &status, list, Target::None);
    }
}

pub fn against_grep(table: &mut Table) {
    const TASKS: usize = 5_000;
    let repo = backlog(TASKS, 1);
    let inbox = (1..=TASKS).fold(repo.taskpost(&["inbox"]), |it, task| it.arg(task.to_string()));
    let grep = |word| repo.cmd("grep", &["-r", word, "aitasks/"]);
    let [inbox, markers, search, word, list] = interleave(
        100,
        [
            printing(inbox, TASKS, "INBOX_UNREAD:"),
            printing(grep("note:t"), TASKS, "note:t0"),
            printing(repo.taskpost(&["search", RARE_WORD]), 1, "t42 "),
            printing(grep(RARE_WORD), 1, "t42_"),
            printing(repo.taskpost(&["list"]), TASKS, "Ready"),
        ],
    );
    table.compare("`inbox` of 5,000 tasks", &inbox, ("`grep -r`", &markers), Target::AtMost(2.0));
    table.compare("`search` of 5,000 tasks", &search, ("`grep -r`", &word), Target::AtMost(2.0));
    table.compare("`list` of 5,000 tasks", &list, ("`grep -r`", &markers), Target::None);

    const NOTES: usize = 200;
    let repo = backlog(1, NOTES);
    let [show] = interleave(20, [printing(repo.taskpost(&["show", "1"]), NOTES, TEXT)]);
    table.alone("`show` of 200 notes", &show);
}
