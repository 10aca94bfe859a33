//! The tmux server on which aitasks starts its agents.

use crate::mux::Server;

/// Chooses the server as aitasks does: `tmux -L ait`, unless `AITASKS_TMUX_SOCKET` gives another
/// name. If that variable is set but empty, it means the server that a plain `tmux` reaches.
pub fn tmux_server() -> Server {
    match std::env::var("AITASKS_TMUX_SOCKET") {
        Ok(name) if name.is_empty() => Server::current(),
        Ok(name) => Server::named(&name),
        Err(_) => Server::named("ait"),
    }
}
