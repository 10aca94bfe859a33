//! The command line: one module per subcommand, and the dispatch between them.
//!
//! Each module has an `Args`, whose doc comment is its help, and a
//! `run(Args, &Output) -> Result<ExitCode>`.

pub mod output;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use self::output::Output;
use crate::error::Result;

/// Durable notes and live steering for coding agents that work side by side
#[derive(Parser)]
#[command(name = "taskpost", version, max_term_width = 100)]
pub struct Cli {
    /// Print JSON: one object per result line, or one document from a command that shows
    #[arg(long, global = true)]
    json: bool,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {}

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let Cli { json, command } = Cli::parse_from(arguments);
    let output = Output::new(json);
    dispatch(command, &output).unwrap_or_else(|error| output.explain(&error))
}

fn dispatch(command: Command, _output: &Output) -> Result<ExitCode> {
    match command {}
}
