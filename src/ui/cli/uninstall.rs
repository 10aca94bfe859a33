use std::process::ExitCode;

use super::install::Choice;
use super::output::Output;
use crate::install::{InstallOptions, Installer, Locations};
use crate::report::Result;

const ERROR: &str = "UNINSTALL_ERROR";

/// Take taskpost out of your agents' settings
///
/// Each file is restored to what it was before `taskpost install`. If you have edited a file since,
/// only taskpost's entries are removed from it. Tasks and notes stay.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  taskpost uninstall               every agent
  taskpost uninstall claude-code   this one only
  taskpost uninstall --dry-run     show the changes, and make none")]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    Ok(uninstall(&args.choice, output).unwrap_or_else(|error| output.fail(ERROR, &error)))
}

fn uninstall(choice: &Choice, output: &Output) -> Result<ExitCode> {
    let locations = Locations::locate()?;
    let options = InstallOptions { dry_run: choice.dry_run, ..InstallOptions::default() };
    let mut installer = Installer::open(&locations, options)?;
    let mut all_well = true;
    for (name, plan) in choice.plans(&locations, output) {
        let result = installer.uninstall(&name, &plan);
        all_well &=
            choice.report(&name, ["UNINSTALLED", "WOULD_UNINSTALL", ERROR], &result, output);
    }
    Ok(if all_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
