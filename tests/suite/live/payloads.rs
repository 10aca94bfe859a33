//! Fuzzing each agent's hook: no input makes it panic, hang, deny a call or print broken JSON.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Map;

use super::*;

const EVENTS: &str = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolBatch Stop \
    PermissionRequest FileChanged CwdChanged Interrupt SessionEnd TurnStart Command BeforeAgent \
    BeforeModel BeforeTool AfterTool AfterAgent Notification start prompt wake before-tool \
    after-tool turn-end interrupt end";

const FIELDS: &str = "session_id prompt_id turn_id agent_id cwd transcript_path tool_name prompt \
    reason file_path timestamp tool_response llm_request conversation folder wakes subagent tool \
    batch text";

fn any_value() -> impl Strategy<Value = Value> {
    let odd =
        select(vec!["", "/", "../../x", "/dev/zero", "/dev/stdin", "a\0b", "<task-notification>"]);
    let leaf = prop_oneof![
        8 => "\\PC{0,20}".prop_map(Value::from),
        8 => odd.prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<Option<bool>>().prop_map(Value::from),
    ];
    prop_oneof![9 => leaf.clone(), 1 => vec(leaf, 0..3).prop_map(Value::from)]
}

fn any_payload() -> impl Strategy<Value = Vec<u8>> {
    let words = |text: &'static str| select(text.split_whitespace().collect::<Vec<_>>());
    let damage = proptest::option::weighted(0.2, (any::<Index>(), any::<Option<u8>>()));
    (words(EVENTS), btree_map(words(FIELDS), any_value(), 0..5), damage).prop_map(
        |(event, fields, damage)| {
            let usual = [
                ("hook_event_name", event.into()),
                ("event", event.into()),
                ("session_id", "s".into()),
            ];
            let object: Map<_, _> =
                usual.into_iter().chain(fields).map(|(key, value)| (key.into(), value)).collect();
            let mut bytes = Value::from(object).to_string().into_bytes();
            match damage {
                Some((at, Some(byte))) => *at.get_mut(&mut bytes) = byte,
                Some((at, None)) => bytes.truncate(at.index(bytes.len())),
                None => {}
            }
            bytes
        },
    )
}

#[test]
fn no_payload_harms_an_agent() {
    let repo = shop();
    for name in ["claude-code", "codex", "opencode", "gemini", "pi"] {
        let agent = started_for(&repo, "1");
        let pid = agent.pid().to_string();
        let arguments = if name == "gemini" { vec![name, &pid] } else { vec![name] };
        let check = |payload: Vec<u8>| {
            let ran = agent.cmd("taskpost-hook", &arguments).stdin(payload).ok();
            let ran = ran.err_lacks("panicked").out_lacks("\"deny\"").out_lacks("not executed");
            assert!(ran.stdout.is_empty() || ran.json().is_object());
        };
        let config = Config {
            cases: 200,
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            ..Config::default()
        };
        TestRunner::new(config)
            .run(&any_payload(), |payload| {
                check(payload);
                Ok(())
            })
            .unwrap();
        check("[".repeat(1 << 20).into());
        check(format!("{{\"tool_input\": {}", "{\"a\":".repeat(1 << 18)).into());
        agent.kill();
    }
}
