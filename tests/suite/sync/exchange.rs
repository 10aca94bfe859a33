use super::*;

#[test]
fn concurrent_notes_and_receipts_combine_and_stay_acknowledged() {
    let (ann, bob) = pair();
    let first = send(&ann, "1", "first");
    bob.taskpost(&["sync"]).ok().out_is("SYNCED:origin/aitask-data|pulled=1|pushed=0|queued=0");
    for clone in [&ann, &bob] {
        offline(clone).taskpost(&["ack", "1", &first]).ok().out_has("READ_RECORDED_UNPUSHED:");
    }
    let ids = [send(offline(&ann), "1", "same"), send(offline(&bob), "1", "same")];
    ann.taskpost(&["sync"]).ok().out_has("|pulled=0|pushed=2|");
    bob.taskpost(&["sync"]).ok().out_has("|pulled=2|pushed=2|");
    ann.taskpost(&["sync"]).ok();
    assert_level(&ann, &[&bob]);
    ann.taskpost(&["inbox", "1"]).ok().out_has(&ids[0]).out_has(&ids[1]).out_lacks(&first);
    let subject = format!("ait: Record note {} for t1", ids[1]);
    assert_eq!(ann.data().git(&["log", "-1", "--format=%s"]), subject);
}

#[test]
fn a_send_that_finds_the_remote_ahead_rebases_and_queues_what_came() {
    let (ann, bob) = pair();
    let agent = StandIn::start(bob.here().env("TASKPOST_TASK", "1"));
    agent.generic("start").ok();
    ann.taskpost(&["send", "1", "--urgent", "[USER NOTE] from afar"]).ok();
    bob.taskpost(&["send", "2", "unrelated"]).ok().err_lacks("not pushed");
    ann.taskpost(&["sync"]).ok().out_has("|pulled=1|");
    assert_level(&ann, &[&bob]);
    agent.generic("before-tool").run().exits(0).out_has("from afar");
    bob.taskpost(&["sync"]).ok().out_has("|queued=0");
    agent.generic("after-tool").ok().out_is("");
}

#[test]
fn watching_brings_a_note_to_a_working_agent() {
    let (ann, bob) = pair();
    let agent = StandIn::start(bob.here().env("TASKPOST_TASK", "1"));
    agent.generic("start").ok();
    let watch = bob.taskpost(&["sync", "--watch", "--every", "1"]).spawn();
    wait_until("the first sync", || watch.stdout().contains("SYNCED:"));
    send(&ann, "1", "live from afar");
    wait_until("the note to be queued", || watch.stdout().contains("|queued=1"));
    agent.generic("after-tool").ok().out_has("live from afar");
    assert_eq!(watch.kill().lines().len(), 2);
}

#[test]
fn a_note_follows_a_task_that_was_finished_retitled_or_deleted_elsewhere() {
    let (ann, bob) = pair();
    ann.sh("taskpost new Third; taskpost done 1").ok();
    bob.taskpost(&["sync"]).ok();
    ann.sh("taskpost done 2; cd .aitask-data; git rm -q aitasks/t3_*; git commit -qm drop").ok();
    ann.taskpost(&["sync"]).ok();
    bob.sh("mv aitasks/t2_docs.md aitasks/t2_manual.md").ok();
    let ids = ["2", "3"].map(|task| send(offline(&bob), task, "late"));
    bob.taskpost(&["sync"]).ok();
    ann.taskpost(&["sync"]).ok();
    assert_level(&ann, &[&bob]);
    let archived = ann.read("aitasks/archived/t2_manual.md");
    assert!(archived.contains("status: Done") && archived.contains(&ids[0]), "{archived}");
    assert!(ann.task_file("3").contains(&ids[1]));
}

#[test]
fn the_users_own_work_and_code_commits_stay_as_they_are() {
    for layout in [RepoBuilder::branch_layout, RepoBuilder::legacy_layout] {
        let repo = layout(World::new().repo("shop").task("1", "Cart")).with_origin();
        repo.sh("git commit -q --allow-empty -m private
                 echo a >staged; echo b >partly; git add staged partly; echo c >>partly
                 echo d >>src/main.txt; echo key >secret")
            .ok();
        repo.data().write("secret.txt", "key");
        let state = || repo.sh("git status --porcelain; git diff; git diff --cached").ok().stdout;
        let (before, pushed) = (state(), repo.origin().git(&["rev-parse", "main"]));
        let start = repo.data().git(&["rev-parse", "HEAD"]);

        let id = send(&repo, "1", "hello");
        repo.sh("taskpost ack 1 $0; taskpost sync").arg(&id).ok().out_has("SYNCED:");
        assert_eq!(state(), before);
        assert_eq!(repo.origin().git(&["rev-parse", "main"]), pushed);
        let touched = repo.data().git(&["log", "--format=", "--name-only", &format!("{start}..")]);
        assert_eq!(touched, "aitasks/t1_cart.md\naitasks/t1_cart.md");
    }
}

#[test]
fn only_sync_commits_edits_made_by_hand_and_none_that_drops_a_note() {
    let (ann, bob) = pair();
    let stale = bob.task_file("2");
    send(&bob, "2", "precious");
    let id = send(&ann, "1", "meanwhile");
    bob.sh("printf '\\nBy hand.\\n' >>aitasks/t1_cart.md; taskpost new Third").ok();
    assert!(bob.task_file("1").contains("By hand.") && bob.task_file("1").contains(&id));
    assert_eq!(bob.data().git(&["status", "--porcelain"]), " M aitasks/t1_cart.md");

    bob.write("aitasks/t2_docs.md", stale);
    bob.sh("rm aitasks/t3_third.md; taskpost sync")
        .ok()
        .err_has("t2_docs.md")
        .err_has("t3_third.md");
    ann.taskpost(&["sync"]).ok();
    assert!(ann.task_file("1").contains("By hand.") && ann.task_file("2").contains("precious"));
    assert!(ann.has("aitasks/t3_third.md"));
}

#[test]
fn other_formats_line_endings_and_a_relative_remote_work() {
    for setting in [
        "[init]\ndefaultObjectFormat = sha256",
        "[init]\ndefaultRefFormat = reftable",
        "[core]\nautocrlf = true",
        "[diff]\nrenames = copies\nnoprefix = true\n[log]\nshowRoot = false\n[color]\nui = always",
    ] {
        let world = World::new();
        world.write(".gitconfig", world.read(".gitconfig") + setting + "\n");
        let (ann, bob) = pair_in(world.repo("ann").code_only());
        bob.git(&["remote", "set-url", "origin", "../ann.git"]);
        let ids = [send(&ann, "1", "one"), send(&bob, "1", "two")];
        ann.taskpost(&["sync"]).ok();
        assert_level(&ann, &[&bob]);
        ann.taskpost(&["inbox", "1"]).ok().out_has(&ids[0]).out_has(&ids[1]);
    }
}

#[test]
fn rebased_commits_are_signed_where_commits_are() {
    let (ann, bob) = pair();
    let signer = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2
                  printf -- '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n'";
    bob.world().program("signer", signer);
    bob.sh("git config commit.gpgsign yes; git config gpg.program signer").ok();
    send(&ann, "1", "one");
    send(&bob, "1", "two");
    assert!(ann.origin().git(&["cat-file", "commit", "aitask-data"]).contains("\ngpgsig "));
    assert!(bob.task_file("1").contains("one"));
}

#[test]
fn links_and_programs_arrive_as_git_has_them() {
    let (ann, bob) = pair();
    let script = "ln -s ../../outside aitasks/link; echo : >run.sh; chmod +x run.sh
                  git add -A; git commit -qm one; taskpost sync";
    ann.data().sh(script).ok();
    bob.taskpost(&["sync"]).ok();
    assert_level(&ann, &[&bob]);

    bob.cd("outside");
    let script = "rm aitasks/link; mkdir aitasks/link; echo x >aitasks/link/file
                  git add -A; git commit -qm two; taskpost sync";
    ann.data().sh(script).ok();
    bob.taskpost(&["sync"]).ok();
    assert_level(&ann, &[&bob]);
}

#[test]
fn an_upstream_that_is_a_code_branch_is_refused() {
    let (ann, _) = pair();
    let code = ann.origin().git(&["rev-parse", "main"]);
    ann.git(&["branch", "-u", "origin/main", "aitask-data"]);
    ann.taskpost(&["sync"]).fails().out_is("SYNC_ERROR:upstream-not-task-data");
    assert_eq!(ann.origin().git(&["rev-parse", "main"]), code);
}

#[test]
fn task_data_that_is_not_shared_says_so() {
    let repo = World::new().repo("shop").code_only().with_origin();
    repo.taskpost(&["sync"]).fails().out_is("SYNC_ERROR:no-task-data");
    repo.sh("taskpost init; taskpost sync").ok().out_has("SYNCED:none|").err_has("init --share");
    repo.taskpost(&["sync", "--watch"]).fails().out_is("SYNC_ERROR:not-shared");
}
