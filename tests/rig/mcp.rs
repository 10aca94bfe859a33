//! The official MCP client, talking to `taskpost mcp`.

use serde_json::{Value, json};

use super::{Place, Spot, agents_dir, with_node};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rig/mcp_client.mjs");

/// Each use starts a server of its own. With a stand-in as its place, that is its session.
pub struct McpClient(Spot);

impl McpClient {
    pub fn at(place: impl Place) -> Self {
        Self(with_node(place))
    }

    /// Makes the calls in order, and gives the `server`, its `tools` and the `results`.
    #[track_caller]
    pub fn run(&self, calls: &[(&str, Value)]) -> Value {
        let calls = calls.iter().map(|(name, input)| json!({"name": name, "arguments": input}));
        let node = self.0.cmd(agents_dir().join("node_modules/.bin/node"), &[SCRIPT]);
        node.arg(agents_dir()).stdin(Value::from_iter(calls).to_string()).ok().json()
    }

    /// The structured answer of a call that must succeed.
    #[track_caller]
    pub fn ok(&self, tool: &str, input: Value) -> Value {
        let mut result = self.run(&[(tool, input)])["results"][0].take();
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    /// The text of a call that must fail.
    #[track_caller]
    pub fn fails(&self, tool: &str, input: Value) -> String {
        let result = &self.run(&[(tool, input)])["results"][0];
        assert_eq!(result["isError"], true, "{result}");
        result["content"][0]["text"].as_str().unwrap().into()
    }
}
