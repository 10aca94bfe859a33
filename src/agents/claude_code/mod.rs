//! The adapter for Claude Code.
//!
//! Most steps come from hooks in Claude Code's settings. A mod (`mod.js`), which is JavaScript that
//! runs inside Claude Code, adds the slash commands and reports the events that have no hook.
//! `install` lists what is put in Claude Code's files.

mod activity;
mod background;
mod install;

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;

use self::install::{HOOK_TIMEOUT, WAKE_CHECK};
use super::adapter::Adapter;
use super::call::{HookCall, HookReply, HookRequest, TypedCommand};
use super::error::HookError;
use super::hook_output::HookOutput;
use super::payload::read_payload;
use crate::gate::{Action, Activity, Decision, Event, PromptAuthor, Step};
use crate::install::{Locations, Plan};
use crate::model::{AgentId, ConversationId};
use crate::mux::Pane;
use crate::ops::delivery::{HookSource, ReplyLoss};
use crate::report::Result;
use crate::sessions::{Liveness, Session, State, WakeMethod, registry};
use crate::sys::env;
use crate::sys::process::Process;

/// The most bytes of context in one reply. Claude Code 2.1.358 replaces longer context with a file
/// path and a preview.
const ROOM: usize = 10_000;

/// How many times in a row a turn can be extended with no tool call in between. Claude Code 2.1.358
/// ignores the ninth such request from a `Stop` hook.
const MAX_STREAK: u32 = 8;

/// The exit status with which a hook marked `asyncRewake` starts a turn.
const REWAKE: u8 = 2;

/// What the hook prints to wake a session. Claude Code quotes it in the prompt of the new turn,
/// which is how the prompt's hook recognises a wake.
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
    source: String,
    file_path: PathBuf,
    /// The name of the person's command. Only the mod's `Command` event has it.
    command: String,
    // Only other programs that run these hooks send the fields below. See `is_foreign`.
    cursor_version: Option<IgnoredAny>,
    workspace_roots: Option<IgnoredAny>,
    timestamp: Option<IgnoredAny>,
}

impl Adapter for ClaudeCode {
    fn id(&self) -> AgentId {
        AgentId::new("claude-code")
    }

    fn receive(&self, state: &State, arguments: &[String]) -> Result<Option<HookCall>> {
        let payload: Payload = read_payload()?;
        let is_wake_check = arguments.iter().any(|argument| argument == WAKE_CHECK);
        let wake_check = is_wake_check.then(|| HookRequest::Step(Step::new(Event::WakeCheck, 0)));
        let Some(request) =
            wake_check.or_else(|| payload.request()).filter(|_| !payload.is_foreign())
        else {
            return Ok(None);
        };
        let process = payload.process().ok_or(HookError::NoProcess)?;
        // The mod and the bell's watcher run on in a process whose conversation has moved to the
        // background, and must not start a second session there. The mod names no conversation.
        let is_from_mod =
            payload.session_id.is_none() && !matches!(request, HookRequest::Command(_));
        let needs_session = is_from_mod || payload.hook_event_name == "FileChanged";
        if needs_session && Session::of(state, &process)?.is_none() {
            return Ok(None);
        }
        let folder = env::path("CLAUDE_PROJECT_DIR").or(payload.cwd.clone());
        let (hosting, beginning) = background::hosting_and_beginning(
            &process,
            &payload.source,
            payload.session_id.as_ref(),
        );
        let source = HookSource {
            hosting,
            beginning,
            conversation: payload.session_id,
            working_folder: payload.cwd,
            wake: asks_to_watch_bell(&payload.hook_event_name).then_some(WakeMethod::Bell),
            ..HookSource::new(self.id(), process, folder.unwrap_or_else(|| ".".into()))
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

    fn observe(&self, session: &Session, _: Option<&Pane>) -> Option<Activity> {
        activity::observe(session)
    }

    fn is_off_screen(&self, session: &Session) -> bool {
        activity::is_unwatched(session)
    }

    fn reply_loss(&self) -> ReplyLoss {
        ReplyLoss::OfPrompts
    }

    fn plan(&self, locations: &Locations) -> Option<Plan> {
        Some(install::plan(locations))
    }

    fn pause_limit(&self) -> Option<Duration> {
        Some(HOOK_TIMEOUT - Duration::from_secs(60))
    }

    fn tool_call_evidence(&self) -> Option<&'static str> {
        // Claude Code 2.1.358 sets `CLAUDECODE` for hooks as well as for tool calls. Only for hooks
        // does `AI_AGENT` end in `_harness`.
        let is_hook = env::text("AI_AGENT").is_some_and(|agent| agent.ends_with("_harness"));
        (env::is_set("CLAUDECODE") && !is_hook).then_some("CLAUDECODE")
    }

    /// The sandbox of Claude Code 2.1.358 hides a command's parent processes, so the session is
    /// found by its conversation. Only a session whose process is hidden from this one counts.
    fn calling_session(&self, state: &State) -> Result<Option<Session>> {
        let conversation = env::text("CLAUDE_CODE_SESSION_ID").map(ConversationId::new);
        let found = conversation.map(|id| registry::in_conversation(state, &id)).transpose()?;
        Ok(found.flatten().filter(|it| it.key.liveness() == Liveness::Hidden))
    }
}

/// Whether the reply to this event asks Claude Code to watch the bell file. Claude Code 2.1.358
/// drops the watch when the agent changes folder, so `CwdChanged` must ask again.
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
                // No context is given here, because Claude Code 2.1.358 loses it if the call is
                // interrupted. `PostToolBatch` comes before the same model request, so giving the
                // context there causes no delay.
                (Event::BeforeTool { tool: self.tool_name.clone(), batch }, 0)
            }
            "PostToolUse" | "PostToolUseFailure" => (Event::AfterTool, ROOM),
            "PostToolBatch" => (Event::BatchEnd, ROOM),
            "PermissionRequest" => (Event::PermissionWait, 0),
            "Stop" => (Event::TurnEnd { max_streak: Some(MAX_STREAK) }, ROOM),
            "StopFailure" => (Event::Interrupt, 0),
            // This event also fires for files that the user's other hooks watch.
            "FileChanged" if self.file_path.ends_with("bell") => (Event::WakeCheck, 0),
            // The process lives on, and a `SessionStart` follows.
            "SessionEnd" if matches!(self.reason.as_str(), "clear" | "resume") => return None,
            "SessionEnd" => (Event::End, 0),
            "CwdChanged" => return Some(HookRequest::Register),
            // The remaining events are sent by `mod.js`, not by Claude Code's hooks.
            "TurnStart" => (Event::Watching, 0),
            "TurnComplete" => (Event::WatchEnd, 0),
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

    /// Claude Code 2.1.358 runs the prompt hook for wakes and for its own notifications too. Both
    /// start with `<task-notification>`.
    fn author(&self) -> PromptAuthor {
        match self.prompt.starts_with("<task-notification>") {
            true if self.prompt.contains(WAKE_TEXT) => PromptAuthor::Wake,
            true => PromptAuthor::Agent,
            false => PromptAuthor::Person,
        }
    }

    /// Whether the caller is Cursor or Copilot CLI, going by the payloads in their documentation.
    /// Both run Claude Code's hooks too, and mail given to them would be lost.
    fn is_foreign(&self) -> bool {
        // Copilot CLI is recognised by `timestamp`, a field that Claude Code could add one day. So
        // that field is ignored when the hook's parent is known to be Claude Code.
        let is_child_of_claude = || claude_pid() == Some(std::os::unix::process::parent_id());
        self.cursor_version.is_some()
            || self.workspace_roots.is_some()
            || (self.timestamp.is_some() && !is_child_of_claude())
    }

    fn process(&self) -> Option<Process> {
        // Claude Code 2.1.358 does not set `CLAUDE_PID` for a process that the mod starts. Any
        // value there was inherited from an outer Claude Code, so the parent process is used.
        let from_mod = matches!(
            self.hook_event_name.as_str(),
            "TurnStart" | "TurnComplete" | "TurnAbort" | "Command"
        );
        claude_pid().filter(|_| !from_mod).map_or_else(Process::caller, Process::find)
    }
}

fn claude_pid() -> Option<u32> {
    env::text("CLAUDE_PID")?.parse().ok()
}
