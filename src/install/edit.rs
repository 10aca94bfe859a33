//! One thing of ours in one file: how to put it in, and how to take it out. No I/O.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::revise::{Edited, revise};
use super::{block, json, toml};

/// The methods of [`super::Plan`] describe these.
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
    /// Text that has it already comes back byte for byte.
    pub fn apply(&self, file: Option<String>) -> Edited {
        match self {
            Self::File { text } | Self::Skill { text, .. } => Ok(Some(text.clone())),
            Self::JsonItem { keys, item } => revise(file, |text| json::put_item(text, keys, item)),
            Self::TomlTable { keys, fields } => revise(file, |text| toml::put(text, keys, fields)),
            Self::Block { lines } => revise(file, |text| block::put(text, lines)),
        }
    }

    /// Text that lacks it comes back byte for byte.
    pub fn remove(&self, file: Option<String>) -> Edited {
        match self {
            Self::File { .. } => Ok(None),
            // A skill that the user has reworded is theirs now.
            Self::Skill { text, .. } => Ok(file.filter(|found| found != text)),
            Self::JsonItem { keys, item } => revise(file, |text| json::cut_item(text, keys, item)),
            Self::TomlTable { keys, .. } => revise(file, |text| toml::cut(text, keys)),
            Self::Block { .. } => revise(file, block::cut),
        }
    }

    /// Whether applying one of the two replaces the other.
    pub fn same_slot(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::JsonItem { keys, item }, Self::JsonItem { keys: theirs, item: other }) => {
                keys == theirs && json::stands_for(item, other)
            }
            (Self::TomlTable { keys, .. }, Self::TomlTable { keys: theirs, .. }) => keys == theirs,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// Whether it sets a key, to which the user could have given a value of their own.
    pub fn is_setting(&self) -> bool {
        matches!(self, Self::TomlTable { .. })
    }
}

/// Whether a settings file says nothing at all.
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
