//! Claude Code: hooks in its settings, and a mod (`mod.js`) for what hooks cannot see or do.

mod install;

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;

use self::install::HOOK_TIMEOUT;
use super::adapter::Adapter;
use super::call::{HookCall, HookReply, HookRequest, TypedCommand};
use super::error::HookError;
use super::hook_output::HookOutput;
use super::payload::read_payload;
use crate::gate::{Action, Decision, Event, PromptAuthor, Step};
use crate::install::{Locations, Plan};
use crate::model::{AgentId, ConversationId};
use crate::ops::delivery::HookSource;
use crate::report::Result;
use crate::sessions::{Liveness, Session, State, WakeMethod, registry};
use crate::sys::env;
use crate::sys::process::Process;

/// Longer context is swapped for a file path and a preview.
const ROOM: usize = 10_000;

/// Claude Code overrides a ninth `Stop` in a row that asks for more with no tool call between.
const MAX_STREAK: u32 = 8;

/// With this status, a hook marked `asyncRewake` starts a turn.
const REWAKE: u8 = 2;

/// Comes back inside the prompt of the turn that it starts.
const WAKE_TEXT: &str = "something is waiting for you in taskpost; it follows";

pub struct ClaudeCode;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: String,
    session_id: Option<ConversationId>,
    prompt_id: Option<String>,
    agent_id: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: String,
    prompt: String,
    reason: String,
    file_path: PathBuf,
    /// Only in the mod's `Command` event.
    command: String,
    // Only from other programs that run these hooks.
    cursor_version: Option<IgnoredAny>,
    workspace_roots: Option<IgnoredAny>,
    timestamp: Option<IgnoredAny>,
}

impl Adapter for ClaudeCode {
    fn id(&self) -> AgentId {
        AgentId::new("claude-code")
    }

    fn receive(&self, _: &State, _: &[String]) -> Result<Option<HookCall>> {
        let payload: Payload = read_payload()?;
        let Some(request) = payload.request().filter(|_| !payload.is_foreign()) else {
            return Ok(None);
        };
        let source = HookSource {
            agent: self.id(),
            process: payload.process().ok_or(HookError::NoProcess)?,
            conversation: payload.session_id,
            folder: env::path("CLAUDE_PROJECT_DIR").or(payload.cwd).unwrap_or_else(|| ".".into()),
            shares_environment: true,
            wake: asks_to_watch_bell(&payload.hook_event_name).then_some(WakeMethod::Bell),
        };
        Ok(Some(HookCall { source, event_name: payload.hook_event_name, request }))
    }

    fn reply(&self, call: &HookCall, session: &Session, decision: &Decision) -> HookReply {
        if decision.action == Action::Wake {
            return HookReply { stderr: WAKE_TEXT.into(), status: REWAKE, ..HookReply::default() };
        }
        let mut output = HookOutput::of(decision);
        output.watch_path = asks_to_watch_bell(&call.event_name).then(|| session.bell());
        output.into_reply(&call.event_name)
    }

    fn plan(&self, locations: &Locations) -> Option<Plan> {
        Some(install::plan(locations))
    }

    fn pause_limit(&self) -> Option<Duration> {
        Some(HOOK_TIMEOUT - Duration::from_secs(60))
    }

    fn tool_call_sign(&self) -> Option<&'static str> {
        let is_hook = env::text("AI_AGENT").is_some_and(|agent| agent.ends_with("_harness"));
        (env::is_set("CLAUDECODE") && !is_hook).then_some("CLAUDECODE")
    }

    /// Its sandbox hides a command's parents.
    fn calling_session(&self, state: &State) -> Result<Option<Session>> {
        let conversation = env::text("CLAUDE_CODE_SESSION_ID").map(ConversationId::new);
        let found = conversation.map(|id| registry::in_conversation(state, &id)).transpose()?;
        Ok(found.flatten().filter(|it| it.identity.liveness() == Liveness::Hidden))
    }
}

/// A `cd` drops the watch on the bell, so it is asked for again.
fn asks_to_watch_bell(event_name: &str) -> bool {
    matches!(event_name, "SessionStart" | "CwdChanged")
}

impl Payload {
    fn request(&self) -> Option<HookRequest> {
        let (event, room) = match self.hook_event_name.as_str() {
            "SessionStart" => (Event::Start, ROOM),
            "UserPromptSubmit" => (Event::Prompt(self.author()), ROOM),
            "PreToolUse" => {
                let batch = Some(self.prompt_id.clone().unwrap_or_default());
                // Context given here is lost if the call is interrupted. The batch's end comes
                // before the same request, so waiting for it costs nothing.
                (Event::BeforeTool { tool: self.tool_name.clone(), batch }, 0)
            }
            "PostToolUse" | "PostToolUseFailure" => (Event::AfterTool, ROOM),
            "PostToolBatch" => (Event::BatchEnd, ROOM),
            "PermissionRequest" => (Event::PermissionWait, 0),
            "Stop" => (Event::TurnEnd { max_streak: Some(MAX_STREAK) }, ROOM),
            "StopFailure" => (Event::Interrupt, 0),
            // Other hooks watch files too.
            "FileChanged" if self.file_path.ends_with("bell") => (Event::WakeCheck, 0),
            // The process lives on, and a `SessionStart` follows.
            "SessionEnd" if matches!(self.reason.as_str(), "clear" | "resume") => return None,
            "SessionEnd" => (Event::End, 0),
            "CwdChanged" => return Some(HookRequest::Register),
            // The rest come from the mod.
            "TurnStart" => (Event::Watching, 0),
            "TurnAbort" => (Event::Interrupt, 0),
            "Command" => {
                return TypedCommand::named(&self.command, self.prompt.clone())
                    .map(HookRequest::Command);
            }
            _ => return None,
        };
        Some(HookRequest::Step(Step {
            event,
            subagent: self.agent_id.is_some(),
            turn: self.prompt_id.clone(),
            room,
        }))
    }

    fn author(&self) -> PromptAuthor {
        match self.prompt.starts_with("<task-notification>") {
            true if self.prompt.contains(WAKE_TEXT) => PromptAuthor::Wake,
            true => PromptAuthor::Agent,
            false => PromptAuthor::Person,
        }
    }

    /// Cursor and Copilot CLI run these hooks as well, and would drop what they were given.
    fn is_foreign(&self) -> bool {
        // Copilot's mark is a field that Claude Code could gain, so Claude's own sign outweighs it.
        let is_child_of_claude = || claude_pid() == Some(std::os::unix::process::parent_id());
        self.cursor_version.is_some()
            || self.workspace_roots.is_some()
            || (self.timestamp.is_some() && !is_child_of_claude())
    }

    fn process(&self) -> Option<Process> {
        // The mod's child gets no pid of its own Claude, but may inherit that of an outer one.
        let from_mod =
            matches!(self.hook_event_name.as_str(), "TurnStart" | "TurnAbort" | "Command");
        claude_pid().filter(|_| !from_mod).map_or_else(Process::caller, Process::find)
    }
}

fn claude_pid() -> Option<u32> {
    env::text("CLAUDE_PID")?.parse().ok()
}
