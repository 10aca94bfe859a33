//! Slash commands: the shipped prompts, and those that a project adds or replaces.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::model::task::Parts;
use crate::report::text::one_line;
use crate::report::{Explain, IoContext, Result};
use crate::store::Project;
use crate::sys::fs::{names_in, read_regular};

/// The folder of a project's own commands, relative to the task folder.
const PROJECT_FOLDER: &str = "metadata/prompts";
const MAX_BYTES: u64 = 64 * 1024;
const SUMMARY_WIDTH: usize = 72;

macro_rules! shipped {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("prompts/commands/", $name, ".md")))),*]
    };
}

const SHIPPED: [(&str, &str); 7] = shipped![
    "generate-prd",
    "generate-epic",
    "generate-story",
    "generate-decision",
    "generate-feedback",
    "generate-dev-task",
    "generate-qa-test"
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlashCommand {
    /// The command's name, without the slash.
    pub name: String,
    pub(super) prompt: String,
}

impl SlashCommand {
    /// The prompt's first line.
    pub fn summary(&self) -> String {
        let line = self.prompt.lines().next().unwrap_or_default();
        one_line(line.trim_start_matches('#'), SUMMARY_WIDTH)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadCommand {
    #[error("there is no command /{name}; these are known:\n{known}")]
    Unknown { name: String, known: String, folder: PathBuf },
    #[error("the command in {} {why}", path.display())]
    Unusable { path: PathBuf, why: &'static str },
}

impl Explain for BadCommand {
    fn reason(&self) -> String {
        match self {
            Self::Unknown { name, .. } => format!("unknown-command:{name}"),
            Self::Unusable { .. } => "bad-command-file".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Unknown { name, folder, .. } => {
                format!("to add it, write its prompt in {}/{name}.md", folder.display())
            }
            Self::Unusable { .. } => format!(
                "a command is a plain file of up to {} KiB of UTF-8, named with letters, digits, \
                 `-` and `_`",
                MAX_BYTES >> 10
            ),
        })
    }
}

/// Every command of a project, by name.
#[derive(Clone, Debug)]
pub struct SlashCommands {
    by_name: BTreeMap<String, SlashCommand>,
    folder: PathBuf,
}

impl SlashCommands {
    pub fn of(project: &Project) -> Result<Self> {
        let folder = project.task_dir().join(PROJECT_FOLDER);
        let physical = project.folder(&folder)?;
        let mut prompts = Vec::from(SHIPPED.map(|(name, text)| (name.to_owned(), text.to_owned())));
        for file in names_in(&physical)?.iter().filter(|file| !file.starts_with('.')) {
            if let Some(name) = file.strip_suffix(".md") {
                let prompt = read_prompt(name, &physical.join(file), &folder.join(file))?;
                prompts.push((name.to_lowercase(), prompt));
            }
        }
        let entry =
            |(name, prompt): (String, String)| (name.clone(), SlashCommand { name, prompt });
        Ok(Self { by_name: prompts.into_iter().map(entry).collect(), folder })
    }

    pub fn iter(&self) -> impl Iterator<Item = &SlashCommand> {
        self.by_name.values()
    }

    /// Looks a command up. `name` may include the slash, and may be in any letter case.
    pub(super) fn get(&self, name: &str) -> Result<&SlashCommand, BadCommand> {
        let name = name.trim().trim_start_matches('/').to_lowercase();
        self.by_name.get(&name).ok_or_else(|| BadCommand::Unknown {
            name,
            known: self.listing(),
            folder: self.folder.clone(),
        })
    }

    /// A line for each command, with its summary.
    pub(super) fn listing(&self) -> String {
        let width = self.iter().map(|command| command.name.chars().count()).max().unwrap_or(0);
        let line =
            |command: &SlashCommand| format!("  /{:width$}  {}", command.name, command.summary());
        self.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

/// Splits a prompt into the name of the command that it starts with, and the rest. A path such as
/// `/api/users` is not a command.
pub fn split(prompt: &str) -> Option<(&str, &str)> {
    let typed = prompt.trim_start().strip_prefix('/')?;
    let (name, rest) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
    is_name(name).then(|| (name, rest.trim()))
}

fn is_name(name: &str) -> bool {
    name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
}

/// Reads a command's prompt, without its front matter. Symlinks are refused: a cloned repository
/// could point one at a private file, which would then be sent to the model.
fn read_prompt(name: &str, path: &Path, shown: &Path) -> Result<String> {
    let unusable = |why| BadCommand::Unusable { path: shown.into(), why };
    if !is_name(name) {
        return Err(unusable("has a name that cannot be typed after a slash").into());
    }
    let bytes = match read_regular(path, MAX_BYTES) {
        Err(error) if error.kind() == ErrorKind::InvalidInput => {
            Err(unusable("is not a plain file"))?
        }
        Err(error) if error.kind() == ErrorKind::FileTooLarge => Err(unusable("is too large"))?,
        other => other.context("read", path)?,
    };
    let text = str::from_utf8(&bytes[Parts::of(&bytes).front_matter.end..]);
    match text.map_err(|_| unusable("is not UTF-8"))?.trim() {
        "" => Err(unusable("is empty").into()),
        text => Ok(text.replace("\r\n", "\n")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_leading_word_is_a_command() {
        assert_eq!(split(" /generate-prd\nfor #Cart "), Some(("generate-prd", "for #Cart")));
        assert_eq!(split("/generate-prd"), Some(("generate-prd", "")));
        assert_eq!(split("/api/users is gone"), None);
        assert_eq!(split("use /generate-prd"), None);
    }
}
