//! Completing slash commands and `#` references while a prompt is typed.

use super::references::{TaskNames, hashes_in, is_in_name, key};
use super::slash_commands::SlashCommands;
use crate::report::Result;
use crate::report::text::one_line;
use crate::store::Project;

const MAX_COMPLETIONS: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// The byte offset in the prompt from which `word` replaces what was typed.
    pub start: usize,
    /// The completed word, including its `/` or `#`.
    pub word: String,
    /// The command's summary, or the task's id and title.
    pub about: String,
}

/// A project's slash commands and task titles, read once so that a keystroke needs no I/O.
pub struct Completer {
    commands: SlashCommands,
    task_names: TaskNames,
}

impl Completer {
    pub fn of(project: &Project) -> Result<Self> {
        Ok(Self { commands: SlashCommands::of(project)?, task_names: TaskNames::of(project)? })
    }

    /// The ways to finish the last word of `typed`, best first. `typed` is the prompt up to the
    /// cursor.
    pub fn complete(&self, typed: &str) -> Vec<Completion> {
        let is_open = |start: &usize| typed[start + 1..].chars().all(is_in_name);
        let slash =
            typed.find(|c: char| !c.is_whitespace()).filter(|&at| typed[at..].starts_with('/'));
        if let Some(start) = slash.filter(is_open) {
            self.commands_for(start, &key(&typed[start + 1..]))
        } else if let Some(start) = hashes_in(typed).last().filter(is_open) {
            self.tasks_for(start, &key(&typed[start + 1..]))
        } else {
            Vec::new()
        }
    }

    fn commands_for(&self, start: usize, part: &str) -> Vec<Completion> {
        let commands = self.commands.iter();
        let fitting = best(commands.filter_map(|it| Some((key(&it.name).find(part)? > 0, it))));
        fitting
            .map(|it| Completion { start, word: format!("/{}", it.name), about: it.summary() })
            .collect()
    }

    fn tasks_for(&self, start: usize, part: &str) -> Vec<Completion> {
        let fitting = best(self.task_names.tasks.iter().filter_map(|task| {
            let by_id = key(&task.id.marker()).starts_with(part).then_some(0);
            let at = by_id.or_else(|| key(&task.title()).find(part))?;
            Some(((task.archived, at > 0), task))
        }));
        fitting
            .map(|task| Completion {
                start,
                word: format!("#{}", self.task_names.name_for(task)),
                about: one_line(&format!("{} {}", task.id.marker(), task.title()), usize::MAX),
            })
            .collect()
    }
}

/// At most [`MAX_COMPLETIONS`] items, lowest rank first. Items of equal rank keep their order.
fn best<Rank: Ord + Copy, T>(ranked: impl Iterator<Item = (Rank, T)>) -> impl Iterator<Item = T> {
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().take(MAX_COMPLETIONS).map(|(_, item)| item)
}
