//! What the model was sent.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use super::http::Incoming;
use super::{Dialect, anthropic, chat, gemini, responses};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    AnthropicMessages,
    OpenAiResponses,
    OpenAiChat,
    Gemini,
}

impl Api {
    pub(super) fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::AnthropicMessages => &anthropic::Messages,
            Self::OpenAiResponses => &responses::Responses,
            Self::OpenAiChat => &chat::Chat,
            Self::Gemini => &gemini::Gemini,
        }
    }
}

/// Who, within an agent, is asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Main,
    Subagent,
    /// Chores, such as finding a title for the conversation.
    Side,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub api: Api,
    pub lane: Lane,
    /// Its place in its lane, from 0.
    pub index: usize,
    pub received: Instant,
    pub path: String,
    /// By lowercase name.
    pub headers: BTreeMap<String, String>,
    pub body: Arc<Value>,
    text: Arc<str>,
}

impl Request {
    pub(super) fn parse(Incoming { target: path, headers, body }: Incoming) -> Option<Self> {
        let endings = [
            ("/messages", Api::AnthropicMessages),
            ("/responses", Api::OpenAiResponses),
            ("/chat/completions", Api::OpenAiChat),
            (":generateContent", Api::Gemini),
            (":streamGenerateContent", Api::Gemini),
        ];
        let route = path.split('?').next()?;
        let (_, api) = endings.into_iter().find(|(ending, _)| route.ends_with(ending))?;
        let body: Value = serde_json::from_slice(&body).ok()?;
        let mut text = String::new();
        for key in ["system", "systemInstruction", "instructions", "messages", "input", "contents"]
        {
            gather_strings(&body[key], &mut text);
        }
        let (body, text, received) = (body.into(), text.into(), Instant::now());
        Some(Self { api, lane: Lane::Main, index: 0, received, path, headers, body, text })
    }

    /// Every string of the system prompt and the conversation, a line each, in order. Agents
    /// put a hook's text in different places, and this has them all.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn has(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    pub fn count(&self, text: &str) -> usize {
        self.text.matches(text).count()
    }

    /// The conversation, in the API's own form.
    pub fn messages(&self) -> &[Value] {
        let lists = ["messages", "input", "contents"].map(|key| self.body[key].as_array());
        lists.into_iter().flatten().next().map_or(&[], Vec::as_slice)
    }

    /// The first message that holds `text`, for a look at its role or its frame.
    pub fn message_with(&self, text: &str) -> Option<&Value> {
        self.messages().iter().find(|message| {
            let mut strings = String::new();
            gather_strings(message, &mut strings);
            strings.contains(text)
        })
    }

    /// The names of the tools on offer.
    pub fn tools(&self) -> Vec<&str> {
        let mut names = Vec::new();
        gather_tools(&self.body["tools"], &mut names);
        // Codex lists them within the conversation.
        self.messages().iter().for_each(|message| gather_tools(&message["tools"], &mut names));
        names
    }

    pub(super) fn streams(&self) -> bool {
        self.body["stream"] == true || self.path.contains(":streamGenerateContent")
    }
}

fn gather_strings(value: &Value, text: &mut String) {
    match value {
        Value::String(string) => text.extend([string, "\n"]),
        Value::Array(items) => items.iter().for_each(|item| gather_strings(item, text)),
        Value::Object(fields) => fields.values().for_each(|field| gather_strings(field, text)),
        _ => {}
    }
}

fn gather_tools<'a>(tools: &'a Value, names: &mut Vec<&'a str>) {
    for tool in tools.as_array().into_iter().flatten() {
        match [&tool["functionDeclarations"], &tool["tools"]].into_iter().find(|t| t.is_array()) {
            Some(group) => gather_tools(group, names),
            None => names.extend(tool["name"].as_str().or(tool["function"]["name"].as_str())),
        }
    }
}
