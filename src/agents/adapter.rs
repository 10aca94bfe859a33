//! The trait that taskpost needs implemented for each agent.

use std::time::Duration;

use serde_json::{Map, Value};

use super::call::{HookCall, HookReply};
use crate::gate::{Activity, Decision, Interface};
use crate::install::{Locations, Plan};
use crate::model::AgentId;
use crate::mux::Pane;
use crate::ops::delivery::{CurrentBatch, ReplyLoss};
use crate::report::Result;
use crate::sessions::{Session, State};
use crate::sys::process::Process;

/// Translates between one agent's hooks and the gate, and describes how that agent behaves. An
/// adapter makes no decisions of its own, so that all agents follow the same rules.
pub trait Adapter: Sync {
    fn id(&self) -> AgentId;

    /// Reads a hook's arguments and input. Returns `None` if the gate has nothing to do for this
    /// call, and the hook then exits without a reply.
    fn receive(&self, state: &State, arguments: &[String]) -> Result<Option<HookCall>>;

    /// Whether the pane that once showed the session is known to show something else now.
    fn is_off_screen(&self, _session: &Session) -> bool {
        false
    }

    fn reply_loss(&self) -> ReplyLoss {
        ReplyLoss::None
    }

    /// Translates a decision into the output and exit status that the agent expects.
    fn reply(&self, call: &HookCall, session: &Session, decision: &Decision) -> HookReply;

    /// What the session is doing, for an agent that leaves some changes unreported but gives other
    /// signs of them. See [`Observer`](crate::ops::activity::Observer).
    fn observe(&self, _session: &Session, _pane: Option<&Pane>) -> Option<Activity> {
        None
    }

    /// What `taskpost install` puts in the agent's files, if it has any.
    fn plan(&self, _locations: &Locations) -> Option<Plan> {
        None
    }

    /// How the model is told to use taskpost. For the MCP tools, [`Self::plan`] must register the
    /// server and let its tools run without approval.
    fn interface(&self) -> Interface {
        Interface::Mcp
    }

    /// Whether the agent will run the installed hooks. Some first ask a person to trust them.
    fn trusts_hooks(&self, _locations: &Locations) -> Result<bool> {
        Ok(true)
    }

    /// How long a tool call can stay paused before it is refused. This must be a little less than
    /// the agent's timeout for the hook, because the agent runs the call once the hook times out.
    fn pause_limit(&self) -> Option<Duration> {
        None
    }

    /// How to find the current batch when a pause ends, for an agent whose model can reply again
    /// during the pause. A steer then also stops the calls of those later replies.
    fn batch_after_pause(&self) -> Option<CurrentBatch> {
        None
    }

    /// Whether the text that extends a turn reaches the model in the user's role. A note must not
    /// look like the user's text, so such an agent is woken for the note instead, if it can be.
    fn extends_turns_as_user(&self) -> bool {
        false
    }

    /// The name of an environment variable that shows that this process runs inside one of the
    /// agent's tool calls, if such a variable is set.
    fn tool_call_evidence(&self) -> Option<&'static str> {
        None
    }

    /// Whether this process is surely a command that a person typed into the agent.
    fn is_typed_by_person(&self) -> bool {
        false
    }

    /// Whether `process` is a daemon that runs the tools of many sessions. The daemon's own parents
    /// do not tell which session a tool call belongs to.
    fn serves_many(&self, _process: &Process) -> bool {
        false
    }

    /// The session that this process's environment names. It is used unless a nearer parent of this
    /// process is a session.
    fn calling_session(&self, _state: &State) -> Result<Option<Session>> {
        Ok(None)
    }

    /// The session that the `_meta` of an MCP call names. It is used unless a nearer parent of the
    /// MCP server is a session.
    fn mcp_session(&self, _state: &State, _meta: &Map<String, Value>) -> Result<Option<Session>> {
        Ok(None)
    }
}
