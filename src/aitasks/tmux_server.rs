//! The tmux server on which aitasks starts its agents.

use crate::mux::Server;

pub fn tmux_server() -> Server {
    match std::env::var("AITASKS_TMUX_SOCKET") {
        Ok(name) if name.is_empty() => Server::current(),
        Ok(name) => Server::named(&name),
        Err(_) => Server::named("ait"),
    }
}
