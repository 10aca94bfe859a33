//! A model on loopback that plays a script and records what it is sent.
//!
//! It answers each request in that request's own API, so one script serves every agent:
//!
//! ```ignore
//! let cue = Cue::new();
//! model.script([Reply::shells(["make", "ls"]), Reply::after(&cue).and_text("all done")]);
//! assert!(model.request(1).has("what ls printed"));
//! cue.give();
//! ```

mod anthropic;
mod chat;
mod gemini;
mod http;
mod reply;
mod request;
mod responses;

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use self::http::{Incoming, Outgoing};
use self::reply::Part;
pub use self::reply::{Cue, Reply};
pub use self::request::{Api, Lane, Request};
use super::wait::{PATIENCE, poll};

/// As a script and a record, it is its main lane.
pub struct Model {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    sorts_lanes: bool,
    scripts: [VecDeque<Reply>; 3],
    standing: Option<Reply>,
    requests: Vec<Request>,
    refused: Vec<String>,
}

impl Model {
    /// A model with one lane, for a plain client such as `taskpost draft`.
    pub fn start() -> Self {
        Self::serve(State::default())
    }

    /// A model that keeps an agent's subagents and chores from using up the main script.
    pub fn with_lanes() -> Self {
        Self::serve(State { sorts_lanes: true, ..State::default() })
    }

    fn serve(state: State) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self { address: listener.local_addr().unwrap(), state: Arc::new(state.into()) };
        let state = Arc::downgrade(&model.state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(state) = state.upgrade() else { break };
                // A client may hang up at any point, as an interrupted agent does.
                thread::spawn(move || answer(stream, state).ok());
            }
        });
        model
    }

    /// Such as `http://127.0.0.1:4000`. OpenAI clients want `/v1` after it.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Queues replies, one per request. Past the script's end the model says "done".
    pub fn script(&self, replies: impl IntoIterator<Item = Reply>) {
        self.script_in(Lane::Main, replies);
    }

    pub fn script_in(&self, lane: Lane, replies: impl IntoIterator<Item = Reply>) {
        self.state.lock().unwrap().scripts[lane as usize].extend(replies);
    }

    /// What the main lane answers past the script's end, every time.
    pub fn otherwise(&self, reply: Reply) {
        self.state.lock().unwrap().standing = Some(reply);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests_in(Lane::Main)
    }

    pub fn requests_in(&self, lane: Lane) -> Vec<Request> {
        let state = self.state.lock().unwrap();
        state.requests.iter().filter(|request| request.lane == lane).cloned().collect()
    }

    /// Waits for the request with this index, from 0.
    #[track_caller]
    pub fn request(&self, index: usize) -> Request {
        let request = poll(PATIENCE, || self.requests().into_iter().nth(index));
        request.unwrap_or_else(|| panic!("the model never got request {index}"))
    }

    /// Whether any request so far holds `text`.
    pub fn saw(&self, text: &str) -> bool {
        self.requests().iter().any(|request| request.has(text))
    }

    /// What was asked of this server as a proxy, such as `example.com:443`. It refuses all.
    pub fn refused(&self) -> Vec<String> {
        self.state.lock().unwrap().refused.clone()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        // The listener wakes for this connection, finds the state gone, and closes.
        self.state = Arc::default();
        let _ = TcpStream::connect(self.address);
    }
}

fn answer(stream: TcpStream, state: Arc<Mutex<State>>) -> io::Result<()> {
    let incoming = Incoming::read(&stream)?;
    let out = Outgoing::new(stream)?;
    if !incoming.target.starts_with('/') {
        state.lock().unwrap().refused.push(incoming.target);
        return out.whole(403, "{}");
    }
    if incoming.target.contains("count_tokens") || incoming.target.contains(":countTokens") {
        return out.whole(200, &json!({"input_tokens": 100, "totalTokens": 100}).to_string());
    }
    let Some(mut request) = Request::parse(incoming) else { return out.whole(404, "{}") };
    let reply = {
        let mut state = state.lock().unwrap();
        if state.sorts_lanes {
            request.lane = request.api.dialect().lane(&request);
        }
        request.index = state.requests.iter().filter(|seen| seen.lane == request.lane).count();
        state.requests.push(request.clone());
        let scripted = state.scripts[request.lane as usize].pop_front();
        scripted.unwrap_or_else(|| match request.lane {
            Lane::Main => state.standing.clone().unwrap_or_else(|| Reply::text("done")),
            Lane::Subagent => request.api.dialect().report(&request),
            Lane::Side => Reply::text(r#"{"title": "Scripted"}"#),
        })
    };
    drop(state);
    play(reply.parts_for(&request), &request, out)
}

fn play(parts: Vec<Part>, request: &Request, mut out: Outgoing) -> io::Result<()> {
    let dialect = request.api.dialect();
    let mut blocks = Vec::new();
    let streams = request.streams();
    let mut head = Some(dialect.open(request));
    let mut send = |out: &mut Outgoing, events: &[u8]| match streams {
        true => out.chunk(&[head.take().unwrap_or_default().as_bytes(), events].concat()),
        false => Ok(()),
    };
    for part in parts {
        let block = match part {
            Part::Text(text) => Block::Text(text),
            Part::Call(name, input) => Block::call(&name, input),
            Part::Shell(command) => dialect.shell(&command, request),
            Part::Subagent(prompt) => dialect.subagent(&prompt),
            Part::Wait(wait) => {
                wait();
                continue;
            }
            Part::Raw(bytes) => {
                out.chunk(&bytes)?;
                continue;
            }
            Part::Error(status, body) => return out.whole(status, &body),
            Part::Cut => return Ok(()),
            Part::End => return out.finish(),
        };
        send(&mut out, dialect.block(&block, &blocks).as_bytes())?;
        blocks.push(block);
    }
    if !streams {
        return out.whole(200, &dialect.whole(&blocks, request).to_string());
    }
    send(&mut out, dialect.close(&blocks).as_bytes())?;
    out.finish()
}

/// A piece of a reply, as every API has it.
enum Block {
    Text(String),
    Call { id: String, name: String, input: Value },
}

impl Block {
    fn call(name: &str, input: Value) -> Self {
        Self::Call { id: fresh_id("call"), name: name.into(), input }
    }

    fn is_call(&self) -> bool {
        matches!(self, Self::Call { .. })
    }
}

/// One API's wire format, and the tools of the agents that speak it.
trait Dialect {
    fn lane(&self, request: &Request) -> Lane;

    fn shell(&self, command: &str, request: &Request) -> Block;

    fn subagent(&self, prompt: &str) -> Block;

    /// How a subagent ends its work.
    fn report(&self, _request: &Request) -> Reply {
        Reply::text("done")
    }

    /// The events before the first block.
    fn open(&self, _request: &Request) -> String {
        String::new()
    }

    fn block(&self, block: &Block, earlier: &[Block]) -> String;

    /// The events after the last block.
    fn close(&self, blocks: &[Block]) -> String;

    /// The answer to a request that does not stream.
    fn whole(&self, blocks: &[Block], request: &Request) -> Value;
}

/// A server-sent event, named after its `type` if it has one.
fn event(data: Value) -> String {
    match data["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    }
}

fn fresh_id(prefix: &str) -> String {
    format!("{prefix}_{}", taskpost::internals::random_hex(8))
}
