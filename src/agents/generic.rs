//! The adapter for any script or home-made loop, which runs
//! `taskpost hook generic EVENT [--pid PID] [--tool NAME]`.

use super::adapter::Adapter;
use super::call::{HookCall, HookReply, HookRequest};
use super::error::HookError;
use crate::gate::{Action, Decision, Event, Interface, PromptAuthor, Step};
use crate::model::AgentId;
use crate::ops::delivery::HookSource;
use crate::report::Result;
use crate::sessions::{Session, State};
use crate::sys::process::Process;

/// The exit status that means "do not run the tool" before a tool call, and "take another turn" at
/// the end of a turn.
const INTERVENE: u8 = 10;

/// The most bytes of context in one reply. The reply is written while the session is locked, so it
/// must fit in a pipe's buffer, or a slow reader would keep the session locked.
const ROOM: usize = 15_000;

const USAGE: &str = "usage: taskpost hook generic start|prompt|before-tool|after-tool|turn-end|end \
    [--pid PID] [--tool NAME]";

pub struct Generic;

impl Adapter for Generic {
    fn id(&self) -> AgentId {
        AgentId::new("generic")
    }

    fn interface(&self) -> Interface {
        Interface::Command
    }

    fn receive(&self, _: &State, arguments: &[String]) -> Result<Option<HookCall>> {
        let (name, event, pid) = parse(arguments).ok_or_else(|| HookError::Usage(USAGE.into()))?;
        let process =
            pid.map_or_else(Process::caller, Process::find).ok_or(HookError::NoProcess)?;
        let source =
            HookSource::new(self.id(), process, std::env::current_dir().unwrap_or(".".into()));
        Ok(Some(HookCall {
            source,
            event_name: name.into(),
            request: HookRequest::Step(Step::new(event, ROOM)),
        }))
    }

    fn reply(&self, _: &HookCall, _: &Session, decision: &Decision) -> HookReply {
        let (refusal, status) = match &decision.action {
            Action::Refuse(reason) => (reason.as_str(), INTERVENE),
            Action::Continue => ("", INTERVENE),
            _ => ("", 0),
        };
        let paragraphs = [&decision.context, refusal].into_iter().filter(|text| !text.is_empty());
        let stdout = paragraphs.map(|text| format!("{text}\n")).collect::<Vec<_>>().join("\n");
        HookReply {
            stdout,
            stderr: decision.toast.iter().map(|toast| format!("{toast}\n")).collect(),
            status,
        }
    }
}

/// Returns the event's name, the event, and the value of `--pid`.
fn parse(arguments: &[String]) -> Option<(&str, Event, Option<u32>)> {
    let (mut name, mut pid, mut tool) = (None, None, "tool");
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        match argument.split_once('=').unwrap_or((argument, "")) {
            ("--pid", "") => pid = Some(arguments.next()?.parse().ok()?),
            ("--pid", value) => pid = Some(value.parse().ok()?),
            ("--tool", "") => tool = arguments.next()?,
            ("--tool", value) => tool = value,
            _ if name.is_none() => name = Some(argument),
            _ => return None,
        }
    }
    let event = match name? {
        "start" => Event::Start,
        "prompt" => Event::Prompt(PromptAuthor::Person),
        "before-tool" => Event::BeforeTool { tool: tool.into(), batch: None },
        "after-tool" => Event::AfterTool,
        "turn-end" => Event::TurnEnd { max_streak: None },
        "end" => Event::End,
        _ => return None,
    };
    Some((name?, event, pid))
}
