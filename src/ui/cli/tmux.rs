use std::process::ExitCode;

use super::board;
use super::output::Output;
use crate::agents;
use crate::install::Locations;
use crate::ops::status::pane_status;
use crate::report::Result;
use crate::sessions::State;
use crate::sys::process::Process;
use crate::ui::board::BoardOptions;
use crate::ui::tmux;

/// What the tmux plugin and `taskpost install tmux` run
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Bind the keys and add the status segment in the running server
    Setup,
    /// Ask for a steer or guidance, and queue it to the agent in a pane
    Steer { pane: String, client: String },
    /// Open the board on the task of a pane's agent
    Board { pane_pid: u32 },
    /// Print a pane's task, its unread count and whether it is paused, as a tmux format
    Segment { pane_pid: u32 },
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    match args.command {
        Command::Setup => {
            let left_out = tmux::setup(&Locations::locate()?.taskpost)?;
            left_out.iter().for_each(|warning| output.warn(warning));
        }
        Command::Steer { pane, client } => tmux::popup(&agents::caller()?, pane.parse()?, &client)?,
        Command::Board { pane_pid } => return board(pane_pid, output),
        Command::Segment { pane_pid } => {
            let segment = tmux::segment(&State::locate()?, pane_pid)?;
            output.show(&segment, |segment| format!("{segment}\n"));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn board(pane_pid: u32, output: &Output) -> Result<ExitCode> {
    let mut caller = agents::caller()?;
    let seen = Process::find(pane_pid).and_then(|pane| pane_status(&caller.state, &pane).ok()?);
    let (project, task) = seen.map_or((None, None), |seen| (seen.project, seen.task));
    if let Some(project) = project {
        caller = caller.within(project);
    }
    let options = BoardOptions {
        task: task.map(|task| task.id),
        closes_on_jump: true,
        ..BoardOptions::default()
    };
    board::open(&caller, options, output)
}
