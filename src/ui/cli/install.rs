//! The `install` command, and the choice of agents and the reporting that `uninstall` shares.

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use similar::TextDiff;

use super::output::Output;
use crate::agents::ADAPTERS;
use crate::install::{
    InstallError, InstallOptions, InstallOutcome, InstallState, Installer, Locations, Plan,
    SettingsChange,
};
use crate::report::{Error, Result, ResultLine, Warning};
use crate::ui::tmux;

const ERROR: &str = "INSTALL_ERROR";

/// Set up your agents to receive notes
///
/// Adds taskpost to each agent's own settings, and changes nothing else in them. Run it again after
/// you upgrade or move taskpost. `taskpost uninstall` undoes it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  taskpost install               every agent found on this machine
  taskpost install claude-code   this one, found or not
  taskpost install tmux          two keys and a status segment in tmux
  taskpost install --dry-run     show the changes, and make none")]
pub struct Args {
    #[command(flatten)]
    choice: Choice,

    /// Install the skill even if it replaces or shadows one of the same name
    #[arg(long)]
    replace_skill: bool,
}

/// What `install` and `uninstall` both take.
#[derive(clap::Args)]
pub struct Choice {
    /// Only these agents, or tmux
    #[arg(value_name = "AGENT")]
    #[arg(value_parser = PossibleValuesParser::new(ADAPTERS.iter().map(|it| it.id().to_string()).chain([tmux::NAME.into()])))]
    agents: Vec<String>,

    /// Show what would change, and change nothing
    #[arg(long, short = 'n')]
    pub dry_run: bool,
}

impl Choice {
    /// The plans of the named agents, or all plans if none was named. An agent that was named but
    /// has nothing to install is reported as unchanged.
    pub fn plans(&self, locations: &Locations, output: &Output) -> Vec<(String, Plan)> {
        let mut plans = installable(locations);
        plans.retain(|(name, _)| self.agents.is_empty() || self.agents.iter().any(|it| it == name));
        for name in &self.agents {
            if plans.iter().all(|(planned, _)| planned != name) {
                output.line(&unchanged(name));
                output.say(format!("{name} has no settings; see `taskpost hook --help`"));
            }
        }
        plans
    }

    /// Prints the outcome for one agent, and returns whether it succeeded. The result line has
    /// `code` if files changed, `dry_code` if they would have, and `error_code` on failure.
    pub fn report(
        &self,
        name: &str,
        [code, dry_code, error_code]: [&'static str; 3],
        result: &Result<InstallOutcome>,
        output: &Output,
    ) -> bool {
        match result {
            Ok(InstallOutcome { changes, .. }) if changes.is_empty() => {
                output.line(&unchanged(name))
            }
            Ok(InstallOutcome { changes, .. }) => {
                let code = if self.dry_run { dry_code } else { code };
                output.line(&ResultLine::new(code).field("agent", name));
                changes.iter().for_each(|change| output.say(self.describe(change)));
            }
            Err(error) => {
                output.line(&ResultLine::error(error_code, error).field("agent", name));
                output.explain(error);
            }
        }
        result.is_ok()
    }

    fn describe(&self, SettingsChange { path, before, after }: &SettingsChange) -> String {
        let (done, to_do) = match (before, after) {
            (None, _) => ("created", "would create"),
            (_, None) => ("removed", "would remove"),
            _ => ("edited", "would edit"),
        };
        let heading = format!("  {} {}", if self.dry_run { to_do } else { done }, path.display());
        let (true, Some(before), Some(after)) = (self.dry_run, before, after) else {
            return heading;
        };
        // The diff has no lines of context, because a settings file may contain API keys.
        let diff = TextDiff::from_lines(before, after);
        let diff = diff.unified_diff().context_radius(0).missing_newline_hint(false).to_string();
        diff.lines().fold(heading, |text, line| format!("{text}\n    {line}"))
    }
}

/// The name and the plan of everything that can be installed: the agents, then tmux.
pub fn installable(locations: &Locations) -> Vec<(String, Plan)> {
    let agents = ADAPTERS.iter().filter_map(|it| Some((it.id().to_string(), it.plan(locations)?)));
    agents.chain([(tmux::NAME.into(), tmux::plan(locations))]).collect()
}

fn unchanged(name: &str) -> ResultLine {
    ResultLine::new("UNCHANGED").field("agent", name)
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    Ok(install(&args, output).unwrap_or_else(|error| output.fail(ERROR, &error)))
}

fn install(Args { choice, replace_skill }: &Args, output: &Output) -> Result<ExitCode> {
    let locations = Locations::locate()?;
    locations.check_hook()?;
    let options = InstallOptions { dry_run: choice.dry_run, replace_skill: *replace_skill };
    let mut installer = Installer::open(&locations, options)?;

    let is_due = |(_, plan): &(_, Plan)| !choice.agents.is_empty() || plan.is_present();
    let mut plans = choice.plans(&locations, output);
    // People maintain their tmux configuration by hand, so it is edited only if `tmux` is named.
    let unasked = plans.pop_if(|(name, _)| *name == tmux::NAME && choice.agents.is_empty());
    let (due, absent): (Vec<_>, Vec<_>) = plans.into_iter().partition(is_due);
    let absent: Vec<_> = absent.into_iter().map(|(name, _)| name).collect();
    if due.is_empty() && !absent.is_empty() {
        return Err(Error::from(InstallError::NoAgents(absent)));
    }

    let mut all_well = true;
    for (name, plan) in &due {
        let result = installer.install(name, plan);
        all_well &= choice.report(name, ["INSTALLED", "WOULD_INSTALL", ERROR], &result, output);
        if let Ok(outcome) = result {
            warn_of_clashes(&outcome, output);
            plan.manual_steps()
                .iter()
                .for_each(|step| output.say(format!("  left for you: {step}")));
        }
    }
    if !absent.is_empty() {
        output.say(format!("not found, so not set up: {}", absent.join(", ")));
    }
    if let Some((name, plan)) = unasked
        && plan.is_present()
        && installer
            .install_state(&name, &plan)
            .is_ok_and(|install_state| install_state != InstallState::Configured)
    {
        output.hint("`taskpost install tmux` adds keys for steering and the board to tmux");
    }
    Ok(if all_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn warn_of_clashes(outcome: &InstallOutcome, output: &Output) {
    for clash in &outcome.skill_clashes {
        let path = clash.path.display();
        if clash.overruled {
            output.warn(&Warning::new(format!(
                "taskpost's skill has the same name as {path}, and may hide it"
            )));
        } else {
            output.warn(
                &Warning::new(format!("taskpost's skill is left out: {path} has the same name"))
                    .with_hint("to install it anyway, add --replace-skill"),
            );
        }
    }
}
