//! The integration tests. They share one binary, so the crate and the rig are linked once.

#[path = "../rig/mod.rs"]
mod rig;

mod agents;
mod aitasks_commands;
mod board;
mod broadcast;
mod crashes;
mod crowds;
mod demo;
mod doctor;
mod draft;
mod hook_fuzz;
mod init;
mod install;
mod live;
mod mcp;
mod mcp_confinement;
mod reference;
mod repositories;
mod rig_basics;
mod staleness;
mod stored;
mod sync;
mod task_files;
mod tasks;
