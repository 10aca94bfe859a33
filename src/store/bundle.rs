//! Old tasks that aitasks has packed into tar bundles. They can be read, but not written.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::project::Project;
use crate::error::{Explain, IoContext, Result};
use crate::sys::command::output_within;
use crate::task::TaskId;

const TAR_LIMIT: Duration = Duration::from_secs(10);

/// As an error, the refusal to write to the task.
#[derive(Debug, thiserror::Error)]
#[error("task {task} is archived inside {}, where nothing can be added", bundle.display())]
pub struct Bundled {
    task: TaskId,
    bundle: PathBuf,
    member: String,
}

impl Explain for Bundled {
    fn reason(&self) -> String {
        format!("task-in-bundle:{}", self.task)
    }

    fn hint(&self) -> Option<String> {
        Some("write to an open task instead, or make one for the follow-up".into())
    }
}

impl Bundled {
    /// Runs `tar`, as aitasks does, but only where a bundle exists.
    pub fn find(project: &Project, task: &TaskId) -> Option<Self> {
        let folder = project.folder(project.archived_dir()).ok()?;
        let number = task.parent().as_ref().unwrap_or(task).as_str().parse::<u64>().ok()?;
        let numbered = format!("_b{}/old{}.tar.zst", number / 1000, number / 100);
        let is_task = |member: &&str| {
            let member = Path::new(member);
            let in_parent = member.parent().and_then(Path::file_name).and_then(|it| it.to_str());
            let parent = in_parent.and_then(|name| name.parse().ok());
            let name = member.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            TaskId::of_file(name, parent.as_ref()).as_ref() == Some(task)
        };
        [&numbered, "old.tar.zst", "old.tar.gz"].into_iter().find_map(|name| {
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

fn tar(mode: &str, bundle: &Path, members: &[&str]) -> std::io::Result<Vec<u8>> {
    let output = output_within(Command::new("tar").arg(mode).arg(bundle).args(members), TAR_LIMIT)?;
    if !output.status.success() {
        return Err(std::io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(output.stdout)
}
