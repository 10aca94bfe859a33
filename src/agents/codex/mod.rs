//! Codex: hooks for every step, and its app server for finding a thread's pane and waking it.
//!
//! By default one daemon runs the hooks and tools of every pane, with the environment of the pane
//! that started it. A session is then the pane's client. Embedded, it is the hook's parent.

mod install;
mod rpc;
mod threads;
mod transcript;
mod wake;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::threads::ThreadId;
use super::{Adapter, Call, HookError, Reply, Request, read_payload};
use crate::gate::{Action, Decision, Event, Item, Origin, Step};
use crate::install::{Plan, Site};
use crate::ops::delivery::{Rebatch, Visitor};
use crate::report::Result;
use crate::sessions::{Session, State};
use crate::sys::env;
use crate::sys::process::Process;

const NAME: &str = "codex";

/// Codex cuts the middle out of a longer reason for another turn.
const ROOM: usize = 10_000;

/// When a hook times out, its tool call runs.
const HOOK_TIMEOUT: Duration = Duration::from_secs(365 * 86_400);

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
    fn name(&self) -> &'static str {
        NAME
    }

    fn receive(&self, state: &State, arguments: &[String]) -> Result<Option<Call>> {
        if let Some(waker) = wake::Waker::from_arguments(arguments) {
            return waker.run(state).map(|()| None);
        }
        let payload: Payload = read_payload()?;
        let host = Host::find().ok_or(HookError::NoProcess)?;
        let process = match host.is_daemon() {
            true => threads::client(state, &payload.session_id, payload.takes_the_pane())?,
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
        let visitor = Visitor {
            agent: NAME,
            wake: (!step.subagent).then(|| wake::route(&host, &process, transcript)),
            process,
            conversation: Some(payload.session_id.to_string()),
            folder: payload.cwd,
            shares_environment: !host.is_daemon(),
        };
        let request = Request::Step(step);
        Ok(Some(Call { visitor, event_name: payload.hook_event_name, request }))
    }

    fn reply(&self, call: &Call, session: &Session, decision: &Decision) -> Reply {
        let (mut reply, mut specific) = (json!({}), json!({}));
        let mut context = decision.context.clone();
        match &decision.action {
            Action::Refuse(reason) => {
                specific =
                    json!({ "permissionDecision": "deny", "permissionDecisionReason": reason });
                // A script that calls tools can swallow the reason, but not the context.
                if decision.used.contains(&Item::UserNote) {
                    context = [&context, "\n\n", reason].concat().trim_start().into();
                }
            }
            Action::Continue => {
                reply = json!({ "decision": "block", "reason": std::mem::take(&mut context) });
            }
            // Blocking a prompt that joins a running turn would end that turn.
            Action::CancelWake if session.record.memory.is_busy() => {}
            Action::CancelWake => {
                reply =
                    json!({ "decision": "block", "reason": "taskpost: no extra turn is needed" });
            }
            Action::Proceed | Action::Wait | Action::Wake => {}
        }
        if !context.is_empty() {
            specific["additionalContext"] = context.into();
        }
        if specific != json!({}) {
            specific["hookEventName"] = call.event_name.as_str().into();
            reply["hookSpecificOutput"] = specific;
        }
        if let Some(toast) = &decision.toast {
            reply["systemMessage"] = toast.as_str().into();
        }
        let stdout = if reply == json!({}) { String::new() } else { reply.to_string() };
        Reply { stdout, ..Reply::default() }
    }

    fn plan(&self, site: &Site) -> Option<Plan> {
        Some(install::plan(site))
    }

    fn trusts_hooks(&self, site: &Site) -> Result<Option<bool>> {
        install::trusts_hooks(site).map(Some)
    }

    fn patience(&self) -> Option<Duration> {
        Some(HOOK_TIMEOUT - Duration::from_secs(3600))
    }

    fn batch_after_pause(&self) -> Option<Rebatch> {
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
    fn takes_the_pane(&self) -> bool {
        let starts = matches!(self.hook_event_name.as_str(), "SessionStart" | "UserPromptSubmit");
        starts && self.agent_id.is_none()
    }

    fn step(&self, session: Option<&Session>) -> Option<Step> {
        let (event, room) = match self.hook_event_name.as_str() {
            // It comes with a prompt, which must still find the reason for a wake.
            "SessionStart" => (Event::Start, 0),
            "UserPromptSubmit" if self.prompt == wake::MARKER => {
                (Event::Prompt(Origin::Wake), ROOM)
            }
            "UserPromptSubmit" => (Event::Prompt(Origin::Person), ROOM),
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
        let shown = session.and_then(|session| session.record.conversation.as_deref());
        let left_behind =
            !self.takes_the_pane() && shown.is_some_and(|shown| shown != self.session_id.as_str());
        let subagent = self.agent_id.is_some() || left_behind;
        Some(Step { event, subagent, turn: self.turn_id.clone(), room })
    }

    /// A command in the background reports its end whenever that comes.
    fn is_of_another_turn(&self, session: &Session) -> bool {
        session.record.memory.turn.is_some() && session.record.memory.turn != self.turn_id
    }
}

/// The Codex process that runs a hook.
struct Host {
    process: Process,
    arguments: Vec<String>,
}

impl Host {
    fn of(process: Process) -> Self {
        Self { arguments: process.arguments(), process }
    }

    /// Hooks are run by the user's shell, and not every shell makes way for its last command.
    fn find() -> Option<Self> {
        let parent = Self::of(Process::caller()?);
        if parent.is_codex() {
            return Some(parent);
        }
        let above = parent.process.lineage().into_iter().nth(1).map(Self::of);
        Some(above.filter(Self::is_codex).unwrap_or(parent))
    }

    fn program(&self) -> &str {
        self.arguments.first().map_or("", String::as_str)
    }

    fn is_codex(&self) -> bool {
        let name = Path::new(self.program()).file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(NAME.as_bytes())
    }

    fn has(&self, word: &str) -> bool {
        self.arguments.iter().any(|argument| argument == word)
    }

    /// An editor's own app server has no socket, and is a session like an embedded one.
    fn is_daemon(&self) -> bool {
        self.has("app-server") && self.has("unix://")
    }

    /// It ends with its turn, and would drop a queued message.
    fn runs_once(&self) -> bool {
        ["exec", "e", "review"].into_iter().any(|word| self.has(word))
    }
}

/// Codex's own folder, as a hook's environment names it.
fn home() -> PathBuf {
    env::path("CODEX_HOME")
        .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".codex"))
}
