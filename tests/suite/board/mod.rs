//! The board and the tmux keys, driven in real terminals.

mod acting;
mod drafting;
mod in_tmux;
mod looking;
mod terminal;

use crate::rig::*;

fn shop() -> Repo {
    let builder = World::new().repo("shop").task("1", "Add a cart").task("2", "Fix the lexer");
    builder.task("3", "Write the docs").branch_layout()
}

/// The board in a terminal of the smallest usual size.
fn board(place: impl Place, args: &[&str]) -> Pane {
    let size = ["new-session", "-x", "80", "-y", "24"];
    let pane = place.here().world().tmux().open_with(&size, place.taskpost(&["board"]).args(args));
    pane.wait_for("? keys");
    pane
}

/// An agent in the middle of a turn on `task`.
fn agent_on(repo: &Repo, task: &str) -> StandIn {
    let agent = StandIn::in_pane(&repo.world().tmux(), repo.here().env("TASKPOST_TASK", task));
    agent.generic("start").ok();
    agent.generic("prompt").ok();
    agent
}

/// Gives the note's id.
fn send(repo: &Repo, from: &str, to: &str, text: &str) -> String {
    repo.taskpost(&["send", to, "--from", from, "--text", text]).ok().field("NOTE_APPENDED", 0)
}

/// Waits for one line that has all of `words`, and gives the screen.
#[track_caller]
fn wait_for_line(pane: &Pane, words: &[&str]) -> String {
    let has_all = |line: &str| words.iter().all(|word| line.contains(word));
    pane.wait_until(&format!("a line with {words:?}"), |screen| screen.lines().any(has_all))
}

#[track_caller]
fn wait_until_gone(pane: &Pane, text: &str) -> String {
    pane.wait_until(&format!("{text:?} to go"), |screen| !screen.contains(text))
}

/// A terminal with a client attached to the session of `pane`. Unlike a pane's own screen, it
/// shows popups and the status line.
fn attach(pane: &Pane) -> Pane {
    let world = pane.tmux().world();
    let attach = ["-u", "TMUX", "tmux", "-u", "attach", "-t", pane.id()];
    let terminal = world.tmux_named("terminal").open(world.cmd("env", &attach));
    wait_until("a client", || pane.format("#{session_attached}") == "1");
    terminal
}
