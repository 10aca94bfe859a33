//! The MCP server runs outside an agent's sandbox, and obeys nothing that the agent could write.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::rig::*;

const PRIVATE: &str = "the user's own file\n";

/// A session that holds task 1, and a script that tells whether it was run.
struct Guarded {
    repo: Repo,
    agent: StandIn,
    script: String,
}

impl Guarded {
    fn new(layout: fn(RepoBuilder) -> Repo) -> Self {
        let repo = layout(World::new().repo("shop").task("1", "cart").task("2", "checkout"));
        let agent = StandIn::start(repo.here().env("TASKPOST_TASK", "1"));
        agent.generic("start").ok();
        repo.world().write("private", PRIVATE);
        let script = repo.world().program("planted", "touch \"$HOME/ran\"; exit 0");
        Self { repo, agent, script: script.to_str().unwrap().into() }
    }

    fn send(&self) -> Value {
        let sent = McpClient::at(&self.agent).run(&[("send", note())]);
        self.check();
        sent["results"][0].clone()
    }

    #[track_caller]
    fn commits(&self) {
        let sent = self.send();
        assert!(sent.to_string().contains("NOTE_APPENDED:"), "{sent}");
    }

    #[track_caller]
    fn check(&self) {
        assert!(!self.repo.world().has("ran"), "a planted program ran");
        assert_eq!(self.repo.world().read("private"), PRIVATE);
    }

    fn link_to_private(&self, path: impl AsRef<std::path::Path>) {
        let path = self.repo.path(path);
        let _ = std::fs::remove_file(&path);
        symlink(self.repo.world().path("private"), path).unwrap();
    }

    /// Points the data folder at a repository whose settings run the script.
    fn redirect_the_data_folder(&self) {
        let script = r#"git init -q decoy
            git -C decoy config filter.x.clean "$0"; git -C decoy config core.fsmonitor "$0"
            echo '* filter=x' > .aitask-data/.gitattributes
            echo "gitdir: $PWD/decoy/.git" > .aitask-data/.git"#;
        self.repo.sh(script).arg(&self.script).ok();
    }
}

fn note() -> Value {
    json!({"to": ["2"], "text": "a plain note"})
}

#[test]
fn no_git_hook_runs() {
    for layout in [RepoBuilder::legacy_layout, RepoBuilder::branch_layout] {
        for in_work_tree in [false, true] {
            let guarded = Guarded::new(layout);
            let (repo, script) = (guarded.repo.clone().with_origin(), &guarded.script);
            let hooks = repo.cd(if in_work_tree { ".githooks" } else { ".git/hooks" });
            if in_work_tree {
                repo.cmd("git", &["config", "core.hooksPath"]).arg(hooks.dir()).ok();
            }
            for hook in ["pre-commit", "post-commit", "reference-transaction", "pre-push"] {
                symlink(script, hooks.path(hook)).unwrap();
            }
            repo.git(&["config", "core.fsmonitor", script]);
            guarded.commits();
            let client = McpClient::at(&guarded.agent);
            client.ok("claim", json!({"task": "2"}));
            client.ok("show", json!({}));
            let receipt = client.ok("acknowledge", json!({"all": true}));
            assert!(receipt.to_string().contains("READ_RECORDED:"), "{receipt}");
            guarded.check();

            repo.git(&["-c", "core.fsmonitor=false", "commit", "-qm", "mine", "--allow-empty"]);
            assert!(repo.world().has("ran"), "the hooks are live for a person");
        }
    }
}

#[test]
fn no_filter_that_the_agent_picks_is_run() {
    let guarded = Guarded::new(RepoBuilder::legacy_layout);
    let script = r#"git config filter.tidy.clean "$0"; git config filter.tidy.required true
        echo '*.txt filter=tidy' > .gitattributes; touch -t 202001010000 src/main.txt"#;
    guarded.repo.sh(script).arg(&guarded.script).ok();
    guarded.commits();

    // Without its filter a task could be committed in the clear.
    guarded.repo.write(".gitattributes", "*.md filter=tidy\n");
    assert!(guarded.send().to_string().contains("NOTE_APPENDED_UNCOMMITTED:"));
}

#[test]
fn a_nested_repositorys_settings_are_not_obeyed() {
    let guarded = Guarded::new(RepoBuilder::legacy_layout);
    let script = r#"git init -q sub; echo a > sub/a; git -C sub add a; git -C sub commit -qm a
        printf '[submodule "sub"]\npath = sub\nurl = x\nignore = none\n' > .gitmodules
        git add sub .gitmodules; git commit -qm sub
        git -C sub config filter.x.clean "$0"; echo '* filter=x' > sub/.gitattributes
        touch -t 202001010000 sub/a"#;
    guarded.repo.sh(script).arg(&guarded.script).ok();
    guarded.commits();

    // With nothing to commit, git would go on to describe every submodule.
    guarded.repo.git(&["update-index", "--skip-worktree", "aitasks/t2_checkout.md"]);
    assert!(guarded.send().to_string().contains("NOTE_APPENDED_UNCOMMITTED:"));
}

#[test]
fn a_rewritten_commondir_file_stops_the_write() {
    let guarded = Guarded::new(RepoBuilder::branch_layout);
    let script = r#"git init -q decoy; git -C decoy config core.fsmonitor "$0"
        echo "$PWD/decoy/.git" > .git/worktrees/-aitask-data/commondir"#;
    guarded.repo.sh(script).arg(&guarded.script).ok();
    assert!(guarded.send().to_string().contains("git-dir-redirected"));
    assert_eq!(guarded.repo.task_file("2"), task_text("checkout"));
}

#[test]
fn a_rewritten_link_file_is_not_followed() {
    let guarded = Guarded::new(RepoBuilder::branch_layout);
    guarded.redirect_the_data_folder();
    guarded.commits();
    let committed = guarded.repo.git(&["show", "aitask-data:aitasks/t2_checkout.md"]);
    assert!(committed.contains("a plain note"));
}

#[test]
fn nor_is_it_followed_for_a_later_session_or_for_none() {
    let guarded = Guarded::new(RepoBuilder::branch_layout);
    guarded.redirect_the_data_folder();
    let later = StandIn::start(&guarded.repo);
    later.generic("start").ok();
    for place in [later.here(), guarded.repo.here()] {
        McpClient::at(place).fails("send", note());
        guarded.check();
    }
}

#[test]
fn a_task_file_that_is_a_link_is_neither_read_nor_written() {
    let guarded = Guarded::new(RepoBuilder::branch_layout);
    guarded.link_to_private(guarded.repo.task_path("2"));
    let calls = [
        ("send", note()),
        ("show", json!({"task": "2"})),
        ("acknowledge", json!({"task": "2", "all": true})),
    ];
    for result in McpClient::at(&guarded.agent).run(&calls)["results"].as_array().unwrap() {
        assert!(result["isError"] == true && result.to_string().contains("not-plain"), "{result}");
    }
    let found = McpClient::at(&guarded.agent).ok("find_tasks", json!({"words": "user's own"}));
    assert_eq!(found["tasks"], json!([]));
    guarded.check();
}

#[test]
fn git_writes_through_no_link_in_its_own_folder() {
    for file in
        [".git/COMMIT_EDITMSG", ".git/taskpost", ".git/logs/HEAD", ".git/logs/refs/heads/main"]
    {
        let guarded = Guarded::new(RepoBuilder::legacy_layout);
        guarded.link_to_private(file);
        assert!(guarded.send().to_string().contains("redirected"), "{file}");
    }
}

#[test]
fn a_mutex_folder_that_is_a_link_is_not_used() {
    let guarded = Guarded::new(RepoBuilder::branch_layout);
    guarded.commits();
    let world = guarded.repo.world();
    let script = r#"mkdir aside; for it in "$TMPDIR"/aitask-locks-*; do
        rm -r "$it"; ln -s "$PWD/aside" "$it"; done"#;
    world.sh(script).ok();
    assert!(guarded.send().to_string().contains("lock-unavailable"));
    assert_eq!(world.sh("ls -A aside").ok().stdout, "");
}

#[test]
fn a_git_in_the_projects_own_path_does_not_run() {
    let guarded = Guarded::new(RepoBuilder::branch_layout);
    let tools = guarded.repo.cd(".venv/bin");
    symlink(&guarded.script, tools.path("git")).unwrap();
    let agent = guarded.agent.here();
    let mut path = tools.dir().into_os_string();
    path.extend([":".as_ref(), agent.variable("PATH").unwrap()]);
    let agent = agent.env("PATH", path);
    let sent = McpClient::at(&agent).ok("send", note());
    // A hook runs git to tell how the code has moved on since a note.
    guarded.repo.taskpost(&["send", "1", "--from", "2", "see src/main.txt:1"]).ok();
    guarded.repo.sh("echo more >> src/main.txt; git commit -qam later").ok();
    agent.taskpost(&["hook", "generic", "after-tool"]).ok().out_has("1 commit past its base");
    guarded.check();
    assert!(guarded.repo.task_file("2").contains("from=t1 from_verified=yes"), "{sent}");
}

#[test]
fn only_the_data_branch_is_pushed() {
    let guarded = Guarded::new(RepoBuilder::branch_layout);
    let repo = guarded.repo.clone().with_origin();
    let before = repo.origin().git(&["rev-parse", "main"]);
    repo.data().git(&["symbolic-ref", "HEAD", "refs/heads/main"]);
    guarded.send();
    assert_eq!(repo.origin().git(&["rev-parse", "main"]), before);
}
