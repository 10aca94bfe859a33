//! Repositories as they are: each works, or is refused before anything is written.

use crate::rig::*;
use crate::stored::*;

const MAKE_TASK: &str = "mkdir -p aitasks/metadata; echo Work. >aitasks/t1_cart.md";
const COMMIT: &str = "git add -A; git commit -qm tasks";

/// A note and its receipt from `caller` end up committed in `data`.
#[track_caller]
fn assert_round_trip(caller: impl Place, data: impl Place) {
    let id = sent(&caller, "1", "hello");
    read(&caller, "1", &id).ok().out_has("READ_RECORDED:");
    caller.taskpost(&["inbox", "1"]).ok().out_is("NO_UNREAD:1");
    let committed = data.git(&["cat-file", "--filters", &format!("HEAD:./{CART}")]);
    assert_eq!(committed.matches(&id).count(), 2);
    assert_eq!(status(&data), "");
}

#[test]
fn every_kind_of_repository_takes_a_note() {
    let world = World::new();
    let setups = [
        "git init -q --object-format=sha256",
        "git init -q --ref-format=reftable",
        "git init -q --separate-git-dir ../elsewhere.git",
        "git init -q; git config core.splitIndex true; git config index.version 4",
        "git init -q; git config core.autocrlf true; git config core.safecrlf warn",
        "git init -q; git config commit.cleanup strip; git config core.commentChar a",
        "git init -q; echo '*.md filter=rot' >.gitattributes
         for way in clean smudge; do git config filter.rot.$way 'tr a-z n-za-m'; done",
    ];
    for (number, setup) in setups.iter().enumerate() {
        let place = world.cd(format!("a shop's [{number}] é"));
        place.sh(&format!("{setup}\n{MAKE_TASK}; {COMMIT}")).ok();
        assert_round_trip(place.cd("deep/down"), &place);
    }
}

#[test]
fn a_first_commit_an_untracked_task_and_a_detached_head_work() {
    let repo = World::new().repo("shop").empty();
    repo.sh(MAKE_TASK).ok();
    assert_round_trip(&repo, &repo);
    assert!(repo.read(CART).contains("base=unknown dirty=yes"));
    repo.git(&["checkout", "-q", "--detach"]);
    assert_round_trip(&repo, &repo);

    repo.write("aitasks/t2_[a]*.md", "");
    repo.write("aitasks/t2_a.md.txt", "");
    sent(&repo, "2", "x");
    assert_eq!(status(&repo), "?? aitasks/t2_a.md.txt");
}

#[test]
fn a_linked_worktree_writes_the_main_checkouts_tasks_with_its_own_base() {
    for layout in [RepoBuilder::branch_layout, RepoBuilder::legacy_layout] {
        let repo = layout(shop(&World::new()));
        let side = repo.worktree("side");
        side.write("wip", "");
        assert_round_trip(side.cd("src"), repo.data());
        assert!(
            repo.read(CART).contains(" base_branch=side ")
                && repo.read(CART).contains(" dirty=yes ")
        );
    }
}

#[test]
fn a_bare_repositorys_tasks_are_where_the_data_worktree_is() {
    let repo = shop(&World::new()).branch_layout().with_origin();
    let bare = repo.origin();
    note(&bare, "1", "x").fails().out_is("NOTE_ERROR:not-a-repository").err_has("worktree");
    let add = "git worktree add -q ../one main; git worktree add -q -b two ../two
               git worktree add -q ../one/.aitask-data aitask-data";
    bare.sh(add).ok();
    for caller in [bare.cd("../two"), bare.cd("../one"), bare.clone()] {
        assert_round_trip(caller, bare.cd("../one/.aitask-data"));
    }
}

#[test]
fn a_submodule_and_a_project_inside_a_larger_repository_have_their_own_tasks() {
    let world = World::new();
    let (inner, outer) =
        (shop(&world).legacy_layout(), world.repo("outer").task("1", "Outer").legacy_layout());
    outer.cd("apps/web").sh(&format!("{MAKE_TASK}; {COMMIT}")).ok();
    assert_round_trip(outer.cd("apps/web/src"), outer.cd("apps/web"));

    outer.sh(r#"git -c protocol.file.allow=always submodule -q add "$0" sub; git -C sub worktree add -q ../../linked"#).arg(inner.dir()).ok();
    assert_round_trip(outer.cd("sub/src"), outer.cd("sub"));
    assert_round_trip(outer.cd("../linked"), outer.cd("sub"));
    assert_eq!(outer.task_file("1"), task_text("Outer"));
}

#[test]
fn an_unfinished_operation_is_refused_before_anything_is_written() {
    let repo = shop(&World::new()).branch_layout();
    let (data, id) = (repo.data(), sent(&repo, "1", "first"));
    let diverge = "git checkout -qb other; echo a >x; git add x; git commit -qm a
                   git checkout -q aitask-data; echo b >x; git add x; git commit -qm b";
    data.sh(diverge).ok();
    for operation in ["merge", "rebase", "cherry-pick"] {
        data.cmd("git", &[operation, "other"]).fails();
        let (before, reason) =
            (status(&data), format!("ERROR:unfinished-git-operation:{operation}"));
        note(&repo, "1", "x")
            .fails()
            .out_has(&reason)
            .err_has(&format!("git {operation} --continue"));
        read(&repo, "1", &id).fails().out_has(&reason);
        assert_eq!(status(&data), before);
        data.git(&[operation, "--abort"]);
    }
    data.git(&["checkout", "-q", "--detach"]);
    note(&repo, "1", "x").fails().out_is("NOTE_ERROR:task-data-detached").err_has("git switch");
    data.git(&["switch", "-q", "aitask-data"]);
    read(&repo, "1", &id).ok();

    // The code's own merge does not concern the data branch.
    repo.sh("git merge -q --no-commit --allow-unrelated-histories -s ours other").ok();
    assert_round_trip(&repo, &data);
    assert!(repo.has(".git/MERGE_HEAD"));
}

#[test]
fn commit_hooks_run_beside_the_code_but_not_on_the_data_branch() {
    let repo = shop(&World::new()).branch_layout();
    hook(&repo, "pre-commit", "exit 1");
    assert_round_trip(&repo, repo.data());

    let repo = shop(&World::new()).legacy_layout();
    hook(&repo, "pre-commit", "sleep 1; git diff --cached --name-only -- '*.md' >>~/seen");
    hook(&repo, "post-commit", "taskpost 2 --from 1 --text again >>~/seen; sleep 600 &");
    let id = note(&repo, "1", "x").spawn().wait().exits(0).field("NOTE_APPENDED", 0);
    assert_eq!(repo.world().read("seen"), format!("{CART}\nNOTE_ERROR:task-data-busy\n"));

    hook(&repo, "pre-commit", "echo lint says no; exit 1");
    read(&repo, "1", &id).fails().out_is("READ_ERROR:git-commit-failed").err_has("lint says no");
    assert_eq!(status(&repo), "");
    note(&repo, "1", "kept").fails().out_has("|git-commit-failed").err_has("lint says no");
    assert_eq!(bodies(&repo.read(CART)), ["x", "kept"]);
}

#[test]
fn a_note_can_be_sent_from_the_users_own_commit_hook() {
    let repo = shop(&World::new()).branch_layout();
    let side = repo.worktree("side");
    hook(&repo, "pre-commit", "taskpost 1 --from 7 --text committing");
    side.sh("echo more >>src/main.txt; git commit -qam work").ok();
    assert_eq!(bodies(&in_head(&repo, CART)), ["committing"]);
    assert_eq!(side.git(&["show", "--format=", "--name-only"]), "src/main.txt");
}

#[test]
fn commits_are_signed_where_the_user_signs() {
    let repo = shop(&World::new()).branch_layout();
    let signer = r#"cat >/dev/null; [ ! -e ~/no-card ] || exit 2
        printf '\n[GNUPG:] SIG_CREATED \n' >&2
        printf -- '-----BEGIN PGP SIGNATURE-----\nsigned\n-----END PGP SIGNATURE-----\n'"#;
    repo.world().program("gpg", signer);
    repo.git(&["config", "commit.gpgSign", "true"]);
    sent(&repo, "1", "x");
    assert!(repo.data().git(&["cat-file", "commit", "HEAD"]).contains("gpgsig"));
    repo.world().write("no-card", "");
    note(&repo, "1", "y").fails().out_has("|git-commit-failed").err_has("sign");
}

#[test]
fn no_identity_is_needed() {
    let repo = shop(&World::new()).branch_layout();
    repo.world().write(".gitconfig", "[user]\nuseConfigOnly = true\n");
    assert_round_trip(&repo, repo.data());
    assert_eq!(repo.data().git(&["log", "-1", "--format=%an"]), "taskpost");
}

#[test]
fn where_git_cannot_take_the_file_the_note_is_kept_and_reported() {
    let world = World::new();
    note(&world, "1", "x").fails().out_is("NOTE_ERROR:not-a-repository").err_has("git init");
    let plain = world.cd("plain");
    plain.sh(MAKE_TASK).ok();
    note(&plain, "1", "x").fails().out_has("UNCOMMITTED:").out_has("|git-add-failed");
    plain.sh("git init -q; echo aitasks >.gitignore").ok();
    note(&plain, "1", "y").fails().out_has("|git-add-failed").err_has("ignored");
    assert_eq!(bodies(&plain.read(CART)), ["x", "y"]);
}

#[test]
fn only_the_data_branch_is_pushed_and_a_failed_push_is_told() {
    let repo = shop(&World::new()).legacy_layout().with_origin();
    let before = repo.origin().git(&["show-ref"]);
    assert_round_trip(&repo, &repo);
    assert_eq!(repo.origin().git(&["show-ref"]), before);

    let repo = shop(&World::new()).branch_layout().with_origin();
    assert_round_trip(&repo, repo.data());
    assert_eq!(
        repo.origin().git(&["rev-parse", "aitask-data"]),
        repo.data().git(&["rev-parse", "HEAD"])
    );
    repo.git(&["remote", "set-url", "origin", "/nowhere"]);
    let id = note(&repo, "1", "x").ok().err_has("not pushed").field("NOTE_APPENDED", 0);
    read(&repo, "1", &id).ok().out_has("READ_RECORDED_UNPUSHED:");
}

#[cfg(target_os = "linux")]
#[test]
fn a_sender_who_cannot_write_git_keeps_the_note_for_the_next_writer() {
    let repo = shop(&World::new()).branch_layout();
    let id = sent(&repo, "1", "first");
    let sandboxed = |words: &str| {
        let sandbox = "bwrap --dev-bind / / --ro-bind .git \"$PWD/.git\" --unshare-pid";
        repo.sh(&format!("{sandbox} taskpost {words}"))
    };
    let ran = sandboxed("1 --from 7 --text boxed").fails().out_has("NOTE_APPENDED_UNCOMMITTED:");
    ran.err_has("note again").err_has("MCP");
    sandboxed(&format!("read 1 --by 1 --ids {id}")).fails().out_has("READ_ERROR:").err_has("MCP");
    sent(&repo, "2", "outside");
    assert_eq!(entries(&in_head(&repo, CART)).len(), 2);
    assert_eq!(status(repo.data()), "");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_system_without_hard_links_or_rename_flags_works() {
    let repo = shop(&World::new()).branch_layout();
    let lacking = "strace -f -o /dev/null --inject=linkat,?link:error=EPERM";
    let lacking = format!("{lacking} --inject=renameat2:error=EINVAL:when=1");
    repo.sh(&format!("{lacking} taskpost 1 --from 7 --text plain")).ok();
    assert_eq!(bodies(&in_head(&repo, CART)), ["plain"]);
    assert_eq!(status(repo.data()), "");
}
