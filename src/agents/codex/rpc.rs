//! JSON-RPC with a Codex app server: the shared daemon, or one started for a single question.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use super::host::NAME;
use crate::report::Explain;

/// The daemon's socket, relative to Codex's own folder.
const CONTROL_SOCKET: &str = "app-server-control/app-server-control.sock";

/// How long to wait for the server. An answer normally takes milliseconds, and without a limit a
/// hung daemon would hang the hook.
const TIME_LIMIT: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub enum RpcError {
    #[error("cannot talk to Codex's app server: {0}")]
    Unreachable(String),
    #[error("Codex refused {method}: {message}")]
    Refused { method: &'static str, message: String },
}

impl Explain for RpcError {
    fn reason(&self) -> String {
        match self {
            Self::Unreachable(_) => "codex-unreachable".into(),
            Self::Refused { method, .. } => format!("codex-refused:{method}"),
        }
    }

    fn hint(&self) -> Option<String> {
        Some("check that `codex` starts, and that it is up to date".into())
    }
}

fn unreachable(cause: impl Display) -> RpcError {
    RpcError::Unreachable(cause.to_string())
}

/// The daemon speaks in WebSocket frames, and a server on stdin and stdout speaks in lines.
enum Wire {
    Frames(Box<WebSocket<UnixStream>>),
    Lines(BufReader<UnixStream>),
}

pub struct Client {
    wire: Wire,
    calls: u64,
}

impl Client {
    pub fn to_daemon(home: &Path) -> Result<Self, RpcError> {
        // In Codex 0.177.4 this path is a symlink. It is resolved first, because the link's own
        // path may be too long for a socket address.
        let link = home.join(CONTROL_SOCKET);
        let stream = link.canonicalize().and_then(UnixStream::connect);
        let stream = stream.map_err(|error| unreachable(format!("{}: {error}", link.display())))?;
        let (socket, _) =
            tungstenite::client("ws://localhost/", limited(stream)?).map_err(unreachable)?;
        Self::greet(Wire::Frames(socket.into()))
    }

    /// Starts a new app server, makes one call, and ends the server. Unlike a running daemon, a new
    /// server has read the current settings.
    pub fn ask_new_server(method: &'static str, params: Value) -> Result<Value, RpcError> {
        let (ours, theirs) = UnixStream::pair().map_err(unreachable)?;
        let mut server = Command::new(NAME)
            .arg("app-server")
            .stdin(OwnedFd::from(theirs.try_clone().map_err(unreachable)?))
            .stdout(OwnedFd::from(theirs))
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| unreachable(format!("cannot run codex: {error}")))?;
        let answer = limited(ours)
            .and_then(|ours| Self::greet(Wire::Lines(BufReader::new(ours))))
            .and_then(|mut client| client.call(method, params));
        let _ = server.kill();
        let _ = server.wait();
        answer
    }

    /// Makes the handshake that the server requires before any call.
    fn greet(wire: Wire) -> Result<Self, RpcError> {
        let mut client = Self { wire, calls: 0 };
        let introduction = json!({
            "clientInfo": { "name": "taskpost", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": { "experimentalApi": true },
        });
        client.call("initialize", introduction)?;
        client.send(&json!({ "method": "initialized" }))?;
        Ok(client)
    }

    pub fn call(&mut self, method: &'static str, params: Value) -> Result<Value, RpcError> {
        self.calls += 1;
        self.send(&json!({ "id": self.calls, "method": method, "params": params }))?;
        let deadline = Instant::now() + TIME_LIMIT;
        while Instant::now() < deadline {
            let mut message = self.receive()?;
            // Skip the server's notifications, and its own requests, which are meant for the client
            // in the pane.
            if message["id"] != self.calls || message.get("method").is_some() {
                continue;
            }
            return match message["error"]["message"].as_str() {
                Some(message) => Err(RpcError::Refused { method, message: message.into() }),
                None => Ok(message["result"].take()),
            };
        }
        Err(unreachable(format!("no answer to {method}")))
    }

    /// Waits for the server's next message, for at most [`TIME_LIMIT`]. The server sends a message
    /// whenever any thread's status changes.
    pub fn wait_for_message(&mut self) {
        // An error can be ignored here, because a broken connection fails the next call too.
        let _ = self.receive();
    }

    fn send(&mut self, message: &Value) -> Result<(), RpcError> {
        match &mut self.wire {
            Wire::Frames(socket) => {
                socket.send(Message::text(message.to_string())).map_err(unreachable)
            }
            Wire::Lines(stream) => writeln!(stream.get_mut(), "{message}").map_err(unreachable),
        }
    }

    /// Reads one message. A message that is not JSON, such as a ping, is returned as null.
    fn receive(&mut self) -> Result<Value, RpcError> {
        let mut bytes = Vec::new();
        match &mut self.wire {
            Wire::Frames(socket) => bytes.extend(socket.read().map_err(unreachable)?.into_data()),
            Wire::Lines(stream) => {
                if stream.read_until(b'\n', &mut bytes).map_err(unreachable)? == 0 {
                    return Err(unreachable("the server exited without answering"));
                }
            }
        }
        Ok(serde_json::from_slice(&bytes).unwrap_or_default())
    }
}

fn limited(stream: UnixStream) -> Result<UnixStream, RpcError> {
    stream.set_read_timeout(Some(TIME_LIMIT)).map_err(unreachable)?;
    stream.set_write_timeout(Some(TIME_LIMIT)).map_err(unreachable)?;
    Ok(stream)
}
