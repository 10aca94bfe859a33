//! Google's `generateContent`, as Gemini CLI speaks it.

use serde_json::{Value, json};

use super::{Block, Dialect, Lane, Reply, Request, event};

/// Offered to subagents alone, which cannot end without calling it.
const REPORT_TOOL: &str = "complete_task";

pub struct Gemini;

impl Dialect for Gemini {
    fn lane(&self, request: &Request) -> Lane {
        match request.tools() {
            tools if tools.is_empty() => Lane::Side,
            tools if tools.contains(&REPORT_TOOL) => Lane::Subagent,
            _ => Lane::Main,
        }
    }

    fn shell(&self, command: &str, _: &Request) -> Block {
        Block::call("run_shell_command", json!({"command": command}))
    }

    fn subagent(&self, prompt: &str) -> Block {
        Block::call("invoke_agent", json!({"agent_name": "generalist", "prompt": prompt}))
    }

    fn report(&self, _: &Request) -> Reply {
        Reply::call(REPORT_TOOL, json!({"result": {"response": "done"}}))
    }

    fn block(&self, block: &Block, _: &[Block]) -> String {
        event(json!({"candidates": [{"content": {"role": "model", "parts": [part(block)]}}]}))
    }

    fn close(&self, _: &[Block]) -> String {
        event(finished(vec![json!({"text": ""})]))
    }

    fn whole(&self, blocks: &[Block], _: &Request) -> Value {
        finished(blocks.iter().map(part).collect())
    }
}

fn part(block: &Block) -> Value {
    match block {
        Block::Text(text) => json!({"text": text}),
        Block::Call { name, input, .. } => json!({"functionCall": {"name": name, "args": input}}),
    }
}

fn finished(parts: Vec<Value>) -> Value {
    json!({
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    })
}
