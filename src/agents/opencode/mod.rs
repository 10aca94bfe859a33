//! The adapter for OpenCode. It installs the skill and one plugin file, made from `plugin.js`,
//! which reports OpenCode's events and registers the slash commands, the skill and the MCP server.
//! The hook's side of the protocol is in [`plugin`].

use serde_json::json;

use super::adapter::Adapter;
use super::call::{HookCall, HookReply};
use super::{plugin, skill};
use crate::gate::Decision;
use crate::install::{Locations, Plan};
use crate::model::AgentId;
use crate::report::Result;
use crate::sessions::{Session, State};
use crate::sys::env;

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
        // No project folders are checked here. The plugin checks them itself in each project, and
        // does not register the skill where the project has a skill of the same name.
        let mut namesakes = skill::namesakes(locations, &[".agents", ".claude"], &[]);
        namesakes.push(folder.join(skill::PATH));
        let plan = Plan::new("opencode", &folder)
            .file(folder.join("plugins/taskpost.js"), plugin::bundle(locations, &own_part))
            .skill(own.join(skill::PATH), skill::TEXT, namesakes);
        Some(plan)
    }

    fn tool_call_evidence(&self) -> Option<&'static str> {
        Some("OPENCODE").filter(|name| env::is_set(name))
    }
}
