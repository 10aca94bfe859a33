//! The board and the status segment in a large repository.

use std::io::{Read, Write};
use std::time::{Duration, Instant};

use rexpect::process::PtyProcess;

use crate::measure::{Job, interleave};
use crate::query::backlog;
use crate::rig::{Place, Repo, StandIn};
use crate::table::Table;

pub fn opening(table: &mut Table) {
    let repo = backlog(5_000, 1);
    let agents = ["1", "2", "3"].map(|task| {
        let agent = StandIn::in_pane(&repo.world().tmux(), repo.here().env("TASKPOST_TASK", task));
        agent.generic("start").ok();
        agent
    });
    let mut segment = Job::new(repo.taskpost(&["tmux", "segment", &agents[0].pid().to_string()]));
    let [board, segment] = interleave(
        100,
        [Box::new(|| first_frame(&repo)), Box::new(|| segment.prints(1, "1 unread"))],
    );
    table.within("`board` with 5,000 tasks, to its first frame", &board, 100.0);
    table.alone("tmux status segment with 5,000 tasks", &segment);
}

/// Includes a shell and `stty`, which give the terminal its size.
fn first_frame(repo: &Repo) -> Duration {
    let command = repo.sh("stty rows 40 cols 140; exec taskpost board").into_std();
    let start = Instant::now();
    let process = PtyProcess::new(command).unwrap();
    let (mut terminal, mut shown) = (process.get_file_handle().unwrap(), Vec::new());
    // The hints are the last line to be drawn.
    while !String::from_utf8_lossy(&shown).contains("keys") {
        let mut chunk = [0; 16 << 10];
        let read = terminal.read(&mut chunk).unwrap();
        shown.extend(&chunk[..read]);
    }
    let took = start.elapsed();
    assert!(String::from_utf8_lossy(&shown).contains("5000"));
    terminal.write_all(b"q").unwrap();
    // Linux ends a terminal's output with an error.
    let _ = terminal.read_to_end(&mut shown);
    took
}
