//! The adapter for Pi. It installs the skill and one extension file, made from `extension.js`,
//! which reports Pi's events and registers the slash commands and the MCP server. The hook's side
//! of the protocol is in [`plugin`].

use super::adapter::Adapter;
use super::call::{HookCall, HookReply};
use super::{plugin, skill};
use crate::gate::Decision;
use crate::install::{Locations, Plan};
use crate::model::AgentId;
use crate::report::Result;
use crate::sessions::{Session, State};
use crate::sys::env;

pub struct Pi;

impl Adapter for Pi {
    fn id(&self) -> AgentId {
        AgentId::new("pi")
    }

    fn receive(&self, _: &State, _: &[String]) -> Result<Option<HookCall>> {
        plugin::receive(self.id())
    }

    fn reply(&self, _: &HookCall, session: &Session, decision: &Decision) -> HookReply {
        plugin::reply(session, decision)
    }

    fn plan(&self, locations: &Locations) -> Option<Plan> {
        let folder = locations.folder("PI_CODING_AGENT_DIR", ".pi/agent");
        let source = plugin::bundle(locations, &[], include_str!("extension.js"));
        let namesakes = skill::namesakes(locations, &[".agents"], &[".pi", ".agents"]);
        let plan = Plan::new("pi", &folder).file(folder.join("extensions/taskpost.js"), source);
        Some(plan.skill(folder.join(skill::PATH), skill::TEXT, namesakes))
    }

    fn tool_call_evidence(&self) -> Option<&'static str> {
        Some("PI_SESSION_ID").filter(|name| env::is_set(name))
    }
}
