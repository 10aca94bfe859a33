//! OpenAI's chat completions, as OpenCode, Pi and local model servers speak them.

use serde_json::{Value, json};

use super::{Block, Dialect, Lane, Request, event};

pub struct Chat;

impl Dialect for Chat {
    fn lane(&self, request: &Request) -> Lane {
        if request.tools().is_empty() {
            Lane::Side
        } else if request.headers.contains_key("x-parent-session-id") {
            Lane::Subagent
        } else {
            Lane::Main
        }
    }

    fn shell(&self, command: &str, _: &Request) -> Block {
        Block::call("bash", json!({"command": command, "description": "a scripted call"}))
    }

    fn subagent(&self, prompt: &str) -> Block {
        let input = json!({"description": "help", "prompt": prompt, "subagent_type": "general"});
        Block::call("task", input)
    }

    fn open(&self, _: &Request) -> String {
        chunk(json!({"role": "assistant"}), None)
    }

    fn block(&self, block: &Block, earlier: &[Block]) -> String {
        let index = earlier.iter().filter(|block| block.is_call()).count();
        match block {
            Block::Text(text) => chunk(json!({"content": text}), None),
            Block::Call { .. } => chunk(json!({"tool_calls": [call(index, block)]}), None),
        }
    }

    fn close(&self, blocks: &[Block]) -> String {
        chunk(json!({}), Some(finish_reason(blocks))) + "data: [DONE]\n\n"
    }

    fn whole(&self, blocks: &[Block], _: &Request) -> Value {
        let text = blocks.iter().filter_map(|block| match block {
            Block::Text(text) => Some(text.as_str()),
            Block::Call { .. } => None,
        });
        let calls = blocks.iter().filter(|block| block.is_call()).enumerate();
        let message = json!({
            "role": "assistant",
            "content": String::from_iter(text),
            "tool_calls": Value::from_iter(calls.map(|(index, block)| call(index, block))),
        });
        let choice =
            json!({"index": 0, "message": message, "finish_reason": finish_reason(blocks)});
        completion("chat.completion", choice)
    }
}

fn call(index: usize, block: &Block) -> Value {
    let Block::Call { id, name, input } = block else { return Value::Null };
    let function = json!({"name": name, "arguments": input.to_string()});
    json!({"index": index, "id": id, "type": "function", "function": function})
}

fn chunk(delta: Value, finish_reason: Option<&str>) -> String {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
    event(completion("chat.completion.chunk", choice))
}

fn completion(object: &str, choice: Value) -> Value {
    let usage = (!choice["finish_reason"].is_null())
        .then(|| json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}));
    json!({
        "id": "chatcmpl-scripted",
        "object": object,
        "created": 0,
        "model": "scripted",
        "choices": [choice],
        "usage": usage,
    })
}

fn finish_reason(blocks: &[Block]) -> &'static str {
    if blocks.iter().any(Block::is_call) { "tool_calls" } else { "stop" }
}
