//! What taskpost must know of an agent. An adapter only translates; the gate makes every decision.

use std::time::Duration;

use serde_json::{Map, Value};

use super::call::{HookCall, HookReply};
use crate::gate::Decision;
use crate::install::{Locations, Plan};
use crate::model::AgentId;
use crate::ops::delivery::CurrentBatch;
use crate::report::Result;
use crate::sessions::{Session, State};
use crate::sys::process::Process;

pub trait Adapter: Sync {
    fn id(&self) -> AgentId;

    /// Reads a hook's arguments and input. `None` is a call that is none of taskpost's business.
    fn receive(&self, state: &State, arguments: &[String]) -> Result<Option<HookCall>>;

    /// Whether the agent can drop a reply and never say so.
    fn drops_replies(&self) -> bool {
        false
    }

    /// Puts a decision into the agent's terms.
    fn reply(&self, call: &HookCall, session: &Session, decision: &Decision) -> HookReply;

    /// What `taskpost install` puts in the agent's files, if it has any.
    fn plan(&self, _site: &Locations) -> Option<Plan> {
        None
    }

    /// Whether the agent will run the installed hooks. Some first ask a person to trust them.
    fn trusts_hooks(&self, _site: &Locations) -> Result<bool> {
        Ok(true)
    }

    /// How long a paused call can be held: a little less than the agent waits for its hook before
    /// it would run the call anyway.
    fn pause_limit(&self) -> Option<Duration> {
        None
    }

    /// For an agent whose model can reply again while a call is paused.
    fn batch_after_pause(&self) -> Option<CurrentBatch> {
        None
    }

    /// Whether the text that extends a turn reaches the model in the user's role.
    fn extends_turns_as_user(&self) -> bool {
        false
    }

    /// The variable that shows this process to run inside one of the agent's tool calls.
    fn tool_call_sign(&self) -> Option<&'static str> {
        None
    }

    /// Whether this process is surely a command that a person typed into the agent.
    fn is_typed_by_person(&self) -> bool {
        false
    }

    /// Whether `process` runs the tools of many sessions, so that its parents say nothing of them.
    fn serves_many(&self, _process: &Process) -> bool {
        false
    }

    /// The session that this process's environment names, for when its parents name none.
    fn calling_session(&self, _state: &State) -> Result<Option<Session>> {
        Ok(None)
    }

    /// The session that the `_meta` of an MCP call names, for when the server's parents name none.
    fn mcp_session(&self, _state: &State, _meta: &Map<String, Value>) -> Result<Option<Session>> {
        Ok(None)
    }
}
