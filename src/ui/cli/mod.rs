//! The command line: one module per subcommand, and the dispatch between them.
//!
//! Each command's module has an `Args`, whose doc comment is its help, and a `run(Args, &Output) ->
//! Result<ExitCode>`. Everything is printed through `output`. `compat` and `options` parse the
//! command lines that must behave as aitasks' do. `body`, `editor`, `target` and `task_args` are
//! helpers for the commands.

mod ack;
mod board;
mod body;
mod claim;
mod compat;
mod completions;
mod doctor;
mod done;
mod draft;
mod edit;
mod editor;
mod guide;
mod history;
mod hook;
mod inbox;
mod init;
mod install;
mod list;
mod r#loop;
mod man;
mod mcp;
mod new;
mod note;
mod options;
mod output;
mod pause;
mod read;
mod release;
mod resolve;
mod resume;
mod revert;
mod search;
mod send;
mod show;
mod status;
mod steer;
mod sync;
mod target;
mod task_args;
mod tmux;
mod trace;
mod uninstall;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::output::Output;
use crate::report::Result;
use crate::sys::glibc::use_built_in_name_services;

/// Durable notes and live steering for coding agents that work side by side
#[derive(Parser)]
#[command(name = "taskpost", version, max_term_width = 100)]
#[command(after_help = "Examples:
  taskpost install && taskpost init        set up your agents, and this repository
  taskpost new \"Add discount codes\"
  TASKPOST_TASK=1 claude                   start an agent on task 1
  taskpost send 1 \"prices are in cents\"    commit a note, then deliver it
  taskpost steer 1 \"keep the schema\"       replace its next tool call
  taskpost 1 --from 2 --text \"...\"         as `ait note` does")]
pub struct Cli {
    /// Print JSON: one object per result line, or one document for a listing
    #[arg(long, global = true)]
    json: bool,

    #[command(subcommand)]
    command: Command,
}

// With `defer`, clap builds only the command that was typed. Building all of them slows each start.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    Init(init::Args),
    New(new::Args),
    Edit(edit::Args),
    Done(done::Args),
    List(list::Args),
    Search(search::Args),
    Sync(sync::Args),
    Send(send::Args),
    Show(show::Args),
    Ack(ack::Args),
    Status(status::Args),
    Board(board::Args),
    Trace(trace::Args),
    Claim(claim::Args),
    Release(release::Args),
    Steer(steer::Args),
    Guide(guide::Args),
    Pause(pause::Args),
    Resume(resume::Args),
    Loop(r#loop::Args),
    Draft(draft::Args),
    History(history::Args),
    Revert(revert::Args),
    Note(note::Args),
    Read(read::Args),
    Inbox(inbox::Args),
    Resolve(resolve::Args),
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Mcp(mcp::Args),
    Completions(completions::Args),
    Man(man::Args),
    Hook(hook::Args),
    #[command(hide = true)]
    Tmux(tmux::Args),
}

pub fn run(mut arguments: Vec<OsString>) -> ExitCode {
    use_built_in_name_services();
    if completions::answer_shell(&arguments, definition) {
        return ExitCode::SUCCESS;
    }
    if arguments.len() == 1 {
        arguments.push("--help".into());
    }
    if let Some(status) =
        compat::run(arguments.get(1..).unwrap_or_default(), Command::has_subcommand)
    {
        return status;
    }
    let Cli { json, command } = parse(&arguments);
    let output = Output::new(json);
    dispatch(command, &output).unwrap_or_else(|error| output.explain(&error))
}

/// The whole command line with every command built, for help, completions and the reference.
pub fn definition() -> clap::Command {
    let mut definition = Cli::command();
    definition.build();
    definition
}

fn parse(arguments: &[OsString]) -> Cli {
    // Help and usage errors mention other commands too, so they come from the full definition.
    Cli::try_parse_from(arguments).unwrap_or_else(|error| {
        definition().try_get_matches_from(arguments).err().unwrap_or(error).exit()
    })
}

fn dispatch(command: Command, output: &Output) -> Result<ExitCode> {
    match command {
        Command::Init(args) => init::run(args, output),
        Command::New(args) => new::run(args, output),
        Command::Edit(args) => edit::run(args, output),
        Command::Done(args) => done::run(args, output),
        Command::List(args) => list::run(args, output),
        Command::Sync(args) => sync::run(args, output),
        Command::Search(args) => search::run(args, output),
        Command::Send(args) => send::run(args, output),
        Command::Show(args) => show::run(args, output),
        Command::Ack(args) => ack::run(args, output),
        Command::Status(args) => status::run(args, output),
        Command::Board(args) => board::run(args, output),
        Command::Tmux(args) => tmux::run(args, output),
        Command::Trace(args) => trace::run(args, output),
        Command::Claim(args) => claim::run(args, output),
        Command::Release(args) => release::run(args, output),
        Command::Steer(args) => steer::run(args, output),
        Command::Guide(args) => guide::run(args, output),
        Command::Pause(args) => pause::run(args, output),
        Command::Resume(args) => resume::run(args, output),
        Command::Loop(args) => r#loop::run(args, output),
        Command::Draft(args) => draft::run(args, output),
        Command::History(args) => history::run(args, output),
        Command::Revert(args) => revert::run(args, output),
        Command::Note(args) => note::run(args, output),
        Command::Read(args) => read::run(args, output),
        Command::Inbox(args) => inbox::run(args, output),
        Command::Resolve(args) => resolve::run(args, output),
        Command::Install(args) => install::run(args, output),
        Command::Uninstall(args) => uninstall::run(args, output),
        Command::Doctor(args) => doctor::run(args, output),
        Command::Mcp(args) => mcp::run(args, output),
        Command::Completions(args) => completions::run(args, output),
        Command::Man(args) => man::run(args, Cli::command(), output),
        Command::Hook(args) => hook::run(args, output),
    }
}
