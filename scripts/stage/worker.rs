//! The agent in the story: a shell script, or Claude Code with a model that does the same.

use crate::rig::{Agent, Kind, Pane, Place, Reply, Spot};
use crate::stage::Stage;

pub enum Worker {
    Script(Pane),
    Claude(Agent),
}

impl Worker {
    pub fn script(stage: &Stage, place: Spot) -> Self {
        let script = place.world().program("agent", include_str!("agent.sh"));
        Self::Script(stage.split("a script agent, on task 1", place.cmd(script, &[])))
    }

    pub fn claude(stage: &Stage, place: Spot) -> Self {
        let agent =
            Kind::ClaudeCode.at(place).open(|cli| stage.split("Claude Code, on task 1", cli));
        agent.model.script([
            Reply::text("I'll run the tests first.").and_shell("run-tests"),
            quoting("PEER NOTE").and_shell("taskpost ack --all"),
            Reply::shell("build-app"),
            Reply::shell("migrate-db --drop-column price"),
            quoting("USER NOTE").and_text("I will leave the schema as it is."),
        ]);
        agent.wait_ready();
        agent.submit("Work on your task.");
        Self::Claude(agent)
    }

    pub fn pane(&self) -> &Pane {
        match self {
            Self::Script(pane) => pane,
            Self::Claude(agent) => &agent.pane,
        }
    }

    /// Waits for a frame with this label to reach the script, or a request to the model.
    pub fn receives(&self, label: &str) -> String {
        match self {
            Self::Script(pane) => {
                crate::rig::wait_for(label, || frame(&pane.history(), label).map(String::from))
            }
            Self::Claude(agent) => {
                let request = agent.request_with(&format!("[/{label}]"));
                frame(request.text(), label).expect("a frame opens before it closes").into()
            }
        }
    }
}

/// Claude Code's screen does not show what a hook told the model, so the model repeats it.
fn quoting(label: &'static str) -> Reply {
    Reply::with(move |request| match frame(request.text(), label) {
        Some(frame) => Reply::text(format!("I was just given this:\n```\n{frame}\n```")),
        None => Reply::text("I was given nothing."),
    })
}

/// The first `[LABEL …] … [/LABEL]` in `text`.
fn frame<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let closing = format!("[/{label}]");
    let end = text.find(&closing)?;
    let start = text[..end].rfind(&format!("[{label}"))?;
    Some(&text[start..end + closing.len()])
}
