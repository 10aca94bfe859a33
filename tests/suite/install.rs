//! `install` and `uninstall` change nothing of the user's.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::rig::*;

const SETTINGS: &str = ".claude/settings.json";

const THEIRS: &str = r#"{
    // Set by the team.
    "zebra": {"unknown": [1.50, "é"]},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "first"}]}, {"hooks": [{"type": "command", "command": "second"}]}],
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "guard"}]}, // keep first
        ],
        "SessionEnd": []
    },
    "apple": true
}"#;

fn install(place: &impl Place) -> Cmd {
    place.taskpost(&["install", "claude-code"])
}

fn settings(world: &World) -> Value {
    jsonc_parser::parse_to_serde_value(&world.read(SETTINGS), &Default::default()).unwrap()
}

fn commands(world: &World, event: &str) -> Vec<String> {
    let command = |group: &Value| group["hooks"][0]["command"].as_str().unwrap().to_owned();
    settings(world)["hooks"][event].as_array().unwrap().iter().map(command).collect()
}

fn hook() -> String {
    bin_dir().join("taskpost-hook").to_str().unwrap().into()
}

/// Every name under the home folder.
fn tree(world: &World) -> String {
    world.sh("find . | sort").ok().stdout
}

#[test]
fn foreign_settings_survive_two_installs_and_an_uninstall() {
    let windows = format!("\u{feff}{}\r\n", THEIRS.replace('\n', "\r\n"));
    for theirs in [THEIRS, &windows] {
        let world = World::new();
        world.write(SETTINGS, theirs);
        let before = tree(&world);

        install(&world).ok().out_is("INSTALLED:claude-code").err_has(SETTINGS);
        let installed = world.read(SETTINGS);
        assert_eq!(commands(&world, "Stop"), ["first", "second", &hook()]);
        assert_eq!(commands(&world, "PreToolUse"), ["guard", &hook()]);
        let order = ["// Set by", "zebra", "1.50", "Stop", "// keep first", "apple"];
        assert!(order.map(|text| installed.find(text).unwrap()).is_sorted(), "{installed}");

        install(&world).ok().out_is("UNCHANGED:claude-code");
        assert_eq!(world.read(SETTINGS), installed);

        world.taskpost(&["uninstall"]).ok().out_has("UNINSTALLED:claude-code");
        assert_eq!((world.read(SETTINGS).as_str(), tree(&world)), (theirs, before));
    }
}

#[test]
fn settings_that_do_not_parse_are_left_alone_and_named() {
    let utf16 = [0xff, 0xfe, b'{', 0, b'}', 0];
    let cases: [(&[u8], _); 4] = [
        (b"{\n\"a\": 1\n\"b\": 2}", "line 2"),
        (b"{\"hooks\": ", "line 1"),
        (b"{\"hooks\": []}", "\"hooks\" is not an object"),
        (&utf16, "not UTF-8"),
    ];
    for (bytes, cause) in cases {
        let world = World::new();
        let path = world.write(SETTINGS, bytes);
        let before = tree(&world);
        let line = format!("INSTALL_ERROR:unparsable:{}|claude-code", path.display());
        install(&world).fails().out_is(&line).err_has(SETTINGS).err_has(cause);
        world.taskpost(&["uninstall", "claude-code"]).fails().err_has(SETTINGS);
        assert_eq!((fs::read(&path).unwrap().as_slice(), tree(&world)), (bytes, before));
    }
}

#[test]
fn an_agent_is_set_up_if_found_or_named() {
    let world = World::new();
    let before = tree(&world);
    // The system's own folders could hold an agent.
    let bare =
        world.here().env("PATH", format!("{}/bin:{}", world.root().display(), bin_dir().display()));
    bare.taskpost(&["install"])
        .fails()
        .out_is("INSTALL_ERROR:no-agent-found")
        .err_has("claude-code");

    install(&bare).ok();
    let ours =
        json!({"type": "command", "command": hook(), "args": ["claude-code"], "timeout": 86400});
    assert_eq!(settings(&world)["hooks"]["PreToolUse"], json!([{"hooks": [ours]}]));
    bare.taskpost(&["uninstall"]).ok();
    assert_eq!(tree(&world), before);

    world.program("claude", "");
    let elsewhere = bare.env("CLAUDE_CONFIG_DIR", world.path("work"));
    elsewhere.taskpost(&["install"]).ok().out_is("INSTALLED:claude-code");
    assert!(world.has("work/settings.json") && !world.has(".claude"));
    // The ledger knows where, though the variable is gone.
    world.taskpost(&["uninstall"]).ok();
    assert_eq!(tree(&world), before);
}

#[test]
fn a_dry_run_shows_the_changes_and_makes_none() {
    let world = World::new();
    world.write(SETTINGS, THEIRS);
    let before = tree(&world);
    let ran = install(&world).arg("--dry-run").ok().out_is("WOULD_INSTALL:claude-code");
    ran.err_has("would edit").err_has(&hook()).err_lacks("zebra");
    assert_eq!((world.read(SETTINGS).as_str(), tree(&world)), (THEIRS, before));

    install(&world).ok();
    let installed = world.read(SETTINGS);
    world.taskpost(&["uninstall", "-n"]).ok().out_has("WOULD_UNINSTALL:claude-code");
    assert_eq!(world.read(SETTINGS), installed);
}

#[test]
fn only_ours_goes_from_a_file_edited_since_or_with_no_ledger() {
    for keeps_ledger in [true, false] {
        let world = World::new();
        world.write(SETTINGS, THEIRS);
        install(&world).ok();
        world.write(SETTINGS, world.read(SETTINGS).replace("\"apple\": true", "\"apple\": false"));
        if !keeps_ledger {
            fs::remove_dir_all(world.state_dir()).unwrap();
        }
        world.taskpost(&["uninstall"]).ok();

        let left = world.read(SETTINGS);
        assert!(!left.contains("taskpost") && left.contains("// keep first"), "{left}");
        assert_eq!(commands(&world, "Stop"), ["first", "second"]);
        assert_eq!(commands(&world, "PreToolUse"), ["guard"]);
        assert_eq!(settings(&world)["apple"], false);
    }
}

#[test]
fn a_moved_program_updates_its_hooks_where_they_stand() {
    let world = World::new();
    world.write(SETTINGS, THEIRS);
    install(&world).ok();
    let moved = world.cd("it's moved");
    moved.cmd("cp", &[]).arg(bin_dir().join("taskpost")).arg(".").ok();
    let reinstall = moved.cmd(moved.path("taskpost"), &["install", "claude-code"]);
    reinstall.clone().fails().out_is("INSTALL_ERROR:no-hook-program");

    symlink(hook(), moved.path("taskpost-hook")).unwrap();
    reinstall.ok();
    let moved_hook = moved.path("taskpost-hook");
    assert_eq!(commands(&world, "Stop"), ["first", "second", moved_hook.to_str().unwrap()]);
    world.taskpost(&["uninstall"]).ok();
    assert_eq!(world.read(SETTINGS), THEIRS);
}

#[test]
fn a_linked_dotfile_stays_a_link_and_keeps_its_mode() {
    let world = World::new();
    let real = world.write("dotfiles/claude.json", THEIRS);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink("../dotfiles/claude.json", world.cd(".claude").path("settings.json")).unwrap();

    install(&world).ok();
    assert!(world.read(&real).contains("taskpost-hook"));
    world.taskpost(&["uninstall"]).ok();
    assert!(world.path(SETTINGS).is_symlink());
    assert_eq!(world.read(&real), THEIRS);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn installs_at_the_same_time_add_ours_once() {
    let world = World::new();
    let running: Vec<_> = (0..4).map(|_| install(&world).spawn()).collect();
    let mut lines: Vec<_> = running.into_iter().map(|it| it.wait().exits(0).stdout).collect();
    lines.retain(|line| line.starts_with("INSTALLED"));
    assert_eq!((lines.len(), commands(&world, "Stop")), (1, vec![hook()]));
}

#[test]
fn codex_settings_that_do_not_parse_are_named_and_left() {
    let (hooks, config) = (".codex/hooks.json", ".codex/config.toml");
    for (broken, other, text) in [(hooks, config, "{\"hooks\": ["), (config, hooks, "model = ")] {
        let home = World::new();
        home.write(broken, text);
        home.taskpost(&["install", "codex"]).fails().err_has(broken);
        assert_eq!(home.read(broken), text);
        assert!(!home.has(other));
    }
}
