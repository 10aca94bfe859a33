//! Finding the pane in which a process runs.

use super::tmux::{Pane, Server, TmuxError};
use crate::sys::process::Process;

/// Finds the panes of processes, asking each server once.
pub struct PaneFinder {
    /// Where to look for a process whose environment names no server.
    usual_servers: Vec<Server>,
    /// The panes of each server that has been asked so far.
    listings: Vec<(Server, Vec<Pane>)>,
}

impl PaneFinder {
    pub fn new(usual_servers: Vec<Server>) -> Self {
        Self { usual_servers, listings: Vec::new() }
    }

    /// The pane in which `process` runs: the pane whose own process is `process` or its nearest
    /// ancestor. Panes are always looked up this way and their ids are never stored, because a
    /// restarted server gives the same ids to other panes.
    pub fn pane_of(&mut self, process: &Process) -> Result<Option<Pane>, TmuxError> {
        let lineage = process.lineage();
        let named =
            lineage.iter().find_map(|process| Server::from_variable(&process.variable("TMUX")?));
        let servers = named.map_or_else(|| self.usual_servers.clone(), |server| vec![server]);
        for server in servers {
            let panes = self.panes(server)?;
            let pane_of = |process: &Process| panes.iter().find(|pane| pane.pid == process.pid);
            if let Some(pane) = lineage.iter().find_map(pane_of) {
                return Ok(Some(pane.clone()));
            }
        }
        Ok(None)
    }

    fn panes(&mut self, server: Server) -> Result<&[Pane], TmuxError> {
        let known = self.listings.iter().position(|(listed, _)| *listed == server);
        let index = known.unwrap_or(self.listings.len());
        if known.is_none() {
            // The server is recorded with no panes before it is asked. If it hangs, later lookups
            // then do not wait for it again.
            self.listings.push((server.clone(), Vec::new()));
            self.listings[index].1 = server.panes()?;
        }
        Ok(&self.listings[index].1)
    }
}
