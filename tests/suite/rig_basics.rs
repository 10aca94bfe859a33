//! The rig keeps the promises that other tests lean on.

use taskpost::internals::process::Process;

use crate::rig::*;

#[test]
fn a_world_passes_on_nothing_of_the_callers_environment() {
    let world = World::new();
    let printed = world.cmd("env", &[]).ok();
    let names: Vec<_> = printed.lines().iter().map(|l| l.split('=').next().unwrap()).collect();
    assert_eq!(names, world.environment().keys().collect::<Vec<_>>());
    world.sh("command -v taskpost").ok().out_has(bin_dir().to_str().unwrap());
}

#[test]
fn task_data_is_committed_in_either_layout() {
    let world = World::new();
    let legacy = world.repo("legacy").task("1_2", "Add a cart").legacy_layout();
    let branch = world.repo("branch").task("1_2", "Add a cart").branch_layout().with_origin();
    for repo in [&legacy, &branch] {
        assert!(repo.data().git(&["ls-files"]).contains("aitasks/t1/t1_2_add_a_cart.md"));
        assert_eq!(repo.task_file("1_2"), task_text("Add a cart"));
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
    }
    assert_eq!(branch.origin().git(&["log", "-1", "--format=%s", "aitask-data"]), "tasks");
}

#[test]
fn a_stand_in_is_the_parent_of_its_commands() {
    let world = World::new();
    let agent = StandIn::in_pane(&world.tmux(), world.here().env("WHO", "it's me"));
    assert_eq!(agent.process().variable("WHO").unwrap(), "it's me");

    let running = agent.cmd("sleep", &["600"]).spawn();
    let ran = agent.sh("echo $PPID $TMUX_PANE; cat; exit 10").stdin("payload").run();
    ran.exits(10).out_is(&format!("{} %0\npayload", agent.pid()));
    running.kill().exits(137);

    let all = agent.at_once((0..8).map(|code| agent.tool(&format!("(exit {code})"))));
    assert!(all.iter().map(|ran| ran.code).eq(0..8));

    let nested = StandIn::start(&agent);
    assert_eq!(&nested.process().lineage()[1], agent.process());
    nested.kill();
    assert!(!nested.process().is_alive());
}

#[test]
fn a_world_ends_what_was_started_in_it() {
    let world = World::new();
    let pane = world.tmux().shell(&world);
    pane.enter("(nohup sleep 600 >/dev/null 2>&1 &) ; echo started$((1 + 1));");
    pane.wait_for("started2");
    let (root, residents) = (world.root().to_owned(), world.residents());
    assert!(residents.len() >= 3, "a server, a shell and an orphan: {residents:?}");

    drop((world, pane));
    assert!(!residents.iter().any(Process::is_alive));
    assert!(!root.exists());
}
