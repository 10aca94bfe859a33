//! The commands that stand in for `ait note`: their options, reasons and result lines.

use serde_json::json;

use crate::rig::*;
use crate::stored::*;

const OID: &str = "65c74c15a686187bb6bbf9958f494fc6b8006803";

/// Each row is `arguments => result line`. `''` is an empty argument.
fn assert_refusals(place: impl Place, rows: &str) {
    for row in rows.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let (words, line) = row.split_once(" => ").unwrap();
        let words: Vec<_> = words.split(' ').map(|word| word.trim_matches('\'')).collect();
        place.taskpost(&words).run().exits(1).out_is(line).err_has("error: ");
    }
}

fn marker(file: &str) -> String {
    file.lines().rfind(|line| line.starts_with("> **")).unwrap().into()
}

#[test]
fn a_note_and_its_receipt_are_stored_as_aitasks_stores_them() {
    let repo = shop(&World::new()).branch_layout();
    let (head, host) = (repo.git(&["rev-parse", "HEAD"]), taskpost::internals::hostname());
    let ran = note(repo.cd("src"), "t1", "--from\n\nb").ok();
    let id = ran.field("NOTE_APPENDED", 0);
    ran.out_is(&format!("NOTE_APPENDED:{id}|{CART}"));
    assert_eq!(subject(&repo), format!("ait: Record note {id} for t1"));
    let at = &id[..20];
    repo.taskpost(&["inbox", "1", "9", "2"]).ok().out_is(&format!(
        "INBOX_ERROR:9|task-not-found\nINBOX_UNREAD:1|{id}|t7||{at}|{head}|no\nNO_INBOX:2"
    ));

    let receipt =
        read(&repo, "1", &format!("{id},{id},")).ok().out_has("|1\n").field("READ_RECORDED", 0);
    assert_eq!(subject(&repo), "ait: Record note read receipt for t1");
    read(&repo, "1", &id).ok().out_is("READ_NOOP:1");
    repo.taskpost(&["inbox", "1"]).ok().out_is("NO_UNREAD:1");
    let expected = format!(
        "{}\n## Inbox\n<!-- Appended by the note framework. Do not edit by hand; use `./ait note`. -->\n\n\
         > **✉ note:t7** id={id} from=t7 at={at} base={head} base_branch=main dirty=no host={host}\n\
         >\n> | --from\n> | \n> | b\n\n\
         > **👁 note:read** id={receipt} by=t1 at={} mode=explicit ids={id}\n",
        task_text("Cart"),
        &receipt[..20],
    );
    assert_eq!(in_head(&repo, CART), expected);
}

#[test]
fn the_first_failing_check_is_the_answer() {
    let repo = shop(&World::new()).legacy_layout();
    let (old, id) = ("1 --migrate --text x --claimed-from", id(1));
    assert_refusals(&repo, &format!("
        x --text a --text b --loud --from => NOTE_ERROR:unknown-option:--loud
        1 --from=7 --text x => NOTE_ERROR:unknown-option:--from=7
        x --text a --text b --from => NOTE_ERROR:missing-value:--from
        x --from 7 --from 7 --file a --file b => NOTE_ERROR:duplicate-option:--file
        x --with-live --with-live --from 7 => NOTE_ERROR:need-exactly-one-body-source:--text-or---file
        x --with-live --with-live --text x => NOTE_ERROR:duplicate-option:--with-live
        x --migrate --migrate --from 7 --text x => NOTE_ERROR:from-not-valid-with-migrate
        x --base-branch b --text x => NOTE_ERROR:migration-options-require-migrate
        a|b --text x => NOTE_ERROR:bad-task-id:a/b
        t01 --text '' => NOTE_TARGET_MISSING:01
        1 --from '' --text '' => NOTE_ERROR:missing-from
        1 --from t1 --text '' => NOTE_SELF:1
        1 --from 7 --file '' => NOTE_ERROR:missing-body
        1 --from 7 --file src => NOTE_ERROR:unreadable-file:src
        1 --from 7 --file /dev/zero => NOTE_ERROR:body-contains-nul
        {old} web#1 --claimed-at 2025-11-30 --base unknown => NOTE_SELF:1
        {old} web#1 --claimed-at 2025-11-30 --base {OID} --base-branch a+b => NOTE_ERROR:bad-base-branch:a+b
        {old} 7 --claimed-at 2025-11-30T10:00Z => NOTE_ERROR:bad-claimed-at:2025-11-30T10:00Z
        read => READ_ERROR:missing-target
        read x --ids a --ids b --text => READ_ERROR:unknown-option:--text
        read x --mode a --mode b => READ_ERROR:duplicate-option:--mode
        read x --mode a => READ_ERROR:missing-by
        read x --by y --mode a => READ_ERROR:missing-ids
        read x --by y --ids '' --mode a => READ_ERROR:bad-mode:a
        read x --by y --ids '' => READ_ERROR:bad-task-id:x
        read t9 --by y --ids '' => READ_TARGET_MISSING:9
        read 1 --by y --ids '' => READ_ERROR:bad-task-id:y
        read 1 --by t2 --ids '' => READ_ERROR:by-must-be-target:t2
        read 1 --by 1 --ids '' => READ_ERROR:missing-ids
        read 1 --by 1 --ids {id},, => READ_ERROR:bad-note-id:
        read 1 --by 1 --ids {id} => READ_ERROR:unknown-note-id:{id}
    "));
    assert_eq!((status(&repo), subject(&repo)), (String::new(), "tasks".into()));
}

#[test]
fn a_body_past_the_limit_is_refused_even_if_it_never_ends() {
    let repo = shop(&World::new()).legacy_layout();
    let piped = |source: &str| repo.sh(&format!("{source} | taskpost 1 --from 7 --file -"));
    piped("yes | head -c 70000").fails().out_is("NOTE_ERROR:body-too-large:70000>8192");
    piped("yes").fails().out_has("NOTE_ERROR:body-too-large:");
    piped("{ yes | head -c 9000; while echo; do sleep 0.1; done; }").fails().out_has("too-large");
    piped("yes | head -c 8192").ok();
}

#[test]
fn help_json_and_mistyped_commands() {
    let repo = shop(&World::new()).legacy_layout();
    for help in [&[][..], &["help"], &["-h"]] {
        repo.taskpost(help).ok().out_has("Usage:").out_has("inbox");
    }
    for command in ["note", "read", "inbox"] {
        repo.taskpost(&[command, "--help"]).ok().out_has("Example");
    }
    repo.taskpost(&["inbx", "1"]).fails().out_is("").err_has("'inbox'");
    repo.taskpost(&["inbox"]).ok().out_is("INBOX_ERROR:|no-task-id-given");
    repo.taskpost(&["inbox", "9"]).run().exits(1);

    let refused = repo.taskpost(&["1", "--loud", "--json"]).fails().json();
    assert_eq!(refused, json!({"result": "NOTE_ERROR", "reason": "unknown-option:--loud"}));
    note(&repo, "1", "--json").ok().out_has("NOTE_APPENDED:");
    assert_eq!(
        repo.taskpost(&["--json", "note", "2", "--from", "7", "--text", "x"]).ok().json()["path"],
        DOCS
    );
    assert_eq!(repo.taskpost(&["inbox", "1", "--json"]).ok().json()["from"], "t7");
}

#[test]
fn provenance_describes_the_callers_checkout() {
    let world = World::new();
    let repo = shop(&world).branch_layout();
    let first = repo.git(&["rev-parse", "HEAD"]);
    let assert_keys = |command: Cmd, keys: &str| {
        command.ok();
        let marker = marker(&repo.read(CART));
        assert!(marker.contains(&format!("Z {keys} host=")), "{marker}");
    };
    repo.sh("git branch -m master; git checkout -qb fix/x; git commit -q --allow-empty -m wip")
        .ok();
    let second = repo.git(&["rev-parse", "HEAD"]);
    let on = |branch| format!("base={second} base_branch={branch} base_mergebase={first} dirty=no");
    assert_keys(note(&repo, "1", "x"), &on("fix/x"));
    assert_keys(note(repo.data().cd("aitasks"), "1", "x"), &on("fix/x"));
    repo.sh("git checkout -q --detach").ok();
    assert_keys(note(&repo, "1", "x"), &on("HEAD"));

    repo.sh("git checkout -q fix/x; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/fix/x").ok();
    repo.write("untracked", "");
    assert_keys(note(&repo, "1", "x"), &format!("base={second} base_branch=fix/x dirty=yes"));
    assert_keys(note(&repo, "1", "x").env("AIT_DIR", world.tmp()), "base=none dirty=unknown");
    repo.sh("git checkout -q --orphan new").ok();
    assert_keys(note(&repo, "1", "x"), "base=unknown dirty=yes");
}

#[test]
fn the_folders_can_be_renamed_and_an_open_task_wins_over_an_archived_one() {
    let files = ["work/t1_a.md", "old/t1_b.md", "old/t1/t1_2_c.md"];
    let repo =
        files.iter().fold(shop(&World::new()), |repo, path| repo.file(path, "")).legacy_layout();
    let place = repo.here().env("TASK_DIR", "work").env("ARCHIVED_DIR", "./old/");
    note(&place, "1", "x").ok().out_has("|work/t1_a.md");
    note(&place, "1_2", "x").ok().out_has("|old/t1/t1_2_c.md");
}

#[test]
fn the_mutex_protocol_is_aitasks_own() {
    let world = World::new();
    let repo = shop(&world).legacy_layout();
    let locks = world.cd("locks");
    let place = repo.here().env("AITASKS_LOCK_DIR", locks.dir());
    let dead = repo.sh("echo $$").ok().stdout.trim().to_owned();
    for abandoned in [
        format!("mkdir -p note_1.gc/h.{dead}.5 gate_1; echo {dead} >gate_1/pid"),
        "mkdir note_1 note_1.gc; touch -t 202001010000 note_1 note_1.gc".into(),
    ] {
        locks.sh(&abandoned).ok();
        sent(&place, "1", "x");
        locks.sh("ls -A").ok().out_is("");
    }

    let alive = std::process::id();
    let busy = [
        format!("mkdir gate_1; echo {alive} >gate_1/pid"),
        format!("mkdir -p note_1.gc/h.{alive}.5"),
        "mkdir note_1".into(),
        "mkdir note_1.gc".into(),
    ];
    let attempts = Vec::from_iter(busy.iter().enumerate().map(|(number, script)| {
        let locks = world.cd(format!("busy{number}"));
        let before = locks.sh(&format!("{script}; find .")).ok().stdout;
        (note(&repo, "1", "x").env("AITASKS_LOCK_DIR", locks.dir()).spawn(), locks, before)
    }));
    for (attempt, locks, before) in attempts {
        attempt.wait().exits(1).out_is("NOTE_ERROR:lock-unavailable:1");
        locks.sh("find .").ok().out_is(&before);
    }

    let base =
        r#""$TMPDIR/aitask-locks-$(id -u)-$(printf %s "$(pwd -P)" | cksum | cut -d' ' -f1)""#;
    repo.sh(&format!("ln -s ~/locks {base}")).ok();
    note(&repo, "1", "x")
        .fails()
        .out_is("NOTE_ERROR:lock-unavailable:1")
        .err_has("AITASKS_LOCK_DIR");
}

#[test]
fn a_sender_in_the_pane_that_its_lock_names_is_verified() {
    let world = World::new();
    let repo = shop(&world).branch_layout().with_origin();
    let pane = world.tmux_named("ait").shell(&repo);
    let lock = format!(
        "git init -q -b aitask-locks; start=$(LC_ALL=C ps -o lstart= -p {0} | xargs | tr ' ' _)
         printf 'hostname: %s\\npid: {0}\\npid_starttime: %s\\npid_starttime_kind: ps\\n' {1} $start >t7_lock.yaml
         git add .; git commit -qm lock; git push -q ../../shop.git aitask-locks",
        pane.pid(),
        taskpost::internals::hostname(),
    );
    world.cd("locks").sh(&lock).ok();
    let is_verified = |command: Cmd| {
        command.ok();
        marker(&repo.read(CART)).contains(" from_verified=yes ")
    };
    assert!(is_verified(note(pane.around(&repo), "1", "x")));
    assert!(!is_verified(note(pane.around(&repo), "1", "x").env("AITASKS_TMUX_SOCKET", "other")));
    assert!(!is_verified(note(&repo, "1", "x")));
    // A living local holder is known now, so the remote is not asked again.
    repo.git(&["remote", "set-url", "origin", "/nowhere"]);
    assert!(is_verified(note(&repo, "1", "x").env("AIT_AGENT_PID", pane.pid().to_string())));
}

#[test]
fn notes_and_receipts_reach_another_registered_project() {
    let world = World::new();
    let (core, web) =
        (shop(&world).branch_layout(), world.repo("web").task("1", "Page").legacy_layout());
    let registry = |entries: &[(&str, &Repo)]| {
        let entry = |(name, repo): &(&str, &Repo)| {
            format!("  - name: {name}\n    path: {}\n", repo.dir().display())
        };
        world.write(
            ".config/aitasks/projects.yaml",
            format!("projects:\n{}", String::from_iter(entries.iter().map(entry))),
        );
    };
    let send = "1 --from 1 --text x --project";
    registry(&[("core", &core)]);
    assert_refusals(&web, &format!("{send} core => NOTE_ERROR:source-unregistered"));

    registry(&[("core", &core), ("web", &web), ("site", &web), ("twice", &web), ("twice", &core)]);
    assert_refusals(web.here().env("AITASKS_PROJECT_gone", world.tmp()), &format!("
        {send} a --project b => NOTE_ERROR:duplicate-option:--project
        1 --migrate --text x --project core => NOTE_ERROR:project-not-valid-with-migrate
        1 --from 2 --text x --from-project web => NOTE_ERROR:from-project-requires-project
        {send} Core => NOTE_ERROR:bad-project-name:Core
        {send} none => NOTE_ERROR:project-not-found:none
        {send} twice => NOTE_ERROR:project-ambiguous:twice
        {send} gone => NOTE_ERROR:project-stale:gone
        {send} web => NOTE_ERROR:project-is-local:web
        {send} core => NOTE_ERROR:source-ambiguous:web,site
        {send} core --from-project none => NOTE_ERROR:from-project-mismatch:none
        {send} core --from-project core => NOTE_ERROR:from-project-is-target:core
        1 --from 2 --text x --project core --from-project web => NOTE_ERROR:source-task-missing:web#t2
        read 1 --by 1 --ids x --project none => READ_ERROR:project-not-found:none
    "));
    let unreadable = web.here().env("AITASKS_PROJECTS_INDEX", world.tmp());
    assert_refusals(
        unreadable,
        &format!("{send} core => NOTE_ERROR:project-resolution-incomplete:registry"),
    );

    // A session on aitasks' tmux server gives its project the name of its folder.
    let _pane = world.tmux_named("ait").shell(core.cd("src"));
    let path = core.path(CART).display().to_string();
    let ran = web.taskpost(&[
        "1",
        "--from",
        "1",
        "--text",
        "x",
        "--project",
        "shop",
        "--from-project",
        "site",
    ]);
    let id = ran.ok().out_has(&path).field("NOTE_APPENDED", 0);
    let listing = web.taskpost(&["inbox", "--project", "core", "1"]).ok();
    listing.out_has("|site#t1|").out_has(&core.git(&["rev-parse", "HEAD"]));
    read(&web, "1", &id).args(&["--project", "core"]).ok().out_has(&format!("|{path}|1"));
    web.taskpost(&["inbox", "--project", "none", "1"]).run().exits(1).out_is("");
}
