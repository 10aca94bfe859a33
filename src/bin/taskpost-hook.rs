//! `taskpost hook` and nothing else. Agents start it at every tool call, and without the rest of
//! the program it loads in about half the time.

use std::process::ExitCode;

fn main() -> ExitCode {
    taskpost::run_hook(std::env::args_os().skip(1))
}
