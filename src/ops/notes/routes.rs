//! Sorting a note's addresses by where the note is kept for each.

use std::collections::HashSet;

use crate::model::TaskId;
use crate::ops::address::Address;
use crate::ops::caller::Caller;
use crate::ops::holders::task_of;
use crate::report::Result;
use crate::sessions::Session;
use crate::store::Project;

#[derive(Default)]
pub struct Routes {
    /// Tasks of the caller's project.
    pub tasks: Vec<TaskId>,
    pub foreign_tasks: Vec<(Project, TaskId)>,
    /// Sessions for which the note is kept in local state.
    pub sessions: Vec<Session>,
}

impl Routes {
    /// A note for a session goes to the task that it holds, if any. An agent never writes to the
    /// repository of another project in this way, because the MCP server would then be a way out
    /// of its sandbox.
    pub fn find(caller: &Caller, addresses: &[Address]) -> Result<Self> {
        let mut routes = Self::default();
        let mut seen = HashSet::new();
        for address in addresses {
            match address {
                Address::Task(task) => routes.tasks.push(task.clone()),
                Address::Session(address) => {
                    let session = address.find(caller)?;
                    if seen.insert(session.id().to_string()) {
                        routes.add_session(caller, session);
                    }
                }
            }
        }
        Ok(routes)
    }

    fn add_session(&mut self, caller: &Caller, session: Session) {
        let held = session.project().and_then(|it| Some((task_of(&session, &it)?, it)));
        match held {
            Some((task, _)) if caller.project().is_ok_and(|own| session.is_in(own)) => {
                self.tasks.push(task)
            }
            Some((task, project)) if caller.tool_call.is_none() => {
                self.foreign_tasks.push((project, task))
            }
            _ => self.sessions.push(session),
        }
    }
}
