//! The few front-matter keys that taskpost reads.

use serde::Serialize;
use serde_json::Value;

use crate::report::Explain;

/// This and [`MAX_DEPTH`] limit the time and the stack that parsing one task file can use.
const MAX_BYTES: usize = 64 * 1024;
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct FrontMatter {
    pub status: Option<String>,
    pub labels: Vec<String>,
    pub issue_type: Option<String>,
    /// The agent that aitasks recorded for the task, as `<agent family>/<model>`.
    pub implemented_with: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadFrontMatter {
    #[error("the front matter has {0} bytes, and the limit is {MAX_BYTES}")]
    TooLarge(usize),
    #[error("the front matter is not YAML of at most {MAX_DEPTH} levels: {0}")]
    NotYaml(String),
}

impl Explain for BadFrontMatter {
    fn reason(&self) -> String {
        "bad-front-matter".into()
    }

    fn hint(&self) -> Option<String> {
        Some("correct the lines between the two `---` at the top of the task file".into())
    }
}

impl FrontMatter {
    pub fn parse(yaml: &[u8]) -> Result<Self, BadFrontMatter> {
        let keys = Self::value(yaml)?;
        Ok(Self {
            status: scalar(&keys["status"]),
            labels: list(&keys["labels"]),
            issue_type: scalar(&keys["issue_type"]),
            implemented_with: scalar(&keys["implemented_with"]),
        })
    }

    /// The items of the list under `key`. The result is empty if the front matter cannot be parsed.
    pub fn list(yaml: &[u8], key: &str) -> Vec<String> {
        Self::value(yaml).map(|keys| list(&keys[key])).unwrap_or_default()
    }

    fn value(yaml: &[u8]) -> Result<Value, BadFrontMatter> {
        if yaml.len() > MAX_BYTES {
            return Err(BadFrontMatter::TooLarge(yaml.len()));
        }
        let options = serde_saphyr::options! {
            budget: serde_saphyr::budget! { max_depth: MAX_DEPTH },
            duplicate_keys: serde_saphyr::DuplicateKeyPolicy::FirstWins,
            strict_booleans: true,
            with_snippet: false,
        };
        serde_saphyr::from_str_with_options(&String::from_utf8_lossy(yaml), options)
            .map_err(|error| BadFrontMatter::NotYaml(error.to_string()))
    }
}

/// Accepts a YAML list, or a single value whose items are separated by commas.
fn list(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().filter_map(scalar).collect(),
        one => scalar(one).iter().flat_map(|s| s.split(',')).map(|s| s.trim().into()).collect(),
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_may_be_written_in_any_usual_way() {
        for yaml in ["labels: [no, 2]", "labels:\n  - no\n  - 2\n", "labels: no, 2"] {
            assert_eq!(FrontMatter::parse(yaml.as_bytes()).unwrap().labels, ["no", "2"], "{yaml}");
        }
    }

    #[test]
    fn no_keys_is_no_error() {
        assert_eq!(FrontMatter::parse(b"").unwrap(), FrontMatter::default());
    }

    #[test]
    fn deep_or_huge_front_matter_is_refused() {
        let nested = |depth| format!("a: {}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(FrontMatter::parse(nested(MAX_DEPTH - 1).as_bytes()).is_ok());
        assert!(FrontMatter::parse(nested(20_000).as_bytes()).is_err());
        assert!(FrontMatter::parse("# padding\n".repeat(MAX_BYTES).as_bytes()).is_err());
    }
}
