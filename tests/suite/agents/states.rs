//! Every way in which a turn can end or be left, taken one after another in one run of each agent.
//! After each, `status` must come to the right state, and the agent must still start a turn.

use std::time::Duration;

use serde_json::{Value, json};

use super::Scene;
use crate::rig::{Cue, Kind, Lane, Launch, Place, Reply, Step, poll};

/// The point in a turn at which the person acts.
#[derive(Clone, Copy, Debug, PartialEq)]
enum During {
    Reply,
    /// A slow command, which the person has allowed if the agent asked.
    Tool,
    Pause,
    Permission,
    SubagentsPermission,
    Question,
    /// The model's API refuses the request, which ends the turn.
    Error,
}

/// What the person does there.
#[derive(Clone, Copy, Debug)]
enum Act {
    Nothing,
    Interrupt,
    Keys(&'static [&'static str]),
    /// This key, which selects an answer, and then Enter.
    Choose(&'static str),
    /// Esc, and Enter once the screen shows this.
    EscAndConfirm(&'static str),
    Submit(&'static str),
    /// A command that the agent keeps until the turn has ended by itself.
    Queue(&'static str),
}

use Act::{Choose, EscAndConfirm, Interrupt, Keys, Nothing, Queue, Submit};

const ESC: Act = Keys(&["Escape"]);
const CTRL_C: Act = Keys(&["C-c"]);

#[test]
fn claude_code_is_never_stuck() {
    go_through(
        &asking(Kind::ClaudeCode),
        &[
            (During::Permission, ESC),
            (During::Permission, Choose("4")),
            (During::Question, ESC),
            (During::Reply, Interrupt),
            (During::Reply, CTRL_C),
            (During::Reply, Queue("/compact")),
            (During::Reply, Queue("/clear")),
            (During::Tool, Interrupt),
            (During::Pause, Interrupt),
            (During::Error, Nothing),
            (During::SubagentsPermission, ESC),
        ],
    );
}

#[test]
fn claude_code_is_never_stuck_without_its_mod() {
    let scene = Scene::start_with(Kind::ClaudeCode, |launch| {
        std::fs::remove_dir_all(launch.world().path(".claude/skills/taskpost/hooks")).unwrap();
        launch.asking_permission()
    });
    go_through(&scene, &[(During::Permission, ESC), (During::Tool, Interrupt)]);
}

#[test]
fn codex_is_never_stuck() {
    go_through(
        &asking(Kind::Codex),
        &[
            (During::Permission, ESC),
            (During::Permission, Keys(&["3"])),
            (During::Permission, CTRL_C),
            (During::Reply, Interrupt),
            (During::Tool, Interrupt),
            (During::Pause, Interrupt),
            (During::Error, Nothing),
            (During::Question, ESC),
        ],
    );
}

#[test]
fn opencode_is_never_stuck() {
    go_through(
        &asking(Kind::OpenCode),
        &[
            (During::Permission, ESC),
            (During::Permission, Choose("Left")),
            (During::Question, ESC),
            (During::Reply, Interrupt),
            (During::Tool, Interrupt),
            (During::Pause, Interrupt),
            (During::Error, Nothing),
            (During::Reply, Queue("/compact")),
            (During::SubagentsPermission, EscAndConfirm("Reject permission")),
            (During::Reply, Queue("/new")),
        ],
    );
}

#[test]
fn opencode_is_idle_after_a_command_in_a_new_conversation_while_the_old_one_runs() {
    let scene = Scene::start(Kind::OpenCode);
    let agent = &scene.agent;
    let _never_finished = scene.get_busy([]);
    agent.submit("/new");
    agent.pane.wait_until("a clear screen", |screen| !screen.contains("get to work"));
    agent.wait_for_keys();
    agent.submit("/note start afresh");
    scene.wait_idle();
}

#[test]
fn gemini_is_never_stuck() {
    go_through(
        &asking(Kind::Gemini),
        &[
            (During::Pause, Interrupt),
            (During::Permission, ESC),
            (During::Permission, Keys(&["3"])),
            (During::Question, ESC),
            (During::Reply, Interrupt),
            (During::Reply, CTRL_C),
            (During::Tool, Interrupt),
            (During::Error, Nothing),
        ],
    );
}

#[test]
fn gemini_is_unknown_in_a_turn_if_its_title_says_nothing() {
    let scene = Scene::start_with(Kind::Gemini, |launch| {
        launch.world().write(".gemini/settings.json", r#"{"ui": {"dynamicWindowTitle": false}}"#);
        launch
    });
    let step = scene.get_busy([]);
    scene.wait_status("activity", "unknown");
    step.finish();
    scene.wait_idle();
}

#[test]
fn pi_is_never_stuck() {
    go_through(
        &asking(Kind::Pi),
        &[
            (During::Reply, Interrupt),
            (During::Tool, Interrupt),
            (During::Pause, Interrupt),
            (During::Error, Nothing),
            (During::Tool, Submit("/new")),
            (During::Reply, Submit("/new")),
            (During::Tool, Submit("/compact")),
            (During::Reply, Queue("/reload")),
        ],
    );
}

fn asking(kind: Kind) -> Scene {
    Scene::start_with(kind, Launch::asking_permission)
}

fn go_through(scene: &Scene, ways: &[(During, Act)]) {
    let Scene { repo, agent } = scene;
    for (round, &(during, act)) in ways.iter().enumerate() {
        println!("during {during:?}: {act:?}");
        let (reply, step) = (Cue::new(), Step::new(repo));
        reach(scene, during, &format!("prompt-{round}-"), &reply, &step);
        match act {
            Nothing => {}
            Interrupt => agent.interrupt(),
            Keys(keys) => keys.iter().for_each(|key| agent.pane.keys(&[key])),
            Choose(key) => {
                agent.pane.keys(&[key]);
                // Agents can ignore an Enter that comes just after their prompt has opened.
                let is_answered = || scene.status()["activity"] != "awaiting-permission";
                agent.wait_for("the answer to be taken", || {
                    agent.pane.keys(&["Enter"]);
                    poll(Duration::from_secs(1), || is_answered().then_some(()))
                });
            }
            EscAndConfirm(shown) => {
                agent.pane.keys(&["Escape"]);
                agent.pane.wait_for(shown);
                agent.pane.keys(&["Enter"]);
            }
            Submit(command) => agent.submit(command),
            Queue(command) => {
                agent.submit(command);
                reply.give();
            }
        }
        // Gemini CLI 0.72.0 leaves a cancelled call's hook running, and is busy until that ends.
        if (agent.kind, during) == (Kind::Gemini, During::Pause) {
            agent.wait_interrupted();
            repo.taskpost(&["resume", "1"]).ok();
        }
        scene.wait_idle();
        reply.give();
        step.finish();
        if scene.status()["paused"] == true {
            repo.taskpost(&["resume", "1"]).ok();
        }
        if agent.kind != Kind::Gemini {
            wake(scene, round);
        }
    }
}

/// Starts a turn, takes it to the given point, and checks the state there.
fn reach(scene: &Scene, during: During, prompt: &str, reply: &Cue, step: &Step) {
    let Scene { repo, agent } = scene;
    let shell = match agent.kind {
        Kind::Codex => super::codex::outside_the_sandbox(&step.command()),
        _ => Reply::shell(step.command()),
    };
    agent.model.script([match during {
        During::Reply => Reply::text("let me think").and_wait(reply),
        During::Tool | During::Permission => shell,
        During::SubagentsPermission => {
            agent.model.script_in(Lane::Subagent, [shell]);
            Reply::subagent("look around")
        }
        During::Pause => Reply::after(reply).and_shell(step.command()),
        During::Question => question(agent.kind),
        During::Error => {
            // Claude Code 2.1.358 tries a refused request again.
            let error = Reply::error(400, json!({"error": {"message": "bad luck"}}));
            agent.model.otherwise(error.clone());
            error
        }
    }]);
    if (agent.kind, during) == (Kind::Codex, During::Question) {
        // Codex asks questions only in plan mode.
        agent.submit("/plan");
        agent.pane.wait_for("Plan mode");
    }
    agent.submit(prompt);
    agent.request_with(prompt);
    let wait_asked = |shown: &str| {
        agent.pane.wait_for(shown);
        scene.wait_status("activity", "awaiting-permission");
    };
    let wait_for_permission = || {
        super::cases::move_about_the_permission_prompt(agent);
        scene.wait_status("activity", "awaiting-permission");
    };
    match during {
        During::Reply => scene.wait_status("activity", "working"),
        During::Tool => {
            if agent.kind != Kind::Pi {
                wait_for_permission();
                // OpenCode 1.19.5 can ignore an Enter that comes just after its prompt has opened.
                agent.wait_for("the command to be allowed", || {
                    agent.pane.keys(&["Enter"]);
                    poll(Duration::from_secs(1), || step.has_started().then_some(()))
                });
            }
            step.wait_started();
            scene.wait_status("activity", "working");
        }
        During::Pause => {
            repo.taskpost(&["pause", "1"]).ok();
            reply.give();
            scene.wait_paused(1, &[]);
        }
        During::Permission | During::SubagentsPermission => wait_for_permission(),
        During::Question => wait_asked("crimson"),
        During::Error => {
            agent.pane.wait_for("bad luck");
            agent.model.otherwise(Reply::text("done"));
        }
    }
}

fn question(kind: Kind) -> Reply {
    let option = |label| json!({"label": label, "description": "a colour"});
    let options = ["crimson", "azure"].map(option);
    let mut question = json!({"question": "Which one?", "header": "Colour", "options": options});
    let (tool, key, value): (_, _, Value) = match kind {
        Kind::ClaudeCode => ("AskUserQuestion", "multiSelect", false.into()),
        Kind::Codex => ("request_user_input", "id", "colour".into()),
        Kind::OpenCode => ("question", "multiple", false.into()),
        Kind::Gemini => ("ask_user", "type", "choice".into()),
        Kind::Pi => unreachable!("Pi asks no questions"),
    };
    question[key] = value;
    Reply::call(tool, json!({"questions": [question]}))
}

/// Wakes the agent with an urgent note, guidance or a loop, each in its turn.
fn wake(scene: &Scene, round: usize) {
    let text = &format!("wake-{round}-");
    let commands: [&[&str]; 3] = [
        &["send", "1", "--from", "2", "--urgent", text],
        &["guide", "1", text],
        &["loop", "1", "--max", "1", "--prompt", text],
    ];
    scene.repo.taskpost(commands[round % commands.len()]).ok();
    scene.agent.request_with(text);
    scene.wait_idle();
}
