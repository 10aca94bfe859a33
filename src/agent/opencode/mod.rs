//! OpenCode: one plugin file, which also registers the commands and the MCP server.

use super::install::{Plan, Site};
use super::{Adapter, Call, Reply, plugin, skill};
use crate::error::Result;
use crate::gate::Decision;
use crate::live::{Session, State};
use crate::sys::env;

pub struct OpenCode;

impl Adapter for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn receive(&self, _: &State, _: &[String]) -> Result<Option<Call>> {
        plugin::receive(self.name())
    }

    fn reply(&self, _: &Call, session: &Session, decision: &Decision) -> Reply {
        plugin::reply(session, decision)
    }

    fn plan(&self, site: &Site) -> Option<Plan> {
        let folder = site.folder("XDG_CONFIG_HOME", ".config").join("opencode");
        let source = plugin::bundle(site, include_str!("plugin.js"));
        let rivals =
            skill::rivals(site, &[".agents", ".claude"], &[".opencode", ".agents", ".claude"]);
        let plan = Plan::new("opencode", &folder).file(folder.join("plugins/taskpost.js"), source);
        Some(plan.skill(folder.join(skill::PATH), skill::TEXT, rivals))
    }

    fn tool_call_sign(&self) -> Option<&'static str> {
        Some("OPENCODE").filter(|name| env::is_set(name))
    }
}
