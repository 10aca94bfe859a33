use std::process::ExitCode;

use super::draft::ModelFlags;
use super::output::Output;
use crate::agents;
use crate::ops::caller::Caller;
use crate::report::Result;
use crate::ui::board::{self, Start};

/// Watch tasks, agents and notes live, and act on them
///
/// In the board, ? lists the keys. `taskpost install tmux` binds a key that opens it.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  taskpost board\n  taskpost board 12")]
pub struct Args {
    /// The task to start on
    task: Option<String>,

    #[command(flatten)]
    model: ModelFlags,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let caller = agents::caller()?;
    let task = args.task.map(|task| caller.project()?.task(&task.parse()?)).transpose()?;
    let (task, model) = (task.map(|file| file.id), args.model.into());
    open(&caller, Start { task, model, closes_on_jump: false }, output)
}

/// Runs the board, then tells how the work went that was still running when it closed.
pub fn open(caller: &Caller, start: Start, output: &Output) -> Result<ExitCode> {
    let closed = board::run(caller, start)?;
    if closed.is_busy() {
        output.say("finishing what you started…");
    }
    let mut status = ExitCode::SUCCESS;
    for notice in closed.finish() {
        match notice.tone {
            board::Tone::Busy => continue,
            board::Tone::Done => output.say(notice.body.text),
            board::Tone::Warning => output.warn(&notice.body),
            board::Tone::Failure => {
                output.warn(&notice.body);
                status = ExitCode::FAILURE;
            }
        }

        notice.unsent.into_iter().for_each(|text| output.say(format!("you had typed: {text}")));
    }
    Ok(status)
}
