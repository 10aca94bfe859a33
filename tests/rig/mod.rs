//! Scratch worlds in which the real binaries, git and tmux run without touching the machine.
//!
//! ```ignore
//! use crate::rig::*;
//!
//! let world = World::new();
//! let repo = world.repo("shop").task("1", "Add a cart").branch_layout();
//! let agent = StandIn::in_pane(&world.tmux(), repo.here().env("TASKPOST_TASK", "1"));
//! agent.generic("start").ok();
//! repo.taskpost(&["send", "1", "the API moved"]).ok().out_has("LIVE_QUEUED:");
//! agent.generic("after-tool").ok().out_has("the API moved");
//! ```
//!
//! Helpers panic where a product would return an error: the panic is the test's failure.

// The suite, the demo and the benchmarks each use a part of the rig.
#![allow(dead_code, unused_imports)]

mod agent;
mod command;
mod hooks;
mod mcp;
mod model;
mod place;
mod repo;
mod stand_in;
mod sweep;
mod tmux;
mod wait;
mod world;

pub use self::agent::{
    Agent, AppServer, Kind, Launch, Step, agents_dir, codex_app_server, trust_codex_hooks,
    with_node,
};
pub use self::command::{Cmd, Ran, Running};
pub use self::mcp::McpClient;
pub use self::model::{Api, Cue, Lane, Model, Reply, Request};
pub use self::place::{Place, Spot};
pub use self::repo::{Repo, RepoBuilder, task_text};
pub use self::stand_in::StandIn;
pub use self::sweep::{Fault, Sweep};
pub use self::tmux::{Pane, Tmux};
pub use self::wait::{PATIENCE, poll, wait_for, wait_until};
pub use self::world::{World, bin_dir, residents_of};
