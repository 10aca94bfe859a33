//! What is particular to the real Codex: its daemon, its code mode and its trust in hooks.

use serde_json::{Value, json};

use super::Scene;
use crate::rig::{Agent, Cue, Kind, Place, Reply, Step, World, trust_codex_hooks, with_node};

const HOOKS: &str = ".codex/hooks.json";
const CONFIG: &str = ".codex/config.toml";

fn scene() -> Scene {
    Scene::start(Kind::Codex)
}

fn embedded() -> Scene {
    Scene::start_with(Kind::Codex, |launch| launch.flags(&["--no-daemon"]))
}

pub fn cell(script: impl Into<String>) -> Reply {
    Reply::call("exec", script.into().into())
}

/// The only kind of call that Codex asks a person about.
pub fn outside_the_sandbox(command: &str) -> Reply {
    let input =
        json!({"cmd": command, "sandbox_permissions": "require_escalated", "justification": "?"});
    cell(format!("await tools.exec_command({input});"))
}

fn role_of(agent: &Agent, text: &str) -> Value {
    agent.request_with(text).message_with(text).unwrap()["role"].clone()
}

fn faults(scene: &Scene) -> String {
    std::fs::read_to_string(scene.repo.world().state_dir().join("faults.log")).unwrap_or_default()
}

#[test]
fn two_panes_under_one_daemon_get_only_their_own() {
    let scene = scene();
    let Scene { repo, agent: first } = &scene;
    scene.get_idle();
    let second = Kind::Codex.at(repo.here().env("TASKPOST_TASK", "2")).start();
    // Before its first prompt the second pane is no session, though its parents are the first's.
    second.submit("!taskpost steer . too-early");
    second.pane.wait_for("STEER_ERROR:");
    second.submit("hello from the second");
    assert!(second.request_with("hello from the second").has("you hold task t2"));
    for (task, agent) in [("1", first), ("2", &second)] {
        assert_eq!(repo.taskpost(&["resolve", task]).ok().field("LIVE_PANE", 0), agent.pane.id());
    }

    second.submit("!taskpost steer . typed in the second");
    second.pane.wait_for("STEER_QUEUED:");
    repo.taskpost(&["send", "2", "--urgent", "for-pane-two"]).ok();
    scene.send(&["--urgent"], "for-pane-one");
    second.request_with("[USER NOTE]\ntyped in the second");
    second.request_with("| for-pane-two");
    first.request_with("| for-pane-one");
    for text in ["for-pane-two", "typed in the second", "too-early"] {
        assert!(!first.model.saw(text), "{text}");
    }
    assert!(!second.model.saw("for-pane-one"));

    // The daemon outlives the pane that started it, and so does that pane's thread.
    first.kill();
    let requests = first.model.requests().len();
    repo.taskpost(&["send", "1", "--urgent", "unseen"]).ok().out_has("LIVE_NONE:holder_dead");
    repo.taskpost(&["send", "2", "--urgent", "still here"]).ok();
    second.request_with("| still here");
    assert_eq!(first.model.requests().len(), requests);
    assert_eq!(faults(&scene), "");
}

#[test]
fn a_turn_that_outlives_its_pane_uses_nothing_up() {
    let scene = scene();
    let step = scene.get_busy([Reply::shell("true")]);
    scene.repo.taskpost(&["steer", "1", "for whoever is next"]).ok();
    scene.agent.kill();
    step.finish();
    assert!(!scene.agent.request(2).has("for whoever is next"));
    let next = Kind::Codex.at(scene.repo.here().env("TASKPOST_TASK", "1")).start();
    next.submit("take over");
    assert!(next.request(0).has("for whoever is next"));
}

#[test]
fn after_a_new_conversation_the_one_on_screen_is_woken() {
    let scene = scene();
    let agent = &scene.agent;
    scene.get_idle();
    agent.submit("/new");
    agent.pane.wait_for("Use current Git worktree");
    agent.pane.keys(&["Enter"]);
    agent.pane.wait_until("a clear screen", |screen| !screen.contains("say hello"));
    agent.wait_ready();
    agent.model.script([Reply::text("seen on screen")]);
    scene.send(&["--urgent"], "wake up");
    let woken = agent.request_with("| wake up");
    assert!(!woken.has("say hello") && woken.has("you hold task t1"), "{}", woken.text());
    agent.pane.wait_for("seen on screen");
}

#[test]
fn an_urgent_note_never_has_the_users_role() {
    let scene = scene();
    let (agent, answer) = (&scene.agent, Cue::new());
    agent.model.script([Reply::after(&answer).and_text("that is all")]);
    agent.submit("get to work");
    agent.request(0);
    scene.send(&["--urgent"], "as the turn ends");
    answer.give();
    assert_eq!(role_of(agent, "| as the turn ends"), "developer");
    scene.wait_idle();
    scene.send(&["--urgent"], "while idle");
    assert_eq!(role_of(agent, "| while idle"), "developer");
    assert_eq!(agent.request(2).count("taskpost started this turn"), 2);
}

#[test]
fn a_turn_that_failed_unreported_does_not_block_a_loop() {
    let scene = scene();
    let Scene { repo, agent } = &scene;
    agent.model.script([Reply::error(400, json!({"error": {"message": "bad luck"}}))]);
    agent.submit("get to work");
    agent.pane.wait_for("bad luck");
    repo.taskpost(&["loop", "1", "--prompt", "try again", "--max", "2"]).ok();
    assert_eq!(agent.request_with("iteration 2 of 2").count("try again"), 2);
}

#[test]
fn without_the_daemon_it_is_steered_and_woken() {
    let scene = embedded();
    let Scene { repo, agent } = &scene;
    let step = scene.get_busy([Reply::shell("touch one")]);
    assert_eq!(repo.taskpost(&["resolve", "1"]).ok().field("LIVE_PANE", 0), agent.pane.id());
    agent.submit("!taskpost steer . leave it");
    agent.pane.wait_for("STEER_QUEUED:");
    step.finish();
    agent.request_with("[USER NOTE]\nleave it");
    scene.wait_idle();
    assert!(!repo.has("one"));

    agent.draft("half a thought");
    for text in ["first of two", "second of two"] {
        scene.send(&["--urgent"], text);
    }
    assert_eq!(role_of(agent, "| second of two"), "developer");
    scene.wait_idle();
    repo.taskpost(&["guide", "1", "now the docs"]).ok();
    agent.request_with("[USER GUIDANCE]\nnow the docs");
    assert!(!agent.pane.wait_for("half a thought").contains("no extra turn"));
    assert_eq!(faults(&scene), "");
}

#[test]
fn a_note_holds_a_batch_of_direct_calls() {
    let repo = World::new().repo("shop").task("1", "cart").branch_layout();
    let direct = "model = \"gpt-5.5\"\n[notice.model_migrations]\n\"gpt-5.5\" = \"gpt-6-sol\"\n";
    repo.world().write(CONFIG, direct);
    repo.taskpost(&["install", "codex"]).ok();
    let agent = Kind::Codex.at(repo.here().env("TASKPOST_TASK", "1")).start();
    let scene = Scene { repo, agent };
    let batch = Reply::shells(["touch one", "touch two", "touch three"]);
    let step = scene.get_busy([batch, Reply::shell("touch next")]);
    assert!(!scene.agent.request(0).tools().contains(&"exec"));
    scene.repo.taskpost(&["steer", "1", "hold on"]).ok();
    step.finish();
    scene.wait_file("next");
    assert_eq!(scene.agent.request(2).count("chosen before you read the user's note"), 2);
    assert!(["one", "two", "three"].iter().all(|name| !scene.repo.has(name)));
}

#[test]
fn a_script_that_swallows_errors_cannot_lose_a_note() {
    let scene = scene();
    let swallowing = cell(
        "await Promise.allSettled(['one', 'two'].map(name => \
         tools.exec_command({cmd: `touch ${name}`}))); \
         try { await tools.exec_command({cmd: 'touch three'}); } catch {}",
    );
    let step = scene.get_busy([swallowing]);
    scene.repo.taskpost(&["steer", "1", "hold on"]).ok();
    step.finish();
    assert_eq!(scene.agent.request(2).count("[USER NOTE]\nhold on"), 1);
    assert!(["one", "two", "three"].iter().all(|name| !scene.repo.has(name)));
}

/// Typed text makes a paused script yield, and the model is asked again.
#[test]
fn a_note_holds_every_reply_that_came_during_a_pause() {
    let scene = scene();
    let Scene { repo, agent } = &scene;
    let replies =
        [Reply::shell("touch one"), Reply::shells(["touch two", "touch three"]), Reply::text("ok")];
    let step = scene.get_busy(replies);
    repo.taskpost(&["pause", "1"]).ok();
    step.finish();
    scene.wait_paused(1, &["one"]);
    agent.submit("are you there");
    agent.request(2);
    // Codex runs a reply's scripts one after another, so the third call has not begun.
    scene.wait_paused(2, &["one", "two", "three"]);
    repo.taskpost(&["steer", "1", "hold on"]).ok();
    repo.taskpost(&["resume", "1"]).ok();
    agent.request_with("[USER NOTE]\nhold on");
    scene.wait_idle();
    repo.world().wait_for_hooks_to_end();
    assert!(["one", "two", "three"].iter().all(|name| !repo.has(name)));
}

#[test]
fn a_run_without_a_terminal_takes_its_notes_and_ends() {
    let repo = World::new().repo("shop").task("1", "cart").branch_layout();
    repo.taskpost(&["install", "codex"]).ok();
    let launch = Kind::Codex.at(repo.here().env("TASKPOST_TASK", "1"));
    let step = Step::new(&repo);
    launch.model.script([Reply::shell(step.command())]);
    let running = launch.command().args(&["exec", "get to work"]).spawn();
    step.wait_started();
    repo.taskpost(&["guide", "1", "one more thing"]).ok();
    repo.taskpost(&["send", "1", "by the way"]).ok().out_has("LIVE_QUEUED:codex-");
    step.finish();
    running.wait().exits(0);
    assert!(launch.model.request(1).has("| by the way"));
    assert!(launch.model.request(2).has("one more thing"));
}

#[test]
fn untrusted_hooks_inject_nothing_and_trust_survives_a_reinstall() {
    let repo = World::new().repo("shop").task("1", "cart").branch_layout();
    let (home, here) = (repo.world(), with_node(&repo));
    here.taskpost(&["install", "codex"]).ok().err_has("until you trust them");
    repo.taskpost(&["claim", "1"]).ok();
    let run = |launch: crate::rig::Launch| {
        launch.command().args(&["exec", "get to work"]).ok();
        launch.model.saw("| waiting")
    };
    let id = repo.taskpost(&["send", "1", "waiting"]).ok().field("NOTE_APPENDED", 0);
    assert!(!run(Kind::Codex.at(&repo).without_hook_trust()));
    assert_eq!(repo.taskpost(&["trace", &id, "--json"]).ok().json()["state"], "stored");
    here.taskpost(&["doctor"]).run().out_has("skips the hooks until you trust them");

    trust_codex_hooks(&repo);
    here.taskpost(&["doctor"]).run().out_has("configured, but never seen running");
    let (hooks, config) = (home.read(HOOKS), home.read(CONFIG));
    here.taskpost(&["install", "codex"]).ok();
    assert_eq!((home.read(HOOKS), home.read(CONFIG)), (hooks, config));
    assert!(run(Kind::Codex.at(&repo).without_hook_trust()));
    here.taskpost(&["doctor"]).run().out_has("configured, and seen running");
}

#[test]
fn foreign_hooks_keep_their_place_and_their_trust() {
    let repo = World::new().repo("shop").code_only();
    let home = repo.world();
    let theirs = r#"{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo from-theirs"}]}]}}"#;
    home.write(HOOKS, theirs);
    home.write(CONFIG, "# Mine.\nmodel_verbosity = 'low'  # terse\n");
    trust_codex_hooks(&repo);
    let config = home.read(CONFIG);

    home.taskpost(&["install", "codex"]).ok();
    let installed = (home.read(HOOKS), home.read(CONFIG));
    assert!(installed.1.starts_with(&config), "{}", installed.1);
    home.taskpost(&["install", "codex"]).ok();
    assert_eq!((home.read(HOOKS), home.read(CONFIG)), installed);
    home.taskpost(&["uninstall", "codex"]).ok();
    assert_eq!((home.read(HOOKS), home.read(CONFIG)), (theirs.into(), config));

    home.taskpost(&["install", "codex"]).ok();
    let launch = Kind::Codex.at(&repo).without_hook_trust();
    launch.command().args(&["exec", "hello"]).ok();
    assert!(launch.model.saw("from-theirs"));
    assert!(launch.model.saw("aitask-note"), "the skill is listed");
}
