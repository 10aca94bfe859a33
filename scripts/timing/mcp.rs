//! Each tool of the MCP server, from the request's first byte to the answer's last.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::measure::{Operation, interleave};
use crate::rig::Place;
use crate::table::Table;
use crate::{TEXT, query};

struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
    last_id: u64,
}

impl Client {
    /// The server's parent is a shell with a session on task 1, as an agent would be.
    fn start(place: impl Place) -> Self {
        let script = "taskpost-hook generic start >/dev/null 2>&1; taskpost mcp; exit";
        let mut command = place.sh(script).env("TASKPOST_TASK", "1").into_std();
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, answers, last_id: 0 };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "timing", "version": "1"},
        });
        client.ask("initialize", hello, "serverInfo");
        client.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn call(&mut self, tool: &str, arguments: Value, expected: &str) -> Duration {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}), expected)
    }

    fn ask(&mut self, method: &str, params: Value, expected: &str) -> Duration {
        self.last_id += 1;
        let (mut answer, start) = (String::new(), Instant::now());
        self.write(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.answers.read_line(&mut answer).unwrap();
        let took = start.elapsed();
        assert!(answer.contains(expected) && !answer.contains("\"isError\":true"), "{answer}");
        took
    }

    fn write(&mut self, message: Value) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // This closes its stdin first, which ends it.
        let _ = self.server.wait();
    }
}

pub fn each_call(table: &mut Table) {
    let repo = query::backlog(100, 1);
    let client = RefCell::new(Client::start(&repo));
    let call = |tool: &'static str, arguments: Value, expected: &'static str| -> Operation {
        let client = &client;
        Box::new(move || client.borrow_mut().call(tool, arguments.clone(), expected))
    };
    let acknowledge = Box::new(|| {
        let id = repo.taskpost(&["send", "1", TEXT]).ok().field("NOTE_APPENDED", 0);
        client.borrow_mut().call("acknowledge", json!({"ids": [id]}), "READ_RECORDED:")
    });
    repo.taskpost(&["send", "4", TEXT]).ok();
    let names = ["send", "show", "acknowledge", "claim", "find_tasks", "status"];
    let operations = [
        call("send", json!({"to": ["2"], "text": TEXT}), "NOTE_APPENDED:"),
        call("show", json!({"task": "4"}), TEXT),
        acknowledge,
        call("claim", json!({"task": "1"}), "CLAIMED:"),
        call("find_tasks", json!({"words": query::RARE_WORD}), "t42_"),
        call("status", json!({}), "generic"),
    ];
    for (name, samples) in names.iter().zip(interleave(100, operations)) {
        table.alone(&format!("MCP `{name}`, 100 tasks"), &samples);
    }
}
