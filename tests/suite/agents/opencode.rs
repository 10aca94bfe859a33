//! What is particular to the real OpenCode.

use super::Scene;
use crate::rig::{Cue, Kind, Launch, Place, Reply, World};

#[test]
fn a_wake_keeps_plan_mode_and_the_model() {
    let flags = ["--agent", "plan", "--model", "scripted/two"];
    let scene = Scene::start_with(Kind::OpenCode, |launch| launch.flags(&flags));
    scene.get_idle();
    scene.send(&["--urgent"], "main is broken");
    let woken = scene.agent.request_with("| main is broken");
    assert!(woken.message_with("main is broken").unwrap().to_string().contains("Plan Mode"));
    assert!(!woken.has("from plan to build"));
    assert_eq!(woken.body["model"], "two");
}

#[test]
fn before_its_first_prompt_it_cannot_be_woken_and_says_so() {
    let scene = Scene::start(Kind::OpenCode);
    scene.wait_known();
    scene.repo.taskpost(&["guide", "1", "afterwards"]).ok().err_has("cannot be woken");
    scene.agent.submit("say hello");
    assert!(!scene.agent.request(0).has("afterwards"));
    assert!(scene.agent.request(1).has("[USER GUIDANCE]\nafterwards"));
}

#[test]
fn a_rejected_permission_stops_a_loop() {
    let scene = Scene::start_with(Kind::OpenCode, Launch::asking_permission);
    let Scene { repo, agent } = &scene;
    agent.model.script([Reply::shell("touch asked")]);
    agent.submit("get to work");
    agent.pane.wait_for("Permission required");
    repo.taskpost(&["loop", "1", "--prompt", "go on", "--max", "5"]).ok();
    agent.pane.keys(&["Escape"]);
    scene.wait_idle();
    assert!(scene.status()["loop"].is_null());
    scene.assert_stopped_after(1);
    assert!(!agent.model.saw("iteration 1 of 5"));
}

#[test]
fn a_command_of_the_users_keeps_its_name() {
    let repo = World::new().repo("shop").task("1", "cart").branch_layout();
    repo.world().write(".config/opencode/commands/note.md", "Their own: $ARGUMENTS\n");
    repo.taskpost(&["install", "opencode"]).ok();
    let agent = Kind::OpenCode.at(&repo).start();
    agent.submit("/taskpost-note ours");
    agent.pane.wait_for("steer queued");
    // The first command opens a conversation, whose screen has an input box of its own.
    agent.pane.wait_for("New session");
    agent.wait_for_keys();
    agent.submit("/note theirs");
    assert!(agent.request_with("Their own: theirs").has("[USER NOTE]\nours"));
}

#[test]
fn text_typed_during_a_loop_shows_no_failure() {
    let scene = Scene::start(Kind::OpenCode);
    let Scene { repo, agent } = &scene;
    let turn_end = Cue::new();
    let step = scene.get_busy([Reply::text("still working").and_wait(&turn_end)]);
    repo.taskpost(&["loop", "1", "--prompt", "go on", "--max", "1"]).ok();
    let wait_without_failure = |text: &str| {
        agent.pane.wait_until(text, |screen| {
            assert!(!screen.contains("Failed"), "{screen}");
            screen.contains(text)
        });
    };
    for (number, text) in [(1, "mind the cache"), (2, "and the index")] {
        agent.submit(text);
        wait_without_failure(&format!("guidance queued as number {number}"));
    }
    // OpenCode shows a failure as soon as the plugin is done with the text, which is before it
    // can show the model's next reply. The turn stays open, or a later toast could cover it.
    step.finish();
    wait_without_failure("still working");
    turn_end.give();
    agent.request_with("[USER GUIDANCE]\nand the index");
    scene.wait_idle();
    agent.pane.keys(&["C-d"]);
    agent.wait_for("it to exit", || scene.status().is_null().then_some(()));
}
