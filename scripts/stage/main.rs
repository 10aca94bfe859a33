//! The story that `scripts/demo` tells. All in it is real, but for what the model chooses to do.

#[path = "../../tests/rig/mod.rs"]
mod rig;
mod stage;
mod worker;

use rig::{Place, Step, World};
use stage::Stage;
use worker::Worker;

const NOTE: &str = "Prices are whole cents now, not floats.";
const STEER: &str = "don't modify the schema";

fn main() {
    let with_claude = std::env::args().any(|argument| argument == "--claude");
    let world = World::new();
    let repo = world.repo("shop").code_only();
    let (tests, build) = (Step::new(&repo), Step::new(&repo));
    world.program("run-tests", &format!("{}; echo 12 tests passed", tests.command()));
    world.program("build-app", &format!("{}; echo built", build.command()));
    world.program("migrate-db", "touch schema-changed");
    let stage = Stage::open(&repo);

    stage.caption("A scratch repository gets two tasks.");
    stage.run("taskpost init");
    stage.run("taskpost new 'Add discount codes'");
    stage.run("taskpost new 'Store prices in cents'");

    let on_task = repo.here().env("TASKPOST_TASK", "1");
    let worker = if with_claude {
        stage.caption("Claude Code starts on task 1. Its model is a local script.");
        stage.run("taskpost install claude-code");
        Worker::claude(&stage, on_task)
    } else {
        stage.caption("A small script agent starts on task 1.");
        Worker::script(&stage, on_task)
    };
    tests.wait_started();

    stage.caption("While it runs the tests, task 2 sends it a note.");
    let sent = stage.run(&format!("taskpost send 1 --from 2 '{NOTE}'"));
    assert!(sent.contains("LIVE_QUEUED:"), "the note was not queued");
    stage.caption("The note was committed first, so no crash can lose it.");
    stage.run("git log -1 --stat --oneline aitask-data");

    stage.caption("The tests end, and the note arrives as a quoted claim.");
    tests.finish();
    stage.arrived(&worker.receives("PEER NOTE"), NOTE);
    build.wait_started();

    stage.caption("Next it means to drop a column. You tap it on the shoulder.");
    stage.run(&format!("taskpost steer 1 \"{STEER}\""));
    stage.caption("Its next call does not run. It gets your words instead.");
    build.finish();
    stage.arrived(&worker.receives("USER NOTE"), STEER);
    worker.pane().wait_for("leave the schema");
    assert!(!repo.has("schema-changed"), "the steered call ran");

    stage.close(worker.pane(), "The note arrived, and migrate-db never ran.");
}
