//! Starting a write. Every writer first finishes or undoes what an earlier one left when it died.

use super::project::Project;
use super::remote::{BranchUpdate, NetworkLock, Upstream};
use super::write_lock;
use super::writer::Writer;
use crate::git::Reader;
use crate::report::Result;
use crate::sys::flock::{Flock, Share};

/// Takes the write lock exclusively, cleans up after crashes, and commits any uncommitted notes.
pub fn begin_write(project: &Project) -> Result<Writer<'_>> {
    let reader = Reader::open(project.data_git()?);
    let lock = write_lock::take(&reader.git().repo().git_dir, Share::Exclusive)?;
    let writer = recovered_writer(project, reader, lock)?;
    // A note that cannot be committed must not stop this write. Its own sender reports the failure.
    let _ = writer.commit_notes(&writer.recover_notes(&[])?);
    Ok(writer)
}

/// Makes a writer for a caller that has the exclusive write lock, and finishes a sync that died
/// while updating the checkout. Intents are left to the caller.
pub fn recovered_writer(project: &Project, reader: Reader, lock: Flock) -> Result<Writer<'_>> {
    let writer = Writer::new(project, reader, lock)?;
    // With the reftable format all references share one lock file, so the lock of a fetch that
    // was killed would block commits too.
    if writer.git().repo().common_dir.join("reftable").is_dir()
        && let Some(upstream) = Upstream::of(project)?
    {
        NetworkLock::of(project, &upstream)?.clear_if_idle();
    }
    BranchUpdate::resume(&writer)?;
    Ok(writer)
}
