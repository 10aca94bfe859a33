//! The `completions` command, and the candidates that a shell asks for while a person types.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Arg;
use clap::builder::PossibleValuesParser;
use clap_complete::CompleteEnv;
use clap_complete::engine::{ArgValueCandidates, CompletionCandidate};
use clap_complete::env::Shells;

use super::install::installable;
use super::output::Output;
use crate::agents;
use crate::install::Locations;
use crate::report::text::one_line;
use crate::report::{IoContext, Result};
use crate::store::Project;
use crate::sys::env;

/// The shell sets this to its name when it runs taskpost to complete a word.
const VARIABLE: &str = "TASKPOST_COMPLETE";
const PROGRAM: &str = "taskpost";
const SHELLS: Shells = Shells::builtins();
const HELP_WIDTH: usize = 60;

/// Print the script that makes a shell complete commands, task ids and note ids
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echo 'source <(taskpost completions bash)' >> ~/.bashrc
  echo 'source <(taskpost completions zsh)' >> ~/.zshrc
  echo 'taskpost completions fish | source' >> ~/.config/fish/config.fish")]
pub struct Args {
    /// The shell to write the script for
    #[arg(value_parser = PossibleValuesParser::new(SHELLS.names()))]
    shell: String,
}

pub fn run(args: Args, _: &Output) -> Result<ExitCode> {
    let shell = SHELLS.completer(&args.shell).expect("clap takes only these shells");
    shell
        .write_registration(VARIABLE, PROGRAM, PROGRAM, PROGRAM, &mut std::io::stdout())
        .context("write", "stdout")?;
    Ok(ExitCode::SUCCESS)
}

/// If a shell started taskpost to complete a word, prints the candidates and returns true.
pub fn answer_shell(arguments: &[OsString], definition: fn() -> clap::Command) -> bool {
    let completer = CompleteEnv::with_factory(|| with_candidates(definition())).var(VARIABLE);
    // Errors are dropped, since they would be printed in the middle of the line being typed.
    env::is_set(VARIABLE)
        && completer
            .try_complete(arguments, std::env::current_dir().ok().as_deref())
            .unwrap_or(true)
}

/// Gives each argument its candidates according to its value name in the help, such as `TASK`. So a
/// new command needs no code here.
fn with_candidates(command: clap::Command) -> clap::Command {
    let complete = |arg: Arg| {
        let named = arg.get_value_names().and_then(|names| names.first());
        let find: fn() -> Result<_> = match named.map(|name| name.as_str()) {
            Some("TASK" | "TARGET") => open_tasks,
            Some("ID") => unread_notes,
            Some("AGENT") => agents,
            _ => return arg,
        };
        arg.add(ArgValueCandidates::new(move || find().unwrap_or_default()))
    };
    command.mut_args(complete).mut_subcommands(with_candidates)
}

fn open_tasks() -> Result<Vec<CompletionCandidate>> {
    let open = Project::current()?.tasks()?.into_iter().filter(|file| !file.archived);
    Ok(open.map(|file| candidate(file.id.as_str(), &file.title())).collect())
}

fn unread_notes() -> Result<Vec<CompletionCandidate>> {
    let caller = agents::caller()?;
    let inbox = caller.project()?.task(&caller.task_or_own(None)?)?.inbox()?;
    Ok(inbox.unread().map(|note| candidate(note.id.short(), &note.body)).collect())
}

fn agents() -> Result<Vec<CompletionCandidate>> {
    let plans = installable(&Locations::locate()?);
    Ok(plans.into_iter().map(|(name, _)| CompletionCandidate::new(name)).collect())
}

fn candidate(value: &str, help: &str) -> CompletionCandidate {
    CompletionCandidate::new(value).help(Some(one_line(help, HELP_WIDTH).into()))
}
