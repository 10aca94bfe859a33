//! Detecting aitasks' counter of task ids, which is on the branch `aitask-ids`.

use std::time::Duration;

use crate::git::{Git, GitError, Reader};
use crate::report::{Explain, Result};

const COUNTER: &str = "refs/heads/aitask-ids";
const FETCHED_COUNTER: &str = "refs/remotes/origin/aitask-ids";
/// How long to wait for `origin`, so that an unreachable remote cannot hang the making of a task.
const ASK_LIMIT: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
#[error("aitasks hands out the task ids here, from its `aitask-ids` branch")]
pub struct IdsFromAitasks;

impl Explain for IdsFromAitasks {
    fn reason(&self) -> String {
        "ids-from-aitasks".into()
    }

    fn hint(&self) -> Option<String> {
        Some("make the task with `ait create`".into())
    }
}

/// Fails if aitasks' counter hands out this project's task ids, because the counter would later
/// hand out again any id that taskpost chose. If `origin` cannot be reached, the branches that were
/// last fetched decide. `origin` is not asked about a project that `taskpost init` set up
/// (`is_standalone`).
pub fn refuse_if_counted(git: Git, is_standalone: bool) -> Result<()> {
    let reader = Reader::open(git.without_hooks());
    let is_on_origin = || {
        let ask = || reader.git().network(&["ls-remote", "origin", COUNTER], ASK_LIMIT);
        let may_be = !is_standalone && reader.setting("remote.origin.url")?.is_some();
        Ok::<_, GitError>(may_be && ask().is_ok_and(|listed| !listed.is_empty()))
    };
    let is_known = reader.resolve(COUNTER)?.is_some() || reader.resolve(FETCHED_COUNTER)?.is_some();
    if is_known || is_on_origin()? { Err(IdsFromAitasks.into()) } else { Ok(()) }
}
