//! Old tasks that aitasks has packed into tar bundles. They can be read, but not written.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::model::TaskId;
use crate::report::{Explain, IoContext, Result};
use crate::sys::command::output_within;
use crate::sys::fs::names_in;

/// The bundles that may contain any task. Every other bundle is named after a range of 100 ids.
const UNNUMBERED: [&str; 2] = ["old.tar.zst", "old.tar.gz"];
/// How long `tar` may run, so that a lookup cannot hang on a bundle.
const TAR_LIMIT: Duration = Duration::from_secs(10);

/// A task whose file is inside a bundle. This is also the error for an attempt to write to it.
#[derive(Debug, thiserror::Error)]
#[error("task {task} is archived inside {}, where nothing can be added", bundle.display())]
pub struct BundledTask {
    task: TaskId,
    bundle: PathBuf,
    member: String,
}

impl Explain for BundledTask {
    fn reason(&self) -> String {
        format!("task-in-bundle:{}", self.task)
    }

    fn hint(&self) -> Option<String> {
        Some("write to an open task instead, or make one for the follow-up".into())
    }
}

impl BundledTask {
    /// Looks for the task in the bundles under the archive `folder`, in the same order as aitasks.
    /// `tar` is run only for bundles that exist.
    pub fn find(folder: &Path, task: &TaskId) -> Option<Self> {
        let number = task.parent().as_ref().unwrap_or(task).as_str().parse::<u64>().ok()?;
        let numbered = format!("_b{}/old{}.tar.zst", number / 1000, number / 100);
        let is_task = |member: &&str| task_in(member).as_ref() == Some(task);
        [&*numbered].into_iter().chain(UNNUMBERED).find_map(|name| {
            let bundle = Some(folder.join(name)).filter(|bundle| bundle.is_file())?;
            let listing = tar("-tf", &bundle, &[]).ok()?;
            let member = String::from_utf8_lossy(&listing).lines().find(is_task)?.into();
            Some(Self { task: task.clone(), bundle, member })
        })
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        Ok(tar("-xOf", &self.bundle, &["--", &self.member]).context("unpack", &self.bundle)?)
    }
}

/// The highest task id in the bundles under the archive `folder`.
pub fn highest_bundled_id(folder: &Path) -> Result<Option<TaskId>> {
    let highest_in = |bundle: &Path| -> Result<Option<TaskId>> {
        let listing = tar("-tf", bundle, &[]).context("list", bundle)?;
        Ok(String::from_utf8_lossy(&listing).lines().filter_map(task_in).max())
    };
    let mut numbered = Vec::new();
    for thousand in names_in(folder)?.iter().filter(|name| name.starts_with("_b")) {
        let bundle = |name: String| {
            let number = name.strip_prefix("old")?.strip_suffix(".tar.zst")?.parse::<u32>().ok()?;
            Some((u64::from(number), folder.join(thousand).join(name)))
        };
        numbered.extend(names_in(&folder.join(thousand))?.into_iter().filter_map(bundle));
    }
    // Only the last numbered bundle matters. If it cannot be listed, as when `zstd` is not
    // installed, this assumes the highest of the 100 ids that its name covers.
    let mut highest = numbered.iter().max().and_then(|(number, bundle)| {
        highest_in(bundle).unwrap_or_else(|_| (number * 100 + 99).to_string().parse().ok())
    });
    for bundle in UNNUMBERED.map(|name| folder.join(name)).iter().filter(|it| it.is_file()) {
        highest = highest.max(highest_in(bundle)?);
    }
    Ok(highest)
}

fn task_in(member: &str) -> Option<TaskId> {
    let member = Path::new(member);
    let parent = member.parent().and_then(|folder| folder.file_name()?.to_str()?.parse().ok());
    TaskId::of_file(member.file_name()?.to_str()?, parent.as_ref())
}

fn tar(mode: &str, bundle: &Path, members: &[&str]) -> std::io::Result<Vec<u8>> {
    let output = output_within(Command::new("tar").arg(mode).arg(bundle).args(members), TAR_LIMIT)?;
    if !output.status.success() {
        return Err(std::io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(output.stdout)
}
