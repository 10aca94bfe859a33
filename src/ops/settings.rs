//! The user's settings file. It lies outside every repository, so that a cloned repository cannot
//! choose the server to which tasks are sent.

use std::path::{Path, PathBuf};

use toml_edit::DocumentMut;

use crate::report::{Explain, IoContext, Result};
use crate::sys::env;
use crate::sys::fs::if_found;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The model that `taskpost draft` uses.
    pub model: Option<String>,
    /// The server to send requests to, in place of the model provider's own.
    pub base_url: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {cause}", path.display())]
pub struct BadSettings {
    path: PathBuf,
    cause: String,
}

impl Explain for BadSettings {
    fn reason(&self) -> String {
        "bad-settings".into()
    }

    fn hint(&self) -> Option<String> {
        Some(r#"the file takes `model = "NAME"` and `base_url = "URL"`, in UTF-8"#.into())
    }
}

impl Settings {
    /// `None` for a user with no home folder.
    pub fn path() -> Option<PathBuf> {
        Some(env::xdg("XDG_CONFIG_HOME", ".config")?.join("taskpost/config.toml"))
    }

    /// Reads the settings file. A missing file gives the defaults.
    pub fn load() -> Result<Self> {
        let Some(path) = Self::path() else { return Ok(Self::default()) };
        let text = if_found(std::fs::read_to_string(&path)).context("read", &path)?;
        Ok(Self::parse(&text.unwrap_or_default(), &path)?)
    }

    fn parse(text: &str, path: &Path) -> Result<Self, BadSettings> {
        let bad = |cause: String| BadSettings { path: path.into(), cause };
        let document =
            text.parse::<DocumentMut>().map_err(|error| bad(error.to_string().trim().into()))?;
        let mut settings = Self::default();
        for (key, value) in document.iter() {
            // Unknown keys are errors: if a misspelt `base_url` were ignored, the task would go to
            // a server that the user did not mean.
            let setting = match key {
                "model" => &mut settings.model,
                "base_url" => &mut settings.base_url,
                _ => return Err(bad(format!("`{key}` is not a setting"))),
            };
            let value = value.as_str().ok_or_else(|| bad(format!("`{key}` is not a string")))?;
            *setting = Some(value.into());
        }
        Ok(settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Settings, String> {
        Settings::parse(text, Path::new("config.toml")).map_err(|error| error.to_string())
    }

    #[test]
    fn a_windows_file_reads_the_same() {
        let settings = parse("\u{feff}# mine\r\nmodel='m'\r\n  base_url = \"u\"").unwrap();
        assert_eq!(settings, Settings { model: Some("m".into()), base_url: Some("u".into()) });
    }

    #[test]
    fn a_mistake_is_named() {
        assert!(parse("base-url = 'u'").unwrap_err().contains("`base-url` is not a setting"));
        assert!(parse("model = 4").unwrap_err().contains("`model` is not a string"));
        assert!(parse("\nmodel = gpt").unwrap_err().contains("line 2"));
    }
}
