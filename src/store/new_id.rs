//! Choosing the id of a new task.

use std::time::Duration;

use super::project::Project;
use crate::aitasks::bundles;
use crate::git::{GitError, Reader};
use crate::model::TaskId;
use crate::report::{Explain, Result};

const COUNTER: &str = "refs/heads/aitask-ids";
const FETCHED_COUNTER: &str = "refs/remotes/origin/aitask-ids";
const ASK_LIMIT: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
#[error("aitasks hands out the task ids here, from its `aitask-ids` branch")]
pub struct HandedOut;

impl Explain for HandedOut {
    fn reason(&self) -> String {
        "ids-from-aitasks".into()
    }

    fn hint(&self) -> Option<String> {
        Some("make the task with `ait create`".into())
    }
}

/// Refuses where aitasks counts the ids, since its counter would hand ours out again. An `origin`
/// that cannot be reached is taken to be as it was last fetched.
pub fn check_ours(project: &Project) -> Result<()> {
    let reader = Reader::open(project.root_git()?.without_hooks());
    let is_on_origin = || {
        let ask = || reader.git().network(&["ls-remote", "origin", COUNTER], ASK_LIMIT);
        let may_be = !project.is_standalone() && reader.setting("remote.origin.url")?.is_some();
        Ok::<_, GitError>(may_be && ask().is_ok_and(|listed| !listed.is_empty()))
    };
    let is_known = reader.resolve(COUNTER)?.is_some() || reader.resolve(FETCHED_COUNTER)?.is_some();
    if is_known || is_on_origin()? { Err(HandedOut.into()) } else { Ok(()) }
}

/// The id after every open, archived and bundled one. Only a [`super::Writer`] keeps it free.
pub fn next(project: &Project) -> Result<TaskId> {
    let used = project.tasks()?.into_iter().map(|file| file.id).chain(bundles::highest(project)?);
    let highest = used.map(|id| id.parent().unwrap_or(id)).max();
    Ok(highest.unwrap_or_else(TaskId::unidentified).next())
}
