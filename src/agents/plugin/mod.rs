//! The code shared by OpenCode and Pi, which load a JavaScript plugin instead of running hooks.
//!
//! Each plugin is `link.js` plus the files for that agent, joined by [`bundle`]. For each event, the
//! plugin runs the hook with one JSON object on stdin, which [`receive`] reads, and gets back one
//! JSON object, which [`reply`] writes.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::json;

use super::call::{HookCall, HookReply, HookRequest, TypedCommand};
use super::error::HookError;
use super::payload::read_payload;
use crate::gate::{Decision, Event, PromptAuthor, Step};
use crate::install::Locations;
use crate::model::{AgentId, ConversationId};
use crate::ops::delivery::{Beginning, HookSource, Hosting};
use crate::report::Result;
use crate::sessions::{Session, WakeMethod};
use crate::sys::process::Process;

/// The most bytes of context in one reply. These agents set no limit. This is enough for the
/// largest note, and keeps a backlog of notes from flooding the model's context.
const ROOM: usize = 32_000;

const LINK: &str = include_str!("link.js");
// `bundle` replaces this piece of the JavaScript by its exact text.
const DEFAULT_PROGRAMS: &str = r#"{ taskpost: "taskpost", hook: "taskpost-hook" }"#;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Payload {
    event: String,
    conversation: Option<ConversationId>,
    folder: Option<PathBuf>,
    /// Whether the process hosts several conversations at once, each a session of its own.
    shared: bool,
    /// Whether the conversation has just been copied from another.
    forked: bool,
    /// Whether the plugin is able to start a turn when the bell file is written.
    wakes: bool,
    subagent: bool,
    tool: String,
    /// The number of model replies so far, which identifies the batch.
    batch: u64,
    text: String,
}

impl Payload {
    fn request(&self) -> Option<HookRequest> {
        let (event, room) = match self.event.as_str() {
            "start" => (Event::Start, 0),
            "compacted" => (Event::Start, ROOM),
            "prompt" => (Event::Prompt(PromptAuthor::Person), ROOM),
            "agent-prompt" => (Event::Prompt(PromptAuthor::Agent), ROOM),
            // A plugin sends this only when its agent is idle, so it skips the wake check and asks
            // for the new turn's text at once.
            "wake" => (Event::Prompt(PromptAuthor::Wake), ROOM),
            "before-tool" => {
                let batch = Some(self.batch.to_string());
                (Event::BeforeTool { tool: self.tool.clone(), batch }, 0)
            }
            "after-tool" => (Event::AfterTool, ROOM),
            "permission-asked" => (Event::PermissionWait, 0),
            // A plugin that 0.1.0 installed may still be running, and uses the second name.
            "working" | "permission-answered" => (Event::AfterTool, 0),
            "turn-end" => (Event::TurnEnd { max_streak: None }, ROOM),
            "interrupt" => (Event::Interrupt, 0),
            "end" => (Event::End, 0),
            "greeting" => return Some(HookRequest::Register),
            other => {
                return TypedCommand::named(other, self.text.clone()).map(HookRequest::Command);
            }
        };
        Some(HookRequest::Step(Step { subagent: self.subagent, ..Step::new(event, room) }))
    }
}

pub fn receive(agent: AgentId) -> Result<Option<HookCall>> {
    let payload: Payload = read_payload()?;
    let Some(request) = payload.request() else { return Ok(None) };
    let process = Process::caller().ok_or(HookError::NoProcess)?;
    let source = HookSource {
        hosting: if payload.shared { Hosting::Shared } else { Hosting::Own },
        conversation: payload.conversation,
        beginning: if payload.forked { Beginning::Fork } else { Beginning::Ordinary },
        wake: Some(if payload.wakes { WakeMethod::Bell } else { WakeMethod::Never }),
        ..HookSource::new(agent, process, payload.folder.unwrap_or_else(|| ".".into()))
    };
    Ok(Some(HookCall { source, event_name: payload.event, request }))
}

pub fn reply(session: &Session, decision: &Decision) -> HookReply {
    let answer = json!({
        "refusal": decision.action.refusal(),
        "context": decision.context,
        "toast": decision.toast,
        "mailbox": session.mailbox().folder().to_string_lossy(),
        "bell": session.bell().to_string_lossy(),
    });
    HookReply { stdout: answer.to_string(), ..HookReply::default() }
}

/// Joins `link.js`, an agent's own `modules` and its `entry` into one file. An upgrade then replaces
/// them all in one step, so an agent never loads parts of different versions.
pub fn bundle(locations: &Locations, modules: &[&str], entry: &str) -> String {
    let programs = json!({ "taskpost": locations.taskpost, "hook": locations.hook }).to_string();
    let link = LINK.replace(DEFAULT_PROGRAMS, &programs);
    // OpenCode 1.19.5 treats every export as a plugin, so only the entry keeps its exports.
    let modules = [&[link.as_str()], modules].concat().join("\n").replace("\nexport ", "\n");
    let whole = format!(
        "// Written by `taskpost install`, which overwrites any change.\n\n{modules}\n{entry}"
    );
    let imports_a_part = |line: &&str| line.starts_with("import ") && line.contains(" from \".");
    whole.split_inclusive('\n').filter(|line| !imports_a_part(line)).collect()
}
