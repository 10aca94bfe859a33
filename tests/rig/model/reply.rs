//! What the model answers to one request, in no API's terms.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::Value;

use super::{PATIENCE, Request};

/// Parts that are played in order. All the calls of one reply are one batch.
#[derive(Clone)]
#[must_use]
pub struct Reply {
    opening: Option<Arc<Decide>>,
    parts: Vec<Part>,
}

type Decide = dyn Fn(&Request) -> Reply + Send + Sync;

#[derive(Clone)]
pub(super) enum Part {
    Text(String),
    Call(String, Value),
    Shell(String),
    Subagent(String),
    Wait(Arc<dyn Fn() + Send + Sync>),
    Raw(Vec<u8>),
    Error(u16, String),
    Cut,
    End,
}

impl Reply {
    /// A well-formed reply with nothing in it.
    pub fn empty() -> Self {
        Self { opening: None, parts: Vec::new() }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::empty().and_text(text)
    }

    /// A call of the agent's shell tool, whatever that is named.
    pub fn shell(command: impl Into<String>) -> Self {
        Self::empty().and_shell(command)
    }

    /// A batch of shell calls.
    pub fn shells<S: Into<String>>(commands: impl IntoIterator<Item = S>) -> Self {
        commands.into_iter().fold(Self::empty(), Self::and_shell)
    }

    /// A call of any tool. For Codex, `namespace.name` names a tool in a namespace, and a
    /// string as `input` calls a freeform tool such as `exec`.
    pub fn call(name: &str, input: Value) -> Self {
        Self::empty().and_call(name, input)
    }

    /// Starts a subagent, which follows the script of [`super::Lane::Subagent`]. Pi has none.
    pub fn subagent(prompt: impl Into<String>) -> Self {
        Self::empty().and_subagent(prompt)
    }

    /// Sends nothing until the cue is given.
    pub fn after(cue: &Cue) -> Self {
        Self::empty().and_wait(cue)
    }

    /// Decides when the request comes. The agent waits while `decide` runs.
    pub fn with(decide: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self { opening: Some(Arc::new(decide)), ..Self::empty() }
    }

    /// An HTTP error with this body.
    pub fn error(status: u16, body: impl ToString) -> Self {
        Self::empty().and(Part::Error(status, body.to_string()))
    }

    /// These bytes as the whole event stream, one HTTP chunk each.
    pub fn raw<B: AsRef<[u8]>>(chunks: impl IntoIterator<Item = B>) -> Self {
        chunks.into_iter().fold(Self::empty(), Self::and_raw).and_end()
    }

    pub fn and_text(self, text: impl Into<String>) -> Self {
        self.and(Part::Text(text.into()))
    }

    pub fn and_shell(self, command: impl Into<String>) -> Self {
        self.and(Part::Shell(command.into()))
    }

    pub fn and_call(self, name: &str, input: Value) -> Self {
        self.and(Part::Call(name.into(), input))
    }

    pub fn and_subagent(self, prompt: impl Into<String>) -> Self {
        self.and(Part::Subagent(prompt.into()))
    }

    /// Holds the stream here until the cue is given.
    pub fn and_wait(self, cue: &Cue) -> Self {
        let cue = cue.clone();
        self.and(Part::Wait(Arc::new(move || cue.wait())))
    }

    pub fn and_raw(self, bytes: impl AsRef<[u8]>) -> Self {
        self.and(Part::Raw(bytes.as_ref().into()))
    }

    /// Ends the HTTP body in good order, but without the API's closing events.
    pub fn and_end(self) -> Self {
        self.and(Part::End)
    }

    /// Drops the connection.
    pub fn and_cut(self) -> Self {
        self.and(Part::Cut)
    }

    fn and(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    pub(super) fn parts_for(self, request: &Request) -> Vec<Part> {
        let opening = self.opening.map(|decide| decide(request).parts_for(request));
        opening.into_iter().flatten().chain(self.parts).collect()
    }
}

/// Lets a test say when a reply goes on.
#[derive(Clone, Default)]
pub struct Cue(Arc<(Mutex<bool>, Condvar)>);

impl Cue {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn give(&self) {
        let (given, changed) = &*self.0;
        *given.lock().unwrap() = true;
        changed.notify_all();
    }

    fn wait(&self) {
        let (given, changed) = &*self.0;
        // Longer than a test waits for anything, so a missed cue fails it rather than passing.
        drop(changed.wait_timeout_while(given.lock().unwrap(), 2 * PATIENCE, |given| !*given));
    }
}
