//! Changing task ids in files and commit messages. In a file, ids change only in the front matter
//! and in marker lines; the task's text and the bodies of notes stay as they were written.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::parts::Parts;
use super::{keys, lines};
use crate::model::task_id::TaskId;

/// The front-matter keys whose values are task ids, with or without the `t`.
const ID_KEYS: [&[u8]; 4] = [b"depends", b"children_to_implement", b"folded_tasks", b"folded_into"];
/// The front-matter keys of a plan whose values are paths of task and plan files.
const PATH_KEYS: [&[u8]; 4] =
    [b"Task", b"Parent Task", b"Sibling Tasks", b"Archived Sibling Plans"];
/// The prefixes after which a marker line has the id of a note's sender or of a receipt's author.
const MARKER_WORDS: [&str; 3] = ["note:t", "from=t", "by=t"];

/// A map from old task ids to new ones. A child task is renumbered along with its parent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Renumbering(pub BTreeMap<TaskId, TaskId>);

impl Renumbering {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The task's new id, if it gets one.
    pub fn of(&self, task: &TaskId) -> Option<TaskId> {
        self.0.get(task).cloned().or_else(|| {
            let (parent, child) = task.as_str().split_once('_')?;
            format!("{}_{child}", self.0.get(&parent.parse().ok()?)?).parse().ok()
        })
    }

    /// A commit message with the new ids.
    pub fn in_message(&self, message: &[u8]) -> Vec<u8> {
        self.in_words(message, &["t"])
    }

    /// Returns a task or plan file with the new ids. `base` is the file before the change that is
    /// being renumbered. Lines that `base` already has are left alone: they are older than the
    /// renumbered tasks, so their ids mean other tasks.
    pub fn in_file(&self, file: &[u8], base: &[u8]) -> Vec<u8> {
        let old: HashSet<_> = lines::markdown(base).map(|line| line.bytes).collect();
        let yaml = Parts::of(file).yaml;
        let entries: Vec<_> = keys::entries(&file[yaml.clone()]).collect();
        let key_at = |at: usize| {
            let at = at.checked_sub(yaml.start)?;
            entries.get(entries.partition_point(|it| it.range.end <= at)).map(|entry| entry.key)
        };
        let mut new =
            file[..lines::markdown(file).next().map_or(file.len(), |it| it.range.start)].to_vec();
        for line in lines::markdown(file) {
            let bytes = &file[line.range.clone()];
            let prefixes: &[&str] = match key_at(line.range.start) {
                _ if old.contains(line.bytes) => &[],
                Some(key) if ID_KEYS.contains(&key) => &["t", ""],
                Some(key) if PATH_KEYS.contains(&key) => &["t", "p"],
                None if bytes.starts_with(b"> **") && !is_from_other_project(&line) => {
                    &MARKER_WORDS
                }
                _ => &[],
            };
            new.extend(self.in_words(bytes, prefixes));
        }
        new
    }

    /// Replaces the id in each word that starts with one of the `prefixes` followed by an old id.
    fn in_words(&self, text: &[u8], prefixes: &[&str]) -> Vec<u8> {
        let (mut new, mut at) = (Vec::with_capacity(text.len()), 0);
        while let Some(&byte) = text.get(at) {
            let starts_word = at == 0 || b" \t\n[,/'\"".contains(&text[at - 1]);
            let replacement = |prefix: &&str| {
                let (length, id) = self.at_start_of(text[at..].strip_prefix(prefix.as_bytes())?)?;
                Some((prefix.len() + length, format!("{prefix}{id}")))
            };
            match prefixes.iter().filter(|_| starts_word).find_map(replacement) {
                Some((length, word)) => {
                    new.extend(word.bytes());
                    at += length;
                }
                None => {
                    new.push(byte);
                    at += 1;
                }
            }
        }
        new
    }

    /// If `text` starts with an id that is renumbered, returns that id's length and the new id.
    fn at_start_of(&self, text: &[u8]) -> Option<(usize, TaskId)> {
        let digits = |at: usize| text[at..].iter().take_while(|it| it.is_ascii_digit()).count();
        let number = digits(0);
        let with_child = (text.get(number) == Some(&b'_')).then(|| number + 1 + digits(number + 1));
        with_child.into_iter().chain([number]).find_map(|length| {
            let ends = text.get(length).is_none_or(|it| !it.is_ascii_alphanumeric());
            let id = str::from_utf8(&text[..length]).ok().filter(|_| ends)?.parse().ok()?;
            Some((length, self.of(&id)?))
        })
    }
}

fn is_from_other_project(marker: &lines::Line) -> bool {
    marker.text().split(' ').any(|word| word.starts_with("from=") && word.contains('#'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renumbered(file: &str, base: &str) -> String {
        let pairs =
            [["5", "12"], ["3_1", "3_2"]].map(|pair| pair.map(|id| id.parse().unwrap()).into());
        String::from_utf8(Renumbering(pairs.into()).in_file(file.as_bytes(), base.as_bytes()))
            .unwrap()
    }

    #[test]
    fn ids_change_where_they_are_data() {
        let file = "\u{feff}---\ndepends: [5, t5_2, 50, t3_1, 3]\nestimate: 5\n\
                    Task: aitasks/t5/t5_1_x.md\n---\nSee t5.\n\
                    > **x note:t5** from=t5 base_branch=t5 host=t5\n> | from=t5\n\
                    > **x note:read** by=t5_1\n";
        let expected = "\u{feff}---\ndepends: [12, t12_2, 50, t3_2, 3]\nestimate: 5\n\
                        Task: aitasks/t12/t12_1_x.md\n---\nSee t5.\n\
                        > **x note:t12** from=t12 base_branch=t5 host=t5\n> | from=t5\n\
                        > **x note:read** by=t12_1\n";
        assert_eq!(renumbered(file, ""), expected);
        assert_eq!(renumbered(file, file), file);
    }

    #[test]
    fn a_namesake_in_another_project_keeps_its_id() {
        let file = "> **x note:t5** id=1 from=web#t5\n";
        assert_eq!(renumbered(file, ""), file);
    }
}
