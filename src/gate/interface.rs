//! Telling a model how to use taskpost, in terms of the interface that its agent has.

use crate::model::TaskId;
use crate::model::inbox::Note;

/// How a session's model reaches taskpost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Interface {
    /// The MCP tools, which need no approval and work when the agent's shell is in a sandbox.
    #[default]
    Mcp,
    /// The `taskpost` command, for an agent that has no MCP client.
    Command,
}

impl Interface {
    /// How to read a task and write to one. It follows each notice about the session's task. It is
    /// not stored with the notice, because the process that leaves one does not know the agent.
    pub(super) fn task_hint(self) -> &'static str {
        match self {
            Self::Mcp => {
                "Use taskpost's MCP tools: `show` gives a task's text, and `send` tells another \
                 task something it should know."
            }
            Self::Command => {
                "To read a task, run: taskpost show TASK. To tell another task something it \
                 should know, run: taskpost send TASK \"TEXT\""
            }
        }
    }

    /// The call that shows the task's notes in full.
    pub(super) fn show(self, task: &TaskId) -> String {
        match self {
            Self::Mcp => format!("taskpost's MCP tool show {{\"task\": \"{task}\"}}"),
            Self::Command => format!("taskpost show {task}"),
        }
    }

    /// The call that acknowledges a note to `task`.
    pub(super) fn acknowledge(self, task: &TaskId, note: &Note) -> String {
        let id = note.id.short();
        match self {
            Self::Mcp => format!("taskpost's MCP tool acknowledge {{\"ids\": [\"{id}\"]}}"),
            Self::Command => format!("taskpost ack {task} {id}"),
        }
    }

    /// The call that sends a note to `address`.
    pub(super) fn send(self, address: &str) -> String {
        match self {
            Self::Mcp => {
                format!("taskpost's MCP tool send {{\"to\": [\"{address}\"], \"text\": \"TEXT\"}}")
            }
            Self::Command => format!("taskpost send {address} \"TEXT\""),
        }
    }

    /// The call that answers a note to `task`, unless its sender takes no replies.
    pub(super) fn reply(self, task: &TaskId, note: &Note) -> Option<String> {
        let (id, sender) = (note.id.short(), &note.from.task);
        if sender.is_unidentified() {
            return None;
        }
        let to_project = |project| {
            format!("taskpost {sender} --project {project} --from {task} --text \"TEXT\"")
        };
        Some(match (self, &note.from.project) {
            (Self::Mcp, None) => {
                format!("taskpost's MCP tool send {{\"reply_to\": \"{id}\", \"text\": \"TEXT\"}}")
            }
            (Self::Command, None) => format!("taskpost send {sender} --reply-to {id} \"TEXT\""),
            // The MCP server writes to no other repository, since that would be a way out of the
            // sandbox.
            (Self::Mcp, Some(project)) => format!(
                "no MCP tool reaches another project, so ask the user to allow: {}",
                to_project(project)
            ),
            (Self::Command, Some(project)) => to_project(project),
        })
    }
}
