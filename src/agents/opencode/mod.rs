//! The adapter for OpenCode. It installs the skill and one plugin file, made from `plugin.js`
//! and `session.js`, which reports OpenCode's events and registers the slash commands, the skill
//! and the MCP server. The hook's side of the protocol is in [`plugin`].

use serde_json::{Map, Value, json};

use super::adapter::Adapter;
use super::call::{HookCall, HookReply};
use super::{plugin, skill};
use crate::gate::Decision;
use crate::install::{Locations, Plan};
use crate::model::{AgentId, ConversationId};
use crate::report::Result;
use crate::sessions::{Session, SessionKey, State};
use crate::sys::env;
use crate::sys::process::Process;

/// The variable in which the plugin tells a shell command which conversation runs it.
const CONVERSATION_VARIABLE: &str = "TASKPOST_CONVERSATION";

/// The argument in which the plugin tells the MCP server which conversation calls it.
pub const CONVERSATION_ARGUMENT: &str = "_conversation";

pub struct OpenCode;

impl Adapter for OpenCode {
    fn id(&self) -> AgentId {
        AgentId::new("opencode")
    }

    fn receive(&self, _: &State, _: &[String]) -> Result<Option<HookCall>> {
        plugin::receive(self.id())
    }

    fn reply(&self, _: &HookCall, session: &Session, decision: &Decision) -> HookReply {
        plugin::reply(session, decision)
    }

    fn plan(&self, locations: &Locations) -> Option<Plan> {
        let folder = locations.folder("XDG_CONFIG_HOME", ".config").join("opencode");
        let own = folder.join("taskpost");
        let own_part = include_str!("plugin.js")
            .replace("\"taskpost-folder\"", &json!(own.to_string_lossy()).to_string());
        let bundle = plugin::bundle(locations, &[include_str!("session.js")], &own_part);
        // No project folders are checked here. The plugin checks them itself in each project, and
        // does not register the skill where the project has a skill of the same name.
        let mut namesakes = skill::namesakes(locations, &[".agents", ".claude"], &[]);
        namesakes.push(folder.join(skill::PATH));
        let plan = Plan::new("opencode", &folder)
            .file(folder.join("plugins/taskpost.js"), bundle)
            .skill(own.join(skill::PATH), skill::TEXT, namesakes);
        Some(plan)
    }

    fn tool_call_evidence(&self) -> Option<&'static str> {
        Some("OPENCODE").filter(|name| env::is_set(name))
    }

    fn calling_session(&self, state: &State) -> Result<Option<Session>> {
        Ok(env::text(CONVERSATION_VARIABLE).and_then(|id| hosted_above(state, id)))
    }

    fn mcp_session(&self, state: &State, meta: &Map<String, Value>) -> Result<Option<Session>> {
        let conversation = meta.get(CONVERSATION_ARGUMENT).and_then(Value::as_str);
        Ok(conversation.and_then(|id| hosted_above(state, id.into())))
    }
}

/// The session of a conversation that one of this process's ancestors hosts among others. Naming a
/// conversation of any other process finds nothing.
fn hosted_above(state: &State, conversation: String) -> Option<Session> {
    let conversation = ConversationId::new(conversation);
    let hosted_by = |host| Session::open(state, SessionKey::shared(host, &conversation)).ok()?;
    let session = Process::caller()?.lineage().into_iter().find_map(hosted_by)?;
    (session.record.agent == OpenCode.id()).then_some(session)
}
