//! Choosing the server that a task is sent to, and the API key. Only the user's flags, environment
//! and settings file decide that; nothing in the repository does.

use genai::adapter::AdapterKind;
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ModelName, ModelSpec, ServiceTarget};
use url::Url;

use crate::ops::settings::Settings;
use crate::report::{Explain, Result};
use crate::sys::env;

/// The environment variable with the key for a server that is named by a base URL. Such a server
/// never gets a provider's key, which would leak that key to whoever runs the server.
pub const SERVER_KEY: &str = "TASKPOST_API_KEY";
/// A placeholder for when there is no key. genai 0.7.2 requires one, and a local server ignores it.
const NO_KEY: &str = "none";

/// A model, with the server that runs it and the key for that server.
#[derive(Clone, Debug)]
pub struct ModelServer {
    model: ModelIden,
    base_url: Option<Url>,
    /// The environment variable that contains the key, if the server takes one.
    key_variable: Option<&'static str>,
    key: AuthData,
}

#[derive(Debug, thiserror::Error)]
pub enum BadChoice {
    #[error("no model is set, so nothing was sent")]
    NoModel,
    #[error("the provider of the model `{0}` is not known, so nothing was sent")]
    UnknownProvider(String),
    #[error("{model} needs a key, and {variable} is not set")]
    NoKey { model: String, variable: &'static str },
    #[error("`{0}` is not an http or https URL")]
    BadUrl(String),
}

impl Explain for BadChoice {
    fn reason(&self) -> String {
        match self {
            Self::NoModel => "no-model".into(),
            Self::UnknownProvider(model) => format!("unknown-model:{model}"),
            Self::NoKey { variable, .. } => format!("missing-key:{variable}"),
            Self::BadUrl(_) => "bad-base-url".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NoModel => format!(
                "pass --model, set TASKPOST_MODEL, or put `model = \"NAME\"` in {}\n\
                 Names look like claude-sonnet-4-6, gpt-5, gemini-2.5-flash or ollama::qwen3.\n\
                 For an OpenAI-compatible server, add --base-url, TASKPOST_BASE_URL or `base_url`.",
                Settings::path().unwrap_or_else(|| "taskpost/config.toml".into()).display()
            ),
            Self::UnknownProvider(model) => {
                let name = model.rsplit("::").next().unwrap_or(model);
                format!("name the provider, as in ollama::{name}, or a server with --base-url")
            }
            Self::NoKey { variable, .. } => format!("export {variable}, or choose another --model"),
            Self::BadUrl(_) => "a base URL looks like http://localhost:8080/v1".into(),
        })
    }
}

impl ModelServer {
    /// Each of `flags` wins over its environment variable, which wins over the settings file.
    pub fn choose(flags: Settings) -> Result<Self> {
        let file = Settings::load()?;
        let chosen = Settings {
            model: flags.model.or(env::text("TASKPOST_MODEL")).or(file.model),
            base_url: flags.base_url.or(env::text("TASKPOST_BASE_URL")).or(file.base_url),
        };
        Ok(Self::new(chosen, env::text)?)
    }

    fn new(
        Settings { model, base_url }: Settings,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, BadChoice> {
        let given = |text: Option<String>| Some(text?.trim().to_owned()).filter(|t| !t.is_empty());
        let name = ModelName::new(given(model).ok_or(BadChoice::NoModel)?);
        let named = name.namespace().and_then(AdapterKind::from_lower_str);
        let (kind, base_url, key_variable) = match given(base_url) {
            Some(url) => {
                let kind = named.unwrap_or(AdapterKind::OpenAI);
                (kind, Some(base_of(&url, kind)?), Some(SERVER_KEY))
            }
            None => {
                // genai 0.7.2 assumes that any name it does not know is a local Ollama model. That
                // guess is rejected, so that a misspelt name is an error.
                let guessed = AdapterKind::from_model(&name).ok();
                let kind = named.or(guessed.filter(|kind| *kind != AdapterKind::Ollama));
                let kind = kind.ok_or_else(|| BadChoice::UnknownProvider(name.to_string()))?;
                (kind, None, kind.default_key_env_name().filter(|_| kind != AdapterKind::Ollama))
            }
        };
        let key = match key_variable.map(|name| (name, given(variable(name)))) {
            Some((_, Some(key))) => key,
            Some((variable, None)) if base_url.is_none() => {
                return Err(BadChoice::NoKey { model: name.to_string(), variable });
            }
            _ => NO_KEY.into(),
        };
        let model = ModelIden::new(kind, name);
        Ok(Self { model, base_url, key_variable, key: AuthData::Key(key) })
    }

    pub fn model(&self) -> &str {
        self.model.model_name.namespace_and_name().1
    }

    /// The provider's name, or the server's address without any password or query.
    pub fn place(&self) -> String {
        match (&self.base_url, self.kind()) {
            (Some(url), _) => url.origin().ascii_serialization(),
            (None, AdapterKind::OpenAIResp) => AdapterKind::OpenAI.to_string(),
            (None, kind) => kind.to_string(),
        }
    }

    pub(super) fn kind(&self) -> AdapterKind {
        self.model.adapter_kind
    }

    pub(super) fn key_variable(&self) -> Option<&'static str> {
        self.key_variable
    }

    /// The model as genai needs it. For a base URL the endpoint and the key are both given, so that
    /// genai does not look up a provider's key by itself.
    pub(super) fn spec(&self) -> ModelSpec {
        let model = self.model.clone();
        match &self.base_url {
            Some(url) => {
                let endpoint = Endpoint::from_owned(url.as_str());
                ServiceTarget { endpoint, auth: self.key.clone(), model }.into()
            }
            None => model.into(),
        }
    }
}

/// The URL to which genai appends a route. A bare address gets the API's usual path.
fn base_of(typed: &str, kind: AdapterKind) -> Result<Url, BadChoice> {
    let url = Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| BadChoice::BadUrl(typed.into()))?;
    let path = match (url.path().trim_end_matches('/'), kind) {
        ("", AdapterKind::Ollama) => "",
        ("", AdapterKind::Gemini) => "/v1beta",
        ("", _) => "/v1",
        (path, _) => path,
    };
    url.set_path(&format!("{path}/"));
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Chooses a server in an environment in which every variable's value is its own name, except
    /// for the `unset` variables.
    fn server(model: &str, base_url: &str, unset: &[&str]) -> Result<ModelServer, BadChoice> {
        let settings = Settings { model: Some(model.into()), base_url: Some(base_url.into()) };
        ModelServer::new(settings, |name| (!unset.contains(&name)).then(|| name.into()))
    }

    #[test]
    fn a_provider_gets_its_own_key() {
        for (model, place, variable) in [
            ("claude-sonnet-4-6", "Anthropic", Some("ANTHROPIC_API_KEY")),
            ("gpt-5", "OpenAI", Some("OPENAI_API_KEY")),
            ("gemini-2.5-flash", "Gemini", Some("GEMINI_API_KEY")),
            ("ollama::qwen3:8b", "Ollama", None),
        ] {
            let server = server(model, "", &[]).unwrap();
            assert_eq!((&*server.place(), server.key_variable), (place, variable));
        }
    }

    #[test]
    fn an_unknown_name_goes_nowhere() {
        for model in ["qwen3:8b", "cluade-sonnet", "olama::qwen3", "gpt-oss"] {
            let refusal = server(model, "", &[]).unwrap_err();
            assert_eq!(refusal.reason(), format!("unknown-model:{model}"));
        }
        assert_eq!(server(" ", "http://box", &[]).unwrap_err().reason(), "no-model");
    }

    #[test]
    fn a_missing_key_is_named() {
        let refusal = server("claude-sonnet-4-6", "", &["ANTHROPIC_API_KEY"]).unwrap_err();
        assert_eq!(refusal.reason(), "missing-key:ANTHROPIC_API_KEY");
    }

    #[test]
    fn a_base_url_never_gets_a_providers_key() {
        for model in ["gpt-5", "claude-sonnet-4-6", "anthropic::claude", "gemini::pro"] {
            let key = |unset| server(model, "http://box", unset).unwrap().key.single_key_value();
            assert_eq!(key(&[]).unwrap(), SERVER_KEY);
            assert_eq!(key(&[SERVER_KEY]).unwrap(), NO_KEY);
        }
    }

    #[test]
    fn a_base_url_may_be_written_in_any_usual_way() {
        for typed in ["http://box:80", "http://box/", "http://box/v1", "http://box/v1//"] {
            assert_eq!(base_of(typed, AdapterKind::OpenAI).unwrap().as_str(), "http://box/v1/");
        }
        for typed in ["localhost:8080", "box", "file:///v1"] {
            assert!(base_of(typed, AdapterKind::OpenAI).is_err(), "{typed}");
        }
        assert_eq!(server("m", "https://me:pw@box/v1?key=k", &[]).unwrap().place(), "https://box");
    }
}
