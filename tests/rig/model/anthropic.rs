//! Anthropic's Messages API, as Claude Code speaks it.

use serde_json::{Value, json};

use super::{Block, Dialect, Lane, Request, event, fresh_id};

pub struct Messages;

impl Dialect for Messages {
    fn lane(&self, request: &Request) -> Lane {
        if request.tools().is_empty() {
            Lane::Side
        } else if request.headers.contains_key("x-claude-code-agent-id") {
            Lane::Subagent
        } else {
            Lane::Main
        }
    }

    fn shell(&self, command: &str, _: &Request) -> Block {
        Block::call("Bash", json!({"command": command}))
    }

    fn subagent(&self, prompt: &str) -> Block {
        let kind = "general-purpose";
        Block::call(
            "Agent",
            json!({"description": "help", "prompt": prompt, "subagent_type": kind}),
        )
    }

    fn open(&self, request: &Request) -> String {
        let mut message = self.whole(&[], request);
        message["stop_reason"] = Value::Null;
        event(json!({"type": "message_start", "message": message}))
    }

    fn block(&self, block: &Block, earlier: &[Block]) -> String {
        let (start, delta) = match block {
            Block::Text(text) => {
                (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}))
            }
            Block::Call { id, name, input } => (
                json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            ),
        };
        let index = earlier.len();
        let events = [
            json!({"type": "content_block_start", "index": index, "content_block": start}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ];
        events.map(event).concat()
    }

    fn close(&self, blocks: &[Block]) -> String {
        let delta = json!({"stop_reason": stop_reason(blocks)});
        event(json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 10}}))
            + &event(json!({"type": "message_stop"}))
    }

    fn whole(&self, blocks: &[Block], request: &Request) -> Value {
        let content = blocks.iter().map(|block| match block {
            Block::Text(text) => json!({"type": "text", "text": text}),
            Block::Call { id, name, input } => {
                json!({"type": "tool_use", "id": id, "name": name, "input": input})
            }
        });
        json!({
            "id": fresh_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": Value::from_iter(content),
            "stop_reason": stop_reason(blocks),
            "usage": {"input_tokens": 100, "output_tokens": 1},
        })
    }
}

fn stop_reason(blocks: &[Block]) -> &'static str {
    if blocks.iter().any(Block::is_call) { "tool_use" } else { "end_turn" }
}
