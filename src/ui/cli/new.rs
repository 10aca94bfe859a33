use std::process::ExitCode;

use super::output::Output;
use super::task_args::{TextArgs, report};
use crate::agents;
use crate::ops::tasks;
use crate::report::Result;

/// Create a task
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost new \"Add a cart\"
  taskpost new \"Fix the lexer\" --label parser --text \"It drops the last token.\"
  gh issue view 41 | taskpost new \"Slow start-up\" --file -")]
pub struct Args {
    /// What is to be done, in a few words
    #[arg(required = true)]
    title: Vec<String>,

    #[command(flatten)]
    text: TextArgs,

    /// A label to find it by; repeat it, or separate several with commas
    #[arg(long = "label", value_name = "LABEL", value_delimiter = ',')]
    labels: Vec<String>,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let create = || {
        let text = args.text.read()?.unwrap_or_default();
        tasks::create(agents::caller()?.project()?, &args.title.join(" "), &args.labels, &text)
    };
    match create() {
        Ok(saved) => report(output, "TASK_CREATED", &saved),
        Err(error) => return Ok(output.fail(tasks::ERROR, &error)),
    }
    Ok(ExitCode::SUCCESS)
}
