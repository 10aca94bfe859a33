//! Codex: hooks for every step, and its app server for finding a thread's pane and waking it.
//!
//! By default one daemon runs the hooks and tools of every pane, with the environment of the pane
//! that started it. A session is then the pane's client. Embedded, it is the hook's parent.

mod host;
mod install;
mod rpc;
mod threads;
mod transcript;
mod wake;

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};

use self::host::{Host, NAME};
use self::install::HOOK_TIMEOUT;
use self::threads::ThreadId;
use super::adapter::Adapter;
use super::call::{HookCall, HookReply, HookRequest};
use super::error::HookError;
use super::hook_output::HookOutput;
use super::payload::read_payload;
use crate::gate::{Action, Decision, Event, Item, PromptAuthor, Step};
use crate::install::{Locations, Plan};
use crate::model::AgentId;
use crate::ops::delivery::{CurrentBatch, HookSource};
use crate::report::Result;
use crate::sessions::{Session, State};
use crate::sys::env;
use crate::sys::process::Process;

/// Codex cuts the middle out of a longer reason for another turn.
const ROOM: usize = 10_000;

pub struct Codex;

#[derive(Debug, Deserialize)]
struct Payload {
    hook_event_name: String,
    session_id: ThreadId,
    cwd: PathBuf,
    turn_id: Option<String>,
    agent_id: Option<String>,
    transcript_path: Option<String>,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    prompt: String,
}

impl Adapter for Codex {
    fn id(&self) -> AgentId {
        AgentId::new(NAME)
    }

    fn receive(&self, state: &State, arguments: &[String]) -> Result<Option<HookCall>> {
        if let Some(waker) = wake::Waker::from_arguments(arguments) {
            return waker.run(state).map(|()| None);
        }
        let payload: Payload = read_payload()?;
        let host = Host::find().ok_or(HookError::NoProcess)?;
        let process = match host.is_daemon() {
            true => threads::client(state, &payload.session_id, payload.is_from_shown_thread())?,
            false => Some(host.process.clone()),
        };
        // A daemon's thread can outlive its pane, and is then nobody's session.
        let Some(process) = process else { return Ok(None) };
        let session = Session::of(state, &process)?;
        let Some(step) = payload.step(session.as_ref()) else { return Ok(None) };
        if let (Event::Prompt(_), Some(session)) = (&step.event, &session) {
            wake::forget_queued(session)?;
        }
        let transcript = payload.transcript_path.as_deref();
        let source = HookSource {
            agent: self.id(),
            wake: (!step.subagent).then(|| wake::route(&host, &process, transcript)),
            process,
            conversation: Some(payload.session_id.conversation()),
            folder: payload.cwd,
            shares_environment: !host.is_daemon(),
        };
        let request = HookRequest::Step(step);
        Ok(Some(HookCall { source, event_name: payload.hook_event_name, request }))
    }

    fn reply(&self, call: &HookCall, session: &Session, decision: &Decision) -> HookReply {
        let mut output = HookOutput::of(decision);
        match &decision.action {
            // In Codex 0.177 a script that calls tools can swallow the reason for a refusal, so a steer
            // goes into the context as well.
            Action::Refuse(reason) if decision.used.contains(&Item::Steer) => {
                output.context = [&output.context, "\n\n", reason].concat().trim_start().into();
            }
            // Codex extends a turn only if its `Stop` hook blocks, and gives the model the reason.
            Action::Continue => output.block = Some(std::mem::take(&mut output.context)),
            // Blocking a prompt that joins a running turn would end that turn.
            Action::CancelWake if session.record.memory.is_busy() => output.block = None,
            _ => {}
        }
        output.into_reply(&call.event_name)
    }

    fn plan(&self, locations: &Locations) -> Option<Plan> {
        Some(install::plan(locations))
    }

    fn trusts_hooks(&self, locations: &Locations) -> Result<bool> {
        install::trusts_hooks(locations)
    }

    fn pause_limit(&self) -> Option<Duration> {
        Some(HOOK_TIMEOUT - Duration::from_secs(3600))
    }

    fn batch_after_pause(&self) -> Option<CurrentBatch> {
        Some(transcript::batch_after)
    }

    fn extends_turns_as_user(&self) -> bool {
        true
    }

    fn tool_call_sign(&self) -> Option<&'static str> {
        const SIGN: &str = "CODEX_TOOL_CALL_ID";
        env::is_set(SIGN).then_some(SIGN)
    }

    fn is_typed_by_person(&self) -> bool {
        env::is_set("CODEX_THREAD_ID") && self.tool_call_sign().is_none()
    }

    fn serves_many(&self, process: &Process) -> bool {
        Host::of(process.clone()).is_daemon()
    }

    fn calling_session(&self, state: &State) -> Result<Option<Session>> {
        env::text("CODEX_SESSION_ID").map_or(Ok(None), |thread| threads::session(state, &thread))
    }

    fn mcp_session(&self, state: &State, meta: &Map<String, Value>) -> Result<Option<Session>> {
        let thread = meta.get("sessionId").and_then(Value::as_str);
        thread.map_or(Ok(None), |thread| threads::session(state, thread))
    }
}

impl Payload {
    /// Only the thread that a pane shows starts, or is prompted.
    fn is_from_shown_thread(&self) -> bool {
        let starts = matches!(self.hook_event_name.as_str(), "SessionStart" | "UserPromptSubmit");
        starts && self.agent_id.is_none()
    }

    fn step(&self, session: Option<&Session>) -> Option<Step> {
        let (event, room) = match self.hook_event_name.as_str() {
            // It comes with a prompt, which must still find the reason for a wake.
            "SessionStart" => (Event::Start, 0),
            "UserPromptSubmit" if self.prompt == wake::WAKE_PROMPT => {
                (Event::Prompt(PromptAuthor::Wake), ROOM)
            }
            "UserPromptSubmit" => (Event::Prompt(PromptAuthor::Person), ROOM),
            "PreToolUse" => {
                let batch = transcript::batch(self.transcript_path.as_deref(), session);
                (Event::BeforeTool { tool: self.tool_name.clone(), batch }, ROOM)
            }
            "PostToolUse" if !session.is_some_and(|it| self.is_of_another_turn(it)) => {
                (Event::AfterTool, ROOM)
            }
            "PermissionRequest" => (Event::PermissionWait, 0),
            "Interrupt" => (Event::Interrupt, 0),
            "Stop" => (Event::TurnEnd { max_streak: None }, ROOM),
            _ => return None,
        };
        // Like a subagent, a thread that its pane has moved on from is given nothing.
        let shown = session.and_then(|session| session.record.conversation.as_ref());
        let left_behind = !self.is_from_shown_thread()
            && shown.is_some_and(|shown| *shown != self.session_id.conversation());
        let subagent = self.agent_id.is_some() || left_behind;
        Some(Step { event, subagent, turn: self.turn_id.clone(), room })
    }

    /// A command in the background reports its end whenever that comes.
    fn is_of_another_turn(&self, session: &Session) -> bool {
        session.record.memory.turn.is_some() && session.record.memory.turn != self.turn_id
    }
}
