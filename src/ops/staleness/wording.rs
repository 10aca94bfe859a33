//! Putting a staleness finding into sentences, which are the same for people and for models.

use super::finding::{Cited, Comparison, Distance, FileChange, Finding, LineChange, NamedFile};
use crate::report::text::counted;

pub fn sentences(finding: &Finding) -> Vec<String> {
    let only = match finding {
        Finding::Compared(comparison) => return compared(comparison),
        Finding::NoBase => "it records no base commit, so nothing was compared",
        Finding::BaseNotInClone => {
            "its base commit is not in this clone, so nothing was compared; `git fetch` may bring it"
        }
        Finding::NotChecked { why } => &format!("not checked for changes: {why}"),
    };
    vec![only.into()]
}

fn compared(Comparison { commits, uncertain, files }: &Comparison) -> Vec<String> {
    let mut facts: Vec<_> = distance(*commits).into_iter().collect();
    let (same, different): (Vec<_>, Vec<_>) = files.iter().partition(|file| {
        file.change == FileChange::Unchanged
            && file.cited.iter().all(|it| it.change != LineChange::PastEnd)
    });
    facts.extend(different.into_iter().map(|file| describe(file, commits.behind > 0)));
    if !facts.is_empty() || *uncertain {
        facts.extend(match same[..] {
            [] => None,
            [file] => Some(format!("{} is as in the base", file.path)),
            _ => Some(format!("{} named files are as in the base", same.len())),
        });
    }
    if *uncertain && !files.is_empty() {
        let caveat = "uncertain: the sender had uncommitted changes, so its files and line \
            numbers may not be the base's";
        facts.insert(0, caveat.into());
    }
    facts
}

fn distance(Distance { ahead, behind }: Distance) -> Option<String> {
    Some(match (counted(ahead, "commit"), counted(behind, "commit")) {
        _ if ahead + behind == 0 => return None,
        (ahead, _) if behind == 0 => format!("your worktree is {ahead} past its base"),
        (_, behind) if ahead == 0 => format!("your worktree is {behind} behind its base"),
        (ahead, _) => format!("your worktree is {ahead} ahead of its base and {behind} behind"),
    })
}

/// The sentence about one file. If the reader `lacks_commits` that the base has, a difference may
/// come from those commits and not from a later change, so the sentence does not say "changed".
fn describe(NamedFile { path, change, cited }: &NamedFile, lacks_commits: bool) -> String {
    let verdict = match change {
        FileChange::Unchanged => "is as in the base",
        FileChange::Changed if lacks_commits => "differs in your worktree",
        FileChange::Changed => "was changed",
        FileChange::Renamed { to, .. } if lacks_commits => &format!("is {to} in your worktree"),
        FileChange::Renamed { to, edited: true } => &format!("was renamed to {to} and changed"),
        FileChange::Renamed { to, edited: false } => &format!("was renamed to {to}"),
        FileChange::Deleted if lacks_commits => "is not in your worktree",
        FileChange::Deleted => "was deleted",
        FileChange::Added => "is in your worktree, but not in the base",
        FileChange::Absent => "is neither in the base nor in your worktree",
        FileChange::NotCompared => "was not compared: it is too large, or not a regular file",
    };
    let lines: Vec<_> = cited.iter().map(whereabouts).collect();
    format!("{path} {verdict}{}{}", if lines.is_empty() { "" } else { ": " }, lines.join(", "))
}

fn whereabouts(Cited { lines, change }: &Cited) -> String {
    let (noun, is) = if lines.first == lines.last { ("line", "is") } else { ("lines", "are") };
    match change {
        LineChange::Intact { now } if now == lines => format!("{noun} {lines} {is} the same"),
        LineChange::Intact { now } => format!("{noun} {lines} {is} now {now}"),
        LineChange::Changed { near } => format!("{noun} {lines} changed (look near {near})"),
        LineChange::PastEnd => format!("{noun} {lines} {is} past its end in the base"),
    }
}
