//! The JSON reply of Claude Code's hooks, which Codex has adopted too.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::call::HookReply;
use crate::gate::{Action, Decision};

pub struct HookOutput {
    /// Why the prompt must not run or, at the end of a turn, why the agent must not stop.
    pub block: Option<String>,
    /// Why the tool call must not run. The model gets this as the call's result.
    deny: Option<String>,
    /// Text for the model.
    pub context: String,
    /// Text for the person.
    toast: Option<String>,
    /// A file whose change makes Claude Code run its `FileChanged` hook.
    pub watch_path: Option<PathBuf>,
}

impl HookOutput {
    pub fn of(decision: &Decision) -> Self {
        let is_cancelled = decision.action == Action::CancelWake;
        Self {
            block: is_cancelled.then(|| "taskpost: no extra turn is needed".into()),
            deny: decision.action.refusal().map(String::from),
            context: decision.context.clone(),
            toast: decision.toast.clone(),
            watch_path: None,
        }
    }

    /// Renders the reply. If no field is set, stdout stays empty so that the agent has nothing to
    /// parse.
    pub fn into_reply(self, event_name: &str) -> HookReply {
        let (mut reply, mut specific) = (Value::Null, Value::Null);
        if let Some(reason) = self.block {
            reply = json!({ "decision": "block", "reason": reason });
        }
        if let Some(reason) = self.deny {
            specific = json!({ "permissionDecision": "deny", "permissionDecisionReason": reason });
        }
        if !self.context.is_empty() {
            specific["additionalContext"] = self.context.into();
        }
        if let Some(path) = self.watch_path {
            specific["watchPaths"] = json!([path.to_string_lossy()]);
        }
        if let Some(toast) = self.toast {
            reply["systemMessage"] = toast.into();
        }
        if !specific.is_null() {
            specific["hookEventName"] = event_name.into();
            reply["hookSpecificOutput"] = specific;
        }
        let stdout = if reply.is_null() { String::new() } else { reply.to_string() };
        HookReply { stdout, ..HookReply::default() }
    }
}
