//! Writing for a sandboxed agent, who has changed the repository since its session began.

use taskpost::inbox::{Body, Sender};
use taskpost::post::note::{self, NewNote};
use taskpost::store::Project;

use crate::rig::*;
use crate::stored::*;

/// What a server outside the sandbox does: it pins the project, the agent acts, then it writes.
#[test]
#[ignore = "run by the tests below, in their world's environment"]
fn server() {
    let Ok(agent) = std::env::var("AGENT_SCRIPT") else { return };
    let pinned = serde_json::to_string(&Project::current().unwrap()).unwrap();
    assert!(std::process::Command::new("sh").args(["-ec", &agent]).status().unwrap().success());
    let project = serde_json::from_str::<Project>(&pinned).unwrap().confined();
    let (from, body) = (Sender::parse("7").unwrap(), Body::from_text("hello").unwrap());
    let new = NewNote { from, verified: false, body, key: None };
    println!("\n{}", note::line(&note::write(&project, &["1".parse().unwrap()], &new)[0]));
}

/// The program `planted` stands for anything of the agent's choosing, and must never run.
fn note_after(place: impl Place, agent: &str) -> Ran {
    let world = place.here().world().clone();
    world.program("planted", "touch ~/ran; cat");
    let server = ["--exact", "confined::server", "--ignored", "--nocapture"];
    let ran = place.cmd(std::env::current_exe().unwrap(), &server).env("AGENT_SCRIPT", agent).ok();
    assert!(!world.has("ran"), "a planted program ran");
    ran
}

#[test]
fn no_hook_monitor_or_filter_is_run() {
    let repo = shop(&World::new()).legacy_layout();
    repo.sh("git config filter.tidy.clean planted; git config filter.tidy.required true").ok();
    let agent = "for hook in pre-commit post-commit reference-transaction post-index-change; do
                   cp $(command -v planted) .git/hooks/$hook
                 done
                 git config core.fsmonitor planted
                 echo '*.txt filter=tidy' >.gitattributes; touch -t 202001010000 src/main.txt";
    note_after(&repo, agent).out_has("NOTE_APPENDED:");
    // Without its filter a file could be committed in the clear.
    note_after(&repo, "echo '*.md filter=tidy' >.gitattributes").out_has("UNCOMMITTED:");
    assert_eq!(bodies(&in_head(&repo, CART)), ["hello"]);
}

#[test]
fn a_nested_repositorys_settings_are_not_obeyed() {
    let repo = shop(&World::new()).legacy_layout();
    let agent = r#"git init -q sub; echo a >sub/a; git -C sub add a; git -C sub commit -qm a
        printf '[submodule "sub"]\npath = sub\nurl = x\nignore = none\n' >.gitmodules
        git add sub .gitmodules; git commit -qm sub
        git -C sub config filter.x.clean planted; echo '* filter=x' >sub/.gitattributes
        touch -t 202001010000 sub/a"#;
    note_after(&repo, agent).out_has("NOTE_APPENDED:");
    let nothing_to_commit = format!("git update-index --skip-worktree {CART}");
    note_after(&repo, &nothing_to_commit).out_has("UNCOMMITTED:");
}

#[test]
fn a_rewritten_git_link_changes_nothing() {
    let repo = shop(&World::new()).branch_layout();
    let side = repo.worktree("side");
    let agent = r#"git init -q own; git -C own config core.fsmonitor planted
                   echo "gitdir: $PWD/own/.git" | tee .git >../shop/.aitask-data/.git"#;
    note_after(&side, agent).out_has("NOTE_APPENDED:");
    assert!(repo.git(&["show", &format!("aitask-data:{CART}")]).contains(" base_branch=side "));
}

#[test]
fn nothing_is_written_through_a_link() {
    let data = ".git/worktrees/-aitask-data";
    let redirected = [
        format!("ln -sf ~/outside/t1_cart.md {data}/COMMIT_EDITMSG"),
        format!("ln -s ~/outside {data}/taskpost"),
        format!("echo ~/outside >{data}/commondir"),
        "ln -sf ~/outside/t1_cart.md .git/logs/refs/heads/aitask-data".into(),
    ];
    let not_plain = [
        format!("ln -sf ~/outside/t1_cart.md {CART}"),
        "rm -r .aitask-data/aitasks; ln -s ~/outside .aitask-data/aitasks".into(),
    ];
    let cases = redirected.map(|agent| (agent, "git-dir-redirected")).into_iter();
    for (agent, reason) in cases.chain(not_plain.map(|agent| (agent, "task-file-not-plain"))) {
        let world = World::new();
        world.write("outside/t1_cart.md", "private");
        note_after(shop(&world).branch_layout(), &agent).out_has(&format!("NOTE_ERROR:{reason}"));
        world.sh("ls -A outside; cat outside/*").ok().out_is("t1_cart.md\nprivate");
    }
}
