//! The benchmarks. `scripts/bench` builds and installs what they time, then runs this.

#[path = "../../tests/rig/mod.rs"]
mod rig;

mod agents;
mod board;
mod hcom;
mod hook;
mod mcp;
mod measure;
mod query;
mod send;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use self::table::Table;

/// A note that names no file.
const TEXT: &str = "the parser moved to its own module, rebase before you edit it";

type Group = (&'static str, fn(&mut Table));

const GROUPS: [Group; 11] = [
    ("hook", hook::against_hcom),
    ("crowd", hook::in_a_crowd),
    ("send", send::against_git),
    ("broadcast", send::to_many_tasks),
    ("remote", send::while_the_remote_hangs),
    ("senders", send::many_at_once),
    ("tmux", query::against_tmux),
    ("scan", query::against_grep),
    ("board", board::opening),
    ("mcp", mcp::each_call),
    ("agents", agents::each_agent),
];

fn main() -> ExitCode {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    let names = GROUPS.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("error: there is no group {unknown}\nhint: the groups are {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    let mut table = Table::begin();
    for (name, run) in GROUPS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            run(&mut table);
        }
    }
    table.end()
}

/// A folder that `scripts/bench` names.
fn given(variable: &str) -> PathBuf {
    taskpost::internals::env::path(variable).expect("this is run by scripts/bench")
}
