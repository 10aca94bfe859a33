use std::process::ExitCode;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::output::Output;
use crate::model::merge::three_way::Keep;
use crate::model::{DATA_FOLDER, Layout};
use crate::ops::sync::{self, Synced};
use crate::report::{Result, Warning};
use crate::store::Project;

/// Exchange tasks and notes with the remote, and queue the notes that arrive
///
/// Fetches, rebases and pushes the task branch, and no other. Notes and receipts never conflict.
/// If two clones changed the same lines of a task, it stops and changes nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost sync
  taskpost sync --watch         so that notes from other machines arrive live
  taskpost sync --keep both     after a conflict; then tidy up with `taskpost edit`")]
pub struct Args {
    /// Keep syncing until interrupted
    #[arg(long)]
    watch: bool,

    /// Seconds between two syncs of --watch
    #[arg(long, value_name = "SECONDS", default_value_t = 3, requires = "watch")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    every: u64,

    /// Whose lines to keep where both sides changed them; `both` adds conflict marks
    #[arg(long, value_name = "SIDE", conflicts_with = "watch")]
    #[arg(value_parser = PossibleValuesParser::new(["mine", "theirs", "both"]).map(side))]
    keep: Option<Keep>,
}

fn side(name: String) -> Keep {
    match &*name {
        "mine" => Keep::Mine,
        "theirs" => Keep::Theirs,
        _ => Keep::Both,
    }
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let project = match Project::current() {
        Ok(project) => project,
        Err(error) => return Ok(output.fail(sync::ERROR, &error)),
    };
    if args.watch {
        let tell = |synced: &Synced| _ = report(output, synced);
        let error = sync::watch(&project, Duration::from_secs(args.every), tell);
        return Ok(output.fail(sync::ERROR, &error));
    }
    let synced = sync::sync(&project, args.keep);
    let code = report(output, &synced);
    if let (None, None) = (&synced.upstream, &synced.failure) {
        output.say(match project.layout() {
            Layout::Branch => "tasks stay on this machine until `taskpost init --share`",
            Layout::BesideCode => {
                "these tasks are committed beside the code, so your own `git push` shares them"
            }
        });
    }
    Ok(code)
}

fn report(output: &Output, synced: &Synced) -> ExitCode {
    output.line(&synced.line());
    synced.renumbered.iter().for_each(|renumbered| output.warn(&Warning::new(renumbered)));
    for path in &synced.left_alone {
        output.warn(&Warning::new(format!(
            "{} is gone or has lost notes, so it was not committed",
            path.display()
        )));
    }
    if !synced.left_alone.is_empty() {
        output.hint(format!("use `git restore` in {DATA_FOLDER}, or `git commit` if you meant it"));
    }
    synced.failure.as_ref().map_or(ExitCode::SUCCESS, |error| output.explain(error))
}
