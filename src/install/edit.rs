//! A single edit of one file: how to apply it to the file's text, and how to remove it. No I/O.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::revise::{Edited, revise};
use super::{block, json, toml};

/// One entry of taskpost's in a file. The methods of [`super::Plan`] describe each kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Edit {
    File {
        text: String,
    },
    Skill {
        text: String,
        #[serde(skip)]
        namesakes: Vec<PathBuf>,
    },
    JsonItem {
        keys: Vec<String>,
        item: Value,
    },
    TomlTable {
        keys: Vec<String>,
        fields: Value,
    },
    Block {
        lines: String,
    },
}

impl Edit {
    /// Returns the file's text with this edit made. Text that already has the edit is unchanged.
    pub fn apply(&self, file: Option<String>) -> Edited {
        match self {
            Self::File { text } | Self::Skill { text, .. } => Ok(Some(text.clone())),
            Self::JsonItem { keys, item } => revise(file, |text| json::put_item(text, keys, item)),
            Self::TomlTable { keys, fields } => revise(file, |text| toml::put(text, keys, fields)),
            Self::Block { lines } => revise(file, |text| block::put(text, lines)),
        }
    }

    /// Returns the file's text without this edit. Text that lacks the edit is unchanged, except
    /// that an [`Edit::File`] is removed whatever it contains.
    pub fn remove(&self, file: Option<String>) -> Edited {
        match self {
            Self::File { .. } => Ok(None),
            // A skill that the user has edited belongs to the user, and stays.
            Self::Skill { text, .. } => Ok(file.filter(|found| found != text)),
            Self::JsonItem { keys, item } => revise(file, |text| json::cut_item(text, keys, item)),
            Self::TomlTable { keys, .. } => revise(file, |text| toml::cut(text, keys)),
            Self::Block { .. } => revise(file, block::cut),
        }
    }

    /// Whether two edits of a file occupy the same place, so that applying one replaces the other.
    pub fn same_slot(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::JsonItem { keys, item }, Self::JsonItem { keys: theirs, item: other }) => {
                keys == theirs && json::stands_for(item, other)
            }
            (Self::TomlTable { keys, .. }, Self::TomlTable { keys: theirs, .. }) => keys == theirs,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// Whether this edit sets a key that the user may already have set to another value.
    pub fn is_setting(&self) -> bool {
        matches!(self, Self::TomlTable { .. })
    }
}

/// Whether a settings file contains only whitespace or an empty JSON object.
pub fn is_blank(text: &str) -> bool {
    matches!(text.split_whitespace().collect::<String>().as_str(), "" | "{}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::install::revise::BOM;

    #[test]
    fn a_byte_order_mark_and_crlf_are_kept() {
        let edits = [
            (
                "{\n  \"a\": 1\n}\n",
                Edit::JsonItem { keys: vec!["b".into()], item: json!({"c": 2}) },
            ),
            ("a = 1\n", Edit::TomlTable { keys: vec!["b".into()], fields: json!({"c": 2}) }),
            ("set -g mouse on\n", Edit::Block { lines: "bind n next".into() }),
        ];
        let windows = |text: &str| Some(format!("{BOM}{}", text.replace('\n', "\r\n")));
        for (text, edit) in edits {
            let plain = edit.apply(Some(text.into())).unwrap().unwrap();
            assert_eq!(edit.apply(windows(text)).unwrap(), windows(&plain));
            assert_eq!(edit.apply(windows(&plain)).unwrap(), windows(&plain));
            assert_eq!(edit.remove(windows(&plain)).unwrap(), windows(text));
        }
    }

    #[test]
    fn removing_from_no_file_makes_none() {
        let edit = Edit::JsonItem { keys: vec!["allow".into()], item: json!("x") };
        assert_eq!(edit.remove(None), Ok(None));
    }
}
