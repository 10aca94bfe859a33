//! Real agents whose conversations move between processes or worktrees, or share a process.

use serde_json::json;

use super::codex::cell;
use super::{Scene, shop};
use crate::rig::{AppServer, Cue, Kind, Place, Reply, wait_for};

#[test]
fn claude_code_keeps_its_task_through_the_agents_view() {
    let scene = Scene::start(Kind::ClaudeCode);
    let Scene { repo, agent } = &scene;
    scene.get_idle();
    let before = scene.status();
    agent.pane.keys(&["Left"]);
    agent.pane.wait_for("moved to the background");
    agent.wait_for("the move", || {
        let now = scene.status();
        (now["task"].is_object() && now["pid"] != before["pid"]).then_some(())
    });
    let by_pane = || agent.pane.around(repo).taskpost(&["resume", agent.pane.id()]).run();
    agent.wait_for("the pane to be refused", || {
        by_pane().stderr.contains("no longer shows").then_some(())
    });
    agent.pane.keys(&["Escape"]);
    agent.pane.wait_for("❯ say hello");
    assert_eq!(scene.status()["session"], before["session"]);
    assert_eq!(repo.taskpost(&["resolve", "1"]).ok().field("LIVE_PANE", 0), agent.pane.id());

    scene.send(&[], "a note");
    agent.wait_for("the pane to be taken", || by_pane().stdout.contains("RESUMED").then_some(()));
    agent.pane.around(repo).taskpost(&["steer", agent.pane.id(), "a steer"]).ok();
    repo.taskpost(&["pause", "1"]).ok();
    agent.model.script([Reply::shell("touch ran")]);
    agent.submit("carry on");
    let request = agent.request_with("carry on");
    assert!(request.has("| a note") && request.has("[USER NOTE]\na steer"), "{}", request.text());
    scene.wait_paused(1, &["ran"]);
    repo.taskpost(&["resume", "1"]).ok();
    scene.wait_idle();
    scene.send(&["--urgent"], "wake up");
    agent.request_with("| wake up");
}

#[test]
fn claude_code_takes_the_turn_that_was_due_when_it_moved() {
    let scene = Scene::start(Kind::ClaudeCode);
    let Scene { repo, agent } = &scene;
    scene.get_idle();
    let reply = Cue::new();
    agent.model.script([Reply::after(&reply).and_text("finished")]);
    agent.submit("take your time");
    agent.request_with("take your time");
    repo.taskpost(&["guide", "1", "then this"]).ok();
    agent.pane.keys(&["Left"]);
    agent.pane.wait_for("Backgrounding");
    reply.give();
    agent.request_with("[USER GUIDANCE]\nthen this");
    scene.wait_idle();
    repo.world().wait_for_hooks_to_end();

    // The process that it left must have no session under the same name.
    let name = scene.status()["session"].take();
    repo.taskpost(&["guide", name.as_str().unwrap(), "by its name"]).ok();
    agent.request_with("[USER GUIDANCE]\nby its name");
}

#[test]
fn claude_codes_background_jobs_take_no_task_from_their_daemon() {
    let repo = shop();
    repo.taskpost(&["install", "claude-code"]).ok();
    repo.taskpost(&["steer", "1", "only for task one"]).ok();
    repo.world().expect_residents();
    let launch = Kind::ClaudeCode.at(&repo);
    for (task, prompt) in [("1", "first-job"), ("2", "second-job")] {
        launch.command().env("TASKPOST_TASK", task).args(&["--bg", prompt]).ok();
        let asked = || launch.model.requests().into_iter().find(|request| request.has(prompt));
        let request = wait_for(prompt, asked);
        assert!(request.has("taskpost is installed") && !request.has("you hold task"));
    }
    assert!(!launch.model.saw("only for task one"));
    repo.taskpost(&["status"]).ok().out_has("t1:");
}

#[test]
fn one_codex_server_keeps_the_threads_of_two_repositories_apart() {
    let shop = shop();
    let other = shop.world().repo("other").task("1", "billing").task("2", "tax").branch_layout();
    shop.taskpost(&["install", "codex"]).ok();
    let launch = Kind::Codex.at(&shop);
    let mut server = AppServer::start(launch.command().cwd(shop.world().home()));
    let [first, second] = [&shop, &other].map(|repo| {
        repo.taskpost(&["claim", "1"]).ok();
        let settings = json!({"cwd": repo.dir(), "approvalPolicy": "never"});
        server.call("thread/start", settings)["thread"]["id"].take()
    });
    let mut turn = |thread| {
        server.turn(thread);
        launch.model.requests().pop().unwrap()
    };
    assert!(turn(&first).has("\"cart\""));
    shop.taskpost(&["send", "1", "--from", "2", "a note for the shop"]).ok();
    shop.taskpost(&["steer", "1", "a steer for the shop"]).ok();

    let send = r#"await tools.mcp__taskpost__send({to: ["2"], text: "sent in the other"});"#;
    launch.model.script([cell(send)]);
    let told = turn(&second);
    assert!(told.has("\"billing\"") && !told.has("for the shop"), "{}", told.text());
    assert!(other.task_file("2").contains("sent in the other"));
    assert!(!shop.task_file("2").contains("sent in the other"));
    let told = turn(&first);
    assert!(told.has("a note for the shop") && told.has("a steer for the shop"));
}

#[test]
fn a_fork_in_pi_is_told_that_it_holds_no_task() {
    let scene = Scene::start(Kind::Pi);
    let Scene { repo, agent } = &scene;
    scene.get_idle();
    agent.submit("/clone");
    agent.wait_for("the fork", || scene.status()["task"].is_null().then_some(()));
    repo.taskpost(&["send", "1", "for the original"]).ok().out_has("LIVE_NONE");
    agent.submit("go on in the fork");
    let request = agent.request_with("go on in the fork");
    assert!(request.has("is a fork. You hold no task") && !request.has("for the original"));
}
