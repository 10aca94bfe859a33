//! What an adapter tells the installer.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::edit::Edit;

/// All that one agent needs. Whatever an earlier plan had and this one lacks is taken out.
#[derive(Clone, Debug)]
#[must_use]
pub struct Plan {
    present: bool,
    pub(super) edits: Vec<(PathBuf, Edit)>,
    steps: Vec<String>,
}

impl Plan {
    /// The agent counts as present if `program` is on the `PATH` or its `folder` exists.
    pub fn new(program: &str, folder: &Path) -> Self {
        let present = folder.is_dir() || which::which(program).is_ok();
        Self { present, edits: Vec::new(), steps: Vec::new() }
    }

    /// A file that is taskpost's alone, such as a plugin.
    pub fn file(self, file: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        self.edit(file, Edit::File { text: text.into() })
    }

    /// An item at the end of the list at `keys` in a JSON file, where it then keeps its place.
    ///
    /// An item that holds a `command` which runs our hook is known again by that, wherever the
    /// program is and whatever else has changed, so a list takes one such item for an agent.
    /// Any other item is known by its value.
    pub fn json_item(self, file: impl Into<PathBuf>, keys: &[&str], item: Value) -> Self {
        self.edit(file, Edit::JsonItem { keys: owned(keys), item })
    }

    /// The table at `keys` in a TOML file. `fields` is an object, with no nulls.
    pub fn toml_table(self, file: impl Into<PathBuf>, keys: &[&str], fields: Value) -> Self {
        self.edit(file, Edit::TomlTable { keys: owned(keys), fields })
    }

    /// Lines between two marks, at the end of a file in which `#` starts a comment.
    pub fn text_block(self, file: impl Into<PathBuf>, lines: impl Into<String>) -> Self {
        self.edit(file, Edit::Block { lines: lines.into() })
    }

    /// A `SKILL.md`. `rivals` are the other files, the project's included, in which the agent
    /// would find a skill of that name. Unless asked, ours gives way to someone else's in any.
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
    pub fn step(mut self, sentence: impl Into<String>) -> Self {
        self.steps.push(sentence.into());
        self
    }

    pub fn is_present(&self) -> bool {
        self.present
    }

    pub fn steps(&self) -> &[String] {
        &self.steps
    }

    fn edit(mut self, file: impl Into<PathBuf>, edit: Edit) -> Self {
        self.edits.push((file.into(), edit));
        self
    }
}

fn owned(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|&key| key.into()).collect()
}
