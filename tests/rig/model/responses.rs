//! OpenAI's Responses API, as Codex speaks it.

use serde_json::{Value, json};

use super::{Block, Dialect, Lane, Request, event, fresh_id};

pub struct Responses;

impl Dialect for Responses {
    fn lane(&self, request: &Request) -> Lane {
        if request.body["text"]["format"].is_object() {
            Lane::Side
        } else if request.headers.contains_key("x-openai-subagent") {
            Lane::Subagent
        } else {
            Lane::Main
        }
    }

    fn shell(&self, command: &str, request: &Request) -> Block {
        // The longest that Codex waits before it moves a command to the background.
        let input = json!({"cmd": command, "yield_time_ms": 30_000});
        // In code mode, tools are called from a JavaScript cell.
        if request.tools().contains(&"exec") {
            Block::call("exec", format!("text((await tools.exec_command({input})).output);").into())
        } else {
            Block::call("exec_command", input)
        }
    }

    fn subagent(&self, prompt: &str) -> Block {
        let input = json!({"task_name": fresh_id("help"), "message": prompt, "fork_turns": "none"});
        Block::call("collaboration.spawn_agent", input)
    }

    fn open(&self, _: &Request) -> String {
        event(json!({"type": "response.created", "response": {"id": fresh_id("resp")}}))
    }

    fn block(&self, block: &Block, earlier: &[Block]) -> String {
        let (item, index) = (item(block), earlier.len());
        let step = |step: &str, item: &Value| {
            let kind = format!("response.output_item.{step}");
            event(json!({"type": kind, "output_index": index, "item": item}))
        };
        let Block::Text(text) = block else { return step("done", &item) };
        let mut blank = item.clone();
        blank["content"] = json!([]);
        let delta = json!({
            "type": "response.output_text.delta",
            "item_id": item["id"],
            "output_index": index,
            "content_index": 0,
            "delta": text,
        });
        step("added", &blank) + &event(delta) + &step("done", &item)
    }

    fn close(&self, blocks: &[Block]) -> String {
        event(json!({"type": "response.completed", "response": response(blocks)}))
    }

    fn whole(&self, blocks: &[Block], _: &Request) -> Value {
        response(blocks)
    }
}

fn response(blocks: &[Block]) -> Value {
    json!({
        "id": fresh_id("resp"),
        "status": "completed",
        "model": "scripted",
        "output": Value::from_iter(blocks.iter().map(item)),
        "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
    })
}

fn item(block: &Block) -> Value {
    match block {
        Block::Text(text) => json!({
            "type": "message",
            "id": fresh_id("msg"),
            "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }),
        Block::Call { id, name, input } => {
            let mut item = match input {
                Value::String(_) => json!({"type": "custom_tool_call", "input": input}),
                _ => json!({"type": "function_call", "arguments": input.to_string()}),
            };
            item["call_id"] = json!(id);
            item["name"] = json!(name);
            if let Some((namespace, name)) = name.split_once('.') {
                item["namespace"] = json!(namespace);
                item["name"] = json!(name);
            }
            item
        }
    }
}
