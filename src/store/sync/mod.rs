//! Sharing task data: only its own branch is ever pushed, and only if that has an upstream.

mod upstream;

pub use self::upstream::Upstream;
use super::project::Project;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Published {
    Pushed,
    /// The task data has no branch of its own, or that has no upstream.
    NotShared,
}

pub fn publish(project: &Project) -> Result<Published> {
    let Some(upstream) = Upstream::of(project)? else { return Ok(Published::NotShared) };
    upstream.push(&project.data_git()?.run(&["rev-parse", "HEAD"])?)?;
    Ok(Published::Pushed)
}
