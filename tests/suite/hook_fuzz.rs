//! Whatever an agent gives its hook, the hook neither crashes nor gets in the agent's way.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::live::{shop, started_for};
use crate::rig::*;

const CASES: u32 = 250;

const KEYS: &str = "hook_event_name session_id prompt_id turn_id agent_id cwd transcript_path \
                    tool_name tool_response prompt reason file_path command timestamp llm_request \
                    notification_type event conversation folder wakes subagent tool batch text";

fn words(text: &'static str) -> impl Strategy<Value = &'static str> {
    select(Vec::from_iter(text.split_whitespace()))
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        4 => any::<String>().prop_map(Value::from),
        2 => select(["", "..", "../../x", "/", "/dev/null", "\0", "/note"].to_vec()).prop_map(Value::from),
        1 => Just("é".repeat(5000).into()),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<Option<bool>>().prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 6, 3, |inner| {
        let messages = |content| json!({"messages": [{"content": content}]});
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            inner.prop_map(messages)
        ]
    })
}

/// Starts from good payloads, changes some values, and now and then a byte or the length.
fn fuzz(name: &str, events: &'static str) {
    let repo = shop();
    let agent = started_for(&repo, "1");
    let changes = prop::collection::vec((words(KEYS), any_json()), 0..4);
    let damage = prop::option::weighted(0.2, any::<(Index, Option<u8>)>());
    let config = ProptestConfig {
        cases: CASES,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    };
    let fuzzed = TestRunner::new(config).run(
        &(words(events), changes, damage),
        |(event, changes, damage)| {
            let mut payload =
                agent.claude_payload("SessionStart", json!({"folder": repo.dir(), "event": event}));
            payload["hook_event_name"] = event.into();
            for (key, value) in changes {
                payload[key] = value;
            }
            let mut input = payload.to_string().into_bytes();
            match damage {
                Some((at, Some(byte))) => *at.get_mut(&mut input) = byte,
                Some((at, None)) => input.truncate(at.index(input.len())),
                None => {}
            }
            let hook =
                agent.cmd("taskpost-hook", &[name]).env("CLAUDE_PID", agent.pid().to_string());
            let ran = hook.stdin(input).ok().err_lacks("panicked").out_lacks("was not executed");
            prop_assert!(ran.stdout.is_empty() || ran.json().is_object());
            Ok(())
        },
    );
    fuzzed.unwrap();
    for deep in ["[".repeat(1 << 20), format!("{{\"tool_input\": {}", "{\"a\":".repeat(1 << 18))] {
        agent.cmd("taskpost-hook", &[name]).stdin(deep).ok().out_is("").err_lacks("panicked");
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn claude_code() {
    let events = "SessionStart UserPromptSubmit PreToolUse PostToolBatch PermissionRequest Stop \
                  StopFailure CwdChanged TurnStart TurnComplete TurnAbort SessionEnd";
    fuzz("claude-code", events);
}

#[test]
fn codex() {
    let events = "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop Interrupt SessionEnd";
    fuzz("codex", events);
}

#[test]
fn gemini() {
    let events = "SessionStart BeforeAgent BeforeModel BeforeTool AfterTool AfterAgent \
                  Notification PreCompress SessionEnd";
    fuzz("gemini", events);
}

/// OpenCode's and Pi's plugins share one reader.
#[test]
fn plugins() {
    fuzz("pi", "start prompt wake before-tool after-tool turn-end interrupt end note guide typed");
}
