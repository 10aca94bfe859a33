//! The list of edits that an adapter asks the installer to make.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::edit::Edit;

/// Everything that one agent needs installed. Installing a plan also removes any edit that an
/// earlier plan for the agent had and this plan lacks.
#[derive(Clone, Debug)]
#[must_use]
pub struct Plan {
    present: bool,
    pub(super) edits: Vec<(PathBuf, Edit)>,
    manual_steps: Vec<String>,
}

impl Plan {
    /// The agent counts as present if `program` is on the `PATH` or its `folder` exists.
    pub fn new(program: &str, folder: &Path) -> Self {
        let present = folder.is_dir() || which::which(program).is_ok();
        Self { present, edits: Vec::new(), manual_steps: Vec::new() }
    }

    /// A whole file that belongs to taskpost, such as a plugin. It is overwritten on install.
    pub fn file(self, file: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        self.edit(file, Edit::File { text: text.into() })
    }

    /// An item in the list at `keys` in a JSON file. A new item is appended, and an existing one is
    /// updated where it stands.
    ///
    /// An item whose `command` runs taskpost's hook is recognised by the agent that it names, even
    /// if the program has moved or other fields have changed. So a list can have only one such item
    /// for each agent. Any other item is recognised by its value.
    pub fn json_item(self, file: impl Into<PathBuf>, keys: &[&str], item: Value) -> Self {
        self.edit(file, Edit::JsonItem { keys: owned(keys), item })
    }

    /// The table at `keys` in a TOML file. `fields` is an object, with no nulls.
    pub fn toml_table(self, file: impl Into<PathBuf>, keys: &[&str], fields: Value) -> Self {
        self.edit(file, Edit::TomlTable { keys: owned(keys), fields })
    }

    /// Lines between two marker comments, appended to a file in which `#` starts a comment.
    pub fn text_block(self, file: impl Into<PathBuf>, lines: impl Into<String>) -> Self {
        self.edit(file, Edit::Block { lines: lines.into() })
    }

    /// A `SKILL.md`. `namesakes` are the other paths, including the project's, at which the agent
    /// would find a skill of the same name. If someone else's skill is at `file` or at any of those
    /// paths, taskpost's is not installed unless the user asks to replace it.
    pub fn skill(
        self,
        file: impl Into<PathBuf>,
        text: impl Into<String>,
        namesakes: impl IntoIterator<Item = PathBuf>,
    ) -> Self {
        self.edit(
            file,
            Edit::Skill { text: text.into(), namesakes: namesakes.into_iter().collect() },
        )
    }

    /// Something that only the person can do, such as trusting the hooks.
    pub fn manual_step(mut self, sentence: impl Into<String>) -> Self {
        self.manual_steps.push(sentence.into());
        self
    }

    pub fn is_present(&self) -> bool {
        self.present
    }

    pub fn manual_steps(&self) -> &[String] {
        &self.manual_steps
    }

    fn edit(mut self, file: impl Into<PathBuf>, edit: Edit) -> Self {
        self.edits.push((file.into(), edit));
        self
    }
}

fn owned(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|&key| key.into()).collect()
}
