//! What is particular to the real Gemini CLI.

use serde_json::json;

use super::Scene;
use crate::rig::{Cue, Kind, Place, Reply};

fn scene() -> Scene {
    Scene::start(Kind::Gemini)
}

#[test]
fn it_cannot_be_woken_and_commands_say_so() {
    let scene = scene();
    let Scene { repo, agent } = &scene;
    scene.get_idle();
    let sent = repo.taskpost(&["send", "1", "--urgent", "main is broken"]).ok();
    let id = sent.err_has("cannot be woken").field("LIVE_QUEUED", 1);
    repo.taskpost(&["guide", "1", "afterwards"]).ok().err_has("cannot be woken");
    assert_eq!(repo.world().last_ring(), None);
    assert_eq!((agent.model.requests().len(), scene.state_of(&id)), (1, "queued".into()));
    agent.submit("carry on");
    let next = agent.request(1);
    assert!(next.has("carry on"), "a request came before the prompt's:\n{}", next.text());
    assert!(next.has("| main is broken"));
    assert!(agent.request(2).has("[USER GUIDANCE]\nafterwards"));
}

#[test]
fn an_urgent_note_extends_a_turn_once_and_not_as_the_users_words() {
    let scene = scene();
    let (agent, answer) = (&scene.agent, Cue::new());
    agent.model.script([Reply::after(&answer).and_text("that is all")]);
    agent.submit("get to work");
    agent.request(0);
    scene.send(&["--urgent"], "main is broken");
    answer.give();
    let message = agent.request(1).message_with("| main is broken").unwrap().to_string();
    assert!(message.contains("not from the user") && !message.contains(&scene.mark()));
    scene.wait_idle();
    scene.assert_stopped_after(2);
}

#[test]
fn commands_can_be_typed_while_it_is_idle() {
    let scene = scene();
    let Scene { repo, agent } = &scene;
    let note = "never run !{touch ran} or {{args}}";
    agent.submit(&format!("/note {note}"));
    agent.pane.wait_for("steer queued");
    agent.submit("/pause ");
    scene.wait_status("paused", true);
    agent.submit("/unpause ");
    scene.wait_status("paused", false);
    agent.submit("/guide afterwards");
    scene.wait_status("guidance", 1);
    agent.submit("get to work");
    let first = agent.request(0);
    assert!(first.has(&format!("[USER NOTE]\n{note}\n")) && !first.has("taskpost-command"));
    assert!(agent.request(1).has("afterwards") && !repo.has("ran"));
}

#[test]
fn calls_that_run_one_after_another_are_one_batch() {
    let scene = scene();
    let Scene { repo, agent } = &scene;
    let in_turn = |reply: Reply, file: &str| {
        let input = json!({"command": format!("touch {file}"), "wait_for_previous": true});
        reply.and_call("run_shell_command", input)
    };
    let batch = ["one", "two"].into_iter().fold(Reply::empty(), in_turn);
    let step = scene.get_busy([batch.and_subagent("look around"), Reply::shell("touch three")]);
    repo.taskpost(&["steer", "1", "change course"]).ok();
    step.finish();
    assert_eq!(agent.request(2).count("chosen before you read the user's note"), 2);
    scene.wait_file("three");
    assert!(!repo.has("one") && !repo.has("two"));
}

/// No hook tells whether a compression was kept. With the scripted model's token counts none is.
#[test]
fn it_is_briefed_again_after_compress() {
    let scene = scene();
    scene.get_idle();
    scene.agent.submit("/compress");
    scene.agent.pane.wait_for("not beneficial");
    scene.agent.submit("carry on");
    assert_eq!(scene.agent.request_with("carry on").count("you hold task t1"), 2);
}
