//! What is particular to the real Pi.

use super::Scene;
use crate::rig::Kind;

#[test]
fn it_is_woken_before_its_first_prompt_and_once_after_a_reload() {
    let scene = Scene::start(Kind::Pi);
    let agent = &scene.agent;
    scene.wait_known();
    scene.send(&["--urgent"], "the first");
    assert!(agent.request_with("| the first").has("you hold task t1"));
    scene.wait_idle();

    agent.submit("/reload");
    agent.pane.wait_for("Reloaded");
    scene.send(&["--urgent"], "the second");
    let woken = agent.request_with("| the second");
    assert_eq!(["| the first", "| the second"].map(|text| woken.count(text)), [1, 1]);
}
