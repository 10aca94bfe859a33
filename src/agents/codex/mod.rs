//! The adapter for Codex. Hooks report every step, and Codex's app server is used to find a
//! thread's pane and to wake it. A thread is Codex's name for a conversation.
//!
//! By default Codex 0.177.4 has one daemon that runs the hooks and tools of every pane, with the
//! environment of the pane that started the daemon. The session is then the client, which is the
//! Codex process in the pane. An embedded Codex runs without the daemon, and is itself the session.
//!
//! `host` tells these two cases apart, `threads` finds a thread's client, and `wake` starts turns.
//! `rpc` talks to the app server, and `transcript` reads what the hooks do not report.

mod activity;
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
use crate::gate::{Action, Activity, Decision, Event, Item, PromptAuthor, Step};
use crate::install::{Locations, Plan};
use crate::model::AgentId;
use crate::mux::Pane;
use crate::ops::delivery::{Beginning, CurrentBatch, HookSource};
use crate::report::Result;
use crate::sessions::{Session, State};
use crate::sys::env;
use crate::sys::process::Process;

/// The most bytes of context in one reply. Codex 0.177.4 cuts the middle out of longer text,
/// including the text with which a `Stop` hook extends a turn.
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
    #[serde(default)]
    source: String,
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
        // In Codex 0.177.4 a daemon's thread can outlive its pane. It then belongs to no session.
        let Some(process) = process else { return Ok(None) };
        let mut source = HookSource {
            hosting: host.hosting(),
            conversation: Some(payload.session_id.conversation()),
            beginning: Beginning::of_source(&payload.source),
            ..HookSource::new(self.id(), process, payload.cwd.clone())
        };
        let session = Session::open(state, source.key())?;
        let Some(step) = payload.step(session.as_ref()) else { return Ok(None) };
        if let (Event::Prompt(_), Some(session)) = (&step.event, &session) {
            wake::forget_queued(session)?;
            if !step.subagent {
                activity::remember_transcript(session, payload.transcript_path.as_deref())?;
            }
        }
        let transcript = payload.transcript_path.as_deref();
        source.wake = (!step.subagent).then(|| wake::route(&host, &source.key(), transcript));
        let request = HookRequest::Step(step);
        Ok(Some(HookCall { source, event_name: payload.hook_event_name, request }))
    }

    fn reply(&self, call: &HookCall, session: &Session, decision: &Decision) -> HookReply {
        let mut output = HookOutput::of(decision);
        match &decision.action {
            // In Codex 0.177.4 the model calls tools from a script, which can swallow the reason
            // for a refusal. So a steer goes into the context as well.
            Action::Refuse(reason) if decision.used.contains(&Item::Steer) => {
                output.context = [&output.context, "\n\n", reason].concat().trim_start().into();
            }
            // Codex 0.177.4 extends a turn only if the `Stop` hook blocks. The model is given the
            // reason for the block, so the context goes there.
            Action::Continue => output.block = Some(std::mem::take(&mut output.context)),
            // In Codex 0.177.4, blocking a prompt that joins a running turn ends that turn, so a
            // needless wake is let through.
            Action::CancelWake if session.record.memory.is_busy() => output.block = None,
            _ => {}
        }
        output.into_reply(&call.event_name)
    }

    fn observe(&self, session: &Session, pane: Option<&Pane>) -> Option<Activity> {
        activity::observe(session, pane)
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

    /// Codex 0.177.4 asks the model again when a call has been paused for about 30 seconds.
    fn batch_after_pause(&self) -> Option<CurrentBatch> {
        Some(transcript::batch_after)
    }

    fn extends_turns_as_user(&self) -> bool {
        true
    }

    fn tool_call_evidence(&self) -> Option<&'static str> {
        const SIGN: &str = "CODEX_TOOL_CALL_ID";
        env::is_set(SIGN).then_some(SIGN)
    }

    /// Codex 0.177.4 sets `CODEX_THREAD_ID` for both a person's `!command` and a tool call, but
    /// `CODEX_TOOL_CALL_ID` only for a tool call.
    fn is_typed_by_person(&self) -> bool {
        env::is_set("CODEX_THREAD_ID") && self.tool_call_evidence().is_none()
    }

    fn serves_many(&self, process: &Process) -> bool {
        Host::of(process.clone()).is_app_server()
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
    /// Whether this event proves that a pane shows the thread. Only a thread that is shown gets a
    /// start or a prompt.
    fn is_from_shown_thread(&self) -> bool {
        let starts = matches!(self.hook_event_name.as_str(), "SessionStart" | "UserPromptSubmit");
        starts && self.agent_id.is_none()
    }

    fn step(&self, session: Option<&Session>) -> Option<Step> {
        let (event, room) = match self.hook_event_name.as_str() {
            // Codex 0.177.4 runs this hook just before the first prompt's hook. It gets no context:
            // if it injected an urgent note, a wake's prompt would find nothing waiting and would
            // be cancelled.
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
        // A thread that its pane no longer shows is treated as a subagent, so it gets no mail.
        let shown = session.and_then(|session| session.record.conversation.as_ref());
        let left_behind = !self.is_from_shown_thread()
            && shown.is_some_and(|shown| *shown != self.session_id.conversation());
        let subagent = self.agent_id.is_some() || left_behind;
        Some(Step { event, subagent, turn: self.turn_id.clone(), room })
    }

    /// Whether this event belongs to a turn other than the session's latest. Codex 0.177.4 runs
    /// `PostToolUse` for a background command whenever it ends, which can be after its turn.
    fn is_of_another_turn(&self, session: &Session) -> bool {
        session.record.memory.turn.is_some() && session.record.memory.turn != self.turn_id
    }
}
