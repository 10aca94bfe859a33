//! Sharing task data: only its own branch is ever pushed, and only if that has an upstream.

use std::time::Duration;

use super::project::{Layout, Project};
use super::reader::Reader;
use crate::error::Result;

const PUSH_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Published {
    Pushed,
    /// The task data has no branch of its own, or that has no upstream.
    NotShared,
}

pub fn publish(project: &Project) -> Result<Published> {
    if project.layout() == Layout::Legacy {
        return Ok(Published::NotShared);
    }
    let reader = Reader::open(project.data_git()?);
    let Some(branch) = reader.target_of("HEAD")? else { return Ok(Published::NotShared) };
    let setting =
        |key| reader.setting(&format!("branch.{}.{key}", branch.trim_start_matches("refs/heads/")));
    let (Some(remote), Some(upstream)) = (setting("remote")?, setting("merge")?) else {
        return Ok(Published::NotShared);
    };
    let refspec = format!("{branch}:{upstream}");
    reader
        .git()
        .network(&["push", "-q", "--no-follow-tags", "--", &remote, &refspec], PUSH_LIMIT)?;
    Ok(Published::Pushed)
}
