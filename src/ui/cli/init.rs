use std::process::ExitCode;

use super::output::Output;
use crate::model::{DATA_BRANCH, Layout};
use crate::ops::tasks::{self, Initialized};
use crate::report::{Result, Warning};
use crate::store::Project;
use crate::store::setup::TaskDataSource;

/// Set this repository up for tasks
///
/// Tasks live on a branch of their own, so notes stay off your feature branches and `git status`
/// stays clean. An existing aitasks/ folder is used as it is, and a clone picks up the tasks that
/// its remote has. It is safe to run again.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost init
  taskpost init --share     also keep the tasks on the remote, for other machines")]
pub struct Args {
    /// Push the task branch to the remote, now and after each change
    #[arg(long)]
    share: bool,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let done = match Project::current().and_then(|project| tasks::init(&project, args.share)) {
        Ok(done) => done,
        Err(error) => return Ok(output.fail("INIT_ERROR", &error)),
    };
    output.line(&done.line());
    output.say(sentence(&done));
    output.published("the task data", &done.synced);
    if let (TaskDataSource::New(Some(error)), false) = (&done.source, args.share) {
        output.warn(
            &Warning::new(format!("the remote could not be asked for its tasks: {error}"))
                .with_hint("if it has any, run `taskpost init --share` later to merge them"),
        );
    } else if matches!(done.source, TaskDataSource::New(None)) {
        output.hint("make the first task with `taskpost new TITLE`");
    }
    Ok(ExitCode::SUCCESS)
}

fn sentence(done: &Initialized) -> String {
    let what = match &done.source {
        _ if done.layout == Layout::BesideCode => {
            return "using the tasks that are here; they are committed beside the code".into();
        }
        TaskDataSource::Here => "tasks are already".into(),
        TaskDataSource::Remote(remote) => format!("picked up the tasks on {remote}; they are"),
        TaskDataSource::New(_) => "tasks will be".into(),
    };
    let reach = match &done.upstream {
        Some(upstream) => format!("shared through {upstream}"),
        None => "on this machine only".into(),
    };
    format!("{what} on the branch {DATA_BRANCH}, {reach}")
}
