//! What is particular to the real Claude Code.

use super::Scene;
use crate::rig::{Cue, Kind, Place, Reply, Step};

fn scene() -> Scene {
    Scene::start(Kind::ClaudeCode)
}

#[test]
fn the_largest_note_arrives_whole_and_the_next_follows() {
    let scene = scene();
    let step = scene.get_busy([Reply::shell("true")]);
    let bodies = ["a", "b"].map(|letter| letter.repeat(8192));
    bodies.iter().for_each(|body| drop(scene.send(&[], body)));
    step.finish();
    let last = scene.agent.request(2);
    assert!(scene.agent.request(1).has(&bodies[0]));
    assert_eq!(bodies.map(|body| last.count(&body)), [1, 1]);
}

#[test]
fn a_cleared_context_is_briefed_again_and_can_still_be_woken_after_a_cd() {
    let scene = scene();
    let agent = &scene.agent;
    scene.send(&[], "still unread");
    scene.get_idle();
    agent.submit("/clear");
    agent.pane.wait_until("a clear screen", |screen| !screen.contains("say hello"));
    agent.model.script([Reply::shell("cd src")]);
    agent.submit("start over");
    let fresh = agent.request_with("start over");
    assert!(!fresh.has("say hello") && fresh.has("you hold task t1"));
    assert_eq!(fresh.count("still unread"), 1);
    scene.wait_idle();
    scene.send(&["--urgent"], "wake up");
    agent.request_with("| wake up");
}

#[test]
fn a_prompt_that_esc_takes_back_loses_none_of_its_mail() {
    let scene = scene();
    let agent = &scene.agent;
    scene.get_idle();
    scene.send(&[], "a note");
    scene.repo.taskpost(&["steer", "1", "a steer"]).ok();
    let never = Cue::new();
    agent.model.script([Reply::after(&never)]);
    agent.submit("a tpyo");
    agent.request_with("a tpyo");
    agent.interrupt();
    scene.wait_idle();
    agent.pane.keys(&["C-u"]);
    agent.pane.wait_until("an empty input box", |screen| !screen.contains("a tpyo"));
    agent.submit("corrected");
    let request = agent.request_with("corrected");
    assert_eq!(["| a note", "[USER NOTE]\na steer"].map(|text| request.count(text)), [1, 1]);
}

#[test]
fn pause_and_guidance_can_be_typed() {
    let scene = scene();
    let step = scene.get_busy([Reply::shell("touch held")]);
    scene.agent.submit("/pause");
    scene.wait_status("paused", true);
    scene.agent.submit("/guide afterwards");
    scene.wait_status("guidance", 1);
    step.finish();
    scene.agent.request(1);
    scene.agent.submit("/unpause");
    scene.agent.request_with("[USER GUIDANCE]\nafterwards");
    assert!(scene.repo.has("held"));
}

#[test]
fn a_loop_outlasts_the_limit_on_extending_a_turn() {
    let scene = scene();
    scene.get_idle();
    scene.repo.taskpost(&["loop", "1", "--prompt", "think it over", "--max", "12"]).ok();
    assert_eq!(scene.agent.request_with("iteration 12 of 12").count("think it over"), 12);
}

#[test]
fn an_agent_that_it_starts_gets_neither_its_task_nor_its_notes() {
    let scene = scene();
    let agent = &scene.agent;
    let step = Step::new(&scene.repo);
    agent.model.script([Reply::shell(format!("{}; claude -p nested-prompt", step.command()))]);
    agent.submit("get to work");
    step.wait_started();
    scene.send(&[], "for the parent");
    step.finish();
    let nested = agent.request(1);
    assert!(!nested.has("get to work") && nested.has("nested-prompt"));
    assert!(!nested.has("for the parent") && !nested.has("you hold task"), "{}", nested.text());
    assert!(agent.request(2).has("| for the parent"));
}

#[test]
fn it_claims_replies_and_acknowledges_from_its_shell() {
    let scene = scene();
    let Scene { repo, agent } = &scene;
    let id =
        repo.taskpost(&["send", "2", "--from", "1", "left for you"]).ok().field("NOTE_APPENDED", 0);
    let answer = format!("taskpost send --reply-to {id} noted && taskpost ack {id}");
    agent.model.script([Reply::shell("taskpost claim 2"), Reply::shell(answer)]);
    agent.submit("take task 2");
    let claimed = agent.request(1);
    assert!(claimed.has("you hold task t2") && claimed.has("| left for you"), "{}", claimed.text());
    agent.request(2);
    assert!(repo.task_file("1").contains("from=t2 from_verified=yes"));
    assert!(repo.task_file("1").contains(&format!("> | Re: {id}\n> | noted\n")));
    assert!(repo.task_file("2").contains(&format!("mode=auto ids={id}")));
}

#[test]
fn the_demo_tells_its_story_with_it() {
    crate::demo::tells_the_story(&["--claude"]);
}
