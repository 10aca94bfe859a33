//! Splitting the title that a model writes, `{type}-{slug-title}`, into a task type and a slug.

use crate::model::task::{lines, task_text};
use crate::report::{IoContext, Result};
use crate::store::Project;
use crate::sys::fs::{if_found, read_regular};

/// The file that lists a project's task types, one on each line. The path is relative to the task
/// folder.
const TYPES_FILE: &str = "metadata/task_types.txt";
const MAX_BYTES: u64 = 64 * 1024;

/// Types that are recognised in a title even if the project does not list them. The last seven are
/// the types of the shipped slash commands.
const USUAL: [&str; 11] = [
    "task", "feature", "bug", "chore", "prd", "epic", "story", "decision", "feedback", "dev-task",
    "qa-test",
];

/// The task types that a project lists.
pub struct Types {
    known: Vec<String>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Title {
    /// Set only if the title starts with a type that the project lists.
    pub issue_type: Option<String>,
    /// `None` if the title has no words.
    pub slug: Option<String>,
}

impl Types {
    pub fn of(project: &Project) -> Result<Self> {
        let path = project.task_dir().join(TYPES_FILE);
        let folder = project.folder(path.parent().unwrap_or(&path))?;
        let physical = folder.join(path.file_name().unwrap_or_default());
        let bytes = if_found(read_regular(&physical, MAX_BYTES)).context("read", &path)?;
        let bytes = bytes.unwrap_or_default();
        let lines = lines::markdown(&bytes).map(|line| line.text().trim().to_owned());
        Ok(Self { known: lines.filter(|line| is_type(line)).collect() })
    }

    /// Every type that a title may start with: the project's own, and then the [`USUAL`] types.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let is_new = |usual: &&str| !self.known.iter().any(|known| words(known) == words(usual));
        self.known.iter().map(String::as_str).chain(USUAL.into_iter().filter(is_new))
    }

    /// Splits off the longest type that `title` starts with. A first word that is not a type stays
    /// in the slug, because the model may have left the type out.
    pub fn split(&self, title: &str) -> Title {
        let title = words(title);
        let leading = self.names().filter(|name| title.starts_with(&words(name)));
        let kind = leading.max_by_key(|name| words(name).len());
        let rest = &title[kind.map_or(0, |kind| words(kind).len())..];
        Title {
            issue_type: self.known.iter().find(|known| Some(known.as_str()) == kind).cloned(),
            slug: slug_of(&rest.join(" ")),
        }
    }
}

pub fn slug_of(title: &str) -> Option<String> {
    title.contains(char::is_alphanumeric).then(|| task_text::slug(title))
}

/// Whether a line of the types file names a type, and is not a comment or blank.
fn is_type(line: &str) -> bool {
    line.starts_with(char::is_alphanumeric)
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| c.is_whitespace() || (c.is_ascii_punctuation() && c != '\''));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_gives_a_known_type_and_a_plain_slug() {
        let types = Types { known: ["bug", "dev", "dev_task"].map(String::from).into() };
        for (title, issue_type, slug) in [
            ("bug-fix-the-cart", Some("bug"), Some("fix_the_cart")),
            ("`Bug: Fix the Cart`", Some("bug"), Some("fix_the_cart")),
            ("dev-task-cart", Some("dev_task"), Some("cart")),
            ("qa-test-cart", None, Some("cart")),
            ("bugle-calls", None, Some("bugle_calls")),
            ("bug-../../etc/passwd", Some("bug"), Some("etc_passwd")),
            ("bug", Some("bug"), None),
            ("../", None, None),
        ] {
            let split = types.split(title);
            assert_eq!((split.issue_type.as_deref(), split.slug.as_deref()), (issue_type, slug));
        }
    }
}
