//! OpenCode: one plugin file, which also registers the commands, the skill and the MCP server.

use serde_json::json;

use super::adapter::Adapter;
use super::call::{Call, Reply};
use super::{plugin, skill};
use crate::gate::Decision;
use crate::install::{Plan, Site};
use crate::model::AgentId;
use crate::report::Result;
use crate::sessions::{Session, State};
use crate::sys::env;

pub struct OpenCode;

impl Adapter for OpenCode {
    fn id(&self) -> AgentId {
        AgentId::new("opencode")
    }

    fn receive(&self, _: &State, _: &[String]) -> Result<Option<Call>> {
        plugin::receive(self.id())
    }

    fn reply(&self, _: &Call, session: &Session, decision: &Decision) -> Reply {
        plugin::reply(session, decision)
    }

    fn plan(&self, site: &Site) -> Option<Plan> {
        let folder = site.folder("XDG_CONFIG_HOME", ".config").join("opencode");
        let own = folder.join("taskpost");
        let own_part = include_str!("plugin.js")
            .replace("\"taskpost-folder\"", &json!(own.to_string_lossy()).to_string());
        // The plugin gives way to a project's skill, in whichever project it runs.
        let mut rivals = skill::rivals(site, &[".agents", ".claude"], &[]);
        rivals.push(folder.join(skill::PATH));
        let plan = Plan::new("opencode", &folder)
            .file(folder.join("plugins/taskpost.js"), plugin::bundle(site, &own_part))
            .skill(own.join(skill::PATH), skill::TEXT, rivals);
        Some(plan)
    }

    fn tool_call_sign(&self) -> Option<&'static str> {
        Some("OPENCODE").filter(|name| env::is_set(name))
    }
}
