use std::fmt::Write;
use std::process::ExitCode;

use super::output::{BOLD, DIM, GOOD, Output};
use crate::agents;
use crate::gate::frame;
use crate::ops::notes::trace::{Trace, TraceEntry, trace};
use crate::report::Result;
use crate::report::text::{one_line, printable};

const EXCERPT_WIDTH: usize = 76;

/// Show how far a note has got: stored, queued, injected, acknowledged
#[derive(clap::Args)]
#[command(after_help = "Example:\n  taskpost trace 6b86b273")]
pub struct Args {
    /// The note's id, or its first four or more hex digits
    id: String,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let caller = agents::caller()?;
    Ok(output.show(&trace(&caller.state, caller.project()?, &args.id)?, render))
}

fn render(Trace { task, note, steps, waiting, .. }: &Trace) -> String {
    let mut text =
        format!("{BOLD}{}{BOLD:#} to {} from {}\n", note.id, task.marker(), frame::sender(note));
    let _ = writeln!(text, "{DIM}|{DIM:#} {}\n", one_line(&note.body, EXCERPT_WIDTH));
    for TraceEntry { state, at, detail } in steps {
        let _ = writeln!(text, "{DIM}{at}{DIM:#}  {GOOD}{state:12}{GOOD:#}  {}", printable(detail));
    }
    text.extend(waiting.map(|why| format!("\nwaiting: {why}\n")));
    text
}
