//! Each way to fail leaves the task as it was, and says why.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::*;

/// Plays the reply in each format, and expects this cause.
#[track_caller]
fn fails(cause: &str, reply: impl Fn(Api) -> Reply) {
    for api in APIS {
        let drafter = Drafter::new().speaking(api);
        drafter.model.otherwise(reply(api));
        let ran = drafter.changes_nothing(|| drafter.draft(&["1", "improve it"]).run());
        ran.exits(1).err_has(cause).err_has("The task is as it was.");
    }
}

fn event(data: Value) -> String {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or("message"))
}

/// A whole reply, which the model ends for this reason.
fn stopped(api: Api, [open_ai, anthropic]: [&str; 2]) -> Reply {
    let ending = match api {
        Api::AnthropicMessages => {
            event(json!({"type": "message_delta", "delta": {"stop_reason": anthropic}}))
                + &event(json!({"type": "message_stop"}))
        }
        _ => {
            event(json!({"choices": [{"delta": {}, "finish_reason": open_ai}]}))
                + "data: [DONE]\n\n"
        }
    };
    Reply::text(REPLY).and_raw(ending).and_end()
}

#[test]
fn a_dropped_connection() {
    fails("cut off", |_| Reply::text(REPLY).and_cut());
    fails("no answer from http://127.0.0.1", |_| Reply::empty().and_cut());
}

#[test]
fn a_stream_that_closes_without_its_last_event() {
    fails("cut off", |_| Reply::text(REPLY).and_end());
    for api in [Api::OpenAiResponses, Api::Gemini] {
        let drafter = Drafter::new().speaking(api);
        drafter.model.script([Reply::text(REPLY).and_end()]);
        drafter.changes_nothing(|| drafter.draft(&["1", "improve it"]).fails()).err_has("cut off");
    }
}

#[test]
fn the_token_limit() {
    fails("token limit", |api| stopped(api, ["length", "max_tokens"]));
}

#[test]
fn a_refusal() {
    fails("stopped early", |api| stopped(api, ["content_filter", "refusal"]));
}

#[test]
fn an_empty_reply() {
    fails("was empty", |_| Reply::empty());
    fails("was empty", |_| Reply::text("TITLE: bug-no-body\n---\n \n"));
}

#[test]
fn a_copy_of_the_prompt() {
    fails("repeated what it was sent", |_| Reply::with(|request| Reply::text(request.text())));
}

#[test]
fn a_reply_with_no_end() {
    let page = "again and ".repeat(10_000);
    fails("limit of 1 MiB", |_| (0..11).fold(Reply::empty(), |reply, _| reply.and_text(&page)));
}

#[test]
fn a_model_that_only_calls_tools() {
    fails("had to answer", |_| Reply::text("One more.").and_call("readNote", json!({"id": "1"})));
}

#[test]
fn an_http_error() {
    let body = json!({"error": {"message": "bad key"}});
    fails("HTTP 401: bad key\nhint: a server named by a base URL", |_| Reply::error(401, &body));
    fails("HTTP 503: <h1>Down</h1>", |_| Reply::error(503, "<h1>Down</h1>"));
}

#[test]
fn an_error_in_the_stream() {
    let error = event(json!({"type": "error", "error": {"message": "Overloaded"}}));
    fails("Overloaded", |_| Reply::text(REPLY).and_raw(&error).and_end());
}

#[test]
fn ctrl_c() {
    for api in APIS {
        let drafter = Drafter::new().speaking(api);
        let ran = drafter.changes_nothing(|| {
            let (running, _cue) = drafter.halfway();
            running.signal(Signal::SIGINT);
            running.wait()
        });
        ran.exits(130).err_has("cancelled").err_has("The task is as it was.");
    }
}

#[test]
fn a_commit_that_a_hook_refuses() {
    let drafter = Drafter::at(shop().file("aiplans/p1_add_a_cart.md", "Plan.\n").legacy_layout());
    let hook = drafter.repo.world().program("refuse", "echo not today; exit 1");
    std::os::unix::fs::symlink(hook, drafter.repo.path(".git/hooks/pre-commit")).unwrap();
    drafter.model.script([Reply::text(REPLY)]);
    let ran = drafter.changes_nothing(|| drafter.draft(&["1", "improve it"]).fails());
    ran.out_is(REPLY).err_has("not today");
}

#[test]
fn json_has_the_reason() {
    let drafter = Drafter::new();
    drafter.model.script([Reply::text(REPLY).and_cut()]);
    let line = drafter.draft(&["1", "improve it", "--json"]).fails().json();
    assert_eq!(line, json!({"result": "DRAFT_ERROR", "reason": "reply-cut"}));
}
