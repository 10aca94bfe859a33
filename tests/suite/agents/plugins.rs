//! Further cases for the agents that take a plugin or an extension: OpenCode, Gemini CLI and Pi.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use super::Scene;
use crate::rig::{Cue, Kind, Launch, Place, Reply, Step, World};

pub fn keep_a_note_through_an_interrupted_pause(kind: Kind) {
    let scene = Scene::start(kind);
    let Scene { repo, agent } = &scene;
    let step = scene.get_busy([Reply::shells(["touch one", "touch two"])]);
    repo.taskpost(&["pause", "1"]).ok();
    step.finish();
    // Pi asks about the calls of a batch one after another.
    scene.wait_paused(if kind == Kind::Pi { 1 } else { 2 }, &["one", "two"]);
    repo.taskpost(&["steer", "1", "still wanted"]).ok();
    scene.interrupt();
    repo.taskpost(&["resume", "1"]).ok();
    // A hook that outlived its call now has its chance to use the steer up.
    repo.world().wait_for_hooks_to_end();

    agent.model.script([Reply::shell("touch three")]);
    agent.submit("carry on");
    let next = agent.request_with("carry on");
    assert_eq!(next.index, 2, "the end of the pause starts no turn");
    assert_eq!(next.count("[USER NOTE]\nstill wanted"), 1);
    scene.wait_file("three");
    assert!(!repo.has("one") && !repo.has("two"));
}

pub fn keep_a_note_through_a_failed_tool(kind: Kind) {
    let scene = Scene::start(kind);
    let agent = &scene.agent;
    let (chosen, missing) = (Cue::new(), scene.repo.path("missing"));
    let (tool, input) = match kind {
        Kind::Gemini => ("read_file", json!({"file_path": missing})),
        _ => ("read", json!({"filePath": missing, "path": missing})),
    };
    agent.model.script([Reply::after(&chosen).and_call(tool, input), Reply::shell("true")]);
    agent.submit("get to work");
    agent.request(0);
    scene.send(&[], "do not lose me");
    chosen.give();
    assert_eq!(agent.request(2).count("| do not lose me"), 1);
}

pub fn keep_its_briefing_through_an_interrupted_reply(kind: Kind) {
    let scene = Scene::start(kind);
    let agent = &scene.agent;
    scene.wait_known();
    scene.send(&[], "do not lose me");
    agent.model.script([Reply::text("thinking aloud").and_wait(&Cue::new())]);
    agent.submit("get to work");
    assert!(agent.request(0).has("| do not lose me"));
    agent.pane.wait_for("thinking aloud");
    scene.interrupt();
    agent.submit("carry on");
    let next = agent.request_with("carry on");
    assert_eq!(next.index, 1, "the interrupt starts no turn");
    assert_eq!(
        [&scene.mark(), "you hold task t1", "| do not lose me"].map(|it| next.count(it)),
        [1; 3]
    );
}

pub fn be_briefed_in_a_new_conversation(kind: Kind) {
    let scene = Scene::start(kind);
    let agent = &scene.agent;
    scene.wait_known();
    scene.send(&[], "still unread");
    scene.get_idle();
    agent.submit(if kind == Kind::Gemini { "/clear" } else { "/new" });
    agent.pane.wait_until("a clear screen", |screen| !screen.contains("say hello"));
    agent.wait_ready();
    agent.submit("start over");
    let fresh = agent.request_with("start over");
    assert!(!fresh.has("say hello") && fresh.has("you hold task t1") && fresh.has(&scene.mark()));
    assert_eq!(fresh.count("still unread"), 1);
    if kind != Kind::Gemini {
        scene.wait_idle();
        scene.send(&["--urgent"], "wake up");
        assert!(agent.request_with("| wake up").has("start over"));
    }
}

pub fn keep_notes_from_a_nested_agent(kind: Kind) {
    let scene = Scene::start(kind);
    let agent = &scene.agent;
    let nested = match kind {
        Kind::OpenCode => "opencode run",
        Kind::Pi => "pi --provider $PI_PROVIDER --model $PI_MODEL -p",
        _ => "gemini --model=gemini-2.5-flash -p",
    };
    let step = Step::new(&scene.repo);
    let command = format!("{}; {nested} nested-prompt </dev/null", step.command());
    agent.model.script([Reply::shell(command)]);
    agent.submit("get to work");
    step.wait_started();
    scene.send(&[], "for the parent");
    step.finish();
    let nested = agent.request(1);
    assert!(!nested.has("get to work") && nested.has("nested-prompt"), "{}", nested.text());
    assert!(nested.has("taskpost is installed"));
    assert!(!nested.has("for the parent") && !nested.has("you hold task"), "{}", nested.text());
    assert!(agent.request(2).has("| for the parent"));
}

pub fn loop_through_turns_with_tool_calls(kind: Kind) {
    let scene = Scene::start(kind);
    let Scene { repo, agent } = &scene;
    let turn = |file: &str| [Reply::text("enough"), Reply::shell(format!("touch {file}"))];
    let step = scene.get_busy(["one", "two", "three"].into_iter().flat_map(turn));
    repo.taskpost(&["loop", "1", "--prompt", "go on", "--max", "3"]).ok();
    step.finish();
    scene.wait_file("three");
    scene.wait_idle();
    assert!(agent.model.saw("iteration 3 of 3") && scene.status()["loop"].is_null());
}

pub fn take_typed_commands(kind: Kind) {
    let scene = Scene::start(kind);
    let Scene { repo, agent } = &scene;
    let step = scene.get_busy([Reply::shell("touch held"), Reply::shell("touch later")]);
    // The space closes the list of completions, in which Enter only picks one.
    agent.submit("/pause ");
    scene.wait_status("paused", true);
    step.finish();
    agent.request(1);
    agent.submit("/guide afterwards");
    scene.wait_status("guidance", 1);
    let note = "never run !`touch ran` or $(touch ran), \"$1\" and $ARGUMENTS";
    agent.submit(&format!("/note {note}"));
    agent.pane.wait_for("steer queued");
    agent.submit("/unpause ");
    assert!(agent.request(2).has(&format!("[USER NOTE]\n{note}\n")));
    agent.request_with("[USER GUIDANCE]\nafterwards");
    assert!(repo.has("later") && !repo.has("held") && !repo.has("ran"));
}

pub fn take_an_urgent_note_but_no_guidance_after_an_interrupt(kind: Kind) {
    let scene = Scene::start(kind);
    let Scene { repo, agent } = &scene;
    let _never_finished = scene.get_busy([]);
    repo.taskpost(&["guide", "1", "for later"]).ok();
    scene.interrupt();

    // The plugin handles events in order, so a wake for the guidance would precede this prompt.
    agent.model.script([Reply::text("thinking aloud").and_wait(&Cue::new())]);
    agent.submit("think it over");
    let next = agent.request(1);
    assert!(next.has("think it over") && !next.has("for later"), "the person stopped it");
    assert_eq!(scene.status()["guidance"], 1);
    repo.taskpost(&["guide", "1", "--clear"]).ok();

    scene.send(&["--urgent"], "main is broken");
    agent.interrupt();
    assert_eq!(agent.request_with("| main is broken").count("main is broken"), 1);
    scene.wait_idle();
}

pub fn call_tools_without_starting_a_hook(kind: Kind) {
    let scene = Scene::start_counting_hooks(kind, |launch| launch);
    let last = Step::new(&scene.repo);
    let first = scene.get_busy([Reply::shells(["true", "true"]), Reply::shell(last.command())]);
    let before = scene.hook_runs();
    first.finish();
    last.wait_started();
    assert!(before > 0 && scene.hook_runs() == before);
}

pub fn be_briefed_after_a_compaction(kind: Kind) {
    let keep_little = json!({"compaction": {"keepRecentTokens": 1}}).to_string();
    let scene = Scene::start_with(kind, |launch| {
        launch.world().write(".pi/agent/settings.json", keep_little);
        launch
    });
    let agent = &scene.agent;
    agent.model.script([Reply::text("a long story ".repeat(300))]);
    scene.get_idle();
    agent.submit("and again");
    agent.request_with("and again");
    scene.wait_idle();
    agent.submit("/compact");
    agent.pane.wait_for(if kind == Kind::Pi { "Compacted from" } else { "Compaction · one · " });
    agent.submit("carry on");
    let next = agent.request_with("carry on");
    assert!(!next.has("say hello"), "{}", next.text());
    assert_eq!([&scene.mark(), "you hold task t1"].map(|text| next.count(text)), [1, 1]);
}

/// Guidance rings the bell as an urgent note does, but has no budget to run out of.
pub fn hear_the_bell_whenever_it_rings(kind: Kind) {
    let scene = Scene::start(kind);
    scene.get_idle();
    for round in 0..30 {
        let text = format!("round {round}.");
        scene.repo.taskpost(&["guide", "1", &text]).ok();
        assert_eq!(scene.agent.model.request(round + 1).count(&text), 1);
        // The delays spread the next ring over the turn, its end and the rest after it.
        sleep(Duration::from_millis(round as u64 * 37 % 200));
    }
}

pub fn use_the_mcp_server_without_a_prompt(kind: Kind) {
    let scene = Scene::start_with(kind, |launch| {
        launch.world().write(".config/opencode/opencode.json", r#"{"permission": {"*": "ask"}}"#);
        Launch::asking_permission(launch)
    });
    let Scene { repo, agent } = &scene;
    let send = match kind {
        Kind::OpenCode => "taskpost_send",
        Kind::Gemini => "mcp_taskpost_send",
        _ => "mcp__taskpost__send",
    };
    // The server connects in the background.
    agent.wait_for("the server's tools", || {
        let index = agent.model.requests().len();
        agent.submit("any tools yet");
        let request = agent.request(index);
        scene.wait_idle();
        request.tools().contains(&send).then_some(())
    });
    let chosen = Cue::new();
    let note = json!({"to": ["2"], "text": "prices are in cents"});
    agent.model.script([Reply::after(&chosen).and_call(send, note)]);
    agent.submit("tell checkout");
    agent.request_with("tell checkout");
    scene.send(&[], "meanwhile");
    chosen.give();
    assert!(agent.request_with("NOTE_APPENDED:").has("| meanwhile"));
    assert!(repo.task_file("2").contains("from=t1 from_verified=yes"));
}

pub fn find_the_skill_unless_the_project_has_its_own(kind: Kind) {
    const OURS: &str = "Send a note to another task, and to the agent";
    let world = World::new();
    world.taskpost(&["install", kind.name()]).ok();
    let theirs = "---\nname: aitask-note\ndescription: Their very own\n---\nText\n";
    let plain = world.repo("plain").code_only();
    let own = world.repo("own").code_only();
    own.write(".agents/skills/aitask-note/SKILL.md", theirs);
    for (repo, wanted) in [(plain, [true, false]), (own, [false, true])] {
        let trust: &[_] = if kind == Kind::Pi { &["--approve"] } else { &[] };
        let agent = kind.at(&repo).flags(trust).start();
        agent.submit("say hello");
        let offered = agent.request(0).body.to_string();
        assert_eq!([OURS, "Their very own"].map(|text| offered.contains(text)), wanted);
        agent.kill();
    }
}
