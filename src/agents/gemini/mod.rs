//! The adapter for Gemini CLI, whose hooks come from the extension that `install` describes.
//!
//! Gemini CLI 0.72.0 runs no hook while it is idle, so it cannot be woken. Nor does it run a hook
//! when Esc ends a turn, so the gate learns of an interrupt only at the next prompt. Until then
//! only the title of its pane shows it.

mod install;

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use self::install::{COMMAND, HOOK_TIMEOUT};
use super::adapter::Adapter;
use super::call::{HookCall, HookReply, HookRequest, TypedCommand};
use super::error::HookError;
use super::payload::read_payload;
use crate::gate::{Action, Activity, Decision, Event, PromptAuthor, Step};
use crate::install::{Locations, Plan};
use crate::model::{AgentId, ConversationId};
use crate::mux::Pane;
use crate::ops::delivery::{HookSource, ReplyLoss};
use crate::report::Result;
use crate::sessions::files::replace;
use crate::sessions::{Session, State};
use crate::sys::env;
use crate::sys::fs::remove;
use crate::sys::process::Process;

/// The most bytes of context in one reply. Context is appended to a tool's result, and when
/// Gemini CLI 0.72.0 cuts the middle out of a long result, this much of the end is kept.
const ROOM: usize = 16_000;

/// How many times in a row a turn can be extended with no tool call in between. Gemini CLI 0.72.0
/// silently drops the hundredth such request.
const MAX_STREAK: u32 = 90;

/// The first line of the text that extends a turn. Gemini CLI 0.72.0 passes that text on as a
/// prompt from the user, so this line tells both the model and the prompt's hook that it is not
/// one.
const CONTINUATION: &str = "taskpost continues this turn. What follows says who wrote it.";

const SUBAGENT_TOOL: &str = "invoke_agent";

/// In Gemini CLI 0.72.0 the main agent's first message starts with this, and a subagent's does not.
const MAIN_CONVERSATION: &str = "<session_context>";

pub struct Gemini;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: String,
    session_id: Option<ConversationId>,
    cwd: Option<PathBuf>,
    timestamp: String,
    prompt: String,
    reason: String,
    notification_type: String,
    tool_name: String,
    tool_response: ToolResponse,
    llm_request: ModelRequest,
}

#[derive(Debug, Default, Deserialize)]
struct ToolResponse {
    error: Option<IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct ModelRequest {
    messages: Vec<Message>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Message {
    content: String,
}

impl Adapter for Gemini {
    fn id(&self) -> AgentId {
        AgentId::new("gemini")
    }

    /// The hook is run through a shell, so the installed command passes Gemini's pid as an
    /// argument.
    fn receive(&self, state: &State, arguments: &[String]) -> Result<Option<HookCall>> {
        let payload: Payload = read_payload()?;
        let pid = arguments.first().and_then(|pid| pid.parse().ok());
        let process =
            pid.map_or_else(Process::caller, Process::find).ok_or(HookError::NoProcess)?;
        let session = Session::of(state, &process)?;
        let delegating = session.is_some_and(|session| delegation_file(&session).exists());
        let Some(request) = payload.request(delegating) else { return Ok(None) };
        let folder = payload.cwd.unwrap_or_else(|| ".".into());
        let source = HookSource {
            conversation: payload.session_id,
            ..HookSource::new(self.id(), process, folder)
        };
        Ok(Some(HookCall { source, event_name: payload.hook_event_name, request }))
    }

    fn reply(&self, call: &HookCall, session: &Session, decision: &Decision) -> HookReply {
        let deny = |reason: &str| json!({ "decision": "deny", "reason": reason });
        let mut reply = match (&call.request, &decision.action) {
            // In Gemini CLI 0.72.0 a slash command expands to a prompt, and only a denial keeps
            // that prompt from the model.
            (HookRequest::Command(_), _) => deny(decision.toast.as_deref().unwrap_or_default()),
            (_, Action::Refuse(reason)) => deny(reason),
            (_, Action::Continue) => deny(&format!("{CONTINUATION}\n\n{}", decision.context)),
            _ if decision.context.is_empty() => json!({}),
            _ => json!({ "hookSpecificOutput": { "additionalContext": decision.context } }),
        };
        if let HookRequest::Step(step) = &call.request {
            track_delegation(session, step, &decision.action);
            // Without a `systemMessage`, Gemini CLI 0.72.0 shows the denial's whole text to the
            // person as a failure.
            let going_on = (decision.action == Action::Continue).then_some("taskpost: next turn");
            if let Some(toast) = decision.toast.as_deref().or(going_on) {
                reply["systemMessage"] = toast.into();
            }
        }
        HookReply { stdout: reply.to_string(), ..HookReply::default() }
    }

    fn observe(&self, session: &Session, pane: Option<&Pane>) -> Option<Activity> {
        let shown = || pane?.title().and_then(|title| activity_in_title(&title));
        session.record.memory.is_busy().then(|| shown().unwrap_or(Activity::Unknown))
    }

    fn plan(&self, locations: &Locations) -> Option<Plan> {
        Some(install::plan(locations))
    }

    fn pause_limit(&self) -> Option<Duration> {
        Some(HOOK_TIMEOUT - Duration::from_secs(60))
    }

    /// After Esc, Gemini CLI 0.72.0 ignores the reply of a hook that is still running, and can
    /// remove the whole turn from the conversation.
    fn reply_loss(&self) -> ReplyLoss {
        ReplyLoss::OfAny
    }

    fn tool_call_evidence(&self) -> Option<&'static str> {
        Some("GEMINI_CLI").filter(|name| env::is_set(name))
    }
}

/// Reads the sign with which Gemini CLI 0.72.0 begins its terminal's title. There is none if the
/// person has turned `ui.dynamicWindowTitle` off.
fn activity_in_title(title: &str) -> Option<Activity> {
    match title.chars().next()? {
        '◇' => Some(Activity::Idle),
        '✦' | '⏲' => Some(Activity::Working),
        '✋' => Some(Activity::AwaitingPermission),
        _ => None,
    }
}

/// A file that exists from the tool call that starts a subagent until the main agent's next model
/// request. Calls in between count as the subagent's, because in Gemini CLI 0.72.0 nothing in the
/// payload tells a subagent's calls from the main agent's.
fn delegation_file(session: &Session) -> PathBuf {
    session.folder().join("delegating")
}

/// Creates or removes the [`delegation_file`] as the step requires.
fn track_delegation(session: &Session, step: &Step, action: &Action) {
    // An error is ignored, because the agent must still get its reply.
    let _ = match &step.event {
        Event::BeforeTool { tool, .. } if tool == SUBAGENT_TOOL && *action == Action::Proceed => {
            replace(&delegation_file(session), b"")
        }
        Event::BatchEnd | Event::Prompt(_) | Event::TurnEnd { .. } => {
            remove(&delegation_file(session))
        }
        _ => Ok(()),
    };
}

impl Payload {
    fn request(&self, delegating: bool) -> Option<HookRequest> {
        let step = match self.hook_event_name.as_str() {
            // No context is given here, because Gemini CLI 0.72.0 drops it after `/clear` or a
            // resume.
            "SessionStart" | "PreCompress" => Step::new(Event::Start, 0),
            "BeforeAgent" if self.prompt.starts_with(CONTINUATION) => return None,
            "BeforeAgent" => return Some(self.command().unwrap_or_else(|| self.new_turn())),
            "BeforeModel" if delegating && !self.llm_request.is_main_agents() => return None,
            "BeforeModel" => Step::new(Event::BatchEnd, 0),
            "BeforeTool" => {
                // Gemini CLI 0.72.0 has no batch ids. One fixed id is enough, because the next
                // `BeforeModel` ends the batch.
                let (tool, batch) = (self.tool_name.clone(), Some(String::new()));
                Step { subagent: delegating, ..Step::new(Event::BeforeTool { tool, batch }, 0) }
            }
            "AfterTool" => {
                // Gemini CLI 0.72.0 drops context from the result of a tool that failed.
                let room = if self.tool_response.error.is_some() { 0 } else { ROOM };
                let subagent = delegating && self.tool_name != SUBAGENT_TOOL;
                Step { subagent, ..Step::new(Event::AfterTool, room) }
            }
            "Notification" if self.notification_type == "ToolPermission" => {
                Step::new(Event::PermissionWait, 0)
            }
            "AfterAgent" => Step::new(Event::TurnEnd { max_streak: Some(MAX_STREAK) }, ROOM),
            // The process lives on, and a `SessionStart` follows.
            "SessionEnd" if self.reason == "clear" => return None,
            "SessionEnd" => Step::new(Event::End, 0),
            _ => return None,
        };
        Some(HookRequest::Step(Step { turn: Some("running".into()), ..step }))
    }

    /// The step for a person's prompt. Gemini CLI 0.72.0 has no turn ids, but a prompt never joins
    /// a running turn, so each prompt's timestamp serves as a new id. That lets the gate see that
    /// an earlier turn, whose end was never reported, was interrupted.
    fn new_turn(&self) -> HookRequest {
        let step = Step::new(Event::Prompt(PromptAuthor::Person), ROOM);
        HookRequest::Step(Step { turn: Some(self.timestamp.clone()), ..step })
    }

    /// The slash command that this prompt was expanded from, if any.
    fn command(&self) -> Option<HookRequest> {
        let line = self.prompt.strip_prefix(COMMAND)?;
        let (name, text) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        TypedCommand::named(name, text.into()).map(HookRequest::Command)
    }
}

impl ModelRequest {
    fn is_main_agents(&self) -> bool {
        self.messages.first().is_some_and(|first| first.content.starts_with(MAIN_CONVERSATION))
    }
}
