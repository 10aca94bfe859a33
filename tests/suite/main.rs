//! The integration tests. They share one binary, so the crate and the rig are linked once.

#[path = "../rig/mod.rs"]
mod rig;

mod agents;
mod broadcast;
mod demo;
mod doctor;
mod draft;
mod init;
mod install;
mod live;
mod mcp;
mod mcp_confinement;
mod reference;
mod crashes;
mod crowds;
mod init;
mod install;
mod install;
mod rig_agents;
mod rig_agents;
mod rig_basics;
mod rig_basics;
mod staleness;
mod stored;
mod tasks;
