//! Tests that install and uninstall plans in a temporary home folder.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use tempfile::TempDir;

use super::installer::{InstallOptions, InstallState, Installer};
use super::locations::Locations;
use super::plan::Plan;

struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn plan(&self) -> Plan {
        Plan::new("no-such-agent", &self.path("agent"))
    }

    fn installer(&self) -> Installer {
        self.installer_with(InstallOptions::default())
    }

    fn installer_with(&self, options: InstallOptions) -> Installer {
        let locations = Locations {
            home: self.path(""),
            taskpost: "/bin/taskpost".into(),
            hook: "/bin/taskpost-hook".into(),
            project: None,
            ledger: self.path("state/install/ledger.json"),
        };
        Installer::open(&locations, options).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path(name)).ok()
    }

    fn names(&self) -> Vec<String> {
        let mut names = crate::sys::fs::names_in(self.0.path()).unwrap();
        names.sort();
        names
    }
}

#[test]
fn every_kind_of_edit_is_undone_to_the_byte() {
    let home = Home::new();
    let files = [
        ("config.toml", "a=1\r\nb=2\n[mcp.taskpost]\ncommand = 'mine'"),
        ("mcp.json", r#"{"servers":{"taskpost":"mine"},"allow":[]}"#),
        ("tmux.conf", "set -g mouse on"),
    ];
    files.iter().for_each(|(name, text)| home.write(name, text));
    let plan = (home.plan().file(home.path("deep/er/plugin.js"), "export {}"))
        .toml_table(home.path("config.toml"), &["mcp", "taskpost"], json!({"command": "ours"}))
        .json_item(home.path("mcp.json"), &["allow"], json!("mcp__taskpost"))
        .text_block(home.path("tmux.conf"), "bind n next");

    assert_eq!(home.installer().install("a", &plan).unwrap().changes.len(), 4);
    assert_eq!(home.installer().install("a", &plan).unwrap().changes, []);
    home.installer().uninstall("a", &plan).unwrap();

    files.iter().for_each(|(name, text)| assert_eq!(home.read(name).unwrap(), *text));
    assert_eq!(home.names(), files.map(|(name, _)| name));
}

#[test]
fn an_upgrade_takes_out_what_the_new_plan_lacks() {
    let home = Home::new();
    let plan = |name: &str| {
        home.plan().file(home.path(name), "x").json_item(home.path("s.json"), &[name], json!(1))
    };
    let install_state = |name| home.installer().install_state("a", &plan(name)).unwrap();
    assert_eq!(install_state("old"), InstallState::Absent);
    home.installer().install("a", &plan("old")).unwrap();
    assert_eq!(
        [install_state("old"), install_state("new")],
        [InstallState::Configured, InstallState::Outdated]
    );

    home.installer().install("a", &plan("new")).unwrap();
    assert_eq!(home.names(), ["new", "s.json", "state"]);
    assert_eq!(home.read("s.json").unwrap(), "{\n  \"new\": [1]\n}\n");
    home.installer().uninstall("a", &plan("new")).unwrap();
    assert_eq!(home.names(), [""; 0]);
}

#[test]
fn a_shared_file_goes_with_the_last_agent_even_through_a_link() {
    let home = Home::new();
    fs::create_dir(home.path("skills")).unwrap();
    std::os::unix::fs::symlink("skills", home.path("link")).unwrap();
    let [a, b] = ["skills", "link"]
        .map(|folder| home.plan().skill(home.path(folder).join("note/SKILL.md"), "ours", []));
    home.installer().install("a", &a).unwrap();
    assert_eq!(home.installer().install("b", &b).unwrap().changes, []);

    assert_eq!(home.installer().uninstall("a", &a).unwrap().changes, []);
    home.installer().uninstall("b", &b).unwrap();
    assert!(!home.path("skills/note").exists());
}

#[test]
fn a_skill_gives_way_to_another_of_its_name_unless_asked() {
    for clash in ["user/SKILL.md", "project/SKILL.md"] {
        let home = Home::new();
        home.write(clash, "theirs");
        let theirs = home.read("user/SKILL.md");
        let plan =
            home.plan().skill(home.path("user/SKILL.md"), "ours", [home.path("project/SKILL.md")]);

        let outcome = home.installer().install("a", &plan).unwrap();
        assert_eq!((outcome.changes, &outcome.skill_clashes[0].path), (vec![], &home.path(clash)));

        let asked = InstallOptions { replace_skill: true, ..InstallOptions::default() };
        home.installer_with(asked).install("a", &plan).unwrap();
        home.installer().install("a", &plan).unwrap();
        assert_eq!(home.read("user/SKILL.md").unwrap(), "ours");

        home.installer().uninstall("a", &plan).unwrap();
        assert_eq!(home.read("user/SKILL.md"), theirs);
    }
}

#[test]
fn our_skill_is_upgraded_until_the_user_rewords_it() {
    let home = Home::new();
    let plan = |text| home.plan().skill(home.path("SKILL.md"), text, []);
    home.installer().install("a", &plan("one")).unwrap();
    home.installer().install("a", &plan("two")).unwrap();
    assert_eq!(home.read("SKILL.md").unwrap(), "two");

    home.write("SKILL.md", "two, my way");
    home.installer().install("a", &plan("three")).unwrap();
    home.installer().uninstall("a", &plan("three")).unwrap();
    assert_eq!(home.read("SKILL.md").unwrap(), "two, my way");
}

#[test]
fn one_bad_file_leaves_the_agents_others_alone() {
    let home = Home::new();
    home.write("z.toml", "[broken");
    let plan = home.plan().file(home.path("a.js"), "x");
    let plan = plan.toml_table(home.path("z.toml"), &["t"], json!({"a": 1}));
    let error = home.installer().install("a", &plan).unwrap_err();
    assert!(error.to_string().contains("z.toml"), "{error}");
    assert_eq!(home.names(), ["z.toml"]);
}

#[test]
fn a_write_that_fails_takes_the_earlier_ones_back() {
    let home = Home::new();
    // The first path is written as a file, so the second fails: it needs a folder there.
    let plan = home.plan().file(home.path("new/a"), "x").file(home.path("new/a/b"), "x");
    home.installer().install("a", &plan).unwrap_err();
    assert_eq!(home.names(), [""; 0]);
}
