//! The rig can drive each real agent.

use taskpost::internals::process::Process;

use crate::rig::*;

/// One run covers all that the rig does with an agent, as starting one is slow.
fn drive(kind: Kind) {
    let world = World::new();
    let repo = world.repo("shop").code_only();
    let agent = kind.at(repo.here().env("FLAVOUR", "mint")).start();

    agent.model.script([
        Reply::shells(["echo first-$FLAVOUR", "echo second-$FLAVOUR"]),
        Reply::text("both ran"),
    ]);
    agent.submit("run two commands");
    let results = agent.request(1);
    assert!(results.has("first-mint") && results.has("second-mint"), "{}", agent.screen());
    agent.pane.wait_for("both ran");

    let step = Step::new(&repo);
    agent.model.script([Reply::shell(step.command()), Reply::text("back again")]);
    agent.submit("start something slow");
    agent.wait_for("the slow call", || step.has_started().then_some(()));
    agent.interrupt();
    agent.wait_interrupted();
    agent.submit("try another way");
    assert!(agent.request(3).has("try another way"));
    agent.pane.wait_for("back again");

    if kind != Kind::Pi {
        agent.model.script([Reply::subagent("look around")]);
        agent.model.script_in(Lane::Subagent, [Reply::shell("echo helper-$FLAVOUR")]);
        agent.submit("get some help");
        assert!(agent.request_in(Lane::Subagent, 1).has("helper-mint"));
    }

    let mut refused = agent.model.refused();
    // No setting stops Codex from asking for its announcements.
    refused.retain(|host| (kind, host.as_str()) != (Kind::Codex, "raw.githubusercontent.com:443"));
    assert_eq!(refused, [""; 0], "it looked beyond the scripted model");
    let residents = world.residents();
    drop((agent, repo, world));
    assert!(!residents.iter().any(Process::is_alive));
}

#[test]
fn claude_code_follows_a_script() {
    drive(Kind::ClaudeCode);
}

#[test]
fn codex_follows_a_script() {
    drive(Kind::Codex);
}

#[test]
fn opencode_follows_a_script() {
    drive(Kind::OpenCode);
}

#[test]
fn gemini_follows_a_script() {
    drive(Kind::Gemini);
}

#[test]
fn pi_follows_a_script() {
    drive(Kind::Pi);
}

#[test]
fn two_codex_panes_have_a_model_each_and_trusted_hooks() {
    let world = World::new();
    let repo = world.repo("shop").code_only();
    let hook = serde_json::json!({"type": "command", "command": "echo from-the-hook"});
    let hooks = serde_json::json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}});
    world.write(".codex/hooks.json", hooks.to_string());
    let [first, second] = [(); 2].map(|()| Kind::Codex.at(&repo).start());

    first.submit("alpha prompt");
    assert!(first.request(0).has("alpha prompt") && first.request(0).has("from-the-hook"));
    first.kill();
    second.submit("beta prompt");
    assert!(second.request(0).has("beta prompt"));
    assert!(!first.model.saw("beta prompt"));
}
