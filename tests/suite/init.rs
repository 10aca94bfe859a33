//! `init`, in repositories as people have them.

use crate::rig::*;

/// Sets up, makes the first task, and finds both the code's tree and the data's clean.
#[track_caller]
fn starts_cleanly(place: impl Place, root: impl Place) {
    let before = place.git(&["status", "--porcelain"]);
    let line = format!("INITIALIZED:{}", root.path("aitasks").display());
    place.taskpost(&["init"]).ok().out_is(&line);
    place.taskpost(&["new", "Add a cart"]).ok().out_is("TASK_CREATED:1|aitasks/t1_add_a_cart.md");
    place.taskpost(&["init"]).ok().out_is(&line);
    assert!(root.read("aitasks/t1_add_a_cart.md").contains("# Add a cart"));
    assert_eq!(place.git(&["status", "--porcelain"]), before);
    assert_eq!(root.cd(".aitask-data").git(&["status", "--porcelain", "--ignored"]), "");
    assert_eq!(place.git(&["rev-list", "--count", "aitask-data"]), "2");
}

#[test]
fn needs_no_commit_remote_or_identity() {
    let world = World::new();
    world.write(".gitconfig", "[user]\nuseConfigOnly = true\n");
    let repo = world.repo("my shop").empty();
    starts_cleanly(&repo, &repo);
    assert!(repo.has("aitasks/metadata/project_config.yaml"));
    assert!(repo.read("aitasks/metadata/task_types.txt").contains("feature\n"));
}

#[test]
fn a_linked_worktree_sets_up_the_main_checkout() {
    let repo = World::new().repo("shop").code_only();
    starts_cleanly(repo.worktree("feature").cd("src"), &repo);
}

#[test]
fn a_bare_repository_keeps_its_tasks_where_init_ran() {
    let repo = World::new().repo("shop").code_only().with_origin();
    repo.origin().sh("git worktree add -q ../one main; git worktree add -q ../two").ok();
    let [one, two] = ["one", "two"].map(|name| repo.cd(repo.world().root().join(name)));
    starts_cleanly(&one, &one);
    two.taskpost(&["list"]).ok().out_has("Add a cart");
}

#[test]
fn sha256_and_reftable_work() {
    let world = World::new();
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let repo = world.cd(&format[2..]);
        repo.git(&["init", "-q", format]);
        starts_cleanly(&repo, &repo);
    }
}

#[test]
fn existing_task_data_is_used_as_it_is() {
    let world = World::new();
    let legacy = world.repo("legacy").task("4", "Old").legacy_layout();
    for repo in [&legacy, &world.repo("branch").task("4", "Old").branch_layout()] {
        let before = repo.git(&["for-each-ref"]);
        repo.taskpost(&["init"]).ok().out_has("INITIALIZED:");
        assert_eq!(repo.git(&["for-each-ref"]), before);
        repo.taskpost(&["new", "Next"]).ok().out_has("TASK_CREATED:5|");
    }
    legacy.taskpost(&["init", "--share"]).fails().out_is("INIT_ERROR:tasks-beside-code");
}

#[test]
fn a_half_made_or_damaged_set_up_is_completed() {
    let repo = World::new().repo("shop").code_only();
    starts_cleanly(&repo, &repo);
    for damage in [
        "rm aitasks .git/info/exclude",
        "git clean -qffdx",
        "rm -r .aitask-data/aitasks .git/worktrees/*/index",
        "rm .aitask-data/aitasks/t1_*; rm .git/worktrees/*/index",
        "rm -r .aitask-data/aitasks; cd .git/worktrees/*; rm HEAD gitdir index; echo x >locked",
        "echo 'gitdir: /moved/.git/worktrees/-aitask-data' >.aitask-data/.git",
    ] {
        repo.sh(damage).ok();
        repo.taskpost(&["init"]).ok();
        assert!(repo.has("aitasks/t1_add_a_cart.md"), "{damage}");
        assert_eq!(repo.git(&["status", "--porcelain"]), "", "{damage}");
        assert_eq!(repo.data().git(&["status", "--porcelain"]), "", "{damage}");
    }
}

#[test]
fn only_share_sends_anything_and_a_clone_picks_it_up() {
    let repo = World::new().repo("shop").code_only().with_origin();
    let early = repo.clone_origin("early");
    starts_cleanly(&repo, &repo);
    assert_eq!(repo.origin().git(&["branch", "--format=%(refname:short)"]), "main");

    repo.sh("git commit -q --allow-empty -m private").ok();
    repo.taskpost(&["init", "--share"]).ok().err_has("shared through origin/aitask-data");
    assert_eq!(repo.origin().git(&["log", "--format=%s", "main"]), "code");
    for clone in [early, repo.clone_origin("fresh")] {
        clone.taskpost(&["list"]).fails().err_has("taskpost init");
        clone.taskpost(&["init"]).ok().err_has("picked up the tasks on origin");
        clone.taskpost(&["list"]).ok().out_has("Add a cart");
    }
}

#[test]
fn refusals_change_nothing() {
    let repo = World::new().repo("shop").code_only();
    repo.taskpost(&["init", "--share"]).fails().out_is("INIT_ERROR:no-remote");
    repo.write("aitasks", "a file");
    repo.taskpost(&["init"]).fails().out_has("INIT_ERROR:in-the-way:");
    assert_eq!(repo.git(&["branch", "--list", "aitask-data"]), "");
    repo.world().taskpost(&["init"]).fails().out_is("INIT_ERROR:not-a-repository");
}

#[test]
#[cfg(target_os = "linux")]
fn an_init_killed_anywhere_is_completed_by_the_next() {
    let repo = World::new().repo("shop").code_only();
    let faults =
        Sweep::of(&repo, &["init"]).sample(0, 3).run(Fault::Kill, |_| starts_cleanly(&repo, &repo));
    assert!(faults > 20, "only {faults} faults");
}
