//! The `claim`, `find_tasks` and `status` tools: their inputs, their outputs and how each is run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answer::{Count, Done, advice};
use crate::agents::observe;
use crate::gate::frame::field;
use crate::ops::address::task_at;
use crate::ops::caller::Caller;
use crate::ops::claims::{Claimant, claim};
use crate::ops::{status, tasks};
use crate::report::{Result, Warning};

const USUAL_HITS: usize = 10;
const MOST_HITS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// Such as "12" or "12_3".
    task: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Find {
    /// What the task is about. A task needs only one of the words.
    words: String,
    /// At most this many tasks; 10 by default.
    #[schemars(with = "Option<Count>", range(min = 1, max = MOST_HITS))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Found {
    /// Best first.
    tasks: Vec<Task>,
}

#[derive(Serialize, JsonSchema)]
struct Task {
    id: String,
    title: String,
    status: Option<String>,
    labels: Vec<String>,
    /// The live session that holds it.
    holder: Option<String>,
    /// Its file, from the top of the main checkout. Read the task with `show`.
    path: String,
}

/// What a person has written to an agent is left out: no tool's result may carry it.
#[derive(Serialize, JsonSchema)]
pub struct Status {
    /// Your own session. Without one, taskpost's hooks have not run and no note reaches you live.
    you: Option<String>,
    agents: Vec<Agent>,
    /// What could not be looked at.
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Agent {
    session: String,
    task: Option<String>,
    title: Option<String>,
    /// Its task's unread notes.
    #[schemars(with = "Count")]
    unread: usize,
    pane: Option<String>,
    /// Such as "working", "idle" or "paused".
    state: String,
}

impl Claim {
    pub fn run(self, caller: &Caller) -> Result<Done> {
        let claimed = claim(caller, &task_at(caller, &self.task)?, None, false)?;
        let unknown = "taskpost's hooks have not run in this session, so no note reaches it live; \
            the next agent to start in this worktree will hold the task";
        let is_unknown = !matches!(claimed.by, Claimant::Session(_));
        let warnings = is_unknown.then(|| Warning::new(unknown)).into_iter();
        let advice = warnings.chain(claimed.warning.clone()).map(advice).collect();
        Ok(Done { result: claimed.line().to_string(), advice })
    }
}

impl Find {
    pub fn run(self, caller: &Caller) -> Result<Found> {
        let limit = self.limit.unwrap_or(USUAL_HITS).clamp(1, MOST_HITS);
        let hits = tasks::search(&caller.state, caller.project()?, &self.words, limit)?;
        let task = |task: tasks::Summary| Task {
            id: task.id.to_string(),
            title: field(&task.title),
            status: task.status.as_deref().map(field),
            labels: task.labels.iter().map(|label| field(label)).collect(),
            holder: task.holder.map(|holder| holder.to_string()),
            path: field(&task.path.to_string_lossy()),
        };
        Ok(Found { tasks: hits.into_iter().map(|hit| task(hit.task)).collect() })
    }
}

pub fn status(caller: &Caller) -> Result<Status> {
    let status = status::status(&caller.state, Some(caller.project()?), observe)?;
    // A warning can quote a file name. It is kept to one line, so that the name cannot imitate the
    // frame around a note or a steer.
    let on_one_line = |warning: Warning| Warning { text: field(&warning.text), ..warning };
    let agent = |agent: &status::AgentStatus| Agent {
        session: agent.session.to_string(),
        task: agent.task.as_ref().map(|task| task.id.to_string()),
        title: agent.task.as_ref().map(|task| field(&task.title)),
        unread: agent.task.as_ref().map_or(0, |task| task.unread),
        pane: agent.pane.as_ref().map(|pane| pane.id.to_string()),
        state: agent.doing(),
    };
    Ok(Status {
        you: caller.session.as_ref().map(|session| session.id().to_string()),
        agents: status.agents.iter().map(agent).collect(),
        warnings: status.warnings.into_iter().map(on_one_line).map(advice).collect(),
    })
}
