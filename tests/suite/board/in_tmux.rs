//! The plugin, `install tmux`, and what they bind, as an attached client sees it.

use super::*;

const PLUGIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/taskpost.tmux");

/// Runs the plugin as TPM does.
fn load_plugin(tmux: &Tmux) {
    tmux.run(&["run-shell", &shlex::try_quote(PLUGIN).unwrap()]);
}

fn binding(tmux: &Tmux, key: &str) -> String {
    tmux.cmd(&["list-keys", "-T", "prefix", key]).run().stdout
}

fn attach_with_plugin(pane: &Pane) -> Pane {
    pane.tmux().run(&["set-option", "-g", "status-interval", "1"]);
    load_plugin(pane.tmux());
    attach(pane)
}

#[test]
fn the_popup_steers_the_agent_in_the_current_pane_and_types_nothing_there() {
    let repo = shop();
    let (agent, other) = (agent_on(&repo, "1"), agent_on(&repo, "2"));
    let terminal = attach_with_plugin(agent.pane());
    terminal.keys(&["C-b", "S"]);
    terminal.wait_for("steer t1 ›");
    terminal.enter("keep the schema");
    terminal.wait_for("t1: steer queued");
    other.generic("before-tool").ok().out_is("");
    agent.generic("before-tool").run().exits(10).out_has("[USER NOTE]\nkeep the schema\n");

    wait_until_gone(&terminal, "steer t1 ›");
    terminal.keys(&["C-b", "S"]);
    terminal.wait_for("steer t1 ›");
    terminal.keys(&["Tab"]);
    terminal.enter("then the tests");
    terminal.wait_for("t1: guidance queued");
    agent.generic("turn-end").run().exits(10).out_has("then the tests");
    assert_eq!(agent.pane().history(), "");
}

#[test]
fn the_popup_leaves_nothing_when_given_up_and_says_when_no_agent_is_there() {
    let repo = shop();
    let agent = agent_on(&repo, "1");
    let terminal = attach_with_plugin(agent.pane());
    terminal.keys(&["C-b", "S"]);
    terminal.wait_for("steer t1 ›");
    terminal.type_text("half a thought");
    terminal.wait_for("half a thought");
    terminal.keys(&["Escape"]);
    wait_until_gone(&terminal, "half a thought");
    agent.generic("before-tool").ok().out_is("");

    let shell = repo.world().tmux().shell(&repo);
    shell.tmux().run(&["switch-client", "-t", shell.id()]);
    terminal.keys(&["C-b", "S"]);
    terminal.wait_for(&format!("no agent in pane {}", shell.id()));
}

#[test]
fn the_board_opens_on_the_panes_task_and_closes_on_a_jump() {
    let repo = shop();
    let (first, second) = (agent_on(&repo, "1"), agent_on(&repo, "2"));
    let terminal = attach_with_plugin(second.pane());
    terminal.keys(&["C-b", "B"]);
    wait_for_line(&terminal, &["▌t2", "working"]);
    terminal.keys(&["k", "o"]);
    wait_until_gone(&terminal, "STATUS");
    assert_eq!(first.pane().format("#{session_attached}"), "1");
}

#[test]
fn the_status_line_has_the_task_its_unread_notes_and_a_pause() {
    let repo = shop();
    let agent = agent_on(&repo, "1");
    let terminal = attach_with_plugin(agent.pane());
    assert!(!terminal.wait_for("t1 Add a cart").contains("unread"));
    send(&repo, "2", "1", "hello");
    repo.taskpost(&["pause", "1"]).ok();
    terminal.wait_for("t1 Add a cart · 1 unread ·  paused");
}

#[test]
fn a_title_and_a_note_stay_text_in_tmux_formats() {
    let text = "#(touch ran)#[blink]%Y#S";
    let repo = World::new().repo("shop").file(&format!("aitasks/t1_{text}.md"), "").legacy_layout();
    let agent = agent_on(&repo, "1");
    let terminal = attach_with_plugin(agent.pane());
    terminal.wait_for(&format!("t1 {text}"));

    repo.taskpost(&["steer", "1", &format!("{text};")]).ok();
    terminal.keys(&["C-b", "S"]);
    terminal.wait_for("steer t1 ›");
    terminal.enter("newer");
    terminal.wait_for(&format!("it replaced \"{text};\""));
    assert!(!repo.has("ran") && !repo.world().has("ran"));
}

#[test]
fn no_binding_is_taken_over_and_options_choose_the_keys() {
    let repo = shop();
    let shell = repo.world().tmux().shell(&repo);
    let tmux = shell.tmux();
    tmux.run(&["bind-key", "S", "display-message", "mine"]);
    shell.around(&repo).taskpost(&["tmux", "setup"]).ok().err_has("@taskpost-steer-key");
    assert!(binding(tmux, "S").contains("mine") && binding(tmux, "B").contains("tmux board"));

    tmux.run(&["set-option", "-g", "@taskpost-steer-key", "M-s"]);
    tmux.run(&["set-option", "-g", "@taskpost-board-key", "off"]);
    load_plugin(tmux);
    assert!(binding(tmux, "S").contains("mine") && binding(tmux, "M-s").contains("tmux steer"));
    assert_eq!(binding(tmux, "B"), "");

    tmux.run(&["set-option", "-g", "@taskpost-board-key", "Nonsense"]);
    shell.around(&repo).taskpost(&["tmux", "setup"]).ok().err_has("Nonsense cannot be bound");
}

#[test]
fn the_segment_joins_the_status_line_once_or_not_at_all() {
    let world = World::new();
    let tmux = world.tmux().shell(&world).tmux().clone();
    let (own, right) =
        ("#(date) ## %H 'x' #{host};.", || tmux.run(&["show", "-gv", "status-right"]));
    tmux.run(&["set", "-g", "status-right", own, ";", "set", "-g", "@taskpost-status", "off"]);
    load_plugin(&tmux);
    assert_eq!(right(), own);

    tmux.run(&["set", "-gu", "@taskpost-status"]);
    load_plugin(&tmux);
    load_plugin(&tmux);
    assert_eq!(right(), format!("#{{E:@taskpost-segment}}{own}"));
}

#[test]
fn install_edits_the_configuration_only_when_named_and_gives_it_back() {
    let world = World::new();
    let own = "set -g mouse on";
    world.write(".config/tmux/tmux.conf", own);
    world.cd(".claude");
    world.taskpost(&["install"]).ok().out_lacks("tmux").err_has("taskpost install tmux");
    assert_eq!(world.read(".config/tmux/tmux.conf"), own);

    world.taskpost(&["install", "tmux"]).ok().out_is("INSTALLED:tmux\n");
    world.taskpost(&["install", "tmux"]).ok().out_is("UNCHANGED:tmux\n");
    world.taskpost(&["install"]).ok().err_lacks("install tmux");
    world.taskpost(&["uninstall"]).ok().out_has("UNINSTALLED:tmux");
    assert_eq!(world.read(".config/tmux/tmux.conf"), own);
    assert!(!world.has(".tmux.conf"));
}

#[test]
fn a_new_server_has_working_keys_wherever_the_program_lies() {
    let repo = shop();
    let (world, folder) = (repo.world(), repo.world().cd("Bo's #1 $tools; {x} :)"));
    let programs = ["taskpost", "taskpost-hook"].map(|name| bin_dir().join(name));
    folder.cmd("cp", &[]).arg(&programs[0]).arg(&programs[1]).arg(".").ok();
    world.cmd(folder.path("taskpost"), &["install", "tmux"]).ok();

    world.cmd("tmux", &["-u", "new-session", "-d", "cat"]).ok();
    let agent = agent_on(&repo, "1");
    let terminal = attach(agent.pane());
    terminal.wait_for("t1 Add a cart");
    terminal.keys(&["C-b", "S"]);
    terminal.wait_for("steer t1 ›");
}
