//! Finding references such as `#My-Epic` and `#t12` in a prompt, and the tasks that they name.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::model::TaskId;
use crate::report::{Explain, Result};
use crate::store::{Project, TaskFile};

/// Every task that is referred to is sent to the model in full, so this bounds the prompt's size.
const MAX_REFERENCES: usize = 20;
/// How many tasks the error for an ambiguous reference lists.
const MAX_CANDIDATES: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum BadReference {
    #[error("#{name} fits {} tasks:\n{}", candidates.len(), listing(candidates))]
    Ambiguous { name: String, candidates: Vec<TaskFile> },
    #[error("the prompt refers to {0} tasks, and the limit is {MAX_REFERENCES}")]
    TooMany(usize),
}

impl Explain for BadReference {
    fn reason(&self) -> String {
        match self {
            Self::Ambiguous { name, .. } => format!("ambiguous-reference:{name}"),
            Self::TooMany(_) => "too-many-references".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Ambiguous { .. } => "refer to the one you mean by its id",
            Self::TooMany(_) => "refer to fewer tasks; the model can search for the others",
        };
        Some(hint.into())
    }
}

fn listing(tasks: &[TaskFile]) -> String {
    let line = |task: &TaskFile| format!("  #{}  {}", task.id.marker(), task.title());
    tasks.iter().take(MAX_CANDIDATES).map(line).collect::<Vec<_>>().join("\n")
}

#[derive(Debug, Default)]
pub(super) struct References {
    /// The tasks that are referred to, each once, in the order of the prompt.
    pub tasks: Vec<TaskFile>,
    /// Names that fit no task, without their `#`.
    pub unmatched: Vec<String>,
}

pub fn resolve(project: &Project, prompt: &str) -> Result<References> {
    let mut found = References::default();
    let names: Vec<_> = names_in(prompt).collect();
    if names.is_empty() {
        return Ok(found);
    }
    let task_names = TaskNames::of(project)?;
    for name in names {
        match task_names.find(name)[..] {
            [] if found.unmatched.iter().any(|known| known == name) => {}
            [] => found.unmatched.push(name.into()),
            [task] if found.tasks.contains(task) => {}
            [task] => found.tasks.push(task.clone()),
            ref several => {
                let candidates = several.iter().copied().cloned().collect();
                return Err(BadReference::Ambiguous { name: name.into(), candidates }.into());
            }
        }
    }
    match found.tasks.len() {
        ..=MAX_REFERENCES => Ok(found),
        count => Err(BadReference::TooMany(count).into()),
    }
}

/// An index of a project's tasks by id and title. Both come from file names, so no task file is
/// read.
pub struct TaskNames {
    pub tasks: Vec<TaskFile>,
    by_title: HashMap<String, Vec<usize>>,
}

impl TaskNames {
    pub fn of(project: &Project) -> Result<Self> {
        let tasks = project.tasks()?;
        let mut by_title = HashMap::<_, Vec<_>>::new();
        for (index, task) in tasks.iter().enumerate() {
            by_title.entry(key(&task.title())).or_default().push(index);
        }
        Ok(Self { tasks, by_title })
    }

    /// The tasks that `name` fits. An id wins over a title, and open tasks win over archived tasks.
    fn find(&self, name: &str) -> Vec<&TaskFile> {
        let id = Some(name.to_lowercase()).filter(|name| name.starts_with('t'));
        let id = id.and_then(|id| id.parse::<TaskId>().ok());
        let mut tasks: Vec<_> = match id {
            Some(id) => {
                let from = &self.tasks[self.tasks.partition_point(|task| task.id < id)..];
                from.iter().take_while(|task| task.id == id).collect()
            }
            None => Vec::new(),
        };
        if tasks.is_empty() {
            let titled = self.by_title.get(&key(name)).into_iter().flatten();
            tasks.extend(titled.map(|&index| &self.tasks[index]));
        }
        if tasks.iter().any(|task| !task.archived) {
            tasks.retain(|task| !task.archived);
        }
        tasks
    }

    /// What to type after `#` to refer to this task: its title, or its id if the title would not
    /// resolve to this task alone.
    pub fn name_for(&self, task: &TaskFile) -> String {
        let title = key(&task.title());
        let fits = name_at(&title) == title && self.find(&title) == [task];
        if fits { title } else { task.id.marker() }
    }
}

/// The form in which titles and names are compared: lower case, with one hyphen between words.
pub fn key(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || matches!(c, '-' | '_'));
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
        .to_lowercase()
        .nfc()
        .collect()
}

/// The byte offset of each `#` that starts a word. The `#` in `C#` or in a URL is skipped.
pub fn hashes_in(prompt: &str) -> impl Iterator<Item = usize> {
    prompt.match_indices('#').map(|(at, _)| at).filter(|&at| {
        let before = prompt[..at].chars().next_back();
        !before.is_some_and(|c| c.is_ascii_alphanumeric() || matches!(c, '#' | '/' | '&' | '`'))
    })
}

fn names_in(prompt: &str) -> impl Iterator<Item = &str> {
    hashes_in(prompt).map(|at| name_at(&prompt[at + 1..])).filter(|name| !name.is_empty())
}

fn name_at(text: &str) -> &str {
    let end = text.find(|c| !is_in_name(c)).unwrap_or(text.len());
    text[..end].trim_end_matches(['.', '-', '_'])
}

pub fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c) || matches!(c, '-' | '_' | '.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_ends_a_name() {
        let prompt = "#My-Epic's goals (#t12_3), “#Größe”,#v1.2_plan. And #हिन्दी…";
        let names = ["My-Epic", "t12_3", "Größe", "v1.2_plan", "हिन्दी"];
        assert_eq!(names_in(prompt).collect::<Vec<_>>(), names);
    }

    #[test]
    fn other_uses_of_the_sign_are_no_references() {
        let prompt = "# Title, ##Two, C#, a.html#top, x/#y, &#39; `#include` #";
        assert_eq!(names_in(prompt).next(), None);
    }

    #[test]
    fn case_and_separators_do_not_count() {
        assert_eq!(["My Épic", "my_épic", "MY--ÉPIC"].map(key), ["my-épic"; 3]);
    }
}
