use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use super::output::Output;
use crate::report::{IoContext, Result, ResultLine};

/// Write the man pages: taskpost(1), and one for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  taskpost man ~/.local/share/man/man1")]
pub struct Args {
    /// The folder to write them to; it is created if missing
    folder: PathBuf,
}

pub fn run(Args { folder }: Args, definition: clap::Command, output: &Output) -> Result<ExitCode> {
    let written = fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(definition, &folder))
        .context("write man pages in", &folder);
    let line = written.map(|()| ResultLine::new("MAN_WRITTEN").field("dir", folder.display()));
    Ok(output.result("MAN_ERROR", line.map_err(Into::into)))
}
