use std::process::ExitCode;

use super::draft::ModelFlags;
use super::output::Output;
use crate::agents;
use crate::ops::address::task_at;
use crate::ops::caller::Caller;
use crate::report::Result;
use crate::ui::board::{self, BoardOptions};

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
    let task =
        args.task.map(|task| caller.project()?.task(&task_at(&caller, &task)?)).transpose()?;
    let (task, model) = (task.map(|file| file.id), args.model.into());
    open(&caller, BoardOptions { task, model, closes_on_jump: false }, output)
}

/// Runs the board. After it closes, waits for any jobs that are still running, and prints their
/// outcomes.
pub fn open(caller: &Caller, options: BoardOptions, output: &Output) -> Result<ExitCode> {
    let closed = board::run(caller, options)?;
    if closed.is_busy() {
        output.say("finishing what you started…");
    }
    let mut status = ExitCode::SUCCESS;
    for message in closed.finish() {
        match message.tone {
            board::Tone::Busy => continue,
            board::Tone::Done => output.say(message.body.text),
            board::Tone::Warning => output.warn(&message.body),
            board::Tone::Failure => {
                output.warn(&message.body);
                status = ExitCode::FAILURE;
            }
        }

        message.unsent.into_iter().for_each(|text| output.say(format!("you had typed: {text}")));
    }
    Ok(status)
}
