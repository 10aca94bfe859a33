//! The demo tells its story, with or without a terminal.

use std::path::{Path, PathBuf};

use crate::rig::*;

fn demo(world: &World, args: &[&str]) -> Cmd {
    let program = bin_dir().join("examples/demo");
    assert!(program.exists(), "run `cargo build --example demo`, as a plain `cargo test` does");
    let cache = agents_dir().ancestors().nth(2).map(PathBuf::from).unwrap();
    world.cmd(program, args).env("XDG_CACHE_HOME", cache)
}

pub fn tells_the_story(args: &[&str]) {
    let ran = demo(&World::new(), args).ok().out_has("NOTE_APPENDED:").out_has("LIVE_QUEUED:");
    ran.out_has("| Prices are whole cents").out_has("[USER NOTE]").out_has("migrate-db never ran");
}

#[test]
fn with_the_script_agent() {
    tells_the_story(&[]);
}

#[test]
fn a_viewer_sees_both_panes_and_may_leave_early_with_nothing_left_behind() {
    let world = World::new();
    let terminal = world.tmux().open(demo(&world, &[]));
    terminal.wait_for_all(&["> run-tests", "TASK_CREATED:", "a script agent"]);

    // The demo's children know where its own world is.
    let client =
        world.sh(&format!("ps -A -o ppid= -o pid= | awk '$1 == {} {{print $2}}'", terminal.pid()));
    let home = |pid: &&str| {
        taskpost::internals::process::Process::find(pid.parse().ok()?)?.variable("HOME")
    };
    let scratch_home = client.ok().lines().iter().find_map(home).unwrap();
    assert_ne!(Path::new(&scratch_home), world.home());

    terminal.keys(&["q"]);
    let scratch = Path::new(&scratch_home).parent().unwrap();
    wait_until("the demo's world to go", || !scratch.exists());
    assert_eq!(residents_of(scratch), []);
}
