//! What is generated from the command definitions: `docs/cli.md`, completions and man pages.

use std::fmt::Write;
use std::fs;

use taskpost::definition;

use crate::rig::*;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/cli.md");
const REGENERATE: &str = "TASKPOST_REGENERATE=1 cargo test reference";

/// Each visible command below `parent`, as its words.
fn commands(parent: &clap::Command) -> Vec<Vec<&str>> {
    let mut found = Vec::new();
    let is_listed =
        |command: &&clap::Command| !command.is_hide_set() && command.get_name() != "help";
    for command in parent.get_subcommands().filter(is_listed) {
        let name = vec![command.get_name()];
        found.push(name.clone());
        found.extend(commands(command).into_iter().map(|rest| [name.clone(), rest].concat()));
    }
    found
}

#[test]
fn the_page_is_what_help_prints() {
    let (world, cli) = (World::new(), definition());
    let mut page = format!("# Commands\n\nGenerated from `--help` by `{REGENERATE}`.\n");
    for words in [Vec::new()].into_iter().chain(commands(&cli)) {
        let help = world.taskpost(&["help"]).args(&words).ok();
        let help: Vec<_> = help.stdout.lines().map(str::trim_end).collect();
        let heading = [&["taskpost"], &words[..]].concat().join(" ");
        write!(page, "\n## {heading}\n\n```text\n{}\n```\n", help.join("\n")).unwrap();
    }
    if taskpost::internals::env::is_set("TASKPOST_REGENERATE") {
        fs::write(PAGE, &page).unwrap();
    }
    assert!(fs::read_to_string(PAGE).unwrap() == page, "{PAGE} is stale; run: {REGENERATE}");
}

#[test]
fn each_command_has_a_man_page() {
    let world = World::new();
    world.taskpost(&["man", "man/man1"]).ok().out_is("MAN_WRITTEN:man/man1");
    assert!(world.read("man/man1/taskpost.1").contains("taskpost\\-send(1)"));
    for words in commands(&definition()) {
        let page = world.read(format!("man/man1/taskpost-{}.1", words.join("-")));
        assert!(page.contains(".SH SYNOPSIS"), "{page}");
    }
}

#[test]
fn bash_completes_a_command_and_a_task() {
    let world = World::new();
    let repo = world.repo("shop").task("417", "Cart").task("52", "Tax").branch_layout();
    let pane = world.tmux().shell(&repo);
    pane.enter("source <(taskpost completions bash); PS1='ready> '; clear");
    pane.wait_until("the new prompt", |screen| screen.starts_with("ready>"));
    pane.type_text("taskpost sen\t4\t--fr\t5\t");
    pane.wait_for("taskpost send 417 --from 52");
}

/// The candidates for the last of `words`, each with its description.
fn complete(place: impl Place, words: &[&str]) -> Ran {
    place.taskpost(&["--", "taskpost"]).args(words).env("TASKPOST_COMPLETE", "fish").ok()
}

#[test]
fn candidates_come_from_the_repository_and_say_what_they_are() {
    let repo = World::new().repo("shop").task("1", "Cart").task("1_2", "Totals").branch_layout();
    complete(&repo, &["steer", "1"]).out_is("1\tcart\n1_2\ttotals");
    complete(&repo, &["install", "cl"]).out_is("claude-code");

    repo.taskpost(&["send", "1", "prices are\nin \x1b[2Jcents"]).ok();
    repo.taskpost(&["claim", "1"]).ok();
    complete(&repo, &["ack", ""]).out_has("\tprices are in \u{fffd}[2Jcents\n");
    complete(repo.world(), &["show", "1"]).silent();
}
