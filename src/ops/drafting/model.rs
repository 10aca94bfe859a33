//! Making one streamed request to the model, which ends in a complete reply or in an error.

use std::time::Duration;

use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatStreamEvent, StopReason, StreamEnd};
use genai::{Client, WebConfig};
use serde_json::Value;

use super::server::{ModelServer, SERVER_KEY};
use crate::report::Explain;
use crate::report::text::one_line;

/// Without this limit, a server that cannot be reached would keep the user waiting for minutes.
const CONNECT_LIMIT: Duration = Duration::from_secs(20);
/// How long the server may send nothing before the request fails. It is long because a local model
/// on a CPU can take minutes to read a prompt before it writes anything.
const SILENCE_LIMIT: Duration = Duration::from_secs(600);
/// Stops a model that repeats itself for ever.
const MAX_REPLY_BYTES: usize = 1 << 20;
/// How much of a server's error message is shown.
const MESSAGE_WIDTH: usize = 400;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("no answer from {place}: {cause}")]
    Unreachable { place: String, cause: String },
    #[error("{place} answered with HTTP {status}: {message}")]
    Http { place: String, status: u16, message: String, key_variable: Option<&'static str> },
    #[error("the server reported an error: {0}")]
    Reported(String),
    #[error("the reply was cut off before its end: {0}")]
    Cut(String),
    #[error("the reply was truncated by the model's token limit")]
    Truncated,
    #[error("the model stopped early, giving the reason `{0}`")]
    Stopped(String),
    #[error("the reply went past the limit of {} MiB", MAX_REPLY_BYTES >> 20)]
    Endless,
    #[error("the model's reply was empty")]
    Empty,
    #[error("the model asked for another tool when it had to answer")]
    NoAnswer,
    #[error("the model repeated what it was sent, in place of an answer")]
    Echo,
}

impl Explain for ModelError {
    fn reason(&self) -> String {
        match self {
            Self::Unreachable { .. } => "model-unreachable".into(),
            Self::Http { status, .. } => format!("http-error:{status}"),
            Self::Reported(_) => "model-error".into(),
            Self::Cut(_) => "reply-cut".into(),
            Self::Truncated => "reply-truncated".into(),
            Self::Stopped(reason) => format!("reply-stopped:{reason}"),
            Self::Endless => "reply-too-large".into(),
            Self::Empty | Self::NoAnswer => "reply-empty".into(),
            Self::Echo => "reply-echoed".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Unreachable { .. } => "check the address, and that the server is running".into(),
            Self::Http { status: 401 | 403, key_variable: Some(SERVER_KEY), .. } => {
                format!("a server named by a base URL gets only the key in {SERVER_KEY}")
            }
            Self::Http { status: 401 | 403, key_variable: Some(variable), .. } => {
                format!("check the key in {variable}")
            }
            Self::Http { status: 408 | 429 | 500.., .. } | Self::Reported(_) | Self::Cut(_) => {
                "try again in a moment".into()
            }
            Self::Http { .. } => {
                "check the base URL, the model's name, and that it can call tools".into()
            }
            Self::Truncated | Self::Endless => {
                "ask for a shorter text, or choose a model with a higher token limit".into()
            }
            Self::Stopped(_) | Self::Empty | Self::NoAnswer | Self::Echo => {
                "reword the prompt, or choose another --model".into()
            }
        })
    }
}

pub struct Model<'a> {
    server: &'a ModelServer,
    client: Client,
}

/// A reply that came to its proper end.
pub struct ModelReply {
    pub text: String,
    pub end: StreamEnd,
}

impl<'a> Model<'a> {
    pub fn new(server: &'a ModelServer) -> Result<Self, ModelError> {
        // Reasoning is captured because providers want it back with the results of tool calls.
        let options = ChatOptions::default()
            .with_capture_content(true)
            .with_capture_tool_calls(true)
            .with_capture_reasoning_content(true)
            .with_stream_header_timeout(SILENCE_LIMIT)
            .with_stream_read_timeout(SILENCE_LIMIT);
        let client = Client::builder()
            .with_web_config(WebConfig::default().with_connect_timeout(CONNECT_LIMIT))
            .with_chat_options(options)
            .build();
        Ok(Self { server, client: client.map_err(|error| explain(server, &error, false))? })
    }

    /// Sends the request, and passes each piece of text to `on_text` as it arrives.
    pub async fn ask(
        &self,
        request: ChatRequest,
        mut on_text: impl FnMut(&str),
    ) -> Result<ModelReply, ModelError> {
        let response = self.client.exec_chat_stream(self.server.spec(), request, None).await;
        let mut stream = response.map_err(|error| explain(self.server, &error, false))?.stream;
        let (mut text, mut reasoning, mut begun) = (String::new(), 0, false);
        while let Some(event) = stream.next().await {
            // With each piece of a tool call, genai 0.7.2 gives all the arguments so far, so their
            // size is not summed across events.
            let mut arguments = 0;
            match event.map_err(|error| explain(self.server, &error, begun))? {
                // genai 0.7.2 emits this before the request is sent, so it must not set `begun`.
                ChatStreamEvent::Start => continue,
                ChatStreamEvent::Chunk(chunk) => {
                    on_text(&chunk.content);
                    text += &chunk.content;
                }
                ChatStreamEvent::ReasoningChunk(chunk) => reasoning += chunk.content.len(),
                ChatStreamEvent::ToolCallChunk(chunk) => {
                    arguments = chunk.tool_call.fn_arguments.as_str().map_or(0, str::len);
                }
                ChatStreamEvent::End(end) => {
                    return self.check_ending(&end).map(|()| ModelReply { text, end });
                }
                ChatStreamEvent::ThoughtSignatureChunk(_) | ChatStreamEvent::Heartbeat => {}
            }
            begun = true;
            if text.len() + reasoning + arguments > MAX_REPLY_BYTES {
                return Err(ModelError::Endless);
            }
        }
        Err(closed_early())
    }

    /// Fails unless the model finished its reply. A partial reply must not replace a task's text.
    fn check_ending(&self, end: &StreamEnd) -> Result<(), ModelError> {
        use StopReason::{Completed, ContentFilter, MaxTokens, Other, StopSequence, ToolCall};
        match &end.captured_stop_reason {
            Some(Completed(_) | ToolCall(_) | StopSequence(_)) => Ok(()),
            // Some servers of open models give the end-of-sequence token as the stop reason.
            Some(Other(reason)) if reason.starts_with("eos") => Ok(()),
            Some(MaxTokens(_)) => Err(ModelError::Truncated),
            Some(ContentFilter(reason) | Other(reason)) => {
                Err(ModelError::Stopped(one_line(reason, MESSAGE_WIDTH)))
            }
            // With OpenAI's API, an end event means that the server sent `[DONE]`. For other APIs,
            // genai 0.7.2 makes up an end event when the connection closes, so an end without a
            // stop reason means that the reply was cut off.
            None if self.server.kind() == AdapterKind::OpenAI => Ok(()),
            None => Err(closed_early()),
        }
    }
}

fn closed_early() -> ModelError {
    ModelError::Cut("the server closed the stream".into())
}

/// Translates an error of genai's. `begun` says whether part of the reply had arrived, which tells
/// a cut reply from an unreachable server.
fn explain(server: &ModelServer, error: &genai::Error, begun: bool) -> ModelError {
    let place = server.place();
    match error {
        genai::Error::HttpError { status, body, .. } => {
            let body = serde_json::from_str(body).unwrap_or_else(|_| Value::from(&**body));
            let (status, key_variable) = (status.as_u16(), server.key_variable());
            ModelError::Http { place, status, message: message_in(&body), key_variable }
        }
        genai::Error::ChatResponse { body, .. } => ModelError::Reported(message_in(body)),
        genai::Error::StreamParse { .. } => ModelError::Cut("an event was not JSON".into()),
        genai::Error::WebStream { error, .. } => match error.downcast_ref() {
            Some(error) => explain(server, error, begun),
            None if begun => ModelError::Cut(root_cause(&**error)),
            None => ModelError::Unreachable { place, cause: root_cause(&**error) },
        },
        other => ModelError::Unreachable { place, cause: root_cause(other) },
    }
}

/// The message of the innermost error. The outer errors only repeat the URL, which may contain a
/// key.
fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| one_line(&error.to_string(), MESSAGE_WIDTH), root_cause)
}

/// The message in a server's error body. Servers differ in where they put it.
fn message_in(body: &Value) -> String {
    let places = [&body["error"]["message"], &body["message"], &body["error"], body];
    let message = places.into_iter().find_map(Value::as_str);
    one_line(&message.map_or_else(|| body.to_string(), String::from), MESSAGE_WIDTH)
}
