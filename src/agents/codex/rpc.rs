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

/// In Codex's folder.
const CONTROL_SOCKET: &str = "app-server-control/app-server-control.sock";

/// An answer takes milliseconds, and a hook must not hang with a daemon that does.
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
        // The socket is behind a link, whose own path may be too long for an address.
        let link = home.join(CONTROL_SOCKET);
        let stream = link.canonicalize().and_then(UnixStream::connect);
        let stream = stream.map_err(|error| unreachable(format!("{}: {error}", link.display())))?;
        let (socket, _) =
            tungstenite::client("ws://localhost/", limited(stream)?).map_err(unreachable)?;
        Self::greet(Wire::Frames(socket.into()))
    }

    /// Unlike the daemon, a new server has read the settings as they are now.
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
            // The server also sends news, and requests of its own that are meant for the pane.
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

    /// Returns at the server's next message, which a change in any thread's status is, or in time.
    pub fn wait_for_news(&mut self) {
        // A broken connection fails the next call too.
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

    /// Anything but JSON, such as a ping, is null.
    fn receive(&mut self) -> Result<Value, RpcError> {
        let mut bytes = Vec::new();
        match &mut self.wire {
            Wire::Frames(socket) => bytes.extend(socket.read().map_err(unreachable)?.into_data()),
            Wire::Lines(stream) => {
                if stream.read_until(b'\n', &mut bytes).map_err(unreachable)? == 0 {
                    return Err(unreachable("it ended without an answer"));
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
